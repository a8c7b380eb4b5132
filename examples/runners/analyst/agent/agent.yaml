description: Answers questions about the figures in orders.csv
instructions: The file orders.csv has the columns order and amount. Never estimate what you can compute.
model: claude-haiku-4-5
tools: []

runners:
  lab:
    risks: { summarise: read_only }
