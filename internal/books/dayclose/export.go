package dayclose

import (
	"context"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/books/seals"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Each export keeps a connection for as long as it reads, so the rest wait.
const exportsAtOnce = 2

var longRead = pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;` + reports.Settings}

// Export writes all that a closed day's seal covers, as it is stored, for [seals.Check].
func (s *Service) Export(ctx context.Context, actor access.Actor, date calendar.Date, w io.Writer) error {
	if err := actor.Need(wire.ScopeRead); err != nil {
		return err
	}
	select {
	case s.exports <- struct{}{}:
		defer func() { <-s.exports }()
	case <-ctx.Done():
		return problem.New(problem.Unavailable, "other exports took too long: ask again")
	}
	if err := s.ensureKey(ctx); err != nil {
		return err
	}
	// It is not retried, because some of the file may have left.
	return pgx.BeginTxFunc(ctx, s.db, longRead, func(tx pgx.Tx) error {
		seal, err := postgres.One(ctx, tx, pgx.RowToStructByPos[seals.Seal], problem.Missing("closed day", date), `
			SELECT tenant, date, close_id, (extract(epoch FROM closed_at) * 1000000)::bigint, transactions, digest,
				report::text, previous_hash, hash
			FROM closed_days WHERE tenant = $1 AND date = $2`, actor.Tenant, date)
		if err != nil {
			return err
		}
		signatures, err := postgres.All(ctx, tx, pgx.RowToStructByPos[seals.Signature], `
			SELECT key_id, signature FROM seal_signatures WHERE tenant = $1 AND date = $2
			ORDER BY key_id IN (SELECT id FROM seal_key) DESC, key_id`, actor.Tenant, date)
		if err != nil {
			return err
		}
		export, err := seals.NewWriter(w, seal, signatures)
		if err != nil {
			return err
		}
		if err := eachTransaction(ctx, tx, actor.Tenant, date, export.Add); err != nil {
			return err
		}
		return export.Finish()
	})
}
