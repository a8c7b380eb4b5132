# Only the words are canned: the tool calls really run. Delete this folder once the agent has a real model.
delay_ms: 10

replies:
  - when: [cracked, broken]
    turns:
      - text: I am sorry about that. Let me look at the order.
        calls:
          - { name: look_up_order, input: { order: "1042" } }
      - calls:
          - name: refund
            input: { order: "1042", amount_usd: 38, reason: The teapot arrived with a cracked lid. }
      - text: "I asked for a refund of **$38.00** on order 1042. The outcome: `{{result}}`"

  - when: [wholesale, discount]
    turns:
      - calls:
          - name: ask_user
            input: { question: "A café wants 60 mugs at a wholesale price. What discount may I offer?" }
      - calls:
          - name: atomic_capture
            input:
              type: decision
              name: Wholesale discount
              description: What to offer a business that orders in bulk
              confidence: high
              sources: [the owner]
              body: "{{result}}"
      - text: I have asked the owner, and noted the answer for next time. A quote is on its way.

  - turns:
      - calls:
          - { name: look_up_order, input: { order: "1057" } }
      - text: "Here is what the shop has on order 1057: `{{result}}`"
