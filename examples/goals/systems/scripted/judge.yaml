# A canned judge. It looks for one phrase in the evidence, where a real one reads all of it.
replies:
  - when: run_code, which ended ok
    turns:
      - text: |
          { "criterion_results": [{ "criterion": "The total is computed from the usage file", "met": true }],
            "explanation": "The tool results bear the answer out.", "satisfied": true }

  - turns:
      - text: |
          { "criterion_results": [{ "criterion": "The total is computed from the usage file", "met": false,
                                    "gap": "The figure is a guess." }],
            "explanation": "No tool result bears the answer out.", "satisfied": false }
