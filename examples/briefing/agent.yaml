description: Writes a short briefing each weekday morning

# This plays scripted/briefing.yaml. Name a real model here to go live.
model: scripted/briefing

budget:
  per_run_usd: 0.50
  daily_usd: 1
  monthly_usd: 15

# Make the agent `researcher` too, from its example.
delegates: [researcher]

# A run that has not written the briefing is escalated, however well it ends.
review:
  required_tools: [write_file]
  max_revisions: 1

schedules:
  morning:
    cron: "0 7 * * 1-5"
    timezone: Europe/Paris
    input: Write the morning briefing.
