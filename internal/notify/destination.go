package notify

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Limits of a policy. Times are in seconds.
const (
	maxConcurrency = 1024
	maxTimeout     = 60
	maxFailures    = 1000
	maxCooldown    = 3600
)

// defaultPolicy lets an endpoint earn a wide window. Mail servers and gateways often forbid many connections.
func defaultPolicy(medium wire.Medium) wire.DeliveryPolicy {
	policy := wire.DeliveryPolicy{Concurrency: narrowest, Timeout: 15, BreakerFailures: 10, BreakerCooldown: 15}
	if medium == wire.MediumWebhook {
		policy.Concurrency = 512
	}
	return policy
}

// destination is a webhook endpoint or a transport.
type destination struct {
	ID               id.Destination
	Tenant           id.Tenant
	Medium           wire.Medium
	Status           wire.DestinationStatus
	URL              string
	Events           []string
	Policy           wire.DeliveryPolicy
	Description      string
	Metadata         wire.Pairs
	Version          int // rises with each change that a caller makes
	CreatedAt        time.Time
	CircuitOpenUntil *time.Time
}

const (
	destinationColumns = `id, tenant, medium, status, url, events, policy, description, metadata, version, created_at,
		nullif(greatest(circuit_open_until, busy_until, now()), now())`
	selectDestinations = `SELECT ` + destinationColumns + ` FROM destinations d`
	// notBusy holds for a destination whose receiver has not asked for a wait.
	notBusy = `(busy_until IS NULL OR busy_until <= now())`
)

var scanDestination = pgx.RowToStructByPos[destination]

func newDestination(destinationID id.Destination, at route) destination {
	return destination{
		ID: destinationID, Tenant: at.tenant, Medium: at.medium,
		Status: wire.DestinationStatusEnabled, Policy: defaultPolicy(at.medium), Version: 1, CreatedAt: postgres.Now(),
	}
}

func (d destination) Key() id.Destination { return d.ID }
func (d destination) route() route        { return route{d.Tenant, d.Medium} }
func (d destination) isWebhook() bool     { return d.Medium == wire.MediumWebhook }

// insert stores a destination whose cursor stands at the present, unless it is a transport that is there already.
func (d destination) insert(ctx context.Context, tx pgx.Tx) error {
	cursor, err := events.FromNow(ctx, tx, d.Tenant)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `
		INSERT INTO destinations (id, tenant, medium, status, url, events, policy, description, metadata, version,
			created_at, feed_position, feed_earlier)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) ON CONFLICT DO NOTHING`,
		d.ID, d.Tenant, d.Medium, d.Status, d.URL, d.Events, d.Policy, d.Description, d.Metadata, d.Version,
		d.CreatedAt, cursor.Position, cursor.Earlier)
	return err
}

// collection is the endpoints or the transports, whose form in replies is W.
type collection[W any] struct {
	noun     string
	webhooks bool
	wire     func(destination) W
}

func (c collection[W]) find(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, destinationID id.Destination, lock postgres.RowLock,
) (destination, error) {
	return postgres.One(ctx, q, scanDestination, problem.Missing(c.noun, destinationID),
		selectDestinations+` WHERE tenant = $1 AND id = $2 AND (medium = 'webhook') = $3`+string(lock), tenant,
		destinationID, c.webhooks)
}

func (c collection[W]) get(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, destinationID id.Destination,
) (W, error) {
	d, err := c.find(ctx, q, tenant, destinationID, postgres.Unlocked)
	return c.wire(d), err
}

func (c collection[W]) list(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, filter listing.Filter,
) (wire.Page[W], error) {
	query := listing.Select(selectDestinations, "d", tenant, filter)
	listing.Always(query, "(medium = 'webhook') = ?", c.webhooks)
	listing.When(query, "status = ?", filter.Status)
	page, err := listing.Newest(ctx, q, query, scanDestination)
	return wire.Page[W]{Data: slicex.Map(page.Data, c.wire), HasMore: page.HasMore, NextCursor: page.NextCursor}, err
}

// Wire leaves the form to the collection.
func (d destination) Wire() destination { return d }

// change is one caller's action on a destination.
type change struct {
	of             id.Destination
	action, reason string
	apply          func(pgx.Tx, *destination) error
}

// change applies an action under the destination's lock, with an audit row, and returns it as it then stands.
func (c collection[W]) change(
	ctx context.Context, db *postgres.DB, actor access.Actor, once *idempotency.Request, wanted change,
) (none W, err error) {
	var in validate.Checker
	if in.Text("reason", wanted.reason, validate.MaxDescription); in.Err() != nil {
		return none, in.Err()
	}
	_, err = idempotency.Do(ctx, db, once, wanted.of, func(tx pgx.Tx) error {
		d, err := c.find(ctx, tx, actor.Tenant, wanted.of, postgres.ForUpdate)
		if err != nil {
			return err
		}
		if d.Status == wire.DestinationStatusDeleted {
			return problem.New(problem.InvalidState, "the %s is deleted", c.noun)
		}
		before := c.wire(d)
		if err := wanted.apply(tx, &d); err != nil {
			return err
		}
		d.CircuitOpenUntil, d.Version = nil, d.Version+1
		_, err = tx.Exec(ctx, `
			UPDATE destinations SET (status, url, events, policy, description, metadata) = ($2, $3, $4, $5, $6, $7),
				version = version + 1, circuit_open_until = NULL, busy_until = NULL
			WHERE id = $1`, d.ID, d.Status, d.URL, d.Events, d.Policy, d.Description, d.Metadata)
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor,
			audit.Act[W]{Action: wanted.action, Object: d.ID, Reason: wanted.reason, Before: &before, After: c.wire(d)})
	})
	if err != nil {
		return none, err
	}
	return c.get(ctx, db, actor.Tenant, wanted.of)
}

// tune applies what endpoints and transports share.
func (d *destination) tune(in *validate.Checker, status *wire.DestinationStatus, patch wire.DeliveryPolicyPatch) {
	if d.Status = *cmp.Or(status, &d.Status); d.Status != wire.DestinationStatusEnabled &&
		d.Status != wire.DestinationStatusPaused {
		in.Fail("status", "must be enabled or paused")
	}
	set := func(field string, value, given *int, most int) {
		if *value = *cmp.Or(given, value); *value < 1 || *value > most {
			in.Fail("policy."+field, "must be from 1 to %d", most)
		}
	}
	set("concurrency", &d.Policy.Concurrency, patch.Concurrency, maxConcurrency)
	set("timeout", &d.Policy.Timeout, patch.Timeout, maxTimeout)
	set("breaker_failures", &d.Policy.BreakerFailures, patch.BreakerFailures, maxFailures)
	set("breaker_cooldown", &d.Policy.BreakerCooldown, patch.BreakerCooldown, maxCooldown)
}

func seconds(count int) time.Duration { return time.Duration(count) * time.Second }
