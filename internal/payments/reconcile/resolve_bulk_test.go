package reconcile_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

// shortfalls raises a break for each of some payments of 100.00 whose lines have 90.00, and returns their write-off.
func (d *desk) shortfalls(count int) wire.BulkBreakResolution {
	lines := make([]line, count)
	for n := range lines {
		lines[n] = line{order: d.paid(), amount: "90", fee: "0.54"}
	}
	d.reconcile(today, lines...)
	return wire.BulkBreakResolution{Remedy: wire.RemedyWriteOff, Breaks: seen(d.open(wire.BreakKindAmountMismatch))}
}

func seen(all []wire.Break) []wire.SeenBreak {
	return slicex.Map(all, func(b wire.Break) wire.SeenBreak { return wire.SeenBreak{ID: b.ID, Version: b.Version} })
}

// approveBulk returns what an approver is shown, and the call that carries it out under their approval's key.
func (d *desk) approveBulk(request wire.BulkBreakResolution) (reconcile.BulkPlan, func(*postgres.DB) error) {
	actor := d.Approved()
	plan, err := d.service.CheckBulkResolution(d.T.Context(), actor, request)
	require.NoError(d.T, err)
	return plan, func(db *postgres.DB) error {
		return reconcile.NewService(db, d.Orders, d, wire.Links{}).ResolveBulk(d.T.Context(), actor,
			idempotency.Derived(actor.Tenant, actor.Approval), request, plan.Items, "as agreed")
	}
}

func TestManyBreaksAreResolvedOnceAndEachAsItWouldBeAlone(t *testing.T) {
	d := openDesk(t)
	request := d.shortfalls(3)
	plan, resolve := d.approveBulk(request)
	assert.Equal(t, "Write off 3 breaks (amount_mismatch at "+ordertest.Channel+
		"), with differences of 30.00 USD in all", plan.Summary)
	require.Len(t, plan.Items, 3)
	for n, each := range request.Breaks {
		alone, err := d.service.CheckResolution(t.Context(), d.Approved(),
			wire.BreakResolution{Break: each.ID, Remedy: request.Remedy})
		require.NoError(t, err)
		assert.Equal(t, wire.ApprovalItem{Object: each.ID.String(), Summary: alone}, plan.Items[n])
	}
	assert.Zero(t, d.writtenOff())

	require.ErrorIs(t, resolve(pgtest.LoseCommitReplies(t, d.DB, 1)), postgres.ErrCommitUnknown)
	require.NoError(t, resolve(d.DB))
	assert.Equal(t, int64(30_00), d.writtenOff())
	d.assertAccounts("USD", accounts{balance: 3 * 89_46, fees: 3 * 54})
	assert.Empty(t, d.open(wire.BreakKindAmountMismatch))
}

func TestTheChannelsAccountsStayFreeUntilTheLastBreakIsResolved(t *testing.T) {
	d := openDesk(t)
	request := d.shortfalls(3)
	_, resolve := d.approveBulk(request)
	obstacle := pgtest.Begin(t, d.DB)
	pgtest.Exec(t, obstacle, `SELECT FROM breaks WHERE id = $1 FOR UPDATE`, request.Breaks[2].ID)
	resolved := make(chan error, 1)
	go func() { resolved <- resolve(d.DB) }()
	pgtest.AwaitBlocked(t, d.DB, 1)

	_, err := d.DB.Exec(t.Context(), `SELECT FROM accounts WHERE channel IS NOT NULL FOR NO KEY UPDATE NOWAIT`)
	assert.NoError(t, err)
	require.NoError(t, obstacle.Rollback(t.Context()))
	require.NoError(t, <-resolved)
	assert.Equal(t, int64(30_00), d.writtenOff())
}

