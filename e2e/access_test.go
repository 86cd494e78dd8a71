package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/api/apitest"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
)

// operation is a route of the OpenAPI file that needs a key.
type operation struct {
	id           string
	method, path string
	scope        wire.Scope
	needsKey     bool
	filters      []string
}

func operations(t *testing.T) (all []operation) {
	spec, err := apitest.Specification()
	require.NoError(t, err)
	for path, item := range spec.Paths.Map() {
		for method, described := range item.Operations() {
			scope, guarded := described.Extensions["x-scope"].(string)
			if !guarded {
				continue
			}
			op := operation{id: described.OperationID, method: method, path: path, scope: wire.Scope(scope)}
			for _, parameter := range described.Parameters {
				op.needsKey = op.needsKey || (parameter.Value.Name == idempotencyKey && parameter.Value.Required)
				if parameter.Value.In == "query" {
					op.filters = append(op.filters, parameter.Value.Name)
				}
			}
			all = append(all, op)
		}
	}
	require.NotEmpty(t, all)
	return all
}

// exhibits is one object of each collection.
type exhibits struct {
	ids   map[string]string // by collection
	entry id.Entry
	day   string // that is closed
}

func (s *system) oneOfEach() exhibits {
	transfer := s.await(s.transfer(s.newTransfer()), "settled")
	s.place(hold(transfer.From, transfer.To, "1.00"))
	s.await(s.refund(wire.NewRefund{
		Payment: s.paid("10.00", transfer.To).ID, ChannelOptions: scenario("wrong_amount"),
	}), "paid")
	s.await(s.payOut(s.withdrawal("1.00", transfer.To, "succeed")), "paid")
	s.awaitDispute(s.pay(usd("1.00", transfer.To, "dispute_lost")), "lost")
	s.reconcile()
	shown := exhibits{ids: map[string]string{"accounts": transfer.From.String()}, entry: s.entries(transfer.From)[0].ID}
	for _, collection := range []string{
		"transactions", "holds", "payments", "refunds", "transfers", "payouts", "disputes", "statements",
		"reconciliations", "breaks", "events", "keys", "audit", "orders",
	} {
		all := s.ids("/v1/" + collection)
		require.NotEmpty(s.t, all, collection)
		shown.ids[collection] = all[0]
	}
	shown.ids["order-checks"] = ok[wire.OrderCheck](s.post("/v1/order-checks", ownOrders)).ID.String()
	shown.ids["payment-methods"] = s.saveMethod().ID.String()
	shown.ids["payees"] = s.addPayee(transfer.To).ID.String()
	shown.ids["checkouts"] = s.checkOut(s.newCheckout(transfer.To)).ID.String()
	remittance, _ := s.oneRemittance()
	shown.ids["remittances"] = remittance.ID.String()
	fee, settlement := s.onePlanOfEach(nil)
	shown.ids["fee-plans"], shown.ids["settlement-plans"] = fee.ID.String(), settlement.ID.String()
	shown.ids["imports"] = s.oneImport().String()
	run := s.onePayoutRun()
	shown.ids["payout-runs"], shown.ids["payout-preview"] = run.ID.String(), run.SettlementPlan.String()
	s.oneOfEachControl()
	for _, collection := range controlCollections {
		shown.ids[collection] = s.ids("/v1/" + collection)[0]
	}
	s.oneWebhook()
	for _, collection := range notificationCollections {
		shown.ids[collection] = s.ids("/v1/" + collection)[0]
	}
	closed := s.closeThrough(s.day.AddDays(-1))
	shown.ids["closes"], shown.day = closed.ID.String(), closed.Date
	return shown
}

func (e exhibits) pathOf(op operation) string {
	collection, _, _ := strings.Cut(strings.TrimPrefix(op.path, "/v1/"), "/{id}")
	return strings.NewReplacer("{id}", e.ids[collection], "{entry}", e.entry.String(), "{date}", e.day).Replace(op.path)
}

