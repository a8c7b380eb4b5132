# Only the words are canned: the tool calls really run. Delete this folder once the agent has a real model.
replies:
  - turns:
      - calls:
          - name: run_code
            input:
              code: |
                const brief = `{{input}}`;
                const [size, warm, cold] = [/take ([\d.]+) TB/, /warm storage is \$(\d+)/, /cold storage is \$(\d+)/]
                  .map((figure) => Number(figure.exec(brief)[1]));
                size * (warm - cold);
      - calls:
          - name: write_file
            input:
              path: output/recommendation.md
              content: "# Backups\n\nMove them to cold storage. That saves ${{result}} a month.\n"
          - { name: delete_file, input: { path: output/old-recommendation.md } }
      - text: "The recommendation is in output/recommendation.md. As for last year's: {{result}}"
