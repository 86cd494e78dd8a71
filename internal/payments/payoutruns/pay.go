package payoutruns

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/plans"
	sm "github.com/payloom/payloom/statemachine"
)

// Release frees every share that is due, so that the run finds it available.
func (s *Service) Release(ctx context.Context, runID id.PayoutRun) (Run, error) {
	run, err := s.Load(ctx, runID)
	if err != nil {
		return run, err
	}
	if !run.Running() {
		return run, nil
	}
	// A payment that is stuck must not keep every seller waiting. The worker's chore reports it, and tries again.
	if err := s.orders.ReleaseDue(ctx, run.Tenant); !errors.Is(err, orders.ErrStuck) {
		return run, err
	}
	return run, nil
}

// Pay takes a run through one slice of sellers, and through more until it has ended or that much time has passed.
func (s *Service) Pay(ctx context.Context, runID id.PayoutRun, atMost time.Duration) (Run, error) {
	var last slice
	for began := time.Now(); ; {
		var next slice
		attempts := 0
		err := s.db.InTx(ctx, func(tx pgx.Tx) (err error) {
			attempts++
			next = slice{Service: s, tx: tx, mayStartAgain: attempts <= freshStarts}
			return next.pay(ctx, runID, last)
		})
		if err != nil {
			return Run{}, err
		}
		if last = next; !last.run.Running() || time.Since(began) >= atMost {
			return last.run, nil
		}
	}
}

// A slice starts again this often if a seller's money went elsewhere after it was read. Then that payout fails.
const freshStarts = 2

// slice is one database transaction of a run.
type slice struct {
	*Service
	tx            pgx.Tx
	mayStartAgain bool

	run    Run
	turn   int64 // among the slices of all the tenant's runs
	purses map[purse]cash
}

func (c *slice) pay(ctx context.Context, runID id.PayoutRun, previous slice) (err error) {
	if c.run, err = load(ctx, c.tx, runID, postgres.ForUpdate); err != nil {
		return err
	}
	if !c.run.Running() {
		return nil
	}
	if err := c.takeTurn(ctx, previous); err != nil {
		return err
	}
	version := plans.SettlementVersion{Plan: c.run.Plan, Version: c.run.PlanVersion}
	terms, err := plans.ReadSettlementVersions(ctx, c.tx, []plans.SettlementVersion{version})
	if err != nil {
		return err
	}
	sellers, err := readSlice(ctx, c.tx, c.run.Plan, c.run.LastAccount)
	if err != nil {
		return err
	}
	outcomes, err := judge{c.Service, c.tx, c.run.Tenant, terms[version], c.orders.Now(), c.purses}.
		decideAll(ctx, sellers)
	if err != nil {
		return err
	}
	if err := c.makePayouts(ctx, outcomes); err != nil {
		return err
	}
	return c.store(ctx, sellers, outcomes)
}

// takeTurn waits for the slices of the tenant's other runs. Reading the cash sums every open payout, so it is carried
// over from the previous slice unless another run has come between.
func (c *slice) takeTurn(ctx context.Context, previous slice) error {
	err := c.tx.QueryRow(ctx, `
		INSERT INTO payout_turns AS last VALUES ($1, 1) ON CONFLICT (tenant) DO UPDATE SET turn = last.turn + 1
		RETURNING turn`, c.run.Tenant).Scan(&c.turn)
	if c.purses = map[purse]cash{}; c.turn == previous.turn+1 {
		maps.Copy(c.purses, previous.purses)
	}
	return err
}

func (c *slice) makePayouts(ctx context.Context, outcomes []outcome) error {
	var paid []*outcome
	for n := range outcomes {
		if outcomes[n].skipped == "" {
			paid = append(paid, &outcomes[n])
		}
	}
	if len(paid) == 0 {
		return nil
	}
	made, err := c.orders.PayForRun(ctx, c.tx, access.System(c.run.Tenant).For(c.run.Actor), c.run.ID,
		slicex.Map(paid, func(o *outcome) orders.RunPayout { return orders.RunPayout{To: o.payee, Amount: o.amount} }))
	if err != nil {
		return err
	}
	for n, payout := range made {
		o := paid[n]
		if o.payout = payout.ID; payout.Status != sm.Failed {
			continue
		}
		if payout.FailureCode != sm.RiskDenied && c.mayStartAgain {
			return postgres.ErrStartAgain
		}
		o.detail = validate.Clip("the payout failed as " + string(payout.FailureCode) + ": " + payout.FailureDetail)
		funds := c.purses[o.purse]
		funds.left += o.amount.Minor
		c.purses[o.purse] = funds
	}
	return nil
}

var insertOutcomes = `
	INSERT INTO payout_run_sellers (run_id, tenant, ` + outcomeColumns.Names("") + `)
	SELECT $8, $9, * FROM ` + outcomeColumns.Unnest("new")

func (c *slice) store(ctx context.Context, sellers []seller, outcomes []outcome) error {
	var batch pgx.Batch
	for _, o := range outcomes {
		c.run.Tally.add(o)
	}
	if len(outcomes) > 0 {
		columns := postgres.Arrays(outcomes, func(o outcome) []any { return o.fields() })
		batch.Queue(insertOutcomes, append(columns, c.run.ID, c.run.Tenant)...)
	}
	if len(sellers) > 0 {
		c.run.LastAccount = sellers[len(sellers)-1].account
	}
	batch.Queue(`UPDATE payout_runs SET last_account = $2, tally = $3 WHERE id = $1`,
		c.run.ID, c.run.LastAccount.String(), c.run.Tally)
	if len(sellers) < sellersAtOnce {
		c.queueEnd(&batch, &c.run, wire.PayoutRunStatusCompleted)
	}
	return c.tx.SendBatch(ctx, &batch).Close()
}
