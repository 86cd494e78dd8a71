package: client
output: calls.gen.go
generate:
  client: true
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  exclude-tags: [Service]
  overlay: {path: codegen/calls-overlay.yaml}
  user-templates:
    imports.tmpl: codegen/imports.tmpl
    client.tmpl: codegen/calls.tmpl
    client-with-responses.tmpl: "{{print}}\n" # Nothing, which an empty template would not say.
