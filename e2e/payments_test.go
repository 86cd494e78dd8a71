package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

func TestBalancePayments(t *testing.T) {
	t.Parallel()
	s := start(t)
	buyer, shop := s.wallet(), s.wallet()
	fromBalance := func(amount wire.Decimal) wire.NewPayment {
		return wire.NewPayment{Amount: amount, Currency: "USD", Channel: "balance", From: buyer, To: shop}
	}
	s.paid("50.00", buyer) // a top-up

	purchase := s.await(s.pay(fromBalance("20.00")), "settled")
	s.expectPostings(purchase, "payment")
	s.keep("payment_from_balance", s.awaitStory(purchase.ID, stepScreen, stepPost))
	assert.Equal(t, http.StatusNotFound, s.sandbox.lookUp(purchase).status)

	s.awaitFailure(s.pay(fromBalance("30.01")), "insufficient_funds")
	ok[wire.Account](s.post("/v1/accounts/"+buyer.String()+"/freeze", nil))
	s.awaitFailure(s.pay(fromBalance("1.00")), "account_frozen")
	assert.Equal(t, []string{"30.00", "20.00"}, s.balances(buyer, shop))
}

func TestSplitsAddUpToThePayment(t *testing.T) {
	t.Parallel()
	s := start(t)
	seller, courier, commission := s.wallet(), s.wallet(),
		s.openAccount(wire.NewAccount{Currency: "USD", Type: "revenue"})
	request := usd("99.99", seller, "succeed")
	request.Splits = []wire.NewSplit{{To: courier, Amount: "7.50"}, {To: commission, Percent: "12.5"}}

	payment := s.await(s.pay(request), "paid")
	assert.ElementsMatch(t, []wire.Split{
		{To: seller, Amount: "79.99"}, {To: courier, Amount: "7.50"}, {To: commission, Amount: "12.50"},
	}, payment.Splits)
	assert.Equal(t, []string{"79.99", "7.50", "12.50"}, s.balances(seller, courier, commission))
	s.expectPostings(payment, "payment")
	s.reconcileCleanly(1)
}

func TestAnUnpaidPaymentExpires(t *testing.T) {
	t.Parallel()
	s := start(t)
	aheadOfADeadline(t, func(lead time.Duration) bool {
		request := usd("10.00", s.wallet(), "manual")
		request.ExpiresIn = new(int64(lead.Seconds()))
		payment := s.await(s.pay(request), "canceled")
		assert.Equal(t, "expired", orZero(payment.FailureCode))
		assert.False(t, payment.UpdatedAt.Before(*payment.ExpiresAt))
		s.expectPostings(payment)
		if payment.ChannelRef == "" {
			return false // It expired before it was sent.
		}
		assert.Equal(t, "closed", s.sandbox.view(payment).Status)
		s.keep("payment_expired", s.awaitStory(payment.ID, stepSend, stepClose))
		return true
	})
}

func TestCancelingAPayment(t *testing.T) {
	t.Parallel()
	s := start(t)
	t.Run("closes it at the channel", func(t *testing.T) {
		s := s.in(t)
		payment := s.pay(usd("10.00", s.wallet(), "manual"))
		s.awaitStep(payment.ID, stepBuyer)
		payment = s.await(s.ask(payment, "cancel"), "canceled")

		assert.Nil(t, payment.FailureCode)
		assert.Nil(t, payment.NextAction)
		assert.Equal(t, "closed", s.sandbox.view(payment).Status)
		s.keep("payment_canceled", s.awaitStory(payment.ID, stepSend, stepBuyer, stepApply, stepClose))
		assert.Equal(t, sm.Canceled, s.ask(payment, "cancel").Status, "asking again")
	})
	t.Run("leaves it paid if the buyer was quicker", func(t *testing.T) {
		s := s.in(t)
		defer s.inbound.block(callbacks)()
		payment := s.awaitBuyer(s.pay(usd("10.00", s.wallet(), "manual")))
		s.sandbox.decide(payment, "pay")

		s.await(s.ask(payment, "cancel"), "paid")
		s.awaitTimeline(payment, "confirmed by close")
		s.expectBalance(payment.To, "10.00")
		s.post(pathOf(payment)+"/cancel", nil).refused(http.StatusConflict, "invalid_state")
	})
	t.Run("waits for as long as the channel cannot be asked", func(t *testing.T) {
		s := s.in(t)
		payment := s.awaitBuyer(s.pay(usd("10.00", s.wallet(), "manual")))
		restore := s.sandbox.block(closes)
		s.awaitTimeline(s.ask(payment, "cancel"), "close to the channel "+s.channel+": unknown")
		assert.Equal(t, sm.Paying, s.reload(payment).Status)
		restore()
		s.await(payment, "canceled")
	})
}

