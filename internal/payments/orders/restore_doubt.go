package orders

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// A restore that is older than this has had every chance to show what it forgot.
const longestDoubt = 366 * 24 * time.Hour

// OwnOrders are those that Payloom makes of its own accord through one channel. It would make a forgotten one again.
type OwnOrders struct {
	Tenant   id.Tenant
	Channel  string
	Currency money.Currency
	// Since is when the first could have been made. An earlier restore has forgotten none.
	Since time.Time
	// FromProvenCash means that none was made before the channel's first statement.
	FromProvenCash bool
}

type pastRestore struct {
	BackupAt, BeganAt time.Time
	Resumed           bool
}

// DoubtAfterRestore says why no more such orders may be made yet, or nothing. Only the channel remembers a forgotten
// one, so its statements must be in for every day that could have it, with no line left that the books cannot explain.
func (s *Service) DoubtAfterRestore(ctx context.Context, q postgres.Querier, own OwnOrders) (string, error) {
	restores, err := postgres.All(ctx, q, pgx.RowToStructByPos[pastRestore], `
		SELECT backup_at, began_at, resumed_at IS NOT NULL FROM restores WHERE began_at > $1 AND began_at >= $2
		ORDER BY began_at DESC`, s.Now().Add(-longestDoubt), own.Since)
	if err != nil {
		return "", err
	}
	for _, r := range restores {
		if !r.Resumed {
			return "a restore is in progress", nil
		}
		if doubt, err := s.doubtOfGap(ctx, q, own, r); err != nil || doubt != "" {
			return doubt, err
		}
	}
	return "", nil
}

const selectDoubt = `
	SELECT first, first > $5 OR CASE WHEN $6 THEN bank_has_stated($2, $3, first, $5) ELSE (
			SELECT count(DISTINCT date) > $5 - first FROM reconciliations
			WHERE channel = $2 AND date BETWEEN first AND $5 AND status = 'completed' AND created_at >= $7) END,
		(SELECT min(id) FROM breaks WHERE tenant = $1 AND status = 'open' AND channel = $2
			AND kind = 'missing_in_platform' AND date BETWEEN first AND $5)
	FROM greatest($4::date, (
		SELECT min(coalesce(first_day, date)) FROM reconciliations WHERE $8 AND channel = $2 AND status = 'completed'
	)) AS first`

func (s *Service) doubtOfGap(ctx context.Context, q postgres.Querier, own OwnOrders, r pastRestore) (string, error) {
	const cause = "a restore may have forgotten orders"
	from, through := s.channels.Day(own.Channel, r.BackupAt), s.channels.Day(own.Channel, r.BeganAt)
	isBank := s.channels.IsBank(own.Tenant, own.Channel)
	if isBank { // It may pay a forgotten file days after the restore.
		through = s.PayingWindow(own.Tenant, own.Channel, r.BackupAt, r.BeganAt).Through
	}
	var stated bool
	var unexplained id.Break
	err := q.QueryRow(ctx, selectDoubt, own.Tenant, own.Channel, own.Currency, from, through, isBank, r.BeganAt,
		own.FromProvenCash).Scan(&from, &stated, &unexplained)
	switch {
	case err != nil:
		return "", err
	case !stated:
		return fmt.Sprintf("%s: reconcile %s for every day from %s through %s", cause, own.Channel, from, through), nil
	case unexplained != "":
		return fmt.Sprintf("%s: resolve %s, which may be one", cause, unexplained), nil
	}
	return "", nil
}
