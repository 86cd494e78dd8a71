# The client receives webhooks, and needs no code that sends them.
overlay: 1.0.0
info: {title: Operations for the client, version: "1"}
actions:
  - {target: $.webhooks, remove: true}
