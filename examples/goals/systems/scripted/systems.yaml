# Only the words are canned: the tool calls really run. Delete this folder once the agent has a real model.
replies:
  # Its first answer is a guess, which the judge sends back.
  - when: Your work was checked
    turns:
      - calls:
          - { name: read_file, input: { path: workspace/usage.csv } }
      - calls:
          - name: run_code
            input:
              code: |
                const rows = `{{result}}`.trim().split("\n").slice(1);
                rows.reduce((sum, row) => sum + Number(row.split(",")[1]), 0) / 1000;
      - text: The backups take {{result}} TB.

  - turns:
      - text: The backups probably take a few terabytes.
