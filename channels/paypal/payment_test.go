package paypal_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	"github.com/payloom/payloom/channels/paypal/paypaltest"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func TestAnApprovalMovesNothingUntilItIsCaptured(t *testing.T) {
	a := open(t)
	for _, manual := range []bool{false, true} {
		payment := a.order(sm.Payment, usd.Of(10_00), channeltest.Wait)
		payment.ManualCapture = manual
		assert.Equal(t, 6*time.Hour, a.expect(provider.Pending, a.Send, &payment).ActionLife)
		require.True(t, a.paypal.Pay(payment))

		a.expect(provider.Closed, a.Close, &payment)
		assert.False(t, a.paypal.Holds(payment), "closing authorizes nothing")
		a.expect(provider.Authorized, a.Query, &payment)
		assert.Equal(t, manual, a.paypal.Holds(payment))
	}
	assert.Empty(t, a.lines())
}

func TestACompletedOrderIsJudgedByItsCapture(t *testing.T) {
	a := open(t)
	held := a.order(sm.Payment, usd.Of(10_00), paypaltest.HoldCapture)
	a.expect(provider.Authorized, a.Send, &held)
	for _, call := range []provider.Call{a.Capture, a.Capture, a.Close} {
		outcome := a.expect(provider.Pending, call, &held)
		assert.True(t, outcome.NeedsPerson)
		assert.Nil(t, outcome.NextAction)
	}

	declined := a.order(sm.Payment, usd.Of(20_00), paypaltest.DeclineCapture)
	declined.ManualCapture = true
	a.expect(provider.Authorized, a.Send, &declined)
	assert.Equal(t, sm.AskBuyer, a.expect(provider.Failed, a.Capture, &declined).Advice)
	a.expect(provider.Failed, a.Close, &declined)
	assert.False(t, a.paypal.Holds(declined))
	assert.Equal(t, []string{"payment 10.00 0.06"}, a.lines())
}

func TestAForgottenOrderIsClosedUnlessItHadMoney(t *testing.T) {
	a := open(t)
	waiting, paid := a.order(sm.Payment, usd.Of(10_00), channeltest.Wait), a.paid(usd.Of(10_00))
	a.expect(provider.Pending, a.Send, &waiting)
	a.paypal.Forget(waiting)
	a.paypal.Forget(paid)
	a.expect(provider.Closed, a.Query, &waiting)
	_, err := a.Query(t.Context(), paid)
	assert.ErrorContains(t, err, "RESOURCE_NOT_FOUND")
}

func TestASecondOrderUnderOneNumberAsksForAPerson(t *testing.T) {
	a := open(t)
	again := a.paid(usd.Of(10_00))
	again.ChannelRef, again.Booked = "", false
	a.paypal.ForgetKeys()
	a.expect(provider.Authorized, a.Send, &again)
	assert.True(t, a.expect(provider.Pending, a.Capture, &again).NeedsPerson)
	assert.Len(t, a.lines(), 1)
}

func TestAnEventIsOnlyAHint(t *testing.T) {
	a := open(t)
	payment := a.order(sm.Payment, usd.Of(10_00), channeltest.Wait)
	a.expect(provider.Pending, a.Send, &payment)
	event := a.paypal.Sign(fmt.Appendf(nil,
		`{"id": "WH-1", "event_type": "CHECKOUT.ORDER.COMPLETED", "resource": {"id": %q, "status": "COMPLETED"}}`,
		payment.ChannelRef))
	callback, err := a.ReadCallback(t.Context(), event.Header, event.Body)
	require.NoError(t, err)
	assert.Equal(t, provider.Pending, callback.Outcome.State)

	a.paypal.Divert(payment)
	_, err = a.ReadCallback(t.Context(), event.Header, event.Body)
	assert.ErrorContains(t, err, "pays another account")
}

func TestACertificateIsFetchedOnlyFromTheAPI(t *testing.T) {
	a := open(t)
	elsewhere := paypaltest.Start(t, "")
	elsewhere.Intercept(func(http.ResponseWriter, *http.Request, http.Handler) { t.Error("it was asked") })
	event := a.paypal.Sign([]byte(`{"id": "WH-1", "event_type": "CATALOG.PRODUCT.CREATED"}`))
	genuine := event.Header.Get("Paypal-Cert-Url")
	read := func(address string) error {
		event.Header.Set("Paypal-Cert-Url", address)
		_, err := a.ReadCallback(t.Context(), event.Header, event.Body)
		return err
	}
	assert.ErrorContains(t, read(strings.Replace(genuine, a.paypal.URL, elsewhere.URL, 1)), "not at PayPal's address")
	assert.ErrorContains(t, read(genuine+"/../other"), "not at PayPal's address")

	a.paypal.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, elsewhere.URL+r.URL.Path, http.StatusFound)
	})
	assert.ErrorContains(t, read(genuine), "PayPal answered 302")
	a.paypal.Intercept(nil)
	assert.ErrorIs(t, read(genuine), channels.ErrIrrelevant)
}

