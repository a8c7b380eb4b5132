# What the model `scripted/brief` says. Only the words are canned: the tool calls really run.
# Delete this folder once the agent has a real model.
replies:
  - turns:
      - calls:
          - name: read_file
            input: { path: workspace/agenda.md }
      - calls:
          - name: write_file
            input:
              path: journal/brief.md
              content: &brief |-
                Good morning. Renew the shop's certificate before Friday, and look at the two refunds.
      - text: *brief
