package statemachine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

// DisputeStatus is where a dispute stands. A report may be stale, so it only goes forward, in the order below.
type DisputeStatus string

// The statuses of a dispute.
const (
	DisputeOpen      DisputeStatus = "open"
	DisputeLost      DisputeStatus = "lost"
	DisputePartlyWon DisputeStatus = "partly_won"
	DisputeWon       DisputeStatus = "won"
)

// Valid reports whether it is one of those.
func (s DisputeStatus) Valid() bool {
	return s == DisputeOpen || s == DisputeLost || s == DisputePartlyWon || s == DisputeWon
}

// Dispute is money that a channel has taken back for a payer.
type Dispute struct {
	ID         id.Dispute
	ChannelRef string
	Amount     money.Money
	Converted  money.Money // the amount in the payment's currency, if that is another
	Reason     string

	Status     DisputeStatus
	Division           // what the payees bear, in the payment's currency
	InSuspense int64   // what no payee bears, in that currency too
	PartWon    int64   // what came back of Amount without ending it as won, and is in neither of the above
	PartsWon   []int64 // the steps in which that came
	ClosedAt   *time.Time

	EvidenceDueBy, EvidenceSubmittedAt *time.Time
}

// Uncovered reports whether some of it waits in suspense for a payee to bear it.
func (d Dispute) Uncovered() bool { return d.Status != DisputeWon && d.InSuspense > 0 }

// InPaymentCurrency returns what the payees and suspense bore when it opened.
func (d Dispute) InPaymentCurrency() money.Money { return cmp.Or(d.Converted, d.Amount) }

// borne returns what they bear after the parts that were won.
func (d Dispute) borne() int64 { return d.Total() + d.InSuspense }

// NoRateBreak is raised when no rate is known, and tells staff to make up the difference.
func (d Dispute) NoRateBreak() BreakReason {
	return BreakReason{"no_rate/" + d.ID.String(), AmountsDiffer}
}

func (d Dispute) uncoveredBreak() BreakReason {
	return BreakReason{"uncovered/" + d.ID.String(), AmountsDiffer}
}

func (in DisputeReported) applyTo(d *decision) error {
	report, dispute := in.Report, in.Dispute
	otherAmount := BreakReason{"other_amount/" + report.ChannelRef, AmountsDiffer}
	news, ask := dispute.followEvidence(report, in.Current, d.now)
	if ask {
		d.lookAgain()
	}
	if dispute.Status == "" {
		dispute.ChannelRef, dispute.Amount, dispute.Reason = report.ChannelRef, report.Amount, report.Reason
		if report.Amount.Currency != d.Moved.Currency {
			dispute.Converted = d.convertDispute(dispute, report.Converted, in.SettledAs)
			d.emit(ResolveBreak{Reason: otherAmount}) // The first release raised it, and did not book the dispute.
		}
		dispute = d.openDispute(dispute, in.Unclaimed)
	} else if news != "" {
		d.emit(StoreDispute{Event: news, Dispute: dispute})
	}
	if report.Amount != dispute.Amount {
		d.raise(otherAmount, Figure{Amount: dispute.Amount}, Figure{Amount: report.Amount}, fmt.Sprintf(
			"the channel now reports %s for %s, which was booked with %s", report.Amount, dispute.ID, dispute.Amount))
	}
	wonMore := report.Status == DisputeWon || report.Status == DisputePartlyWon && report.PartWon > dispute.PartWon
	if in.Adjusted && wonMore && dispute.Status != DisputeWon {
		d.raise(BreakReason{"adjusted/" + dispute.ID.String(), LedgerMismatch},
			Figure{Amount: dispute.Converted}, Figure{Amount: dispute.Amount}, fmt.Sprintf(
				"%s is given back as it was booked: reverse any adjustment that made up for its rate", dispute.ID))
	}
	switch {
	case dispute.Status == DisputeWon:
	case report.Status == DisputePartlyWon && report.Amount.Currency != dispute.Amount.Currency:
	case report.Status == DisputeWon || report.Status == DisputePartlyWon && report.PartWon >= dispute.Amount.Minor:
		d.winDispute(dispute)
	case report.Status == DisputePartlyWon && report.PartWon > dispute.PartWon:
		d.winPartOfDispute(dispute, report.PartWon-dispute.PartWon)
	case report.Status == DisputeLost && dispute.Status == DisputeOpen:
		dispute.Lose(d.now)
		d.emit(StoreDispute{Event: "lost", Dispute: dispute})
	}
	return nil
}

// convertDispute returns what a new dispute comes to in the payment's currency: what the channel says, or else its
// worth at the rate of the payment's settlement. With neither it counts as the whole payment, so that none of the
// disputed money can be refunded as well.
func (d *decision) convertDispute(dispute Dispute, byChannel, settledAs money.Money) money.Money {
	switch {
	case byChannel.Currency == d.Moved.Currency:
		return byChannel
	case settledAs.Currency == dispute.Amount.Currency && settledAs.Minor > 0:
		// What a move of the rate adds beyond the whole payment is no payee's to bear.
		worth := fraction(d.Moved, min(dispute.Amount.Minor, settledAs.Minor), settledAs.Minor)
		return worth.Currency.Of(max(worth.Minor, 1))
	}
	d.raise(dispute.NoRateBreak(), Figure{Amount: d.Moved}, Figure{Amount: dispute.Amount}, fmt.Sprintf(
		"no rate is known for the %s of %s, so it counts as the whole payment of %s: "+
			"if it is for less, an adjustment from conversion gives the payees the rest",
		dispute.Amount, dispute.ID, d.Moved))
	return d.Moved
}

