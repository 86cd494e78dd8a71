package stripe_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/stripe/stripetest"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/payments/provider"
)

// authorized returns a payment that still goes by its first reference, as the platform may have it.
func (s *shop) authorized(method string, amount money.Money) channels.Order {
	s.t.Helper()
	payment := newPayment(method, amount)
	payment.ManualCapture = true
	payment = s.sent(provider.Pending, payment)
	require.True(s.t, s.stripe.Pay(payment))
	payment.Authorized = true
	return payment
}

func (s *shop) capturing(part money.Money) provider.Call {
	return func(ctx context.Context, payment channels.Order) (channels.Outcome, error) {
		payment.Capture = part
		return s.Channel.(channels.Capturer).Capture(ctx, payment)
	}
}

func TestAuthorizationHasItsCardsDeadline(t *testing.T) {
	t.Parallel()
	forEachMethod(t, func(t *testing.T, method string) {
		s := openShop(t)
		payment := s.authorized(method, usd.Of(10_00))
		asked := s.expect(provider.Authorized, s.Query, payment)
		assert.Equal(t, payment.Amount, asked.Amount)
		assert.WithinDuration(t, time.Now().Add(stripetest.AuthorizationLife), asked.CaptureBefore, time.Hour)
		assert.Equal(t, asked, s.heard("payment_intent.amount_capturable_updated"))
		assert.Empty(t, s.movements())
	})
}

func TestEverySourceTellsOfAPartialCaptureWhatWasTaken(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.stripe.SettleIn("eur", 90)
	payment, part := s.authorized(checkout, usd.Of(10_00)), usd.Of(4_00)
	assert.Equal(t, part, s.expect(provider.Succeeded, s.capturing(part), payment).Amount)
	assert.Equal(t, part, s.expect(provider.Succeeded, s.Query, payment).Amount)
	assert.Equal(t, part, s.heard("payment_intent.succeeded").Amount)
	assert.Equal(t, part, s.heard("checkout.session.completed").Amount)
	assert.Equal(t, []int64{4_00}, s.movements())
	s.sent(provider.Failed, newRefund(payment, 4_01))
	s.sent(provider.Succeeded, newRefund(payment, 4_00))
}

func TestCaptureThatLosesARaceTellsWhoWon(t *testing.T) {
	t.Parallel()
	forEachMethod(t, func(t *testing.T, method string) {
		s := openShop(t)
		taken, lapsed := s.authorized(method, usd.Of(10_00)), s.authorized(method, usd.Of(10_00))
		s.before("/capture", func() { s.stripe.CaptureInDashboard(taken, 3_00) })
		assert.Equal(t, usd.Of(3_00), s.expect(provider.Succeeded, s.capturing(taken.Amount), taken).Amount)
		s.before("/capture", func() { s.stripe.Lapse(lapsed) })
		assert.True(t, s.expect(provider.Closed, s.capturing(lapsed.Amount), lapsed).Lapsed)
		assert.True(t, s.heard("payment_intent.canceled").Lapsed)
		assert.Equal(t, []int64{3_00}, s.movements())
	})
}

func TestCaptureIsNotHeldUpByA500(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	payment := s.authorized(intent, usd.Of(10_00))
	finish := s.stripe.Crash()
	_, err := s.capturing(payment.Amount)(t.Context(), payment)
	require.ErrorContains(t, err, "500")
	s.expect(provider.Succeeded, s.capturing(payment.Amount), payment)
	finish()
	assert.Equal(t, []int64{10_00}, s.movements())
}

func TestRefusedCaptureLeavesNoHoldOnTheCard(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	payment := s.authorized(checkout, usd.Of(10_00))
	s.answer("POST", http.StatusBadRequest, `{"error": {"type": "invalid_request_error", "code": "rate_limit"}}`)
	_, err := s.capturing(payment.Amount)(t.Context(), payment)
	require.Error(t, err, "a refusal that may pass")
	s.stripe.Intercept(nil)
	s.expect(provider.Authorized, s.Query, payment)

	assert.Contains(t, s.expect(provider.Failed, s.capturing(usd.Of(49)), payment).Reason, "amount_too_small")
	assert.False(t, s.expect(provider.Closed, s.Query, payment).Lapsed)
	payment.Capture = usd.Of(49)
	assert.ErrorContains(t, s.Check(payment), "less than Stripe takes")
}

func TestCloseVoidsWhatTheBuyerAuthorizesAtTheLastMoment(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	payment := newPayment(checkout, usd.Of(10_00))
	payment.ManualCapture = true
	payment = s.sent(provider.Pending, payment)
	s.before("/expire", func() { assert.True(t, s.stripe.Pay(payment)) })
	assert.False(t, s.expect(provider.Closed, s.Close, payment).Lapsed)
	s.expect(provider.Closed, s.Query, payment)
}

func TestOnlyItsSessionEndsACheckoutThatWasNeverAuthorized(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	payment := newPayment(checkout, usd.Of(10_00))
	payment.ManualCapture = true
	payment = s.sent(provider.Pending, payment)
	s.stripe.Decline(payment)
	s.expect(provider.Closed, s.Close, payment)
	assert.Equal(t, irrelevant, s.heard("payment_intent.canceled").State)
	assert.Equal(t, provider.Closed, s.heard("checkout.session.expired").State)
}

// before does something just ahead of each request whose path ends so.
func (s *shop) before(path string, do func()) {
	s.stripe.Intercept(func(w http.ResponseWriter, r *http.Request, provider http.Handler) {
		if strings.HasSuffix(r.URL.Path, path) {
			do()
		}
		provider.ServeHTTP(w, r)
	})
}
