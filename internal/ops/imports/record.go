package imports

import (
	"context"
	"encoding/hex"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// record is what is kept of an import.
type record struct {
	ID           id.Import
	Tenant       id.Tenant
	Kind         wire.ImportKind
	Status       wire.ImportStatus
	FileName     string
	SHA256       string
	Rows, Loaded int
	Totals       []wire.ImportTotal
	CreatedAt    time.Time
	FinishedAt   *time.Time
}

const (
	recordColumns = `id, tenant, kind, status, file_name, sha256, rows, loaded, totals, created_at, finished_at`
	selectRecords = `SELECT ` + recordColumns + ` FROM imports i`
)

var scanRecord = pgx.RowToStructByPos[record]

func (r record) Key() id.Import { return r.ID }

func (r record) Wire() wire.Import {
	return wire.Import{
		ID: r.ID, Kind: r.Kind, Status: r.Status, FileName: r.FileName, Sha256: r.SHA256, Rows: r.Rows,
		Loaded: r.Loaded, Totals: r.Totals, CreatedAt: r.CreatedAt, FinishedAt: r.FinishedAt,
	}
}

// findRecord returns the unfinished import of the same file, or else a new one that is not stored yet.
func (r *run[V]) findRecord(ctx context.Context, sum []byte) (record, error) {
	fresh := record{
		ID: id.New[id.Import](), Tenant: r.Actor.Tenant, Kind: r.layout.Name, Status: wire.ImportStatusUnfinished,
		FileName: validate.Clip(r.FileName), SHA256: hex.EncodeToString(sum), Rows: r.report.Rows,
		Totals: slicex.Map(r.report.Totals.Currencies(), func(currency money.Currency) wire.ImportTotal {
			return wire.ImportTotal{Currency: currency, Amount: r.report.Totals.Of(currency)}
		}),
		CreatedAt: postgres.Now(),
	}
	found, err := postgres.One(ctx, r.db, scanRecord, pgx.ErrNoRows, selectRecords+`
		WHERE tenant = $1 AND kind = $2 AND sha256 = $3 AND rows = $4 AND status = 'unfinished' ORDER BY id LIMIT 1`,
		fresh.Tenant, fresh.Kind, fresh.SHA256, fresh.Rows)
	if errors.Is(err, pgx.ErrNoRows) {
		return fresh, nil
	}
	r.report.Import = found.ID
	return found, err
}

// advance counts a chunk's rows. The first chunk stores the import, so one that has loaded nothing leaves no trace.
func (r record) advance(ctx context.Context, tx pgx.Tx, actor access.Actor, rows int) error {
	stored, err := postgres.One(ctx, tx, scanRecord, errAbandoned, `
		INSERT INTO imports AS stored (`+recordColumns+`)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, coalesce($9::jsonb, '[]'), $10, NULL)
		ON CONFLICT (id) DO UPDATE SET loaded = stored.loaded + excluded.loaded WHERE stored.status = 'unfinished'
		RETURNING `+recordColumns,
		r.ID, r.Tenant, r.Kind, r.Status, r.FileName, r.SHA256, r.Rows, rows, r.Totals, r.CreatedAt)
	if err != nil || stored.Loaded > rows {
		return err
	}
	return audit.Record(ctx, tx, actor,
		audit.Act[wire.Import]{Action: "import.started", Object: r.ID, After: stored.Wire()})
}

var errAbandoned = errors.New("somebody has abandoned it")

// finish completes the import. It also ends each earlier one that stopped half way, if the file has all the rows that
// it loaded, as a file that was mended does.
func (r *run[V]) finish(ctx context.Context) error {
	covered, err := r.turn.covered(ctx, r.record)
	if err != nil {
		return err
	}
	return r.db.InTx(ctx, func(tx pgx.Tx) error {
		for _, earlier := range covered {
			if _, err := end(ctx, tx, r.Actor, earlier, wire.ImportStatusSuperseded, ""); err != nil {
				return err
			}
		}
		if r.report.Superseded = covered; r.report.Import == "" {
			return nil
		}
		_, err := end(ctx, tx, r.Actor, r.report.Import, wire.ImportStatusCompleted, "")
		return err
	})
}

func end(
	ctx context.Context, tx pgx.Tx, actor access.Actor, which id.Import, as wire.ImportStatus, reason string,
) (wire.Import, error) {
	before, err := find(ctx, tx, actor.Tenant, which, postgres.ForUpdate)
	if err != nil {
		return wire.Import{}, err
	}
	if before.Status != wire.ImportStatusUnfinished {
		return wire.Import{}, problem.New(problem.InvalidState, "import %s is %s already", which, before.Status)
	}
	after := before
	after.Status, after.FinishedAt = as, new(postgres.Now())
	if _, err := tx.Exec(ctx, `UPDATE imports SET status = $2, finished_at = $3 WHERE id = $1`, which, as,
		after.FinishedAt); err != nil {
		return wire.Import{}, err
	}
	what := "import." + string(as)
	if err := events.Write(ctx, tx, events.New(actor.Tenant, events.Type(what), 1, after)); err != nil {
		return wire.Import{}, err
	}
	return after, audit.Record(ctx, tx, actor,
		audit.Act[wire.Import]{Action: what, Object: which, Reason: reason, Before: &before, After: after})
}

func find(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, which id.Import, lock postgres.RowLock,
) (wire.Import, error) {
	found, err := postgres.One(ctx, q, scanRecord, problem.Missing("import", which),
		selectRecords+` WHERE id = $1 AND tenant = $2`+string(lock), which, tenant)
	return found.Wire(), err
}

// Service reads a tenant's imports, and gives one up.
type Service struct{ DB *postgres.DB }

// Get returns an import.
func (s Service) Get(ctx context.Context, actor access.Actor, which id.Import) (wire.Import, error) {
	return find(ctx, s.DB, actor.Tenant, which, postgres.Unlocked)
}

// List returns a page of imports.
func (s Service) List(ctx context.Context, actor access.Actor, filter listing.Filter) (wire.Page[wire.Import], error) {
	query := listing.Select(selectRecords, "i", actor.Tenant, filter)
	listing.When(query, "status = ?", filter.Status)
	return listing.Newest(ctx, s.DB, query, scanRecord)
}

// Abandon ends an unfinished import whose other rows are never to come. What it has loaded stays.
func (s Service) Abandon(
	ctx context.Context, actor access.Actor, which id.Import, reason string,
) (abandoned wire.Import, err error) {
	var in validate.Checker
	if in.Required("--reason", strings.TrimSpace(reason), validate.MaxDescription); in.Err() != nil {
		return abandoned, in.Err()
	}
	err = s.DB.InTx(ctx, func(tx pgx.Tx) (err error) {
		abandoned, err = end(ctx, tx, actor, which, wire.ImportStatusAbandoned, reason)
		return err
	})
	return abandoned, err
}
