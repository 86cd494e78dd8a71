// Package topups charges an owner's saved method when an account is low.
//
// The ledger makes an account's row due, in the commit that takes the account below its low balance. A payment is
// opened under that row's lock, and noted in it by the same commit, so an account never has two open at once.
// Postings wait for that lock while they hold the account's, so nothing here may lock an account.
package topups

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
)

const (
	claimedAtOnce, attendedAtOnce = 200, 4
	// An account that a worker has claimed and not finished is due again after this long.
	lease = 15 * time.Second
	// A channel that is paused, or that a restore has put in doubt, is tried this often.
	whilePaused = 30 * time.Second
)

// Service runs the top-ups of every tenant.
type Service struct {
	DB     *postgres.DB
	Orders *orders.Service
}

// Sweep attends to some of the accounts that are due, and reports whether there may be more.
// Any number of processes may call it at once.
func (s *Service) Sweep(ctx context.Context) (more bool, err error) {
	// An account may only seem low, because its top-up came after the backup.
	if forgotten, err := postgres.MayHaveForgotten(ctx, s.DB); err != nil || forgotten {
		return false, err
	}
	now := s.Orders.Now()
	due, err := postgres.All(ctx, s.DB, pgx.RowTo[id.Account], postgres.ClaimDue("top_ups", "id"),
		now, now.Add(lease), claimedAtOnce)
	if err != nil {
		return false, err
	}
	var accounts errgroup.Group
	accounts.SetLimit(attendedAtOnce)
	for _, account := range due {
		accounts.Go(func() error {
			if err := s.DB.InTx(ctx, func(tx pgx.Tx) error { return s.attend(ctx, tx, account) }); err != nil {
				return fmt.Errorf("top up %s: %w", account, err)
			}
			return nil
		})
	}
	return len(due) == claimedAtOnce, accounts.Wait()
}

func (s *Service) attend(ctx context.Context, tx pgx.Tx, account id.Account) error {
	p, err := lock(ctx, tx, account)
	if err != nil {
		return err
	}
	// The payment is read before the account, so that the money of one that is seen as paid is seen too.
	if p.Watching {
		latest, err := p.readLatest(ctx, tx)
		if err != nil {
			return err
		}
		p.follow(latest, s.Orders.Now())
	}
	var batch pgx.Batch
	if !p.Watching {
		if err := s.consider(ctx, tx, &p, &batch); err != nil {
			return err
		}
	}
	p.queueUpdate(&batch)
	return tx.SendBatch(ctx, &batch).Close()
}

// consider opens a payment if the account needs one and may have it, and announces a new reason why not.
func (s *Service) consider(ctx context.Context, tx pgx.Tx, p *progress, batch *pgx.Batch) error {
	account, err := ledger.ReadWatched(ctx, tx, p.Tenant, p.Account)
	if err != nil {
		return err
	}
	if account.Rule == nil || !account.Low || account.Status == wire.AccountStatusClosed {
		p.rest()
		return nil
	}
	now, announced := s.Orders.Now(), p.Skipped
	past, err := p.readHistory(ctx, tx, now)
	if err != nil {
		return err
	}
	if p.mayCharge(account, past, now) {
		payment, err := s.Orders.OpenTopUp(ctx, tx, &account.AccountState, *account.Rule)
		switch refused := problem.From(err); {
		case err == nil:
			p.open(payment, now)
			p.queuePayment(batch, now)
		case refused == nil:
			return err
		case refused.Code == problem.Unavailable:
			p.skip(wire.TopUpSkippedRetryPending, new(now.Add(whilePaused)))
		default:
			p.skip(wire.TopUpSkippedMethodUnusable, nil)
		}
	}
	if shown := account.Shown; p.Skipped != "" && p.Skipped != announced {
		shown.TopUp.Skipped = p.Skipped
		events.Queue(batch, events.New(p.Tenant, "account.top_up_skipped", shown.Version, shown))
	}
	return nil
}
