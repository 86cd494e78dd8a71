package methods_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/methods"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
)

func TestASetupEndsWithItsAnswerAndItsCallbackLost(t *testing.T) {
	s := openShop(t)
	s.failure = errLost
	method := s.create(awaitsBuyer)
	assert.Nil(t, s.method(method).NextAction)

	s.failure = nil
	assert.Equal(t, []string{"save"}, s.sweepAfter(time.Second))
	assert.Equal(t, awaitsBuyer.NextAction, s.method(method).NextAction)
	assert.Empty(t, s.sweepAfter(time.Second), "the wait has doubled")

	s.answer = saved
	assert.Equal(t, []string{"query"}, s.sweepAfter(time.Second))
	found := s.method(method)
	assert.Equal(t, []any{methods.Active, "visa", "4242", 4, 2031},
		[]any{found.Status, found.Brand, found.Last4, found.ExpMonth, found.ExpYear})
	assert.Nil(t, found.NextAction)
	assert.Equal(t, []string{"payment_method.created", "payment_method.updated", "payment_method.active"},
		s.eventsOf(method))
	assert.Empty(t, s.sweepAfter(methods.SetupLife))
	s.assertTokenIsNowhereInClear()
}

func TestASetupThatIsDeclinedOrLeftIsRemoved(t *testing.T) {
	s := openShop(t)
	declined := s.create(provider.MethodOutcome{State: provider.Failed, ChannelRef: "setup_0", Reason: "no such card"})
	assert.Equal(t, "no such card", s.method(declined).RemovedReason)
	s.sweepAfter(0)

	left := s.create(awaitsBuyer)
	assert.Equal(t, []string{"query"}, s.sweepAfter(methods.SetupLife))
	assert.Contains(t, s.method(left).RemovedReason, "in time")
	assert.Equal(t, []string{"query", "remove"}, s.sweepAfter(0))
	assert.Empty(t, s.sweepAfter(time.Hour))
}

func TestASuccessWithNoTokenIsNoAnswer(t *testing.T) {
	s := openShop(t)
	method := s.create(provider.MethodOutcome{State: provider.Succeeded})
	s.Elapse(time.Second)
	require.ErrorContains(t, s.methods.Sweep(t.Context()), "no token")
	assert.Equal(t, methods.Pending, s.method(method).Status)
}

func TestACallbackHasTheMethodAskedAbout(t *testing.T) {
	s := openShop(t)
	method := s.create(saved)
	require.NoError(t, s.methods.Hint(t.Context(), actor.Tenant, "other", provider.MethodHint{ID: method}))
	assert.Empty(t, s.sweepAfter(0), "another channel has no say")

	renewed := visa
	renewed.ExpYear, renewed.Last4 = 2035, "4000000000001881"
	s.answer.Saved = &renewed
	s.hint(provider.MethodHint{Token: visa.Token})
	s.meanwhile = func() { s.hint(provider.MethodHint{ID: method}) }
	assert.Equal(t, []string{"query tok_secret"}, s.sweepAfter(0))
	assert.Equal(t, "1881", s.method(method).Last4)

	s.answer = provider.MethodOutcome{State: provider.Closed}
	assert.Equal(t, []string{"query tok_secret"}, s.sweepAfter(0), "for the callback that came during the query")
	assert.Equal(t, methods.Removed, s.method(method).Status)
}

func TestATokenIsErasedOnceItsChannelHasDeletedIt(t *testing.T) {
	s := openShop(t)
	method := s.create(saved)
	s.remove(method)
	s.remove(method)
	s.failure = errLost
	assert.Equal(t, []string{"remove tok_secret"}, s.sweepAfter(0))
	assert.Equal(t, 1, s.tokensKept())

	s.failure = nil
	assert.Equal(t, []string{"remove tok_secret"}, s.sweepAfter(time.Second))
	assert.Zero(t, s.tokensKept())
	assert.Equal(t, []string{"payment_method.created", "payment_method.active", "payment_method.removed"},
		s.eventsOf(method))
}

func TestAChannelThatNeverDeletesIsGivenUpOn(t *testing.T) {
	s := openShop(t)
	s.remove(s.create(saved))
	s.failure = errLost
	s.Elapse(methods.DeletionPatience)
	require.ErrorContains(t, s.methods.Sweep(t.Context()), "by hand")
	assert.Zero(t, s.tokensKept())
}

func TestARemovalThatRacesTheBuyerWins(t *testing.T) {
	for name, race := range map[string]func(shop, id.PaymentMethod){
		"before we know": func(s shop, method id.PaymentMethod) { s.remove(method) },
		"during the query": func(s shop, method id.PaymentMethod) {
			s.meanwhile = func() { s.remove(method) }
			s.sweepAfter(time.Second)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := openShop(t)
			method := s.create(awaitsBuyer)
			s.answer = saved
			race(s, method)
			assert.Contains(t, s.sweepAfter(0), "remove tok_secret")
			assert.NotContains(t, s.eventsOf(method), "payment_method.active")
		})
	}
}

func TestATokenThatTwoMethodsShareGoesWithTheLast(t *testing.T) {
	s := openShop(t)
	first, second := s.create(saved), s.create(saved)
	s.remove(first)
	assert.Empty(t, s.sweepAfter(0))
	s.remove(second)
	assert.Equal(t, []string{"remove tok_secret"}, s.sweepAfter(0))
}

func TestATokenOutlastsARotationOfKeys(t *testing.T) {
	s := openShop(t)
	method := s.create(saved)
	const next = "another thirty-two characters, for tests"
	both, err := secrets.NewKeyring(next, ordertest.EncryptionKey)
	require.NoError(t, err)
	_, err = both.Reseal(t.Context(), s.DB, methods.SealedTokens)
	require.NoError(t, err)
	only, err := secrets.NewKeyring(next)
	require.NoError(t, err)

	s.methods = methods.NewService(s.DB, s.vault, only, s.Now)
	s.hint(provider.MethodHint{Token: visa.Token})
	assert.Equal(t, []string{"query tok_secret"}, s.sweepAfter(0))
	assert.Equal(t, methods.Active, s.method(method).Status)
}

func TestABadSetupIsRefusedBeforeAnyCall(t *testing.T) {
	s := openShop(t)
	for field, request := range map[string]wire.NewPaymentMethod{
		"owner":      {Owner: " ", Channel: "acme"},
		"channel":    {Owner: "ada"},
		"currency":   {Owner: "ada", Channel: "acme", Currency: "DOLLARS"},
		"return_url": {Owner: "ada", Channel: "acme", ReturnURL: "javascript:alert(1)"},
	} {
		_, err := s.methods.Create(t.Context(), actor, nil, request)
		assertProblem(t, err, problem.InvalidRequest, field)
	}
	assert.Empty(t, s.calls)
}
