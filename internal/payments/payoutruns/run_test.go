package payoutruns_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/orderseed"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/payees"
	"github.com/payloom/payloom/internal/payments/payoutruns"
	"github.com/payloom/payloom/internal/payments/plans"
	"github.com/payloom/payloom/internal/payments/provider"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var actor = ordertest.Actor

// cappedRoutes is a channel that carries no payout above 1,000.00.
type cappedRoutes struct{ ordertest.Routes }

func (r cappedRoutes) Route(tenant id.Tenant, order provider.Instruction) ([]string, error) {
	if order.Amount.Minor > 1000_00 {
		return nil, problem.Invalid("amount", "is too large")
	}
	return r.Routes.Route(tenant, order)
}

type market struct {
	*ordertest.Books
	t      *testing.T
	plans  *plans.Service
	payees *payees.Service
	runs   *payoutruns.Service
	plan   id.SettlementPlan
}

func openMarket(t *testing.T, schedule *wire.PayoutSchedule) *market {
	m := &market{Books: ordertest.Open(t), t: t}
	m.SetClock(postgres.Now())
	m.screenWith(ordertest.OpenGate)
	m.plans = &plans.Service{DB: m.DB}
	m.payees = payees.NewService(m.DB, cappedRoutes{}, m.Keyring, payees.DefaultDelay, m.Now)
	m.Ledger.ChoosePayee = m.payees.Choose
	plan, err := m.plans.CreateSettlement(t.Context(), actor, nil,
		wire.NewSettlementPlan{Name: "Plan", Payout: schedule})
	require.NoError(t, err)
	m.plan = plan.ID
	m.Elapse(time.Since(m.Now()))
	return m
}

func (m *market) screenWith(gate ordertest.FixedGate) {
	m.Configure(cappedRoutes{}, gate)
	m.runs = payoutruns.NewService(m.DB, m.Orders, wire.Links{})
}

func (m *market) exec(sql string, args ...any) {
	_, err := m.DB.Exec(m.t.Context(), sql, args...)
	require.NoError(m.t, err)
}

// prove gives the channel cash.
func (m *market) prove(cents int64) {
	require.NoError(m.t, orderseed.OpeningBalance{
		Tenant: actor.Tenant, Channel: ordertest.Channel, Role: wire.AccountRoleBalance, Amount: ordertest.USD(cents),
		Capital: m.Account(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeEquity}),
	}.Post(m.t.Context(), m.DB))
}

func (m *market) credit(account id.Account, amount wire.Decimal) {
	m.Move(m.Account(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeAsset}), account, amount)
}

func (m *market) withoutPayee(amount wire.Decimal) id.Account {
	account := m.Account(wire.NewAccount{Currency: "USD", SettlementPlan: m.plan})
	m.credit(account, amount)
	return account
}

func (m *market) seller(amount wire.Decimal) id.Account {
	account := m.withoutPayee(amount)
	payee, err := m.payees.Create(m.t.Context(), actor, nil,
		wire.NewPayee{Account: account, Channel: ordertest.Channel, Destination: wire.Pairs{"account": "12345678"}})
	require.NoError(m.t, err)
	m.exec(`UPDATE accounts SET payee_id = $2 WHERE id = $1`, account, payee.ID)
	return account
}

func (m *market) accept() id.PayoutRun {
	run, err := m.runs.Accept(m.t.Context(), actor, nil, wire.NewPayoutRun{SettlementPlan: m.plan})
	require.NoError(m.t, err)
	return run.ID
}

func (m *market) finish(run id.PayoutRun) wire.PayoutRun {
	_, err := m.runs.Pay(m.t.Context(), run, time.Hour)
	require.NoError(m.t, err)
	done, err := m.runs.Get(m.t.Context(), actor, run)
	require.NoError(m.t, err)
	return done
}

func (m *market) run() wire.PayoutRun { return m.finish(m.accept()) }

func (m *market) sellers(run id.PayoutRun) []wire.SellerOutcome {
	page, err := m.runs.ListSellers(m.t.Context(), actor, run, listing.Filter{})
	require.NoError(m.t, err)
	return page.Data
}

func fates(outcomes []wire.SellerOutcome) []string {
	return slicex.Map(outcomes, func(o wire.SellerOutcome) string { return o.Amount + " " + string(o.Skipped) })
}

