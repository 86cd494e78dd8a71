package payoutruns

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// purse is a channel's money in one currency.
type purse struct {
	channel  string
	currency money.Currency
}

// cash is what a purse can still pay.
type cash struct {
	left int64 // in minor units
	// doubt is why a restore keeps runs from paying out of it, if one does.
	doubt string
}

// Only statements move a channel's balance and a bank's account. What has been paid out and is on no statement yet
// is in payable, and what is on its way out is in open orders. One statement reads them, so each payout counts once.
const selectCash = `
	SELECT greatest(-4e18, (
		SELECT coalesce(sum(CASE role WHEN 'payable' THEN -greatest(balance, 0) ELSE balance END), 0) FROM accounts
		WHERE tenant = $1 AND channel = $2 AND currency = $3 AND role IN ('balance', 'bank', 'payable')
	) - (
		SELECT coalesce(sum(channel_amount(amount, sources)), 0) FROM orders
		WHERE tenant = $1 AND kind IN ('payout', 'refund') AND status IN ('created', 'paying')
			AND (channel = $2 AND currency = $3) IS TRUE
	))::bigint`

func (s *Service) readCash(ctx context.Context, q postgres.Querier, tenant id.Tenant, p purse) (c cash, err error) {
	if err := q.QueryRow(ctx, selectCash, tenant, p.channel, p.currency).Scan(&c.left); err != nil {
		return c, err
	}
	c.doubt, err = s.doubtAfterRestore(ctx, q, tenant, p)
	return c, err
}

// A restore that is older than this has had every chance to show what it forgot.
const longestDoubt = 366 * 24 * time.Hour

type restore struct {
	BackupAt, BeganAt time.Time
	Resumed           bool
}

// doubtAfterRestore keeps a run from paying again what a forgotten one has paid. Only the channel remembers that, so
// its statements must be in for every day on which it may have paid, with no line left that the books cannot explain.
func (s *Service) doubtAfterRestore(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, p purse,
) (string, error) {
	restores, err := postgres.All(ctx, q, pgx.RowToStructByPos[restore],
		`SELECT backup_at, began_at, resumed_at IS NOT NULL FROM restores WHERE began_at > $1 ORDER BY began_at DESC`,
		s.orders.Now().Add(-longestDoubt))
	if err != nil {
		return "", err
	}
	for _, r := range restores {
		if !r.Resumed {
			return "a restore is in progress", nil
		}
		doubt, err := s.doubtOfGap(ctx, q, tenant, p, r)
		if err != nil {
			return "", err
		}
		if doubt != "" {
			return doubt, nil
		}
	}
	return "", nil
}

// The days before a channel's first statement need none: it had no proven cash then that a run could have paid.
const selectDoubt = `
	SELECT first, first > $5 OR CASE WHEN $6 THEN bank_has_stated($2, $3, first, $5) ELSE (
			SELECT count(DISTINCT date) > $5 - first FROM reconciliations
			WHERE channel = $2 AND date BETWEEN first AND $5 AND status = 'completed' AND created_at >= $7) END,
		(SELECT min(id) FROM breaks WHERE tenant = $1 AND status = 'open' AND channel = $2
			AND kind = 'missing_in_platform' AND date BETWEEN first AND $5)
	FROM greatest($4::date, (
		SELECT min(coalesce(first_day, date)) FROM reconciliations WHERE channel = $2 AND status = 'completed'
	)) AS first`

func (s *Service) doubtOfGap(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, p purse, r restore,
) (string, error) {
	const cause = "a restore may have forgotten payouts"
	from, through := s.channels.Day(p.channel, r.BackupAt), s.channels.Day(p.channel, r.BeganAt)
	isBank := s.channels.IsBank(tenant, p.channel)
	if isBank { // It may pay a forgotten file days after the restore.
		through = s.orders.PayingWindow(tenant, p.channel, r.BackupAt, r.BeganAt).Through
	}
	var stated bool
	var unexplained id.Break
	err := q.QueryRow(ctx, selectDoubt, tenant, p.channel, p.currency, from, through, isBank, r.BeganAt).
		Scan(&from, &stated, &unexplained)
	switch {
	case err != nil:
		return "", err
	case !stated:
		return fmt.Sprintf("%s: reconcile %s for every day from %s through %s", cause, p.channel, from, through), nil
	case unexplained != "":
		return fmt.Sprintf("%s: resolve %s, which may be one", cause, unexplained), nil
	}
	return "", nil
}
