package ledger

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// crossing is a fall below an account's low balance. Its event shows the whole account, of which the book has only a
// part, so a place is kept for it among the book's events until the rest has been read.
type crossing struct {
	state AccountState
	event int
}

func (s *AccountState) isLow() bool { return s.LowBalance != nil && s.available() < *s.LowBalance }

// watch follows a change to an account, which stood as given before it.
func (b *book) watch(was *AccountState) {
	if was.LowBalance != nil &&
		!slices.ContainsFunc(b.watched, func(each AccountState) bool { return each.ID == was.ID }) {
		b.watched = append(b.watched, *was)
	}
	if was.ExpiresAt != nil && b.accounts[was.ID].spendable() > was.spendable() {
		b.refilled = append(b.refilled, was.ID)
	}
}

// noteCrossings comes after a change and the repayments that follow from it, as nobody sees a balance in between.
func (b *book) noteCrossings() {
	for n := range b.watched {
		was := &b.watched[n]
		if state := b.accounts[was.ID]; state.isLow() && !was.isLow() {
			b.crossings = append(b.crossings, crossing{state: *state, event: len(b.events)})
			b.events = append(b.events, events.Event{})
		}
	}
	b.watched = b.watched[:0]
}

// announceCrossings fills in their events. Only a commit that has a crossing pays for the query.
func (b *book) announceCrossings(ctx context.Context, tx pgx.Tx) error {
	if len(b.crossings) == 0 {
		return nil
	}
	found, err := readAccounts(ctx, tx, slicex.Map(b.crossings, func(c crossing) id.Account { return c.state.ID }))
	if err != nil {
		return err
	}
	for _, c := range b.crossings {
		a := found[slices.IndexFunc(found, func(a account) bool { return a.ID == c.state.ID })]
		a.AccountState = c.state
		b.events[c.event] = events.New(a.Tenant, "account.low_balance", a.Version, a.Wire())
		if a.TopUp != nil {
			b.toTopUp = append(b.toTopUp, a.ID)
		}
	}
	b.crossings = nil
	return nil
}

// queueTopUps makes the top-ups of the accounts that have crossed due. If one is skipped, that is said anew.
func (b *book) queueTopUps(batch *pgx.Batch) {
	if len(b.toTopUp) == 0 {
		return
	}
	batch.Queue(`UPDATE top_ups SET due_at = $2, skipped = '' WHERE id = ANY($1)`, b.toTopUp, b.now)
	b.toTopUp = nil
}

func readAccounts(ctx context.Context, q postgres.Querier, accounts []id.Account) ([]account, error) {
	found, err := postgres.All(ctx, q, scanAccount, selectAccounts+` WHERE id = ANY($1)`, accounts)
	for n := range found {
		if err := found[n].readFreeze(ctx, q); err != nil {
			return nil, err
		}
	}
	return found, err
}