// openDispute debits the payees pro rata with what they have left of the payment.
// What a refund has taken from them already is not taken again, but from suspense.
func (d *decision) openDispute(dispute Dispute, unclaimed Division) Dispute {
	owed := dispute.InPaymentCurrency()
	dispute.Status, dispute.Division = DisputeOpen, d.bearable(owed.Minor, unclaimed)
	dispute.InSuspense = owed.Minor - dispute.Total()
	d.emit(BookDispute{
		Dispute: dispute.ID, Entry: EntryDispute, Amount: dispute.Amount,
		Division: dispute.Division, InSuspense: dispute.InSuspense,
	})
	if dispute.Uncovered() {
		d.raise(dispute.uncoveredBreak(), Figure{Amount: owed}, Figure{Amount: owed.Currency.Of(dispute.Total())},
			fmt.Sprintf("%s takes more than the payees have left of the payment, so %s is in suspense",
				dispute.ID, owed.Currency.Of(dispute.InSuspense)))
	}
	d.countDispute(dispute, "opened", owed.Minor)
	return dispute
}

// bearable shares out as much of an amount as the payees have left of the payment.
func (d *decision) bearable(minor int64, unclaimed Division) Division {
	if !d.Credited() || unclaimed.Total() == 0 {
		return Division{}
	}
	return unclaimed.ProRata(d.Amount.Currency.Of(min(minor, unclaimed.Total())))
}

func (d *decision) winDispute(dispute Dispute) {
	rest := dispute.Amount.Currency.Of(dispute.Amount.Minor - dispute.PartWon)
	d.emit(BookDispute{
		Dispute: dispute.ID, Entry: EntryDisputeWon, Amount: rest,
		Division: dispute.Division, InSuspense: dispute.InSuspense,
	})
	dispute.Status, dispute.ClosedAt = DisputeWon, new(d.now)
	d.countDispute(dispute, "won", -dispute.borne())
	d.emit(ResolveBreak{Reason: dispute.NoRateBreak()})
	d.emit(ResolveBreak{Reason: dispute.uncoveredBreak()})
	d.emit(LiftClaims{})
}

// winPartOfDispute repays suspense first, since the usual part to win is the one that had been refunded before.
func (d *decision) winPartOfDispute(dispute Dispute, won int64) {
	// What is still lost is converted, and not the part, so that rounding does not add up over the parts.
	whole, lost := dispute.Amount, dispute.Amount.Minor-dispute.PartWon-won
	back := dispute.borne() - fraction(dispute.InPaymentCurrency(), lost, whole.Minor).Minor
	part := BookDispute{
		Dispute: dispute.ID, Entry: EntryDisputeWon, Amount: whole.Currency.Of(won),
		InSuspense: min(back, dispute.InSuspense),
	}
	if back > part.InSuspense {
		part.Division = dispute.ProRata(d.Moved.Currency.Of(back - part.InSuspense))
	}
	d.emit(part)
	dispute.Division = dispute.Without(d.Moved.Currency, part.Division)
	dispute.InSuspense -= part.InSuspense
	dispute.PartWon, dispute.PartsWon = dispute.PartWon+won, append(slices.Clip(dispute.PartsWon), won)
	dispute.Status, dispute.ClosedAt = DisputePartlyWon, new(d.now)
	d.countDispute(dispute, string(DisputePartlyWon), -back)
	if !dispute.Uncovered() {
		d.emit(ResolveBreak{Reason: dispute.uncoveredBreak()})
	}
	d.emit(LiftClaims{})
}

func (d *decision) countDispute(dispute Dispute, event string, minor int64) {
	d.emit(StoreDispute{Event: event, Dispute: dispute})
	d.Payment.Disputed += minor
	d.announce("updated")
}

// The dispute moves from suspense to the payees, as far as they can bear it.
func (in ClaimsLifted) applyTo(d *decision) error {
	dispute := in.Dispute
	if !dispute.Uncovered() {
		return nil
	}
	more := d.bearable(dispute.InSuspense, in.Unclaimed)
	if more.Total() == 0 {
		return nil
	}
	d.emit(BookDispute{Dispute: dispute.ID, Entry: EntryDisputeMoved, Division: more})
	dispute.Division, dispute.InSuspense = dispute.Plus(more), dispute.InSuspense-more.Total()
	d.emit(StoreDispute{Event: "updated", Dispute: dispute})
	if !dispute.Uncovered() {
		d.emit(ResolveBreak{Reason: dispute.uncoveredBreak()})
	}
	return nil
}
