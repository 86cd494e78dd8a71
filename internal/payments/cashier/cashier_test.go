package cashier_test

import (
	"path"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/cashier"
	"github.com/payloom/payloom/internal/payments/checkouts"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func TestOnlyTheWinnerHasTheShopsNotesAndTheOthersAreClosed(t *testing.T) {
	s := openShop(t)
	c := s.open()
	declined := s.begin(c, card)
	s.CallBack(declined, provider.Failed)
	winner, other := s.begin(c, card), s.begin(c, wallet)
	assert.Empty(t, s.Books.Get(winner).Reference)

	s.CallBack(winner, provider.Succeeded)
	assert.Equal(t, []string{"payment.paid cart-1 1"}, ordertest.Column[string](s.Books, `
		SELECT concat_ws(' ', type, data->>'reference', data->'metadata'->>'cart') FROM events
		WHERE type ^@ 'payment.' AND (data->>'reference' IS NOT NULL OR data->'metadata'->>'cart' IS NOT NULL)`))
	assert.Equal(t, []string{"cart-1"},
		ordertest.Column[string](s.Books, `SELECT reference FROM transactions WHERE order_id = $1`, winner))
	assert.Equal(t, c.Metadata, s.Books.Get(winner).Metadata)
	c = s.reload(c)
	assert.Equal(t, wire.CheckoutStatusComplete, c.Status)
	assert.Equal(t, &winner, c.Payment)
	assert.Equal(t, []id.Order{declined, winner, other}, c.Attempts)
	for _, attempt := range c.Attempts {
		assert.Equal(t, c.ID, s.Books.Get(attempt).Checkout)
	}
	assert.Equal(t, []string{c.ID.String()}, ordertest.Column[string](s.Books,
		`SELECT DISTINCT coalesce(data->>'checkout', '') FROM events WHERE type ^@ 'payment.'`))

	assert.Contains(t, s.Due(), other, "the sweeper takes it up at once")
	s.Drive(other, ordertest.Says(provider.Closed))
	assert.Equal(t, "canceled as duplicate", s.fate(other))
	_, err := s.try(c, card)
	assert.ErrorIs(t, err, cashier.ErrEnded)
}

func TestTwoSuccessesPayOnce(t *testing.T) {
	for name, apply := range map[string]func(shop, ...id.Order){
		"in one slice": func(s shop, both ...id.Order) { s.Share(ordertest.Lost, both...) },
		"at the same time": func(s shop, both ...id.Order) {
			var steps sync.WaitGroup
			for _, attempt := range both {
				steps.Go(func() {
					_, err := s.Service.Orders.Refresh(s.T.Context(), attempt)
					assert.NoError(s.T, err)
				})
			}
			steps.Wait()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := openShop(t)
			c := s.open()
			first, second := s.begin(c, card), s.begin(c, wallet)
			s.Store(s.Callback(first, provider.Succeeded))
			s.Store(s.Callback(second, provider.Succeeded))
			apply(s, first, second)

			assert.ElementsMatch(t, []string{"paid", "canceled as duplicate"}, []string{s.fate(first), s.fate(second)})
			assert.Equal(t, "10.00", s.Balance(s.till))
			refunds := append(s.RefundsOf(first), s.RefundsOf(second)...)
			require.Len(t, refunds, 1)
			assert.Equal(t, sm.Paid, s.Drive(refunds[0], ordertest.Says(provider.Succeeded)).Status)
			assert.Zero(t, s.ChannelBalance(wire.AccountRoleSuspense, "USD").Minor)
		})
	}
}

func TestTheFirstAuthorizationWinsAndTheSecondIsVoided(t *testing.T) {
	s := openShop(t)
	c := s.open(func(r *wire.NewCheckout) { r.Capture = wire.CaptureModeManual })
	first, second := s.begin(c, card), s.begin(c, wallet)
	s.Store(s.Callback(second, provider.Authorized))
	s.CallBack(first, provider.Authorized)
	assert.Equal(t, &first, s.reload(c).Payment)
	assert.Equal(t, "cart-1", s.Books.Get(first).Reference)

	assert.Equal(t, sm.CloseAtChannel, s.Refresh(second).Step)
	s.Drive(second, ordertest.Says(provider.Closed))
	assert.Equal(t, "canceled as duplicate", s.fate(second))
	assert.NotContains(t, s.Events(second), "payment.authorized")
}

