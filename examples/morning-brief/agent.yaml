description: Writes a short brief each weekday morning

# This plays scripted/brief.yaml, so it costs nothing. For a real brief, name a model, such as claude-haiku-4-5.
model: scripted/brief

tools: [read_file, write_file]

budget:
  per_run_usd: 0.10
  daily_usd: 0.50

# A model that says "done" and has saved nothing does not count as a success.
review:
  required_tools: [write_file]

# Before 07:00: holdfast secrets set SLACK_URL, with the URL of a Slack incoming webhook.
# To try it now: holdfast schedules run morning-brief morning
schedules:
  morning:
    cron: "0 7 * * 1-5"
    timezone: Europe/Paris
    input: Write today's brief.
    timeout_s: 600
    deliver: { url: "${secrets.SLACK_URL}", format: slack }

# If there is no brief, the same channel hears why.
alerts:
  - { url: "${secrets.SLACK_URL}", format: slack }
