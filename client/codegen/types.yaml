package: client
output: types.gen.go
generate:
  models: true
compatibility:
  always-prefix-enum-values: true
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [GL]
  prefer-skip-optional-pointer: true
  overlay: {path: codegen/overlay.yaml}
  skip-prune: true
  skip-enum-validate: true
  exclude-schemas: [Decimal, Page, OrderBase, ChannelFields, Payment, Refund, Transfer, Payout, EventBase, FailureCode]
  type-mapping:
    string: {formats: {date: {type: string}}}
  # Not omitempty: in a patch, an empty list or map clears the field.
  struct-tags:
    tags:
      - {name: json, template: "{{.FieldName}}{{if .IsOptional}},omitzero{{end}}"}
  user-templates:
    imports.tmpl: codegen/imports.tmpl
