package events

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const publishedAtOnce = 5000

// PostponingTx is a long transaction whose events wait in a temporary table, where they do not hold back the feed.
// Call [PostponingTx.Publish] before committing any, or they are lost.
type PostponingTx struct {
	pgx.Tx
	published bool
}

// Postpone returns tx such that [Queue], [Write] and [Copy] set their events aside.
func Postpone(ctx context.Context, tx pgx.Tx) (*PostponingTx, error) {
	_, err := tx.Exec(ctx, `
		CREATE TEMPORARY TABLE postponed_events (
			place bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, id text, tenant text, type text, version integer,
			data json, transaction_id text, created_at timestamptz
		) ON COMMIT DROP`)
	return &PostponingTx{Tx: tx}, err
}

// SendBatch implements [pgx.Tx].
func (tx *PostponingTx) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	for _, query := range batch.QueuedQueries {
		if !tx.published && query.SQL == insertEvents {
			query.SQL = `INSERT INTO postponed_events ` + givenEvents
		}
	}
	return tx.Tx.SendBatch(ctx, batch)
}

// CopyFrom implements [pgx.Tx].
func (tx *PostponingTx) CopyFrom(
	ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource,
) (int64, error) {
	if !tx.published && slices.Equal(table, pgx.Identifier{"events"}) {
		table = pgx.Identifier{"postponed_events"}
	}
	return tx.Tx.CopyFrom(ctx, table, columns, rows)
}

// Publish stores the events in the order in which they came. Later ones are stored at once.
// Each gets a new ID and time, because the feed relies on [storedWithin]. That of a transaction keeps its time, by
// which its entries are found.
func (tx *PostponingTx) Publish(ctx context.Context) error {
	tx.published = true
	var last int
	if err := tx.QueryRow(ctx, `SELECT coalesce(max(place), 0) FROM postponed_events`).Scan(&last); err != nil {
		return err
	}
	for done := 0; done < last; done += publishedAtOnce {
		ids := make([]string, min(publishedAtOnce, last-done))
		for n := range ids {
			ids[n] = string(id.New[id.Event]())
		}
		_, err := tx.Exec(ctx, `
			INSERT INTO events (id, tenant, type, version, data, transaction_id, created_at)
			SELECT fresh.id, tenant, type, version, data, transaction_id,
				CASE WHEN transaction_id IS NULL THEN $3 ELSE created_at END
			FROM unnest($1::text[]) WITH ORDINALITY fresh (id, n),
				LATERAL (SELECT * FROM postponed_events WHERE place = $2 + n LIMIT 1) postponed
			ORDER BY n`, ids, done, postgres.Now())
		if err != nil {
			return err
		}
	}
	return nil
}
