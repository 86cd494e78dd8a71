package statemachine

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

func (s State) isOpen() bool { return IsOpen(s.Status) }

func sumOf(refunds []State, counts func(State) bool) (minor int64) {
	for _, refund := range refunds {
		if counts(refund) {
			minor += refund.Amount.Minor
		}
	}
	return minor
}

func findDisputes(disputes []Dispute) (all []finding) {
	for _, d := range disputes {
		switch d.Status {
		case DisputeOpen:
			all = append(all, found(Bad, "Disputed", "An open dispute has taken %s back until it is decided.", d.Amount))
		case DisputeLost:
			all = append(all, found(Bad, "Dispute lost", "A dispute is lost, and the payer keeps %s.", d.Amount))
		case DisputePartlyWon:
			all = append(all, found(Bad, "Dispute partly lost", "A dispute of %s is partly won, and the payer keeps %s.",
				d.Amount, d.Amount.Currency.Of(d.Amount.Minor-d.PartWon)))
		case DisputeWon:
			all = append(all, found(Good, "", "A dispute of %s is won, and that money is back.", d.Amount))
		}
	}
	return all
}

// findRefunds tells a payment's refunds by their sums, so that its headline stays short however many it has.
func (s State) findRefunds(refunds []State) (all []finding) {
	if s.Payment == nil {
		return nil
	}
	tell := func(minor int64, tone Tone, flag, format string) {
		if minor > 0 {
			all = append(all, found(tone, flag, format, s.Moved.Currency.Of(minor)))
		}
	}
	whole := s.Moved.Minor
	if s.Credited() {
		whole = s.Amount.Minor // With what its sources gave.
	}
	switch refunded := s.Payment.Refunded; {
	case refunded < whole:
		tell(refunded, Good, "Partly refunded", "Of that, %s has been refunded.")
	case s.Status == Refunded:
		tell(refunded, Neutral, "", "It has been refunded in full, with %s.")
	default:
		tell(refunded, Neutral, "Refunded", "It has been refunded in full, with %s.")
	}
	tell(sumOf(refunds, func(r State) bool { return r.isOpen() && r.Attention != nil }),
		Bad, "Refund stuck", "The refund of %s is stuck, and needs a person.")
	tell(sumOf(refunds, func(r State) bool { return r.isOpen() && r.Attention == nil }),
		Waiting, "Refund under way", "The refund of %s is not confirmed yet.")
	if s.Payment.Refunded >= whole {
		return all
	}
	bounced, failed := missedRefunds(refunds)
	tell(bounced, Bad, "Refund bounced", "The refund of %s came back, so the payer does not have it.")
	tell(failed, Bad, "Refund failed", "The refund of %s failed, so the payer does not have it.")
	return all
}

// missedRefunds sums the refunds that came back and those that failed. It leaves out one that later refunds make up
// for, which then speak for it. Each of those counts once.
func missedRefunds(refunds []State) (bounced, failed int64) {
	refunds = slices.SortedStableFunc(slices.Values(refunds),
		func(a, b State) int { return a.CreatedAt.Compare(b.CreatedAt) })
	counted := make([]int64, len(refunds))
	madeUp := func(minor int64, ended time.Time) bool {
		then := slices.Clone(counted)
		for n, later := range refunds {
			if later.CreatedAt.After(ended) && later.Status != Canceled {
				part := min(minor, later.Amount.Minor-then[n])
				then[n], minor = then[n]+part, minor-part
			}
		}
		if minor == 0 {
			counted = then
		}
		return minor == 0
	}
	for _, r := range refunds {
		switch {
		case r.ReturnedAt != nil && !madeUp(r.CameBack().Minor, *r.ReturnedAt):
			bounced += r.CameBack().Minor
		case r.Status == Failed && r.BookedAt == nil && !madeUp(r.Amount.Minor, r.UpdatedAt):
			failed += r.Amount.Minor
		}
	}
	return bounced, failed
}

func findDuplicates(duplicates []State) (all []finding) {
	for _, d := range duplicates {
		switch {
		case d.BookedAt == nil:
		case d.Payment.Refunded >= d.Moved.Minor:
			all = append(all, found(Good, "", "The payer also paid %s at %s, and has been refunded that.",
				d.Moved, d.Route.Channel))
		default:
			all = append(all, found(Bad, "Paid twice", "The payer also paid %s at %s, and has not been refunded that yet.",
				d.Moved, d.Route.Channel))
		}
	}
	return all
}

// findDiverted tells of money that was meant for an account which could not take it. Its break says whether staff
// have moved it on.
func (s State) findDiverted(inSuspense int64) []finding {
	if inSuspense <= 0 || s.Kind == Payment && !s.Credited() {
		return nil
	}
	return []finding{found(Neutral, "Went to suspense", "Its postings put %s into suspense.",
		cmp.Or(s.Moved.Currency, s.Amount.Currency).Of(inSuspense))}
}

func findBreaks(kinds []BreakKind) (all []finding) {
	for _, kind := range slices.Compact(slices.Sorted(slices.Values(kinds))) {
		tone := Waiting
		if kind == StatusMismatch || kind == AmountsDiffer || kind == LedgerMismatch {
			tone = Bad
		}
		all = append(all, found(tone, "Open break", "It has an open break: %s.",
			strings.ReplaceAll(string(kind), "_", " ")))
	}
	return all
}
