replies:
  - when: channel="published"
    turns:
      - text: The notice has passed review and is published.
  - turns:
      - text: The notice is being written and reviewed.
