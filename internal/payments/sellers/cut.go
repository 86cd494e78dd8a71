package sellers

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// cut is the moment at which a payout put its hold. Only an earlier release's payouts can share a moment.
type cut struct {
	payout id.Order // empty for the start of the account
	at     time.Time
}

// window is the time from one of an account's cuts to a later one.
type window struct{ from, to cut }

// A payout has the window since the cut before its own. If a payout failed in that window, it has that one's windows
// too. So a window has one payout that stands, and no payout's windows depend on what happens after its cut.
const selectWindows = `
	WITH RECURSIVE windows AS (
		SELECT previous.*, h.* FROM (SELECT $2::text COLLATE "C" AS payout, $3::timestamptz AS at) h,
			` + previousCut + `
		UNION
		SELECT previous.*, h.* FROM windows w, LATERAL (
			SELECT order_id AS payout, created_at AS at FROM holds
			WHERE from_account = $1 AND ` + ofPayout + ` AND status = 'released'
				AND ended_at > w.previous_at AND ended_at <= w.at OFFSET 0
		) h, ` + previousCut + `
	)
	SELECT * FROM windows ORDER BY at, payout`

const previousCut = `LATERAL (
	SELECT max(order_id) AS previous_payout, coalesce(max(created_at), 'epoch') AS previous_at FROM (
		SELECT order_id, created_at FROM holds
		WHERE from_account = $1 AND ` + ofPayout + ` AND (created_at, order_id) < (h.at, h.payout)
		ORDER BY created_at DESC, order_id DESC LIMIT 1) latest
	) previous`

// windowsOf returns a payout's windows, oldest first, with neighbours joined. The last ends at its cut.
func (s seller) windowsOf(ctx context.Context, own cut) (windows []window, err error) {
	rows, _ := s.db.Query(ctx, selectWindows, s.account, own.payout, own.at)
	var w window
	_, err = pgx.ForEachRow(rows, []any{&w.from.payout, &w.from.at, &w.to.payout, &w.to.at}, func() error {
		if last := len(windows) - 1; last >= 0 && windows[last].to.payout == w.from.payout {
			windows[last].to = w.to
		} else {
			windows = append(windows, w)
		}
		return nil
	})
	return windows, err
}

// broughtInto returns what earlier payouts have left for the one with these windows.
func (s seller) broughtInto(ctx context.Context, windows []window) (brought int64, err error) {
	for n, w := range windows {
		left, err := s.leftAt(ctx, w.from)
		if err != nil {
			return 0, err
		}
		if brought += left; n == len(windows)-1 {
			break
		}
		// A payout that stands has brought in what the failed one left, so that is counted once and not twice.
		if left, err = s.leftAt(ctx, w.to); err != nil {
			return 0, err
		}
		brought -= left
	}
	return brought, nil
}

// leftAt returns what a payout carried forward: the balance at its cut, less what payouts had on hold, the reserves,
// and the items that were not yet free.
func (s seller) leftAt(ctx context.Context, c cut) (left int64, err error) {
	if c.payout == "" {
		return 0, nil
	}
	err = s.db.InTx(ctx, func(tx pgx.Tx) error {
		if err := tx.QueryRow(ctx, `
			SELECT (coalesce((SELECT balance_after FROM entries WHERE account_id = $1 AND created_at <= $2
				ORDER BY created_at DESC, sequence DESC LIMIT 1), 0) - coalesce(sum(amount), 0))::bigint
			FROM holds WHERE `+openAt+`
				AND (purpose = 'reserve' OR `+ofPayout+` AND (created_at < $2 OR order_id <= $3)) IS TRUE`,
			s.account, c.at, c.payout).Scan(&left); err != nil {
			return err
		}
		kept, err := s.keptBackAt(ctx, tx, c.at)
		left -= kept
		return err
	})
	return left, err
}

// keptBackAt sums the items from before a moment that were free only after it.
func (s seller) keptBackAt(ctx context.Context, tx pgx.Tx, moment time.Time) (kept int64, err error) {
	if _, err := tx.Exec(ctx, `
		DECLARE held_payments CURSOR FOR SELECT DISTINCT `+paymentOfHold+` FROM holds h
		WHERE `+openAt+` AND purpose IS DISTINCT FROM 'reserve' AND NOT `+ofPayout, s.account, moment); err != nil {
		return 0, err
	}
	for {
		payments, err := postgres.All(ctx, tx, pgx.RowTo[id.Order], `FETCH 1000 FROM held_payments`,
			pgx.QueryExecModeExec)
		if err != nil {
			return 0, err
		}
		if len(payments) == 0 {
			return kept, nil
		}
		histories, err := s.histories(ctx, tx, payments)
		if err != nil {
			return 0, err
		}
		posted, err := s.postedFor(ctx, tx, slices.Collect(maps.Keys(histories)), moment)
		if err != nil {
			return 0, err
		}
		for _, each := range schedule(posted, histories, moment) {
			if each.due.After(moment) {
				kept += each.net
			}
		}
	}
}
