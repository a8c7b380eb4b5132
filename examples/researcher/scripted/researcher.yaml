# Only the words are canned: the tool calls really run. Delete this folder once the agent has a real model.
delay_ms: 10

replies:
  - turns:
      - calls:
          - name: atomic_capture
            input:
              type: reference
              name: Supplier lead times
              description: How long each supplier takes, and what it charges
              confidence: medium
              sources: [this script]
              body: |-
                | Goods   | Lead time | Price              |
                | ------- | --------- | ------------------ |
                | Teapots | 3 weeks   | unchanged          |
                | Mugs    | 5 days    | up 4% next month   |
      - text: Teapots now take three weeks, up from two. Mugs cost 4% more from next month. I am fairly sure of both.
