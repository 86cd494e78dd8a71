package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
)

// filterCase is a list's filter, with a value that lets an object through and one that does not.
type filterCase struct{ name, matches, misses string }

// filterable makes an object of each collection, and returns each list's object and filters.
func (s *system) filterable() (objects map[string]fmt.Stringer, filters map[string][]filterCase) {
	tag, nobody := wire.Pairs{"tag": "x", "other": "y"},
		s.openAccount(wire.NewAccount{Currency: "USD", Owner: "nobody"})
	ada := s.openAccount(wire.NewAccount{Currency: "USD", Owner: "ada", Reference: "r", Metadata: tag})
	payment := s.await(s.pay(wire.NewPayment{
		Amount: "50", Currency: "USD", To: ada, ChannelOptions: scenario("succeed"), Reference: "r", Metadata: tag,
	}), "paid")
	refund := s.await(s.refund(wire.NewRefund{
		Payment: payment.ID, Amount: "2", ChannelOptions: scenario("wrong_amount"), Reference: "r", Metadata: tag,
	}), "paid")
	transfer := s.await(s.transfer(wire.NewTransfer{
		Amount: "1", Currency: "USD", From: ada, To: s.wallet(), Reference: "r", Metadata: tag,
	}), "settled")
	held := created[wire.Hold](s.post("/v1/holds",
		wire.NewHold{Amount: "1", Currency: "USD", From: ada, To: transfer.To, Reference: "r", Metadata: tag}))
	moved := created[wire.Transaction](s.post("/v1/transactions",
		wire.NewTransaction{Postings: posting(ada, transfer.To, "1").Postings, Reference: "r", Metadata: tag}))
	withdrawal := s.withdrawal("1", ada, "succeed")
	withdrawal.Reference, withdrawal.Metadata = "r", tag
	payout, dispute := s.await(s.payOut(withdrawal), "paid"),
		s.awaitDispute(s.pay(usd("1", ada, "dispute_lost")), "lost")
	run := s.awaitRun(created[wire.Reconciliation](s.post("/v1/reconciliations",
		wire.NewReconciliation{Channel: s.channel, Date: string(s.day), Metadata: tag})), "completed")
	remittance, remitted := s.oneRemittance()
	s.awaitEvents(payment)

	var (
		day       = filterCase{"date", string(s.day), string(s.day.AddDays(-1))}
		account   = filterCase{"account", ada.String(), nobody.String()}
		owner     = filterCase{"owner", "ada", "nobody"}
		reference = filterCase{"reference", "r", "R"}
		currency  = filterCase{"currency", "usd", "EUR"}
		channel   = filterCase{"channel", s.channel, "balance"}
		metadata  = filterCase{"metadata", "[tag]=x&metadata[other]=y", "[tag]=x&metadata[other]=x"}
		calm      = filterCase{"needs_attention", "false", "true"}
		noOrder   = filterCase{"order", "", refund.ID.String()}
		entries   = "/v1/accounts/" + ada.String() + "/entries"
	)
	objects = map[string]fmt.Stringer{
		"/v1/accounts": ada, "/v1/payments": payment.ID, "/v1/refunds": refund.ID, "/v1/transfers": transfer.ID,
		"/v1/payment-methods": s.saveMethod().ID,

		"/v1/payees": s.addPayee(ada).ID,
		"/v1/holds":  held.ID, "/v1/orders": refund.ID,
		"/v1/closes":  s.closeThrough(s.day.AddDays(-1)).ID,
		"/v1/payouts": payout.ID, "/v1/disputes": dispute.ID, "/v1/remittances": remittance.ID,
		"/v1/transactions": moved.ID, "/v1/reconciliations": run.ID, "/v1/statements": run.Statement,
		"/v1/breaks": s.breaks("")[0].ID, entries: s.entries(ada)[0].ID,
		"/v1/events": listed[wire.Event](s.get("/v1/events?type=payment.paid"))[0].ID,
		"/v1/keys":   id.Key(s.ids("/v1/keys")[0]),
		"/v1/audit":  listed[wire.AuditRecord](s.get("/v1/audit?type=key.created"))[0].ID,
	}
	return objects, map[string][]filterCase{
		"/v1/accounts": {
			owner, reference, currency, metadata,
			{"status", "normal", "frozen"},
			{"type", "wallet", "asset"},
			{"channel", "", s.channel},
		},
		"/v1/payments": {
			{"awaits_capture", "false", "true"},
			account, owner, reference, currency, channel, metadata, calm,
			{"status", "settled", "paid"},
		},
		"/v1/refunds": {
			account, owner, reference, currency, channel, metadata, calm,
			{"status", "paid", "failed"},
			{"payment", payment.ID.String(), transfer.ID.String()},
		},
		"/v1/orders": {
			account, owner, reference, currency, channel, metadata, calm,
			{"kind", "refund", "payment"},
			{"held_by_pause", "false", "true"},
			{"status", "paid", "failed"},
			{"review", "", "pending"},
			{"payment", payment.ID.String(), transfer.ID.String()},
		},
		"/v1/transfers": {account, owner, reference, currency, metadata, {"status", "settled", "created"}},
		"/v1/payouts": {
			account, owner, reference, currency, channel, metadata, calm, {"status", "settled", "paid"},
		},
		"/v1/disputes": {
			account, owner, currency, channel,
			{"status", "lost", "open"},
			{"awaits_evidence", "false", "true"},
			{"payment", dispute.Payment.String(), payment.ID.String()},
		},
		"/v1/payment-methods": {
			owner, channel, metadata, {"status", "active", "removed"},
		},
		"/v1/payees":       {account, channel, metadata, {"status", "active", "blocked"}},
		"/v1/closes":       {metadata, {"status", "completed", "failed"}},
		"/v1/holds":        {account, owner, reference, noOrder, metadata, {"status", "held", "captured"}},
		"/v1/transactions": {account, owner, reference, noOrder, metadata, {"type", "direct", "payment"}},
		"/v1/remittances": {
			currency, metadata,
			{"channel", remitted.Channel, s.channel},
			{"status", "ready", "voided"},
			{"order", remitted.ID.String(), payout.ID.String()},
		},
		"/v1/statements":      {channel, day},
		"/v1/reconciliations": {channel, day, metadata, {"status", "completed", "running"}},
		"/v1/breaks": {channel, day, {"status", "open", "resolved"}, {"kind", "amount_mismatch", "fee_mismatch"}, {
			"order", refund.ID.String(), payment.ID.String(),
		}, {"assignee", "", id.New[id.Operator]().String()}},
		"/v1/events": {{"type", "payment.paid", "refund.paid"}},
		"/v1/audit":  {{"type", "key.created", "key.revoked"}},
	}
}

