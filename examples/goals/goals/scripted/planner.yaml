# One canned plan, whatever the goal. Delete this folder once the agent has a real model.
replies:
  - when: Plan this goal
    turns:
      - text: |
          {
            "reason": "The prices and the size of the backups can be found side by side; operations then files the result.",
            "sub_goals": [
              { "id": "prices", "agent": "research", "input": "Find what warm and cold storage cost.",
                "done_when": ["It gives both prices, and their source"] },
              { "id": "size", "agent": "systems", "input": "Find how much space the backups take.",
                "done_when": ["The total is computed from the usage file"] },
              { "id": "file", "agent": "operations", "after": ["prices", "size"],
                "input": "File a recommendation, and remove last year's.",
                "done_when": ["output/recommendation.md gives the monthly saving"] }
            ]
          }

  - turns:
      - text: Yes, move the backups to cold storage. The figures are in `output/recommendation.md` of the agent operations.
