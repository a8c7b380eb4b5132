# A canned judge. It looks for one phrase in the evidence, where a real one reads all of it.
replies:
  - when: write_file, which ended ok
    turns:
      - text: |
          { "criterion_results": [{ "criterion": "The page is written", "met": true }],
            "explanation": "The tool results bear the answer out.", "satisfied": true }

  - turns:
      - text: |
          { "criterion_results": [{ "criterion": "The page is written", "met": false,
                                    "gap": "No file was written." }],
            "explanation": "No tool result bears the answer out.", "satisfied": false }
