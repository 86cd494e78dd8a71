package methods_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/methods"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

var paidAndSaved = provider.Outcome{State: provider.Succeeded, Amount: ordertest.USD(1000), Saved: &visa}

func (s shop) charge(method id.PaymentMethod) id.Order {
	return s.AcceptPayment(wire.NewPayment{To: s.wallet, Amount: "10", PaymentMethod: method})
}

// saving returns a payment that waits for its buyer, and is to save their method.
func (s shop) saving(capture wire.CaptureMode) id.Order {
	return s.Sent(s.AcceptPayment(wire.NewPayment{
		To: s.wallet, Amount: "10", Owner: "ada", SaveMethod: true, Capture: capture,
	}), provider.Pending)
}

// callBack stores a callback whose body quotes the token, and applies it.
func (s shop) callBack(payment id.Order, outcome provider.Outcome) ordertest.Progress {
	callback := s.Callback(payment, outcome.State)
	callback.Outcome = outcome
	_, err := s.Orders.StoreCallback(s.T.Context(), actor.Tenant, ordertest.Channel, callback, []byte(visa.Token))
	require.NoError(s.T, err)
	s.assertTokenIsNowhereInClear()
	return s.Refresh(payment)
}

func (s shop) methodIn(event string) string {
	return ordertest.Column[string](s.Books,
		`SELECT coalesce(data ->> 'payment_method', '') FROM events WHERE type = $1 ORDER BY version DESC`, event)[0]
}

func (s shop) noCall(ctx context.Context, order provider.Instruction) (provider.Outcome, error) {
	assert.Fail(s.T, "the channel was called")
	return ordertest.Lost(ctx, order)
}

func TestAPaymentSavesItsMethodOnceAndThatIsCharged(t *testing.T) {
	s := openShop(t)
	payment := s.saving("")
	s.callBack(payment, paidAndSaved)
	assert.True(t, s.callBack(payment, paidAndSaved).AtRest)

	method := s.method(s.Get(payment).PaymentMethod)
	assert.Equal(t, []any{methods.Active, "ada", payment}, []any{method.Status, method.Owner, method.Payment})
	assert.Equal(t, method.ID.String(), s.methodIn("payment.paid"))
	assert.Equal(t, 1, s.tokensKept())
	assert.Empty(t, ordertest.Column[int64](s.Books, `SELECT id FROM inbox WHERE outcome -> 'saved' IS NOT NULL`))

	charge := s.charge(method.ID)
	s.Send(charge, func(ctx context.Context, order provider.Instruction) (provider.Outcome, error) {
		assert.Equal(t, &visa, order.Saved)
		return ordertest.Says(provider.Succeeded)(ctx, order)
	})
	s.callBack(charge, provider.Outcome{State: provider.Succeeded, Amount: ordertest.USD(1000)})
	assert.Equal(t, "ada", s.Get(charge).Owner)
	assert.Equal(t, "20.00", s.Balance(s.wallet))
}

func TestATokenThatTheCallbackLacksIsAskedForOnce(t *testing.T) {
	s := openShop(t)
	bare := provider.Outcome{State: provider.Succeeded, Amount: ordertest.USD(1000)}
	given, withheld := s.saving(""), s.saving("")
	for payment, answer := range map[id.Order]provider.Outcome{given: paidAndSaved, withheld: bare} {
		after := s.callBack(payment, bare)
		require.Equal(t, []any{sm.Paid, sm.QueryChannel}, []any{after.Status, after.Step})
		assert.True(t, s.Step(payment, after, ordertest.Answers(answer)).AtRest)
	}
	assert.Equal(t, methods.Active, s.method(s.Get(given).PaymentMethod).Status)
	assert.Equal(t, s.Get(given).PaymentMethod.String(), s.methodIn("payment.updated"))
	assert.Empty(t, s.Get(withheld).PaymentMethod)
}

func TestAnAuthorizationSavesTheMethod(t *testing.T) {
	s := openShop(t)
	payment, authorized := s.saving(wire.CaptureModeManual), paidAndSaved
	authorized.State = provider.Authorized
	s.callBack(payment, authorized)
	assert.Equal(t, methods.Active, s.method(id.PaymentMethod(s.methodIn("payment.authorized"))).Status)
}

func TestALatePaymentLeavesNoWayToCharge(t *testing.T) {
	s := openShop(t)
	payment := s.saving("")
	s.Cancel(payment)
	s.Drive(payment, ordertest.Says(provider.Closed))
	s.callBack(payment, paidAndSaved)

	assert.Equal(t, []string{"payment_method.created", "payment_method.removed"},
		s.eventsOf(s.Get(payment).PaymentMethod))
	assert.Equal(t, []string{"remove tok_secret"}, s.sweepAfter(0))
}

