package orders

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	// partsAtOnce bounds the memory of a slice, and the time for which it keeps its sellers' accounts locked.
	partsAtOnce = 500
	// slicesInTurn is what a tenant gets of one round of [Service.ReleaseSome].
	slicesInTurn = 10
	// releaseLanes divide a tenant's accounts, so that the database writes one slice while the next is decided.
	// Their number is a power of two.
	releaseLanes = 2

	// isDue holds for a hold of a plan whose time has come at $1. It is the condition of the index holds_to_release.
	isDue = `status = 'held' AND purpose IN ('pending', 'reserve') AND release_at <= $1`

	// A payment from a backup is left alone until its channel has said where it stands.
	selectDueParts = `
		SELECT release_at, from_account, id, order_id FROM holds h
		WHERE ` + isDue + ` AND tenant = $2 AND (release_at, from_account, id) > ($3, $4, $5)
			AND (hashtext(from_account) & $7 = $8) IS TRUE
			AND (SELECT true FROM unconfirmed_orders WHERE order_id = h.order_id) IS NULL
		ORDER BY release_at, from_account, id LIMIT $6`
)

// ErrStuck means that all due money was freed but for that of some payments, which a later call tries again.
var ErrStuck = errors.New("some payments could not be released")

// duePart is a hold to free, and its place in the order in which they are freed.
type duePart struct {
	ReleaseAt time.Time
	Account   string
	Hold      string
	Payment   id.Order
}

// releasePass goes once through the parts in one of a tenant's lanes that were due when it began.
type releasePass struct {
	*Service
	tenant id.Tenant
	lane   int
	until  time.Time
	last   duePart
	done   bool
	// stuck is why the first payment that it had to pass over could not be released.
	stuck error
}

// ReleaseDue frees all that is due now of a tenant's pending and reserved money, or nothing during a restore.
// Any number of processes may call it at once, and none returns before all of it is free.
func (s *Service) ReleaseDue(ctx context.Context, tenant id.Tenant) error {
	_, err := s.release(ctx, tenant, s.clock(), math.MaxInt)
	return err
}

// ReleaseSome is [Service.ReleaseDue] for a bounded part of what each tenant has due. It reports whether more is.
func (s *Service) ReleaseSome(ctx context.Context) (more bool, err error) {
	now := s.clock()
	tenants, err := postgres.All(ctx, s.db, pgx.RowTo[id.Tenant], `
		SELECT name FROM tenants, LATERAL (
			SELECT FROM holds WHERE `+isDue+` AND tenant = name ORDER BY release_at LIMIT 1) due`, now)
	for _, tenant := range tenants {
		left, failed := s.release(ctx, tenant, now, slicesInTurn)
		more, err = more || left, errors.Join(err, failed)
	}
	return more, err
}

// release takes at most so many slices in each lane, and reports whether that has left any.
func (s *Service) release(ctx context.Context, tenant id.Tenant, until time.Time, most int) (more bool, err error) {
	var lanes errgroup.Group
	if s.db.IsWithin() {
		lanes.SetLimit(1)
	}
	var passes [releaseLanes]releasePass
	for lane := range passes {
		passes[lane] = releasePass{Service: s, tenant: tenant, lane: lane, until: until}
		lanes.Go(func() error { return passes[lane].takeSlices(ctx, most) })
	}
	if err := lanes.Wait(); err != nil {
		return false, err
	}
	for _, pass := range passes {
		more, err = more || !pass.done, cmp.Or(err, pass.stuck)
	}
	return more, err
}

func (p *releasePass) takeSlices(ctx context.Context, most int) error {
	for taken := 0; taken < most && !p.done; taken++ {
		if err := p.takeSlice(ctx); err != nil {
			return err
		}
	}
	return nil
}

// takeSlice frees the next parts. If that fails, those that are not at fault are freed without the others.
func (p *releasePass) takeSlice(ctx context.Context) error {
	var due []duePart
	var restoring bool
	err := p.db.InTx(ctx, func(tx pgx.Tx) (err error) {
		if due, err = p.claimSlice(ctx, tx); err != nil {
			return err
		}
		err = p.releaseIn(ctx, tx, paymentsOf(due))
		restoring = errors.Is(err, sm.ErrRestoring)
		return err
	})
	switch {
	case restoring:
		p.done = true
		return nil
	case err == nil:
	case len(due) == 0, postgres.IsOutage(err), ctx.Err() != nil:
		return fmt.Errorf("release the due money of tenant %s: %w", p.tenant, err)
	default:
		p.releaseApart(ctx, paymentsOf(due))
	}
	if p.done = len(due) < partsAtOnce; !p.done {
		p.last = due[len(due)-1]
	}
	return nil
}

