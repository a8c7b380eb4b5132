description: Looks things up for other agents, and keeps what it learns

# This plays scripted/researcher.yaml. Name a real model here to go live.
model: scripted/researcher

budget:
  per_run_usd: 0.25
  daily_usd: 1
