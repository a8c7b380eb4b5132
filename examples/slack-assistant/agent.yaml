description: Answers in the Slack thread where it is mentioned

# This plays scripted/assistant.yaml, at no cost. To go real, name a model such as claude-haiku-4-5.
model: scripted/assistant

# Threads are answered side by side; the messages of one thread, in order.
max_concurrent_runs: 8

budget:
  per_run_usd: 0.10
  per_session_daily_usd: 0.50
  daily_usd: 5

# It can read its wiki/, and writes no notes, so what is said in one channel never reaches another.
tools: [read_file]

webhooks:
  events:
    scheme: slack
    secret: SLACK_SIGNING_SECRET
    when:
      trigger.event.type: app_mention
      # Or two bots could keep each other talking.
      trigger.event.bot_id: null
    input: "<@{{trigger.event.user}}> says: {{trigger.event.text}}"
    # A thread's first message has no thread_ts; its own ts becomes that of the replies.
    session: "{{trigger.event.channel}}-{{trigger.event.thread_ts || trigger.event.ts}}"

http_tools:
  reply:
    description: Posts your answer in the thread
    url: https://slack.com/api/chat.postMessage
    bind:
      channel: "{{trigger.event.channel}}"
      thread_ts: "{{trigger.event.thread_ts || trigger.event.ts}}"
    headers:
      Authorization: "Bearer ${secrets.SLACK_BOT_TOKEN}"
      Content-Type: application/json; charset=utf-8
    input_schema:
      type: object
      properties:
        text: { type: string, maxLength: 4000 }
      required: [text]
      additionalProperties: false
    # Slack reports its errors with status 200.
    expect: { ok: true }
    max_calls: 1

allow: [reply]

# An answer that never reached the thread is a failure.
review:
  required_tools: [reply]
