replies:
  - when: From 3 May
    turns:
      - text: >-
          {"verdict": "approve", "text": "From 3 May the first ferry leaves the North Quay at 06:15, and one follows
          every 40 minutes until 22:15."}
  - turns:
      - text: '{"verdict": "revise", "notes": "Give the date, the quay and the times."}'
