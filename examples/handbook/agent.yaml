description: Writes a handbook for new staff, one page each morning

# These play the files in scripted/. Name real models here to go live.
model: scripted/handbook
review:
  model: scripted/judge

budget:
  per_run_usd: 0.50
  daily_usd: 1

schedules:
  morning: { cron: "0 7 * * 1-5", goal: true } # each slot does the next sub-goal of goal.md