func TestAMethodIsChargedOnlyForItsOwnerAtItsChannel(t *testing.T) {
	s := openShop(t)
	active, pending, removed, theirs := s.create(saved), s.create(awaitsBuyer), s.create(saved), s.create(saved)
	s.remove(removed)
	pgtest.Exec(t, s.DB, `INSERT INTO tenants (name, time_zone) VALUES ('elsewhere', 'UTC')`)
	pgtest.Exec(t, s.DB, `UPDATE payment_methods SET tenant = 'elsewhere' WHERE id = $1`, theirs)
	payer := s.Wallet()
	for _, c := range []struct {
		request wire.NewPayment
		code    problem.Code
		field   string
	}{
		{wire.NewPayment{PaymentMethod: active, Owner: "bob"}, problem.InvalidRequest, "payment_method"},
		{wire.NewPayment{PaymentMethod: active, Channel: "spare"}, problem.InvalidRequest, "channel"},
		{wire.NewPayment{PaymentMethod: theirs, Owner: "ada"}, problem.NotFound, "payment_method"},
		{wire.NewPayment{PaymentMethod: id.New[id.PaymentMethod]()}, problem.NotFound, "payment_method"},
		{wire.NewPayment{PaymentMethod: "pm_1"}, problem.InvalidRequest, "payment_method"},
		{wire.NewPayment{PaymentMethod: pending}, problem.InvalidState, "payment_method"},
		{wire.NewPayment{PaymentMethod: removed}, problem.InvalidState, "payment_method"},
		{wire.NewPayment{PaymentMethod: active, From: payer}, problem.InvalidRequest, "payment_method"},
		{wire.NewPayment{PaymentMethod: active, SaveMethod: true}, problem.InvalidRequest, "save_method"},
		{wire.NewPayment{SaveMethod: true}, problem.InvalidRequest, "owner"},
		{wire.NewPayment{SaveMethod: true, Owner: "ada", From: payer}, problem.InvalidRequest, "save_method"},
		{wire.NewPayment{ReturnURL: "ftp://shop.example"}, problem.InvalidRequest, "return_url"},
		{wire.NewPayment{ReturnURL: "https://shop.example", From: payer}, problem.InvalidRequest, "return_url"},
	} {
		c.request.To, c.request.Amount, c.request.Currency = s.wallet, "10", "USD"
		_, err := s.Orders.AcceptPayment(t.Context(), actor, nil, c.request)
		assertProblem(t, err, c.code, c.field)
	}
	assert.Empty(t, ordertest.Column[string](s.Books, `SELECT id FROM orders`))
}

func TestADeclineSaysWhetherToTryAgainAndNeverFailsOver(t *testing.T) {
	s := openShop(t)
	s.Configure(ordertest.Routes{Fallbacks: []string{"spare"}}, ordertest.OpenGate)
	method := s.create(saved)
	for _, c := range []struct {
		given, shown sm.RetryAdvice
		left         wire.PaymentMethodStatus
	}{
		{sm.TryLater, sm.TryLater, methods.Active},
		{"", sm.AskBuyer, methods.Active},
		{sm.DoNotRetry, sm.DoNotRetry, methods.Removed},
	} {
		charge := s.charge(method)
		after := s.Send(charge, ordertest.Answers(provider.Outcome{State: provider.Failed, Advice: c.given}))
		assert.Equal(t, sm.ChannelDeclined, after.FailureCode)
		assert.EqualValues(t, c.shown, s.Get(charge).RetryAdvice)
		assert.Equal(t, c.left, s.method(method).Status)
	}
}

func TestARemovalStopsWhatIsUnsentAndWaitsForWhatIsInDoubt(t *testing.T) {
	s := openShop(t)
	method := s.create(saved)
	unsent, taken, absent := s.charge(method), s.charge(method), s.charge(method)
	s.Send(taken, ordertest.Lost)
	s.Send(absent, ordertest.Lost)
	s.remove(method)

	assert.Equal(t, sm.MethodRemoved, s.Send(unsent, s.noCall).FailureCode)
	s.Exchange(absent, provider.Query, ordertest.Says(provider.Absent))
	assert.Equal(t, sm.Paying, s.Exchange(absent, provider.Send, s.noCall).Status, "its send may still arrive")
	assert.Equal(t, sm.MethodRemoved, s.Drive(absent, ordertest.Says(provider.Absent)).FailureCode)

	assert.Empty(t, s.sweepAfter(0), "the channel may need the token to find the other charge")
	assert.Equal(t, sm.Paid, s.Drive(taken, ordertest.Says(provider.Succeeded)).Status)
	assert.Equal(t, []string{"remove tok_secret"}, s.sweepAfter(time.Second))
}

func TestAChargeThatIsAskedForDuringARestoreWaitsForAPerson(t *testing.T) {
	s := openShop(t)
	method := s.create(saved)
	pgtest.Exec(t, s.DB, `INSERT INTO restores (backup_at, began_at) VALUES (now(), now())`)
	charge := s.charge(method)
	s.Send(charge, s.noCall)
	pgtest.Exec(t, s.DB, `DELETE FROM restores`)
	s.Elapse(orders.DefaultTiming.FirstRetry)
	assert.Equal(t, sm.Paying, s.Exchange(charge, provider.Send, s.noCall).Status)

	pgtest.Exec(t, s.DB, `DELETE FROM possible_repeats`)
	assert.Equal(t, sm.Paid, s.Drive(charge, ordertest.Says(provider.Succeeded)).Status)
}