func TestManyTabsShareOneAttempt(t *testing.T) {
	s := openShop(t)
	c := s.open()
	seen := s.visit(c)
	var tabs sync.WaitGroup
	for range 8 {
		tabs.Go(func() {
			choice, err := s.Choose(t.Context(), seen, card)
			assert.NoError(t, err)
			assert.Equal(t, 1, choice.Number)
		})
	}
	tabs.Wait()
	assert.Len(t, s.reload(c).Attempts, 1)
}

func TestAttemptsAreBounded(t *testing.T) {
	s := openShop(t)
	c := s.open()
	for range checkouts.MaxAttempts {
		s.Cancel(s.choose(c, card))
	}
	_, err := s.try(c, card)
	assert.ErrorIs(t, err, cashier.ErrTooManyAttempts)
	_, err = s.try(c, provider.PayPal)
	assert.ErrorIs(t, err, cashier.ErrNotOffered)
}

func TestSourcesAreHeldForOneAttemptAtATime(t *testing.T) {
	s := openShop(t)
	buyer := s.Funded("4")
	c := s.open(func(r *wire.NewCheckout) { r.Sources = []wire.NewSource{{From: buyer}} })
	first := s.begin(c, card)
	assert.Equal(t, ordertest.USD(4_00), s.visit(c).FromSources, "what the first holds counts")

	second := s.begin(c, wallet)
	assert.Equal(t, "canceled as duplicate", s.fate(first))
	assert.Equal(t, sm.CloseAtChannel, s.Refresh(first).Step)
	assert.Equal(t, "6.00", s.Books.Get(second).ChannelAmount)
	assert.Equal(t, "4.00", s.Standing(buyer).Held)

	s.CallBack(first, provider.Succeeded)
	require.Len(t, s.RefundsOf(first), 1)
	assert.Equal(t, "6.00", s.Books.Get(s.RefundsOf(first)[0]).Amount)
	s.CallBack(second, provider.Succeeded)
	assert.Equal(t, []string{"0.00", "10.00"}, s.BalancesOf(buyer, s.till))
}

func TestSourcesStayHeldWhileASendIsInDoubt(t *testing.T) {
	s := openShop(t)
	buyer := s.Funded("4")
	c := s.open(func(r *wire.NewCheckout) { r.Sources = []wire.NewSource{{From: buyer}} })
	first := s.choose(c, card)
	s.Admit(first)
	s.Send(first, ordertest.Lost)
	_, err := s.try(c, wallet)
	assert.True(t, problem.Is(err, problem.InvalidState), err)
	assert.Equal(t, "paying", s.fate(first))
}

func TestSourcesThatCoverAllNeedNoChannel(t *testing.T) {
	s := openShop(t)
	buyer := s.Funded("25")
	c := s.open(func(r *wire.NewCheckout) { r.Sources = []wire.NewSource{{From: buyer}} })
	require.Len(t, s.visit(c).Ways, 1)
	payment := s.choose(c, checkouts.Balance)
	s.Share(ordertest.Lost, payment)
	assert.Equal(t, &payment, s.reload(c).Payment)
	assert.Equal(t, []string{"15.00", "10.00"}, s.BalancesOf(buyer, s.till))
	assert.Equal(t, []string{"cart-1"},
		ordertest.Column[string](s.Books, `SELECT reference FROM transactions WHERE order_id = $1`, payment))
}

func TestACheckoutExpiresOnceNoAttemptCanWin(t *testing.T) {
	s := openShop(t)
	named := func(reference string) func(*wire.NewCheckout) {
		return func(r *wire.NewCheckout) { r.Reference = reference }
	}
	untouched, abandoned, justInTime := s.open(named("a")), s.open(named("b")), s.open(named("c"))
	unpaid, paid := s.begin(abandoned, card), s.begin(justInTime, card)
	statuses := func(after time.Duration) []wire.CheckoutStatus {
		s.Elapse(after)
		more, err := s.ExpireSome(t.Context())
		require.NoError(t, err)
		assert.False(t, more)
		return []wire.CheckoutStatus{
			s.reload(untouched).Status, s.reload(abandoned).Status, s.reload(justInTime).Status,
		}
	}
	assert.Equal(t, []wire.CheckoutStatus{"open", "open", "open"}, statuses(29*time.Minute))
	assert.Equal(t, []wire.CheckoutStatus{"expired", "open", "open"}, statuses(time.Minute))
	_, err := s.try(abandoned, wallet)
	assert.ErrorIs(t, err, cashier.ErrEnded)

	s.Drive(unpaid, ordertest.Says(provider.Closed))
	s.Drive(paid, ordertest.Says(provider.Succeeded))
	assert.Equal(t, []wire.CheckoutStatus{"expired", "expired", "complete"}, statuses(time.Second))
}

