package orders

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// Headlines says where the money of some orders stands. Those that the actor's tenant does not have are left out.
func (s *Service) Headlines(
	ctx context.Context, actor access.Actor, ids ...id.Order,
) (map[id.Order]sm.Headline, error) {
	headlines := map[id.Order]sm.Headline{}
	if len(ids) == 0 {
		return headlines, nil
	}
	// One snapshot, or a refund that goes out between two reads would be told as neither open nor done.
	tx, err := s.db.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly})
	if err != nil {
		return nil, err
	}
	defer tx.Rollback(ctx)
	own, err := postgres.All(ctx, tx, pgx.RowTo[id.Order],
		`SELECT id FROM (SELECT id, tenant FROM orders WHERE id = ANY($1) OFFSET 0) o WHERE tenant = $2`,
		slicex.Map(ids, id.Order.String), actor.Tenant)
	if err != nil {
		return nil, err
	}
	all, _, err := load(ctx, tx, own, postgres.Unlocked)
	if err != nil {
		return nil, err
	}
	if err := s.readConditions(ctx, tx, all); err != nil {
		return nil, err
	}
	related, err := readRelated(ctx, tx, all)
	if err != nil {
		return nil, err
	}
	now := s.clock()
	for _, o := range all {
		s.expectStatement(o)
		headlines[o.ID] = sm.HeadlineOf(o.State, *related[o.ID], now)
	}
	return headlines, nil
}

// Headline is [Service.Headlines] for one order.
func (s *Service) Headline(ctx context.Context, actor access.Actor, order id.Order) (sm.Headline, error) {
	headlines, err := s.Headlines(ctx, actor, order)
	if _, found := headlines[order]; err == nil && !found {
		err = problem.Missing("order", order)
	}
	return headlines[order], err
}

// fact is a word about an order.
type fact struct {
	Order id.Order
	Word  string
}

func readRelated(ctx context.Context, db database, all []*Order) (map[id.Order]*sm.Related, error) {
	related, ids := map[id.Order]*sm.Related{}, slicex.Map(all, idOf)
	for _, o := range all {
		related[o.ID] = &sm.Related{InSuspense: o.InSuspense}
	}
	var batch pgx.Batch
	postgres.Each(batch.Queue(selectOrders+` WHERE payment_id = ANY($1)`, ids), scanOrder, func(o *Order) {
		r := related[o.Refund.Payment]
		r.Refunds = append(r.Refunds, o.State)
	})
	postgres.Each(batch.Queue(selectOrders+` WHERE duplicate_of = ANY($1)`, ids), scanOrder, func(o *Order) {
		r := related[o.Payment.DuplicateOf]
		r.Duplicates = append(r.Duplicates, o.State)
	})
	type disputed struct {
		payment id.Order
		sm.Dispute
	}
	postgres.Each(batch.Queue(`
		SELECT payment_id, status, amount, currency, part_won FROM disputes WHERE payment_id = ANY($1)
		ORDER BY created_at`, ids),
		func(row pgx.CollectableRow) (d disputed, err error) {
			err = row.Scan(&d.payment, &d.Status, &d.Amount.Minor, &d.Amount.Currency, &d.PartWon)
			return d, err
		},
		func(d disputed) { related[d.payment].Disputes = append(related[d.payment].Disputes, d.Dispute) })
	postgres.Each(batch.Queue(`
		SELECT order_id, kind FROM (SELECT order_id, kind, status FROM breaks WHERE order_id = ANY($1) OFFSET 0) b
		WHERE status = 'open'`, ids), pgx.RowToStructByPos[fact], func(f fact) {
		related[f.Order].OpenBreaks = append(related[f.Order].OpenBreaks, sm.BreakKind(f.Word))
	})
	postgres.Each(batch.Queue(`
		SELECT o.id, answer FROM orders o, LATERAL (
			SELECT answer FROM exchanges WHERE order_id = o.id AND channel = o.channel AND answer IS NOT NULL
			ORDER BY id DESC LIMIT 1
		) latest WHERE o.id = ANY($1)`, ids), pgx.RowToStructByPos[fact], func(f fact) {
		related[f.Order].LastAnswer = sm.Phase(f.Word)
	})
	return related, db.SendBatch(ctx, &batch).Close()
}

// AnswerSince returns what came of the latest call about an order that began at that moment or later.
// It is empty until such a call has ended.
func (s *Service) AnswerSince(
	ctx context.Context, actor access.Actor, order id.Order, moment time.Time,
) (sm.Phase, error) {
	return postgres.One(ctx, s.db, pgx.RowTo[sm.Phase], nil, `
		SELECT answer FROM exchanges
		WHERE order_id = (SELECT id FROM orders WHERE id = $1 AND tenant = $2) AND started_at >= $3
			AND answer IS NOT NULL
		ORDER BY id DESC LIMIT 1`, order, actor.Tenant, moment)
}

// RunTally counts the payouts of a run by what has become of them.
type RunTally struct {
	Paid, Open, Stuck int
	Unpaid            int // failed, canceled or returned
}

// TallyRun counts a run's payouts as they stand.
func (s *Service) TallyRun(ctx context.Context, actor access.Actor, run id.PayoutRun) (RunTally, error) {
	return postgres.One(ctx, s.db, pgx.RowToStructByPos[RunTally], nil, `
		SELECT count(*) FILTER (WHERE status IN ('paid', 'settled')),
			count(*) FILTER (WHERE status IN ('created', 'paying') AND attention IS NULL),
			count(*) FILTER (WHERE status IN ('created', 'paying') AND attention IS NOT NULL),
			count(*) FILTER (WHERE status IN ('failed', 'canceled', 'returned'))
		FROM orders WHERE payout_run_id = $1 AND tenant = $2 AND id <> ''`, run, actor.Tenant)
}
