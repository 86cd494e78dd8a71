package checkouts

import (
	"context"
	"path"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	columns = `id, tenant, status, url, amount, currency, terms, return_url, metadata, actor, scopes, business_line,
		attempts, payment_id, expires_at, version, created_at, updated_at`
	selectCheckouts = `SELECT ` + columns + `, coalesce(reference, ''),
		status = 'open' AND terms -> 'sources' -> 0 IS NOT NULL
			AND (SELECT revoked_at FROM api_keys WHERE id = c.actor COLLATE "C") IS NOT NULL
		FROM checkouts c`
)

var insertCheckout = `INSERT INTO checkouts (reference, secret_hash, due_at, ` + columns + `)
	VALUES (nullif($1, ''), $2, $3, ` + postgres.Placeholders(4, columns) + `)`

func (c *Checkout) fields() []any {
	return []any{
		&c.ID, &c.Tenant, &c.Status, &c.URL, &c.Amount.Minor, &c.Amount.Currency, &c.Terms, &c.ReturnURL, &c.Metadata,
		&c.actor, &c.scopes, &c.businessLine, &c.Attempts, &c.Payment, &c.ExpiresAt, &c.Version, &c.CreatedAt,
		&c.UpdatedAt,
	}
}

func scan(row pgx.CollectableRow) (*Checkout, error) {
	c := &Checkout{}
	return c, row.Scan(append(c.fields(), &c.Reference, &c.disowned)...)
}

// ErrNoSuchLink does not repeat the link, which would put it into the log.
var ErrNoSuchLink = problem.New(problem.NotFound, "no checkout has this link")

// Find returns one of a tenant's checkouts.
func Find(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, checkout id.Checkout, lock postgres.RowLock,
) (*Checkout, error) {
	return postgres.One(ctx, q, scan, problem.Missing("checkout", checkout),
		selectCheckouts+` WHERE id = $1 AND (tenant = $2) IS TRUE`+string(lock), checkout, tenant)
}

// FindByLink returns the checkout that a buyer's link leads to.
func FindByLink(ctx context.Context, q postgres.Querier, secret Secret) (*Checkout, error) {
	return postgres.One(ctx, q, scan, ErrNoSuchLink, selectCheckouts+` WHERE secret_hash = $1`, secret.hash())
}

// Stamp returns a text that changes whenever the page behind a link may have. It costs one query, and is all that a
// page which waits asks for.
func Stamp(ctx context.Context, q postgres.Querier, secret Secret, now time.Time) (string, error) {
	return postgres.One(ctx, q, pgx.RowTo[string], ErrNoSuchLink, `
		SELECT concat_ws('.', version, (expires_at <= $2)::int, (
			SELECT sum((SELECT version FROM orders WHERE id = attempt.payment COLLATE "C"))
			FROM jsonb_to_recordset(attempts) AS attempt (payment text)))
		FROM checkouts WHERE secret_hash = $1`, secret.hash(), now)
}

// Lock locks checkouts of any tenant, for the rest of the transaction.
func Lock(ctx context.Context, tx pgx.Tx, ids []id.Checkout) ([]*Checkout, error) {
	return postgres.All(ctx, tx, scan, selectCheckouts+` WHERE id = ANY($1) ORDER BY id`+string(postgres.ForUpdate),
		slicex.Map(ids, id.Checkout.String))
}

// LockDue locks up to limit open checkouts whose time has passed, and that are to be looked at now.
func LockDue(ctx context.Context, tx pgx.Tx, now time.Time, limit int) ([]*Checkout, error) {
	return postgres.All(ctx, tx, scan,
		selectCheckouts+` WHERE due_at <= $1 ORDER BY due_at LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED`, now, limit)
}

// List returns a page of a tenant's checkouts.
func List(
	ctx context.Context, q postgres.Querier, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.Checkout], error) {
	query := listing.Select(selectCheckouts, "c", actor.Tenant, filter)
	listing.When(query, "status = ?", filter.Status)
	listing.When(query, "reference = ?", filter.Reference)
	return listing.Newest(ctx, q, query, func(row pgx.CollectableRow) (View, error) {
		c, err := scan(row)
		return View{c, actor}, err
	})
}

// Insert stores a new checkout.
func (c *Checkout) Insert(ctx context.Context, tx pgx.Tx) error {
	secret := Secret(path.Base(c.URL))
	var batch pgx.Batch
	batch.Queue(insertCheckout, append([]any{c.Reference, secret.hash(), c.ExpiresAt}, c.fields()...)...)
	events.Queue(&batch, c.event("checkout.created"))
	return tx.SendBatch(ctx, &batch).Close()
}

// AddAttempt notes a payment that has been opened for a locked checkout.
func (c *Checkout) AddAttempt(ctx context.Context, tx pgx.Tx, attempt Attempt) error {
	c.Attempts = append(c.Attempts, attempt)
	_, err := tx.Exec(ctx, `UPDATE checkouts SET attempts = $2 WHERE id = $1`, c.ID, c.Attempts)
	return err
}

// PutOff has a locked checkout looked at again later, as one of its attempts may still be paid. The longer that has
// taken, the longer it waits.
func (c *Checkout) PutOff(batch *pgx.Batch, now time.Time) {
	const shortest, longest = 500 * time.Millisecond, 10 * time.Minute
	batch.Queue(`UPDATE checkouts SET due_at = $2 WHERE id = $1`, c.ID,
		now.Add(min(max(now.Sub(c.ExpiresAt)/4, shortest), longest)))
}

// Complete ends a locked, open checkout with the payment that has won it. It returns the event to send.
func (c *Checkout) Complete(batch *pgx.Batch, winner id.Order, now time.Time) events.Event {
	c.Status, c.Payment = wire.CheckoutStatusComplete, winner
	return c.end(batch, "checkout.completed", now)
}

// Expire ends a locked, open checkout unpaid. It returns the event to send.
func (c *Checkout) Expire(batch *pgx.Batch, now time.Time) events.Event {
	if c.Status = wire.CheckoutStatusExpired; now.Before(c.ExpiresAt) {
		c.ExpiresAt = now
	}
	return c.end(batch, "checkout.expired", now)
}

// end also asks the open attempts that have not won to cancel. A row of the inbox needs no lock on them, and the
// sweeper takes it up at once.
func (c *Checkout) end(batch *pgx.Batch, as events.Type, now time.Time) events.Event {
	c.Version, c.UpdatedAt = c.Version+1, now
	batch.Queue(`
		UPDATE checkouts SET (status, payment_id, expires_at, version, updated_at, due_at) = ($2, $3, $4, $5, $6, NULL)
		WHERE id = $1`, c.ID, c.Status, c.Payment, c.ExpiresAt, c.Version, now)
	batch.Queue(`
		INSERT INTO inbox (tenant, kind, channel, order_id, actor, reason, received_at, due_at)
		SELECT tenant, 'cancel', channel, id, 'system', $3, $4, $4 FROM orders
		WHERE id = ANY($1) AND (id <> $2 AND status IN ('created', 'paying')) IS TRUE`,
		slicex.Map(c.Payments(), id.Order.String), c.Payment.String(), "its checkout is "+string(c.Status), now)
	return c.event(as)
}

func (c *Checkout) event(what events.Type) events.Event {
	return events.New(c.Tenant, what, c.Version, c.Wire())
}
