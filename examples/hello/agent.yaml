description: Greets people and keeps notes about them

# This plays scripted/hello.yaml, so it calls no model and costs nothing. To go real, start Holdfast
# with ANTHROPIC_API_KEY or OPENAI_API_KEY, name a model here, such as claude-haiku-4-5, and push the folder.
model: scripted/hello

budget:
  per_run_usd: 0.25
  daily_usd: 1
