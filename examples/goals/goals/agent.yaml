# The agent named `goals` plans each goal and sums it up. It does none of the work.
description: Plans goals and sums them up

# This plays scripted/planner.yaml. Name a real model here to go live.
model: scripted/planner

budget:
  per_run_usd: 2 # the cap on a whole goal: its plan, sub-goals, judges and answer
  daily_usd: 10

tools: []
