description: Keeps track of the newsroom's work
instructions: You hear all that the newsroom says. Answer with one line on where the work stands.

# This plays scripted/editor.yaml. Name a real model here to go live.
model: scripted/editor

budget:
  daily_usd: 2
