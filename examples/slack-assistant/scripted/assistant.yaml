# What the model `scripted/assistant` says. Delete this folder once the agent has a real model.
replies:
  - when: thank
    turns:
      - calls:
          - { name: reply, input: { text: You are welcome. } }
      - text: I have answered in the thread.

  - turns:
      - calls:
          - name: reply
            input: { text: "I am a script, with no model behind me. Change `model:` in agent.yaml for a real answer." }
      - text: I have answered in the thread.
