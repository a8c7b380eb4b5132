description: Checks that a notice says what, when and where
instructions: Approve a draft only if a passenger could act on it. Give its text if you approve, and else your notes.

# This plays scripted/reviewer.yaml. Name a real model here to go live.
model: scripted/reviewer

budget:
  daily_usd: 2

output_schema:
  type: object
  properties:
    verdict: { enum: [approve, revise] }
    notes: { type: string }
    text: { type: string }
  required: [verdict]
