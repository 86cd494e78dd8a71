package sellers

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// These repeat the expressions of the indexes on holds. The account is $1, and a stretch is $2 and $3.
const (
	holdEnd = `coalesce(ended_at, 'infinity')`
	// An earlier release's holds of payments and refunds may have ended without a date. They keep nothing back.
	datedHolds     = `from_account = $1 AND order_id IS NOT NULL AND (status = 'held' OR ended_at IS NOT NULL)`
	endedWithin    = datedHolds + ` AND ` + holdEnd + ` > $2 AND ` + holdEnd + ` <= $3`
	reservedWithin = `from_account = $1 AND purpose = 'reserve' AND created_at > $2 AND created_at <= $3`
	// openAt holds for what was on hold just after the moment $2.
	openAt   = datedHolds + ` AND ` + holdEnd + ` > $2 AND (created_at <= $2) IS TRUE`
	ofPayout = `order_id LIKE '` + ledger.PayoutPrefix + `%'`
	// paymentOfHold is the payment of a payment's or a refund's hold h.
	paymentOfHold = `(SELECT coalesce(payment_id, id) FROM orders WHERE id = h.order_id)`
)

// never is when a hold that is still open ends.
var never = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

type holdKind string

const (
	withheld holdKind = "withheld" // pending, or in escrow
	reserve  holdKind = "reserve"
	refund   holdKind = "refund"
)

// hold kept a part of a payment's money from one moment until another.
type hold struct {
	kind        holdKind
	minor       int64
	from, until time.Time
}

// history is what has been on hold in one account for one payment.
type history struct {
	payment   id.Order
	reference string
	holds     []hold
}

// freeAt returns the first moment, from the given one on, at which none of the payment is pending or in escrow.
// Whether that is before a cut depends only on what happened before the cut.
func (h history) freeAt(moment time.Time) time.Time {
	for {
		n := slices.IndexFunc(h.holds, func(each hold) bool {
			return !moment.Before(each.from) && moment.Before(each.until) && h.keepsBack(each)
		})
		if n < 0 {
			return moment
		}
		moment = h.holds[n].until
	}
}

// keepsBack counts a refund that has taken over the last of a withheld part, since that money has never been free.
func (h history) keepsBack(candidate hold) bool {
	if candidate.kind != refund {
		return candidate.kind == withheld
	}
	ends := func(each hold) bool { return each.kind == withheld && each.until.Equal(candidate.from) }
	begins := func(each hold) bool { return each.kind == withheld && each.from.Equal(candidate.from) }
	return slices.ContainsFunc(h.holds, ends) && !slices.ContainsFunc(h.holds, begins)
}

// reserveMoves returns the changes of the reserve up to a moment. Those that fall due together make one item.
func (h history) reserveMoves(through time.Time) []item {
	var moves []item
	add := func(at time.Time, net int64) {
		if at.After(through) {
			return
		}
		due := h.freeAt(at)
		n := slices.IndexFunc(moves, func(move item) bool { return move.due.Equal(due) })
		if n < 0 {
			n, moves = len(moves), append(moves, item{order: h.payment, reference: h.reference, at: at, due: due})
		}
		if moves[n].net += net; at.Before(moves[n].at) {
			moves[n].at = at
		}
	}
	for _, each := range h.holds {
		if each.kind == reserve {
			add(each.from, -each.minor)
			add(each.until, each.minor)
		}
	}
	for n := range moves {
		if moves[n].kind = wire.ItemTypeReserveHeld; moves[n].net > 0 {
			moves[n].kind = wire.ItemTypeReserveReleased
		}
	}
	return slices.DeleteFunc(moves, func(move item) bool { return move.net == 0 })
}

// histories returns the history of each of the payments that has ever had a hold in the account.
func (s seller) histories(ctx context.Context, q postgres.Querier, payments []id.Order) (map[id.Order]history, error) {
	found := make(map[id.Order]history, len(payments))
	if len(payments) == 0 {
		return found, nil
	}
	rows, _ := q.Query(ctx, `
		SELECT payment, CASE WHEN purpose = 'reserve' THEN (SELECT reference FROM orders WHERE id = payment) END,
			CASE WHEN h.order_id <> payment THEN 'refund' WHEN purpose = 'reserve' THEN 'reserve' ELSE 'withheld' END,
			amount, created_at, coalesce(ended_at, $3)
		FROM `+paymentsAndRefunds+`, LATERAL (SELECT * FROM holds WHERE order_id = related.order_id OFFSET 0) h
		WHERE from_account = $1 AND (status = 'held' OR ended_at IS NOT NULL) AND purpose IS DISTINCT FROM 'source'`,
		s.account, payments, never)
	var payment id.Order
	var reference *string
	var each hold
	_, err := pgx.ForEachRow(rows, []any{&payment, &reference, &each.kind, &each.minor, &each.from, &each.until},
		func() error {
			h := found[payment]
			if h.payment, h.holds = payment, append(h.holds, each); reference != nil {
				h.reference = *reference
			}
			found[payment] = h
			return nil
		})
	return found, err
}

// changedWithin returns the payments of which a hold ended, or a reserve began, in a stretch.
func (s seller) changedWithin(ctx context.Context, part stretch) ([]id.Order, error) {
	return postgres.All(ctx, s.db, pgx.RowTo[id.Order], `
		SELECT `+paymentOfHold+` FROM holds h WHERE `+endedWithin+` AND NOT `+ofPayout+`
		UNION SELECT order_id FROM holds WHERE `+reservedWithin, s.account, part.after, part.through)
}
