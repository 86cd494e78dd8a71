package topups_test

import (
	"crypto/rand"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/methods"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/topups"
	sm "github.com/payloom/payloom/statemachine"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var pays = ordertest.Says(provider.Succeeded)

func declines(advice sm.RetryAdvice) provider.Call {
	return ordertest.Answers(provider.Outcome{State: provider.Failed, Advice: advice})
}

// service has ann's wallet, with 30 dollars. Below 10 it is topped up by 20, and by at most 40 a day.
type service struct {
	*ordertest.Books
	t                     *testing.T
	topUps                *topups.Service
	bank, revenue, wallet id.Account
	rule                  wire.NewTopUp
}

func open(t *testing.T) *service {
	t.Parallel()
	s := &service{Books: ordertest.Open(t), t: t}
	// The ledger makes top-ups due by the real clock, so this one is ahead of it, at noon.
	s.SetClock(time.Now().UTC().Truncate(24 * time.Hour).Add(36 * time.Hour))
	s.Ledger.CheckTopUp, s.topUps = s.Orders.CheckTopUp, &topups.Service{DB: s.DB, Orders: s.Orders}
	s.bank = s.Account(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeAsset})
	s.revenue = s.Account(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeRevenue})
	s.rule = wire.NewTopUp{PaymentMethod: s.save("ann"), Amount: "20", DailyCap: "40"}
	s.wallet = s.Account(wire.NewAccount{Currency: "USD", Owner: "ann", LowBalance: "10", TopUp: &s.rule})
	s.Move(s.bank, s.wallet, "30")
	require.Empty(t, s.sweep())
	return s
}

func (s *service) save(owner string) (method id.PaymentMethod) {
	require.NoError(s.t, s.DB.InTx(s.t.Context(), func(tx pgx.Tx) (err error) {
		method, err = methods.Keep(s.t.Context(), tx, s.Keyring, s.Now(), methods.FromPayment{
			Tenant: pgtest.Tenant, Owner: owner, Channel: ordertest.Channel,
			Saved: provider.SavedMethod{Token: rand.Text()},
		})
		return err
	}))
	return method
}

func (s *service) spend(amount wire.Decimal) { s.Move(s.wallet, s.revenue, amount) }

func (s *service) patch(patch wire.AccountPatch) error {
	_, err := s.Ledger.UpdateAccount(s.t.Context(), ordertest.Actor, nil, s.wallet, patch)
	return err
}

// sweep lets a minute pass and has a worker look. It returns the payments that are open.
func (s *service) sweep() []id.Order {
	s.Elapse(time.Minute)
	_, err := s.topUps.Sweep(s.t.Context())
	require.NoError(s.t, err)
	return ordertest.Column[id.Order](s.Books,
		`SELECT id FROM orders WHERE kind = 'payment' AND status IN ('created', 'paying')`)
}

// charge expects one top-up, which its channel answers so.
func (s *service) charge(answer provider.Call) id.Order {
	s.t.Helper()
	opened := s.sweep()
	require.Len(s.t, opened, 1)
	s.Drive(opened[0], answer)
	return opened[0]
}

func (s *service) skips() []string {
	return ordertest.Column[string](s.Books,
		`SELECT data -> 'top_up' ->> 'skipped' FROM events WHERE type = 'account.top_up_skipped' ORDER BY position`)
}

func TestAThousandRacingDeductionsStartOneTopUp(t *testing.T) {
	s := open(t)
	var deductions, workers sync.WaitGroup
	done := make(chan struct{})
	for range 3 {
		workers.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
					s.Elapse(time.Millisecond)
					_, err := s.topUps.Sweep(t.Context())
					assert.NoError(t, err)
				}
			}
		})
	}
	for range 1000 {
		deductions.Go(func() {
			_, err := s.Ledger.PostTransaction(t.Context(), ordertest.Actor, nil, wire.NewTransaction{
				Postings: []wire.NewPosting{{From: s.wallet, To: s.revenue, Amount: "0.03", Currency: "USD"}},
			})
			assert.NoError(t, err)
		})
	}
	deductions.Wait()
	close(done)
	workers.Wait()

	payment := s.charge(pays)
	assert.Empty(t, s.sweep())
	assert.Equal(t, "20.00", s.Balance(s.wallet))
	assert.Equal(t, payment, s.Standing(s.wallet).TopUp.Payment)
	assert.Equal(t, 1, pgtest.Value[int](t, s.DB, `SELECT count(*) FROM events WHERE type = 'account.low_balance'`))
}

func TestNeitherANewCrossingNorANewRuleOpensASecondTopUp(t *testing.T) {
	s := open(t)
	s.spend("25")
	first := s.sweep()
	require.Len(t, first, 1)
	s.Move(s.bank, s.wallet, "10")
	s.spend("10")
	assert.Equal(t, first, s.sweep())
	require.NoError(t, s.patch(wire.AccountPatch{TopUp: &wire.NewTopUp{}}))
	require.NoError(t, s.patch(wire.AccountPatch{TopUp: &s.rule}))
	assert.Equal(t, first, s.sweep())

	// The new rule is not stopped by the old one's decline.
	s.Drive(first[0], declines(sm.AskBuyer))
	s.charge(pays)
	assert.Equal(t, "25.00", s.Balance(s.wallet))
}

