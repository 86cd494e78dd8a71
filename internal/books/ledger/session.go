package ledger

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
)

// Session is [Post] for a caller who learns each change only from the result of the one before. It locks once, decides
// in memory, and writes when it is told to. Nothing else may post in its database transaction meanwhile.
type Session struct {
	Tx pgx.Tx
	// Expect names what later changes are likely to touch, so that it is locked with the first.
	Expect func(context.Context) (Expected, error)

	book *book
}

// Expected is accounts and holds to lock ahead.
type Expected struct {
	Accounts []id.Account
	Holds    []id.Hold
}

// Post decides one change. A refusal is returned as a [problem.Problem], and the session stays usable.
func (s *Session) Post(ctx context.Context, change Change) (Result, error) {
	if err := s.Lock(ctx, change); err != nil {
		return Result{}, err
	}
	result := s.book.post(&change)
	if err := s.book.announceCrossings(ctx, s.Tx); err != nil {
		return Result{}, err
	}
	if result.Refused != nil {
		return Result{}, result.Refused
	}
	return result, nil
}

// Lock locks what a change touches, for a caller who must see the accounts before the change is complete.
func (s *Session) Lock(ctx context.Context, change Change) error {
	if s.book != nil && s.book.covers(&change) {
		return nil
	}
	if err := s.Write(ctx); err != nil {
		return err
	}
	expected, err := s.Expect(ctx)
	if err != nil {
		return err
	}
	if s.book, err = lockBook(ctx, s.Tx, []Change{change}, expected); err != nil {
		return fmt.Errorf("lock accounts: %w", err)
	}
	return nil
}

// Accounts returns the accounts that are locked, as the changes so far have left them.
func (s *Session) Accounts() AccountStates {
	if s.book == nil {
		return nil
	}
	return s.book.accounts
}

// Write stores what has been decided so far.
func (s *Session) Write(ctx context.Context) error {
	if s.book == nil {
		return nil
	}
	return s.book.write(ctx, s.Tx)
}

// QueueWrites is [Session.Write] as part of the caller's batch.
func (s *Session) QueueWrites(batch *pgx.Batch) {
	if s.book != nil {
		s.book.queueWrites(batch)
	}
}

// covers reports whether the book has locked and read all that the change depends on.
func (b *book) covers(change *Change) bool {
	_, knowsTenant := b.calendars[change.Actor.Tenant]
	lacksHold := func(ending Ending) bool { return b.holds[ending.Hold].ID == "" }
	lacksAccount := func(account string) bool {
		_, named := slices.BinarySearch(b.named, account)
		return !named
	}
	return knowsTenant && len(change.claims()) == 0 && !slices.ContainsFunc(change.End, lacksHold) &&
		!slices.ContainsFunc(change.appendAccounts(nil), lacksAccount)
}