func TestARunPaysOrSkipsEachSellerAsItsPreviewSaid(t *testing.T) {
	m := openMarket(t, &wire.PayoutSchedule{Every: wire.PayoutIntervalDay, Minimum: "10.00"})
	m.prove(100_00)
	paid := m.seller("60.00")
	m.Account(wire.NewAccount{Currency: "USD", SettlementPlan: m.plan})
	m.Funded("70.00")
	m.seller("9.99")
	m.withoutPayee("11.00")
	_, err := m.Ledger.FreezeAccount(t.Context(), actor, nil, m.seller("12.00"), wire.Action{Reason: "Fraud"})
	require.NoError(t, err)
	m.exec(`UPDATE payees SET status = 'blocked' WHERE account_id = $1`, m.seller("13.00"))
	_, err = m.payees.Update(t.Context(), actor, nil, m.Standing(m.seller("14.00")).Payee,
		wire.PayeePatch{Destination: wire.Pairs{"account": "87654321"}})
	require.NoError(t, err)
	m.Move(m.Account(wire.NewAccount{Currency: "USD", SettlementPlan: m.plan, OverdraftLimit: "5.00"}),
		m.Wallet(), "5.00")
	m.seller("1000.01")
	m.seller("40.01")
	m.seller("10.00")
	want := []string{
		"60.00 ", "9.99 below_minimum", "11.00 no_payee", "12.00 frozen", "13.00 payee_blocked", "14.00 payee_changed",
		"0.00 indebted", "1000.01 refused", "40.01 no_cash", "10.00 ",
	}

	preview, err := m.runs.Preview(t.Context(), actor, m.plan)
	require.NoError(t, err)
	assert.Equal(t, want, fates(preview.Sellers))
	next, err := m.runs.NextPayout(t.Context(), actor, paid)
	require.NoError(t, err)
	assert.Equal(t, "60.00", next.Amount)
	assert.Equal(t, 6, next.At.Hour())
	assert.Equal(t, "60.00", m.Standing(paid).Available, "a preview holds nothing")

	run := m.run()
	outcomes := m.sellers(run.ID)
	assert.Equal(t, want, fates(outcomes))
	assert.Equal(t, wire.PayoutRunStatusCompleted, run.Status)
	assert.Equal(t, []int{2, 8}, []int{run.Payouts, run.Skipped})
	assert.Equal(t, []wire.PayoutTotal{
		{Channel: ordertest.Channel, Currency: "USD", Payouts: 2, Amount: "70.00", Cash: "100.00"},
	}, run.Totals)
	assert.Equal(t, preview.Totals, run.Totals)
	assert.Equal(t, preview.Skips, run.Skips)
	assert.Equal(t, "60.00", m.Standing(paid).Held)
	assert.Equal(t, run.ID, m.Get(outcomes[0].Payout).PayoutRun)
	assert.Contains(t, m.Due(), outcomes[0].Payout, "the sweeper takes it up at once")
}

func TestCashThatIsOnItsWayOutIsNotCountedAgain(t *testing.T) {
	m := openMarket(t, nil)
	m.prove(100_00)
	seller := m.seller("60.00")
	payout := m.sellers(m.run().ID)[0].Payout
	m.credit(seller, "50.00")
	assert.Equal(t, []string{"50.00 no_cash"}, fates(m.sellers(m.run().ID)), "while the payout is open")
	m.Share(ordertest.Says(provider.Succeeded), payout)
	require.Equal(t, "50.00", m.Balance(seller))
	assert.Equal(t, []string{"50.00 no_cash"}, fates(m.sellers(m.run().ID)), "while it is on no statement")
	m.prove(10_00)
	assert.Equal(t, []string{"50.00 "}, fates(m.sellers(m.run().ID)))
}

func TestRunsAtOnceAndRepeatedStepsPayEachSellerOnce(t *testing.T) {
	m := openMarket(t, nil)
	m.prove(1000_00)
	for range 3 { // Empty accounts put each of these into another slice.
		m.seller("10.00")
		for range 250 {
			m.Account(wire.NewAccount{Currency: "USD", SettlementPlan: m.plan})
		}
	}
	first, second := m.accept(), m.accept()
	begun, err := m.runs.Pay(t.Context(), first, 0)
	require.NoError(t, err)
	require.True(t, begun.Running())

	var workers sync.WaitGroup
	for _, run := range []id.PayoutRun{first, first, second, second} {
		workers.Go(func() {
			_, err := m.runs.Pay(t.Context(), run, time.Hour)
			assert.NoError(t, err)
		})
	}
	workers.Wait()
	assert.Equal(t, 3, m.finish(first).Payouts+m.finish(second).Payouts)
	assert.Equal(t, []string{"paying", "paying", "paying"},
		ordertest.Column[string](m.Books, `SELECT status FROM orders`))
	assert.Len(t, ordertest.Column[string](m.Books, `SELECT id FROM events WHERE type = 'payout_run.completed'`), 2)
}

