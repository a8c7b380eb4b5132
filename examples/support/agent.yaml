description: Answers customers, and refunds an order once you approve

# This plays scripted/support.yaml. Name a real model here to go live.
model: scripted/support

budget:
  per_run_usd: 0.50
  daily_usd: 2

tools: [read_file, atomic_capture, ask_user]

# A note reaches every customer's conversation, so you read each one before it is kept.
ask: [atomic_capture]

# Set the secret SHOP_URL to the address of your shop's API, which must find only that customer's orders under these paths.
# The help desk says who the customer is, so nothing that they write can send the model to another's order.
http_tools:
  look_up_order:
    description: Reads one of the customer's orders
    method: GET
    url: "${secrets.SHOP_URL}/customers/{customer}/orders/{order}"
    bind: { customer: "{{trigger.customer}}" }
    input_schema: { type: object, properties: { order: { type: string } }, required: [order] }
    risk: read_only
  refund:
    description: Refunds part or all of an order
    url: "${secrets.SHOP_URL}/customers/{customer}/orders/{order}/refunds"
    bind: { customer: "{{trigger.customer}}" }
    input_schema:
      type: object
      properties: { order: { type: string }, amount_usd: { type: number }, reason: { type: string } }
      required: [order, amount_usd, reason]
    max_calls: 1

# Set the secret TICKET_SECRET to the signing key of your help desk, which posts {ticket, customer, text}.
webhooks:
  tickets:
    scheme: standard
    secret: TICKET_SECRET
    input: "{{trigger.text}}"
    session: "ticket-{{trigger.ticket}}"
