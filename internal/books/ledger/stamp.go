package ledger

import (
	"time"

	"github.com/payloom/payloom/internal/base/wire"
)

// Each account has a clock that never goes back, whatever the processes' clocks do. It dates the account's entries,
// and the start and end of its orders' holds, so these fall in one order for good.
//
// A payout's hold has a moment of that clock to itself, its cut. All that came before the cut is earlier and all that
// comes after is later, so what the payout was for can be worked out at any time, with the same answer.

// PayoutPrefix begins the ID of a payout.
const PayoutPrefix = "out"

// clock returns the earliest time that the account's next entry or hold may have.
func (s *AccountState) clock() time.Time { return later(s.PostedAt, s.StampedAt) }

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// stamp dates the orders' holds that a change has placed or ended. They get the time of its entries, if it has any.
func (p *pendingChange) stamp() {
	var cut time.Time // A payout with a fee has two holds, on one account.
	for n := range p.result.Holds {
		hold := &p.result.Holds[n]
		if hold.Order == "" {
			continue
		}
		account := p.accounts[hold.From]
		moment := later(p.now, account.clock())
		switch {
		case hold.Status != wire.HoldStatusHeld:
			hold.endedAt, account.StampedAt = &moment, moment
		case hold.Order.Prefix() != PayoutPrefix:
			hold.CreatedAt, account.StampedAt = moment, moment
		default:
			if cut.IsZero() {
				cut = later(p.now, account.clock().Add(time.Microsecond))
			}
			hold.CreatedAt, hold.cutSequence = cut, new(account.Sequence)
			account.StampedAt = cut.Add(time.Microsecond)
		}
	}
}