func TestNoBreakIsResolvedIfOneHasChanged(t *testing.T) {
	d := openDesk(t)
	request := d.shortfalls(3)
	_, resolve := d.approveBulk(request)
	last := request.Breaks[2].ID
	require.NoError(t, d.carryOut(wire.BreakResolution{Break: last, Remedy: wire.RemedyDismiss}))

	assert.ErrorContains(t, resolve(d.DB), last.String()+" has changed")
	assert.Zero(t, d.writtenOff())
	assert.Len(t, d.open(wire.BreakKindAmountMismatch), 2)
}

func TestNoBreakIsResolvedIfTheEntriesOfOneWereNotAgreed(t *testing.T) {
	d := openDesk(t)
	request := d.shortfalls(2)
	plan, resolve := d.approveBulk(request)
	plan.Items[1].Summary += " and more"

	assert.ErrorContains(t, resolve(d.DB), "the facts of one have changed")
	assert.Zero(t, d.writtenOff())
	assert.ErrorIs(t, d.service.ResolveBulk(t.Context(), ordertest.Actor, nil, request, nil, ""), access.ErrAlone)
}

func TestTheBearerOfManyDifferencesMustHaveTheirSum(t *testing.T) {
	d := openDesk(t)
	request := d.shortfalls(2)
	request.Remedy, request.Account = wire.RemedyAccept, d.Wallet()
	d.Payment(request.Account, "15", provider.Succeeded)

	_, err := d.service.CheckBulkResolution(t.Context(), d.Approved(), request)
	assert.ErrorContains(t, err, "because of "+request.Breaks[1].ID.String())
	assert.Equal(t, "15.00", d.Balance(request.Account))
}

func TestAFaultyListOfBreaksIsRefused(t *testing.T) {
	d := openDesk(t)
	one := d.shortfalls(1).Breaks[0]
	for cause, listed := range map[string][]wire.SeenBreak{
		"from 1 to": nil, "to 100": slices.Repeat([]wire.SeenBreak{one}, reconcile.MaxBulk+1),
		"twice": {one, one}, "must give the version": {{ID: one.ID}}, "no version 9": {{ID: one.ID, Version: 9}},
		"there is no break": {one, {ID: id.New[id.Break](), Version: 1}},
	} {
		_, err := d.service.CheckBulkResolution(t.Context(), d.Approved(),
			wire.BulkBreakResolution{Remedy: wire.RemedyDismiss, Breaks: listed})
		assert.ErrorContains(t, err, cause)
	}
	for remedy, cause := range map[wire.Remedy]string{wire.RemedyMatch: "one break at", wire.RemedyRefund: "one of"} {
		_, err := d.service.CheckBulkResolution(t.Context(), d.Approved(),
			wire.BulkBreakResolution{Remedy: remedy, Breaks: []wire.SeenBreak{one}})
		assert.ErrorContains(t, err, cause)
	}
	stranger := d.Approved()
	stranger.Tenant = "other"
	_, err := d.service.CheckBulkResolution(t.Context(), stranger,
		wire.BulkBreakResolution{Remedy: wire.RemedyDismiss, Breaks: []wire.SeenBreak{one}})
	assert.ErrorContains(t, err, "there is no break")
}

func TestManyPaymentsInSuspenseAreEachAcceptedOrRefunded(t *testing.T) {
	d := openDesk(t)
	for range 4 {
		d.halfPaid()
	}
	all := seen(d.open(wire.BreakKindAmountMismatch))
	for remedy, chosen := range map[wire.Remedy][]wire.SeenBreak{
		wire.RemedyAccept: all[:2], wire.RemedyRefund: all[2:],
	} {
		_, resolve := d.approveBulk(wire.BulkBreakResolution{Remedy: remedy, Breaks: chosen})
		require.NoError(t, resolve(d.DB))
		require.NoError(t, resolve(d.DB))
	}
	assert.Equal(t, "100.00", d.Balance(d.wallet))
	assert.Equal(t, []int64{50_00, 50_00},
		pgtest.Value[[]int64](t, d.DB, `SELECT array_agg(amount) FROM orders WHERE kind = 'refund'`))
}
