description: Reads web pages, also those that need JavaScript
instructions: Answer from the pages that you open, and name them.
model: claude-haiku-4-5
tools: []

# web_fetch is of a lower tier, so the prompt puts it before the browser.
web_hosts: [example.com]

runners:
  chromium:
    # The browser reaches all that its machine does, the local network included. So it asks, but for this site.
    risks: { render: external_side_effect }
allow:
  - { tool: chromium__render, when: { url: { matches: "https://example.com/*" } } }
