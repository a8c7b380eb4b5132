# Only the words are canned: the tool calls really run. Delete this folder once the agent has a real model.
replies:
  - turns:
      - calls:
          - { name: read_file, input: { path: wiki/storage-prices.md } }
      - text: "From wiki/storage-prices.md: {{result}}"
