package stripe_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func TestCheckoutIsTheDefault(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	posts := s.posts()
	payment := newPayment("", usd.Of(10_00))
	payment.Description = " Tea &\n茶=" + strings.Repeat("é", 300)
	payment.Options = wire.Pairs{
		"cancel_url": "https://shop.example/cart?a=1&b=2", "customer_email": "buyer@shop.example",
	}

	sent := s.expect(provider.Pending, s.Send, payment)
	assert.Equal(t, &wire.NextAction{
		Type: sm.ActionRedirect, URL: "https://checkout.stripe.example/c/pay/" + sent.ChannelRef,
	}, sent.NextAction)
	for name, want := range map[string]string{
		"success_url": "https://shop.example/thanks", "cancel_url": "https://shop.example/cart?a=1&b=2",
		"customer_email": "buyer@shop.example", "client_reference_id": string(payment.OrderNo),
		"line_items[0][price_data][product_data][name]": "Tea & 茶=" + strings.Repeat("é", 242),
	} {
		assert.Equal(t, want, posts()[0].Get(name), name)
	}
}

func TestPaymentIntentGivesWhatStripeJSNeeds(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.Channel = connect(t, parse(t, `{url: %q, secret_key: %q, publishable_key: pk_test_1, webhook_secrets: [whsec_1]}`,
		s.stripe.URL, s.stripe.SecretKey))
	sent := s.expect(provider.Pending, s.Send, newPayment(intent, usd.Of(10_00)))
	assert.Equal(t, sm.ActionSDK, sent.NextAction.Type)
	assert.Equal(t, "pk_test_1", sent.NextAction.Params["publishable_key"])
	assert.Contains(t, sent.NextAction.Params["client_secret"], sent.ChannelRef+"_secret_")
}

func TestAmountsAreInStripesUnits(t *testing.T) {
	t.Parallel()
	for _, each := range []struct {
		currency     money.Currency
		ours, theirs string
	}{
		{"USD", "19.90", "1990"},
		{"JPY", "2000", "2000"},
		{"UGX", "5000", "500000"},
		{"ISK", "500", "50000"},
		{"MGA", "5000.00", "5000"},
		{"HUF", "175.50", "17550"},
		{"KWD", "5.120", "5120"},
	} {
		t.Run(string(each.currency), func(t *testing.T) {
			t.Parallel()
			s := openShop(t)
			amount, err := money.ParseSigned(each.ours, each.currency)
			require.NoError(t, err)
			posts := s.posts()

			s.paid(checkout, amount)
			s.sent(provider.Succeeded, newRefund(s.paid(intent, amount), amount.Minor))
			s.sent(provider.Succeeded, newPayout(amount))

			require.Len(t, posts(), 4)
			for _, form := range posts() {
				assert.Equal(t, each.theirs, form.Get("amount")+form.Get("line_items[0][price_data][unit_amount]"))
			}
			for _, name := range []string{
				"checkout.session.completed", "payment_intent.succeeded", "refund.created", "transfer.created",
			} {
				assert.Equal(t, amount, s.heard(name).Amount, name)
			}
			assert.Equal(t, []int64{amount.Minor, amount.Minor, -amount.Minor, -amount.Minor}, s.movements())
		})
	}
}

func TestDeclinedAttemptDoesNotEndAPayment(t *testing.T) {
	t.Parallel()
	forEachMethod(t, func(t *testing.T, method string) {
		s := openShop(t)
		payment := s.sent(provider.Pending, newPayment(method, usd.Of(10_00)))
		s.stripe.Decline(payment)
		declined := s.expect(provider.Pending, s.Query, payment)
		assert.NotNil(t, declined.NextAction)
		assert.Equal(t, sm.TryLater, declined.Advice)

		require.True(t, s.stripe.Pay(payment))
		assert.Equal(t, provider.Succeeded, s.heard("payment_intent.succeeded").State)
		assert.Equal(t, map[string]provider.State{checkout: irrelevant, intent: provider.Pending}[method],
			s.heard("payment_intent.payment_failed").State)
		s.expect(provider.Succeeded, s.Query, payment)
	})
}

