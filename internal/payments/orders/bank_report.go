package orders

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/books/breaks"
	sm "github.com/payloom/payloom/statemachine"
)

// Bounce is a bank's report that a refund or payout has not reached its payee.
type Bounce struct {
	// Returned means that it went out and came back. Otherwise the bank has rejected it.
	Returned bool
	Reason   sm.BankReason
}

// ApplyBounces fails or returns the orders. It gives back, sorted, those that wait for the check of a restore.
func (s *Service) ApplyBounces(
	ctx context.Context, tx pgx.Tx, report id.Statement, bounces map[id.Order]Bounce,
) (waiting []id.Order, err error) {
	source := "the bank's report " + report.String()
	apply := func(u *unitOfWork, o *Order) error {
		for _, input := range bounces[o.ID].inputs(o, source) {
			err := u.decide(ctx, o, input)
			if errors.Is(err, sm.ErrQuarantined) {
				waiting = append(waiting, o.ID)
			} else if err != nil {
				return err
			}
		}
		return nil
	}
	for set := range slices.Chunk(slices.Sorted(maps.Keys(bounces)), confirmedAtOnce) {
		if _, err := s.stepIn(ctx, tx, set, apply); err != nil {
			return nil, asProblem(err)
		}
	}
	return waiting, nil
}

func (b Bounce) inputs(o *Order, source string) []sm.Input {
	back := sm.BankConfirmed{
		Outcome: sm.Outcome{State: sm.PhaseReturned, Amount: o.ChannelAmount()}, Source: source,
		Vouched: true, Reason: b.Reason,
	}
	switch {
	case o.ReturnedAt != nil: // The statement was first, and may have given no reason.
		back.Outcome.Amount = o.CameBack()
		return []sm.Input{back}
	case b.Returned: // What comes back has gone out, whether or not a statement has shown that yet.
		out := sm.Outcome{State: sm.PhaseSucceeded, Amount: o.ChannelAmount()}
		return []sm.Input{sm.BankConfirmed{Outcome: out, Source: source}, back}
	}
	return []sm.Input{sm.BankRejected{Reason: b.Reason}}
}

// ShortReturnSubject is the subject of the break for what banks have kept of a payout that came back.
func ShortReturnSubject(payout id.Order) breaks.Subject {
	return breakSubject(&Order{ID: payout}, sm.ShortReturn)
}
