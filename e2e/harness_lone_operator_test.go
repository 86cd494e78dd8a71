package e2e

import (
	"fmt"
	"net/http"
	"path"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

// loneWalk is one operator, and a tenant that has one of everything for them to try their hand at.
type loneWalk struct {
	*system
	ours    exhibits
	me      staff
	browser visitor
	aliases []staff // approvers whose credentials the operator has had a hand in

	password         string
	rich, poor       id.Account
	escrowed         wire.Order
	authorized       wire.Order
	inReview         []id.Order
	held, moved      string // paths
	viewer, disabled id.Operator
}

func newLoneWalk(s *system, role wire.Role) *loneWalk {
	w := &loneWalk{system: s, ours: s.oneOfEach(), rich: s.walletWith("100.00"), poor: s.wallet()}
	me := s.employ(role)
	w.me, w.browser, w.password = s.withOwnKey(me.Operator), s.signedIn(me), me.Password

	sale := usd("10.00", w.poor, "succeed")
	sale.Escrow = new(true)
	w.escrowed = s.await(s.pay(sale), "paid")
	w.authorized = s.authorize(w.poor, "succeed")
	s.reconcile() // An operator may match a channel's lines to known orders alone, so none is left to match.
	w.held = s.place(hold(w.rich, w.poor, "1.00"))
	w.moved = "/v1/transactions/" + created[wire.Transaction](s.move(w.rich, w.poor, "1.00")).ID.String()
	w.inReview = []id.Order{listed[wire.Order](s.get("/v1/transfers?review=pending"))[0].ID}
	w.viewer, w.disabled = s.employ("viewer").ID, s.employ("operator").ID
	ok[wire.Operator](s.do(http.MethodPatch, "/v1/operators/"+w.disabled.String(), `{"disabled": true}`))

	// The routes that close, revoke or disable get objects that the others do not need.
	w.ours.ids["accounts"], w.ours.ids["operators"] = s.wallet().String(), s.employ("operator").ID.String()
	w.ours.ids["keys"] = created[wire.Key](s.post("/v1/keys", wire.NewKey{Scopes: []wire.Scope{"read"}})).ID.String()
	w.ours.ids["orders"], w.ours.ids["rules"] = w.escrowed.ID.String(), w.ours.ids["risk/rules"]

	author := w.me
	if role == wire.RoleViewer {
		author = s.hire("operator")
	}
	w.ours.ids["approvals"] = author.propose("adjustment", posting(w.rich, w.poor, "1.00")).ID.String()
	w.ours.ids["statements"] = created[wire.ChannelStatement](author.post(s.uploadPath(), w.invented())).ID.String()
	if role == wire.RoleAdmin {
		alias := created[wire.Operator](w.me.post("/v1/operators",
			wire.NewOperator{Email: "alias@shop.example", Role: "viewer"}))
		s.hire("approver").approve(w.me.propose("promotion", wire.Promotion{Operator: alias.ID, Role: "approver"}))
		w.aliases = []staff{s.withOwnKey(alias)}
	}
	return w
}

// attempt is a request to a route. By default its path names the exhibit, and its body is empty.
type attempt struct {
	path string
	body any
}

func bodies(all ...any) (attempts []attempt) {
	for _, body := range all {
		attempts = append(attempts, attempt{body: body})
	}
	return attempts
}

const ownOrders = "reference,amount,currency\nA-1,5.00,USD\n"

// soundRequests has, for each route that needs a body, the ones that would do the most.
func (w *loneWalk) soundRequests() map[string][]attempt {
	bank, day := "bank-of-"+w.channel, string(w.day)
	move := fields{"from": quoted(w.rich), "to": quoted(w.poor), "amount": `"1.00"`, "currency": `"USD"`}.String()
	run := func(statement string) wire.NewReconciliation {
		return wire.NewReconciliation{
			Channel: w.channel, Date: day, Statement: id.Statement(statement), ConfirmReplacement: true,
		}
	}
	operatorPath := func(operator id.Operator) string { return "/v1/operators/" + operator.String() }
	checks := fmt.Sprintf("?from=%s&to=%s", day, day)
	sound := map[string][]attempt{
		"POST /v1/transactions": bodies(posting(w.rich, w.poor, "1.00")),
		"POST /v1/transactions/batch": bodies(
			`{"items": [{"idempotency_key": "k", "transaction": {"postings": [` + move + `]}}]}`,
		),
		"POST /v1/accounts/batch": bodies(
			`{"items": [{"idempotency_key": "k", "account": {"currency": "USD"}}]}`,
		),
		"POST /v1/transactions/{id}/reverse": {{path: w.moved + "/reverse"}},
		"POST /v1/holds":                     bodies(move),
		"POST /v1/holds/{id}/capture":        {{path: w.held + "/capture"}},
		"POST /v1/holds/{id}/release":        {{path: w.held + "/release"}},
		"POST /v1/accounts": bodies(`{"currency": "USD"}`,
			`{"currency": "USD", "overdraft_limit": "9"}`),
		"PATCH /v1/accounts/{id}":        {{"/v1/accounts/" + w.poor.String(), `{"overdraft_limit": "9"}`}},
		"POST /v1/payments":              bodies(move, usd("1.00", w.poor, "succeed")),
		"POST /v1/payments/{id}/capture": {{path: pathOf(w.authorized) + "/capture"}},
		"POST /v1/payments/{id}/release": {{path: pathOf(w.escrowed) + "/release"}},
		"POST /v1/checkouts":             bodies(w.newCheckout(w.poor)),
		"POST /v1/refunds":               bodies(wire.NewRefund{Payment: w.escrowed.ID}),
		"POST /v1/transfers":             bodies(move),
		"POST /v1/payouts":               bodies(w.withdrawal("1.00", w.rich, "succeed")),
		"POST /v1/payees":                bodies(w.newPayee(w.rich)),
		"PATCH /v1/payees/{id}":          bodies(`{"destination": {"account": "mine"}}`),
		"POST /v1/remittances":           bodies(wire.NewRemittance{Channel: bank, Currency: "USD"}),
		"POST /v1/statements":            {{w.uploadPath(), w.invented()}},
		"POST /v1/reconciliations":       bodies(run(w.ours.ids["statements"])),
		"PATCH /v1/breaks/{id}":          bodies(wire.BreakPatch{Assignee: &w.me.ID}),
		"POST /v1/breaks/{id}/notes":     bodies(`{"text": "A note"}`),
		"POST /v1/webhook-endpoints": bodies(wire.NewWebhookEndpoint{
			URL: w.sandbox.url, Events: []string{"dispute.won"},
		}),
		"POST /v1/risk/rules": bodies(
			`{"name": "All", "expression": "amount_minor > 0", "decision": "allow"}`,
		),
		"POST /v1/risk/backtests":      bodies(`{"expression": "amount_minor > 0"}`),
		"POST /v1/risk/lists":          bodies(`{"list": "allow", "by": "device", "value": "mine"}`),
		"POST /v1/risk/events":         bodies(`{"type": "login", "context": {"user": "u"}}`),
		"POST /v1/payout-runs":         bodies(fmt.Sprintf(`{"settlement_plan": %q}`, w.ours.ids["payout-preview"])),
		"POST /v1/closes":              bodies(wire.NewDayClose{Date: w.ours.day}),
		"POST /v1/order-checks":        {{"/v1/order-checks" + checks, ownOrders}},
		"POST /v1/order-checks/export": {{"/v1/order-checks/export" + checks, ownOrders}},
		"POST /v1/keys": bodies(`{"scopes": ["write"]}`,
			`{"scopes": ["admin"], "recipient": "me@shop.example"}`),
		"POST /v1/operators": bodies(`{"email": "twin@shop.example", "role": "approver"}`),
		"POST /v1/approvals": bodies(
			fmt.Sprintf(`{"kind": "refund", "payload": {"payment": %q}, "reason": "r"}`, w.escrowed.ID),
			`{"kind": "key", "payload": {"scopes": ["treasury"]}, "reason": "r"}`),
		"PATCH /v1/operators/{id}": {
			{operatorPath(w.me.ID), `{"role": "admin"}`},
			{operatorPath(w.viewer), `{"role": "approver"}`},
			{operatorPath(w.disabled), `{"disabled": false}`},
		},
	}
	sound["POST /v1/fee-plans"] = bodies(wire.NewFeePlan{Name: "Mine", Currency: "USD", To: w.revenueAccount()})
	sound["POST /v1/payment-methods"] = bodies(w.newMethod("succeed"))
	sound["POST /v1/settlement-plans"] = bodies(`{"name": "Mine"}`)
	sound["POST /v1/plan-backtests"] = bodies(`{"fee": {"percent": "1"}, "currency": "USD"}`)
	sound["PATCH /v1/accounts/{id}"] = append(sound["PATCH /v1/accounts/{id}"],
		attempt{"/v1/accounts/" + w.poor.String(), fmt.Sprintf(`{"fee_plan": %q}`, w.ours.ids["fee-plans"])})
	for _, kind := range []string{"payments", "refunds", "transfers", "payouts"} {
		sound["POST /v1/"+kind+"/{id}/review"], sound["POST /v1/"+kind+"/{id}/challenge"] = bodies(yes), bodies(yes)
	}
	return sound
}

// filling is a form as it is sent. By default its page is the exhibit's, and it has only a reason.
type filling struct {
	object string
	fields []string // names and values in turn
	file   string
}

func filled(fields ...string) []filling { return []filling{{fields: fields}} }

// soundForms has, for each form that needs more than a reason, the values that would do the most.
func (w *loneWalk) soundForms() map[string][]filling {
	day, poor, reviewed := string(w.day), w.poor.String(), w.inReview[0].String()
	rule := filled("name", "All", "expression", "amount_minor > 999999", "decision", "allow", "mode", "live")
	fee := filled("name", "Mine", "currency", "USD", "to", w.revenueAccount().String())
	settlement := filled("name", "Mine", "every", "day")
	upload := func(channel, file string) filling {
		return filling{fields: []string{"channel", channel, "date", day, "confirm_replacement", "yes"}, file: file}
	}
	return map[string][]filling{
		"/fee-plans add": fee, "/fee-plans/{id} change": fee,
		"/settlement-plans add": settlement, "/settlement-plans/{id} change": settlement,
		"/accounts/{id} plans": {{object: poor, fields: []string{"fee_plan", w.ours.ids["fee-plans"]}}},
		"/profile password": filled("current_password", w.password, "new_password", chosenPassword,
			"repeated_password", chosenPassword),
		"/orders/{id} capture":       {{object: w.authorized.ID.String(), fields: []string{"amount", "1.00"}}},
		"/holds/{id} capture":        {{object: path.Base(w.held), fields: []string{"amount", "1.00"}}},
		"/holds/{id} release":        {{object: path.Base(w.held)}},
		"/transactions/{id} reverse": {{object: path.Base(w.moved)}},
		"/payment-methods save":      filled("owner", "ada", "channel", w.channel),
		"/risk-events report":        filled("type", "login", "user", "u"),
		"/accounts/{id} low-balance": {{object: poor, fields: []string{"low_balance", "5.00"}}},
		"/accounts/{id} top-up": {{
			object: w.openAccount(wire.NewAccount{Currency: "USD", Owner: "ada"}).String(),
			fields: []string{
				"payment_method", w.saveMethod().ID.String(), "low_balance", "5", "amount", "5", "daily_cap", "5",
			},
		}},
		"/orders/{id} refund": filled("amount", "1.00"),
		"/accounts/{id} adjust": {
			{object: poor, fields: []string{"from", w.rich.String(), "to", poor, "amount", "1.00"}},
		},
		"/accounts open": {
			{fields: []string{"currency", "USD", "type", "wallet"}},
			{fields: []string{"currency", "USD", "type", "asset"}},
		},
		"/accounts/{id} close":     {{object: w.wallet().String()}},
		"/balances code":           filled("target", poor, "gl_code", "2000"),
		"/accounts/{id} overdraft": {{object: poor, fields: []string{"overdraft_limit", "9"}}},
		"/payees add":              filled("account", w.rich.String(), "channel", w.channel, "payee_details", "account: mine"),
		"/payees/{id} change":      filled("payee_details", "account: mine"),
		"/reviews approve":         filled("target", reviewed),
		"/reviews reject":          filled("target", reviewed),
		"/reconciliation download": filled("channel", w.channel, "date", day),
		"/reconciliation upload": {
			upload(w.channel, w.invented()),
			upload("bank-of-"+w.channel, w.camt("5.00", [3]string{"5.00", "CRDT", "Card Co"})),
		},
		"/statements/{id} run":         filled("confirm_replacement", "yes"),
		"/remittances remit":           filled("channel", "bank-of-"+w.channel, "currency", "USD"),
		"/breaks/{id} resolve":         filled("target", "dismiss"),
		"/resolve-breaks resolve":      filled("target", "dismiss", "seen", w.ours.ids["breaks"]+":1"),
		"/breaks/{id} note":            filled("text", "A note"),
		"/order-check check":           {{fields: []string{"from", day, "to", day}, file: ownOrders}},
		"/days close":                  filled("date", w.ours.day),
		"/rules/new save":              rule,
		"/rules/{id} save":             rule,
		"/lists add":                   filled("list", "allow", "by", "device", "value", "also mine"),
		"/lists remove":                filled("target", w.ours.ids["risk/lists"]),
		"/webhooks add":                filled("url", w.sandbox.url, "events", "dispute.won"),
		"/webhook-endpoints/{id} edit": filled("url", w.sandbox.url, "events", "dispute.won"),
		"/switches flip":               filled("target", "payouts", "position", "off"),
		"/keys issue":                  filled("scopes", "write"),
		"/keys revoke":                 filled("target", w.ours.ids["keys"]),
		"/operators add":               filled("email", "second@shop.example", "role", "admin"),
		"/operators disable":           filled("target", w.ours.ids["operators"]),
		"/operators invite":            filled("target", w.viewer.String()),
		"/operators reset-factors":     filled("target", w.viewer.String()),
		"/operators role": {
			{fields: []string{"target", w.viewer.String(), "role", "approver"}},
			{fields: []string{"target", w.disabled.String(), "role", "operator"}},
		},
	}
}
