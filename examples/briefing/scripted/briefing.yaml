# Only the words are canned: the tool calls really run. Delete this folder once the agent has a real model.
delay_ms: 10

replies:
  - when: morning briefing
    turns:
      - text: I will check on the suppliers first.
        calls:
          - { name: delegate, input: { agent: researcher, input: What has changed at our suppliers this week? } }
      - calls:
          - name: write_file
            input: { path: journal/briefing.md, content: "# Morning briefing\n\n{{result}}\n" }
      - text: |-
          **One thing needs a decision today.**

          - Teapots now take three weeks to arrive, so reorder by Friday.
          - Mugs cost 4% more from next month.

  - turns:
      - text: I have nothing to report.