func TestReferenceInUse_CallbackPaidTwice(t *testing.T) {
	t.Parallel()
	s := start(t)
	request := usd("10.00", s.wallet(), "manual")
	request.Reference = "o1"
	expectTaken := func() {
		assert.Equal(t, "reference",
			s.post("/v1/payments", request).refused(http.StatusConflict, "reference_in_use").Field)
	}

	declined := s.pay(request)
	expectTaken()
	s.sandbox.decide(declined, "decline")
	s.await(declined, "failed")

	s.await(s.ask(s.pay(request), "cancel"), "canceled")

	request.ChannelOptions = scenario("succeed")
	racers := atOnce(5, func(int) reply { return s.post("/v1/payments", request, async...) })
	assert.Equal(t, map[int]int{http.StatusCreated: 1, http.StatusConflict: 4}, tally(racers))
	winner := s.await(listed[wire.Order](s.get("/v1/payments?reference=o1"))[0], "paid")
	expectTaken()
	s.expectBalance(request.To, "10.00")

	s.await(s.refund(wire.NewRefund{Payment: winner.ID, Reference: "o1"}), "paid") // Each kind has its own references.
}

func TestCreatingAnOrderWaitsUnlessAskedNotTo(t *testing.T) {
	t.Parallel()
	const longestWait = 3 * time.Second
	s := start(t, withoutWorker)
	timed := func(headers ...string) (order wire.Order, waited bool) {
		request, began := usd("10.00", s.wallet(), "succeed"), time.Now()
		order = s.pay(request, headers...)
		assert.Equal(t, sm.Created, order.Status, "nothing drives it yet")
		return order, time.Since(began) >= longestWait
	}
	var patient, hasty wire.Order
	// A busy machine can make any one call slow, or keep it from reaching Temporal, but not all of them.
	eventually(t, "a call that waits", func() (_ any, waited bool) {
		patient, waited = timed()
		return patient, waited
	})
	eventually(t, "a call that does not wait", func() (_ any, waited bool) {
		hasty, waited = timed(async...)
		return hasty, !waited
	})

	s.startWorker()
	s.await(patient, "paid")
	s.await(hasty, "paid")
	eventually(t, "a call that ends when its order rests", func() (any, bool) {
		order := s.pay(usd("10.00", patient.To, "succeed"))
		return order, order.Status == "paid"
	})
}

func TestAmountsAreExact(t *testing.T) {
	t.Parallel()
	s := start(t)
	cases := []struct{ name, currency, asked, shown, fee string }{
		{"amount/zero-decimal", "JPY", `2000`, "2000", "12"},
		{"three decimals", "KWD", `"1.25"`, "1.250", "0.008"},
		{"amount/float-truncation 1.67", "CNY", `1.67`, "1.67", "0.01"},
		{"amount/float-truncation 1.68", "CNY", `1.68`, "1.68", "0.01"},
		{"amount/float-truncation 2.68", "CNY", `2.68`, "2.68", "0.02"},
		{"amount/float-truncation 19.90", "CNY", `19.9`, "19.90", "0.12"},
		{"the smallest", "EUR", `"0.01"`, "0.01", "0.00"},
		{"the largest", "USD", `10000000000000`, "10000000000000.00", "60000000000.00"},
	}
	var payments []wire.Order
	for _, c := range cases {
		to := s.openAccount(wire.NewAccount{Currency: c.currency})
		body := `{"amount": ` + c.asked + `, "currency": "` + c.currency + `", "to": "` + to.String() +
			`", "channel_options": {"scenario": "succeed"}}`
		payments = append(payments, s.await(created[wire.Order](s.post("/v1/payments", body)), "paid"))
	}
	s.reconcileCleanly(len(cases))
	for n, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := s.in(t)
			payment := s.reload(payments[n])
			assert.Equal(t, c.shown, payment.Amount)
			assert.Equal(t, c.shown, s.sandbox.view(payment).Amount)
			assert.Equal(t, c.fee, orZero(payment.Fee))
			s.expectBalance(payment.To, c.shown)
		})
	}
	assert.Equal(t, roles{"balance": "1988", "fees": "12"}, s.channelBooks("JPY"))
	assert.Equal(t, roles{"balance": "1.242", "fees": "0.008"}, s.channelBooks("KWD"))
}