func TestEveryOperationIsGuarded(t *testing.T) {
	t.Parallel()
	s := start(t, withIdleTransport(t), withChannels(withBank))
	ours := s.oneOfEach()
	// A pause would keep a file back that has not been handed over.
	require.Equal(t, http.StatusOK, s.get("/v1/remittances/"+ours.ids["remittances"]+"/file").status)
	s.flip(`{"pause_payouts": true}`)
	stranger := s.newKey("other", access.AllScopes...)
	lacking := map[wire.Scope]client{}
	for _, scope := range access.AllScopes {
		lacking[scope] = s.newKey(pgtest.Tenant,
			slices.DeleteFunc(slices.Clone(access.AllScopes), func(s wire.Scope) bool { return s == scope })...)
	}

	for _, op := range operations(t) {
		t.Run(op.method+" "+op.path, func(t *testing.T) {
			call := func(key string) reply {
				return client{t: t, url: s.url, key: key}.do(op.method, ours.pathOf(op), nil, idempotencyKey, op.path)
			}
			for _, key := range []string{"", keyPrefix + "UNKNOWN"} {
				r := call(key)
				r.refused(http.StatusUnauthorized, "unauthorized")
				assert.Equal(t, "Bearer", r.header.Get("WWW-Authenticate"))
			}
			call(lacking[op.scope].key).refused(http.StatusForbidden, "forbidden")
			if op.needsKey {
				s.in(t).do(op.method, ours.pathOf(op), nil).refused(http.StatusBadRequest, "idempotency_key_missing")
			}
			if strings.HasPrefix(op.path, "/v1/test-clock") { // Only `payloom up` has one.
				s.in(t).do(op.method, op.path, `{"by": 60}`, idempotencyKey, op.path).
					refused(http.StatusNotFound, "not_found")
				return
			}
			if op.method == http.MethodGet {
				assert.Equal(t, http.StatusOK, call(s.key).status)
			}

			switch {
			case strings.Contains(op.path, "{id}") || strings.Contains(op.path, "{date}"):
				call(stranger.key).refused(http.StatusNotFound, "not_found")
			case op.path == "/v1/reports/month-end": // It names channels, and no amount unless a bank has stated one.
				assert.Contains(t, string(call(s.key).body), s.channel)
				assert.NotContains(t, string(call(stranger.key).body), s.channel)
			case isReport(op.path) && op.method == http.MethodGet:
				assert.Contains(t, string(call(s.key).body), "USD")
				assert.NotContains(t, string(call(stranger.key).body), "USD")
			// Its own key, and the making of it.
			case op.method == http.MethodGet && (op.path == "/v1/keys" || op.path == "/v1/audit"):
				assert.Len(t, listed[object](call(stranger.key)), 1)
			case op.path == "/v1/seal-key": // It is public, and that of every tenant.
				assert.Equal(t, ok[wire.SealKey](call(s.key)), ok[wire.SealKey](call(stranger.key)))
			case op.path == "/v1/switches" && op.method == http.MethodGet:
				assert.False(t, ok[wire.Switches](call(stranger.key)).PausePayouts)
			case op.method == http.MethodGet:
				assert.Empty(t, listed[object](call(stranger.key)))
			}
		})
	}
}