func TestWhatIsPaidAfterARequestToExpireGoesBack(t *testing.T) {
	s := openShop(t)
	c := s.open()
	attempt := s.begin(c, card)
	s.Store(s.Callback(attempt, provider.Succeeded))
	for range 2 {
		expired, err := s.Expire(t.Context(), ordertest.Actor, nil, c.ID, wire.Action{})
		require.NoError(t, err)
		assert.Equal(t, 2, expired.Version)
	}
	s.Refresh(attempt)
	assert.Equal(t, "canceled as expired", s.fate(attempt))
	assert.Len(t, s.RefundsOf(attempt), 1)

	again := s.open()
	s.CallBack(s.begin(again, card), provider.Succeeded)
	_, err := s.Expire(t.Context(), ordertest.Actor, nil, again.ID, wire.Action{})
	assert.True(t, problem.Is(err, problem.InvalidState), err)
}

func TestAReferenceIsPaidOnce(t *testing.T) {
	s := openShop(t)
	expectTaken := func() {
		t.Helper()
		_, err := s.Create(t.Context(), ordertest.Actor, nil, s.cart())
		assert.True(t, problem.Is(err, problem.ReferenceInUse), err)
		_, err = s.Service.Orders.AcceptPayment(t.Context(), ordertest.Actor, nil,
			wire.NewPayment{Amount: "1", Currency: "USD", To: s.till, Reference: "cart-1"})
		assert.True(t, problem.Is(err, problem.ReferenceInUse), err)
	}
	c := s.open()
	expectTaken()
	s.CallBack(s.begin(c, card), provider.Succeeded)
	expectTaken()
}

func TestNoAttemptWinsBesideAPaymentThatTookTheReferenceInTheSameInstant(t *testing.T) {
	s := openShop(t)
	c := s.open()
	attempt, rival := s.begin(c, card), s.AcceptPayment(wire.NewPayment{Amount: "10", To: s.till})
	pgtest.Exec(t, s.Books.DB, `UPDATE orders SET reference = 'cart-1' WHERE id = $1`, rival)
	s.CallBack(attempt, provider.Succeeded)
	assert.Equal(t, "canceled as duplicate", s.fate(attempt))
	assert.Len(t, s.RefundsOf(attempt), 1)
}

func TestTheStampChangesWithTheCheckout(t *testing.T) {
	s := openShop(t)
	c := s.open()
	seen := map[string]bool{}
	expectNew := func(after string) {
		stamp, err := s.Stamp(t.Context(), checkouts.Secret(path.Base(c.URL)))
		require.NoError(t, err)
		assert.False(t, seen[stamp], after)
		seen[stamp] = true
	}
	expectNew("its creation")
	attempt := s.begin(c, card)
	expectNew("an attempt")
	s.CallBack(attempt, provider.Failed)
	expectNew("a decline")
	s.Elapse(time.Hour)
	expectNew("its time")
}

func TestABadCheckoutIsRefused(t *testing.T) {
	s := openShop(t)
	euros := s.Account(wire.NewAccount{Currency: "EUR"})
	for field, change := range map[string]func(*wire.NewCheckout){
		"return_url":      func(r *wire.NewCheckout) { r.ReturnURL = "ftp://shop.test" },
		"amount":          func(r *wire.NewCheckout) { r.Amount = "0" },
		"to":              func(r *wire.NewCheckout) { r.To = euros },
		"channel":         func(r *wire.NewCheckout) { r.Channel = "balance" },
		"sources[0].from": func(r *wire.NewCheckout) { r.Sources = []wire.NewSource{{From: euros}} },
		"splits":          func(r *wire.NewCheckout) { r.Splits = []wire.NewSplit{{To: euros, Amount: "11"}} },
	} {
		_, err := s.Create(t.Context(), ordertest.Actor, nil, s.cart(change))
		assert.Equal(t, field, wire.OrZero(problem.From(err)).Field, err)
	}
	assert.Empty(t, ordertest.Column[string](s.Books, `SELECT id FROM checkouts UNION SELECT id FROM orders`))
}
