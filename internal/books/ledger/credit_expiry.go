package ledger

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// An account whose expiry could not be posted is tried again after this long.
const expiryLease = 15 * time.Second

// ExpireCredit gives what is left in up to limit expired accounts back to their issuers, and returns how many it
// took up. Any number of processes may call it at once.
func ExpireCredit(ctx context.Context, db *postgres.DB, limit int) (int, error) {
	// The books may show money that was spent after the backup.
	if forgotten, err := postgres.MayHaveForgotten(ctx, db); err != nil || forgotten {
		return 0, err
	}
	now := postgres.Now()
	due, err := postgres.All(ctx, db, pgx.RowTo[id.Account], postgres.ClaimDue("expiring_credit", "id"),
		now, now.Add(expiryLease), limit)
	if err != nil || len(due) == 0 {
		return 0, err
	}
	var failing sync.Mutex
	postgres.Isolate(due, func(part []id.Account) error {
		return db.InTxWith(ctx, postgres.OptionsFor(len(part)), func(tx pgx.Tx) error {
			return returnToIssuers(ctx, tx, part)
		})
	}, func(_ []id.Account, cause error) {
		failing.Lock()
		defer failing.Unlock()
		err = errors.Join(err, cause)
	})
	return len(due), err
}

func returnToIssuers(ctx context.Context, tx pgx.Tx, due []id.Account) error {
	expired, err := readAccounts(ctx, tx, due)
	if err != nil {
		return err
	}
	changes := slicex.Map(expired, account.expiry)
	b, err := lockBook(ctx, tx, changes, Expected{})
	if err != nil {
		return err
	}
	ended, err := postgres.All(ctx, tx, pgx.RowTo[id.Account], `
		WITH ended AS (DELETE FROM expiring_credit WHERE id = ANY($1) RETURNING id, announce)
		SELECT id FROM ended WHERE announce`, due)
	if err != nil {
		return err
	}
	announce := make(map[id.Account]bool, len(ended))
	for _, each := range ended {
		announce[each] = true
	}
	var announced []events.Event
	for n, a := range expired {
		state := b.accounts[a.ID]
		if !state.expiredAt(b.now) {
			return fmt.Errorf("account %s was due before its expiry", a.ID)
		}
		if left := state.spendable(); left > 0 {
			changes[n].Post.Postings[0].Amount.Minor = left
			if refused := b.post(&changes[n]).Refused; refused != nil {
				return fmt.Errorf("expire account %s: %w", a.ID, refused)
			}
		}
		if announce[a.ID] && state.Status != wire.AccountStatusClosed {
			a.AccountState = *state
			announced = append(announced, events.New(a.Tenant, "account.expired", a.Version, a.Wire()))
		}
	}
	if err := b.write(ctx, tx); err != nil {
		return err
	}
	return events.Write(ctx, tx, announced...)
}

// expiry returns the change that gives the account's money back, with no amount yet. It is forced, since neither a
// freeze nor the issuer's floor keeps credit alive.
func (a account) expiry() Change {
	return Change{Actor: access.System(a.Tenant), Post: &Draft{
		ID: id.New[id.Transaction](), Type: wire.TransactionTypeExpiry, ForcedVia: a.ExpiresTo,
		Postings: []Posting{{From: a.ID, To: a.ExpiresTo, Amount: a.Currency.Of(0)}},
	}}
}

// queueRefilled makes accounts due again that have been given money. It does so before their expiry too, because
// another process may be past that moment already.
func (b *book) queueRefilled(batch *pgx.Batch) {
	if len(b.refilled) == 0 {
		return
	}
	batch.Queue(`
		INSERT INTO expiring_credit (id, due_at, announce)
		SELECT id, credit_expires_at, false FROM accounts WHERE id = ANY($1) ON CONFLICT DO NOTHING`, b.refilled)
	b.refilled = nil
}