func TestLists(t *testing.T) {
	t.Parallel()
	s := start(t, withIdleTransport(t), withChannels(withBank))
	past, future := time.Now().UTC().Add(-time.Hour).Format(time.RFC3339),
		time.Now().UTC().Add(time.Hour).Format(time.RFC3339)
	objects, filters := s.filterable()
	s.addNotificationLists(objects, filters)
	s.addControlLists(objects, filters)
	s.addPayoutRunLists(objects, filters)
	s.addImportLists(objects, filters)
	s.addCheckoutLists(objects, filters)
	s.addPlanLists(objects, filters)
	s.newKey(pgtest.Tenant, "read")

	for list, wanted := range objects {
		t.Run(strings.Split(list, "/")[strings.Count(list, "/")], func(t *testing.T) {
			s := s.in(t)
			for _, filter := range append(filters[list], filterCase{"since", past, future},
				filterCase{"before", future, past}) {
				query := list + "?" + filter.name
				if filter.name != "metadata" {
					query += "="
				}
				if filter.matches != "" {
					assert.Contains(t, s.ids(query+filter.matches), wanted.String(), query+filter.matches)
				}
				assert.NotContains(t, s.ids(query+filter.misses), wanted.String(), query+filter.misses)
			}

			whole := s.ids(list)
			assert.Equal(t, whole, s.pageThrough(list, len(whole)))
			if list != "/v1/events" { // Those are in the order of the feed.
				withoutPrefix := func(object string) string { return object[strings.Index(object, "_")+1:] }
				assert.IsDecreasing(t, slicex.Map(whole, withoutPrefix), "newest first")
			}
		})
	}

	t.Run("every filter in the OpenAPI file has a case", func(t *testing.T) {
		for _, op := range operations(t) {
			covered := append(slicex.Map(filters[op.path], func(f filterCase) string { return f.name }), "limit",
				"cursor", "sort", "since", "before")
			if op.path == "/v1/accounts/{id}/balance" { // Not a list: TestPastBalancesAndStatements has its cases.
				covered = append(covered, "at")
			}
			// Nor are these.
			if op.path == "/v1/statements/{id}/original" || op.path == "/v1/statements" &&
				op.method == http.MethodPost {
				covered = append(covered, "file", "format")
			}
			// TestAPayoutsItemsLeadToTheirStatementLines downloads these.
			if op.path == "/v1/payouts/{id}/items/export" || op.path == "/v1/accounts/{id}/seller-statement/export" {
				continue
			}
			if op.path == "/v1/remittances/{id}/orders" { // TestAFileThatTheBankNeverTookIsVoided has its cases.
				covered = append(covered, "status")
			}
			// These have no IDs, and tests of their own.
			if strings.HasPrefix(op.path, "/v1/order-checks") || op.path == "/v1/in-transit" {
				continue
			}
			if isReport(op.path) {
				covered = reportParameters
			}
			assert.Subset(t, covered, op.filters, op.path)
		}
	})
}

func (c client) pageThrough(list string, most int) (ids []string) {
	const limit = 2
	cursor := ""
	for range most {
		page := ok[wire.Page[object]](c.get(fmt.Sprintf("%s?limit=%d&cursor=%s", list, limit, cursor)))
		ids = append(ids, slicex.Map(page.Data, func(o object) string { return o.ID })...)
		if !page.HasMore {
			assert.Nil(c.t, page.NextCursor)
			break
		}
		assert.Len(c.t, page.Data, limit)
		cursor = *page.NextCursor
	}
	return ids
}
