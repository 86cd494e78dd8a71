package methods_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/methods"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	actor = ordertest.Actor
	visa  = provider.SavedMethod{
		Token: "tok_secret", Customer: "cus_1", Brand: "visa", Last4: "4242", ExpMonth: 4, ExpYear: 2031,
	}

	awaitsBuyer = provider.MethodOutcome{
		State: provider.Pending, ChannelRef: "setup_1",
		NextAction: &sm.NextAction{Type: "redirect", URL: "https://acme.example/save"},
	}
	saved   = provider.MethodOutcome{State: provider.Succeeded, ChannelRef: "setup_1", Saved: &visa}
	errLost = errors.New("the connection was lost")
)

// vault is a channel that answers as the test says, and notes each call with the token that it was given.
type vault struct {
	mu        sync.Mutex
	answer    provider.MethodOutcome
	failure   error
	meanwhile func() // happens once, while an answer is on its way
	calls     []string
}

func (*vault) CheckSetup(id.Tenant, provider.MethodSetup) error { return nil }

func (v *vault) call(name string, setup provider.MethodSetup) (provider.MethodOutcome, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if setup.Saved != nil {
		name += " " + setup.Saved.Token
	}
	if v.calls = append(v.calls, name); v.meanwhile != nil {
		v.meanwhile()
		v.meanwhile = nil
	}
	return v.answer, v.failure
}

func (v *vault) SaveMethod(_ context.Context, setup provider.MethodSetup) (provider.MethodOutcome, error) {
	return v.call("save", setup)
}

func (v *vault) QueryMethod(_ context.Context, setup provider.MethodSetup) (provider.MethodOutcome, error) {
	return v.call("query", setup)
}

func (v *vault) RemoveMethod(_ context.Context, setup provider.MethodSetup) error {
	_, err := v.call("remove", setup)
	return err
}

// shop is a test's own books, with a channel that saves methods.
type shop struct {
	*ordertest.Books
	*vault
	methods *methods.Service
	wallet  id.Account
}

func openShop(t *testing.T) shop {
	t.Helper()
	t.Parallel()
	books, channel := ordertest.Open(t), &vault{}
	return shop{books, channel, methods.NewService(books.DB, channel, books.Keyring, books.Now), books.Wallet()}
}

// create returns a method of ada's, whose setup had that answer.
func (s shop) create(answer provider.MethodOutcome) id.PaymentMethod {
	s.answer = answer
	method, err := s.methods.Create(s.T.Context(), actor, nil,
		wire.NewPaymentMethod{Owner: "ada", Channel: ordertest.Channel})
	require.NoError(s.T, err)
	return method.ID
}

func (s shop) method(method id.PaymentMethod) wire.PaymentMethod {
	found, err := s.methods.Get(s.T.Context(), actor, method)
	require.NoError(s.T, err)
	return found
}

func (s shop) remove(method id.PaymentMethod) {
	_, err := s.methods.Remove(s.T.Context(), actor, nil, method, wire.Action{})
	require.NoError(s.T, err)
}

func (s shop) hint(hint provider.MethodHint) {
	require.NoError(s.T, s.methods.Hint(s.T.Context(), actor.Tenant, ordertest.Channel, hint))
}

// sweepAfter returns the calls that are due after that long.
func (s shop) sweepAfter(wait time.Duration) []string {
	s.T.Helper()
	s.calls = nil
	s.Elapse(wait)
	require.ErrorIs(s.T, s.methods.Sweep(s.T.Context()), s.failure)
	return s.calls
}

func (s shop) eventsOf(method id.PaymentMethod) []string { return s.Events(id.Order(method)) }

func (s shop) tokensKept() int {
	return ordertest.Column[int](s.Books, `SELECT count(token) FROM payment_methods`)[0]
}

func (s shop) assertTokenIsNowhereInClear() {
	s.T.Helper()
	for _, table := range []string{"payment_methods", "orders", "inbox", "exchanges", "events", "audit_log"} {
		assert.Empty(s.T, ordertest.Column[string](s.Books, `SELECT t::text FROM `+table+` t
			WHERE strpos(t::text, $1) + strpos(t::text, encode(convert_to($1, 'UTF8'), 'hex')) > 0`, visa.Token))
	}
}

func assertProblem(t *testing.T, err error, code problem.Code, field string) {
	t.Helper()
	if found := problem.From(err); assert.NotNil(t, found, "want %s of %s, got %v", code, field, err) {
		assert.Equal(t, code, found.Code, found.Detail)
		assert.Equal(t, field, found.Field, found.Detail)
	}
}
