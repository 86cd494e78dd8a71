package stripe_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const setupIntent = "setup_intent"

func (s *shop) saver() channels.MethodSaver { return s.Channel.(channels.MethodSaver) }

func newSetup(method string) provider.MethodSetup {
	return provider.MethodSetup{ID: id.New[id.PaymentMethod](), Method: method, CreatedAt: time.Now()}
}

func (s *shop) begin(setup provider.MethodSetup) provider.MethodOutcome {
	s.t.Helper()
	require.NoError(s.t, s.saver().CheckSetup(setup))
	outcome, err := s.saver().SaveMethod(s.t.Context(), setup)
	require.NoError(s.t, err)
	return outcome
}

func (s *shop) expectMethod(state provider.State, setup provider.MethodSetup) provider.MethodOutcome {
	s.t.Helper()
	outcome, err := s.saver().QueryMethod(s.t.Context(), setup)
	require.NoError(s.t, err)
	require.Equal(s.t, state, outcome.State, outcome.Reason)
	return outcome
}

func (s *shop) saved(method string) provider.MethodSetup {
	s.t.Helper()
	setup := newSetup(method)
	s.begin(setup)
	require.True(s.t, s.stripe.Agree(setup))
	setup.Saved = s.expectMethod(provider.Succeeded, setup).Saved
	return setup
}

func (s *shop) newCharge(setup provider.MethodSetup, plan channeltest.Plan) channels.Order {
	charge := newPayment("", usd.Of(10_00))
	charge.Saved = setup.Saved
	return s.stripe.Arrange(charge, plan)
}

func TestSetupIsMadeOnceAfterItsKeyHasLapsed(t *testing.T) {
	t.Parallel()
	for method, action := range map[string]sm.ActionType{checkout: sm.ActionRedirect, setupIntent: sm.ActionSDK} {
		s, setup := openShop(t), newSetup(method)
		first := s.begin(setup)
		assert.Equal(t, action, first.NextAction.Type)
		s.stripe.Age(25 * time.Hour)
		setup.CreatedAt = setup.CreatedAt.Add(-25 * time.Hour)
		assert.Equal(t, first, s.begin(setup))

		require.True(t, s.stripe.Agree(setup))
		assert.Equal(t, &provider.MethodHint{ID: setup.ID}, s.read(s.event("setup_intent.succeeded")).Method)
		assert.Equal(t, "4242", s.begin(setup).Saved.Last4)
	}
}

func TestRemovalDetachesACardGivenAtTheLastMoment(t *testing.T) {
	t.Parallel()
	for method, path := range map[string]string{checkout: "/expire", setupIntent: "/cancel"} {
		s, setup := openShop(t), newSetup(method)
		s.begin(setup)
		s.before(path, func() { assert.True(t, s.stripe.Agree(setup)) })
		require.NoError(t, s.saver().RemoveMethod(t.Context(), setup))
		assert.Empty(t, s.stripe.SavedCards())
		s.expectMethod(provider.Closed, setup)
	}
}

func TestCardFollowsWhatHappensAtStripe(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	setup := s.saved(checkout)
	hint := &provider.MethodHint{Token: setup.Saved.Token}
	s.stripe.ReissueCards("1881")
	assert.Equal(t, hint, s.read(s.event("payment_method.automatically_updated")).Method)
	assert.Equal(t, "1881", s.expectMethod(provider.Succeeded, setup).Saved.Last4)

	s.stripe.DeleteCustomers()
	assert.Equal(t, hint, s.read(s.event("payment_method.detached")).Method)
	s.expectMethod(provider.Closed, setup)
	assert.Equal(t, sm.DoNotRetry, s.expect(provider.Failed, s.Send, s.newCharge(setup, channeltest.Succeed)).Advice)
}

func TestAnotherAccountsKeyRemovesNoCard(t *testing.T) {
	t.Parallel()
	setup, other := openShop(t).saved(checkout), openShop(t)
	_, asked := other.saver().QueryMethod(t.Context(), setup)
	_, charged := other.Send(t.Context(), other.newCharge(setup, channeltest.Succeed))
	for _, err := range []error{asked, charged, other.saver().RemoveMethod(t.Context(), setup)} {
		require.ErrorContains(t, err, "resource_missing")
		assert.NotContains(t, err.Error(), setup.Saved.Token)
	}
}