func TestRiskHasItsSayAndAPayoutInReviewIsNotMadeAgain(t *testing.T) {
	m := openMarket(t, nil)
	m.prove(100_00)
	seller := m.seller("60.00")
	m.screenWith(ordertest.FixedGate{Verdict: wire.DecisionDeny, Reason: "too new"})
	denied := m.sellers(m.run().ID)[0]
	assert.Equal(t, "the payout failed as risk_denied: too new", denied.Detail)
	assert.Equal(t, "60.00", m.Standing(seller).Available)

	m.screenWith(ordertest.FixedGate{Verdict: wire.DecisionReview, Wait: time.Hour})
	assert.Equal(t, 1, m.run().Payouts)
	assert.Empty(t, m.sellers(m.run().ID))
	m.credit(seller, "5.00")
	assert.Equal(t, []string{"5.00 "}, fates(m.sellers(m.run().ID)))
}

func TestAScheduleMakesOneRunForAllTheTimesThatItHasMissed(t *testing.T) {
	m := openMarket(t, &wire.PayoutSchedule{Every: wire.PayoutIntervalDay})
	scheduled := func() int {
		require.NoError(t, m.runs.AcceptScheduled(t.Context(), 10))
		return len(ordertest.Column[string](m.Books, `SELECT id FROM payout_runs WHERE scheduled`))
	}
	change := func(to wire.PayoutSchedule) {
		_, err := m.plans.UpdateSettlement(t.Context(), actor, nil, m.plan, wire.SettlementPlanPatch{Payout: &to})
		require.NoError(t, err)
	}
	assert.Equal(t, 0, scheduled())
	m.Elapse(5 * 24 * time.Hour)
	assert.Equal(t, 1, scheduled())
	assert.Equal(t, 1, scheduled())
	change(wire.PayoutSchedule{Every: wire.PayoutIntervalDay, Minimum: "5"})
	assert.Equal(t, 1, scheduled(), "a new minimum does not move the times")
	m.Elapse(24 * time.Hour)
	assert.Equal(t, 2, scheduled())
	change(wire.PayoutSchedule{})
	m.Elapse(40 * 24 * time.Hour)
	assert.Equal(t, 2, scheduled())
}

func TestAfterARestoreNobodyIsPaidUntilTheGapIsReconciled(t *testing.T) {
	m := openMarket(t, &wire.PayoutSchedule{Every: wire.PayoutIntervalDay})
	m.prove(100_00)
	m.seller("60.00")
	m.exec(`INSERT INTO restores (backup_at, began_at) VALUES ($1, $1)`, m.Now())
	day := m.Now().Format(time.DateOnly)
	m.Elapse(48 * time.Hour)
	require.NoError(t, m.runs.AcceptScheduled(t.Context(), 10))
	assert.Empty(t, ordertest.Column[string](m.Books, `SELECT id FROM payout_runs`))
	assert.Equal(t, "a restore is in progress", m.sellers(m.run().ID)[0].Detail)

	m.exec(`UPDATE restores SET resumed_at = now()`)
	skipped := m.sellers(m.run().ID)[0]
	assert.Equal(t, wire.SkipReasonPaused, skipped.Skipped)
	assert.Contains(t, skipped.Detail, "reconcile acme for every day from "+day)

	reconcile := func(at time.Time) {
		m.exec(`INSERT INTO reconciliations (id, tenant, channel, date, status, description, created_at)
			VALUES ($1, $2, 'acme', $3, 'completed', '', $4)`, id.New[id.Reconciliation](), actor.Tenant, day, at)
	}
	reconcile(m.Now().Add(-49 * time.Hour))
	assert.Zero(t, m.run().Payouts, "a run from the backup has seen nothing of the gap")
	reconcile(m.Now())
	assert.Equal(t, 1, m.run().Payouts)
}

func TestARunIsRefusedToAnOperatorAloneAndForAnotherTenantsPlan(t *testing.T) {
	m := openMarket(t, nil)
	request := wire.NewPayoutRun{SettlementPlan: m.plan}
	alone := access.Actor{Tenant: actor.Tenant, Name: "opr_1", Role: wire.RoleAdmin, Scopes: access.AllScopes}
	_, err := m.runs.Accept(t.Context(), alone, nil, request)
	require.ErrorIs(t, err, access.ErrAlone)
	_, err = m.runs.Accept(t.Context(), access.CommandLine("other"), nil, request)
	assert.True(t, problem.Is(err, problem.NotFound), err)

	m.prove(100_00)
	m.seller("60.00")
	run := m.accept()
	_, err = m.runs.Fail(t.Context(), run, "it was canceled")
	require.NoError(t, err)
	failed := m.finish(run)
	assert.Equal(t, wire.PayoutRunStatusFailed, failed.Status)
	assert.Zero(t, failed.Payouts)
}
