# Only the words are canned: the tool calls really run. Delete this folder once the agent has a real model.
replies:
  - when: first-day.md
    turns:
      - calls:
          - name: write_file
            input:
              { path: wiki/first-day.md, content: "# Your first day\n\nCollect your laptop, and meet your team.\n" }
      - text: The page on the first day is written.

  - turns:
      - calls:
          - name: write_file
            input: { path: wiki/first-week.md, content: "# Your first week\n\nShip one small change.\n" }
      - text: The page on the first week is written.
