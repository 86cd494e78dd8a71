# Temporal's dynamic configuration. Its server does not start without this file, and its image has none.

# Under a backlog, this bounds the orders that share a workflow.
frontend.searchAttributesSizeOfValueLimit:
  - value: 8192
