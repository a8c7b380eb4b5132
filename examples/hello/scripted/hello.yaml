# What the model `scripted/hello` says. The first reply whose `when` is in the message is played, turn by turn.
# Only the words are canned: the tool calls really run. Delete this folder once the agent has a real model.
delay_ms: 20

replies:
  - when: [remember, notes]
    turns:
      - calls:
          - name: read_file
            input: { path: memory/INDEX.md }
      - text: |-
          This is the index of my notes:

          {{result}}

  - turns:
      - calls:
          - name: atomic_capture
            input:
              type: user
              name: First visit
              description: Someone is trying Holdfast and has said hello
              confidence: high
              sources: [conversation]
              body: They have run the example agent, so they know how to start a run.
      - text: |-
          Hello! You said: {{input}}

          I am a script, with no model behind me, but I did just save a real note. Ask me what I remember.
          To give me a mind, change `model:` in agent.yaml and push my folder again.
