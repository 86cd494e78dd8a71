package evidence

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	// WatchEvery is how often [Service.Watch] is to run.
	WatchEvery = 5 * time.Minute

	askEvery      = 24 * time.Hour
	watchedFor    = 180 * 24 * time.Hour
	watchedAtOnce = 500
)

// Watch has the channels that take responses asked about each open dispute once a day. A deadline that Payloom has not
// heard of loses the dispute, and the callback that named it may have been lost, or have come to an older release.
func (s *Service) Watch(ctx context.Context) error {
	channels, err := postgres.All(ctx, s.db, pgx.RowTo[string],
		`SELECT DISTINCT channel FROM disputes WHERE status = 'open'`)
	if err != nil {
		return err
	}
	channels = slices.DeleteFunc(channels, func(channel string) bool {
		_, responds := s.channels.EvidenceRules(channel)
		return !responds
	})
	now := s.orders.Now()
	_, err = s.db.Exec(ctx, `
		INSERT INTO inbox (tenant, kind, channel, order_id, actor, reason, received_at, due_at)
		SELECT DISTINCT tenant, 'retry', channel, payment_id, 'system', 'its dispute is open',
			$2::timestamptz, $2::timestamptz
		FROM disputes d
		WHERE status = 'open' AND channel = ANY($1) AND created_at > $4
			AND (created_at <= $3 OR evidence_due_by IS NULL)
			AND NOT EXISTS (SELECT FROM inbox
				WHERE order_id = d.payment_id AND kind = 'retry' AND (received_at > $3 OR applied_at IS NULL))
		LIMIT $5`, channels, now, now.Add(-askEvery), now.Add(-watchedFor), watchedAtOnce)
	return err
}