func TestAnAccountThatStaysLowIsToppedUpToItsCapAndAgainTheNextDay(t *testing.T) {
	s := open(t)
	require.NoError(t, s.patch(wire.AccountPatch{LowBalance: new("80")}))
	s.charge(pays)
	s.charge(pays)
	assert.Empty(t, s.sweep())
	require.NoError(t, s.patch(wire.AccountPatch{TopUp: &s.rule}))
	assert.Empty(t, s.sweep(), "giving the rule again does not renew the cap")
	s.Elapse(11 * time.Hour)
	assert.Empty(t, s.sweep())
	assert.Equal(t, []string{"daily_cap", "daily_cap"}, s.skips())

	s.Elapse(time.Hour)
	s.charge(pays)
	assert.Empty(t, s.sweep())
	assert.Equal(t, "90.00", s.Balance(s.wallet))
	assert.Empty(t, s.Standing(s.wallet).TopUp.Skipped)
}

func TestASoftDeclineIsRetriedThreeTimesWhateverTheBalanceDoes(t *testing.T) {
	s := open(t)
	s.spend("25")
	for _, wait := range []time.Duration{time.Hour, 6 * time.Hour, 24 * time.Hour} {
		s.charge(declines(sm.TryLater))
		assert.Empty(t, s.sweep())
		s.Elapse(wait - 5*time.Minute)
		s.Move(s.bank, s.wallet, "10")
		s.spend("10")
		assert.Empty(t, s.sweep())
		assert.Equal(t, wire.TopUpSkippedRetryPending, s.Standing(s.wallet).TopUp.Skipped)
		s.Elapse(5 * time.Minute)
	}
	s.charge(declines(sm.TryLater))
	s.Elapse(48 * time.Hour)
	assert.Empty(t, s.sweep())
	assert.Equal(t, wire.TopUpSkippedPaymentFailed, s.Standing(s.wallet).TopUp.Skipped)

	require.NoError(t, s.patch(wire.AccountPatch{TopUp: &s.rule}))
	s.charge(pays)
}

func TestTopUpsStopForWhatNoRetryCanMend(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		happen func(s *service)
		reason string
	}{
		"a decline that needs the buyer": {func(s *service) { s.charge(declines(sm.AskBuyer)) }, "payment_failed"},
		"a hard decline":                 {func(s *service) { s.charge(declines(sm.DoNotRetry)) }, "payment_failed"},
		"a request to cancel":            {func(s *service) { s.Cancel(s.sweep()[0]) }, "payment_failed"},
		"a charge of another amount": {func(s *service) {
			s.charge(ordertest.Answers(provider.Outcome{State: provider.Succeeded, Amount: ordertest.USD(2100)}))
		}, "payment_failed"},
		"a refund": {func(s *service) {
			s.Refund(s.charge(pays), "20", provider.Pending)
		}, "payment_reversed"},
		"a dispute": {func(s *service) {
			s.Dispute(s.charge(pays), "dp_1", 2000, sm.DisputeOpen)
		}, "payment_reversed"},
		"a removed method": {func(s *service) {
			require.NoError(s.t, s.DB.InTx(s.t.Context(), func(tx pgx.Tx) error {
				return methods.Retire(s.t.Context(), tx, s.Now(), map[id.PaymentMethod]string{s.rule.PaymentMethod: ""})
			}))
		}, "method_unusable"},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t)
			s.spend("25")
			c.happen(s)
			assert.Empty(t, s.sweep())
			s.Elapse(48 * time.Hour)
			require.NoError(t, s.patch(wire.AccountPatch{Name: new("Ann's")}))
			assert.Empty(t, s.sweep())
			assert.Equal(t, []string{c.reason}, s.skips())
		})
	}
}

func TestAFrozenAccountIsToppedUpOnceItIsUnfrozen(t *testing.T) {
	s := open(t)
	s.spend("25")
	_, err := s.Ledger.FreezeAccount(t.Context(), ordertest.Actor, nil, s.wallet, wire.Action{})
	require.NoError(t, err)
	assert.Empty(t, s.sweep())
	assert.Equal(t, []string{"account_frozen"}, s.skips())

	_, err = s.Ledger.UnfreezeAccount(t.Context(), ordertest.Actor, nil, s.wallet, wire.Action{})
	require.NoError(t, err)
	s.charge(pays)
}

func TestNothingIsChargedWhileTheDatabaseMayHaveForgottenATopUp(t *testing.T) {
	s := open(t)
	s.spend("25")
	pgtest.Exec(t, s.DB, `ALTER VIEW restore_status RENAME TO real_restore_status;
		CREATE VIEW restore_status AS SELECT false AS unchecked, true AS in_progress`)
	assert.Empty(t, s.sweep())
	pgtest.Exec(t, s.DB, `DROP VIEW restore_status; ALTER VIEW real_restore_status RENAME TO restore_status`)
	s.charge(pays)
}

func TestARuleChargesOnlyTheOwnersMethod(t *testing.T) {
	s := open(t)
	refusedAt := func(patch wire.AccountPatch) string { return wire.OrZero(problem.From(s.patch(patch))).Field }
	others, tight := s.rule, s.rule
	others.PaymentMethod, tight.DailyCap = s.save("bob"), "19.99"
	assert.Equal(t, "top_up.payment_method", refusedAt(wire.AccountPatch{TopUp: &others}))
	assert.Equal(t, "top_up.payment_method", refusedAt(wire.AccountPatch{Owner: new("bob")}))
	assert.Equal(t, "top_up.daily_cap", refusedAt(wire.AccountPatch{TopUp: &tight}))
	assert.Equal(t, "low_balance", refusedAt(wire.AccountPatch{LowBalance: new("")}))

	require.NoError(t, s.patch(wire.AccountPatch{TopUp: &wire.NewTopUp{}}))
	s.spend("25")
	assert.Empty(t, s.sweep())
	assert.Nil(t, s.Standing(s.wallet).TopUp)
}
