description: Labels each new GitHub issue

# This plays scripted/triage.yaml, at no cost. To go real, name a model such as claude-haiku-4-5.
model: scripted/triage

budget:
  per_run_usd: 0.10
  daily_usd: 2

# Anyone can open an issue, so the agent has no files, no memory and one narrow tool.
tools: []

webhooks:
  issues:
    scheme: github
    secret: GITHUB_WEBHOOK_SECRET
    when:
      headers.x-github-event: issues
      trigger.action: [opened, reopened]
    input: |-
      Title: {{trigger.issue.title}}

      {{trigger.issue.body}}
    session: "{{trigger.repository.full_name}}#{{trigger.issue.number}}"

# Each call waits for your approval. Once you trust the labels, add `allow: [add_labels]`.
http_tools:
  add_labels:
    description: Adds labels to the issue in hand
    url: "https://api.github.com/repos/{owner}/{repo}/issues/{issue}/labels"
    # The event says which issue it is, so nothing in its text can send the model to another.
    bind:
      owner: "{{trigger.repository.owner.login}}"
      repo: "{{trigger.repository.name}}"
      issue: "{{trigger.issue.number}}"
    headers:
      Authorization: "Bearer ${secrets.GITHUB_TOKEN}"
      Accept: application/vnd.github+json
      User-Agent: holdfast-issue-triager
    input_schema:
      type: object
      properties:
        labels:
          type: array
          items: { enum: [bug, enhancement, question, documentation] }
          minItems: 1
      required: [labels]
      additionalProperties: false
    idempotent: true
    max_calls: 1

# A model that only says that it has labelled the issue has failed.
review:
  required_tools: [add_labels]
