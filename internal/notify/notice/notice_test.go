package notice_test

import (
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/notify/notice"
)

func noticesOf[T any](t *testing.T, eventType string, subject T) []notice.Notice {
	data, err := json.Marshal(subject)
	require.NoError(t, err)
	return notice.CausedBy(eventType).Notices(wire.Event{Type: eventType, Data: data})
}

func TestWhatOperatorsHear(t *testing.T) {
	t.Parallel()
	for eventType, name := range map[string]notice.Name{
		"break.opened": "break_opened", "reconciliation.failed": "reconciliation_failed",
		"approval.requested":     "approval_requested",
		"payout.needs_attention": "order_stuck", "transfer.review_requested": "review_requested",
		"close.failed":         "close_failed",
		"dispute.evidence_due": "dispute_evidence_due", "dispute.response_failed": "dispute_response_failed",
		"dispute.opened": "dispute_opened", "dispute.won": "dispute_closed", "dispute.lost": "dispute_closed",
		"dispute.updated": "dispute_updated",
	} {
		assert.Equal(t, name, notice.CausedBy(eventType).Name)
		assert.True(t, notice.CausedBy(eventType).ForOperators(), eventType)
	}
	for _, eventType := range []string{
		"break.resolved", "payment.created", "payment.updated", "account.created", "reconciliation.completed",
	} {
		assert.Empty(t, notice.CausedBy(eventType).Name, eventType)
	}

	stuck := wire.Order{
		ID: "out_1", Kind: "payout", Amount: "5.00", Currency: "USD", WorkflowURL: "link",
		Attention: &wire.Attention{Detail: "no answer"},
	}
	_, body := notice.Named("order_stuck").Wording.Fill(noticesOf(t, "payout.needs_attention", stuck)[0].Values)
	assert.Equal(t, "The payout out_1 of 5.00 USD needs attention: no answer\nlink", body)
}

func TestWhichHoldersHearOfAnOrder(t *testing.T) {
	t.Parallel()
	now := time.Now()
	for _, c := range []struct {
		name, eventType string
		order           wire.Order
		hear            []id.Account
	}{
		{"both sides of a success", "transfer.paid", wire.Order{From: "a", To: "b"}, []id.Account{"a", "b"}},
		{"only the payer of a failure", "transfer.failed", wire.Order{From: "a", To: "b"}, []id.Account{"a"}},
		{"the payee, with no payer of ours", "payment.canceled", wire.Order{To: "b"}, []id.Account{"b"}},
		{"the owner of a payout", "payout.returned", wire.Order{From: "a"}, []id.Account{"a"}},
		{
			"those who bear a refund, once", "refund.failed", wire.Order{
				Kind: "refund", From: "a", Splits: []wire.Split{{To: "b"}, {To: "a"}},
			}, []id.Account{"a", "b"},
		},
		{
			"a payment's first success", "payment.paid",
			wire.Order{Kind: "payment", To: "b", PaidAt: &now, UpdatedAt: now},
			[]id.Account{"b"},
		},
		{
			"not its second, after a returned refund", "payment.paid",
			wire.Order{Kind: "payment", To: "b", PaidAt: &now, UpdatedAt: now.Add(time.Hour)},
			nil,
		},
	} {
		var hear []id.Account
		for _, told := range noticesOf(t, c.eventType, c.order) {
			hear = append(hear, told.Account)
		}
		assert.Equal(t, c.hear, hear, c.name)
	}
}

func TestATransactionTellsEachAccountItsNetChange(t *testing.T) {
	t.Parallel()
	entry := func(account id.Account, currency wire.Currency, before, after string) wire.Entry {
		return wire.Entry{Account: account, Currency: currency, BalanceBefore: before, BalanceAfter: after}
	}
	told := map[id.Account]string{}
	for _, each := range noticesOf(t, "transaction.posted", wire.Transaction{Entries: []wire.Entry{
		entry("twice", "USD", "1.00", "11.00"), entry("through", "USD", "0.00", "3.00"),
		entry("yen", "JPY", "100", "-900"),
		entry("twice", "USD", "11.00", "10.50"), entry("through", "USD", "3.00", "0.00"),
		entry("dinar", "KWD", "0.000", "1.250"),
	}}) {
		told[each.Account] = notice.Text("{{change}} {{currency}} to {{balance}}").Fill(each.Values, strings.Clone)
	}
	assert.Equal(t, map[id.Account]string{
		"twice": "+9.50 USD to 10.50", "yen": "-1000 JPY to -900", "dinar": "+1.250 KWD to 1.250",
	}, told)
}

func TestEveryKindHasSoundWordingAndBearsAnOddEvent(t *testing.T) {
	t.Parallel()
	for _, kind := range notice.Kinds {
		assert.NoError(t, (kind.Wording.Subject + kind.Wording.Body).Check(kind.Variables()), kind.Name)
		for _, data := range []string{
			``, `null`, `[]`, `{"id": 7, "entries": [{}, 7], "splits": "x", "attention": []}`,
		} {
			assert.NotPanics(t, func() { kind.Notices(wire.Event{Data: []byte(data)}) }, "%s: %s", kind.Name, data)
		}
	}
}

func TestValuesStayText(t *testing.T) {
	t.Parallel()
	wording := notice.Wording{Subject: "To\n{{ name }}", Body: "Dear {{name}},\n{{amount}}"}
	subject, body := wording.Fill(notice.Values{"name": "{{amount}}\r\nBcc: $1\u202e", "amount": "5"})
	assert.Equal(t, "To {{amount}}  Bcc: $1 ", subject)
	assert.Equal(t, "Dear {{amount}}  Bcc: $1 ,\n5", body)

	subject, body = wording.Fill(notice.Values{"name": strings.Repeat("é", 5000)})
	assert.Len(t, []rune(subject), 255)
	assert.Len(t, []rune(body), 4000)
}

func TestABadVariableIsRefused(t *testing.T) {
	t.Parallel()
	for text, says := range map[notice.Text]string{
		"{{amout}}": `"amout", which is not one of: amount`, "{{amount": "{{", "{{.Amount}}": "{{",
	} {
		assert.ErrorContains(t, text.Check([]string{"amount"}), says, text)
	}
}

func TestAPaymentIsToldOfByWhatWasCaptured(t *testing.T) {
	t.Parallel()
	payment := wire.Order{Kind: "payment", To: "b", Amount: "80.00", AmountCaptured: "50.00"}
	assert.Equal(t, "50.00", noticesOf(t, "payment.paid", payment)[0].Values["amount"])
	payment.AmountCaptured = "0.00"
	assert.Equal(t, "80.00", noticesOf(t, "payment.canceled", payment)[0].Values["amount"])
}
