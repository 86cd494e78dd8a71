// Package restore owns the way back from a backup. The restored books have forgotten what happened
// after it, and the channels have not. So no money goes out until the two agree again.
package restore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/checkouts"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/payees"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

const (
	longestGap    = 366 * 24 * time.Hour
	ordersAtOnce  = 500
	queriesAtOnce = 8
)

// ErrNone means that no restore has begun since the last was resumed.
var ErrNone = errors.New("no restore is in progress")

// Gap is the time that the books have forgotten.
type Gap struct {
	From time.Time `json:"backup_at"`
	To   time.Time `json:"began_at"`
}

// Service takes a restored database back into use.
type Service struct {
	DB        *postgres.DB
	Orders    *orders.Service
	Reconcile *reconcile.Service
	Channels  map[string]reconcile.Terms
	Query     provider.Call
}

const lastEventTime = `
	SELECT least(business_now(), max(coalesce(
		(SELECT created_at FROM events WHERE tenant = t.name ORDER BY position DESC LIMIT 1), t.created_at)))
	FROM tenants t`

// Begin pauses outgoing money and stops every open order. With no time given, the backup is dated by
// its last event. Beginning again starts over, and never narrows the gap.
func (s *Service) Begin(ctx context.Context, backupAt time.Time) (gap Gap, err error) {
	err = s.DB.InTx(ctx, func(tx pgx.Tx) error {
		if _, err := lockIdentity(ctx, tx); err != nil {
			return err
		}
		gap = Gap{From: backupAt, To: postgres.Now()}
		if gap.From.IsZero() {
			if err := tx.QueryRow(ctx, `SELECT least($1, (`+lastEventTime+`))`, gap.To).Scan(&gap.From); err != nil {
				return err
			}
		}
		if gap.From.After(gap.To) || gap.To.Sub(gap.From) > longestGap {
			return fmt.Errorf("the backup's time must be within the last 366 days, and is %s",
				gap.From.Format(time.RFC3339))
		}
		gap, err = begin(ctx, tx, gap, "")
		return err
	})
	return gap, err
}

// begin needs the database's identity locked.
func begin(ctx context.Context, tx pgx.Tx, gap Gap, reason string) (Gap, error) {
	err := tx.QueryRow(ctx, `
		WITH earlier AS (DELETE FROM restores WHERE resumed_at IS NULL RETURNING backup_at)
		INSERT INTO restores (began_at, backup_at) SELECT $1, least($1, $2, min(backup_at)) FROM earlier
		RETURNING backup_at`, gap.To, gap.From).Scan(&gap.From)
	if err != nil {
		return gap, err
	}
	if err := orders.QuarantineAfterRestore(ctx, tx); err != nil {
		return gap, err
	}
	if err := checkouts.CloseAfterRestore(ctx, tx); err != nil {
		return gap, err
	}
	if err := payees.DoubtAfterRestore(ctx, tx); err != nil {
		return gap, err
	}
	if err := storeIdentity(ctx, tx, nil); err != nil {
		return gap, err
	}
	return gap, record(ctx, tx, "restore.begun", reason, gap)
}

// Gap returns that of the restore in progress, or [ErrNone].
func (s *Service) Gap(ctx context.Context) (Gap, error) {
	return postgres.One(ctx, s.DB, pgx.RowToStructByPos[Gap], ErrNone,
		`SELECT min(backup_at), max(began_at) FROM restores WHERE resumed_at IS NULL HAVING count(*) > 0`)
}

// Answers is what the channels said of the stopped orders.
type Answers struct {
	Counts map[provider.State]int
	// Missing names the orders that stay stopped, each with the reason.
	Missing []string
}

// QueryOrders asks the channels about every order that is still stopped.
func (s *Service) QueryOrders(ctx context.Context) (Answers, error) {
	answers := Answers{Counts: map[provider.State]int{}}
	held, err := s.HeldOrders(ctx)
	if err != nil {
		return answers, err
	}
	// A bank would call these absent, having no way to know.
	unanswerable := map[id.Order]bool{}
	for _, order := range held {
		unanswerable[order.ID] = order.FromBackup
	}
	var mu sync.Mutex
	for after := id.Order(""); ; {
		stopped, err := s.Orders.Quarantined(ctx, after, ordersAtOnce)
		if err != nil {
			return answers, err
		}
		if len(stopped) == 0 {
			slices.Sort(answers.Missing)
			return answers, nil
		}
		var group errgroup.Group
		group.SetLimit(queriesAtOnce)
		for _, order := range stopped {
			if unanswerable[order] {
				continue
			}
			group.Go(func() error {
				out, err := s.Orders.Confirm(ctx, order, s.Query)
				mu.Lock()
				defer mu.Unlock()
				switch {
				case err != nil: // One order's trouble must not keep the rest stopped.
					answers.Missing = append(answers.Missing, fmt.Sprintf("%s could not be confirmed: %v", order, err))
				case out.State == provider.Unknown || out.State == provider.Unsent:
					answers.Missing = append(answers.Missing,
						fmt.Sprintf("%s has no answer from its channel: %s", order, out.Reason))
				case out.State != "":
					answers.Counts[out.State]++
				}
				return ctx.Err()
			})
		}
		if err := group.Wait(); err != nil {
			return answers, err
		}
		after = stopped[len(stopped)-1]
	}
}

// Resume lets money go out again. Orders that are still stopped or held stay so, and unconfirmed payees are blocked.
func (s *Service) Resume(ctx context.Context, gap Gap, reason string) error {
	if err := payees.BlockUnconfirmed(ctx, s.DB); err != nil {
		return err
	}
	return s.DB.InTx(ctx, func(tx pgx.Tx) error {
		resumed, err := tx.Exec(ctx,
			`UPDATE restores SET resumed_at = business_now() WHERE resumed_at IS NULL AND began_at <= $1`, gap.To)
		if err != nil {
			return err
		}
		if resumed.RowsAffected() == 0 {
			return errors.New("the restore was resumed, or begun again, meanwhile: run `payloom restore check`")
		}
		if _, err := tx.Exec(ctx, `UPDATE possible_repeats SET after_restore = true`); err != nil {
			return err
		}
		return record(ctx, tx, "restore.resumed", reason, gap)
	})
}

// record tells every tenant's auditors.
func record(ctx context.Context, tx pgx.Tx, action, reason string, gap Gap) error {
	tenants, err := postgres.All(ctx, tx, pgx.RowTo[id.Tenant], `SELECT name FROM tenants`)
	if err != nil {
		return err
	}
	for _, tenant := range tenants {
		if err := audit.Record(ctx, tx, access.CommandLine(tenant),
			audit.Act[Gap]{Action: action, Object: tenant, Reason: reason, After: gap}); err != nil {
			return err
		}
	}
	return nil
}
