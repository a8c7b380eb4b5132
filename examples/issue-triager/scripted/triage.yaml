# What the model `scripted/triage` says. Delete this folder once the agent has a real model.
replies:
  - when: [crash, error, broken]
    turns:
      - calls:
          - { name: add_labels, input: { labels: [bug] } }
      - text: It reports a failure, so I chose bug.

  - turns:
      - calls:
          - { name: add_labels, input: { labels: [question] } }
      - text: It reports no failure, so I chose question.
