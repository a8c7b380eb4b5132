# A canned judge. It looks for one phrase in the evidence, where a real one reads all of it.
replies:
  - when: read_file, which ended ok
    turns:
      - text: |
          { "criterion_results": [{ "criterion": "It gives both prices, and their source", "met": true }],
            "explanation": "The tool results bear the answer out.", "satisfied": true }

  - turns:
      - text: |
          { "criterion_results": [{ "criterion": "It gives both prices, and their source", "met": false,
                                    "gap": "No source was read." }],
            "explanation": "No tool result bears the answer out.", "satisfied": false }
