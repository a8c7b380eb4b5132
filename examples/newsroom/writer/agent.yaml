description: Drafts short notices
instructions: Write the notice that you are asked for, in at most 80 words. Answer with its text alone.

# This plays scripted/writer.yaml. Name a real model here to go live.
model: scripted/writer

budget:
  daily_usd: 2