// claimSlice takes turns with the lane's other passes, which would otherwise each read the same payments.
func (p *releasePass) claimSlice(ctx context.Context, tx pgx.Tx) (due []duePart, err error) {
	var batch pgx.Batch
	batch.Queue(`SET LOCAL lock_timeout = '20s'`)
	batch.Queue(`SELECT pg_advisory_xact_lock(hashtext('release') # $2, hashtext($1))`, p.tenant, p.lane)
	batch.Queue(`SET LOCAL lock_timeout = '1s'`)
	query := batch.Queue(selectDueParts, p.until, p.tenant, p.last.ReleaseAt, p.last.Account, p.last.Hold, partsAtOnce,
		releaseLanes-1, p.lane)
	postgres.Each(query, pgx.RowToStructByPos[duePart], func(part duePart) { due = append(due, part) })
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return nil, err
	}
	return due, nil
}

func (p *releasePass) releaseApart(ctx context.Context, payments []id.Order) {
	var first sync.Once
	postgres.Isolate(payments, func(some []id.Order) error {
		return p.db.InTxWith(ctx, postgres.OptionsFor(len(some)), func(tx pgx.Tx) error {
			return p.releaseIn(ctx, tx, some)
		})
	}, func(some []id.Order, err error) {
		first.Do(func() { p.stuck = cmp.Or(p.stuck, fmt.Errorf("%w, such as %s: %w", ErrStuck, some[0], err)) })
	})
}

func paymentsOf(due []duePart) []id.Order {
	payments := slicex.Map(due, func(part duePart) id.Order { return part.Payment })
	slices.Sort(payments)
	return slices.Compact(payments)
}

// releaseIn locks payments, and frees what is due of them with one statement a table.
func (s *Service) releaseIn(ctx context.Context, tx pgx.Tx, payments []id.Order) error {
	if len(payments) == 0 {
		return nil
	}
	restoring, err := postgres.MayHaveForgotten(ctx, tx)
	if err != nil {
		return err
	}
	locked, err := Lock(ctx, tx, payments)
	if err != nil {
		return err
	}
	u := s.newUnitOfWork(tx)
	u.ledger.Expect = func(context.Context) (ledger.Expected, error) { return dueOf(locked, u.now), nil }
	var released []*Order
	for _, payment := range locked {
		payment.Conditions.Restoring = restoring
		effects, err := u.advance(payment, sm.PartsDue{Shares: payment.Shares})
		if err != nil {
			return err
		}
		if err := u.performAll(ctx, payment, effects); err != nil {
			return err
		}
		if len(effects) > 0 {
			released = append(released, payment)
		}
	}
	queueReleased(&u.batch, released, u.now)
	return u.writeInBulk(ctx)
}

// dueOf names the holds that are about to end, and their accounts.
func dueOf(payments map[id.Order]*Order, now time.Time) (due ledger.Expected) {
	for _, payment := range payments {
		for _, share := range payment.Shares {
			left := share.Freed(now).Parts()
			for position, part := range share.Parts() {
				if part.Minor != left[position].Minor {
					due.Accounts, due.Holds = append(due.Accounts, share.Account), append(due.Holds, part.Hold)
				}
			}
		}
	}
	return due
}

// queueReleased writes what a release changes. No index has these columns.
func queueReleased(batch *pgx.Batch, released []*Order, now time.Time) {
	if len(released) == 0 {
		return
	}
	columns := postgres.Arrays(released, func(o *Order) []any { return []any{&o.ID, &o.Version, &o.Shares} })
	batch.Queue(`
		UPDATE orders o SET version = new.version, shares = new.shares, updated_at = $4
		FROM unnest($1::text[], $2::int[], $3::jsonb[]) AS new (id, version, shares)
		WHERE o.id = ANY(ARRAY[new.id])`, append(columns, now)...)
}
