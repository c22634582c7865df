version: 1
agents:
  triage:
    description: Says which desk should take a customer's message.
    max_tokens: 80
