openapi: 3.1.0
info:
  title: Payloom
  version: "1"
  license: {name: Apache-2.0, identifier: Apache-2.0}
  description: |
    Balances, payments, refunds, transfers and payouts on a double-entry ledger.

    Send `Authorization: Bearer KEY`, with a key that has the operation's scope (`x-scope` in the OpenAPI file).
    A 4xx means that nothing moved; after a 5xx, repeat the request with the same
    `Idempotency-Key`. A body is at most 1 MiB (4 MiB for a batch), and unknown fields and parameters are refused.

    A later release may add fields to a reply, and values to an enum. Ignore a field or an event type that you do not
    know, and give every other enum a branch for an unknown value.
security:
  - apiKey: []

paths:
  /v1/transactions:
    post:
      operationId: postTransaction
      tags: [Transactions]
      summary: Move money between accounts
      description: The postings apply in order, all or none. The reply is final.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/RequiredKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewTransaction"}}}}
      responses:
        "201": {$ref: "#/components/responses/Transaction"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listTransactions
      tags: [Transactions]
      summary: List transactions
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Account"
        - $ref: "#/components/parameters/Owner"
        - $ref: "#/components/parameters/Order"
        - $ref: "#/components/parameters/Reference"
        - {name: type, in: query, schema: {$ref: "#/components/schemas/TransactionType"}}
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Metadata"
      responses:
        "200": {$ref: "#/components/responses/Transactions"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/transactions/batch:
    post:
      operationId: postTransactionBatch
      tags: [Transactions]
      summary: Post up to 1,000 transactions, each with its own key and result
      description: |
        They are decided in order, and one that is refused does not affect the others. An item is the same
        request as a `POST /v1/transactions` with that key and body, so either may repeat the other.
        A key for the whole batch binds it to these items, and must differ from theirs.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewBatch"}}}}
      responses:
        "200": {description: "A result for each item, in the same order.", content: {application/json: {schema: {$ref: "#/components/schemas/Batch"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/transactions/{id}:
    get:
      operationId: getTransaction
      tags: [Transactions]
      summary: Read a transaction
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Transaction"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/transactions/{id}/reverse:
    post:
      operationId: reverseTransaction
      tags: [Transactions]
      summary: Undo a transaction with an opposite one
      description: Once only, and only for a `direct`, `capture` or `opening_balance` transaction. The reply is the reversal.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/RequiredKey"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Reversal"}}}}
      responses:
        "200": {$ref: "#/components/responses/Transaction"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/holds:
    post:
      operationId: placeHold
      tags: [Holds]
      summary: Reserve funds
      x-scope: write
      parameters: [{$ref: "#/components/parameters/RequiredKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewHold"}}}}
      responses:
        "201": {$ref: "#/components/responses/Hold"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listHolds
      tags: [Holds]
      summary: List holds
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/HoldStatus"}}
        - $ref: "#/components/parameters/Account"
        - $ref: "#/components/parameters/Owner"
        - $ref: "#/components/parameters/Order"
        - $ref: "#/components/parameters/Reference"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Metadata"
      responses:
        "200": {$ref: "#/components/responses/Holds"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/holds/{id}:
    get:
      operationId: getHold
      tags: [Holds]
      summary: Read a hold
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Hold"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/holds/{id}/capture:
    post:
      operationId: captureHold
      tags: [Holds]
      summary: Move held funds
      description: A partial capture releases the rest.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/RequiredKey"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Capture"}}}}
      responses:
        "200": {$ref: "#/components/responses/Hold"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/holds/{id}/release:
    post:
      operationId: releaseHold
      tags: [Holds]
      summary: Free held funds
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Release"}}}}
      responses:
        "200": {$ref: "#/components/responses/Hold"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/accounts:
    post:
      operationId: openAccount
      tags: [Accounts]
      summary: Open an account
      description: Any type but `wallet`, and any overdraft limit, needs the `treasury` scope too.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/RequiredKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewAccount"}}}}
      responses:
        "201": {$ref: "#/components/responses/Account"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listAccounts
      tags: [Accounts]
      summary: List accounts
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/AccountStatus"}}
        - {name: type, in: query, schema: {$ref: "#/components/schemas/AccountType"}}
        - {name: fee_plan, in: query, schema: {type: string}}
        - {name: settlement_plan, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/Currency"
        - $ref: "#/components/parameters/Owner"
        - $ref: "#/components/parameters/Reference"
        - $ref: "#/components/parameters/Channel"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Metadata"
      responses:
        "200": {$ref: "#/components/responses/Accounts"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/accounts/batch:
    post:
      operationId: openAccountBatch
      tags: [Accounts]
      summary: Open up to 1,000 accounts, each with its own key and result
      description: |
        They are decided in order, and one that is refused does not affect the others. An item is the same
        request as a `POST /v1/accounts` with that key and body, so either may repeat the other.
        A key for the whole batch binds it to these items, and must differ from theirs.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewAccountBatch"}}}}
      responses:
        "200": {description: "A result for each item, in the same order.", content: {application/json: {schema: {$ref: "#/components/schemas/AccountBatch"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/accounts/{id}:
    get:
      operationId: getAccount
      tags: [Accounts]
      summary: Read an account and its balance
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Account"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: updateAccount
      tags: [Accounts]
      summary: Change an account's details, overdraft limit, plans or payee
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/AccountPatch"}}}}
      responses:
        "200": {$ref: "#/components/responses/Account"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/accounts/{id}/freeze:
    post:
      operationId: freezeAccount
      tags: [Accounts]
      summary: Stop an account from sending money
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Account"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/accounts/{id}/unfreeze:
    post:
      operationId: unfreezeAccount
      tags: [Accounts]
      summary: Let a frozen account send again
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Account"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/accounts/{id}/close:
    post:
      operationId: closeAccount
      tags: [Accounts]
      summary: Close an account for good
      description: It must be empty, with no hold and no open order.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Account"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/accounts/{id}/balance:
    get:
      operationId: getBalance
      tags: [Accounts]
      summary: Read an account's balance at a past moment
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/ID"
        - {name: at, in: query, description: "Entries up to and including this time count. By default, now.", schema: {type: string, format: date-time}}
      responses:
        "200": {description: The balance., content: {application/json: {schema: {$ref: "#/components/schemas/Balance"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/accounts/{id}/statement:
    get:
      operationId: getStatement
      tags: [Accounts]
      summary: Read an account's opening balance, entries and closing balance for a period
      description: Entries come oldest first, in pages. Pass the reply's `before` back with its cursor.
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/Since"}, {$ref: "#/components/parameters/Before"}, {$ref: "#/components/parameters/Limit"}, {$ref: "#/components/parameters/Cursor"}]
      responses:
        "200": {description: The statement., content: {application/json: {schema: {$ref: "#/components/schemas/Statement"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/accounts/{id}/statement.csv:
    get:
      operationId: exportStatement
      tags: [Accounts]
      summary: Stream the whole of that statement as CSV
      description: The first row after the header is the `opening` balance, and a whole file ends with the `closing` one.
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/Since"}, {$ref: "#/components/parameters/Before"}]
      responses:
        "200": {description: The statement., content: {text/csv: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/accounts/{id}/seller-statement:
    get:
      operationId: getSellerStatement
      tags: [Accounts]
      summary: Read what a seller earned, paid in fees and was paid in a period
      description: Items come oldest first, in pages. Pass the reply's `before` back with its cursor.
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/Since"}, {$ref: "#/components/parameters/Before"}, {$ref: "#/components/parameters/Limit"}, {$ref: "#/components/parameters/Cursor"}]
      responses:
        "200": {description: The statement., content: {application/json: {schema: {$ref: "#/components/schemas/SellerStatement"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/accounts/{id}/seller-statement/export:
    get:
      operationId: exportSellerStatement
      tags: [Accounts]
      summary: Download the whole of a seller's statement
      description: Its tables are the balances, the totals and the items. At most 1,000,000 items in XLSX or 10,000,000 in CSV.
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/Since"}, {$ref: "#/components/parameters/Before"}, {$ref: "#/components/parameters/FileFormat"}]
      responses:
        "200": {$ref: "#/components/responses/Spreadsheet"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/accounts/{id}/entries:
    get:
      operationId: listEntries
      tags: [Accounts]
      summary: List an account's entries
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
      responses:
        "200": {$ref: "#/components/responses/Entries"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/accounts/{id}/entries/{entry}:
    get:
      operationId: getEntry
      tags: [Accounts]
      summary: Read an entry
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}, {name: entry, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {$ref: "#/components/responses/Entry"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/payments:
    post:
      operationId: createPayment
      tags: [Payments]
      summary: Take a payment through a channel or from a balance
      description: Waits up to 3 s for the order to rest or to need the buyer, then answers with it as it stands.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/RequiredKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewPayment"}}}}
      responses:
        "201": {$ref: "#/components/responses/Payment"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listPayments
      tags: [Payments]
      summary: List payments
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/OrderStatus"
        - $ref: "#/components/parameters/Account"
        - $ref: "#/components/parameters/Owner"
        - $ref: "#/components/parameters/Reference"
        - $ref: "#/components/parameters/Currency"
        - $ref: "#/components/parameters/Channel"
        - $ref: "#/components/parameters/NeedsAttention"
        - {name: awaits_capture, in: query, description: "Only payments that are authorized and that nobody has captured or canceled, or only the others.", schema: {type: string, enum: ["true", "false"]}}
        - $ref: "#/components/parameters/Review"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Metadata"
      responses:
        "200": {$ref: "#/components/responses/Payments"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payments/{id}:
    get:
      operationId: getPayment
      tags: [Payments]
      summary: Read a payment
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Payment"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payments/{id}/timeline:
    get:
      operationId: getPaymentTimeline
      tags: [Payments]
      summary: Everything that happened to a payment, oldest first
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Timeline"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payments/{id}/cancel:
    post:
      operationId: cancelPayment
      tags: [Payments]
      summary: Cancel a payment
      description: The channel is asked first. If the buyer was quicker, the payment ends `paid`.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Payment"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payments/{id}/capture:
    post:
      operationId: capturePayment
      tags: [Payments]
      summary: Take all or part of an authorized payment
      description: |
        It can be done once, and the rest is let go. An amount above the payment's gets a 422. A payment that is not
        authorized, or is captured, canceled or lapsed, gets a 409. Cancel the payment to void its authorization.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/PaymentCapture"}}}}
      responses:
        "200": {$ref: "#/components/responses/Payment"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payments/{id}/release:
    post:
      operationId: releasePayment
      tags: [Payments]
      summary: Free one escrowed share of a payment, or all
      description: A share that is free already stays so. A payment that is not paid, or was not made in escrow, gets a 409.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/EscrowRelease"}}}}
      responses:
        "200": {$ref: "#/components/responses/Payment"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payments/{id}/review:
    post:
      operationId: reviewPayment
      tags: [Payments]
      summary: Approve or reject a payment that waits for a review
      description: Needs an operator, or a key that also has `admin`.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}}
      responses:
        "200": {$ref: "#/components/responses/Payment"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payments/{id}/challenge:
    post:
      operationId: answerPaymentChallenge
      tags: [Payments]
      summary: Say whether the user passed your extra verification
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}}
      responses:
        "200": {$ref: "#/components/responses/Payment"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payments/{id}/retry:
    post:
      operationId: retryPayment
      tags: [Payments]
      summary: Wake a payment's workflow and have it look again
      description: It never sends money a second time. An order that was declined, or that ended unsent, answers 409.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Payment"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/payment-methods:
    post:
      operationId: createPaymentMethod
      tags: [Payments]
      summary: Save a buyer's method, with no charge
      description: It is `pending` until the buyer has followed its `next_action`. If the channel does not answer in 10 s, that comes later, with `payment_method.updated`.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewPaymentMethod"}}}}
      responses:
        "201": {$ref: "#/components/responses/PaymentMethod"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listPaymentMethods
      tags: [Payments]
      summary: List saved methods
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: owner, in: query, description: Only this owner's., schema: {type: string}}
        - $ref: "#/components/parameters/Channel"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/PaymentMethodStatus"}}
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Metadata"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Page"
                  - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/PaymentMethod"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payment-methods/{id}:
    get:
      operationId: getPaymentMethod
      tags: [Payments]
      summary: Read a saved method
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/PaymentMethod"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payment-methods/{id}/remove:
    post:
      operationId: removePaymentMethod
      tags: [Payments]
      summary: Remove a saved method for good
      description: Its payments that have not been sent fail, and its token is deleted at the channel.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/PaymentMethod"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/checkouts:
    post:
      operationId: createCheckout
      tags: [Checkouts]
      summary: Open a hosted page on which a buyer pays
      description: Send the buyer to `url`. Its fields are checked as a payment's, and it is refused if no method fits.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/RequiredKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewCheckout"}}}}
      responses:
        "201": {$ref: "#/components/responses/Checkout"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listCheckouts
      tags: [Checkouts]
      summary: List checkouts
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/CheckoutStatus"}}
        - $ref: "#/components/parameters/Reference"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Metadata"
      responses:
        "200": {$ref: "#/components/responses/Checkouts"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/checkouts/{id}:
    get:
      operationId: getCheckout
      tags: [Checkouts]
      summary: Read a checkout
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Checkout"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/checkouts/{id}/expire:
    post:
      operationId: expireCheckout
      tags: [Checkouts]
      summary: End an open checkout now
      description: Its attempts are canceled, and whatever one of them still takes is refunded.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Checkout"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/refunds:
    post:
      operationId: createRefund
      tags: [Refunds]
      summary: Give back all or part of a payment
      description: Waits up to 3 s for the order to rest or to need the buyer, then answers with it as it stands.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/RequiredKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewRefund"}}}}
      responses:
        "201": {$ref: "#/components/responses/Refund"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listRefunds
      tags: [Refunds]
      summary: List refunds
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/OrderStatus"
        - $ref: "#/components/parameters/Account"
        - $ref: "#/components/parameters/Owner"
        - $ref: "#/components/parameters/Reference"
        - $ref: "#/components/parameters/Currency"
        - $ref: "#/components/parameters/Channel"
        - $ref: "#/components/parameters/NeedsAttention"
        - {name: payment, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/Review"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Metadata"
      responses:
        "200": {$ref: "#/components/responses/Refunds"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/refunds/{id}:
    get:
      operationId: getRefund
      tags: [Refunds]
      summary: Read a refund
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Refund"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/refunds/{id}/timeline:
    get:
      operationId: getRefundTimeline
      tags: [Refunds]
      summary: Everything that happened to a refund, oldest first
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Timeline"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/refunds/{id}/cancel:
    post:
      operationId: cancelRefund
      tags: [Refunds]
      summary: Cancel a refund
      description: Possible until the refund is sent to its channel.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Refund"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/refunds/{id}/review:
    post:
      operationId: reviewRefund
      tags: [Refunds]
      summary: Approve or reject a refund that waits for a review
      description: Needs an operator, or a key that also has `admin`.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}}
      responses:
        "200": {$ref: "#/components/responses/Refund"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/refunds/{id}/challenge:
    post:
      operationId: answerRefundChallenge
      tags: [Refunds]
      summary: Say whether the user passed your extra verification
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}}
      responses:
        "200": {$ref: "#/components/responses/Refund"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/refunds/{id}/retry:
    post:
      operationId: retryRefund
      tags: [Refunds]
      summary: Wake a refund's workflow and have it look again
      description: It never sends money a second time. An order that was declined, or that ended unsent, answers 409.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Refund"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/transfers:
    post:
      operationId: createTransfer
      tags: [Transfers]
      summary: Move money between accounts, now or later
      description: Waits up to 3 s for the order to rest or to need the buyer, then answers with it as it stands.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/RequiredKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewTransfer"}}}}
      responses:
        "201": {$ref: "#/components/responses/Transfer"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listTransfers
      tags: [Transfers]
      summary: List transfers
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/OrderStatus"
        - $ref: "#/components/parameters/Account"
        - $ref: "#/components/parameters/Owner"
        - $ref: "#/components/parameters/Reference"
        - $ref: "#/components/parameters/Currency"
        - $ref: "#/components/parameters/Review"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Metadata"
      responses:
        "200": {$ref: "#/components/responses/Transfers"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/transfers/{id}:
    get:
      operationId: getTransfer
      tags: [Transfers]
      summary: Read a transfer
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Transfer"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/transfers/{id}/timeline:
    get:
      operationId: getTransferTimeline
      tags: [Transfers]
      summary: Everything that happened to a transfer, oldest first
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Timeline"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/transfers/{id}/cancel:
    post:
      operationId: cancelTransfer
      tags: [Transfers]
      summary: Cancel a transfer
      description: Possible until the transfer executes.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Transfer"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/transfers/{id}/review:
    post:
      operationId: reviewTransfer
      tags: [Transfers]
      summary: Approve or reject a transfer that waits for a review
      description: Needs an operator, or a key that also has `admin`.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}}
      responses:
        "200": {$ref: "#/components/responses/Transfer"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/transfers/{id}/challenge:
    post:
      operationId: answerTransferChallenge
      tags: [Transfers]
      summary: Say whether the user passed your extra verification
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}}
      responses:
        "200": {$ref: "#/components/responses/Transfer"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/transfers/{id}/retry:
    post:
      operationId: retryTransfer
      tags: [Transfers]
      summary: Wake a transfer's workflow and have it look again
      description: It never sends money a second time. An order that was declined, or that ended unsent, answers 409.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Transfer"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/payees:
    post:
      operationId: createPayee
      tags: [Payouts]
      summary: Save a destination for an account's payouts
      description: The channel checks it as it does a payout's. For an account that is no wallet, the key needs the `treasury` scope too.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewPayee"}}}}
      responses:
        "201": {$ref: "#/components/responses/Payee"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listPayees
      tags: [Payouts]
      summary: List payees
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Account"
        - $ref: "#/components/parameters/Channel"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/PayeeStatus"}}
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Metadata"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Page"
                  - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Payee"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payees/{id}:
    get:
      operationId: getPayee
      tags: [Payouts]
      summary: Read a payee
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Payee"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: updatePayee
      tags: [Payouts]
      summary: Change a payee
      description: A new channel or destination delays payout runs, and fails the payouts to the old one that have not left.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PayeePatch"}}}}
      responses:
        "200": {$ref: "#/components/responses/Payee"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payees/{id}/unblock:
    post:
      operationId: unblockPayee
      tags: [Payouts]
      summary: Let a blocked payee be paid at the destination that it has
      description: This is no change, so it delays no payout run.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Payee"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payees/{id}/remove:
    post:
      operationId: removePayee
      tags: [Payouts]
      summary: Remove a payee for good
      description: Its destination is erased, and its payouts that have not left fail.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Payee"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payouts:
    post:
      operationId: createPayout
      tags: [Payouts]
      summary: Pay an account's money out through a channel
      description: Waits up to 3 s for the order to rest or to need the payee, then answers with it as it stands.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/RequiredKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewPayout"}}}}
      responses:
        "201": {$ref: "#/components/responses/Payout"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listPayouts
      tags: [Payouts]
      summary: List payouts
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/OrderStatus"
        - $ref: "#/components/parameters/Account"
        - $ref: "#/components/parameters/Owner"
        - $ref: "#/components/parameters/Reference"
        - $ref: "#/components/parameters/Currency"
        - $ref: "#/components/parameters/Channel"
        - {name: payee, in: query, schema: {type: string}}
        - {name: payout_run, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/NeedsAttention"
        - $ref: "#/components/parameters/Review"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Metadata"
      responses:
        "200": {$ref: "#/components/responses/Payouts"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payouts/{id}:
    get:
      operationId: getPayout
      tags: [Payouts]
      summary: Read a payout
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Payout"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payouts/{id}/items:
    get:
      operationId: listPayoutItems
      tags: [Payouts]
      summary: List what a payout was for
      description: |
        Items come in the order in which their money became free, and their `net`s add up to the payout's `amount`.
        A payout that has put no hold has none. Those of a failed or canceled payout are listed again in a later one.
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/Limit"}, {$ref: "#/components/parameters/Cursor"}]
      responses:
        "200": {$ref: "#/components/responses/PayoutItems"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payouts/{id}/items/export:
    get:
      operationId: exportPayoutItems
      tags: [Payouts]
      summary: Download all of a payout's items
      description: At most 1,000,000 rows in XLSX or 10,000,000 in CSV.
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/FileFormat"}]
      responses:
        "200": {$ref: "#/components/responses/Spreadsheet"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payouts/{id}/timeline:
    get:
      operationId: getPayoutTimeline
      tags: [Payouts]
      summary: Everything that happened to a payout, oldest first
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Timeline"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payouts/{id}/cancel:
    post:
      operationId: cancelPayout
      tags: [Payouts]
      summary: Cancel a payout
      description: Possible until the payout is sent to its channel.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Payout"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payouts/{id}/review:
    post:
      operationId: reviewPayout
      tags: [Payouts]
      summary: Approve or reject a payout that waits for a review
      description: Needs an operator, or a key that also has `admin`.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}}
      responses:
        "200": {$ref: "#/components/responses/Payout"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payouts/{id}/challenge:
    post:
      operationId: answerPayoutChallenge
      tags: [Payouts]
      summary: Say whether the user passed your extra verification
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}}
      responses:
        "200": {$ref: "#/components/responses/Payout"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payouts/{id}/retry:
    post:
      operationId: retryPayout
      tags: [Payouts]
      summary: Wake a payout's workflow and have it look again
      description: It never sends money a second time. An order that was declined, or that ended unsent, answers 409.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Payout"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/orders:
    get:
      operationId: listOrders
      tags: [Orders]
      summary: List orders of every kind
      description: Payments, refunds, transfers and payouts in one list, newest first.
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: kind, in: query, schema: {$ref: "#/components/schemas/OrderKind"}}
        - $ref: "#/components/parameters/OrderStatus"
        - $ref: "#/components/parameters/Account"
        - $ref: "#/components/parameters/Owner"
        - $ref: "#/components/parameters/Reference"
        - $ref: "#/components/parameters/Currency"
        - $ref: "#/components/parameters/Channel"
        - $ref: "#/components/parameters/NeedsAttention"
        - {name: held_by_pause, in: query, description: "Only orders that a pause keeps from their channels, or only the others.", schema: {type: string, enum: ["true", "false"]}}
        - $ref: "#/components/parameters/Review"
        - {name: payment, in: query, description: Only the refunds of this payment., schema: {type: string}}
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Metadata"
      responses:
        "200": {$ref: "#/components/responses/Orders"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/orders/{id}:
    get:
      operationId: getOrder
      tags: [Orders]
      summary: Read an order of any kind
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Order"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/disputes:
    get:
      operationId: listDisputes
      tags: [Disputes]
      summary: List disputes
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/DisputeStatus"}}
        - {name: awaits_evidence, in: query, description: "Only open disputes whose channel has no evidence and whose deadline is still to come, or only the others.", schema: {type: string, enum: ["true", "false"]}}
        - {name: payment, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/Account"
        - $ref: "#/components/parameters/Owner"
        - $ref: "#/components/parameters/Currency"
        - $ref: "#/components/parameters/Channel"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
      responses:
        "200": {$ref: "#/components/responses/Disputes"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/disputes/{id}:
    get:
      operationId: getDispute
      tags: [Disputes]
      summary: Read a dispute
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Dispute"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/disputes/{id}/evidence:
    post:
      operationId: submitEvidence
      tags: [Disputes]
      summary: Contest a dispute with evidence
      description: |
        The evidence is stored, and sent until the channel has it or refuses it. The reply waits up to 3 s for that, and its `response`
        tells how it stands. A channel takes one submission. The answer is 409 after that, while another response is pending, after
        `evidence_due_by`, for a dispute that is not open, and for a channel that takes no response. The body may have 9 MiB.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewEvidence"}}}}
      responses:
        "200": {$ref: "#/components/responses/Dispute"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getEvidence
      tags: [Disputes]
      summary: Read what a dispute takes as evidence, and what it was given
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {description: The evidence., content: {application/json: {schema: {$ref: "#/components/schemas/DisputeEvidence"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/disputes/{id}/accept:
    post:
      operationId: acceptDispute
      tags: [Disputes]
      summary: Give a dispute up
      description: |
        It is `lost` once the channel has the acceptance, which is stored, sent and refused as evidence is.
        An operator proposes a `dispute_acceptance` instead.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Dispute"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/in-transit:
    get:
      operationId: listInTransit
      tags: [Bank]
      summary: List money between a channel and the bank
      description: Each booked withdrawal that no bank's statement has yet, in the order in which they were stored.
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Channel"
        - $ref: "#/components/parameters/Currency"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Page"
                  - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Transit"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/remittances:
    post:
      operationId: createRemittance
      tags: [Bank]
      summary: Gather waiting payouts into a file for the bank
      description: |
        Takes the oldest 10,000 payouts and refunds at most. Each is in one file at a time. With none waiting, or while payouts or
        the channel are paused, the answer is 409. It needs the `treasury` scope too.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewRemittance"}}}}
      responses:
        "201": {description: The remittance., content: {application/json: {schema: {$ref: "#/components/schemas/Remittance"}}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listRemittances
      tags: [Bank]
      summary: List remittances
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Channel"
        - $ref: "#/components/parameters/Currency"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/RemittanceStatus"}}
        - {name: order, in: query, description: "Only the one that has this payout or refund, and the voided ones that had it.", schema: {type: string}}
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Metadata"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Page"
                  - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Remittance"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/remittances/{id}:
    get:
      operationId: getRemittance
      tags: [Bank]
      summary: Read a remittance
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {description: The remittance., content: {application/json: {schema: {$ref: "#/components/schemas/Remittance"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/remittances/{id}/file:
    get:
      operationId: exportRemittance
      tags: [Bank]
      summary: Download a remittance's file
      description: |
        The first download hands the file over, and is refused while one of its payouts is frozen or paused. Later ones give the same
        bytes, and say who took the first. A file is refused if it is voided, or could pay somebody twice. It names the payees in
        full, needs the `treasury` scope too, and is audited.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200":
          description: The file.
          headers:
            Payloom-Downloads: {description: "How often it has been taken, this time included.", schema: {type: integer}}
            Payloom-Handed-Over-By: {description: Who took it first., schema: {type: string}}
            Payloom-Handed-Over-At: {description: When they did., schema: {type: string, format: date-time}}
          content:
            text/csv: {schema: {type: string}}
            application/xml: {schema: {type: string, format: binary}}
            text/plain: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/remittances/{id}/orders:
    get:
      operationId: listRemittanceOrders
      tags: [Bank]
      summary: List the payouts and refunds in a remittance
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/OrderStatus"}}
      responses:
        "200": {$ref: "#/components/responses/Orders"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/remittances/{id}/void:
    post:
      operationId: voidRemittance
      tags: [Bank]
      summary: Void a file that the bank never took
      description: |
        Its payouts wait for the next file, and can be canceled until then. The answer is 409 if the bank is known to have taken it,
        or if it was handed over and a day from then through its execution date has no statement. It needs the `treasury` scope too.
        An approver voids a ready file alone, and proposes a `remittance_void` for any other.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {description: The remittance., content: {application/json: {schema: {$ref: "#/components/schemas/Remittance"}}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/statements:
    post:
      operationId: uploadStatement
      tags: [Reconciliation]
      summary: Upload a channel's statement
      description: |
        The body is the file, of at most 4 GiB and 10,000,000 lines. It is read to its end and kept as it came. A faulty, cut or
        unbalanced file is a 400 that names the row, the column and the cause. Nothing is booked until a reconciliation names the statement.
        For a `bank` channel, whose statement confirms orders, the key also needs the `treasury` scope, here and to name it in a run.
      x-scope: write
      parameters:
        - $ref: "#/components/parameters/OptionalKey"
        - {name: channel, in: query, required: true, schema: {type: string}}
        - {name: date, in: query, description: "A day in the channel's time zone. Only a bank's file may do without, and then has its last day.", schema: {type: string, example: "2026-03-31"}}
        - {name: format, in: query, description: "By default the channel's configuration or the file tells.", schema: {$ref: "#/components/schemas/StatementFormat"}}
      requestBody: {required: true, content: {"*/*": {schema: {type: string, format: binary}}}}
      responses:
        "201": {$ref: "#/components/responses/ChannelStatement"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listChannelStatements
      tags: [Reconciliation]
      summary: List uploaded and downloaded statements
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Channel"
        - {name: date, in: query, schema: {type: string, example: "2026-03-31"}}
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
      responses:
        "200": {$ref: "#/components/responses/ChannelStatements"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/statements/{id}:
    get:
      operationId: getChannelStatement
      tags: [Reconciliation]
      summary: Read what is known of a statement
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/ChannelStatement"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/statements/{id}/original:
    get:
      operationId: exportOriginal
      tags: [Reconciliation]
      summary: Download a statement's file as it came
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/ID"
        - {name: file, in: query, description: "Which of its files, counted from 1.", schema: {type: integer, minimum: 1, default: 1}}
      responses:
        "200": {description: The file., content: {application/octet-stream: {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/reconciliations:
    post:
      operationId: createReconciliation
      tags: [Reconciliation]
      summary: Reconcile a channel's day
      description: |
        Waits up to 3 s for the run to end. A day may be run any number of times, also before it is over:
        each run picks up new lines and books nothing twice. Its statement replaces the day's earlier one, and the difference is posted.
        An operator's run that would do more than match lines to known orders books nothing, and ends `proposed`.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewReconciliation"}}}}
      responses:
        "201": {$ref: "#/components/responses/Reconciliation"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listReconciliations
      tags: [Reconciliation]
      summary: List reconciliation runs
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/ReconciliationStatus"}}
        - {name: date, in: query, schema: {type: string, example: "2026-03-31"}}
        - $ref: "#/components/parameters/Channel"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Metadata"
      responses:
        "200": {$ref: "#/components/responses/Reconciliations"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/reconciliations/{id}:
    get:
      operationId: getReconciliation
      tags: [Reconciliation]
      summary: Read a reconciliation run
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Reconciliation"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/breaks:
    get:
      operationId: listBreaks
      tags: [Reconciliation]
      summary: List breaks
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/BreakStatus"}}
        - {name: kind, in: query, schema: {$ref: "#/components/schemas/BreakKind"}}
        - {name: date, in: query, description: The day that the break is about., schema: {type: string, example: "2026-03-31"}}
        - {name: assignee, in: query, description: An operator's ID., schema: {type: string}}
        - $ref: "#/components/parameters/Order"
        - $ref: "#/components/parameters/Channel"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
      responses:
        "200": {$ref: "#/components/responses/Breaks"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/breaks/{id}:
    get:
      operationId: getBreak
      tags: [Reconciliation]
      summary: Read a break
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Break"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: assignBreak
      tags: [Reconciliation]
      summary: Give a break to an operator
      description: To resolve a break, propose a `break_resolution` at `POST /v1/approvals`.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/BreakPatch"}}}}
      responses:
        "200": {$ref: "#/components/responses/Break"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/breaks/{id}/notes:
    post:
      operationId: addBreakNote
      tags: [Reconciliation]
      summary: Add a note to a break
      description: A break has at most 100 notes, and they cannot be changed.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewBreakNote"}}}}
      responses:
        "200": {$ref: "#/components/responses/Break"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/breaks/{id}/reopen:
    post:
      operationId: reopenBreak
      tags: [Reconciliation]
      summary: Reopen a dismissed break
      description: It keeps its notes and assignee, and can be resolved another way. A break that is not `reopenable` gets `invalid_state`.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Break"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/events:
    get:
      operationId: listEvents
      tags: [Events]
      summary: List or follow events
      description: To follow the feed, ask for `sort=oldest` and pass each `next_cursor` back. No event is skipped.
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: sort, in: query, schema: {type: string, enum: [newest, oldest], default: newest}}
        - {name: type, in: query, description: "Such as `payment.paid`.", schema: {allOf: [{$ref: "#/components/schemas/EventType"}]}}
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
      responses:
        "200": {$ref: "#/components/responses/Events"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/events/{id}:
    get:
      operationId: getEvent
      tags: [Events]
      summary: Read an event
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Event"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/webhook-endpoints:
    post:
      operationId: createWebhookEndpoint
      tags: [Webhooks]
      summary: Send events to a URL, from now on
      description: It needs the `read` scope too. Of operators, only an `admin` may add or change an endpoint. The reply has the signing secret.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewWebhookEndpoint"}}}}
      responses:
        "201": {$ref: "#/components/responses/WebhookEndpoint"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listWebhookEndpoints
      tags: [Webhooks]
      summary: List webhook endpoints
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/DestinationStatus"}}
        - $ref: "#/components/parameters/Metadata"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
      responses:
        "200": {$ref: "#/components/responses/WebhookEndpoints"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/webhook-endpoints/{id}:
    get:
      operationId: getWebhookEndpoint
      tags: [Webhooks]
      summary: Read a webhook endpoint
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/WebhookEndpoint"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: updateWebhookEndpoint
      tags: [Webhooks]
      summary: Change or pause a webhook endpoint
      description: It needs the `read` scope too. Any change closes the circuit.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/WebhookEndpointPatch"}}}}
      responses:
        "200": {$ref: "#/components/responses/WebhookEndpoint"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteWebhookEndpoint
      tags: [Webhooks]
      summary: End a webhook endpoint for good
      description: Its secrets are erased. It stays readable, and so do its deliveries.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/WebhookEndpoint"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/webhook-endpoints/{id}/rotate-secret:
    post:
      operationId: rotateWebhookSecret
      tags: [Webhooks]
      summary: Replace the signing secret
      description: The reply has the new secret.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/SecretRotation"}}}}
      responses:
        "200": {$ref: "#/components/responses/WebhookEndpoint"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/transports:
    get:
      operationId: listTransports
      tags: [Notifications]
      summary: List the transports of email, SMS and push
      x-scope: admin
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
      responses:
        "200": {$ref: "#/components/responses/Transports"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/transports/{id}:
    get:
      operationId: getTransport
      tags: [Notifications]
      summary: Read a transport
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Transport"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: updateTransport
      tags: [Notifications]
      summary: Tune or pause a transport
      description: Any change closes the circuit.
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/TransportPatch"}}}}
      responses:
        "200": {$ref: "#/components/responses/Transport"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/notice-templates:
    get:
      operationId: listNoticeTemplates
      tags: [Notifications]
      summary: List the wording of each notice on each transport
      x-scope: admin
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: transport, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
      responses:
        "200": {$ref: "#/components/responses/NoticeTemplates"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/notice-templates/{id}:
    get:
      operationId: getNoticeTemplate
      tags: [Notifications]
      summary: Read a template
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/NoticeTemplate"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: updateNoticeTemplate
      tags: [Notifications]
      summary: Reword a notice, or turn it off
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NoticeTemplatePatch"}}}}
      responses:
        "200": {$ref: "#/components/responses/NoticeTemplate"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/deliveries:
    get:
      operationId: listDeliveries
      tags: [Notifications]
      summary: List webhooks and notices
      description: "`status=dead` is the dead-letter list."
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/DeliveryStatus"}}
        - {name: failed, in: query, description: "Only dead letters and deliveries whose latest attempt failed, or only the others.", schema: {type: string, enum: ["true", "false"]}}
        - {name: destination, in: query, description: "A webhook endpoint or a transport.", schema: {type: string}}
        - {name: event, in: query, schema: {type: string}}
        - {name: type, in: query, description: "The event's type.", schema: {allOf: [{$ref: "#/components/schemas/EventType"}]}}
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
      responses:
        "200": {$ref: "#/components/responses/Deliveries"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/deliveries/resend:
    post:
      operationId: resendDeliveries
      tags: [Notifications]
      summary: Send up to 10,000 dead letters again
      x-scope: write
      parameters: [{$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Resend"}}}}
      responses:
        "200": {$ref: "#/components/responses/Resent"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/deliveries/{id}:
    get:
      operationId: getDelivery
      tags: [Notifications]
      summary: Read a delivery
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Delivery"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/deliveries/{id}/resend:
    post:
      operationId: resendDelivery
      tags: [Notifications]
      summary: Send a dead or waiting delivery now
      description: Its retries start afresh. One that is delivered gets a 409.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Delivery"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/delivery-attempts:
    get:
      operationId: listDeliveryAttempts
      tags: [Notifications]
      summary: List attempts to deliver
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: delivery, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
      responses:
        "200": {$ref: "#/components/responses/DeliveryAttempts"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/delivery-attempts/{id}:
    get:
      operationId: getDeliveryAttempt
      tags: [Notifications]
      summary: Read an attempt
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/DeliveryAttempt"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/fee-plans:
    post:
      operationId: createFeePlan
      tags: [Sellers]
      summary: Add a fee plan
      x-scope: write
      parameters: [{$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewFeePlan"}}}}
      responses:
        "201": {$ref: "#/components/responses/FeePlan"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listFeePlans
      tags: [Sellers]
      summary: List fee plans
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Metadata"
      responses:
        "200": {$ref: "#/components/responses/FeePlans"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/fee-plans/{id}:
    get:
      operationId: getFeePlan
      tags: [Sellers]
      summary: Read a fee plan
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/FeePlan"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: updateFeePlan
      tags: [Sellers]
      summary: Save a new version of a fee plan
      description: A payment keeps the version that priced it.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/FeePlanPatch"}}}}
      responses:
        "200": {$ref: "#/components/responses/FeePlan"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/fee-plans/{id}/versions:
    get:
      operationId: listFeePlanVersions
      tags: [Sellers]
      summary: List a fee plan's versions, newest first
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/Limit"}, {$ref: "#/components/parameters/Cursor"}]
      responses:
        "200": {$ref: "#/components/responses/FeePlans"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/settlement-plans:
    post:
      operationId: createSettlementPlan
      tags: [Sellers]
      summary: Add a settlement plan
      x-scope: write
      parameters: [{$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewSettlementPlan"}}}}
      responses:
        "201": {$ref: "#/components/responses/SettlementPlan"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listSettlementPlans
      tags: [Sellers]
      summary: List settlement plans
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Metadata"
      responses:
        "200": {$ref: "#/components/responses/SettlementPlans"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/settlement-plans/{id}:
    get:
      operationId: getSettlementPlan
      tags: [Sellers]
      summary: Read a settlement plan
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/SettlementPlan"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: updateSettlementPlan
      tags: [Sellers]
      summary: Save a new version of a settlement plan
      description: Money that is held already keeps the version that held it.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/SettlementPlanPatch"}}}}
      responses:
        "200": {$ref: "#/components/responses/SettlementPlan"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/settlement-plans/{id}/versions:
    get:
      operationId: listSettlementPlanVersions
      tags: [Sellers]
      summary: List a settlement plan's versions, newest first
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/Limit"}, {$ref: "#/components/parameters/Cursor"}]
      responses:
        "200": {$ref: "#/components/responses/SettlementPlans"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/plan-backtests:
    post:
      operationId: backtestPlans
      tags: [Sellers]
      summary: Try other fee or settlement terms on past payments
      description: Nothing is stored or changed.
      x-scope: read
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewPlanBacktest"}}}}
      responses:
        "200": {$ref: "#/components/responses/PlanBacktest"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/risk/rules:
    post:
      operationId: createRiskRule
      tags: [Risk]
      summary: Add a rule
      description: It applies to the next order, and to transactions and holds within a second.
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewRiskRule"}}}}
      responses:
        "201": {$ref: "#/components/responses/RiskRule"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listRiskRules
      tags: [Risk]
      summary: List rules
      x-scope: admin
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
      responses:
        "200": {$ref: "#/components/responses/RiskRules"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/risk/rules/{id}:
    get:
      operationId: getRiskRule
      tags: [Risk]
      summary: Read a rule
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/RiskRule"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: updateRiskRule
      tags: [Risk]
      summary: Save a new version of a rule
      description: A rule is never deleted. Its mode `off` retires it.
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/RiskRulePatch"}}}}
      responses:
        "200": {$ref: "#/components/responses/RiskRule"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/risk/rules/{id}/versions:
    get:
      operationId: listRiskRuleVersions
      tags: [Risk]
      summary: List a rule's versions, newest first
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/Limit"}, {$ref: "#/components/parameters/Cursor"}]
      responses:
        "200": {$ref: "#/components/responses/RiskRules"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/risk/backtests:
    post:
      operationId: backtestRiskRule
      tags: [Risk]
      summary: Try an expression on past orders, transactions and holds
      description: Nothing is stored or changed.
      x-scope: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewBacktest"}}}}
      responses:
        "200": {$ref: "#/components/responses/Backtest"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/risk/lists:
    post:
      operationId: addRiskListEntry
      tags: [Risk]
      summary: Put a value on a list
      description: The list `block` denies with no rule. Rules read any list with `listed`.
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewRiskListEntry"}}}}
      responses:
        "201": {$ref: "#/components/responses/RiskListEntry"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listRiskListEntries
      tags: [Risk]
      summary: List what is on lists
      x-scope: admin
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - {name: list, in: query, schema: {type: string}}
        - {name: value, in: query, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/RiskListEntries"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/risk/lists/{id}:
    get:
      operationId: getRiskListEntry
      tags: [Risk]
      summary: Read an entry of a list
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/RiskListEntry"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/risk/lists/{id}/remove:
    post:
      operationId: removeRiskListEntry
      tags: [Risk]
      summary: Take a value off its list
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/RiskListEntry"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/risk/events:
    post:
      operationId: reportRiskEvent
      tags: [Risk]
      summary: Report something for rules to count, such as a login
      x-scope: write
      parameters: [{$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewRiskEvent"}}}}
      responses:
        "201": {$ref: "#/components/responses/RiskEvent"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listRiskEvents
      tags: [Risk]
      summary: List reported events
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - {name: type, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/Account"
      responses:
        "200": {$ref: "#/components/responses/RiskEvents"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/risk/events/{id}:
    get:
      operationId: getRiskEvent
      tags: [Risk]
      summary: Read a reported event
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/RiskEvent"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/risk/decisions:
    get:
      operationId: listRiskDecisions
      tags: [Risk]
      summary: List decisions
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Order"
        - {name: rule, in: query, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/RiskDecisions"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/risk/decisions/{id}:
    get:
      operationId: getRiskDecision
      tags: [Risk]
      summary: Read a decision, with the values that it saw
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/RiskDecision"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/approvals:
    post:
      operationId: propose
      tags: [Approvals]
      summary: Propose an action that needs a second person
      description: Only with an operator's own key.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewApproval"}}}}
      responses:
        "201": {$ref: "#/components/responses/Approval"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listApprovals
      tags: [Approvals]
      summary: List proposals
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/ApprovalStatus"}}
        - {name: kind, in: query, schema: {$ref: "#/components/schemas/ApprovalKind"}}
      responses:
        "200": {$ref: "#/components/responses/Approvals"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/approvals/{id}:
    get:
      operationId: getApproval
      tags: [Approvals]
      summary: Read a proposal
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Approval"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/approvals/{id}/approve:
    post:
      operationId: approve
      tags: [Approvals]
      summary: Approve somebody else's proposal
      description: Needs the role `approver`. Waits up to 3 s for the action to be carried out.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Approval"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/approvals/{id}/reveal:
    post:
      operationId: revealDestination
      tags: [Approvals]
      summary: See the whole destination that a proposal about a payee would pay
      description: Only for somebody who could approve the proposal, while it waits. Each call is in the audit log.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/RevealedDestination"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/approvals/{id}/reject:
    post:
      operationId: reject
      tags: [Approvals]
      summary: Reject a proposal, or withdraw your own
      x-scope: write
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Approval"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/operators:
    post:
      operationId: createOperator
      tags: [Operators]
      summary: Add an operator
      description: |
        They choose their password through an invitation, which no reply shows. A key needs `read` too.
        Above `viewer`, it also needs `write` and `treasury`, and an operator needs an approval.
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewOperator"}}}}
      responses:
        "201": {$ref: "#/components/responses/Operator"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listOperators
      tags: [Operators]
      summary: List operators
      x-scope: admin
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
      responses:
        "200": {$ref: "#/components/responses/Operators"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/operators/{id}:
    get:
      operationId: getOperator
      tags: [Operators]
      summary: Read an operator
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Operator"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: updateOperator
      tags: [Operators]
      summary: Change an operator's role, or disable them
      description: |
        To raise a role or enable again, a key needs every scope, and an operator an approval.
        The last admin and the last approver cannot be disabled or demoted.
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/OperatorPatch"}}}}
      responses:
        "200": {$ref: "#/components/responses/Operator"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/operators/{id}/invite:
    post:
      operationId: inviteOperator
      tags: [Operators]
      summary: Send an operator an invitation to choose a new password
      description: It replaces any earlier one. Their password works until they have used it.
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Operator"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/payout-runs:
    post:
      operationId: createPayoutRun
      tags: [Payout runs]
      summary: Pay a settlement plan's sellers now
      description: |
        Pays what the plan's schedule would, and waits up to 3 s for the run to end. The plan needs no schedule.
        An operator proposes a `payout_run` instead.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewPayoutRun"}}}}
      responses:
        "201": {description: The run., content: {application/json: {schema: {$ref: "#/components/schemas/PayoutRun"}}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listPayoutRuns
      tags: [Payout runs]
      summary: List payout runs
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/PayoutRunStatus"}}
        - {name: settlement_plan, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Metadata"
      responses:
        "200": {$ref: "#/components/responses/PayoutRuns"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payout-runs/{id}:
    get:
      operationId: getPayoutRun
      tags: [Payout runs]
      summary: Read a payout run and its totals
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {description: The run., content: {application/json: {schema: {$ref: "#/components/schemas/PayoutRun"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payout-runs/{id}/sellers:
    get:
      operationId: listPayoutRunSellers
      tags: [Payout runs]
      summary: List the sellers that a run has paid or skipped, oldest account first
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/Account"
        - {name: skipped, in: query, description: Only those skipped for this reason., schema: {$ref: "#/components/schemas/SkipReason"}}
      responses:
        "200": {$ref: "#/components/responses/SellerOutcomes"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/settlement-plans/{id}/payout-preview:
    get:
      operationId: previewPayoutRun
      tags: [Payout runs]
      summary: See what a run of the plan would pay now
      description: It stores nothing, and does not ask risk.
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {description: The preview., content: {application/json: {schema: {$ref: "#/components/schemas/PayoutPreview"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/imports:
    get:
      operationId: listImports
      tags: [Imports]
      summary: List the files that `payloom import` has loaded
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/ImportStatus"}}
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
      responses:
        "200": {$ref: "#/components/responses/Imports"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/imports/{id}:
    get:
      operationId: getImport
      tags: [Imports]
      summary: Read an import and its control totals
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {description: The import., content: {application/json: {schema: {$ref: "#/components/schemas/Import"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/closes:
    post:
      operationId: createClose
      tags: [Day close]
      summary: Close every open day up to a date
      description: |
        Waits up to 3 s for the close to end. The day must be over in the tenant's time zone, and the books must pass
        `payloom verify`. Earlier open days close first, each with its own seal. A closed day never reopens.
        A key that is no operator's also needs the `treasury` scope.
      x-scope: write
      parameters: [{$ref: "#/components/parameters/OptionalKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewDayClose"}}}}
      responses:
        "201": {$ref: "#/components/responses/DayClose"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listCloses
      tags: [Day close]
      summary: List closes
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/DayCloseStatus"}}
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Metadata"
      responses:
        "200": {$ref: "#/components/responses/DayCloses"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/closes/{id}:
    get:
      operationId: getClose
      tags: [Day close]
      summary: Read a close and its progress
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/DayClose"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/days:
    get:
      operationId: listClosedDays
      tags: [Day close]
      summary: List the seals of closed days, latest first
      x-scope: read
      parameters: [{$ref: "#/components/parameters/Limit"}, {$ref: "#/components/parameters/Cursor"}]
      responses:
        "200": {$ref: "#/components/responses/ClosedDays"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/days/{date}:
    get:
      operationId: getClosedDay
      tags: [Day close]
      summary: Read a closed day, with the report that was sealed
      x-scope: read
      parameters: [{$ref: "#/components/parameters/Date"}]
      responses:
        "200": {description: The day., content: {application/json: {schema: {$ref: "#/components/schemas/ClosedDay"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/days/{date}/export:
    get:
      operationId: exportClosedDay
      tags: [Day close]
      summary: Download a closed day
      description: >-
        `csv` and `xlsx` have the seal and the report. `jsonl` also has every transaction and entry, and is what
        `payloom seals check` checks.
      x-scope: read
      parameters:
        - {$ref: "#/components/parameters/Date"}
        - {name: format, in: query, schema: {type: string, enum: [csv, xlsx, jsonl], default: csv}}
      responses:
        "200":
          description: The file.
          content:
            text/csv: {schema: {type: string}}
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {schema: {type: string, format: binary}}
            application/jsonl: {schema: {type: string, format: binary}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/seal-key:
    get:
      operationId: getSealKey
      tags: [Day close]
      summary: Read the public key that checks seals
      description: An installation with no `encryption_keys` has none, and answers 404.
      x-scope: read
      responses:
        "200": {description: The key., content: {application/json: {schema: {$ref: "#/components/schemas/SealKey"}}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/reports/day:
    get:
      operationId: getDayReport
      tags: [Reports]
      summary: Work out a day's report from the books as they stand
      x-scope: read
      parameters:
        - {name: date, in: query, description: Today by default., schema: {type: string, format: date}}
      responses:
        "200": {description: The report., content: {application/json: {schema: {$ref: "#/components/schemas/DayReport"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/reports/trial-balance:
    get:
      operationId: getTrialBalance
      tags: [Reports]
      summary: Read a period's trial balance by `gl_code`
      x-scope: read
      parameters: [{$ref: "#/components/parameters/From"}, {$ref: "#/components/parameters/To"}]
      responses:
        "200": {description: The trial balance., content: {application/json: {schema: {$ref: "#/components/schemas/TrialBalance"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/reports/trial-balance/export:
    get:
      operationId: exportTrialBalance
      tags: [Reports]
      summary: Download that trial balance
      x-scope: read
      parameters: [{$ref: "#/components/parameters/From"}, {$ref: "#/components/parameters/To"}, {$ref: "#/components/parameters/FileFormat"}]
      responses:
        "200": {$ref: "#/components/responses/Spreadsheet"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/reports/balances:
    get:
      operationId: getBalances
      tags: [Reports]
      summary: Read a period's trial balance, account by account
      description: |
        A page of the accounts that have a balance, a debt or a movement, oldest first. A row's `currency`, `type` and
        `gl_code` give the accounts behind that row of the trial balance.
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/To"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Currency"
        - {name: type, in: query, schema: {$ref: "#/components/schemas/AccountType"}}
        - {name: gl_code, in: query, schema: {type: string}}
        - {name: has_gl_code, in: query, schema: {type: boolean}}
      responses:
        "200": {description: One page., content: {application/json: {schema: {$ref: "#/components/schemas/PeriodBalances"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/reports/balances/export:
    get:
      operationId: exportBalances
      tags: [Reports]
      summary: Download a period's trial balance, account by account
      description: |
        A row for each account that has a balance, a debt or a movement, with its owner. A credit balance, such as a
        wallet's, is negative. At most 1,000,000 rows in XLSX or 10,000,000 in CSV.
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/To"
        - $ref: "#/components/parameters/FileFormat"
      responses:
        "200": {$ref: "#/components/responses/Spreadsheet"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/reports/journal/export:
    get:
      operationId: exportJournal
      tags: [Reports]
      summary: Download a period's journal by `gl_code`
      description: |
        At most 366 days, and 1,000,000 rows in XLSX or 10,000,000 in CSV.
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/To"
        - $ref: "#/components/parameters/FileFormat"
        - {name: detail, in: query, description: "A row for each day, type of transaction and `gl_code`, or for each entry.", schema: {type: string, enum: [totals, entries], default: totals}}
      responses:
        "200": {$ref: "#/components/responses/Spreadsheet"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/reports/month-end:
    get:
      operationId: getMonthEnd
      tags: [Reports]
      summary: See what is left to do before a month is finished
      x-scope: read
      parameters:
        - {name: month, in: query, description: "As YYYY-MM. By default the last month, or this one if that is closed or is older than the tenant.", schema: {type: string}}
      responses:
        "200": {description: Where the month stands., content: {application/json: {schema: {$ref: "#/components/schemas/MonthEnd"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/reports/activity:
    get:
      operationId: getActivity
      tags: [Reports]
      summary: Read volume, success rate, refunds and fees
      description: |
        Orders count when they were created, as they stand now. At most 366 days, or 31 by hour, and 10,000 rows.
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/To"
        - $ref: "#/components/parameters/GroupBy"
        - $ref: "#/components/parameters/BusinessLine"
        - $ref: "#/components/parameters/Channel"
        - $ref: "#/components/parameters/Currency"
      responses:
        "200": {description: The report., content: {application/json: {schema: {$ref: "#/components/schemas/Activity"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/reports/activity/export:
    get:
      operationId: exportActivity
      tags: [Reports]
      summary: Download that report
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/To"
        - $ref: "#/components/parameters/GroupBy"
        - $ref: "#/components/parameters/BusinessLine"
        - $ref: "#/components/parameters/Channel"
        - $ref: "#/components/parameters/Currency"
        - $ref: "#/components/parameters/FileFormat"
      responses:
        "200": {$ref: "#/components/responses/Spreadsheet"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/order-checks:
    post:
      operationId: checkOrders
      tags: [Reports]
      summary: Check your own orders against payments and deductions
      description: |
        The body is a CSV or XLSX file of at most 4 GiB and 10,000,000 rows. Each order is looked up by its reference, and money
        with no order is looked for in the period, of at most 366 days. Nothing is booked. The check is kept with its first
        100,000 findings for 400 days, or until the same key or operator has made 400 newer ones. The file is not kept.
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/OptionalKey"
        - {name: file_name, in: query, description: What to call the file in the list of checks., schema: {type: string, maxLength: 255}}
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/To"
        - $ref: "#/components/parameters/BusinessLine"
        - $ref: "#/components/parameters/ReferenceColumn"
        - $ref: "#/components/parameters/AmountColumn"
        - $ref: "#/components/parameters/CurrencyColumn"
        - $ref: "#/components/parameters/StatusColumn"
        - $ref: "#/components/parameters/PaidStatuses"
        - $ref: "#/components/parameters/DefaultCurrency"
        - $ref: "#/components/parameters/DecimalMark"
        - $ref: "#/components/parameters/Encoding"
        - $ref: "#/components/parameters/Sheet"
      requestBody: {required: true, content: {"*/*": {schema: {type: string, format: binary}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/OrderCheck"}}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listOrderChecks
      tags: [Reports]
      summary: List the order checks that are kept
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
      responses:
        "200": {$ref: "#/components/responses/OrderChecks"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/order-checks/{id}:
    get:
      operationId: getOrderCheck
      tags: [Reports]
      summary: Read an order check
      x-scope: read
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {description: The check., content: {application/json: {schema: {$ref: "#/components/schemas/OrderCheckSummary"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/order-checks/{id}/findings:
    get:
      operationId: listOrderFindings
      tags: [Reports]
      summary: List an order check's findings
      description: They come in the file's order, and then the money that has no row. They say how things stood at the time of the check.
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: kind, in: query, schema: {$ref: "#/components/schemas/OrderFindingKind"}}
      responses:
        "200": {$ref: "#/components/responses/OrderFindings"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/order-checks/{id}/export:
    get:
      operationId: exportOrderFindings
      tags: [Reports]
      summary: Download the findings that an order check has kept
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/FileFormat"
        - {name: kind, in: query, schema: {$ref: "#/components/schemas/OrderFindingKind"}}
      responses:
        "200": {$ref: "#/components/responses/Spreadsheet"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/order-checks/export:
    post:
      operationId: exportOrderCheck
      tags: [Reports]
      summary: Check your own orders, and download every finding
      description: It takes the same file as `POST /v1/order-checks`, and stores nothing.
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/To"
        - $ref: "#/components/parameters/BusinessLine"
        - $ref: "#/components/parameters/ReferenceColumn"
        - $ref: "#/components/parameters/AmountColumn"
        - $ref: "#/components/parameters/CurrencyColumn"
        - $ref: "#/components/parameters/StatusColumn"
        - $ref: "#/components/parameters/PaidStatuses"
        - $ref: "#/components/parameters/DefaultCurrency"
        - $ref: "#/components/parameters/DecimalMark"
        - $ref: "#/components/parameters/Encoding"
        - $ref: "#/components/parameters/Sheet"
        - $ref: "#/components/parameters/FileFormat"
      requestBody: {required: true, content: {"*/*": {schema: {type: string, format: binary}}}}
      responses:
        "200": {$ref: "#/components/responses/Spreadsheet"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/switches:
    get:
      operationId: getSwitches
      tags: [Switches]
      summary: Read the tenant's switches
      x-scope: admin
      responses:
        "200": {$ref: "#/components/responses/Switches"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: flipSwitches
      tags: [Switches]
      summary: Flip switches, for every process
      description: Pauses hold at once, and the rest within a second. Each change is in the audit log.
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/SwitchesPatch"}}}}
      responses:
        "200": {$ref: "#/components/responses/Switches"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/test-clock:
    get:
      operationId: getTestClock
      tags: [Test clock]
      summary: Read the test clock
      description: Only `payloom up` has a test clock. Any other platform answers 404.
      x-scope: read
      responses:
        "200": {$ref: "#/components/responses/TestClock"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/test-clock/advance:
    post:
      operationId: advanceTestClock
      tags: [Test clock]
      summary: Move the whole business forward
      description: |
        Everything that falls due on the way happens in order, each thing at its own time, for every tenant. The clock
        never goes back. The reply waits up to 15 s for the advance to end. If it is still `running`, repeat the request
        with the same key to see how it stands. Only `payloom up` has a test clock. Any other platform answers 404.
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/RequiredKey"}, {$ref: "#/components/parameters/Prefer"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewClockAdvance"}}}}
      responses:
        "200": {$ref: "#/components/responses/ClockAdvance"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/audit:
    get:
      operationId: listAudit
      tags: [Audit]
      summary: List privileged actions
      x-scope: admin
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
        - {name: type, in: query, description: "Such as `switches.flipped`.", schema: {type: string}}
        - {name: actor, in: query, schema: {type: string}}
        - {name: object, in: query, schema: {type: string}}
        - {name: type_contains, in: query, description: "A part of the type, in any case.", schema: {type: string}}
        - {name: actor_contains, in: query, description: "A part of an operator's name or email, or of a key's label, in any case. It may fit 100 of them.", schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/AuditRecords"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/audit/{id}:
    get:
      operationId: getAudit
      tags: [Audit]
      summary: Read one privileged action
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/AuditRecord"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/keys:
    post:
      operationId: createKey
      tags: [Keys]
      summary: Issue an API key
      description: A key can give only the scopes that it has. For any but `read`, an operator needs an approval.
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewKey"}}}}
      responses:
        "201": {$ref: "#/components/responses/Key"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listKeys
      tags: [Keys]
      summary: List the tenant's API keys
      x-scope: admin
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Before"
      responses:
        "200": {$ref: "#/components/responses/Keys"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/keys/{id}:
    get:
      operationId: getKey
      tags: [Keys]
      summary: Read an API key's details
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Key"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/keys/{id}/revoke:
    post:
      operationId: revokeKey
      tags: [Keys]
      summary: Revoke an API key
      description: Every process refuses the key within a second.
      x-scope: admin
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/OptionalKey"}]
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Key"}
        default: {$ref: "#/components/responses/Problem"}

  /callbacks/{channel}:
    post:
      operationId: receiveCallback
      tags: [Service]
      summary: Receive a channel's callback
      description: The format, the signature and the acknowledgement are the channel's own.
      security: []
      parameters: [{name: channel, in: path, required: true, schema: {type: string}}]
      responses:
        default: {description: The channel's acknowledgement or refusal.}
  /openapi.yaml:
    get:
      operationId: getOpenAPI
      tags: [Service]
      summary: Read the OpenAPI file of this build
      security: []
      responses:
        "200": {description: The file., content: {application/yaml: {schema: {type: object}}}}
  /reference:
    get:
      operationId: getReference
      tags: [Service]
      summary: Read the same as a page
      security: []
      responses:
        "200": {description: The page., content: {text/html: {}}}
        default: {$ref: "#/components/responses/Problem"}
  /healthz:
    get:
      operationId: checkHealth
      tags: [Service]
      summary: Whether the process is alive
      security: []
      responses:
        "200": {$ref: "#/components/responses/Health"}
  /readyz:
    get:
      operationId: checkReadiness
      tags: [Service]
      summary: Whether the process can write to its database, and is not stopping
      security: []
      responses:
        "200": {$ref: "#/components/responses/Health"}
        default: {$ref: "#/components/responses/Problem"}

webhooks:
  event:
    post:
      operationId: receiveEvent
      tags: [Service]
      summary: Receive an event at your own endpoint
      description: |
        Payloom sends this request to each webhook endpoint whose `events` fit. It is signed as Standard Webhooks
        describes. An event may arrive more than once and out of order, always under the same `webhook-id`.
      security: []
      parameters:
        - {name: webhook-id, in: header, required: true, description: "The event's ID.", schema: {type: string}}
        - {name: webhook-timestamp, in: header, required: true, description: "When this attempt was signed, in seconds since 1970.", schema: {type: string}}
        - {name: webhook-signature, in: header, required: true, description: "For each of the endpoint's secrets, `v1,` and an HMAC-SHA256 in base64, with spaces between them.", schema: {type: string}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Event"}}}}
      responses:
        2XX: {description: The event is delivered.}
        default: {description: "The delivery has failed, also with a redirect. It is tried again for 72 hours."}

components:
  securitySchemes:
    apiKey: {type: http, scheme: bearer}

  parameters:
    ID: {name: id, in: path, required: true, schema: {type: string}}
    RequiredKey:
      name: Idempotency-Key
      in: header
      required: true
      description: Names the request for good. A repeat gets the first answer, with `Idempotent-Replayed` set to `true`.
      schema: {type: string, minLength: 1, maxLength: 255}
    OptionalKey: {name: Idempotency-Key, in: header, schema: {type: string, minLength: 1, maxLength: 255}}
    Prefer: {name: Prefer, in: header, description: "`respond-async` skips the wait.", schema: {type: string}}
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    Cursor: {name: cursor, in: query, description: The `next_cursor` of the page before., schema: {type: string}}
    Account: {name: account, in: query, description: Only what touches this account., schema: {type: string}}
    Owner: {name: owner, in: query, description: Only what touches this owner's accounts., schema: {type: string}}
    Order: {name: order, in: query, description: Only what belongs to this order., schema: {type: string}}
    OrderStatus: {name: status, in: query, schema: {$ref: "#/components/schemas/OrderStatus"}}
    NeedsAttention: {name: needs_attention, in: query, description: "Only orders that have `attention`, or only those that do not.", schema: {type: string, enum: ["true", "false"]}}
    Review: {name: review, in: query, schema: {$ref: "#/components/schemas/Review"}}
    Reference: {name: reference, in: query, schema: {type: string}}
    Channel: {name: channel, in: query, schema: {type: string}}
    Currency: {name: currency, in: query, schema: {type: string}}
    Date: {name: date, in: path, required: true, schema: {type: string, format: date}}
    From: {name: from, in: query, description: "The first day, in the tenant's time zone. By default the same as `to`.", schema: {type: string, format: date}}
    To: {name: to, in: query, description: The last day. Today by default., schema: {type: string, format: date}}
    GroupBy: {name: group_by, in: query, description: "Any of `day` or `hour`, `business_line`, `channel` and `currency`, with commas between. Currencies are always kept apart.", schema: {type: string, default: day}}
    BusinessLine: {name: business_line, in: query, schema: {type: string}}
    ReferenceColumn: {name: reference_column, in: query, schema: {type: string, default: reference}}
    AmountColumn: {name: amount_column, in: query, schema: {type: string, default: amount}}
    CurrencyColumn: {name: currency_column, in: query, schema: {type: string, default: currency}}
    StatusColumn: {name: status_column, in: query, description: Read only with `paid`., schema: {type: string, default: status}}
    PaidStatuses: {name: paid, in: query, description: "Up to 100 statuses, parted by commas, of orders that should have money. By default all should.", schema: {type: string}}
    DefaultCurrency: {name: default_currency, in: query, description: For a file with no such column., schema: {type: string}}
    DecimalMark: {name: decimal_mark, in: query, description: "`.` or `,`, where the file leaves it open.", schema: {type: string}}
    Encoding: {name: encoding, in: query, description: Of text with no byte order mark., schema: {type: string, default: utf-8}}
    Sheet: {name: sheet, in: query, description: "A workbook's sheet. By default, the one with the columns.", schema: {type: string}}
    FileFormat: {name: format, in: query, schema: {type: string, enum: [csv, xlsx], default: csv}}
    Since: {name: since, in: query, description: Created at or after this time., schema: {type: string, format: date-time}}
    Before: {name: before, in: query, description: Created before this time., schema: {type: string, format: date-time}}
    Metadata:
      name: metadata
      in: query
      description: Written `metadata[key]=value`. Every pair must match.
      style: deepObject
      explode: true
      schema: {$ref: "#/components/schemas/Pairs"}

  requestBodies:
    Action: {content: {application/json: {schema: {$ref: "#/components/schemas/Action"}}}}

  responses:
    Problem: {description: What went wrong., content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}}
    Account: {description: The account., content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}}
    PaymentMethod: {description: The saved method., content: {application/json: {schema: {$ref: "#/components/schemas/PaymentMethod"}}}}
    Checkout: {description: The checkout., content: {application/json: {schema: {$ref: "#/components/schemas/Checkout"}}}}
    Payee: {description: The payee., content: {application/json: {schema: {$ref: "#/components/schemas/Payee"}}}}
    Approval: {description: The proposal., content: {application/json: {schema: {$ref: "#/components/schemas/Approval"}}}}
    Backtest: {description: What the expression would have done., content: {application/json: {schema: {$ref: "#/components/schemas/Backtest"}}}}
    RevealedDestination: {description: The destination in full., content: {application/json: {schema: {$ref: "#/components/schemas/RevealedDestination"}}}}
    Operator: {description: The operator., content: {application/json: {schema: {$ref: "#/components/schemas/Operator"}}}}
    RiskDecision: {description: The decision., content: {application/json: {schema: {$ref: "#/components/schemas/RiskDecision"}}}}
    RiskEvent: {description: The event., content: {application/json: {schema: {$ref: "#/components/schemas/RiskEvent"}}}}
    RiskListEntry: {description: The entry., content: {application/json: {schema: {$ref: "#/components/schemas/RiskListEntry"}}}}
    RiskRule: {description: The rule., content: {application/json: {schema: {$ref: "#/components/schemas/RiskRule"}}}}
    AuditRecord: {description: The action., content: {application/json: {schema: {$ref: "#/components/schemas/AuditRecord"}}}}
    Break: {description: The break., content: {application/json: {schema: {$ref: "#/components/schemas/Break"}}}}
    DayClose: {description: The close., content: {application/json: {schema: {$ref: "#/components/schemas/DayClose"}}}}
    Dispute: {description: The dispute., content: {application/json: {schema: {$ref: "#/components/schemas/Dispute"}}}}
    Entry: {description: The entry., content: {application/json: {schema: {$ref: "#/components/schemas/Entry"}}}}
    Event: {description: The event., content: {application/json: {schema: {$ref: "#/components/schemas/Event"}}}}
    Health: {description: The status., content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
    Hold: {description: The hold., content: {application/json: {schema: {$ref: "#/components/schemas/Hold"}}}}
    Key: {description: The key., content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}}
    Payment: {description: The payment as it stands., content: {application/json: {schema: {$ref: "#/components/schemas/Payment"}}}}
    Refund: {description: The refund as it stands., content: {application/json: {schema: {$ref: "#/components/schemas/Refund"}}}}
    Transfer: {description: The transfer as it stands., content: {application/json: {schema: {$ref: "#/components/schemas/Transfer"}}}}
    Payout: {description: The payout as it stands., content: {application/json: {schema: {$ref: "#/components/schemas/Payout"}}}}
    Order: {description: The order as it stands., content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
    ChannelStatement: {description: The statement., content: {application/json: {schema: {$ref: "#/components/schemas/ChannelStatement"}}}}
    Reconciliation: {description: The run., content: {application/json: {schema: {$ref: "#/components/schemas/Reconciliation"}}}}
    Spreadsheet:
      description: The file.
      content:
        text/csv: {schema: {type: string}}
        application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {schema: {type: string, format: binary}}
    Switches: {description: The switches., content: {application/json: {schema: {$ref: "#/components/schemas/Switches"}}}}
    TestClock: {description: The clock., content: {application/json: {schema: {$ref: "#/components/schemas/TestClock"}}}}
    ClockAdvance: {description: The advance., content: {application/json: {schema: {$ref: "#/components/schemas/ClockAdvance"}}}}
    Timeline: {description: The timeline., content: {application/json: {schema: {$ref: "#/components/schemas/Timeline"}}}}
    Transaction: {description: The transaction., content: {application/json: {schema: {$ref: "#/components/schemas/Transaction"}}}}
    Accounts:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Account"}}}}
    Approvals:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Approval"}}}}
    Operators:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Operator"}}}}
    FeePlan: {description: The plan., content: {application/json: {schema: {$ref: "#/components/schemas/FeePlan"}}}}
    FeePlans:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/FeePlan"}}}}
    SettlementPlan: {description: The plan., content: {application/json: {schema: {$ref: "#/components/schemas/SettlementPlan"}}}}
    SettlementPlans:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/SettlementPlan"}}}}
    PlanBacktest: {description: What the terms would have done., content: {application/json: {schema: {$ref: "#/components/schemas/PlanBacktest"}}}}
    RiskDecisions:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/RiskDecision"}}}}
    RiskEvents:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/RiskEvent"}}}}
    RiskListEntries:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/RiskListEntry"}}}}
    RiskRules:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/RiskRule"}}}}
    AuditRecords:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/AuditRecord"}}}}
    OrderChecks:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/OrderCheckSummary"}}}}
    OrderFindings:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/OrderFinding"}}}}
    Breaks:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Break"}}}}
    Delivery: {description: The delivery., content: {application/json: {schema: {$ref: "#/components/schemas/Delivery"}}}}
    DeliveryAttempt: {description: The attempt., content: {application/json: {schema: {$ref: "#/components/schemas/DeliveryAttempt"}}}}
    NoticeTemplate: {description: The template., content: {application/json: {schema: {$ref: "#/components/schemas/NoticeTemplate"}}}}
    Resent: {description: How many were resent., content: {application/json: {schema: {$ref: "#/components/schemas/Resent"}}}}
    Transport: {description: The transport., content: {application/json: {schema: {$ref: "#/components/schemas/Transport"}}}}
    WebhookEndpoint: {description: The endpoint., content: {application/json: {schema: {$ref: "#/components/schemas/WebhookEndpoint"}}}}
    Deliveries:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Delivery"}}}}
    DeliveryAttempts:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/DeliveryAttempt"}}}}
    NoticeTemplates:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/NoticeTemplate"}}}}
    Transports:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Transport"}}}}
    WebhookEndpoints:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/WebhookEndpoint"}}}}
    ClosedDays:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/ClosedDay"}}}}
    Checkouts:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Checkout"}}}}
    Imports:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Import"}}}}
    PayoutRuns:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/PayoutRun"}}}}
    SellerOutcomes:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/SellerOutcome"}}}}
    DayCloses:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/DayClose"}}}}
    Disputes:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Dispute"}}}}
    PayoutItems:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/PayoutItem"}}}}
    Entries:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Entry"}}}}
    Events:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Event"}}}}
    Holds:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Hold"}}}}
    Keys:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Key"}}}}
    Payments:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Payment"}}}}
    Refunds:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Refund"}}}}
    Transfers:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Transfer"}}}}
    Payouts:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Payout"}}}}
    Orders:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Order"}}}}
    ChannelStatements:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/ChannelStatement"}}}}
    Reconciliations:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Reconciliation"}}}}
    Transactions:
      description: One page.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Page"
              - {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Transaction"}}}}

  schemas:
    Decimal:
      description: |
        A decimal such as `"12.50"`, as a string or a number, with no sign or exponent. An amount is in
        major units, above zero, a whole number of minor units, and at most 10^15 of them.
      oneOf: [{type: string}, {type: number}]
    Amount: {type: string, pattern: '^-?[0-9]+(\.[0-9]+)?$', description: "Major units, with the currency's own number of decimals."}
    Currency: {type: string, x-go-type: money.Currency, example: USD}
    Time: {type: string, format: date-time}
    Name: {type: string, maxLength: 255}
    Reference: {type: string, maxLength: 255, description: "Your own number. Unique per kind of object, unless the earlier one came to nothing."}
    Description: {type: string, maxLength: 1000}
    Pairs:
      type: object
      description: Up to 50 keys of up to 64 characters, each with a text of up to 500.
      maxProperties: 50
      additionalProperties: {type: string, maxLength: 500}
    AccountID: {type: string, x-go-type: id.Account, pattern: "^acc_[0-9a-z]{26}$"}
    HoldID: {type: string, x-go-type: id.Hold, pattern: "^hld_[0-9a-z]{26}$"}
    OrderID: {type: string, x-go-type: id.Order, pattern: "^(pay|ref|trf|out)_[0-9a-z]{26}$"}
    TransactionID: {type: string, x-go-type: id.Transaction, pattern: "^txn_[0-9a-z]{26}$"}
    Page:
      type: object
      required: [has_more, next_cursor]
      properties:
        has_more: {type: boolean}
        next_cursor: {type: [string, "null"]}
    ProblemCode:
      type: string
      x-go-type: string
      description: What went wrong, for a program to act on. New values may appear.
      enum:
        [invalid_request, idempotency_key_missing, idempotency_key_reused, unauthorized, forbidden, not_found,
         method_not_allowed, request_too_large, rate_limited, invalid_state, reference_in_use, insufficient_funds,
         account_frozen, account_closed, currency_mismatch, balance_overflow, capture_exceeds_hold,
         refund_exceeds_payment, capture_exceeds_authorization, not_withdrawable, credit_expired, risk_denied,
         unavailable, internal_error]
    Problem:
      type: object
      required: [title, status, code, detail, request_id]
      properties:
        title: {type: string}
        status: {type: integer}
        code: {$ref: "#/components/schemas/ProblemCode"}
        detail: {type: string}
        field: {type: string, example: "postings[0].amount"}
        request_id: {type: string, x-go-type: id.Request}
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string, example: ok}
    SeenVersion:
      type: integer
      description: The object's `version` as you read it. If it has changed since, the request is a 409 and does nothing.
      x-go-type: "*int"
    Action:
      type: object
      additionalProperties: false
      properties:
        reason: {$ref: "#/components/schemas/Description"}

    AccountType: {type: string, enum: [wallet, asset, liability, revenue, expense, equity]}
    AccountStatus: {type: string, enum: [normal, frozen, closed]}
    AccountRole:
      type: string
      description: What one of a channel's own accounts is for.
      enum: [receivable, payable, balance, fees, suspense, conversion, in_transit, bank, write_off]
    Contact:
      type: object
      additionalProperties: false
      properties:
        email: {$ref: "#/components/schemas/Name"}
        phone: {$ref: "#/components/schemas/Name"}
        push_token: {$ref: "#/components/schemas/Name"}
    NewAccount:
      type: object
      additionalProperties: false
      required: [currency]
      properties:
        currency: {type: string}
        type: {$ref: "#/components/schemas/AccountType"}
        name: {$ref: "#/components/schemas/Name"}
        owner: {$ref: "#/components/schemas/Name"}
        contact: {$ref: "#/components/schemas/Contact"}
        gl_code: {$ref: "#/components/schemas/Name"}
        overdraft_limit: {$ref: "#/components/schemas/Decimal"}
        fee_plan: {$ref: "#/components/schemas/FeePlanID"}
        withdrawable: {type: boolean, x-go-type-skip-optional-pointer: false, description: "With `false` it holds credit, which can be spent but not transferred or paid out. `true` by default."}
        expires_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false, description: "When its credit can no longer be spent, and goes to `expires_to`."}
        expires_to: {$ref: "#/components/schemas/AccountID"}
        low_balance: {allOf: [{$ref: "#/components/schemas/Decimal"}], x-go-type: Decimal, description: "`account.low_balance` is sent when `available` falls below it."}
        top_up: {allOf: [{$ref: "#/components/schemas/NewTopUp"}], x-go-type: "*NewTopUp"}
        settlement_plan: {$ref: "#/components/schemas/SettlementPlanID"}
        reference: {$ref: "#/components/schemas/Reference"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
    NewTopUp:
      type: object
      additionalProperties: false
      description: Charges a saved method of the account's owner when the account is below `low_balance`. It needs all three fields. In a patch, `{}` takes it off.
      properties:
        payment_method: {$ref: "#/components/schemas/PaymentMethodID"}
        amount: {$ref: "#/components/schemas/Decimal"}
        daily_cap: {$ref: "#/components/schemas/Decimal"}
    TopUp:
      type: object
      required: [payment_method, amount, daily_cap]
      properties:
        payment_method: {$ref: "#/components/schemas/PaymentMethodID"}
        amount: {$ref: "#/components/schemas/Amount"}
        daily_cap: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "The most that top-ups may charge in one of the tenant's days."}
        payment: {allOf: [{$ref: "#/components/schemas/OrderID"}], description: "The latest top-up."}
        skipped: {$ref: "#/components/schemas/TopUpSkipped"}
    TopUpSkipped:
      type: string
      enum: [daily_cap, retry_pending, payment_failed, payment_reversed, method_unusable, account_frozen]
      description: Why nothing is charged although the account is low. After `payment_failed` and `payment_reversed`, nothing is until `top_up` is set again.
    AccountPatch:
      type: object
      additionalProperties: false
      description: A field that is given replaces the stored one, and an empty one clears it.
      properties:
        name: {type: string, maxLength: 255, x-go-type-skip-optional-pointer: false}
        owner: {type: string, maxLength: 255, x-go-type-skip-optional-pointer: false}
        contact: {allOf: [{$ref: "#/components/schemas/Contact"}], x-go-type: "*Contact"}
        gl_code: {type: string, maxLength: 255, x-go-type-skip-optional-pointer: false}
        overdraft_limit: {$ref: "#/components/schemas/Decimal"}
        fee_plan: {type: string, x-go-type: id.FeePlan, x-go-type-skip-optional-pointer: false}
        settlement_plan: {type: string, x-go-type: id.SettlementPlan, x-go-type-skip-optional-pointer: false}
        low_balance: {type: string, x-go-type-skip-optional-pointer: false, description: "An empty string takes it off."}
        top_up: {allOf: [{$ref: "#/components/schemas/NewTopUp"}], x-go-type: "*NewTopUp"}
        payee: {type: string, x-go-type: id.Payee, x-go-type-skip-optional-pointer: false}
        description: {type: string, maxLength: 1000, x-go-type-skip-optional-pointer: false}
        metadata: {$ref: "#/components/schemas/Pairs"}
        version: {$ref: "#/components/schemas/SeenVersion"}
    Freeze:
      type: object
      description: Who froze an account, when and why. It is there for as long as the account is `frozen`.
      required: [actor, actor_type, reason, at]
      properties:
        actor: {type: string, description: The ID of the API key or operator.}
        actor_type: {$ref: "#/components/schemas/ActorType"}
        reason: {type: string, description: Empty if none was given.}
        at: {$ref: "#/components/schemas/Time"}

    Account:
      type: object
      description: Amounts are on the account's normal side, which is debit for `asset` and `expense` and credit for the rest.
      required: [id, type, currency, status, balance, held, pending, reserved, available, withdrawable, overdraft_limit, deficit, owed, contact, metadata, version, created_at]
      properties:
        id: {$ref: "#/components/schemas/AccountID"}
        type: {$ref: "#/components/schemas/AccountType"}
        currency: {$ref: "#/components/schemas/Currency"}
        status: {$ref: "#/components/schemas/AccountStatus"}
        freeze: {allOf: [{$ref: "#/components/schemas/Freeze"}], x-go-type: "*Freeze"}
        balance: {$ref: "#/components/schemas/Amount"}
        held: {$ref: "#/components/schemas/Amount"}
        pending: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "The part of `held` that waits for its payments to settle, or for a delay to pass."}
        reserved: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "The part of `held` that a rolling reserve keeps."}
        fee_plan: {$ref: "#/components/schemas/FeePlanID"}
        settlement_plan: {$ref: "#/components/schemas/SettlementPlanID"}
        payee: {allOf: [{$ref: "#/components/schemas/PayeeID"}], description: "Where payout runs pay it."}
        available: {allOf: [{$ref: "#/components/schemas/Amount"}], description: The balance less what is held. The overdraft limit comes on top.}
        withdrawable: {type: boolean, description: "`false` if it holds credit."}
        expires_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false, description: "When its credit goes to `expires_to`."}
        expires_to: {$ref: "#/components/schemas/AccountID"}
        low_balance: {$ref: "#/components/schemas/Amount"}
        top_up: {allOf: [{$ref: "#/components/schemas/TopUp"}], x-go-type: "*TopUp"}
        overdraft_limit: {$ref: "#/components/schemas/Amount"}
        deficit: {allOf: [{$ref: "#/components/schemas/Amount"}], description: How far a forced posting has taken the account past its limit.}
        owed: {allOf: [{$ref: "#/components/schemas/Amount"}], description: What was advanced for the account's refunds. Its next credits repay it.}
        name: {$ref: "#/components/schemas/Name"}
        owner: {$ref: "#/components/schemas/Name"}
        contact: {$ref: "#/components/schemas/Contact"}
        gl_code: {$ref: "#/components/schemas/Name"}
        channel: {type: string, description: Set on a channel's own accounts.}
        role: {$ref: "#/components/schemas/AccountRole"}
        reference: {$ref: "#/components/schemas/Reference"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
        version: {type: integer, description: Rises when the details or the status change.}
        created_at: {$ref: "#/components/schemas/Time"}

    TransactionType:
      type: string
      description: |
        `direct`, `capture` and `reversal` come from the ledger API. `payment`, `refund`, `transfer`, `payout` and
        `return` come from orders, `unexpected` is money put into suspense, and `settlement` books statement lines.
        `advance` and `repayment` cover a refund's shortfall. `dispute` takes disputed money, `dispute_moved` passes it
        from suspense to the payees, and `dispute_won` gives it back. `channel_fee` passes a channel's fee to a payee.
        An `adjustment` is two operators' doing. An `expiry` gives credit back to its issuer. An `opening_balance` comes
        from `payloom import`.
      enum: [direct, capture, reversal, payment, refund, transfer, payout, return, unexpected, settlement, advance, repayment, dispute, dispute_moved, dispute_won, channel_fee, adjustment, expiry, opening_balance]
    Direction: {type: string, enum: [debit, credit]}
    NewPosting:
      type: object
      additionalProperties: false
      description: "`from` is debited and `to` credited. A `from` that is not a wallet needs the `treasury` scope."
      required: [from, to, amount, currency]
      properties:
        from: {$ref: "#/components/schemas/AccountID"}
        to: {$ref: "#/components/schemas/AccountID"}
        amount: {$ref: "#/components/schemas/Decimal"}
        currency: {type: string}
    NewTransaction:
      type: object
      additionalProperties: false
      required: [postings]
      properties:
        postings: {type: array, minItems: 1, maxItems: 100, items: {$ref: "#/components/schemas/NewPosting"}}
        accounting_date: {type: string, example: "2026-03-31", description: "The day that it belongs to in reports and closes, if that is not today. It must be open, and not in the future."}
        context: {allOf: [{$ref: "#/components/schemas/Pairs"}], description: "What risk rules may see, such as `device`, `ip` and `user`. It is kept only for the rules that count by it or match."}
        reference: {$ref: "#/components/schemas/Reference"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
    Reversal:
      type: object
      additionalProperties: false
      properties:
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
    Posting:
      type: object
      required: [from, to, amount, currency]
      properties:
        from: {$ref: "#/components/schemas/AccountID"}
        to: {$ref: "#/components/schemas/AccountID"}
        amount: {$ref: "#/components/schemas/Amount"}
        currency: {$ref: "#/components/schemas/Currency"}
    Entry:
      type: object
      required: [id, account, transaction, sequence, direction, amount, currency, balance_before, balance_after, type, reference, order, actor, actor_type, created_at]
      properties:
        id: {type: string, x-go-type: id.Entry}
        account: {$ref: "#/components/schemas/AccountID"}
        transaction: {$ref: "#/components/schemas/TransactionID"}
        sequence: {type: integer, format: int64, description: "Counts the account's entries from 1, with no gaps."}
        direction: {$ref: "#/components/schemas/Direction"}
        amount: {$ref: "#/components/schemas/Amount"}
        currency: {$ref: "#/components/schemas/Currency"}
        balance_before: {$ref: "#/components/schemas/Amount"}
        balance_after: {$ref: "#/components/schemas/Amount"}
        type: {$ref: "#/components/schemas/TransactionType"}
        reference: {type: [string, "null"], x-go-type-skip-optional-pointer: false}
        description: {type: string, description: That of its transaction.}
        order: {type: [string, "null"], x-go-type: id.Order, x-go-type-skip-optional-pointer: false}
        actor: {type: string, description: "The ID of the API key or operator that asked for it, or `system`."}
        actor_type: {$ref: "#/components/schemas/ActorType"}
        created_at: {$ref: "#/components/schemas/Time"}
    Transaction:
      type: object
      required: [id, type, postings, entries, actor, actor_type, metadata, accounting_date, created_at]
      properties:
        id: {$ref: "#/components/schemas/TransactionID"}
        type: {$ref: "#/components/schemas/TransactionType"}
        postings: {type: array, items: {$ref: "#/components/schemas/Posting"}}
        entries: {type: array, items: {$ref: "#/components/schemas/Entry"}}
        order: {$ref: "#/components/schemas/OrderID"}
        reverses: {$ref: "#/components/schemas/TransactionID"}
        reversed_by: {$ref: "#/components/schemas/TransactionID"}
        actor: {type: string}
        actor_type: {$ref: "#/components/schemas/ActorType"}
        business_line: {type: string, description: The label of the key that made it.}
        reference: {$ref: "#/components/schemas/Reference"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
        accounting_date: {type: string, description: "The day it counts for, in the tenant's time zone.", example: "2026-03-31"}
        created_at: {$ref: "#/components/schemas/Time"}
    NewAccountBatchItem:
      type: object
      additionalProperties: false
      required: [idempotency_key, account]
      properties:
        idempotency_key: {type: string, minLength: 1, maxLength: 255}
        account: {allOf: [{$ref: "#/components/schemas/NewAccount"}], x-go-type: jsontext.Value}
    NewAccountBatch:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, minItems: 1, maxItems: 1000, items: {$ref: "#/components/schemas/NewAccountBatchItem"}}
    AccountBatchResult:
      type: object
      description: What the item would have got as a request of its own.
      required: [idempotency_key, status, replayed]
      properties:
        idempotency_key: {type: string}
        status: {type: integer, example: 201}
        replayed: {type: boolean}
        account: {allOf: [{$ref: "#/components/schemas/Account"}], x-go-type: "*Account"}
        problem: {allOf: [{$ref: "#/components/schemas/Problem"}], x-go-type: "*Problem"}
    AccountBatch:
      type: object
      required: [results]
      properties:
        results: {type: array, items: {$ref: "#/components/schemas/AccountBatchResult"}}
    NewBatchItem:
      type: object
      additionalProperties: false
      required: [idempotency_key, transaction]
      properties:
        idempotency_key: {type: string, minLength: 1, maxLength: 255}
        transaction: {allOf: [{$ref: "#/components/schemas/NewTransaction"}], x-go-type: jsontext.Value}
    NewBatch:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, minItems: 1, maxItems: 1000, items: {$ref: "#/components/schemas/NewBatchItem"}, description: "With at most 5,000 postings in all."}
    BatchResult:
      type: object
      description: What the item would have got as a request of its own.
      required: [idempotency_key, status, replayed]
      properties:
        idempotency_key: {type: string}
        status: {type: integer, example: 201}
        replayed: {type: boolean}
        transaction: {allOf: [{$ref: "#/components/schemas/Transaction"}], x-go-type: "*Transaction"}
        problem: {allOf: [{$ref: "#/components/schemas/Problem"}], x-go-type: "*Problem"}
    Batch:
      type: object
      required: [results]
      properties:
        results: {type: array, items: {$ref: "#/components/schemas/BatchResult"}}
    Balance:
      type: object
      required: [account, currency, at, balance, sequence]
      properties:
        account: {$ref: "#/components/schemas/AccountID"}
        currency: {$ref: "#/components/schemas/Currency"}
        at: {$ref: "#/components/schemas/Time"}
        balance: {$ref: "#/components/schemas/Amount"}
        sequence: {type: integer, format: int64, description: "Of the last entry that counts, or 0."}
    Statement:
      type: object
      required: [account, currency, since, before, opening, closing, entries, has_more, next_cursor]
      properties:
        account: {$ref: "#/components/schemas/AccountID"}
        currency: {$ref: "#/components/schemas/Currency"}
        since: {$ref: "#/components/schemas/Time"}
        before: {$ref: "#/components/schemas/Time"}
        opening: {$ref: "#/components/schemas/Amount"}
        closing: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "At the end of the period, not of the page."}
        entries: {type: array, items: {$ref: "#/components/schemas/Entry"}}
        has_more: {type: boolean}
        next_cursor: {type: [string, "null"], x-go-type-skip-optional-pointer: false}

    HoldStatus: {type: string, enum: [held, captured, released, expired]}
    NewHold:
      type: object
      additionalProperties: false
      required: [from, to, amount, currency]
      properties:
        from: {$ref: "#/components/schemas/AccountID"}
        to: {$ref: "#/components/schemas/AccountID"}
        amount: {$ref: "#/components/schemas/Decimal"}
        currency: {type: string}
        expires_in: {type: integer, format: int64, minimum: 1, maximum: 31536000, description: "Seconds. By default 604800, which is a week.", x-go-type-skip-optional-pointer: false}
        context: {allOf: [{$ref: "#/components/schemas/Pairs"}], description: "What risk rules may see, such as `device`, `ip` and `user`. It is kept only for the rules that count by it or match."}
        reference: {$ref: "#/components/schemas/Reference"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
    Capture:
      type: object
      additionalProperties: false
      description: Without `amount`, the whole hold is captured.
      properties:
        amount: {$ref: "#/components/schemas/Decimal"}
        currency: {type: string, description: "If given, it must be the hold's."}
    Release: {type: object, additionalProperties: false, x-go-type: "struct{}", description: "A release frees the whole hold, so it takes no fields."}
    Hold:
      type: object
      required: [id, status, from, to, amount, amount_captured, currency, expires_at, metadata, version, created_at]
      properties:
        id: {$ref: "#/components/schemas/HoldID"}
        status: {$ref: "#/components/schemas/HoldStatus"}
        from: {$ref: "#/components/schemas/AccountID"}
        to: {$ref: "#/components/schemas/AccountID"}
        amount: {$ref: "#/components/schemas/Amount"}
        amount_captured: {$ref: "#/components/schemas/Amount"}
        currency: {$ref: "#/components/schemas/Currency"}
        transaction: {$ref: "#/components/schemas/TransactionID"}
        order: {$ref: "#/components/schemas/OrderID"}
        purpose: {$ref: "#/components/schemas/HoldPurpose"}
        release_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false, description: "When such a part is freed, once that is known."}
        expires_at: {type: [string, "null"], format: date-time, description: Null for an order's hold., x-go-type-skip-optional-pointer: false}
        reference: {$ref: "#/components/schemas/Reference"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
        version: {type: integer}
        created_at: {$ref: "#/components/schemas/Time"}

    OrderKind: {type: string, enum: [payment, refund, transfer, payout]}
    OrderStatus: {type: string, enum: [created, paying, paid, settled, failed, canceled, refunded, returned]}
    Review: {type: string, enum: [pending, approved, rejected]}
    NewSplit:
      type: object
      additionalProperties: false
      description: A payee's part, as `amount` or as `percent` (up to four decimals) of the whole.
      required: [to]
      properties:
        to: {$ref: "#/components/schemas/AccountID"}
        amount: {$ref: "#/components/schemas/Decimal"}
        percent: {$ref: "#/components/schemas/Decimal"}
    NewPayment:
      type: object
      additionalProperties: false
      required: [amount, currency, to]
      properties:
        amount: {$ref: "#/components/schemas/Decimal"}
        currency: {type: string}
        to: {allOf: [{$ref: "#/components/schemas/AccountID"}], description: Gets what the splits leave.}
        channel: {type: string, description: "A configured channel, or `balance`. By default `balance` if `from` is given, else the one that the routes choose."}
        method: {$ref: "#/components/schemas/Name"}
        from: {allOf: [{$ref: "#/components/schemas/AccountID"}], description: "The payer's account, with channel `balance`."}
        expires_in: {type: integer, format: int64, minimum: 1, maximum: 2592000, description: "Seconds. By default 1800, or 14 days at a bank.", x-go-type-skip-optional-pointer: false}
        splits: {type: array, maxItems: 50, items: {$ref: "#/components/schemas/NewSplit"}}
        escrow: {type: boolean, description: Credit the shares as held until they are released., x-go-type-skip-optional-pointer: false}
        release_at: {type: string, format: date-time, description: "When held shares are released, at most 366 days ahead. It implies `escrow`.", x-go-type-skip-optional-pointer: false}
        capture: {$ref: "#/components/schemas/CaptureMode"}
        owner: {allOf: [{$ref: "#/components/schemas/Name"}], description: "The buyer. A method is saved for this owner, and only this owner's can be charged."}
        save_method: {type: boolean, description: "Saves the method that the buyer pays with. It needs `owner`."}
        sources: {type: array, maxItems: 10, items: {$ref: "#/components/schemas/NewSource"}, description: "Accounts that are drawn first, in this order. The channel takes the rest."}
        payment_method: {allOf: [{$ref: "#/components/schemas/PaymentMethodID"}], description: "A saved method of `owner`, which is charged with no buyer present."}
        return_url: {allOf: [{$ref: "#/components/schemas/ReturnURL"}], description: "Where the channel's page sends the buyer afterwards."}
        channel_options: {$ref: "#/components/schemas/Pairs"}
        context: {$ref: "#/components/schemas/Pairs"}
        reference: {$ref: "#/components/schemas/Reference"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
    NewRefund:
      type: object
      additionalProperties: false
      required: [payment]
      properties:
        payment: {$ref: "#/components/schemas/OrderID"}
        amount: {allOf: [{$ref: "#/components/schemas/Decimal"}], x-go-type: Decimal, description: "By default the sum of `splits`, or else all that is left."}
        currency: {type: string, description: "If given, it must be the payment's."}
        splits:
          type: array
          maxItems: 51
          items: {$ref: "#/components/schemas/NewSplit"}
          description: Which payees give back how much; the payment's `to` gives the rest. By default, pro rata.
        shortfall_from: {allOf: [{$ref: "#/components/schemas/AccountID"}], description: "Advances what a payee no longer has. The payee's later credits repay it."}
        channel_options: {$ref: "#/components/schemas/Pairs"}
        reference: {$ref: "#/components/schemas/Reference"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
    NewTransfer:
      type: object
      additionalProperties: false
      required: [from, to, amount, currency]
      properties:
        from: {$ref: "#/components/schemas/AccountID"}
        to: {$ref: "#/components/schemas/AccountID"}
        amount: {$ref: "#/components/schemas/Decimal"}
        currency: {type: string}
        execute_at: {type: string, format: date-time, description: At most 366 days ahead. Funds are checked then. A past time means now., x-go-type-skip-optional-pointer: false}
        context: {$ref: "#/components/schemas/Pairs"}
        reference: {$ref: "#/components/schemas/Reference"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
    NewPayout:
      type: object
      additionalProperties: false
      description: It needs `channel` and `destination`, or else `payee`.
      required: [from, amount, currency]
      properties:
        from: {allOf: [{$ref: "#/components/schemas/AccountID"}], description: It must have the amount and the fee without its overdraft.}
        amount: {allOf: [{$ref: "#/components/schemas/Decimal"}], x-go-type: Decimal, description: What the payee gets.}
        currency: {type: string}
        channel: {type: string}
        destination: {allOf: [{$ref: "#/components/schemas/Pairs"}], description: "The payee, in the channel's own fields. It is stored encrypted."}
        payee: {allOf: [{$ref: "#/components/schemas/PayeeID"}], description: "A payee of `from`."}
        platform_fee: {allOf: [{$ref: "#/components/schemas/NewSplit"}], x-go-type: "*NewSplit", description: "Taken from `from` on top of `amount`, and given back if the payout is returned."}
        channel_options: {$ref: "#/components/schemas/Pairs"}
        context: {$ref: "#/components/schemas/Pairs"}
        reference: {$ref: "#/components/schemas/Reference"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
    EscrowRelease:
      type: object
      additionalProperties: false
      properties:
        to: {allOf: [{$ref: "#/components/schemas/AccountID"}], description: "The payee whose share is freed. By default, every payee."}
    Split:
      type: object
      required: [to, amount]
      properties:
        to: {$ref: "#/components/schemas/AccountID"}
        amount: {$ref: "#/components/schemas/Amount"}
        pending: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "What of the share is still pending."}
        reserved: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "What of the share is still in reserve."}
        held: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "On a paid payment in escrow, what of the share is still held."}
    NextAction:
      type: object
      description: |
        What the buyer or the payee must do: open `url` (`redirect`), scan `url` shown as a QR code (`qr_code`),
        go on in the channel's own SDK, which takes `params` (`sdk`), or send the money to the account in `params`,
        quoting their `reference` (`bank_transfer`).
      required: [type]
      properties:
        type: {type: string, enum: [redirect, qr_code, sdk, bank_transfer]}
        url: {type: string}
        params: {type: object, additionalProperties: {type: string}}
    AttentionReason: {type: string, enum: [overdue, channel_request, account_frozen, unfit_for_file]}
    FailureCode:
      type: string
      description: Why an order failed or was canceled. One that the ledger refused has the code of that problem. New values may appear.
      enum:
        [channel_declined, amount_mismatch, expired, payment_disputed, payee_changed, review_expired, challenge_failed,
         challenge_expired, failed_by_operator, duplicate, authorization_lapsed, authorization_voided,
         payment_method_removed, channel_amount_refused, invalid_state, reference_in_use, insufficient_funds,
         account_frozen, account_closed, currency_mismatch, balance_overflow, capture_exceeds_hold,
         refund_exceeds_payment, capture_exceeds_authorization, not_withdrawable, credit_expired, risk_denied]
    Attention:
      type: object
      description: Why an order needs a person. Its funds stay reserved, and its channel is still asked.
      required: [reason, detail, since]
      properties:
        reason: {$ref: "#/components/schemas/AttentionReason"}
        detail: {type: string}
        since: {$ref: "#/components/schemas/Time"}
    Order:
      description: An order of any kind. Its `kind` tells which.
      oneOf:
        - $ref: "#/components/schemas/Payment"
        - $ref: "#/components/schemas/Refund"
        - $ref: "#/components/schemas/Transfer"
        - $ref: "#/components/schemas/Payout"
      discriminator:
        propertyName: kind
        mapping:
          payment: "#/components/schemas/Payment"
          refund: "#/components/schemas/Refund"
          transfer: "#/components/schemas/Transfer"
          payout: "#/components/schemas/Payout"
    OrderBase:
      type: object
      description: What every kind of order has.
      required: [id, kind, order_no, status, amount, currency, failure_code, review, challenge, next_action, attention, fee, paid_at, settled_at, workflow_url, metadata, version, created_at, updated_at]
      properties:
        id: {$ref: "#/components/schemas/OrderID"}
        kind: {$ref: "#/components/schemas/OrderKind"}
        order_no: {type: string, x-go-type: id.OrderNo, description: The number that channels see.}
        status: {$ref: "#/components/schemas/OrderStatus"}
        amount: {$ref: "#/components/schemas/Amount"}
        currency: {$ref: "#/components/schemas/Currency"}
        failure_code: {oneOf: [{$ref: "#/components/schemas/FailureCode"}, {type: "null"}], x-go-type: string, x-go-type-skip-optional-pointer: false}
        failure_detail: {type: string}
        review: {oneOf: [{$ref: "#/components/schemas/Review"}, {type: "null"}], x-go-type: Review, x-go-type-skip-optional-pointer: false}
        challenge: {oneOf: [{$ref: "#/components/schemas/Review"}, {type: "null"}], x-go-type: Review, x-go-type-skip-optional-pointer: false}
        decide_by: {type: string, format: date-time, description: When a pending review or challenge runs out., x-go-type-skip-optional-pointer: false}
        next_action: {oneOf: [{$ref: "#/components/schemas/NextAction"}, {type: "null"}], x-go-type: NextAction, x-go-type-skip-optional-pointer: false}
        attention: {oneOf: [{$ref: "#/components/schemas/Attention"}, {type: "null"}], x-go-type: Attention, x-go-type-skip-optional-pointer: false}
        escrow: {type: boolean, description: "Whether a payment's shares are held until they are released. It is false on other orders."}
        fee: {type: [string, "null"], description: "The channel's fee, once its statement has told.", x-go-type-skip-optional-pointer: false}
        paid_at: {type: [string, "null"], format: date-time, description: "When money moved for it. A `failed` or `canceled` order has it too if its channel moved money all the same, so go by `status`.", x-go-type-skip-optional-pointer: false}
        settled_at: {type: [string, "null"], format: date-time, x-go-type-skip-optional-pointer: false}
        workflow_url: {type: string, description: Every run of the order's workflow in the Temporal UI.}
        business_line: {type: string, description: The label of the key that made it.}
        reference: {$ref: "#/components/schemas/Reference"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
        version: {type: integer, description: Rises with each event about the order.}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
    ChannelFields:
      type: object
      description: What payments, refunds and payouts have of their channel.
      required: [channel]
      properties:
        channel: {type: string}
        channel_ref: {type: string, description: The channel's own number for the order.}
        bank_reason: {type: string, description: "The code with which a bank rejected or returned it, such as `AC04` or `R02`. `failure_detail` has it in words."}
        fee_currency: {allOf: [{$ref: "#/components/schemas/Currency"}], description: "Of `fee`: the currency in which the channel settled the order."}
    Payment:
      description: Money that a buyer pays to one or more accounts.
      allOf:
        - $ref: "#/components/schemas/OrderBase"
        - $ref: "#/components/schemas/ChannelFields"
        - type: object
          required: [kind, to, capture, amount_captured, amount_refunded, amount_disputed]
          properties:
            kind: {type: string, enum: [payment]}
            from: {$ref: "#/components/schemas/AccountID"}
            to: {$ref: "#/components/schemas/AccountID"}
            splits: {type: array, items: {$ref: "#/components/schemas/Split"}, description: Each payee's share of a payment or refund. They add up to `amount`.}
            method: {type: string}
            duplicate_of: {allOf: [{$ref: "#/components/schemas/OrderID"}], description: "On a payment that Payloom opened, the one whose attempt at a second channel it records. It is `canceled`, and anything that it takes is refunded."}
            imported: {type: boolean, x-omitzero: true, description: "True on a payment from before the move to Payloom, which `payloom import payments` stored. It is `settled` and has posted nothing, but it can be refunded and disputed. Left out otherwise."}
            amount_refunded: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "On a payment, what has gone back to the payer."}
            amount_disputed: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "On a payment, what its open and lost disputes have taken."}
            release_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
            platform_fee: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "The sum that fee plans took."}
            plan_fees: {type: array, items: {$ref: "#/components/schemas/PlanFee"}, description: "A payment's fee for each payee with a plan, or the fees that a refund gives back. `splits` are net of them."}
            capture: {$ref: "#/components/schemas/CaptureMode"}
            authorized_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false, description: "When its channel authorized a payment that is captured on request."}
            capture_before: {type: string, format: date-time, x-go-type-skip-optional-pointer: false, description: "When that authorization lapses."}
            amount_captured: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "On a payment, what was taken of `amount`. It is what is split, refunded and reconciled."}
            sources: {type: array, items: {$ref: "#/components/schemas/Source"}, description: "What each account gave to a payment, or gets from a refund."}
            channel_amount: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "On an order with `sources`, the rest, which its channel carries."}
            owner: {$ref: "#/components/schemas/Name"}
            payment_method: {allOf: [{$ref: "#/components/schemas/PaymentMethodID"}], description: "The saved method that a payment charges, or has saved."}
            retry_advice: {$ref: "#/components/schemas/RetryAdvice"}
            checkout: {allOf: [{$ref: "#/components/schemas/CheckoutID"}], description: "The checkout on whose page the payment was made."}
            expires_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
    Refund:
      description: Money of a payment that goes back to its payer.
      allOf:
        - $ref: "#/components/schemas/OrderBase"
        - $ref: "#/components/schemas/ChannelFields"
        - type: object
          required: [kind, payment]
          properties:
            kind: {type: string, enum: [refund]}
            payment: {allOf: [{$ref: "#/components/schemas/OrderID"}], description: The payment that a refund gives back.}
            to: {$ref: "#/components/schemas/AccountID"}
            splits: {type: array, items: {$ref: "#/components/schemas/Split"}, description: Each payee's share of a payment or refund. They add up to `amount`.}
            amount_returned: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "On a refund or payout that has come back, what came. Banks may have kept a part of a payout."}
            shortfall_from: {$ref: "#/components/schemas/AccountID"}
            destination: {allOf: [{$ref: "#/components/schemas/Pairs"}], x-omitempty: true, description: "The payee of a payout, or of the refund of a bank transfer, masked."}
            plan_fees: {type: array, items: {$ref: "#/components/schemas/PlanFee"}, description: "A payment's fee for each payee with a plan, or the fees that a refund gives back. `splits` are net of them."}
            sources: {type: array, items: {$ref: "#/components/schemas/Source"}, description: "What each account gave to a payment, or gets from a refund."}
            channel_amount: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "On an order with `sources`, the rest, which its channel carries."}
    Transfer:
      description: Money that moves between two accounts, now or at a set time.
      allOf:
        - $ref: "#/components/schemas/OrderBase"
        - type: object
          required: [kind, from, to]
          properties:
            kind: {type: string, enum: [transfer]}
            from: {$ref: "#/components/schemas/AccountID"}
            to: {$ref: "#/components/schemas/AccountID"}
            execute_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
    Payout:
      description: Money that leaves an account through a channel.
      allOf:
        - $ref: "#/components/schemas/OrderBase"
        - $ref: "#/components/schemas/ChannelFields"
        - type: object
          required: [kind, from]
          properties:
            kind: {type: string, enum: [payout]}
            from: {$ref: "#/components/schemas/AccountID"}
            destination: {allOf: [{$ref: "#/components/schemas/Pairs"}], x-omitempty: true, description: "The payee of a payout, or of the refund of a bank transfer, masked."}
            payee: {$ref: "#/components/schemas/PayeeID"}
            platform_fee: {allOf: [{$ref: "#/components/schemas/Split"}], description: "Its fee, and who gets it."}
            payout_run: {$ref: "#/components/schemas/PayoutRunID"}
            amount_returned: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "On a refund or payout that has come back, what came. Banks may have kept a part of a payout."}
    CaptureMode: {type: string, enum: [automatic, manual], description: "With `manual`, a payment is only authorized until you capture it. `automatic` by default."}
    PaymentCapture:
      type: object
      additionalProperties: false
      description: Without `amount`, all that is authorized is captured. The rest is let go.
      properties:
        amount: {$ref: "#/components/schemas/Decimal"}
        currency: {type: string, description: "If given, it must be the payment's."}
        splits: {type: array, maxItems: 50, items: {$ref: "#/components/schemas/NewSplit"}, description: "Replaces the payment's splits, among the accounts that it pays already. By default each share shrinks in proportion."}
    RetryAdvice:
      type: string
      enum: [try_later, ask_buyer, do_not_retry]
      description: On a declined payment, whether a new one with the same method can work later, only with the buyer present, or never.
    ReturnURL: {type: string, maxLength: 2000, description: An `http` or `https` address.}
    NewSource:
      type: object
      additionalProperties: false
      required: [from]
      properties:
        from: {$ref: "#/components/schemas/AccountID"}
        amount: {allOf: [{$ref: "#/components/schemas/Decimal"}], x-go-type: Decimal, description: "The most to draw. By default, all that the account has available."}
    Source:
      type: object
      required: [from, amount]
      properties:
        from: {$ref: "#/components/schemas/AccountID"}
        amount: {$ref: "#/components/schemas/Amount"}

    PaymentMethodID: {type: string, x-go-type: id.PaymentMethod, pattern: "^pmt_[0-9a-z]{26}$"}
    PaymentMethodStatus: {type: string, enum: [pending, active, removed]}
    NewPaymentMethod:
      type: object
      additionalProperties: false
      required: [owner, channel]
      properties:
        owner: {$ref: "#/components/schemas/Name"}
        channel: {type: string}
        method: {$ref: "#/components/schemas/Name"}
        currency: {type: string, description: "For a channel that offers methods by currency."}
        return_url: {$ref: "#/components/schemas/ReturnURL"}
        channel_options: {$ref: "#/components/schemas/Pairs"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
    PaymentMethod:
      type: object
      required: [id, status, owner, channel, next_action, metadata, version, created_at, updated_at]
      properties:
        id: {$ref: "#/components/schemas/PaymentMethodID"}
        status: {$ref: "#/components/schemas/PaymentMethodStatus"}
        owner: {$ref: "#/components/schemas/Name"}
        channel: {type: string}
        next_action: {oneOf: [{$ref: "#/components/schemas/NextAction"}, {type: "null"}], x-go-type: NextAction, x-go-type-skip-optional-pointer: false}
        brand: {type: string}
        last4: {type: string}
        exp_month: {type: integer}
        exp_year: {type: integer}
        payment: {allOf: [{$ref: "#/components/schemas/OrderID"}], description: "The payment that saved it, if one did."}
        removed_reason: {type: string}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
        version: {type: integer}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}

    CheckoutID: {type: string, x-go-type: id.Checkout, pattern: "^chk_[0-9a-z]{26}$"}
    CheckoutStatus: {type: string, enum: [open, complete, expired]}
    NewCheckout:
      type: object
      additionalProperties: false
      description: A payment's fields, for a buyer who chooses the method.
      required: [amount, currency, to, return_url]
      properties:
        amount: {$ref: "#/components/schemas/Decimal"}
        currency: {type: string}
        to: {allOf: [{$ref: "#/components/schemas/AccountID"}], description: "Gets what the splits leave."}
        return_url: {allOf: [{$ref: "#/components/schemas/ReturnURL"}], description: "Where the buyer goes afterwards."}
        channel: {type: string, description: "Offers only this channel's methods."}
        method: {allOf: [{$ref: "#/components/schemas/Name"}], description: "Offers only this method."}
        expires_in: {type: integer, format: int64, minimum: 1, maximum: 2592000, description: "Seconds. 1800 by default.", x-go-type-skip-optional-pointer: false}
        splits: {type: array, maxItems: 50, items: {$ref: "#/components/schemas/NewSplit"}}
        escrow: {type: boolean, x-go-type-skip-optional-pointer: false}
        release_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
        capture: {$ref: "#/components/schemas/CaptureMode"}
        owner: {allOf: [{$ref: "#/components/schemas/Name"}], description: "The buyer. A method is saved for this owner, and only this owner's can be charged."}
        save_method: {type: boolean, description: "Saves the method that the buyer pays with. It needs `owner`."}
        sources: {type: array, maxItems: 10, items: {$ref: "#/components/schemas/NewSource"}, description: "Accounts that are drawn first, in this order. The channel takes the rest."}
        channel_options: {$ref: "#/components/schemas/Pairs"}
        context: {$ref: "#/components/schemas/Pairs"}
        reference: {$ref: "#/components/schemas/Reference"}
        description: {allOf: [{$ref: "#/components/schemas/Description"}], description: "The buyer sees it."}
        metadata: {$ref: "#/components/schemas/Pairs"}
    Checkout:
      type: object
      required: [id, status, amount, currency, to, return_url, payment, attempts, expires_at, metadata, version, created_at, updated_at]
      properties:
        id: {$ref: "#/components/schemas/CheckoutID"}
        status: {$ref: "#/components/schemas/CheckoutStatus"}
        url: {type: string, description: "The page for the buyer. It is shown only to keys with the `write` scope, and is in no event."}
        amount: {$ref: "#/components/schemas/Amount"}
        currency: {$ref: "#/components/schemas/Currency"}
        to: {$ref: "#/components/schemas/AccountID"}
        return_url: {$ref: "#/components/schemas/ReturnURL"}
        owner: {$ref: "#/components/schemas/Name"}
        payment: {type: [string, "null"], x-go-type: id.Order, x-go-type-skip-optional-pointer: false, description: "The payment that completed it."}
        attempts: {type: array, items: {$ref: "#/components/schemas/OrderID"}, description: "The payments that its buyer has begun, oldest first."}
        expires_at: {$ref: "#/components/schemas/Time"}
        reference: {$ref: "#/components/schemas/Reference"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
        version: {type: integer}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}

    PayeeID: {type: string, x-go-type: id.Payee, pattern: "^pye_[0-9a-z]{26}$"}
    PayeeStatus: {type: string, enum: [active, blocked, removed]}
    NewPayee:
      type: object
      additionalProperties: false
      required: [account, channel, destination]
      properties:
        account: {allOf: [{$ref: "#/components/schemas/AccountID"}], description: "The only account that can be paid out to it."}
        channel: {type: string}
        destination: {allOf: [{$ref: "#/components/schemas/Pairs"}], description: "In the channel's own fields, as for a payout. It is stored encrypted."}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
    PayeePatch:
      type: object
      additionalProperties: false
      description: A new `destination` mends a blocked payee.
      properties:
        channel: {type: string}
        destination: {$ref: "#/components/schemas/Pairs"}
        description: {type: string, maxLength: 1000, x-go-type-skip-optional-pointer: false}
        metadata: {$ref: "#/components/schemas/Pairs"}
        version: {$ref: "#/components/schemas/SeenVersion"}
    Payee:
      type: object
      required: [id, status, account, channel, destination, changed_at, metadata, version, created_at, updated_at]
      properties:
        id: {$ref: "#/components/schemas/PayeeID"}
        status: {$ref: "#/components/schemas/PayeeStatus"}
        account: {$ref: "#/components/schemas/AccountID"}
        channel: {type: string}
        destination: {allOf: [{$ref: "#/components/schemas/Pairs"}], description: "Masked."}
        blocked_by: {allOf: [{$ref: "#/components/schemas/OrderID"}], description: "The payout that came back. A payee that a restore has blocked has none."}
        blocked_reason: {type: string}
        changed_at: {allOf: [{$ref: "#/components/schemas/Time"}], description: "When its destination was given, or when it replaced another as its account's payee."}
        payable_from: {type: string, format: date-time, x-go-type-skip-optional-pointer: false, description: "After a change, when payout runs pay it again."}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
        version: {type: integer}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}

    FeePlanID: {type: string, x-go-type: id.FeePlan, pattern: "^fpl_[0-9a-z]{26}$"}
    ChannelFeeBearer: {type: string, enum: [platform, payee], description: Who bears the channel's own fee. `platform` by default.}
    FeeOnRefund: {type: string, enum: [return, keep], description: "Whether a refund gives its part of the fee back. `return` by default."}
    FeeRate:
      type: object
      additionalProperties: false
      description: The price for payments through one channel, by one method, or both. It takes the place of the plan's own four figures.
      properties:
        channel: {type: string}
        method: {type: string}
        percent: {$ref: "#/components/schemas/Decimal"}
        fixed: {$ref: "#/components/schemas/Decimal"}
        minimum: {$ref: "#/components/schemas/Decimal"}
        maximum: {$ref: "#/components/schemas/Decimal"}
    NewFeePlan:
      type: object
      additionalProperties: false
      required: [name, currency, to]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        currency: {type: string}
        to: {allOf: [{$ref: "#/components/schemas/AccountID"}], description: "The revenue account that gets the fees."}
        percent: {allOf: [{$ref: "#/components/schemas/Decimal"}], x-go-type: Decimal, description: "Of the payee's share."}
        fixed: {$ref: "#/components/schemas/Decimal"}
        minimum: {$ref: "#/components/schemas/Decimal"}
        maximum: {$ref: "#/components/schemas/Decimal"}
        rates: {type: array, items: {$ref: "#/components/schemas/FeeRate"}, maxItems: 100}
        channel_fee: {$ref: "#/components/schemas/ChannelFeeBearer"}
        on_refund: {$ref: "#/components/schemas/FeeOnRefund"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
    FeePlanPatch:
      type: object
      additionalProperties: false
      description: Makes the plan's next version. A figure of 0 clears it.
      properties:
        name: {type: string, maxLength: 255, x-go-type-skip-optional-pointer: false}
        to: {$ref: "#/components/schemas/AccountID"}
        percent: {$ref: "#/components/schemas/Decimal"}
        fixed: {$ref: "#/components/schemas/Decimal"}
        minimum: {$ref: "#/components/schemas/Decimal"}
        maximum: {$ref: "#/components/schemas/Decimal"}
        rates: {type: array, items: {$ref: "#/components/schemas/FeeRate"}, maxItems: 100, x-go-type-skip-optional-pointer: false}
        channel_fee: {$ref: "#/components/schemas/ChannelFeeBearer"}
        on_refund: {$ref: "#/components/schemas/FeeOnRefund"}
        description: {type: string, maxLength: 1000, x-go-type-skip-optional-pointer: false}
        metadata: {$ref: "#/components/schemas/Pairs"}
        version: {$ref: "#/components/schemas/SeenVersion"}
    FeePlan:
      type: object
      required: [id, name, currency, to, rates, channel_fee, on_refund, metadata, version, actor, created_at, updated_at]
      properties:
        id: {$ref: "#/components/schemas/FeePlanID"}
        name: {$ref: "#/components/schemas/Name"}
        currency: {$ref: "#/components/schemas/Currency"}
        to: {$ref: "#/components/schemas/AccountID"}
        percent: {$ref: "#/components/schemas/Decimal"}
        fixed: {$ref: "#/components/schemas/Decimal"}
        minimum: {$ref: "#/components/schemas/Decimal"}
        maximum: {$ref: "#/components/schemas/Decimal"}
        rates: {type: array, items: {$ref: "#/components/schemas/FeeRate"}}
        channel_fee: {$ref: "#/components/schemas/ChannelFeeBearer"}
        on_refund: {$ref: "#/components/schemas/FeeOnRefund"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
        version: {type: integer}
        actor: {type: string, description: Who made this version.}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
    PlanFee:
      type: object
      description: What a fee plan took of one payee's share of a payment, or gave back with a refund or a dispute.
      required: [payee, to, amount, fee_plan, version]
      properties:
        payee: {$ref: "#/components/schemas/AccountID"}
        to: {$ref: "#/components/schemas/AccountID"}
        amount: {$ref: "#/components/schemas/Amount"}
        channel_fee: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "The part of the channel's fee that was passed to the payee."}
        fee_plan: {$ref: "#/components/schemas/FeePlanID"}
        version: {type: integer}

    SettlementPlanID: {type: string, x-go-type: id.SettlementPlan, pattern: "^spl_[0-9a-z]{26}$"}
    Availability: {type: string, enum: [on_settled, on_paid], description: From when a share's delay counts. `on_settled` by default.}
    Reserve:
      type: object
      additionalProperties: false
      description: It needs both fields, or neither for no reserve.
      properties:
        percent: {allOf: [{$ref: "#/components/schemas/Decimal"}], x-go-type: Decimal, description: "Of the share after the platform's fee."}
        days: {type: integer, description: Calendar days from the payment.}
    PayoutInterval: {type: string, enum: [day, week, month]}
    PayoutSchedule:
      type: object
      additionalProperties: false
      description: It needs `every`, unless it is empty for no schedule.
      properties:
        every: {$ref: "#/components/schemas/PayoutInterval"}
        "on": {oneOf: [{type: string}, {type: integer}], x-go-type: PayoutDay, x-omitzero: true, description: "A weekday, as `friday` or from 1 for Monday, or a day of the month. A shorter month pays on its last day."}
        at: {type: string, example: "06:00", description: The time of day in the tenant's zone.}
        minimum: {allOf: [{$ref: "#/components/schemas/Decimal"}], x-go-type: Decimal, description: "A seller with less waits for a later run. It is in each seller's own currency."}
    NewSettlementPlan:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        available: {$ref: "#/components/schemas/Availability"}
        delay_days: {type: integer, description: Business days.}
        reserve: {allOf: [{$ref: "#/components/schemas/Reserve"}], x-go-type: "*Reserve"}
        payout: {allOf: [{$ref: "#/components/schemas/PayoutSchedule"}], x-go-type: "*PayoutSchedule"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
    SettlementPlanPatch:
      type: object
      additionalProperties: false
      description: Makes the plan's next version. An empty `reserve` or `payout` clears it.
      properties:
        name: {type: string, maxLength: 255, x-go-type-skip-optional-pointer: false}
        available: {$ref: "#/components/schemas/Availability"}
        delay_days: {type: integer, x-go-type-skip-optional-pointer: false}
        reserve: {allOf: [{$ref: "#/components/schemas/Reserve"}], x-go-type: "*Reserve"}
        payout: {allOf: [{$ref: "#/components/schemas/PayoutSchedule"}], x-go-type: "*PayoutSchedule"}
        description: {type: string, maxLength: 1000, x-go-type-skip-optional-pointer: false}
        metadata: {$ref: "#/components/schemas/Pairs"}
        version: {$ref: "#/components/schemas/SeenVersion"}
    SettlementPlan:
      type: object
      required: [id, name, available, delay_days, metadata, version, actor, created_at, updated_at]
      properties:
        id: {$ref: "#/components/schemas/SettlementPlanID"}
        name: {$ref: "#/components/schemas/Name"}
        available: {$ref: "#/components/schemas/Availability"}
        delay_days: {type: integer}
        reserve: {allOf: [{$ref: "#/components/schemas/Reserve"}], x-go-type: "*Reserve"}
        payout: {allOf: [{$ref: "#/components/schemas/PayoutSchedule"}], x-go-type: "*PayoutSchedule"}
        next_payout_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
        version: {type: integer}
        actor: {type: string, description: Who made this version.}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
    FeePlanChange:
      type: object
      additionalProperties: false
      required: [fee_plan, patch]
      properties:
        fee_plan: {$ref: "#/components/schemas/FeePlanID"}
        patch: {$ref: "#/components/schemas/FeePlanPatch"}
    SettlementPlanChange:
      type: object
      additionalProperties: false
      required: [settlement_plan, patch]
      properties:
        settlement_plan: {$ref: "#/components/schemas/SettlementPlanID"}
        patch: {$ref: "#/components/schemas/SettlementPlanPatch"}
    AccountPlans:
      type: object
      additionalProperties: false
      description: An empty ID takes the account off that plan.
      required: [account]
      properties:
        account: {$ref: "#/components/schemas/AccountID"}
        fee_plan: {type: string, x-go-type: id.FeePlan, x-go-type-skip-optional-pointer: false}
        settlement_plan: {type: string, x-go-type: id.SettlementPlan, x-go-type-skip-optional-pointer: false}
    FeeTerms:
      type: object
      additionalProperties: false
      properties:
        percent: {$ref: "#/components/schemas/Decimal"}
        fixed: {$ref: "#/components/schemas/Decimal"}
        minimum: {$ref: "#/components/schemas/Decimal"}
        maximum: {$ref: "#/components/schemas/Decimal"}
        rates: {type: array, items: {$ref: "#/components/schemas/FeeRate"}, maxItems: 100}
        channel_fee: {$ref: "#/components/schemas/ChannelFeeBearer"}
        on_refund: {$ref: "#/components/schemas/FeeOnRefund"}
    SettlementTerms:
      type: object
      additionalProperties: false
      properties:
        available: {$ref: "#/components/schemas/Availability"}
        delay_days: {type: integer, description: Business days.}
        reserve: {allOf: [{$ref: "#/components/schemas/Reserve"}], x-go-type: "*Reserve"}
    NewPlanBacktest:
      type: object
      additionalProperties: false
      description: It needs `fee_plan` or `fee`, `settlement_plan` or `settlement`, or one of each. What it leaves out stays as each payment had it.
      properties:
        fee_plan: {$ref: "#/components/schemas/FeePlanID"}
        fee: {allOf: [{$ref: "#/components/schemas/FeeTerms"}], x-go-type: "*FeeTerms"}
        settlement_plan: {$ref: "#/components/schemas/SettlementPlanID"}
        settlement: {allOf: [{$ref: "#/components/schemas/SettlementTerms"}], x-go-type: "*SettlementTerms"}
        currency: {type: string, description: "By default, that of the fee plan or the account, or the only one that sellers hold."}
        from: {type: string, format: date, x-go-type: string, description: "The first day, in the tenant's time zone. By default the period has 30 days."}
        to: {type: string, format: date, x-go-type: string, description: The last day. Today by default.}
        account: {allOf: [{$ref: "#/components/schemas/AccountID"}], description: "Only this seller."}
        on_fee_plan: {allOf: [{$ref: "#/components/schemas/FeePlanID"}], description: "Only the sellers who are on this plan."}
        on_settlement_plan: {allOf: [{$ref: "#/components/schemas/SettlementPlanID"}], description: "Only the sellers who are on this plan."}
    PlanOutcome:
      type: object
      required: [earned, channel_fees, average_held, peak_held, lost, recovered]
      properties:
        earned: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "Fees, less what refunds gave back of them."}
        channel_fees: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "The channels' fees that sellers bore."}
        average_held: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "Pending and reserved money, over the ends of the period's days."}
        peak_held: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "The most that was held at a day's end."}
        lost: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "Refunds and disputes beyond all that was held of their seller at the time."}
        recovered: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "What of `lost` later sales and won disputes made good."}
    PlanBacktest:
      type: object
      required: [currency, from, to, sellers, payments, gross, actual, tested]
      properties:
        currency: {$ref: "#/components/schemas/Currency"}
        from: {type: string}
        to: {type: string}
        sellers: {type: integer}
        payments: {type: integer, description: A payment counts once for each of its sellers.}
        gross: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "The sellers' shares, before fees."}
        actual: {allOf: [{$ref: "#/components/schemas/PlanOutcome"}], x-go-type: "PlanOutcome", description: "Under the plans that each payment really had."}
        tested: {allOf: [{$ref: "#/components/schemas/PlanOutcome"}], x-go-type: "PlanOutcome", description: "Under the terms of the request."}
    HoldPurpose: {type: string, enum: [escrow, pending, reserve, source], description: "Why a payment holds money: a part of a payee's share, or with `source` what an account gives to it."}

    ImportID: {type: string, x-go-type: id.Import, pattern: "^imp_[0-9a-z]{26}$"}
    ImportKind: {type: string, enum: [accounts, balances, payees, methods, payments]}
    ImportStatus:
      type: string
      description: |
        An `unfinished` import is running or has stopped half way, and no day can be closed meanwhile. It is `superseded`
        once a later file with all its loaded rows has been imported, and `abandoned` if somebody has given it up.
      enum: [unfinished, completed, superseded, abandoned]
    ImportTotal:
      type: object
      required: [currency, amount]
      properties:
        currency: {$ref: "#/components/schemas/Currency"}
        amount: {type: string, example: "81250.00"}
    Import:
      type: object
      required: [id, kind, status, file_name, sha256, rows, loaded, totals, created_at]
      properties:
        id: {$ref: "#/components/schemas/ImportID"}
        kind: {$ref: "#/components/schemas/ImportKind"}
        status: {$ref: "#/components/schemas/ImportStatus"}
        file_name: {type: string}
        sha256: {type: string, description: The hash of the file.}
        rows: {type: integer, description: How many rows the file has.}
        loaded: {type: integer, description: How many of them this import has loaded. It passes over those that were in the books already.}
        totals: {type: array, items: {$ref: "#/components/schemas/ImportTotal"}, description: The sum of the file's amounts in each currency.}
        created_at: {$ref: "#/components/schemas/Time"}
        finished_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}

    PayoutRunID: {type: string, x-go-type: id.PayoutRun, pattern: "^run_[0-9a-z]{26}$"}
    PayoutRunStatus: {type: string, enum: [running, completed, failed]}
    SkipReason: {type: string, enum: [frozen, closed, no_payee, payee_blocked, payee_changed, indebted, below_minimum, paused, no_cash, refused]}
    NewPayoutRun:
      type: object
      additionalProperties: false
      required: [settlement_plan]
      properties:
        settlement_plan: {$ref: "#/components/schemas/SettlementPlanID"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
    PayoutTotal:
      type: object
      required: [channel, currency, payouts, amount, cash]
      properties:
        channel: {type: string}
        currency: {$ref: "#/components/schemas/Currency"}
        payouts: {type: integer}
        amount: {$ref: "#/components/schemas/Amount"}
        cash: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "What statements show the channel to have, less what is on its way out."}
    SkipCount:
      type: object
      required: [reason, sellers]
      properties:
        reason: {$ref: "#/components/schemas/SkipReason"}
        sellers: {type: integer}
    PayoutRun:
      type: object
      required: [id, status, settlement_plan, payouts, skipped, totals, skips, scheduled, actor, workflow_url, metadata, created_at]
      properties:
        id: {$ref: "#/components/schemas/PayoutRunID"}
        status: {$ref: "#/components/schemas/PayoutRunStatus"}
        settlement_plan: {$ref: "#/components/schemas/SettlementPlanID"}
        payouts: {type: integer, description: How many payouts it has made.}
        skipped: {type: integer, description: How many sellers it has passed over.}
        totals: {type: array, items: {$ref: "#/components/schemas/PayoutTotal"}}
        skips: {type: array, items: {$ref: "#/components/schemas/SkipCount"}}
        failure_detail: {type: string}
        scheduled: {type: boolean}
        actor: {type: string}
        workflow_url: {type: string}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
        created_at: {$ref: "#/components/schemas/Time"}
        finished_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
    SellerOutcome:
      type: object
      description: What a payout run did, or would do, for one seller.
      required: [account, amount, currency]
      properties:
        account: {$ref: "#/components/schemas/AccountID"}
        amount: {$ref: "#/components/schemas/Amount"}
        currency: {$ref: "#/components/schemas/Currency"}
        payee: {$ref: "#/components/schemas/PayeeID"}
        payout: {$ref: "#/components/schemas/OrderID"}
        skipped: {$ref: "#/components/schemas/SkipReason"}
        detail: {type: string}
    PayoutPreview:
      type: object
      required: [settlement_plan, payouts, skipped, totals, skips, sellers]
      properties:
        settlement_plan: {$ref: "#/components/schemas/SettlementPlanID"}
        payouts: {type: integer}
        skipped: {type: integer}
        totals: {type: array, items: {$ref: "#/components/schemas/PayoutTotal"}}
        skips: {type: array, items: {$ref: "#/components/schemas/SkipCount"}}
        sellers: {type: array, items: {$ref: "#/components/schemas/SellerOutcome"}, description: "The first 1,000."}
    ItemType:
      type: string
      enum: [payment, refund, dispute, dispute_won, channel_fee, reserve_held, reserve_released, transfer, transaction, adjustment, advance, repayment, payout, payout_fee, return, brought_forward, carried_forward]
    PayoutItem:
      type: object
      description: One movement of a seller's money. `net` is `gross` less `fee`, and money that leaves the seller is negative.
      required: [type, gross, fee, net, currency, at]
      properties:
        type: {$ref: "#/components/schemas/ItemType"}
        order: {$ref: "#/components/schemas/OrderID"}
        transaction: {$ref: "#/components/schemas/TransactionID"}
        reference: {$ref: "#/components/schemas/Reference"}
        description: {$ref: "#/components/schemas/Description"}
        gross: {$ref: "#/components/schemas/Amount"}
        fee: {$ref: "#/components/schemas/Amount"}
        net: {$ref: "#/components/schemas/Amount"}
        currency: {$ref: "#/components/schemas/Currency"}
        at: {$ref: "#/components/schemas/Time"}
        proof: {allOf: [{$ref: "#/components/schemas/ItemProof"}], x-go-type: "*ItemProof"}
    SellerStatement:
      type: object
      description: The opening `balance` plus the items' `net`s is the closing one.
      required: [account, currency, since, before, opening, closing, items, has_more, next_cursor]
      properties:
        account: {$ref: "#/components/schemas/AccountID"}
        currency: {$ref: "#/components/schemas/Currency"}
        since: {$ref: "#/components/schemas/Time"}
        before: {$ref: "#/components/schemas/Time"}
        opening: {$ref: "#/components/schemas/SellerBalances"}
        closing: {$ref: "#/components/schemas/SellerBalances"}
        total: {allOf: [{$ref: "#/components/schemas/ItemTotal"}], x-go-type: "*ItemTotal", description: "Of the whole period. Only the first page has it."}
        totals: {type: array, items: {$ref: "#/components/schemas/ItemTotal"}, description: "The same, for each type of item."}
        items: {type: array, items: {$ref: "#/components/schemas/PayoutItem"}}
        has_more: {type: boolean}
        next_cursor: {type: [string, "null"], x-go-type-skip-optional-pointer: false}
    SellerBalances:
      type: object
      description: Where a seller stood at one moment. `pending` and `reserved` are parts of `balance`.
      required: [balance, pending, reserved]
      properties:
        balance: {$ref: "#/components/schemas/Amount"}
        pending: {$ref: "#/components/schemas/Amount"}
        reserved: {$ref: "#/components/schemas/Amount"}
    ItemTotal:
      type: object
      required: [count, gross, fee, net]
      properties:
        type: {$ref: "#/components/schemas/ItemType"}
        count: {type: integer}
        gross: {$ref: "#/components/schemas/Amount"}
        fee: {$ref: "#/components/schemas/Amount"}
        net: {$ref: "#/components/schemas/Amount"}
    ItemProof:
      type: object
      description: The line of a channel's statement that proved an item.
      required: [statement, channel, date, channel_ref]
      properties:
        statement: {type: string, x-go-type: id.Statement}
        channel: {type: string}
        date: {type: string}
        channel_ref: {type: string}

    DisputeStatus: {type: string, enum: [open, won, partly_won, lost]}
    Dispute:
      type: object
      required: [id, payment, status, amount, currency, payment_amount, payment_currency, splits, amount_in_suspense, amount_won, channel, channel_ref, fee, evidence_due_by, evidence_submitted_at, version, created_at, closed_at]
      properties:
        id: {type: string, x-go-type: id.Dispute}
        payment: {$ref: "#/components/schemas/OrderID"}
        status: {$ref: "#/components/schemas/DisputeStatus"}
        amount: {$ref: "#/components/schemas/Amount"}
        currency: {$ref: "#/components/schemas/Currency"}
        payment_amount: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "What `amount` comes to in the payment's currency. It is the same, unless the dispute is in another."}
        payment_currency: {allOf: [{$ref: "#/components/schemas/Currency"}], description: "The currency of `payment_amount`, `splits` and `amount_in_suspense`."}
        splits: {type: array, items: {$ref: "#/components/schemas/Split"}, description: "What each payee bears, or bore until the dispute was won."}
        plan_fees: {type: array, items: {$ref: "#/components/schemas/PlanFee"}, description: "The fees that the platform gives back with it. `splits` are net of them."}
        amount_in_suspense: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "What no payee bears, because a refund or another dispute has taken it from them."}
        amount_won: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "What the channel has given back: all of the amount once the dispute is `won`, and some if it is `partly_won`."}
        channel: {type: string}
        channel_ref: {type: string, description: The channel's own number for the dispute.}
        reason: {type: string, description: In the channel's words.}
        fee: {type: [string, "null"], description: "The channel's fees for the dispute, once its statement has told.", x-go-type-skip-optional-pointer: false}
        fee_currency: {$ref: "#/components/schemas/Currency"}
        version: {type: integer}
        created_at: {$ref: "#/components/schemas/Time"}
        closed_at: {type: [string, "null"], format: date-time, x-go-type-skip-optional-pointer: false}
        evidence_due_by: {type: [string, "null"], format: date-time, description: "The channel's deadline for a response, if it has named one.", x-go-type-skip-optional-pointer: false}
        evidence_submitted_at: {type: [string, "null"], format: date-time, description: "Since when the channel is known to have evidence, through Payloom or not.", x-go-type-skip-optional-pointer: false}
        response: {allOf: [{$ref: "#/components/schemas/DisputeResponse"}], description: The latest that was made through Payloom., x-go-type-skip-optional-pointer: false}
    DisputeResponseType: {type: string, enum: [evidence, acceptance]}
    DisputeResponseStatus: {type: string, enum: [pending, submitted, failed]}
    DisputeResponse:
      type: object
      required: [type, status, actor, created_at]
      properties:
        type: {$ref: "#/components/schemas/DisputeResponseType"}
        status: {$ref: "#/components/schemas/DisputeResponseStatus"}
        failure_detail: {type: string, description: "Why it has failed, or why a pending one is being sent again."}
        actor: {type: string, description: The API key or the operator that made it.}
        created_at: {$ref: "#/components/schemas/Time"}
    DisputeAcceptance:
      type: object
      additionalProperties: false
      required: [dispute]
      properties:
        dispute: {type: string, x-go-type: id.Dispute}
    NewEvidence:
      type: object
      additionalProperties: false
      description: At least one text or file. `GET /v1/disputes/{id}/evidence` lists the channel's kinds and limits.
      properties:
        evidence: {type: object, additionalProperties: {type: string}, description: "Texts by their kind, such as `product_description`."}
        files: {type: array, items: {$ref: "#/components/schemas/NewEvidenceFile"}, description: At most one of each kind.}
    NewEvidenceFile:
      type: object
      additionalProperties: false
      required: [kind, name, content]
      properties:
        kind: {type: string, description: Such as `receipt`.}
        name: {type: string, description: "The file's name, with no slash or double quote."}
        content: {type: string, format: byte, description: In base64. Its first bytes tell its type.}
    EvidenceFile:
      type: object
      required: [kind, name, media_type, content]
      properties:
        kind: {type: string}
        name: {type: string}
        media_type: {type: string}
        content: {type: string, format: byte}
    EvidenceKind:
      type: object
      required: [name, is_file]
      properties:
        name: {type: string}
        is_file: {type: boolean}
        max_characters: {type: integer, description: Of a text.}
    DisputeEvidence:
      type: object
      required: [dispute, can_respond, kinds, file_types, max_characters, max_file_bytes, evidence, files, erased]
      properties:
        dispute: {type: string, x-go-type: id.Dispute}
        can_respond: {type: boolean, description: Whether it can be contested or accepted now.}
        kinds: {type: array, items: {$ref: "#/components/schemas/EvidenceKind"}, description: Empty if the channel takes no response.}
        file_types: {type: array, items: {type: string}}
        max_characters: {type: integer, description: Of all texts together.}
        max_file_bytes: {type: integer, description: Of all files together.}
        evidence: {type: object, additionalProperties: {type: string}, description: The texts of its latest response.}
        files: {type: array, items: {$ref: "#/components/schemas/EvidenceFile"}, description: The files of that response.}
        erased: {type: boolean, description: "Whether those have been pruned, 180 days after the dispute ended."}
    TimelineItem:
      type: object
      required: [type, at, summary]
      properties:
        type: {type: string, enum: [status, risk, exchange, callback, request, transaction, refund, dispute, duplicate, statement_line, remittance, break, delivery]}
        at: {$ref: "#/components/schemas/Time"}
        summary: {type: string}
        status: {allOf: [{$ref: "#/components/schemas/OrderStatus"}], description: "On a `status` item, the status that the order entered."}
        object: {type: string, description: "The ID of the request, transaction, refund, dispute, payment, remittance, break or delivery that the item tells of."}
    Headline:
      type: object
      description: Where an order's money stands, with its refunds, disputes and open breaks. It is for people, and its wording may change.
      required: [status, tone, text]
      properties:
        status: {$ref: "#/components/schemas/OrderStatus"}
        tone: {type: string, enum: [good, neutral, waiting, bad], description: "`good` only if the money went where it was meant to, and nothing about it is open."}
        flag: {type: string, example: Refund bounced, description: The gravest thing that the status leaves unsaid.}
        text: {type: string, description: Full sentences.}
    Timeline:
      type: object
      required: [headline, data, has_more]
      properties:
        headline: {$ref: "#/components/schemas/Headline"}
        data: {type: array, maxItems: 5000, items: {$ref: "#/components/schemas/TimelineItem"}}
        has_more: {type: boolean, description: Whether the oldest items were left out to keep to the limit.}

    StatementFormat: {type: string, enum: [csv, xlsx, camt052, camt053, camt054, mt940, bai2, ofx, pain002, nacha, stripe, paypal, alipay, wechatpay]}
    StatementSource: {type: string, enum: [upload, download]}
    StatementFile:
      type: object
      required: [format, size, sha256]
      properties:
        format: {$ref: "#/components/schemas/StatementFormat"}
        size: {type: integer, format: int64, description: In bytes.}
        sha256: {type: string, description: In hexadecimal.}
    Transit:
      type: object
      description: A withdrawal that a channel has made, and that has not reached the bank.
      required: [channel, channel_ref, amount, currency, date, age_days, statement, transaction]
      properties:
        channel: {type: string}
        channel_ref: {type: string}
        amount: {allOf: [{$ref: "#/components/schemas/Amount"}], description: Negative if it goes from the bank to the channel.}
        currency: {$ref: "#/components/schemas/Currency"}
        date: {type: string, description: The day of the channel's statement.}
        age_days: {type: integer, description: "Days since then, in the channel's time zone."}
        statement: {type: string, x-go-type: id.Statement}
        transaction: {type: string, x-go-type: id.Transaction}
    RestoredPayouts:
      type: string
      description: |
        What to do with waiting payouts from before a restore, which may be in a file that the books have forgotten.
        It is required while there are any.
      enum: [include, skip]
    NewRemittance:
      type: object
      additionalProperties: false
      required: [channel, currency]
      properties:
        channel: {type: string}
        currency: {type: string}
        restored: {$ref: "#/components/schemas/RestoredPayouts"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
    RemittanceStatus:
      type: string
      description: A file is `ready` until it is first downloaded, and `done` once none of its payouts is `paying`.
      enum: [ready, handed_over, done, voided]
    RemittanceFormat: {type: string, x-go-type: string, enum: [csv, pain.001.001.03, pain.001.001.09, nacha], description: "The channel's `remittance_format` when the file was gathered."}
    RemittanceVoid:
      type: object
      additionalProperties: false
      required: [remittance]
      properties:
        remittance: {type: string, x-go-type: id.Remittance}
    Remittance:
      type: object
      required: [id, status, version, channel, currency, payouts, total, outstanding, format, message_id, execution_date, downloads, metadata, actor, created_at]
      properties:
        id: {type: string, x-go-type: id.Remittance}
        status: {$ref: "#/components/schemas/RemittanceStatus"}
        version: {type: integer, description: "Rises when it is downloaded, accepted or voided."}
        format: {$ref: "#/components/schemas/RemittanceFormat"}
        message_id: {type: string, description: "By which a bank knows a pain.001 file, and refuses a second copy."}
        execution_date: {type: string, description: The business day on which the bank is to pay it., example: "2026-03-31"}
        downloads: {type: integer, description: How often its file has been taken.}
        handed_over_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
        handed_over_by: {type: string, description: Who took its file first.}
        accepted_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false, description: When a report or a debit for the whole file showed that the bank has taken it.}
        voided_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
        voided_by: {type: string}
        void_reason: {type: string}
        channel: {type: string}
        currency: {$ref: "#/components/schemas/Currency"}
        payouts: {type: integer, description: How many payouts and refunds its file has.}
        total: {$ref: "#/components/schemas/Amount"}
        outstanding: {type: integer, description: How many of them are still `paying`.}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
        actor: {type: string}
        created_at: {$ref: "#/components/schemas/Time"}
    ChannelStatement:
      type: object
      required: [id, channel, date, source, files, lines, actor, created_at]
      properties:
        id: {type: string, x-go-type: id.Statement}
        channel: {type: string}
        date: {type: string}
        from: {type: string, description: "The first day of a bank's file."}
        through: {type: string, description: "The last day of a bank's file."}
        source: {$ref: "#/components/schemas/StatementSource"}
        files: {type: array, items: {$ref: "#/components/schemas/StatementFile"}, description: "An upload has one. A download may have several, or none."}
        lines: {type: integer}
        fault: {type: string, description: "Why a downloaded statement cannot be read: row, column and cause."}
        actor: {type: string}
        created_at: {$ref: "#/components/schemas/Time"}
    ReconciliationStage:
      type: string
      description: A run is `waiting` for a statement that is late, and `confirming` while orders ask their channel.
      enum: [fetching, waiting, importing, matching, confirming, checking]
    ReconciliationProgress:
      type: object
      description: How far a running reconciliation has come.
      required: [stage, done, total]
      properties:
        stage: {$ref: "#/components/schemas/ReconciliationStage"}
        done: {type: integer, description: Lines that this stage has gone through.}
        total: {type: integer, description: "Lines in this stage, or 0 if it does not count any."}
    ReconciliationStatus:
      type: string
      description: Only an operator's run ends `proposed`. It has booked nothing, and its `approval` is before a second person.
      enum: [running, completed, failed, proposed]
    ReconciliationEffect:
      type: object
      description: What a run would do, found by doing it and undoing it. Each list has at most 1,000 items.
      required: [new_lines, changed_lines, dropped_lines, unverified_lines, entries, reversed_decisions, overdrawn, omitted, digest]
      properties:
        new_lines: {type: integer}
        changed_lines: {type: integer, description: Stored lines that the statement has otherwise.}
        dropped_lines: {type: integer, description: Stored lines that the statement lacks.}
        unverified_lines: {type: integer, description: "Lines that only the file vouches for: a `fee`, a `withdrawal`, any line of a bank, and an uploaded one that converts or has a fee other than zero or the contract's."}
        stated_days: {type: integer, description: "The days of which a bank's file tells anything new: their lines, their balances, or that they had no entry."}
        entries: {type: array, items: {$ref: "#/components/schemas/EffectEntry"}}
        reversed_decisions: {type: array, description: "The breaks whose resolutions are taken back, at once or when the channel confirms their lines.", items: {type: string, x-go-type: id.Break}}
        overdrawn: {type: array, items: {$ref: "#/components/schemas/OverdrawnAccount"}}
        omitted: {type: integer, description: Items that the lists have no room for.}
        digest: {type: string, description: "SHA-256 of the whole effect, which must be the same when it is booked."}
    EffectEntry:
      type: object
      description: The sum of one type of posting between two accounts. Each is an ID, or a channel and a role, as in `stripe fees`.
      required: [type, debit, credit, amount, currency]
      properties:
        type: {$ref: "#/components/schemas/TransactionType"}
        debit: {type: string}
        credit: {type: string}
        amount: {type: string}
        currency: {$ref: "#/components/schemas/Currency"}
    OverdrawnAccount:
      type: object
      required: [account, available, currency]
      properties:
        account: {$ref: "#/components/schemas/AccountID"}
        available: {type: string, description: "Its balance afterwards, less what is held."}
        currency: {$ref: "#/components/schemas/Currency"}
    ProposedRun:
      type: object
      additionalProperties: false
      required: [run]
      properties:
        run: {type: string, x-go-type: id.Reconciliation, description: "The proposer's own run, which has the `effect`."}
    NewReconciliation:
      type: object
      additionalProperties: false
      required: [channel]
      properties:
        channel: {type: string}
        date: {type: string, description: "A day in the channel's time zone, today at the latest. It may be left out with a bank's `statement`, whose lines are booked to their own days.", example: "2026-03-31"}
        statement: {type: string, x-go-type: id.Statement, description: "A stored statement of that channel and day, or of any days if the channel is a bank. By default it is downloaded."}
        confirm_replacement: {type: boolean, description: "Without it, a run ends `failed` and books nothing if it would take back most of the day's booked lines, or if its download would take back any line of an upload."}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
    Reconciliation:
      type: object
      required: [id, channel, date, status, lines, matched, breaks, workflow_url, metadata, created_at]
      properties:
        id: {type: string, x-go-type: id.Reconciliation}
        channel: {type: string}
        date: {type: string}
        from: {type: string, description: "The first day of a bank's file."}
        through: {type: string, description: "The last day of a bank's file."}
        status: {$ref: "#/components/schemas/ReconciliationStatus"}
        statement: {type: string, x-go-type: id.Statement}
        progress: {allOf: [{$ref: "#/components/schemas/ReconciliationProgress"}], x-go-type-skip-optional-pointer: false}
        lines: {type: integer, description: Lines on the statement.}
        matched: {type: integer, description: "The lines of the day, or of a bank's file, that are booked, by this run or an earlier one."}
        breaks: {type: integer, description: "The open breaks of the day, or of all days of a bank's file."}
        actor: {type: string, description: "Who asked for it: the ID of an operator or a key, `command-line`, or `system` for the schedule."}
        confirm_replacement: {type: boolean}
        effect: {allOf: [{$ref: "#/components/schemas/ReconciliationEffect"}], description: "Of a run that is `proposed`, or that books an approved one.", x-go-type-skip-optional-pointer: false}
        approval: {type: string, x-go-type: id.Approval, description: The proposal that it has made or carries out.}
        failure_detail: {type: string}
        workflow_url: {type: string}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
        created_at: {$ref: "#/components/schemas/Time"}
        finished_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
    BreakKind:
      type: string
      enum: [missing_in_statement, missing_in_platform, amount_mismatch, fee_mismatch, status_mismatch, duplicate_line, ledger_mismatch, balance_mismatch, negative_suspense, broken_seal]
    BreakStatus: {type: string, enum: [open, resolved]}
    Break:
      type: object
      required: [id, kind, status, channel, date, age_days, expected, actual, detail, remedies, notes, created_at, version]
      properties:
        id: {type: string, x-go-type: id.Break}
        kind: {$ref: "#/components/schemas/BreakKind"}
        status: {$ref: "#/components/schemas/BreakStatus"}
        channel: {type: string}
        date: {type: string, description: The day that it concerns.}
        order: {$ref: "#/components/schemas/OrderID"}
        order_no: {type: string, x-go-type: id.OrderNo}
        channel_ref: {type: string, description: "Of the statement line that it is about, if it is about one."}
        expected: {type: [string, "null"], description: "Our amount or status; null where we have none.", x-go-type-skip-optional-pointer: false}
        actual: {type: [string, "null"], description: "The amount or status found; null where there is none.", x-go-type-skip-optional-pointer: false}
        currency: {allOf: [{$ref: "#/components/schemas/Currency"}], description: Of `expected`.}
        actual_currency: {allOf: [{$ref: "#/components/schemas/Currency"}], description: Of `actual`.}
        detail: {type: string}
        payer: {allOf: [{$ref: "#/components/schemas/Counterparty"}], description: "Of a bank's credit. Only reading and listing breaks give it.", x-go-type-skip-optional-pointer: false}
        payee: {allOf: [{$ref: "#/components/schemas/Counterparty"}], description: "Of a bank's debit. Only reading and listing breaks give it.", x-go-type-skip-optional-pointer: false}
        text: {type: string, description: "Of a bank's line. Only reading and listing breaks give it."}
        suggestions: {type: array, maxItems: 5, x-omitempty: true, description: "The open payments that a bank's credit may be for, the best first. Only reading one break gives them.", items: {$ref: "#/components/schemas/Suggestion"}}
        age_days: {type: integer, description: "Days from its date until today in UTC, or until it was resolved."}
        assignee: {type: string, x-go-type: id.Operator}
        notes: {type: array, items: {$ref: "#/components/schemas/BreakNote"}}
        remedies: {type: array, description: How it can be resolved. Empty once it is., items: {$ref: "#/components/schemas/Remedy"}}
        reopenable: {type: boolean, description: "True if it was dismissed, and nothing has explained it since."}
        resolution: {allOf: [{$ref: "#/components/schemas/Resolution"}], description: Absent if it closed by itself., x-go-type-skip-optional-pointer: false}
        created_at: {$ref: "#/components/schemas/Time"}
        resolved_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
        version: {type: integer, description: "Rises when its status, figures or assignee change."}
    Counterparty:
      type: object
      description: Who is on the other side of a bank's line, as far as the bank tells.
      properties:
        name: {type: string}
        account: {type: string, description: Masked.}
    Suggestion:
      type: object
      required: [order, amount, currency, reasons]
      properties:
        order: {$ref: "#/components/schemas/OrderID"}
        amount: {type: string}
        currency: {$ref: "#/components/schemas/Currency"}
        reference: {$ref: "#/components/schemas/Reference"}
        reasons: {type: array, description: What the line and the payment have in common., items: {$ref: "#/components/schemas/SuggestionReason"}}
    SuggestionReason: {type: string, enum: [amount, name, similar_number, reference, similar_reference]}
    BreakPatch:
      type: object
      additionalProperties: false
      required: [assignee]
      properties:
        assignee: {type: string, x-go-type: "*id.Operator", description: "An operator's ID, or an empty string for nobody."}
        version: {$ref: "#/components/schemas/SeenVersion"}
    NewBreakNote:
      type: object
      additionalProperties: false
      required: [text]
      properties:
        text: {$ref: "#/components/schemas/Description"}
    BreakNote:
      type: object
      required: [author, text, created_at]
      properties:
        author: {type: string, description: The ID of an operator or a key.}
        text: {$ref: "#/components/schemas/Description"}
        created_at: {$ref: "#/components/schemas/Time"}
    Remedy:
      type: string
      description: |
        `match` gives the line to another order, `accept` books the channel's figure, `write_off` books it at our own cost,
        and `dismiss` closes the break with no entries. Where a payment's money is in suspense, `refund` sends it back,
        and `accept` gives it to the payees, so that the payment is `paid` with that `amount`.
      enum: [match, accept, write_off, refund, dismiss]
    BreakResolution:
      type: object
      additionalProperties: false
      required: [break, remedy]
      properties:
        break: {type: string, x-go-type: id.Break}
        remedy: {$ref: "#/components/schemas/Remedy"}
        order: {type: string, x-go-type: id.Order, description: "With `match`: the order that the line is of, by its ID, its `order_no` or its `reference`."}
        remittance: {type: string, x-go-type: id.Remittance, description: "With `match`, in place of `order`: the file that a bank's debit is for."}
        account: {allOf: [{$ref: "#/components/schemas/AccountID"}], description: "With `accept`: who gets or bears the difference. By default, the channel's `suspense`. Not for a payment's money in suspense."}
    BulkBreakResolution:
      type: object
      description: One remedy for many breaks. Either all are resolved, or none is.
      additionalProperties: false
      required: [breaks, remedy]
      properties:
        breaks: {type: array, minItems: 1, maxItems: 100, items: {$ref: "#/components/schemas/SeenBreak"}}
        remedy: {allOf: [{$ref: "#/components/schemas/Remedy"}], description: "Any but `match`, that each of the breaks has among its `remedies`."}
        account: {allOf: [{$ref: "#/components/schemas/AccountID"}], description: "With `accept`: who gets or bears the differences."}
    SeenBreak:
      type: object
      additionalProperties: false
      required: [id, version]
      properties:
        id: {type: string, x-go-type: id.Break}
        version: {type: integer, description: At which you read it. It is refused if its status or figures have changed since.}
    Resolution:
      type: object
      required: [remedy, approval, reason]
      properties:
        remedy: {$ref: "#/components/schemas/Remedy"}
        approval: {type: string, x-go-type: id.Approval}
        reason: {$ref: "#/components/schemas/Description"}
        transaction: {type: string, x-go-type: id.Transaction, description: "What it posted, if anything."}
        refund: {allOf: [{$ref: "#/components/schemas/OrderID"}], description: "With `refund`: the refund that it opened."}
        reversed_by: {type: string, x-go-type: id.Transaction, description: "What took that back, when a later statement explained the break."}

    Event:
      description: |
        Something that happened to an object. Its `type` tells what `data` is, which is the object as it stood then.
        An event that an earlier release recorded lacks the fields that have been added to its object since.
      oneOf:
        - $ref: "#/components/schemas/PaymentEvent"
        - $ref: "#/components/schemas/RefundEvent"
        - $ref: "#/components/schemas/TransferEvent"
        - $ref: "#/components/schemas/PayoutEvent"
        - $ref: "#/components/schemas/PaymentMethodEvent"
        - $ref: "#/components/schemas/CheckoutEvent"
        - $ref: "#/components/schemas/ApprovalEvent"
        - $ref: "#/components/schemas/DisputeEvent"
        - $ref: "#/components/schemas/AccountEvent"
        - $ref: "#/components/schemas/TransactionEvent"
        - $ref: "#/components/schemas/HoldEvent"
        - $ref: "#/components/schemas/ReconciliationEvent"
        - $ref: "#/components/schemas/RemittanceEvent"
        - $ref: "#/components/schemas/PayeeEvent"
        - $ref: "#/components/schemas/FeePlanEvent"
        - $ref: "#/components/schemas/SettlementPlanEvent"
        - $ref: "#/components/schemas/PayoutRunEvent"
        - $ref: "#/components/schemas/ImportEvent"
        - $ref: "#/components/schemas/DayCloseEvent"
        - $ref: "#/components/schemas/BreakEvent"
      discriminator:
        propertyName: type
        mapping:
          payment.created: "#/components/schemas/PaymentEvent"
          payment.paying: "#/components/schemas/PaymentEvent"
          payment.paid: "#/components/schemas/PaymentEvent"
          payment.settled: "#/components/schemas/PaymentEvent"
          payment.failed: "#/components/schemas/PaymentEvent"
          payment.canceled: "#/components/schemas/PaymentEvent"
          payment.updated: "#/components/schemas/PaymentEvent"
          payment.review_requested: "#/components/schemas/PaymentEvent"
          payment.challenge_requested: "#/components/schemas/PaymentEvent"
          payment.paid_late: "#/components/schemas/PaymentEvent"
          payment.needs_attention: "#/components/schemas/PaymentEvent"
          payment.unsettled: "#/components/schemas/PaymentEvent"
          payment.refunded: "#/components/schemas/PaymentEvent"
          payment.released: "#/components/schemas/PaymentEvent"
          payment.authorized: "#/components/schemas/PaymentEvent"
          payment.authorization_expiring: "#/components/schemas/PaymentEvent"
          refund.created: "#/components/schemas/RefundEvent"
          refund.paying: "#/components/schemas/RefundEvent"
          refund.paid: "#/components/schemas/RefundEvent"
          refund.settled: "#/components/schemas/RefundEvent"
          refund.failed: "#/components/schemas/RefundEvent"
          refund.canceled: "#/components/schemas/RefundEvent"
          refund.updated: "#/components/schemas/RefundEvent"
          refund.review_requested: "#/components/schemas/RefundEvent"
          refund.challenge_requested: "#/components/schemas/RefundEvent"
          refund.paid_late: "#/components/schemas/RefundEvent"
          refund.needs_attention: "#/components/schemas/RefundEvent"
          refund.unsettled: "#/components/schemas/RefundEvent"
          refund.returned: "#/components/schemas/RefundEvent"
          transfer.created: "#/components/schemas/TransferEvent"
          transfer.paying: "#/components/schemas/TransferEvent"
          transfer.paid: "#/components/schemas/TransferEvent"
          transfer.settled: "#/components/schemas/TransferEvent"
          transfer.failed: "#/components/schemas/TransferEvent"
          transfer.canceled: "#/components/schemas/TransferEvent"
          transfer.updated: "#/components/schemas/TransferEvent"
          transfer.review_requested: "#/components/schemas/TransferEvent"
          transfer.challenge_requested: "#/components/schemas/TransferEvent"
          payout.created: "#/components/schemas/PayoutEvent"
          payout.paying: "#/components/schemas/PayoutEvent"
          payout.paid: "#/components/schemas/PayoutEvent"
          payout.settled: "#/components/schemas/PayoutEvent"
          payout.failed: "#/components/schemas/PayoutEvent"
          payout.canceled: "#/components/schemas/PayoutEvent"
          payout.updated: "#/components/schemas/PayoutEvent"
          payout.review_requested: "#/components/schemas/PayoutEvent"
          payout.challenge_requested: "#/components/schemas/PayoutEvent"
          payout.paid_late: "#/components/schemas/PayoutEvent"
          payout.needs_attention: "#/components/schemas/PayoutEvent"
          payout.unsettled: "#/components/schemas/PayoutEvent"
          payout.returned: "#/components/schemas/PayoutEvent"
          payment_method.created: "#/components/schemas/PaymentMethodEvent"
          payment_method.active: "#/components/schemas/PaymentMethodEvent"
          payment_method.updated: "#/components/schemas/PaymentMethodEvent"
          payment_method.removed: "#/components/schemas/PaymentMethodEvent"
          checkout.created: "#/components/schemas/CheckoutEvent"
          checkout.completed: "#/components/schemas/CheckoutEvent"
          checkout.expired: "#/components/schemas/CheckoutEvent"
          approval.requested: "#/components/schemas/ApprovalEvent"
          approval.approved: "#/components/schemas/ApprovalEvent"
          approval.rejected: "#/components/schemas/ApprovalEvent"
          approval.withdrawn: "#/components/schemas/ApprovalEvent"
          approval.expired: "#/components/schemas/ApprovalEvent"
          approval.executed: "#/components/schemas/ApprovalEvent"
          approval.failed: "#/components/schemas/ApprovalEvent"
          dispute.opened: "#/components/schemas/DisputeEvent"
          dispute.updated: "#/components/schemas/DisputeEvent"
          dispute.evidence_due: "#/components/schemas/DisputeEvent"
          dispute.evidence_submitted: "#/components/schemas/DisputeEvent"
          dispute.response_failed: "#/components/schemas/DisputeEvent"
          dispute.won: "#/components/schemas/DisputeEvent"
          dispute.partly_won: "#/components/schemas/DisputeEvent"
          dispute.lost: "#/components/schemas/DisputeEvent"
          account.created: "#/components/schemas/AccountEvent"
          account.updated: "#/components/schemas/AccountEvent"
          account.frozen: "#/components/schemas/AccountEvent"
          account.unfrozen: "#/components/schemas/AccountEvent"
          account.closed: "#/components/schemas/AccountEvent"
          account.low_balance: "#/components/schemas/AccountEvent"
          account.top_up_skipped: "#/components/schemas/AccountEvent"
          account.expired: "#/components/schemas/AccountEvent"
          transaction.posted: "#/components/schemas/TransactionEvent"
          hold.held: "#/components/schemas/HoldEvent"
          hold.captured: "#/components/schemas/HoldEvent"
          hold.released: "#/components/schemas/HoldEvent"
          hold.expired: "#/components/schemas/HoldEvent"
          reconciliation.completed: "#/components/schemas/ReconciliationEvent"
          reconciliation.failed: "#/components/schemas/ReconciliationEvent"
          remittance.created: "#/components/schemas/RemittanceEvent"
          remittance.handed_over: "#/components/schemas/RemittanceEvent"
          remittance.accepted: "#/components/schemas/RemittanceEvent"
          remittance.voided: "#/components/schemas/RemittanceEvent"
          payee.created: "#/components/schemas/PayeeEvent"
          payee.updated: "#/components/schemas/PayeeEvent"
          payee.blocked: "#/components/schemas/PayeeEvent"
          payee.removed: "#/components/schemas/PayeeEvent"
          fee_plan.created: "#/components/schemas/FeePlanEvent"
          fee_plan.updated: "#/components/schemas/FeePlanEvent"
          settlement_plan.created: "#/components/schemas/SettlementPlanEvent"
          settlement_plan.updated: "#/components/schemas/SettlementPlanEvent"
          payout_run.completed: "#/components/schemas/PayoutRunEvent"
          payout_run.failed: "#/components/schemas/PayoutRunEvent"
          import.completed: "#/components/schemas/ImportEvent"
          import.superseded: "#/components/schemas/ImportEvent"
          import.abandoned: "#/components/schemas/ImportEvent"
          close.completed: "#/components/schemas/DayCloseEvent"
          close.failed: "#/components/schemas/DayCloseEvent"
          break.opened: "#/components/schemas/BreakEvent"
          break.resolved: "#/components/schemas/BreakEvent"
          break.reopened: "#/components/schemas/BreakEvent"
    EventType:
      type: string
      x-go-type: string
      description: An object and what happened to it. New values may appear.
      enum:
        [payment.created, payment.paying, payment.paid, payment.settled, payment.failed, payment.canceled,
         payment.updated, payment.review_requested, payment.challenge_requested, payment.paid_late,
         payment.needs_attention, payment.unsettled, payment.refunded, payment.released, payment.authorized,
         payment.authorization_expiring, refund.created, refund.paying, refund.paid, refund.settled, refund.failed,
         refund.canceled, refund.updated, refund.review_requested, refund.challenge_requested, refund.paid_late,
         refund.needs_attention, refund.unsettled, refund.returned, transfer.created, transfer.paying, transfer.paid,
         transfer.settled, transfer.failed, transfer.canceled, transfer.updated, transfer.review_requested,
         transfer.challenge_requested, payout.created, payout.paying, payout.paid, payout.settled, payout.failed,
         payout.canceled, payout.updated, payout.review_requested, payout.challenge_requested, payout.paid_late,
         payout.needs_attention, payout.unsettled, payout.returned, payment_method.created, payment_method.active,
         payment_method.updated, payment_method.removed, checkout.created, checkout.completed, checkout.expired,
         approval.requested, approval.approved, approval.rejected, approval.withdrawn, approval.expired,
         approval.executed, approval.failed, dispute.opened, dispute.updated, dispute.evidence_due,
         dispute.evidence_submitted, dispute.response_failed, dispute.won, dispute.partly_won, dispute.lost,
         account.created, account.updated, account.frozen, account.unfrozen, account.closed, account.low_balance,
         account.top_up_skipped, account.expired, transaction.posted, hold.held, hold.captured, hold.released,
         hold.expired, reconciliation.completed, reconciliation.failed, remittance.created, remittance.handed_over,
         remittance.accepted, remittance.voided, payee.created, payee.updated, payee.blocked, payee.removed,
         fee_plan.created, fee_plan.updated, settlement_plan.created, settlement_plan.updated, payout_run.completed,
         payout_run.failed, import.completed, import.superseded, import.abandoned,
         close.completed, close.failed, break.opened, break.resolved, break.reopened]
    EventBase:
      type: object
      description: What every event has.
      required: [id, type, version, created_at]
      properties:
        id: {type: string, x-go-type: id.Event}
        type: {$ref: "#/components/schemas/EventType"}
        version: {type: integer, description: "The object's version. Of two events about one object, the higher is the later."}
        created_at: {$ref: "#/components/schemas/Time"}
    PaymentEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum:
                [payment.created, payment.paying, payment.paid, payment.settled, payment.failed, payment.canceled,
                 payment.updated, payment.review_requested, payment.challenge_requested, payment.paid_late,
                 payment.needs_attention, payment.unsettled, payment.refunded, payment.released, payment.authorized,
                 payment.authorization_expiring]
            data: {$ref: "#/components/schemas/Payment"}
    RefundEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum:
                [refund.created, refund.paying, refund.paid, refund.settled, refund.failed, refund.canceled,
                 refund.updated, refund.review_requested, refund.challenge_requested, refund.paid_late,
                 refund.needs_attention, refund.unsettled, refund.returned]
            data: {$ref: "#/components/schemas/Refund"}
    TransferEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum:
                [transfer.created, transfer.paying, transfer.paid, transfer.settled, transfer.failed, transfer.canceled,
                 transfer.updated, transfer.review_requested, transfer.challenge_requested]
            data: {$ref: "#/components/schemas/Transfer"}
    PayoutEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum:
                [payout.created, payout.paying, payout.paid, payout.settled, payout.failed, payout.canceled,
                 payout.updated, payout.review_requested, payout.challenge_requested, payout.paid_late,
                 payout.needs_attention, payout.unsettled, payout.returned]
            data: {$ref: "#/components/schemas/Payout"}
    PaymentMethodEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum: [payment_method.created, payment_method.active, payment_method.updated, payment_method.removed]
            data: {$ref: "#/components/schemas/PaymentMethod"}
    CheckoutEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum: [checkout.created, checkout.completed, checkout.expired]
            data: {$ref: "#/components/schemas/Checkout"}
    ApprovalEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum:
                [approval.requested, approval.approved, approval.rejected, approval.withdrawn, approval.expired,
                 approval.executed, approval.failed]
            data: {$ref: "#/components/schemas/Approval"}
    DisputeEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum:
                [dispute.opened, dispute.updated, dispute.evidence_due, dispute.evidence_submitted,
                 dispute.response_failed, dispute.won, dispute.partly_won, dispute.lost]
            data: {$ref: "#/components/schemas/Dispute"}
    AccountEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum:
                [account.created, account.updated, account.frozen, account.unfrozen, account.closed,
                 account.low_balance, account.top_up_skipped, account.expired]
            data: {$ref: "#/components/schemas/Account"}
    TransactionEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum: [transaction.posted]
            data: {$ref: "#/components/schemas/Transaction"}
    HoldEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum: [hold.held, hold.captured, hold.released, hold.expired]
            data: {$ref: "#/components/schemas/Hold"}
    ReconciliationEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum: [reconciliation.completed, reconciliation.failed]
            data: {$ref: "#/components/schemas/Reconciliation"}
    RemittanceEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum: [remittance.created, remittance.handed_over, remittance.accepted, remittance.voided]
            data: {$ref: "#/components/schemas/Remittance"}
    PayeeEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum: [payee.created, payee.updated, payee.blocked, payee.removed]
            data: {$ref: "#/components/schemas/Payee"}
    FeePlanEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum: [fee_plan.created, fee_plan.updated]
            data: {$ref: "#/components/schemas/FeePlan"}
    SettlementPlanEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum: [settlement_plan.created, settlement_plan.updated]
            data: {$ref: "#/components/schemas/SettlementPlan"}
    PayoutRunEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum: [payout_run.completed, payout_run.failed]
            data: {$ref: "#/components/schemas/PayoutRun"}
    ImportEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum: [import.completed, import.superseded, import.abandoned]
            data: {$ref: "#/components/schemas/Import"}
    DayCloseEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum: [close.completed, close.failed]
            data: {$ref: "#/components/schemas/DayClose"}
    BreakEvent:
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties:
            type:
              type: string
              enum: [break.opened, break.resolved, break.reopened]
            data: {$ref: "#/components/schemas/Break"}

    DestinationID: {type: string, x-go-type: id.Destination, pattern: "^(whe|trn)_[0-9a-z]{26}$", description: A webhook endpoint or a transport.}
    DestinationStatus: {type: string, enum: [enabled, paused, deleted], description: "While it is paused, its deliveries wait."}
    Medium: {type: string, enum: [webhook, email, sms, push]}
    DeliveryPolicy:
      type: object
      description: Each worker counts for itself.
      required: [concurrency, timeout, breaker_failures, breaker_cooldown]
      properties:
        concurrency: {type: integer, description: The most attempts at once. Any above 8 are earned by prompt answers.}
        timeout: {type: integer, description: Seconds for one attempt.}
        breaker_failures: {type: integer, description: Failures in a row that open the circuit.}
        breaker_cooldown: {type: integer, description: Seconds until an open circuit tries one delivery.}
    DeliveryPolicyPatch:
      type: object
      additionalProperties: false
      properties:
        concurrency: {type: integer, minimum: 1, maximum: 1024, x-go-type-skip-optional-pointer: false}
        timeout: {type: integer, minimum: 1, maximum: 60, x-go-type-skip-optional-pointer: false}
        breaker_failures: {type: integer, minimum: 1, maximum: 1000, x-go-type-skip-optional-pointer: false}
        breaker_cooldown: {type: integer, minimum: 1, maximum: 3600, x-go-type-skip-optional-pointer: false}
    EventFilter:
      type: array
      maxItems: 100
      description: "Types such as `payment.paid`, `payment.*` or `*.failed`. Each must fit a type that exists. None means every event."
      items: {type: string, maxLength: 100}
    NewWebhookEndpoint:
      type: object
      additionalProperties: false
      required: [url]
      properties:
        url: {type: string, maxLength: 2000}
        events: {$ref: "#/components/schemas/EventFilter"}
        policy: {$ref: "#/components/schemas/DeliveryPolicyPatch"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
    WebhookEndpointPatch:
      type: object
      additionalProperties: false
      description: A field that is given replaces the stored one.
      properties:
        url: {type: string, maxLength: 2000, x-go-type-skip-optional-pointer: false}
        events: {allOf: [{$ref: "#/components/schemas/EventFilter"}], x-go-type: "*EventFilter"}
        status: {type: string, enum: [enabled, paused], x-go-type: DestinationStatus, x-go-type-skip-optional-pointer: false}
        policy: {$ref: "#/components/schemas/DeliveryPolicyPatch"}
        description: {type: string, maxLength: 1000, x-go-type-skip-optional-pointer: false}
        metadata: {$ref: "#/components/schemas/Pairs"}
        reason: {$ref: "#/components/schemas/Description"}
        version: {$ref: "#/components/schemas/SeenVersion"}
    SecretRotation:
      type: object
      additionalProperties: false
      properties:
        overlap: {type: integer, minimum: 0, maximum: 604800, description: "Seconds for which earlier secrets sign too. By default 86400, which is a day.", x-go-type-skip-optional-pointer: false}
        reason: {$ref: "#/components/schemas/Description"}
    WebhookEndpoint:
      type: object
      required: [id, url, events, status, policy, circuit_open_until, metadata, created_at, version]
      properties:
        id: {$ref: "#/components/schemas/DestinationID"}
        url: {type: string}
        events: {$ref: "#/components/schemas/EventFilter"}
        status: {$ref: "#/components/schemas/DestinationStatus"}
        secret: {type: string, description: Only in the replies to creating and rotating.}
        policy: {$ref: "#/components/schemas/DeliveryPolicy"}
        circuit_open_until: {type: [string, "null"], format: date-time, x-go-type-skip-optional-pointer: false}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
        created_at: {$ref: "#/components/schemas/Time"}
        version: {type: integer, description: Rises with each edit.}
    TransportPatch:
      type: object
      additionalProperties: false
      properties:
        status: {type: string, enum: [enabled, paused], x-go-type: DestinationStatus, x-go-type-skip-optional-pointer: false}
        policy: {$ref: "#/components/schemas/DeliveryPolicyPatch"}
        reason: {$ref: "#/components/schemas/Description"}
        version: {$ref: "#/components/schemas/SeenVersion"}
    Transport:
      type: object
      required: [id, medium, status, configured, policy, circuit_open_until, created_at, version]
      properties:
        id: {$ref: "#/components/schemas/DestinationID"}
        medium: {$ref: "#/components/schemas/Medium"}
        status: {$ref: "#/components/schemas/DestinationStatus"}
        configured: {type: boolean, description: False once it has been taken out of the configuration.}
        policy: {$ref: "#/components/schemas/DeliveryPolicy"}
        circuit_open_until: {type: [string, "null"], format: date-time, x-go-type-skip-optional-pointer: false}
        created_at: {$ref: "#/components/schemas/Time"}
        version: {type: integer, description: Rises with each edit.}
    NoticeTemplatePatch:
      type: object
      additionalProperties: false
      description: A text that is given replaces the stored one, and an empty one restores the built-in wording.
      properties:
        enabled: {type: boolean, x-go-type-skip-optional-pointer: false}
        subject: {type: string, maxLength: 255, x-go-type-skip-optional-pointer: false}
        body: {type: string, maxLength: 2000, x-go-type-skip-optional-pointer: false}
        reason: {$ref: "#/components/schemas/Description"}
        version: {$ref: "#/components/schemas/SeenVersion"}
    NoticeName:
      type: string
      x-go-type: string
      enum:
        [balance_changed, order_paid, order_failed, order_canceled, order_returned, order_stuck, review_requested,
         approval_requested, break_opened, reconciliation_failed, close_failed, dispute_opened, dispute_closed,
         dispute_evidence_due, dispute_response_failed, dispute_updated]
    NoticeTemplate:
      type: object
      required: [id, transport, notice, enabled, subject, body, variables, created_at, version]
      properties:
        id: {type: string, x-go-type: id.Template}
        transport: {$ref: "#/components/schemas/DestinationID"}
        notice: {$ref: "#/components/schemas/NoticeName"}
        enabled: {type: boolean}
        subject: {type: string}
        body: {type: string}
        variables: {type: array, items: {type: string}, description: "What the texts may name, as in `{{amount}}`."}
        created_at: {$ref: "#/components/schemas/Time"}
        version: {type: integer, description: Rises with each edit.}
    DeliveryStatus: {type: string, enum: [pending, delivered, dead]}
    Delivery:
      type: object
      required: [id, destination, medium, event, type, status, attempts, next_attempt_at, delivered_at, created_at]
      properties:
        id: {type: string, x-go-type: id.Delivery}
        destination: {$ref: "#/components/schemas/DestinationID"}
        medium: {$ref: "#/components/schemas/Medium"}
        event: {type: string, x-go-type: id.Event}
        type: {$ref: "#/components/schemas/EventType"}
        to: {type: string, description: "A notice's address, phone number or push token."}
        subject: {type: string, description: A notice's subject.}
        body: {type: string, description: A notice's text. A webhook's body is its event.}
        status: {$ref: "#/components/schemas/DeliveryStatus"}
        attempts: {type: integer}
        last_error: {type: string}
        next_attempt_at: {type: [string, "null"], format: date-time, x-go-type-skip-optional-pointer: false}
        delivered_at: {type: [string, "null"], format: date-time, x-go-type-skip-optional-pointer: false}
        created_at: {$ref: "#/components/schemas/Time"}
    AttemptOutcome:
      type: string
      description: "`unknown` while it is under way, and for good if its worker died."
      enum: [unknown, delivered, failed]
    DeliveryAttempt:
      type: object
      required: [id, delivery, number, outcome, finished_at, created_at]
      properties:
        id: {type: string, x-go-type: id.Attempt}
        delivery: {type: string, x-go-type: id.Delivery}
        number: {type: integer}
        outcome: {$ref: "#/components/schemas/AttemptOutcome"}
        response_code: {type: integer, description: "The HTTP status or SMTP code, if there was an answer."}
        error: {type: string}
        finished_at: {type: [string, "null"], format: date-time, x-go-type-skip-optional-pointer: false}
        created_at: {$ref: "#/components/schemas/Time"}
    Resend:
      type: object
      additionalProperties: false
      description: Which dead letters to send again. With no filter, all of them.
      properties:
        failed: {type: boolean, description: Also the deliveries that have failed and wait for a retry.}
        destination: {$ref: "#/components/schemas/DestinationID"}
        type: {$ref: "#/components/schemas/EventType"}
        since: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
        before: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
        reason: {$ref: "#/components/schemas/Description"}
    Resent:
      type: object
      required: [resent, has_more]
      properties:
        resent: {type: integer}
        has_more: {type: boolean, description: Whether the limit left some for another call.}

    DayCloseStatus: {type: string, enum: [running, completed, failed]}
    DayCloseStep: {type: string, description: "Where a close stands, or where it failed.", enum: [awaiting_postings, verifying, sealing, done]}
    NewDayClose:
      type: object
      additionalProperties: false
      required: [date]
      properties:
        date: {type: string, description: The last day to close., example: "2026-03-31"}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
    DayClose:
      type: object
      required: [id, date, status, step, days, days_closed, checks, violations, actor, workflow_url, metadata, created_at]
      properties:
        id: {type: string, x-go-type: id.Close}
        date: {type: string}
        first_date: {type: string, description: "The earliest day that it closes. Known once postings in flight have ended."}
        status: {$ref: "#/components/schemas/DayCloseStatus"}
        step: {$ref: "#/components/schemas/DayCloseStep"}
        days: {type: integer, description: "How many days it has to close, or 0 until that is known."}
        days_closed: {type: integer}
        checks: {type: integer, description: "How many rules were checked."}
        violations: {type: array, items: {type: string}, description: The first 100 that were found.}
        failure_detail: {type: string}
        hash: {type: string, description: "The hash of `date`, once this close has sealed it."}
        actor: {type: string}
        workflow_url: {type: string}
        description: {$ref: "#/components/schemas/Description"}
        metadata: {$ref: "#/components/schemas/Pairs"}
        created_at: {$ref: "#/components/schemas/Time"}
        finished_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
    ClosedDay:
      type: object
      required: [date, close, closed_at, transactions, digest, hash]
      properties:
        date: {type: string}
        close: {type: string, x-go-type: id.Close}
        closed_at: {$ref: "#/components/schemas/Time"}
        transactions: {type: integer, format: int64}
        digest: {type: string, description: "SHA-256 over the day's transactions and entries."}
        previous_hash: {type: string, description: "Absent on the first closed day."}
        hash: {type: string, description: "SHA-256 over the fields above and the report."}
        signature: {type: string, description: "Ed25519, in base64, over the tenant, the date and `hash`. Absent while the installation has no seal key."}
        signed_by: {type: string, description: "The `id` of the seal key."}
        report: {allOf: [{$ref: "#/components/schemas/DayReport"}], x-go-type: "*DayReport", description: Left out of lists.}
    SealKey:
      type: object
      description: The public half of the key that signs the installation's seals.
      required: [id, algorithm, public_key, created_at]
      properties:
        id: {type: string, description: "SHA-256 of the key's 32 bytes, in hex."}
        algorithm: {type: string, enum: [ed25519], x-go-type: string}
        public_key: {type: string, description: In PEM.}
        created_at: {$ref: "#/components/schemas/Time"}
    DayReport:
      type: object
      required: [trial_balance, roll_forward, coverage, debtors, open_breaks]
      properties:
        trial_balance: {$ref: "#/components/schemas/TrialBalance"}
        roll_forward: {type: array, items: {$ref: "#/components/schemas/RollForward"}}
        coverage: {type: array, items: {$ref: "#/components/schemas/Coverage"}}
        debtors: {type: array, items: {$ref: "#/components/schemas/Debtor"}, description: "The 100 largest in each currency."}
        open_breaks: {type: array, items: {$ref: "#/components/schemas/BreakAges"}}
    TrialBalance:
      type: object
      description: A debit balance is positive, and a credit balance negative.
      required: [from, to, closed, rows, totals]
      properties:
        from: {type: string}
        to: {type: string}
        closed: {type: boolean, description: "Whether every day of the period is closed."}
        rows: {type: array, items: {$ref: "#/components/schemas/TrialBalanceRow"}}
        totals: {type: array, items: {$ref: "#/components/schemas/TrialBalanceTotal"}}
    TrialBalanceRow:
      type: object
      required: [currency, gl_code, type, opening, debits, credits, closing]
      properties:
        currency: {$ref: "#/components/schemas/Currency"}
        gl_code: {type: string}
        other_codes: {type: boolean, x-omitzero: true, description: "The row sums the codes after the first 10,000."}
        type: {$ref: "#/components/schemas/AccountType"}
        opening: {$ref: "#/components/schemas/Amount"}
        debits: {$ref: "#/components/schemas/Amount"}
        credits: {$ref: "#/components/schemas/Amount"}
        closing: {$ref: "#/components/schemas/Amount"}
        more_accounts: {type: boolean, x-omitzero: true, description: "There may be more than `accounts` has."}
        accounts: {type: array, maxItems: 4, description: "Accounts with this currency, type and code that have entries. A day's report names none.", items: {$ref: "#/components/schemas/NamedAccount"}}
    NamedAccount:
      type: object
      required: [id, name]
      properties:
        id: {$ref: "#/components/schemas/AccountID"}
        name: {type: string}
    PeriodBalances:
      type: object
      required: [from, to, rows, has_more, next_cursor]
      properties:
        from: {type: string}
        to: {type: string}
        rows: {type: array, items: {$ref: "#/components/schemas/PeriodBalance"}}
        has_more: {type: boolean}
        next_cursor: {type: [string, "null"], x-go-type-skip-optional-pointer: false}
    PeriodBalance:
      type: object
      description: A debit balance is positive, and a credit balance negative.
      required: [account, account_version, name, owner, currency, type, gl_code, opening, debits, credits, closing]
      properties:
        account: {$ref: "#/components/schemas/AccountID"}
        account_version: {type: integer, description: "The account's `version`, for a patch of its `gl_code`."}
        name: {type: string}
        owner: {type: string}
        currency: {$ref: "#/components/schemas/Currency"}
        type: {$ref: "#/components/schemas/AccountType"}
        gl_code: {type: string}
        opening: {$ref: "#/components/schemas/Amount"}
        debits: {$ref: "#/components/schemas/Amount"}
        credits: {$ref: "#/components/schemas/Amount"}
        closing: {$ref: "#/components/schemas/Amount"}
    TrialBalanceTotal:
      type: object
      required: [currency, opening, debits, credits, closing]
      properties:
        currency: {$ref: "#/components/schemas/Currency"}
        opening: {$ref: "#/components/schemas/Amount"}
        debits: {$ref: "#/components/schemas/Amount"}
        credits: {$ref: "#/components/schemas/Amount"}
        closing: {$ref: "#/components/schemas/Amount"}
    RollForward:
      type: object
      description: One of a channel's accounts over a day. Balances are on its normal side.
      required: [channel, currency, role, type, opening, debits, credits, closing, movements]
      properties:
        channel: {type: string}
        currency: {$ref: "#/components/schemas/Currency"}
        role: {$ref: "#/components/schemas/AccountRole"}
        type: {$ref: "#/components/schemas/AccountType"}
        opening: {$ref: "#/components/schemas/Amount"}
        debits: {$ref: "#/components/schemas/Amount"}
        credits: {$ref: "#/components/schemas/Amount"}
        closing: {$ref: "#/components/schemas/Amount"}
        movements: {type: array, items: {$ref: "#/components/schemas/Movement"}}
    Movement:
      type: object
      required: [type, debits, credits]
      properties:
        type: {$ref: "#/components/schemas/TransactionType"}
        debits: {$ref: "#/components/schemas/Amount"}
        credits: {$ref: "#/components/schemas/Amount"}
    Coverage:
      type: object
      required: [currency, customer_balances, bank, in_transit, at_channels, own_assets, channel_liabilities, cover, surplus, covered, overdrawn, advances, debtors]
      properties:
        currency: {$ref: "#/components/schemas/Currency"}
        customer_balances: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "Wallets above zero, with what they have on hold."}
        bank: {$ref: "#/components/schemas/Amount"}
        bank_confirmed_through: {type: string, description: "The last day, up to the report's, whose closing balance every bank in this currency has stated and the books agree with. Absent if there is none.", example: "2026-03-31"}
        in_transit: {$ref: "#/components/schemas/Amount"}
        at_channels: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "Channels' other asset accounts."}
        own_assets: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "Asset accounts that belong to no channel, less the unpaid advances that they made."}
        channel_liabilities: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "Channels' liability accounts, such as payable and suspense. Suspense below zero counts as zero."}
        cover: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "The four kinds of asset, less `channel_liabilities`."}
        surplus: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "`cover` less `customer_balances`."}
        covered: {type: boolean}
        overdrawn: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "Wallets below zero. A debt, and part of no other figure."}
        advances: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "Advances not yet repaid. A debt, and part of no other figure."}
        debtors: {type: integer, description: "How many accounts have either debt."}
    Debtor:
      type: object
      required: [account, currency, overdrawn, advances]
      properties:
        account: {$ref: "#/components/schemas/AccountID"}
        currency: {$ref: "#/components/schemas/Currency"}
        overdrawn: {$ref: "#/components/schemas/Amount"}
        advances: {$ref: "#/components/schemas/Amount"}
    OrderCheckSummary:
      type: object
      required: [id, from, to, orders, matched, total, kept, unreferenced, actor, created_at]
      properties:
        id: {type: string, x-go-type: id.OrderCheck}
        from: {type: string}
        to: {type: string}
        business_line: {type: string}
        file_name: {type: string}
        orders: {type: integer, description: The file's rows.}
        matched: {type: integer, description: Orders that have exactly the money that they should.}
        total: {type: integer, description: All findings.}
        kept: {type: integer, description: "The findings that can be listed and downloaded: the first 100,000."}
        unreferenced: {type: integer, description: "The period's payments and deductions that have no reference, and so cannot be checked."}
        actor: {type: string, description: The key or operator that made it.}
        created_at: {$ref: "#/components/schemas/Time"}
    OrderCheck:
      allOf:
        - $ref: "#/components/schemas/OrderCheckSummary"
        - type: object
          required: [findings]
          properties:
            findings: {type: array, description: The first 1000., items: {$ref: "#/components/schemas/OrderFinding"}}
    OrderFindingKind: {type: string, enum: [order_without_money, money_without_order, amount_mismatch, duplicate_order]}
    OrderFinding:
      type: object
      required: [kind, reference, currency, objects]
      properties:
        kind: {$ref: "#/components/schemas/OrderFindingKind"}
        reference: {type: string}
        row: {type: integer, description: "In the file, if it is there."}
        currency: {$ref: "#/components/schemas/Currency"}
        ordered: {type: string, description: What the file says should have been paid.}
        taken: {type: string, description: "What was, before refunds."}
        objects: {type: array, description: The first ten payments and transactions that took it., items: {type: string}}
        payment_status: {allOf: [{$ref: "#/components/schemas/OrderStatus"}], description: Of the latest payment with the reference.}
    BreakAges:
      type: object
      description: Open breaks, by the days from their date to the report's. Each counts once.
      required: [channel, kind, up_to_1_day, up_to_7_days, up_to_30_days, older, oldest]
      properties:
        channel: {type: string}
        kind: {$ref: "#/components/schemas/BreakKind"}
        up_to_1_day: {type: integer}
        up_to_7_days: {type: integer}
        up_to_30_days: {type: integer}
        older: {type: integer}
        oldest: {type: string, description: "The earliest date among them."}
    MonthEnd:
      type: object
      required: [month, from, to, verdict, summary, tasks, channels, bank_balances, uploads, closes]
      properties:
        month: {type: string, example: 2026-03}
        from: {type: string}
        to: {type: string}
        verdict: {$ref: "#/components/schemas/MonthVerdict"}
        summary: {type: string, description: "The verdict in words."}
        closed_through: {type: string, description: "The tenant's last sealed day, in whichever month."}
        tasks: {type: array, description: "What is left to do.", items: {$ref: "#/components/schemas/MonthTask"}}
        channels: {type: array, items: {$ref: "#/components/schemas/ChannelMonth"}}
        bank_balances: {type: array, items: {$ref: "#/components/schemas/BankBalance"}}
        uploads: {type: array, maxItems: 100, description: "The oldest statements that wait for someone.", items: {$ref: "#/components/schemas/WaitingUpload"}}
        closes: {type: array, description: "Those that sealed the month's days, and the latest if it is running or has failed.", items: {$ref: "#/components/schemas/MonthClose"}}
    MonthVerdict:
      type: string
      description: A month with tasks is `unfinished`, even if it is closed. One with none is `up_to_date` until it is over, then `ready` to close, and then `finished`.
      enum: [unfinished, up_to_date, ready, finished]
    MonthTask:
      type: object
      required: [kind, count, detail]
      properties:
        kind: {$ref: "#/components/schemas/MonthTaskKind"}
        channel: {type: string}
        count: {type: integer}
        detail: {type: string}
    MonthTaskKind: {type: string, enum: [reconcile_days, resolve_breaks, confirm_bank, run_uploads, mend_close]}
    ChannelMonth:
      type: object
      required: [channel, is_bank, days]
      properties:
        channel: {type: string}
        is_bank: {type: boolean}
        removed: {type: boolean, description: It is no longer in the configuration.}
        days: {type: array, items: {$ref: "#/components/schemas/ChannelDay"}}
    ChannelDay:
      type: object
      required: [date, status, open_breaks]
      properties:
        date: {type: string}
        status: {$ref: "#/components/schemas/ChannelDayStatus"}
        open_breaks: {type: integer}
        run: {type: string, x-go-type: id.Reconciliation, description: "The run that gives the day its status."}
        run_by: {type: string}
        run_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
        approval: {type: string, x-go-type: id.Approval}
        approved_by: {type: string, x-go-type: id.Operator}
    ChannelDayStatus:
      type: string
      description: A day is `not_needed` before the channel's first, or if its bank is shut, and `partial` if its statement is not known to be whole.
      enum: [reconciled, not_needed, not_over, missing, partial, running, awaiting_approval, failed]
    BankBalance:
      type: object
      description: The last closing balance that a bank has stated by the month's end, beside the books of that day.
      required: [channel, account, currency, date, books, confirmed]
      properties:
        channel: {type: string}
        account: {$ref: "#/components/schemas/AccountID"}
        currency: {$ref: "#/components/schemas/Currency"}
        date: {type: string, description: "The month's last day, if the bank has stated no balance."}
        bank: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "Absent if the bank has stated none."}
        books: {$ref: "#/components/schemas/Amount"}
        difference: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "`bank` less `books`. In a balance that is confirmed, it is what the books have on another day."}
        confirmed: {type: boolean, description: "Whether the books explain that balance, and every earlier one."}
    WaitingUpload:
      type: object
      required: [statement, channel, from, through, status, actor, created_at]
      properties:
        statement: {type: string, x-go-type: id.Statement}
        channel: {type: string}
        from: {type: string}
        through: {type: string}
        status: {$ref: "#/components/schemas/WaitingUploadStatus"}
        run: {type: string, x-go-type: id.Reconciliation}
        approval: {type: string, x-go-type: id.Approval}
        actor: {type: string}
        created_at: {$ref: "#/components/schemas/Time"}
    WaitingUploadStatus: {type: string, enum: [not_run, awaiting_approval, failed]}
    MonthClose:
      type: object
      required: [close, status, date, days, actor, created_at]
      properties:
        close: {type: string, x-go-type: id.Close}
        status: {$ref: "#/components/schemas/DayCloseStatus"}
        date: {type: string, description: "The day through which it closes."}
        days: {type: integer, description: "How many of this month's days it has sealed."}
        actor: {type: string}
        created_at: {$ref: "#/components/schemas/Time"}
    Activity:
      type: object
      required: [from, to, time_zone, rows]
      properties:
        from: {type: string}
        to: {type: string}
        time_zone: {type: string}
        rows: {type: array, items: {$ref: "#/components/schemas/ActivityRow"}}
    ActivityRow:
      type: object
      required: [currency, payments, refunds, payouts, transfers, fees]
      properties:
        period: {type: string, description: "A date, or an hour's start with its offset from UTC."}
        business_line: {type: string}
        channel: {type: string}
        currency: {$ref: "#/components/schemas/Currency"}
        payments: {$ref: "#/components/schemas/OrderTally"}
        refunds: {$ref: "#/components/schemas/OrderTally"}
        payouts: {$ref: "#/components/schemas/OrderTally"}
        transfers: {$ref: "#/components/schemas/OrderTally"}
        fees: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "What statements have charged for these orders and their disputes."}
    OrderTally:
      type: object
      required: [count, succeeded, failed, canceled, returned, pending, volume, success_rate]
      properties:
        count: {type: integer}
        succeeded: {type: integer, description: "Paid, settled or refunded."}
        failed: {type: integer}
        canceled: {type: integer}
        returned: {type: integer}
        pending: {type: integer}
        volume: {allOf: [{$ref: "#/components/schemas/Amount"}], description: "Of those that succeeded."}
        success_rate: {type: [string, "null"], example: "0.9875", description: "Those that succeeded, of all that are not pending. Null if there are none.", x-go-type-skip-optional-pointer: false}

    Rate: {type: integer, minimum: 0, maximum: 1000000, description: "Requests a second, over all API processes, with bursts of as many. 0 is no limit."}
    Limits:
      type: object
      additionalProperties: false
      properties:
        per_key: {$ref: "#/components/schemas/Rate"}
        per_account: {allOf: [{$ref: "#/components/schemas/Rate"}], description: For each account that a request debits.}
        per_route: {type: object, additionalProperties: {$ref: "#/components/schemas/Rate"}, description: "By `operationId`, over all of a tenant's keys."}
    TestClock:
      type: object
      required: [now, ahead]
      properties:
        now: {$ref: "#/components/schemas/Time"}
        ahead: {type: integer, format: int64, description: "How many seconds the clock is ahead of real time."}
        advance: {allOf: [{$ref: "#/components/schemas/ClockAdvance"}], x-go-type: "*ClockAdvance", description: "The latest advance, if this tenant asked for it."}
    NewClockAdvance:
      type: object
      additionalProperties: false
      description: Give either `by` or `to`.
      properties:
        by: {type: integer, format: int64, minimum: 1, maximum: 31622400, description: "Seconds, up to 366 days.", example: 259200, x-go-type-skip-optional-pointer: false}
        to: {type: string, format: date-time, description: "A time after the clock's, and within 366 days of it.", x-go-type-skip-optional-pointer: false}
    ClockAdvanceStatus: {type: string, enum: [running, completed, failed]}
    ClockAdvance:
      type: object
      required: [id, status, from, to, happened, unlisted]
      properties:
        id: {type: string, x-go-type: id.Audit, description: "The ID of its record in the audit log."}
        status: {$ref: "#/components/schemas/ClockAdvanceStatus"}
        from: {$ref: "#/components/schemas/Time"}
        to: {$ref: "#/components/schemas/Time"}
        failure_detail: {type: string, description: "Where the clock stopped, and why. It stays there."}
        happened: {type: array, items: {$ref: "#/components/schemas/Happening"}, description: "The tenant's first 1,000 events on the way, oldest first, without `transaction.posted`."}
        unlisted: {type: integer, description: "How many more events there were."}
    Happening:
      type: object
      required: [at, type, object, detail]
      properties:
        at: {$ref: "#/components/schemas/Time"}
        type: {$ref: "#/components/schemas/EventType"}
        object: {type: string, description: "The ID of what the event is about."}
        detail: {type: string, description: "Its amount, or its channel and day, for a person to read. It may be empty."}
    SwitchesPatch:
      type: object
      additionalProperties: false
      description: A field that is given replaces the stored one.
      properties:
        async_orders: {type: boolean, x-go-type-skip-optional-pointer: false}
        pause_payouts: {type: boolean, x-go-type-skip-optional-pointer: false}
        paused_channels: {type: array, maxItems: 100, items: {type: string}}
        limits: {allOf: [{$ref: "#/components/schemas/Limits"}], x-go-type: "*Limits"}
        reason: {$ref: "#/components/schemas/Description"}
        version: {$ref: "#/components/schemas/SeenVersion"}
    Switches:
      type: object
      required: [async_orders, pause_payouts, paused_channels, limits, version]
      properties:
        async_orders: {type: boolean, description: "Every order is answered as with `Prefer: respond-async`."}
        pause_payouts: {type: boolean, description: "No money leaves through a channel. Payouts and refunds wait, with their funds held."}
        paused_channels: {type: array, items: {type: string}, description: "Nothing is sent to these, and new payments through them get a 503."}
        limits: {allOf: [{$ref: "#/components/schemas/Limits"}], description: They apply where they are tighter than the configuration's.}
        version: {type: integer, description: Rises with each edit.}
    Decision: {type: string, enum: [allow, deny, review, challenge]}
    RuleMode: {type: string, enum: [live, shadow, "off"], description: "A `shadow` rule counts its hits and decides nothing."}
    RiskDimension: {type: string, enum: [account, owner, device, ip, user], description: "What history is counted by, and lists hold."}
    NewRiskRule:
      type: object
      additionalProperties: false
      required: [name, expression, decision]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        expression: {type: string, maxLength: 2000, description: "CEL, giving true or false."}
        decision: {$ref: "#/components/schemas/Decision"}
        mode: {$ref: "#/components/schemas/RuleMode"}
        wait: {type: integer, format: int64, minimum: 1, maximum: 2592000, description: "Seconds that a review or challenge may take: a day and 15 minutes by default.", x-go-type-skip-optional-pointer: false}
        description: {$ref: "#/components/schemas/Description"}
    RiskRulePatch:
      type: object
      additionalProperties: false
      properties:
        name: {type: string, x-go-type-skip-optional-pointer: false}
        expression: {type: string, x-go-type-skip-optional-pointer: false}
        decision: {$ref: "#/components/schemas/Decision"}
        mode: {$ref: "#/components/schemas/RuleMode"}
        wait: {type: [integer, "null"], format: int64, minimum: 0, maximum: 2592000, description: "Seconds that a review or challenge may take. Null or 0 restores the default.", x-go-type: Clearable, x-omitempty: true}
        description: {type: string, x-go-type-skip-optional-pointer: false}
        reason: {$ref: "#/components/schemas/Description"}
        version: {$ref: "#/components/schemas/SeenVersion"}
    RuleHits:
      type: object
      required: [last_day, last_30_days, errors]
      properties:
        last_day: {type: integer}
        last_30_days: {type: integer}
        errors: {type: integer, description: "In the last 30 days. An error counts as a hit."}
    RiskRule:
      type: object
      required: [id, version, name, expression, decision, mode, guards_ledger, actor, created_at, updated_at]
      properties:
        id: {type: string, x-go-type: id.RiskRule}
        version: {type: integer}
        name: {$ref: "#/components/schemas/Name"}
        expression: {type: string, maxLength: 2000, description: "CEL, giving true or false."}
        decision: {$ref: "#/components/schemas/Decision"}
        mode: {$ref: "#/components/schemas/RuleMode"}
        wait: {type: integer, format: int64, minimum: 1, maximum: 2592000, description: "Seconds that a review or challenge may take: a day and 15 minutes by default.", x-go-type-skip-optional-pointer: false}
        description: {$ref: "#/components/schemas/Description"}
        guards_ledger: {type: boolean, description: "Whether it applies to transactions and holds. It does unless its expression rules them out by `kind`."}
        hits: {allOf: [{$ref: "#/components/schemas/RuleHits"}], x-go-type: "*RuleHits"}
        actor: {type: string, description: "Who saved this version."}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
    NewRiskListEntry:
      type: object
      additionalProperties: false
      required: [list, by, value]
      properties:
        list: {type: string, pattern: "^[a-z][a-z0-9_]{0,62}$", description: "`block`, `allow`, or a list that a rule reads by this dimension."}
        by: {$ref: "#/components/schemas/RiskDimension"}
        value: {type: string, maxLength: 500, description: "An account must exist. An `ip` is an address or a CIDR range."}
        reason: {$ref: "#/components/schemas/Description"}
    RiskListEntry:
      type: object
      required: [id, list, by, value, unread, created_at]
      properties:
        id: {type: string, x-go-type: id.RiskListEntry}
        list: {type: string}
        by: {$ref: "#/components/schemas/RiskDimension"}
        value: {type: string}
        reason: {$ref: "#/components/schemas/Description"}
        created_at: {$ref: "#/components/schemas/Time"}
        removed_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
        unread: {type: boolean, description: "True while no live or shadow rule reads its list by its dimension, so that it has no effect."}
    NewRiskEvent:
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: {type: string, pattern: "^[a-z][a-z0-9_]{0,62}$", description: "Such as `login`. Not a kind of order, `transaction`, `hold` or `any`."}
        account: {$ref: "#/components/schemas/AccountID"}
        context: {allOf: [{$ref: "#/components/schemas/Pairs"}], description: "Its `device`, `ip` and `user` are kept."}
    RiskEvent:
      type: object
      required: [id, type, context, created_at]
      properties:
        id: {type: string, x-go-type: id.RiskEvent}
        type: {type: string}
        account: {$ref: "#/components/schemas/AccountID"}
        context: {$ref: "#/components/schemas/Pairs"}
        created_at: {$ref: "#/components/schemas/Time"}
    RiskHit:
      type: object
      required: [name, decision, mode]
      properties:
        rule: {type: string, x-go-type: id.RiskRule}
        version: {type: integer}
        name: {type: string, description: "The rule's, or `block list`."}
        decision: {$ref: "#/components/schemas/Decision"}
        mode: {$ref: "#/components/schemas/RuleMode"}
        error: {type: string, description: "Why the rule gave no answer."}
    RiskDecision:
      type: object
      required: [id, decision, revision, hits, values, created_at]
      properties:
        id: {type: string, x-go-type: id.RiskDecision}
        order: {$ref: "#/components/schemas/OrderID"}
        decision: {$ref: "#/components/schemas/Decision"}
        revision: {type: integer, format: int64, description: "Counts the changes to the tenant's rules and lists."}
        hits: {type: array, items: {$ref: "#/components/schemas/RiskHit"}}
        values: {type: object, additionalProperties: true, x-go-type: jsontext.Value, description: "The variables that the rules saw, with what they counted under `measures` and looked up under `listed`."}
        created_at: {$ref: "#/components/schemas/Time"}
    NewBacktest:
      type: object
      additionalProperties: false
      required: [expression]
      properties:
        expression: {type: string, maxLength: 2000, description: "CEL, giving true or false."}
        since: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
        before: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
        limit: {type: integer, minimum: 1, maximum: 5000, description: "Of the newest orders, and as many transactions and holds. By default 1000.", x-go-type-skip-optional-pointer: false}
    BacktestMatch:
      type: object
      required: [order, status, amount, currency, created_at]
      properties:
        order: {$ref: "#/components/schemas/OrderID"}
        status: {$ref: "#/components/schemas/OrderStatus"}
        amount: {$ref: "#/components/schemas/Amount"}
        currency: {$ref: "#/components/schemas/Currency"}
        error: {type: string}
        created_at: {$ref: "#/components/schemas/Time"}
    Backtest:
      type: object
      required: [tested, matched, matched_paid, errors, has_more, matches]
      properties:
        tested: {type: integer}
        matched: {type: integer}
        matched_paid: {type: integer, description: "Matches that were paid and never disputed: the likely false positives."}
        errors: {type: integer}
        has_more: {type: boolean, description: Whether the period has older orders.}
        matches: {type: array, items: {$ref: "#/components/schemas/BacktestMatch"}, description: "The newest 100 matches and errors."}
        ledger: {allOf: [{$ref: "#/components/schemas/LedgerBacktest"}], description: "Absent if the expression rules out transactions and holds.", x-go-type: "*LedgerBacktest"}
    LedgerBacktest:
      type: object
      description: What an expression would have matched among transactions and holds.
      required: [tested, matched, errors, has_more, matches]
      properties:
        tested: {type: integer}
        matched: {type: integer}
        errors: {type: integer}
        has_more: {type: boolean, description: Whether the period has older transactions or holds.}
        matches: {type: array, items: {$ref: "#/components/schemas/LedgerMatch"}, description: "The newest 100 matches and errors."}
    LedgerMatch:
      type: object
      required: [object, amount, currency, created_at]
      properties:
        object: {type: string, description: The ID of the transaction or hold.}
        amount: {allOf: [{$ref: "#/components/schemas/Amount"}], description: Of the posting that matched.}
        currency: {$ref: "#/components/schemas/Currency"}
        error: {type: string}
        created_at: {$ref: "#/components/schemas/Time"}
    Verdict:
      type: object
      additionalProperties: false
      required: [approve]
      properties:
        approve: {type: boolean, x-go-type: "*bool"}
        reason: {$ref: "#/components/schemas/Description"}

    Role: {type: string, enum: [viewer, operator, approver, admin], description: Each can do what those before it can.}
    ActorType: {type: string, enum: [customer, system, operator], description: "Whose doing it is: an API key's, Payloom's own, or a member of staff's."}
    NewOperator:
      type: object
      additionalProperties: false
      required: [email, role]
      properties:
        email: {$ref: "#/components/schemas/Name"}
        name: {$ref: "#/components/schemas/Name"}
        role: {$ref: "#/components/schemas/Role"}
    OperatorPatch:
      type: object
      additionalProperties: false
      properties:
        role: {$ref: "#/components/schemas/Role"}
        disabled: {type: boolean, x-go-type-skip-optional-pointer: false}
        reason: {$ref: "#/components/schemas/Description"}
        version: {$ref: "#/components/schemas/SeenVersion"}
    Operator:
      type: object
      required: [id, email, role, disabled, created_at, version, invited, second_factors]
      properties:
        id: {type: string, x-go-type: id.Operator}
        email: {$ref: "#/components/schemas/Name"}
        name: {$ref: "#/components/schemas/Name"}
        role: {$ref: "#/components/schemas/Role"}
        disabled: {type: boolean}
        created_at: {$ref: "#/components/schemas/Time"}
        version: {type: integer, description: Rises with each edit.}
        invited: {type: boolean, description: They have yet to sign in.}
        second_factors: {type: array, items: {$ref: "#/components/schemas/SecondFactor"}, description: "What they can prove themselves with after their password, oldest first."}
        awaits_factor_link: {type: boolean, description: "Their second factors were reset, and their password works only with the link that they were sent."}
    SecondFactorKind: {type: string, enum: [authenticator_app, passkey]}
    SecondFactor:
      type: object
      required: [id, kind, created_at]
      properties:
        id: {type: string, x-go-type: id.SecondFactor}
        kind: {$ref: "#/components/schemas/SecondFactorKind"}
        name: {$ref: "#/components/schemas/Name"}
        created_at: {$ref: "#/components/schemas/Time"}
    SecondFactorReset:
      type: object
      description: It removes all the operator's second factors, ends their sessions and own API keys, and sends them a link to add a new factor. They can neither propose nor approve it.
      additionalProperties: false
      required: [operator]
      properties:
        operator: {type: string, x-go-type: id.Operator}
    ApprovalKind:
      type: string
      description: |
        The payload of each: `adjustment` a NewTransaction, `refund` a NewRefund, `overdraft` an OverdraftChange, `order_failure`
        an OrderFailure, `break_resolution` a BreakResolution, `bulk_break_resolution` a BulkBreakResolution,
        `reconciliation` a ProposedRun, `remittance_void` a RemittanceVoid,
        `reversal` a ProposedReversal, `hold_capture` a ProposedHoldCapture, `hold_release` a ProposedHoldRelease,
        `payment_capture` a ProposedPaymentCapture, `escrow_release` a ProposedEscrowRelease, `top_up` a TopUpChange,
        `payout_run` a NewPayoutRun, `dispute_acceptance` a DisputeAcceptance,
        `payee` a NewPayee, `payee_change` a PayeeChange, `payee_unblock` and `payee_removal` a PayeeAction, `payee_choice` a PayeeChoice,
        `fee_plan` a NewFeePlan, `fee_plan_change` a FeePlanChange, `settlement_plan` a NewSettlementPlan,
        `settlement_plan_change` a SettlementPlanChange, `account_opening` an AccountOpening, `account_plans` an AccountPlans,
        `second_factor_reset` a SecondFactorReset, `key` a NewKey, `operator` a NewOperator, and `promotion` a Promotion.
      enum: [adjustment, reversal, hold_capture, hold_release, payment_capture, escrow_release, top_up, refund, overdraft, order_failure, break_resolution, bulk_break_resolution, reconciliation, remittance_void, dispute_acceptance, payout_run, fee_plan, fee_plan_change, settlement_plan, settlement_plan_change, account_opening, account_plans, payee, payee_change, payee_unblock, payee_removal, payee_choice, key, operator, promotion, second_factor_reset]
    ApprovalStatus: {type: string, enum: [pending, approved, executed, failed, rejected, withdrawn, expired]}
    ProposedReversal:
      type: object
      additionalProperties: false
      required: [transaction]
      properties:
        transaction: {$ref: "#/components/schemas/TransactionID"}
    ProposedHoldCapture:
      type: object
      additionalProperties: false
      description: Without `amount`, the whole hold is captured.
      required: [hold]
      properties:
        hold: {$ref: "#/components/schemas/HoldID"}
        amount: {$ref: "#/components/schemas/Decimal"}
    ProposedHoldRelease:
      type: object
      additionalProperties: false
      required: [hold]
      properties:
        hold: {$ref: "#/components/schemas/HoldID"}
    ProposedPaymentCapture:
      type: object
      additionalProperties: false
      description: Without `amount`, all that is authorized is captured. With less, each share shrinks in proportion.
      required: [payment]
      properties:
        payment: {$ref: "#/components/schemas/OrderID"}
        amount: {$ref: "#/components/schemas/Decimal"}
    ProposedEscrowRelease:
      type: object
      additionalProperties: false
      description: Without `to`, every payee's share is freed.
      required: [payment]
      properties:
        payment: {$ref: "#/components/schemas/OrderID"}
        to: {$ref: "#/components/schemas/AccountID"}
    TopUpChange:
      type: object
      additionalProperties: false
      required: [account, low_balance, top_up]
      properties:
        account: {$ref: "#/components/schemas/AccountID"}
        low_balance: {$ref: "#/components/schemas/Decimal"}
        top_up: {$ref: "#/components/schemas/NewTopUp"}
    RevealedDestination:
      type: object
      required: [approval, destination]
      properties:
        approval: {type: string, x-go-type: id.Approval}
        destination: {$ref: "#/components/schemas/Pairs"}
    AccountOpening:
      type: object
      additionalProperties: false
      required: [currency, type]
      properties:
        currency: {type: string}
        type: {$ref: "#/components/schemas/AccountType"}
        name: {$ref: "#/components/schemas/Name"}
        owner: {$ref: "#/components/schemas/Name"}
        gl_code: {$ref: "#/components/schemas/Name"}
        reference: {$ref: "#/components/schemas/Reference"}
        description: {$ref: "#/components/schemas/Description"}
    PayeeChange:
      type: object
      additionalProperties: false
      description: Its `destination` is kept encrypted, and the proposal shows it masked.
      required: [payee]
      properties:
        payee: {$ref: "#/components/schemas/PayeeID"}
        channel: {type: string}
        destination: {$ref: "#/components/schemas/Pairs"}
        description: {type: string, maxLength: 1000, x-go-type-skip-optional-pointer: false}
        metadata: {$ref: "#/components/schemas/Pairs"}
    PayeeAction:
      type: object
      additionalProperties: false
      required: [payee]
      properties:
        payee: {$ref: "#/components/schemas/PayeeID"}
    PayeeChoice:
      type: object
      additionalProperties: false
      required: [account]
      properties:
        account: {$ref: "#/components/schemas/AccountID"}
        payee: {allOf: [{$ref: "#/components/schemas/PayeeID"}], description: "Where payout runs are to pay the account. Without it, they pay it nowhere."}
    OverdraftChange:
      type: object
      additionalProperties: false
      required: [account, overdraft_limit]
      properties:
        account: {$ref: "#/components/schemas/AccountID"}
        overdraft_limit: {$ref: "#/components/schemas/Decimal"}
    OrderFailure:
      type: object
      additionalProperties: false
      required: [order]
      properties:
        order: {$ref: "#/components/schemas/OrderID"}
    Promotion:
      type: object
      description: It also enables an operator who is disabled.
      additionalProperties: false
      required: [operator, role]
      properties:
        operator: {type: string, x-go-type: id.Operator}
        role: {$ref: "#/components/schemas/Role"}
    ApprovalItem:
      type: object
      required: [object, summary]
      properties:
        object: {type: string, description: Its ID.}
        summary: {type: string}
    NewApproval:
      type: object
      additionalProperties: false
      required: [kind, payload, reason]
      properties:
        kind: {$ref: "#/components/schemas/ApprovalKind"}
        payload: {type: object, additionalProperties: true, x-go-type: jsontext.Value}
        reason: {$ref: "#/components/schemas/Description"}
        subject_version: {allOf: [{$ref: "#/components/schemas/SeenVersion"}], description: "The `version` at which you read the account, order, break or operator that it changes. By default, the current one."}
    Approval:
      type: object
      required: [id, kind, payload, summary, reason, status, proposer, expires_at, workflow_url, version, created_at]
      properties:
        id: {type: string, x-go-type: id.Approval}
        kind: {$ref: "#/components/schemas/ApprovalKind"}
        payload: {type: object, additionalProperties: true, x-go-type: jsontext.Value}
        summary: {type: string}
        items: {type: array, description: "What it does to each object, if it is about many.", items: {$ref: "#/components/schemas/ApprovalItem"}}
        reason: {$ref: "#/components/schemas/Description"}
        status: {$ref: "#/components/schemas/ApprovalStatus"}
        proposer: {type: string, x-go-type: id.Operator}
        decider: {type: string, x-go-type: id.Operator}
        decision_reason: {$ref: "#/components/schemas/Description"}
        result: {type: string, description: "The ID of what it made or changed."}
        failure_detail: {type: string}
        expires_at: {$ref: "#/components/schemas/Time"}
        decided_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
        workflow_url: {type: string}
        version: {type: integer}
        created_at: {$ref: "#/components/schemas/Time"}
        subject_version: {type: integer, x-go-type: "*int", description: The version of what it changes when it was proposed.}
    NewKey:
      type: object
      additionalProperties: false
      required: [scopes]
      properties:
        label: {$ref: "#/components/schemas/Name"}
        scopes: {type: array, items: {$ref: "#/components/schemas/Scope"}}
        recipient: {type: string, maxLength: 255, description: "An email address. The key is then collected through an invitation, and no reply has its secret."}

    AuditRecord:
      type: object
      required: [id, type, actor, object, before, after, created_at]
      properties:
        id: {type: string, x-go-type: id.Audit}
        type: {type: string, example: account.frozen}
        actor: {type: string}
        request_id: {type: string, x-go-type: id.Request}
        object: {type: string}
        reason: {type: string}
        before: {type: [object, "null"], additionalProperties: true, x-go-type: jsontext.Value}
        after: {type: object, additionalProperties: true, x-go-type: jsontext.Value}
        created_at: {$ref: "#/components/schemas/Time"}

    Scope: {type: string, enum: [read, write, treasury, admin]}
    Key:
      type: object
      required: [id, scopes, hint, created_at]
      properties:
        id: {type: string, x-go-type: id.Key}
        label: {type: string, description: The business line that uses the key.}
        scopes: {type: array, items: {$ref: "#/components/schemas/Scope"}}
        operator: {type: string, x-go-type: id.Operator, description: "Whose own key it is. It then has that operator's role, and not `scopes`."}
        hint: {type: string, description: The key's last four characters. Empty until it has been collected.}
        secret: {type: string, description: Only in the first reply to its creation.}
        created_at: {$ref: "#/components/schemas/Time"}
        revoked_at: {type: string, format: date-time, x-go-type-skip-optional-pointer: false}
