// Package sellers says what a payout was for, and what a seller earned in a period. It only reads.
//
// A payout stores nothing but its cut, a moment on its account's clock, so making one costs the same however many
// entries it pays. Its items are worked out from the entries and holds before the cut, which never change.
package sellers

import (
	"context"
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Service reads payouts' items and sellers' statements.
type Service struct {
	DB     *postgres.DB
	Ledger *ledger.Service
}

// seller is one account's books, for a caller who has been found to have the right to read them.
type seller struct {
	db       *postgres.DB
	account  id.Account
	currency money.Currency
}

// tick is the step of an account's clock.
const tick = time.Microsecond

// stretch is the time after one moment, up to and including another.
type stretch struct{ after, through time.Time }

func (s stretch) has(moment time.Time) bool { return moment.After(s.after) && !moment.After(s.through) }

// firstPart returns the start of a stretch that has about size entries, and about as many changes of holds.
// What happened at one moment stays together.
func (s seller) firstPart(ctx context.Context, of stretch, size int) (stretch, error) {
	err := s.db.QueryRow(ctx, `
		SELECT least($3::timestamptz,
			(SELECT created_at FROM entries WHERE account_id = $1 AND created_at > $2 AND created_at <= $3
				ORDER BY 1 OFFSET $4 LIMIT 1),
			(SELECT `+holdEnd+` FROM holds WHERE `+endedWithin+` ORDER BY 1 OFFSET $4 LIMIT 1),
			(SELECT created_at FROM holds WHERE `+reservedWithin+` ORDER BY 1 OFFSET $4 LIMIT 1))`,
		s.account, of.after, of.through, size).Scan(&of.through)
	return of, err
}

// walk yields what read finds in each part of the stretches. It holds no connection, and only one part, at a time.
func (s seller) walk(
	ctx context.Context, stretches []stretch, size int, read func(context.Context, stretch) ([]item, error),
) items {
	return func(yield func(item, error) bool) {
		for _, rest := range stretches {
			for rest.after.Before(rest.through) {
				part, found, err := s.readPart(ctx, rest, size, read)
				if err != nil {
					yield(item{}, err)
					return
				}
				for _, each := range found {
					if !yield(each, nil) {
						return
					}
				}
				rest.after = part.through
			}
		}
	}
}

func (s seller) readPart(
	ctx context.Context, of stretch, size int, read func(context.Context, stretch) ([]item, error),
) (stretch, []item, error) {
	part, err := s.firstPart(ctx, of, size)
	if err != nil {
		return part, nil, err
	}
	found, err := read(ctx, part)
	if err != nil {
		return part, nil, err
	}
	return part, found, s.prove(ctx, found)
}
