package statemachine

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

const (
	oneDay       = 24 * time.Hour
	wholeShare   = 100
	reservedPart = 10
)

// sale is a paid payment with one share under a plan. It keeps its own account of what the payee may have of it.
type sale struct {
	order State
	share Share
	now   time.Time
	story string

	onPaid   bool
	left     int64     // of the share, after refunds and fees
	waived   bool      // its line has been written off
	provenAt time.Time // from when its delay counts, or zero
}

func newSale(onPaid, escrowed bool) sale {
	s := sale{now: noon, onPaid: onPaid, story: fmt.Sprintf("on paid: %t, in escrow: %t", onPaid, escrowed)}
	s.order = State{
		Kind: Payment, Status: Paid, Amount: money.Currency("USD").Of(wholeShare), BookedAt: new(noon),
		Route: &Route{Channel: "first"}, Payment: &PaymentDetails{},
	}
	if escrowed {
		s.order.Payment.Escrowed = []id.Account{"seller"}
	}
	terms := Holding{
		Plan: "plan", OnPaid: onPaid, DelayDays: 2, Reserve: reservedPart, ReserveUntil: noon.Add(3 * oneDay),
	}
	s.share = Share{Account: "seller", Minor: wholeShare, Escrowed: escrowed}.Under(terms).Following(s.order, s.delay)
	s.share, s.left = s.share.Changed(wholeShare), wholeShare
	s.noteProof()
	return s
}

func (s *sale) delay(days int) time.Time { return s.now.Add(time.Duration(days) * oneDay) }

func (s *sale) noteProof() {
	s.waived = s.waived && s.order.SettledAt == nil
	if !s.onPaid && !s.waived && s.order.SettledAt == nil && s.order.Status != Refunded {
		s.provenAt = time.Time{}
	} else if s.provenAt.IsZero() {
		s.provenAt = s.now
	}
}

func (s *sale) decide(t *testing.T, input Input) {
	after, effects, err := Decide(s.order, input, s.now)
	if s.order.Conditions.Restoring {
		require.ErrorIs(t, err, ErrRestoring, s.story)
		return
	}
	require.NoError(t, err, s.story)
	s.order = after
	for _, effect := range effects {
		switch e := effect.(type) {
		case FreeEscrow:
			s.share = s.share.OutOfEscrow(s.now)
		case FreeDueParts:
			s.share = s.share.Freed(s.now)
		case FollowPayment:
			s.share.Holding.LineWaived = s.share.Holding.LineWaived || e.LineWaived
			s.share = s.share.Following(s.order, s.delay)
		}
	}
}

// take has a fee or a refund take from the share, or give back to it. The held parts give first.
func (s *sale) take(t *testing.T, minor int64) {
	before := s.share.Held
	s.share, s.left = s.share.Changed(-minor), s.left-minor
	if minor > 0 && s.left+minor <= wholeShare {
		require.Equal(t, max(0, before-minor), s.share.Held, s.story)
	}
}

func (s *sale) events(t *testing.T) map[string]func(*sale) {
	events := map[string]func(*sale){
		"a day passes":       func(s *sale) { s.now = s.now.Add(oneDay) },
		"its line comes":     func(s *sale) { s.decide(t, LineMatched{}) },
		"it is taken back":   func(s *sale) { s.decide(t, LineTakenBack{}) },
		"it is written off":  func(s *sale) { s.waived = true; s.decide(t, LineWaived{}) },
		"escrow is released": func(s *sale) { s.decide(t, ReleaseRequested{}) },
		"the chore runs":     func(s *sale) { s.decide(t, PartsDue{Shares: []Share{s.share}}) },
		"the chore runs during a restore": func(s *sale) {
			s.order.Conditions.Restoring = true
			s.decide(t, PartsDue{Shares: []Share{s.share}})
			s.order.Conditions.Restoring = false
		},
	}
	refunded := s.order.Payment.Refunded
	for _, minor := range []int64{50, -50} {
		if after := refunded + minor; after >= 0 && after <= wholeShare {
			events[fmt.Sprint("a refund of ", minor)] = func(s *sale) {
				s.take(t, minor)
				s.decide(t, RefundCounted{Minor: minor})
			}
		}
	}
	for _, minor := range []int64{4, -4} {
		if fee := wholeShare - refunded - s.left + minor; fee >= -4 && fee <= 4 {
			events[fmt.Sprint("a fee of ", minor)] = func(s *sale) { s.take(t, minor) }
		}
	}
	return events
}

func (s sale) check(t *testing.T) {
	parts, left := s.share.Parts(), min(max(s.left, 0), wholeShare)
	pending, reserved := parts[0].Minor, parts[1].Minor
	require.True(t, pending >= 0 && reserved >= 0 && reserved <= reservedPart && pending+reserved <= left,
		"%d is pending and %d reserved of %d after %s", pending, reserved, left, s.story)
	if s.order.InEscrow() || s.provenAt.IsZero() || s.now.Before(s.provenAt.Add(2*oneDay)) {
		require.Equal(t, left, pending+reserved, "money was freed early after %s", s.story)
	} else if s.now.Before(noon.Add(3*oneDay)) && s.left >= wholeShare {
		require.EqualValues(t, reservedPart, reserved, "the reserve was freed early after %s", s.story)
	}

	s.decide(t, LineMatched{})
	s.decide(t, ReleaseRequested{})
	s.now = s.now.Add(3 * oneDay)
	s.decide(t, PartsDue{Shares: []Share{s.share}})
	require.Zero(t, s.share.Held, "money is held for ever after %s", s.story)
}

func TestEverySequenceOfEventsHoldsAShareAsItsPlanSays(t *testing.T) {
	t.Parallel()
	level := []sale{newSale(false, false), newSale(false, true), newSale(true, false), newSale(true, true)}
	seen := map[string]bool{}
	for range *depth {
		var next []sale
		for _, from := range level {
			for name, happen := range from.events(t) {
				s := from
				s.story += ", " + name
				happen(&s)
				s.noteProof()
				key := fmt.Sprint(s.share, s.now.Unix(), s.provenAt.Unix(), s.left, s.waived, s.order.Status,
					s.order.SettledAt == nil, s.order.Payment.Refunded)
				if !seen[key] {
					s.check(t)
					seen[key], next = true, append(next, s)
				}
			}
		}
		level = next
	}
	t.Logf("%d states", len(seen))
}
