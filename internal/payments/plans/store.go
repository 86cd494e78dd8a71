package plans

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/stale"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// labels is what a plan of either kind has beside its terms.
type labels struct {
	Name        string
	Description string
	Metadata    wire.Pairs
}

func (l *labels) apply(in *validate.Checker, name, description *string, metadata wire.Pairs) {
	if name != nil {
		l.Name = in.Required("name", *name, validate.MaxName)
	}
	if description != nil {
		l.Description = in.Text("description", *description, validate.MaxDescription)
	}
	if metadata != nil {
		l.Metadata = in.Pairs("metadata", metadata)
	}
}

// record is one stored version of a plan.
type record[I ~string, Terms any] struct {
	labels
	ID        I
	Tenant    id.Tenant
	Version   int
	Terms     Terms
	Actor     access.Name
	CreatedAt time.Time
	UpdatedAt time.Time
}

const columns = `id, tenant, version, name, terms, description, metadata, actor, created_at, updated_at`

func (r *record[I, Terms]) fields() []any {
	return []any{
		&r.ID, &r.Tenant, &r.Version, &r.Name, &r.Terms, &r.Description, &r.Metadata, &r.Actor,
		&r.CreatedAt, &r.UpdatedAt,
	}
}

// store keeps the plans of one kind, with every version that they have had. W is their form in replies.
type store[K id.Kind, Terms any, W events.Subject] struct {
	object string // as its events and tables spell it
	render func(record[id.ID[K], Terms]) W
}

func newStore[K id.Kind, Terms any, W events.Subject](
	object string, render func(record[id.ID[K], Terms]) W,
) store[K, Terms, W] {
	return store[K, Terms, W]{object: object, render: render}
}

func (s store[K, Terms, W]) noun() string     { return strings.ReplaceAll(s.object, "_", " ") }
func (s store[K, Terms, W]) current() string  { return s.object + "s" }
func (s store[K, Terms, W]) versions() string { return s.object + "_versions" }

// listed is a record together with its form in replies.
type listed[K id.Kind, Terms, W any] struct {
	record[id.ID[K], Terms]
	reply W
}

func (l listed[K, Terms, W]) Key() id.ID[K] { return l.ID }
func (l listed[K, Terms, W]) Wire() W       { return l.reply }

func (s store[K, Terms, W]) scan(row pgx.CollectableRow) (found listed[K, Terms, W], err error) {
	err = row.Scan(found.fields()...)
	found.reply = s.render(found.record)
	return found, err
}

func (s store[K, Terms, W]) find(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, plan id.ID[K], lock postgres.RowLock,
) (listed[K, Terms, W], error) {
	return postgres.One(ctx, q, s.scan, problem.Missing(s.noun(), plan),
		`SELECT `+columns+` FROM `+s.current()+` WHERE id = $1 AND tenant = $2`+string(lock), plan, tenant)
}

func (s store[K, Terms, W]) list(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, filter listing.Filter,
) (wire.Page[W], error) {
	return listing.Newest(ctx, q, listing.Select(`SELECT `+columns+` FROM `+s.current()+` p`, "p", tenant, filter),
		s.scan)
}

func (s store[K, Terms, W]) listVersions(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, plan id.ID[K], filter listing.Filter,
) (page wire.Page[W], err error) {
	below, err := strconv.ParseInt(cmp.Or(filter.Cursor, strconv.Itoa(math.MaxInt32)), 10, 32)
	if err != nil {
		return page, listing.ErrBadCursor
	}
	newest, err := s.find(ctx, q, tenant, plan, postgres.Unlocked)
	if err != nil {
		return page, err
	}
	first := min(int(below)-1, newest.Version)
	query := listing.Select(`SELECT `+columns+` FROM `+s.versions()+` p`, "p", tenant, filter)
	listing.Always(query, "id = ?", plan)
	listing.Always(query, "version <= ?", max(first, 0))
	if page, err = listing.Ordered(ctx, q, query, "version DESC", s.scan); page.HasMore {
		// Versions have no gaps.
		page.NextCursor = new(strconv.Itoa(first - len(page.Data) + 1))
	}
	return page, err
}

// edit turns a plan into its next version, or refuses.
type edit[Terms any] func(context.Context, postgres.Querier, *labels, *Terms) error

// create stores the first version of a plan, which fill makes of an empty one.
func (s store[K, Terms, W]) create(
	ctx context.Context, db *postgres.DB, actor access.Actor, once *idempotency.Request, fill edit[Terms],
) (id.ID[K], error) {
	if err := mayChange(actor); err != nil {
		return "", err
	}
	plan := id.New[id.ID[K]]()
	return idempotency.Do(ctx, db, once, plan, func(tx pgx.Tx) error {
		first := record[id.ID[K], Terms]{ID: plan, Tenant: actor.Tenant}
		if err := fill(ctx, tx, &first.labels, &first.Terms); err != nil {
			return err
		}
		return s.saveNext(ctx, tx, actor, first, nil)
	})
}

// update stores a plan's next version. The plan's lock puts changes in order.
func (s store[K, Terms, W]) update(ctx context.Context, db *postgres.DB, actor access.Actor,
	once *idempotency.Request, plan id.ID[K], seen *int, change edit[Terms],
) error {
	if err := mayChange(actor); err != nil {
		return err
	}
	_, err := idempotency.Do(ctx, db, once, plan, func(tx pgx.Tx) error {
		found, err := s.find(ctx, tx, actor.Tenant, plan, postgres.ForUpdate)
		if err != nil {
			return err
		}
		if err := stale.Check(s.noun(), seen, found.Version); err != nil {
			return err
		}
		if err := change(ctx, tx, &found.labels, &found.Terms); err != nil {
			return err
		}
		return s.saveNext(ctx, tx, actor, found.record, &found.reply)
	})
	return err
}

// preview returns what a change would make of a plan, or of no plan, and stores nothing.
func (s store[K, Terms, W]) preview(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, plan id.ID[K], change edit[Terms],
) (before, after W, err error) {
	var found listed[K, Terms, W]
	if plan != "" {
		if found, err = s.find(ctx, q, tenant, plan, postgres.Unlocked); err != nil {
			return before, after, err
		}
	}
	err = change(ctx, q, &found.labels, &found.Terms)
	return found.reply, s.render(found.record), err
}

func mayChange(actor access.Actor) error {
	return cmp.Or(actor.Need(wire.ScopeWrite), actor.NotAlone())
}

func (s store[K, Terms, W]) saveNext(
	ctx context.Context, tx pgx.Tx, actor access.Actor, next record[id.ID[K], Terms], before *W,
) error {
	next.Version, next.Actor, next.UpdatedAt = next.Version+1, actor.Name, postgres.Now()
	what := s.object + ".updated"
	if before == nil {
		what, next.CreatedAt = s.object+".created", next.UpdatedAt
	}
	after := s.render(next)
	row, values := ` (`+columns+`) VALUES (`+postgres.Placeholders(1, columns)+`)`, postgres.Values(next.fields())
	var batch pgx.Batch
	batch.Queue(`INSERT INTO `+s.versions()+row, values...)
	batch.Queue(`INSERT INTO `+s.current()+row+` ON CONFLICT (id) DO UPDATE
		SET (version, name, terms, description, metadata, actor, updated_at) = ($3, $4, $5, $6, $7, $8, $10)`,
		values...)
	events.Queue(&batch, events.New(actor.Tenant, events.Type(what), next.Version, after))
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	return audit.Record(ctx, tx, actor, audit.Act[W]{Action: what, Object: next.ID, Before: before, After: after})
}
