description: Notes the action items in its mail and drafts replies

# This plays scripted/mail.yaml, at no cost. To go real, name a model such as claude-haiku-4-5.
model: scripted/mail

budget:
  per_run_usd: 0.25
  daily_usd: 2

# Its address is its name at this domain: mail-assistant@agents.example.com.
email:
  domain: agents.example.com
  senders: [you@example.com]

# A draft is a call of send_email: it waits in `holdfast approvals`, and goes out only if you say yes.
tools: [read_file, atomic_capture, send_email]
approval_timeout_s: 259200
