package orders

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// Payments are locked before other orders, and each group by ID.
const inLockOrder = ` ORDER BY kind <> 'payment', id`

// ownedByTenants finds each order of $1 that belongs to the tenant beside it in $2.
const ownedByTenants = ` WHERE id = ANY($1)
	AND ((id, tenant) IN (SELECT * FROM unnest($1::text[], $2::text[]))) IS TRUE`

// An array's elements cannot be arrays, so each order's fallbacks travel as JSON.
const (
	newColumns     = `reference text, due_at timestamptz, fallbacks jsonb, ` + askedColumns + `, ` + stateColumns
	changedColumns = `id text, stored_status text, due_at timestamptz, poll_at timestamptz, fallbacks jsonb, ` +
		stateColumns
	fallbacksAsArray = `CASE WHEN new.fallbacks IS NOT NULL
		THEN ARRAY(SELECT jsonb_array_elements_text(new.fallbacks)) END`
)

var (
	insertOrders = `
		INSERT INTO orders (reference, due_at, fallbacks, ` + askedColumns.Names("") + `, ` +
		stateColumns.Names("") + `)
		SELECT nullif(reference, ''), due_at, ` + fallbacksAsArray + `, ` + askedColumns.Names("") + `, ` +
		stateColumns.Names("") + ` FROM ` + newColumns.Unnest("new")
	// With a plain equality, a plan made while the table was small could go on hashing all of it.
	updateOrders = `
		UPDATE orders o SET (due_at, poll_at, fallbacks, ` + stateColumns.Names("") + `) =
			(new.due_at, new.poll_at, ` + fallbacksAsArray + `, ` + stateColumns.Names("new.") + `)
		FROM ` + changedColumns.Unnest("new") + `
		WHERE o.id = ANY(ARRAY[new.id]) AND (o.status = new.stored_status) IS TRUE`
)

// opening is a new order as it was accepted, and when the sweeper starts it, if ever.
type opening struct {
	*row
	sweepAt time.Time
}

func queueInserts(batch *pgx.Batch, opened []opening) {
	if len(opened) == 0 {
		return
	}
	batch.Queue(insertOrders, postgres.Arrays(opened, func(r opening) []any {
		sweepAt := wire.Nullable(r.sweepAt)
		return slices.Concat([]any{&r.Reference, &sweepAt, &r.route.Fallbacks}, r.askedFields(), r.stateFields())
	})...)
	var parties, named, leaving []string
	for _, o := range opened {
		for _, account := range o.Parties() {
			parties, named = append(parties, account.String()), append(named, o.ID.String())
		}
		if o.Unattended() && o.Route != nil {
			leaving = append(leaving, o.ID.String())
		}
	}
	batch.Queue(`INSERT INTO order_parties (account_id, order_id) SELECT * FROM unnest($1::text[], $2::text[])`,
		parties, named)
	if len(leaving) > 0 {
		batch.Queue(`
			INSERT INTO possible_repeats SELECT unnest($1::text[]) FROM restore_status WHERE unchecked OR in_progress`,
			leaving)
	}
}

// queueUpdates writes the orders' states, provided that each status is still the one that was read.
func (u *unitOfWork) queueUpdates(batch *pgx.Batch, changed []*Order) {
	if len(changed) == 0 {
		return
	}
	batch.Queue(updateOrders, postgres.Arrays(changed, func(o *Order) []any {
		due, poll := u.schedule(o)
		r := rowOf(o)
		return append([]any{&o.ID, &o.storedStatus, &due, &poll, &r.route.Fallbacks}, r.stateFields()...)
	})...).Exec(markStored(changed))
}

func markStored(changed []*Order) func(pgconn.CommandTag) error {
	return func(tag pgconn.CommandTag) error {
		if stale := len(changed) - int(tag.RowsAffected()); stale != 0 {
			return fmt.Errorf("%d orders no longer have the status that was read", stale)
		}
		for _, o := range changed {
			o.storedStatus, o.storedVersion = o.Status, o.Version
		}
		return nil
	}
}

func find(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, kind sm.Kind, order id.Order, lock postgres.RowLock,
) (*Order, error) {
	return postgres.One(ctx, q, scanOrder, problem.Missing(string(kind), order),
		selectOrders+` WHERE id = $1 AND tenant = $2 AND kind = $3`+string(lock), order, tenant, kind)
}

// Lock locks those of the orders that exist, for the rest of the transaction.
func Lock(ctx context.Context, tx pgx.Tx, ids []id.Order) (map[id.Order]*Order, error) {
	found, err := postgres.All(ctx, tx, scanOrder,
		selectOrders+` WHERE id = ANY($1)`+inLockOrder+string(postgres.ForUpdate), ids)
	locked := make(map[id.Order]*Order, len(found))
	for _, o := range found {
		locked[o.ID] = o
	}
	return locked, err
}

// FindOpen returns an unfinished order that names the account, or none.
func FindOpen(ctx context.Context, tx pgx.Tx, account id.Account) (id.Order, error) {
	return postgres.One(ctx, tx, pgx.RowTo[id.Order], nil, `
		SELECT id FROM order_parties JOIN orders ON id = order_id
		WHERE account_id = $1 AND status IN ('created', 'paying') LIMIT 1`, account)
}
