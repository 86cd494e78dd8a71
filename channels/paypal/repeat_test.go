package paypal_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func (a account) refundOf(payment channels.Order) channels.Order {
	refund := a.order(sm.Refund, usd.Of(1_00), channeltest.Succeed)
	refund.Payment = &payment
	return refund
}

func TestALostPayoutIsNeverAbsentAndIsPaidOnce(t *testing.T) {
	a := open(t)
	for _, arrives := range []bool{true, false} {
		payout := a.order(sm.Payout, usd.Of(5_00), channeltest.Succeed)
		a.loseAnswer("/payouts", arrives, a.sending(payout))
		a.paypal.ForgetKeys()

		payout.Unanswered = true
		before := len(a.paypal.Requests())
		assert.True(t, a.expect(provider.Pending, a.Query, &payout).NeedsPerson)
		assert.Len(t, a.paypal.Requests(), before, "one that is held back is not sent")

		payout.MayRepeat = true
		assert.NotEmpty(t, a.expect(provider.Pending, a.Query, &payout).ChannelRef)
		a.expect(provider.Succeeded, a.Query, &payout)
	}
	assert.Equal(t, []string{"payout -5.00 0.00", "payout -5.00 0.00"}, a.lines())
}

func TestOnlyTheFirstRefusalOfAPayoutIsDefinite(t *testing.T) {
	a := open(t)
	a.paypal.Intercept(func(w http.ResponseWriter, r *http.Request, provider http.Handler) {
		if !strings.HasSuffix(r.URL.Path, "/payouts") {
			provider.ServeHTTP(w, r)
			return
		}
		http.Error(w, `{"name": "INSUFFICIENT_FUNDS"}`, http.StatusUnprocessableEntity)
	})
	payout := a.order(sm.Payout, usd.Of(5_00), channeltest.Succeed)
	a.expect(provider.Failed, a.Send, &payout)
	payout.Unanswered, payout.MayRepeat = true, true
	assert.True(t, a.expect(provider.Pending, a.Query, &payout).NeedsPerson)
}

func TestAnUnclaimedPayoutStaysPendingUntilItComesBack(t *testing.T) {
	a := open(t)
	payout := a.order(sm.Payout, usd.Of(5_00), channeltest.Wait)
	a.expect(provider.Pending, a.Send, &payout)
	assert.Contains(t, a.expect(provider.Pending, a.Query, &payout).Reason, "yet to claim")
	a.paypal.Return(payout)
	a.expect(provider.Returned, a.Query, &payout)
}

func TestALostRefundIsMadeOnce(t *testing.T) {
	a := open(t)
	payment := a.paid(usd.Of(10_00))
	for _, arrives := range []bool{true, false} {
		refund := a.refundOf(payment)
		a.loseAnswer("/refund", arrives, a.sending(refund))
		a.paypal.ForgetKeys()
		refund.Unanswered, refund.MayRepeat = true, true
		a.expect(provider.Succeeded, a.Query, &refund)
	}
	assert.Equal(t, []string{"payment 10.00 0.06", "refund -1.00 0.00", "refund -1.00 0.00"}, a.lines())
}

func TestNothingIsSentOnceItsKeyHasLapsed(t *testing.T) {
	a := open(t)
	charge := a.order(sm.Payment, usd.Of(5_00), channeltest.Succeed)
	charge.Saved = &provider.SavedMethod{Token: "TOKEN"}
	const day = 24 * time.Hour
	old := map[time.Duration]channels.Order{
		6 * time.Hour: charge,
		30 * day:      a.order(sm.Payout, usd.Of(5_00), channeltest.Succeed),
		45 * day:      a.refundOf(a.paid(usd.Of(10_00))),
	}
	before := len(a.paypal.Requests())
	for age, order := range old {
		order.CreatedAt, order.Acknowledged, order.Unanswered, order.MayRepeat = time.Now().Add(-age), true, true, true
		for _, call := range []provider.Call{a.Send, a.Query} {
			assert.True(t, a.expect(provider.Pending, call, &order).NeedsPerson, order.Kind)
		}
	}
	for _, request := range a.paypal.Requests()[before:] {
		assert.NotContains(t, request.Route, http.MethodPost)
	}
}