func (a account) approvedSetup() provider.MethodSetup {
	setup := provider.MethodSetup{ID: id.New[id.PaymentMethod]()}
	begun, err := a.SaveMethod(a.t.Context(), setup)
	require.NoError(a.t, err)
	setup.ChannelRef = begun.ChannelRef
	require.True(a.t, a.paypal.Agree(setup))
	return setup
}

func TestATokenWhoseAnswerIsLostIsFoundAndRemoved(t *testing.T) {
	a := open(t)
	setup := a.approvedSetup()
	a.loseAnswer("/payment-tokens", true, func(ctx context.Context) error {
		_, err := a.QueryMethod(ctx, setup)
		return err
	})
	a.paypal.ForgetKeys()
	found, err := a.QueryMethod(t.Context(), setup)
	require.NoError(t, err)
	require.NotNil(t, found.Saved)

	require.NoError(t, a.RemoveMethod(t.Context(), setup))
	charge := a.order(sm.Payment, usd.Of(10_00), channeltest.Succeed)
	charge.Saved = found.Saved
	assert.Equal(t, sm.DoNotRetry, a.expect(provider.Failed, a.Send, &charge).Advice)
}

func TestARevokedTokenIsReplaced(t *testing.T) {
	a := open(t)
	payment := a.paid(usd.Of(10_00))
	a.paypal.RevokeToken()
	_, err := a.Query(t.Context(), payment)
	assert.ErrorContains(t, err, "401")
	a.expect(provider.Succeeded, a.Query, &payment)
}

func TestWholeCurrenciesAreSentWithNoDecimals(t *testing.T) {
	a := open(t)
	for _, amount := range []money.Money{money.Currency("HUF").Of(500_00), money.Currency("JPY").Of(2000)} {
		payment := a.paid(amount)
		assert.Equal(t, amount, a.expect(provider.Succeeded, a.Query, &payment).Amount)
	}
	assert.Equal(t, []string{"payment 500.00 3.00", "payment 2000 12"}, a.lines())
}

func TestWhatPayPalCannotCarryIsRefusedAtIntake(t *testing.T) {
	a := open(t)
	huf, payout := money.Currency("HUF"), func(to wire.Pairs) channels.Order {
		return channels.Order{Kind: sm.Payout, Amount: usd.Of(1), Destination: to}
	}
	for want, order := range map[string]channels.Order{
		"currency: PayPal does not take KWD": {Kind: sm.Payment, Amount: money.Currency("KWD").Of(1)},
		"amount: PayPal takes HUF only":      {Kind: sm.Refund, Amount: huf.Of(10_50)},
		"only in whole units":                {Kind: sm.Payment, Amount: huf.Of(20_00), Capture: huf.Of(10_50)},
		"method: must be paypal":             {Kind: sm.Payment, Amount: usd.Of(1), Method: "card"},
		"channel_options.x":                  {Kind: sm.Payment, Amount: usd.Of(1), Options: wire.Pairs{"x": "1"}},
		"destination: must have either":      payout(nil),
		"destination.email: must be":         payout(wire.Pairs{"email": "Ann <ann@example.com>"}),
		"destination.paypal_id: must be":     payout(wire.Pairs{"paypal_id": "12"}),
	} {
		assert.ErrorContains(t, a.Check(order), want)
	}
	bare := connect(t, strings.Replace(a.paypal.SettingsYAML(), "https://shop.example/thanks", "", 1), "")
	assert.ErrorContains(t, bare.Check(channels.Order{Kind: sm.Payment, Amount: usd.Of(1)}), "return_url: is required")
}

func TestAWrongSettingIsNamed(t *testing.T) {
	a := open(t)
	with := func(right, wrong string) string { return strings.Replace(a.paypal.SettingsYAML(), right, wrong, 1) }
	for setting, right := range map[string]string{
		"client_id": a.paypal.ClientID, "client_secret": a.paypal.ClientSecret,
		"merchant_id": paypaltest.MerchantID, "webhook_id": a.paypal.WebhookID,
	} {
		_, err := configure(t, with(right, ""), "")
		assert.ErrorContains(t, err, setting)
		assert.ErrorContains(t, connect(t, with(right, "STRANGER23456"), "").Probe(t.Context()), "settings."+setting)
	}
	moved := connect(t, a.paypal.SettingsYAML(), "https://pay.example/callbacks/paypal")
	assert.ErrorContains(t, moved.Probe(t.Context()), "settings.webhook_id names a webhook for")
}
