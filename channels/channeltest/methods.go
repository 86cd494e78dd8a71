package channeltest

import (
	"context"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// saver skips the clause for an adapter that saves no methods.
func (f *fixture) saver() (channels.MethodSaver, Vault) {
	saver, saves := f.Channel.(channels.MethodSaver)
	if !saves {
		f.t.Skip("the adapter saves no methods")
	}
	require.Implements(f.t, (*Vault)(nil), f.Provider)
	return saver, f.Provider.(Vault)
}

func (f *fixture) newSetup() provider.MethodSetup {
	f.t.Helper()
	saver, vault := f.saver()
	setup := vault.ArrangeSetup(provider.MethodSetup{
		ID: id.New[id.PaymentMethod](), Currency: f.Currency, ReturnURL: returnURL, CreatedAt: time.Now(),
	})
	require.NoError(f.t, saver.CheckSetup(setup))
	return setup
}

// beginSetup sends a setup, and keeps what the platform would of the answer.
func (f *fixture) beginSetup(setup *provider.MethodSetup) {
	f.t.Helper()
	saver, _ := f.saver()
	begun, err := saver.SaveMethod(f.t.Context(), *setup)
	require.NoError(f.t, err)
	require.Equal(f.t, provider.Pending, begun.State, begun.Reason)
	require.NotNil(f.t, begun.NextAction, "the buyer needs a way to agree")
	setup.ChannelRef = begun.ChannelRef
}

func (f *fixture) queryMethod(setup provider.MethodSetup) provider.MethodOutcome {
	f.t.Helper()
	saver, _ := f.saver()
	outcome, err := saver.QueryMethod(f.t.Context(), setup)
	require.NoError(f.t, err)
	return outcome
}

// agree plays the buyer of a setup that has begun, and gives the setup its token.
func (f *fixture) agree(setup *provider.MethodSetup) {
	f.t.Helper()
	_, vault := f.saver()
	require.True(f.t, vault.Agree(*setup))
	saved := f.queryMethod(*setup)
	require.Equal(f.t, provider.Succeeded, saved.State, saved.Reason)
	f.requireToken(saved.Saved)
	assert.Equal(f.t, saved.Saved, f.queryMethod(*setup).Saved, "asking again makes no other token")
	setup.Saved = saved.Saved
}

func (f *fixture) requireToken(saved *provider.SavedMethod) {
	f.t.Helper()
	require.NotNil(f.t, saved)
	require.NotEmpty(f.t, saved.Token)
}

func (f *fixture) savedMethod() provider.MethodSetup {
	f.t.Helper()
	setup := f.newSetup()
	f.beginSetup(&setup)
	f.agree(&setup)
	return setup
}

func (f *fixture) newCharge(saved *provider.SavedMethod, plan Plan) channels.Order {
	payment := f.blankPayment()
	payment.Saved = saved
	return f.arrange(payment, plan)
}

func methodIsSavedWithNoCharge(f *fixture) {
	setup := f.newSetup()
	assert.Equal(f.t, provider.Absent, f.queryMethod(setup).State)
	again := setup
	f.beginSetup(&setup)
	f.beginSetup(&again)
	assert.Equal(f.t, setup.ChannelRef, again.ChannelRef)
	assert.Equal(f.t, provider.Pending, f.queryMethod(setup).State)

	f.agree(&setup)
	assert.Equal(f.t, provider.Succeeded, f.queryMethod(setup).State)
	f.assertMovements()
}

func lostSetupIsSentAgain(f *fixture) {
	saver, _ := f.saver()
	setup := f.newSetup()
	f.loseAnswer(func(ctx context.Context) error {
		_, err := saver.SaveMethod(ctx, setup)
		return err
	})
	f.beginSetup(&setup)
	f.agree(&setup)
}

func methodIsSavedWhilePaying(f *fixture) {
	saver, _ := f.saver()
	payment := f.blankPayment()
	payment.SaveMethod = true
	payment = f.arrange(payment, Succeed)
	paid := f.conclude(&payment)
	f.requireMoved(paid, price)
	f.requireToken(paid.Saved)
	assert.Nil(f.t, f.verdict(f.paidPayment()).Saved, "a payment that was not asked to saves none")

	charge := f.newCharge(paid.Saved, Succeed)
	f.requireMoved(f.conclude(&charge), price)

	// Such a method has no setup, so the channel knows it by its token alone.
	method := provider.MethodSetup{ID: id.New[id.PaymentMethod](), Saved: paid.Saved}
	assert.Equal(f.t, provider.Succeeded, f.queryMethod(method).State)
	require.NoError(f.t, saver.RemoveMethod(f.t.Context(), method))
	assert.Contains(f.t, refusals, f.queryMethod(method).State)
	f.assertMovements(price, price, price)
}

func savedMethodIsChargedOnce(f *fixture) {
	charge := f.newCharge(f.savedMethod().Saved, Succeed)
	f.loseAnswer(func(ctx context.Context) error {
		_, err := f.Channel.Send(ctx, charge)
		return err
	})
	for range 2 {
		again := charge
		f.requireMoved(f.conclude(&again), price)
	}
	f.assertMovements(price)
}

func savedMethodIsAuthorizedThenCaptured(f *fixture) {
	f.capturer()
	charge := f.blankPayment()
	charge.Saved, charge.ManualCapture = f.savedMethod().Saved, true
	charge = f.arrange(charge, Succeed)
	f.requireAuthorized(f.conclude(&charge))
	f.assertMovements()

	charge.Authorized, charge.Capture = true, f.Currency.Of(capturedPart)
	f.requireMoved(f.capture(charge), capturedPart)
	f.assertMovements(capturedPart)
}

func declinedChargeHasAdvice(f *fixture) {
	saved := f.savedMethod().Saved
	for plan, advice := range map[Plan][]sm.RetryAdvice{
		Refuse: {sm.TryLater, sm.AskBuyer}, RefuseForGood: {sm.DoNotRetry},
	} {
		charge := f.newCharge(saved, plan)
		declined := f.conclude(&charge)
		assert.Equal(f.t, provider.Failed, declined.State, plan)
		assert.Contains(f.t, advice, declined.Advice, plan)
		assert.NotEmpty(f.t, declined.Reason, plan)
		assert.NotContains(f.t, declined.Reason, saved.Token, plan)
	}
	f.assertMovements()
}

func chargeWaitsForAuthentication(f *fixture) {
	saved := f.savedMethod().Saved
	bank, asks := f.Provider.(Authenticator)
	if !asks {
		f.t.Skip("the provider never asks for the buyer of a charge")
	}
	confirmed, abandoned := f.newCharge(saved, Authenticate), f.newCharge(saved, Authenticate)
	for _, charge := range []*channels.Order{&confirmed, &abandoned} {
		sent := f.send(charge)
		require.Equal(f.t, provider.Pending, sent.State, sent.Reason)
		require.NotNil(f.t, sent.NextAction, "the buyer needs a way to confirm")
	}
	f.assertMovements()

	bank.Authenticate(confirmed)
	f.requireMoved(f.awaitCallbacks(confirmed, 1)[0].Outcome, price)
	f.requireMoved(f.verdict(confirmed), price)
	assert.Contains(f.t, refusals, f.close(abandoned).State)
	f.assertMovements(price)
}

func removedMethodIsNotCharged(f *fixture) {
	saver, _ := f.saver()
	method := f.savedMethod()
	for range 2 {
		require.NoError(f.t, saver.RemoveMethod(f.t.Context(), method))
	}
	assert.Contains(f.t, refusals, f.queryMethod(method).State)
	charge := f.newCharge(method.Saved, Succeed)
	assert.Equal(f.t, provider.Failed, f.conclude(&charge).State)
	f.assertMovements()
}

func setupCanBeRemoved(f *fixture) {
	saver, _ := f.saver()
	unsent, waiting := f.newSetup(), f.newSetup()
	f.beginSetup(&waiting)
	for _, setup := range []provider.MethodSetup{unsent, waiting, waiting} {
		assert.NoError(f.t, saver.RemoveMethod(f.t.Context(), setup))
	}
}

func nonsenseAboutAMethodIsUnknown(f *fixture) {
	saver, _ := f.saver()
	fresh, method := f.newSetup(), f.savedMethod()
	for name, answer := range nonsense() {
		f.Provider.Intercept(answer)
		outcome, err := saver.SaveMethod(f.t.Context(), fresh)
		assert.Error(f.t, err, "a setup took %s for %q", name, outcome.State)
		outcome, err = saver.QueryMethod(f.t.Context(), method)
		assert.Error(f.t, err, "a query took %s for %q", name, outcome.State)
	}
}
