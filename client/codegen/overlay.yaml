# Leaves the schemas, without the server's own Go types.
overlay: 1.0.0
info: {title: Schemas for the client, version: "1"}
actions:
  - {target: "$.paths.*", remove: true}
  - {target: $.components.parameters, remove: true}
  - {target: $.components.requestBodies, remove: true}
  - {target: $.components.responses, remove: true}
  - {target: $.webhooks, remove: true}
  # Go has no unions. An order is one struct with the fields of all four kinds, and an event's data stays raw.
  - {target: "$.components.schemas['Order', 'Event']['oneOf', 'discriminator']", remove: true}
  - {target: "$.components.schemas['Payment', 'Refund', 'Transfer', 'Payout'].allOf[?@['$ref']]", remove: true}
  - {target: "$.components.schemas['Payment', 'Refund', 'Transfer', 'Payout'].allOf[*].required", remove: true}
  - {target: "$.components.schemas['Payment', 'Refund', 'Transfer', 'Payout'].allOf[*].properties['kind', 'platform_fee']", remove: true}
  - {target: $.components.schemas.ChannelFields.required, remove: true}
  - {target: "$.components.schemas[?@.allOf[0]['$ref'] == '#/components/schemas/EventBase']", remove: true}
  - target: $.components.schemas.Order
    update:
      allOf:
        - $ref: "#/components/schemas/OrderBase"
        - $ref: "#/components/schemas/ChannelFields"
        - $ref: "#/components/schemas/Payment"
        - $ref: "#/components/schemas/Refund"
        - $ref: "#/components/schemas/Transfer"
        - $ref: "#/components/schemas/Payout"
        - type: object
          properties:
            platform_fee: {x-go-type: "*PlatformFee", description: "On a payment to an account with a fee plan, the sum that plans took, as an amount. On a payout, its fee and who gets it."}
  - target: $.components.schemas.Event
    update:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [data]
          properties:
            data: {type: object, x-go-type: jsontext.Value, description: The object as it stood then.}
  - {target: "$..[?match(@['x-go-type'], '[*]?(id|money)[.].*')]['x-go-type']", remove: true}
  - {target: "$.components.schemas.NewBatchItem.properties.transaction['x-go-type']", remove: true}
  - {target: "$.components.schemas.NewAccountBatchItem.properties.account['x-go-type']", remove: true}
  - {target: "$.components.schemas.Verdict.properties.approve['x-go-type']", remove: true}
  - {target: "$..[?@['x-go-type'] == 'Clearable']", update: {x-go-type: "*int64"}}
  - {target: "$..[?@['x-go-type'] == 'jsontext.Value']", update: {x-go-type: json.RawMessage}}
