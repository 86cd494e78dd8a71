package: wire
output: types.gen.go
generate:
  models: true
additional-imports:
  - package: github.com/payloom/payloom/internal/base/id
  - package: github.com/payloom/payloom/internal/base/money
  - package: github.com/go-json-experiment/json/jsontext
compatibility:
  always-prefix-enum-values: true
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [GL]
  prefer-skip-optional-pointer: true
  overlay: {path: schemas-only.yaml}
  skip-prune: true
  exclude-schemas:
    [Decimal, Page, OrderKind, OrderStatus, Review, Attention, NextAction, DisputeStatus, Headline,
     AttentionReason, OrderBase, ChannelFields, Payment, Refund, Transfer, Payout, EventBase, FailureCode]