func TestDeclinedChargeEndsWithAdvice(t *testing.T) {
	t.Parallel()
	for _, each := range []struct {
		reason, bankSays string
		want             sm.RetryAdvice
	}{
		{"insufficient_funds", "try_again_later", sm.TryLater},
		{"generic_decline", "", sm.TryLater},
		{"generic_decline", "confirm_card_data", sm.AskBuyer},
		{"expired_card", "", sm.AskBuyer},
		{"do_not_honor", "do_not_try_again", sm.DoNotRetry},
		{"stolen_card", "try_again_later", sm.DoNotRetry},
	} {
		s := openShop(t)
		charge := s.newCharge(s.saved(setupIntent), channeltest.Succeed)
		s.stripe.DeclineNextCharge(each.reason, each.bankSays)
		failed := s.expect(provider.Failed, s.Send, charge)
		assert.Equal(t, each.want, failed.Advice, each)
		assert.Contains(t, failed.Reason, each.reason)
		assert.False(t, s.stripe.Pay(charge), "its intent is canceled")
		assert.Equal(t, failed, s.expect(provider.Failed, s.Send, charge))
		assert.Equal(t, failed, s.expect(provider.Failed, s.Query, charge))
		assert.Equal(t, failed, s.heard("payment_intent.canceled"))
		assert.True(t, s.read(s.event("payment_intent.canceled")).HasToken)
	}
}

func TestDeclineIsNotFinalUntilItsIntentIsCanceled(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	charge := s.newCharge(s.saved(checkout), channeltest.Refuse)
	s.answer("POST /v1/payment_intents/", http.StatusBadRequest, `{"error": {"type": "invalid_request_error"}}`)
	_, err := s.Send(t.Context(), charge)
	require.ErrorContains(t, err, "could not be canceled")
	s.before("/cancel", func() { s.stripe.Pay(charge) })
	s.expect(provider.Succeeded, s.Query, charge)
}

func TestBuyerAuthenticatesOnTheBanksPage(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	setup, posts := s.saved(checkout), s.posts()
	charge := s.newCharge(setup, channeltest.Authenticate)
	charge.ReturnURL = "https://shop.example/back"
	sent := s.expect(provider.Pending, s.Send, charge)
	assert.Equal(t, sm.ActionRedirect, sent.NextAction.Type)
	assert.Equal(t, charge.ReturnURL, posts()[1].Get("return_url"))
	assert.Equal(t, sent, s.expect(provider.Pending, s.Send, charge))
	assert.Equal(t, irrelevant, s.heard("payment_intent.payment_failed").State)

	s.stripe.Decline(charge)
	assert.Equal(t, sm.AskBuyer, s.expect(provider.Failed, s.Query, charge).Advice)
	assert.False(t, s.stripe.Pay(charge))
}

func TestBuyerAuthenticatesByAnSDKWithNowhereToComeBackTo(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	charge := s.newCharge(s.saved(checkout), channeltest.Authenticate)
	s.Channel = connect(t, parse(t, `{url: %q, secret_key: %q, webhook_secrets: [whsec_1]}`,
		s.stripe.URL, s.stripe.SecretKey))
	assert.Equal(t, sm.ActionSDK, s.expect(provider.Pending, s.Send, charge).NextAction.Type)

	charge.ReturnURL = "https://shop.example/back"
	s.before("/confirm", func() { t.Error("only a send may confirm") })
	s.expect(provider.Pending, s.Query, charge)
	s.expect(provider.Closed, s.Close, charge)
}

func TestReturnURLServesBothWaysBack(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	posts, payment, setup := s.posts(), newPayment(checkout, usd.Of(10_00)), newSetup(checkout)
	payment.ReturnURL, setup.ReturnURL = "https://shop.example/back", "https://shop.example/back"
	s.sent(provider.Pending, payment)
	s.begin(setup)
	for _, page := range []int{0, 2} {
		assert.Equal(t, payment.ReturnURL, posts()[page].Get("success_url"))
		assert.Equal(t, payment.ReturnURL, posts()[page].Get("cancel_url"))
	}
}

func TestSetupsAndChargesThatAreRefused(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	for want, setup := range map[string]provider.MethodSetup{
		"checkout or setup_intent": {Method: intent},
		"takes none here":          {Method: setupIntent, Options: wire.Pairs{"success_url": "https://shop.example"}},
		"not an http or https URL": {Options: wire.Pairs{"success_url": "ftp://shop.example"}},
		"TND":                      {Currency: "TND"},
	} {
		assert.ErrorContains(t, s.saver().CheckSetup(setup), want)
	}
	charge := newPayment("", usd.Of(10_00))
	charge.Saved, charge.Options = &provider.SavedMethod{}, wire.Pairs{"customer_email": "buyer@shop.example"}
	assert.ErrorContains(t, s.Check(charge), "takes none here")
	assert.ErrorContains(t, s.Check(newPayment("saved", usd.Of(10_00))), "checkout or payment_intent")
}
