package notify

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"go.uber.org/zap"
)

const (
	keepDelivered   = 30 * 24 * time.Hour
	rowsToTidy      = 1000
	endpointDeleted = "its endpoint is deleted"
)

// tidy makes dead letters of the deliveries that no attempt will end, and removes what has been kept long enough.
func (d *Dispatcher) tidy(ctx context.Context) (more bool, err error) {
	const (
		bury = `UPDATE deliveries SET status = 'dead', claimed = false, last_error = `
		idle = `status = 'pending' AND NOT (claimed AND due_at > now())`
		some = ` LIMIT $1 FOR UPDATE SKIP LOCKED))`
	)
	var batch pgx.Batch
	var buried, removed int64
	count := func(total *int64) func(pgconn.CommandTag) error {
		return func(tag pgconn.CommandTag) error {
			*total += tag.RowsAffected()
			return nil
		}
	}
	queueInIndexOrder(&batch, bury+`coalesce(nullif(last_error, ''), 'no attempt could be completed in time')
		WHERE id = ANY(ARRAY(SELECT id FROM deliveries WHERE give_up_at < now() AND `+idle+` ORDER BY give_up_at`+some,
		rowsToTidy).Exec(count(&buried))
	queueInIndexOrder(&batch, bury+`$2 WHERE id = ANY(ARRAY(
		SELECT waiting.id FROM destinations d, LATERAL (
			SELECT id FROM deliveries WHERE destination = d.id AND `+idle+`
			ORDER BY first_retry, due_at LIMIT $1 FOR UPDATE SKIP LOCKED
		) waiting WHERE d.status = 'deleted' LIMIT $1))`,
		rowsToTidy, endpointDeleted).Exec(count(&buried))
	queueInIndexOrder(&batch, `DELETE FROM deliveries WHERE id = ANY(ARRAY(
		SELECT id FROM deliveries WHERE status = 'delivered' AND delivered_at < business_now() - $2::interval
			ORDER BY delivered_at`+some,
		rowsToTidy, keepDelivered).Exec(count(&removed))
	batch.Queue(`DELETE FROM webhook_secrets WHERE expires_at <= now()`)
	if err := d.db.SendBatch(ctx, &batch).Close(); err != nil {
		return false, err
	}
	if buried > 0 {
		d.log.Warn("deliveries that could not be sent are now dead letters", zap.Int64("count", buried))
	}
	return max(buried, removed) >= rowsToTidy, nil
}