func TestKeysAndTenants(t *testing.T) {
	t.Parallel()
	s := start(t)

	t.Run("another tenant's objects cannot be named in a body", func(t *testing.T) {
		s := s.in(t)
		stranger := s.newKey("other", access.AllScopes...)
		ours, theirs := s.paid("10.00", s.wallet()), stranger.walletWith("10.00")
		for _, r := range []reply{
			stranger.move(ours.To, theirs, "1.00"),
			stranger.move(theirs, ours.To, "1.00"),
			stranger.post("/v1/holds", hold(ours.To, theirs, "1.00")),
			stranger.post("/v1/transfers",
				wire.NewTransfer{From: ours.To, To: theirs, Amount: "1.00", Currency: "USD"}),
			stranger.post("/v1/payments", wire.NewPayment{From: ours.To, To: theirs, Amount: "1.00", Currency: "USD"}),
			stranger.post("/v1/refunds", wire.NewRefund{Payment: ours.ID}),
			stranger.post("/v1/payouts", s.withdrawal("1.00", ours.To, "succeed")),
		} {
			r.refused(http.StatusNotFound, "not_found")
		}
		for _, r := range []reply{
			stranger.post("/v1/payments",
				wire.NewPayment{Channel: s.channel, To: theirs, Amount: "1.00", Currency: "USD"}),
			stranger.post("/v1/payments", wire.NewPayment{To: theirs, Amount: "1.00", Currency: "USD"}),
			stranger.post("/v1/payouts", s.withdrawal("1.00", theirs, "succeed")),
			stranger.post("/v1/reconciliations", wire.NewReconciliation{Channel: s.channel, Date: string(s.day)}),
		} {
			assert.Equal(t, "channel", r.refused(http.StatusBadRequest, "invalid_request").Field)
		}
		s.expectBalance(ours.To, "10.00")
	})

	t.Run("money is made only with the treasury scope", func(t *testing.T) {
		s := s.in(t)
		clerk := s.newKey(pgtest.Tenant, "read", "write")
		bank, wallet := s.openAccount(wire.NewAccount{Currency: "USD", Type: "asset"}), clerk.wallet()
		for _, r := range []reply{
			clerk.post("/v1/accounts", wire.NewAccount{Currency: "USD", Type: "asset"}),
			clerk.post("/v1/accounts", wire.NewAccount{Currency: "USD", OverdraftLimit: "1.00"}),
			clerk.do(http.MethodPatch, "/v1/accounts/"+wallet.String(), `{"overdraft_limit": "1.00"}`),
			clerk.move(bank, wallet, "1.00"),
			clerk.post("/v1/holds", hold(bank, wallet, "1.00")),
			clerk.post("/v1/transfers", wire.NewTransfer{From: bank, To: wallet, Amount: "1.00", Currency: "USD"}),
			clerk.post("/v1/refunds", wire.NewRefund{Payment: s.paid("1.00", s.wallet()).ID, ShortfallFrom: bank}),
			clerk.post("/v1/payouts",
				s.withdrawal("1.00", s.openAccount(wire.NewAccount{Currency: "USD", Type: "revenue"}), "succeed")),
			clerk.post("/v1/payments", wire.NewPayment{From: bank, To: wallet, Amount: "1.00", Currency: "USD"}),
		} {
			r.refused(http.StatusForbidden, "forbidden")
		}
		s.expectBalance(wallet, "0.00")
	})

	t.Run("no key posts to a channel's accounts", func(t *testing.T) {
		s := s.in(t)
		wallet := s.paid("10.00", s.wallet()).To
		for _, account := range listed[wire.Account](s.get("/v1/accounts?channel=" + s.channel)) {
			s.move(account.ID, wallet, "1.00").refused(http.StatusForbidden, "forbidden")
			s.move(wallet, account.ID, "1.00").refused(http.StatusForbidden, "forbidden")
		}
	})

	t.Run("a revoked key is refused", func(t *testing.T) {
		s := s.in(t)
		leaver := s.newKey(pgtest.Tenant, "read")
		assert.Equal(t, http.StatusOK, leaver.get("/v1/accounts").status)
		all := s.get("/v1/keys")
		assert.NotContains(t, string(all.body), keyPrefix)
		key := listed[wire.Key](all)[0]
		assert.True(t, strings.HasSuffix(leaver.key, key.Hint))

		assert.NotNil(t, ok[wire.Key](s.post("/v1/keys/"+key.ID.String()+"/revoke", nil)).RevokedAt)
		leaver.awaitRefusal()
	})

	t.Run("probes need no key, and wrong routes are problems", func(t *testing.T) {
		nobody := s.in(t).anonymous()
		ok[wire.Health](nobody.get("/healthz"))
		ok[wire.Health](nobody.get("/readyz"))
		nobody.get("/v1/nothing").refused(http.StatusNotFound, "not_found")
		for _, method := range []string{http.MethodDelete, http.MethodPatch, http.MethodPut} {
			nobody.do(method, "/v1/accounts", nil).refused(http.StatusMethodNotAllowed, "method_not_allowed")
		}
	})
}

func (c client) awaitRefusal() {
	c.t.Helper()
	eventually(c.t, "the key to be refused", func() (any, bool) {
		status := c.get("/v1/accounts").status
		return status, status == http.StatusUnauthorized
	})
}
