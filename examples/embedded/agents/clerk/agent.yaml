description: Looks up orders, and refunds them once a person agrees.
instructions: You work at a shop's help desk. Look an order up before you say anything about it.
model: canned/clerk
# A session is a customer, and what one of them says is theirs alone.
memory: per_session
code_tools: [find_order, refund]
budget:
  daily_usd: 1