func TestDebitInProgressCannotBeClosed(t *testing.T) {
	t.Parallel()
	forEachMethod(t, func(t *testing.T, method string) {
		s := openShop(t)
		payment := s.sent(provider.Pending, newPayment(method, usd.Of(10_00)))
		s.stripe.Debit(payment)
		s.expect(provider.Pending, s.Close, payment)
		require.True(t, s.stripe.Pay(payment))
		assert.Equal(t, payment.Amount, s.expect(provider.Succeeded, s.Close, payment).Amount)
	})
}

func TestFailedDebitEndsACheckout(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	payment := s.sent(provider.Pending, newPayment(checkout, usd.Of(10_00)))
	s.stripe.Debit(payment)
	assert.Equal(t, provider.Pending, s.heard("checkout.session.completed").State, "complete is not paid")
	s.stripe.Decline(payment)
	assert.Equal(t, provider.Failed, s.heard("checkout.session.async_payment_failed").State)
	assert.NotEmpty(t, s.expect(provider.Failed, s.Query, payment).Reason)
}

func TestCloseWorksOnceADebitHasFailed(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	payment := s.sent(provider.Pending, newPayment(intent, usd.Of(10_00)))
	s.stripe.Debit(payment)
	s.expect(provider.Pending, s.Close, payment)
	s.stripe.Decline(payment)
	s.expect(provider.Closed, s.Close, payment)
	assert.Equal(t, provider.Closed, s.heard("payment_intent.canceled").State)
}

func TestBuyerWhoBeatsTheCloseHasPaid(t *testing.T) {
	t.Parallel()
	forEachMethod(t, func(t *testing.T, method string) {
		s := openShop(t)
		payment := s.sent(provider.Pending, newPayment(method, usd.Of(10_00)))
		s.stripe.Intercept(func(w http.ResponseWriter, r *http.Request, provider http.Handler) {
			if r.Method == http.MethodPost {
				assert.True(t, s.stripe.Pay(payment))
			}
			provider.ServeHTTP(w, r)
		})
		assert.Equal(t, payment.Amount, s.expect(provider.Succeeded, s.Close, payment).Amount)
		assert.Equal(t, []int64{10_00}, s.movements())
	})
}

func TestAuthorizationThatWeDidNotAskForIsReported(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	payment := s.sent(provider.Pending, newPayment(intent, usd.Of(10_00)))
	s.answer("GET", http.StatusOK,
		`{"id": %q, "status": "requires_capture", "amount_capturable": 1000, "currency": "usd"}`, payment.ChannelRef)
	assert.Equal(t, payment.Amount, s.expect(provider.Authorized, s.Query, payment).Amount)
}

func TestUnclearObjectIsUnknown(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	for _, each := range []struct{ ref, fields, want string }{
		{"pi_1", `"status": "reviewing"`, `unknown status "reviewing"`},
		{"pi_1", `"status": "succeeded", "currency": "usd"`, "no amount"},
		{"pi_1", `"status": "succeeded", "currency": "isk", "amount_received": 50050`, "decimal"},
		{"cs_1", `"status": "complete", "payment_status": "no_payment_required"`, "no_payment_required"},
		{"cs_1", `"status": "paused", "payment_status": "unpaid"`, `unknown status "paused"`},
	} {
		s.answer("GET", http.StatusOK, `{"id": %q, %s}`, each.ref, each.fields)
		_, err := s.Query(t.Context(), channels.Order{Kind: sm.Payment, ChannelRef: each.ref})
		assert.ErrorContains(t, err, each.want)
	}
}

func TestSimulatorPlansForTheNextOrder(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.stripe.Arrange(channels.Order{Kind: sm.Payout}, channeltest.Refuse)
	s.stripe.Arrange(channels.Order{}, channeltest.Succeed)
	s.expect(provider.Succeeded, s.Query, s.sent(provider.Pending, newPayment("", usd.Of(10_00))))
	s.expect(provider.Pending, s.Query, s.sent(provider.Pending, newPayment("", usd.Of(10_00))))
	s.sent(provider.Failed, newPayout(usd.Of(1_00)))
	s.sent(provider.Succeeded, newPayout(usd.Of(1_00)))
}
