# What the model `scripted/mail` says. Delete this folder once the agent has a real model.
replies:
  - when: launch
    turns:
      - calls:
          - name: atomic_capture
            input:
              type: project
              name: Launch action items
              description: What has to be done before the launch, and by when
              confidence: high
              sources: [email]
              body: |-
                - [ ] Send the press kit by Thursday
                - [ ] Book a room for Monday's review
      - calls:
          - name: send_email
            input:
              text: I have noted the press kit for Thursday and the room for Monday.
      - text: |-
          Action items:
          - Send the press kit by Thursday
          - Book a room for Monday's review

  - turns:
      - text: I am a script, and know only the mail in samples/. Change `model:` in agent.yaml to have others read.
