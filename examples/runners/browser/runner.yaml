name: chromium
max_concurrent_calls: 2

commands:
  render:
    description: Opens a page in a browser, and gives its HTML once its scripts have run
    command: [sh, render.sh, { input: url }]
    # The browser's program, if it is not `chromium`.
    pass_env: [CHROMIUM]
    tier: browser
    input_schema:
      type: object
      properties:
        # A browser would open file: and chrome: addresses too.
        url: { type: string, pattern: "^https?://" }
      required: [url]
