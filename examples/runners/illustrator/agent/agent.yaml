description: Makes images on a local GPU
instructions: Turn the request into one detailed prompt, generate the image, and give its address and seed.
model: claude-haiku-4-5
tools: []

runners:
  studio:
    # The machine may be off for the night.
    wait_s: 43200
    risks: { generate: reversible_write }
