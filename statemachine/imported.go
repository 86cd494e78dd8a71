package statemachine

import (
	"fmt"
	"slices"
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

// Imported marks a payment that was paid and settled before its merchant moved to Payloom. The opening balances have
// its money, so only what happens to it after the import is booked.
type Imported struct {
	// OrderNo is the merchant's number by which its channel knows it, if it has one.
	OrderNo id.OrderNo `json:"order_no,omitempty"`
	// Refunded is what each payee had given back by then, in refunds and disputes.
	Refunded []Share `json:"refunded,omitempty"`
}

var takenBeforeImport = BreakReason{"taken_before_import", AmountsDiffer}

// IsImported reports whether the order is a payment from before the move to Payloom.
func (s State) IsImported() bool { return s.Payment != nil && s.Payment.Imported != nil }

// RefundedBeforeImport returns what each payee of an imported payment had given back already.
func (s State) RefundedBeforeImport() []Share {
	if !s.IsImported() {
		return nil
	}
	return s.Payment.Imported.Refunded
}

// PrecedesImport reports whether the order is an imported payment, and the moment is known to be before its import.
func (s State) PrecedesImport(moment time.Time) bool {
	return s.IsImported() && !moment.IsZero() && moment.Before(s.CreatedAt)
}

// Import returns a payment as it stands when it is imported: settled, with no step due.
func Import(payment State, imported Imported, paidAt, now time.Time) State {
	s := payment.clone()
	s.Status, s.Version, s.CreatedAt, s.UpdatedAt = Settled, 1, now, now
	s.Moved, s.BookedAt, s.SettledAt = s.Amount, &paidAt, &paidAt
	s.Payment = &PaymentDetails{Imported: &imported, Refunded: Total(imported.Refunded)}
	s.Route.Phase, s.Route.AnswerBy, s.Route.GiveUpAt = PhaseSucceeded, now, now
	return s
}

// withoutEarlierClaims leaves out the refunds and disputes that the opening balances have already. If they are more
// than the import said, nobody can tell whether those balances have the rest, so a person decides.
func (d *decision) withoutEarlierClaims(out Outcome) Outcome {
	if !d.IsImported() {
		return out
	}
	var taken int64
	out.OutsideRefunds = slices.DeleteFunc(slices.Clone(out.OutsideRefunds), func(refund RefundReport) bool {
		earlier := d.PrecedesImport(refund.MadeAt)
		if earlier && !refund.Returned {
			taken += d.inOwnCurrency(refund.Amount)
		}
		return earlier
	})
	out.Disputes = slices.DeleteFunc(slices.Clone(out.Disputes), func(dispute DisputeReport) bool {
		earlier := d.PrecedesImport(dispute.TakenAt)
		if earlier && dispute.Status != DisputeWon {
			lost := dispute.Amount.Currency.Of(dispute.Amount.Minor - dispute.PartWon)
			taken += max(d.inOwnCurrency(lost), d.inOwnCurrency(dispute.Converted))
		}
		return earlier
	})
	// A dispute may take what has been refunded already, but an import cannot state more than the whole.
	stated, found := Total(d.RefundedBeforeImport()), min(taken, d.Moved.Minor)
	if currency := d.Moved.Currency; found > stated {
		d.raise(takenBeforeImport, Figure{Amount: currency.Of(stated)}, Figure{Amount: currency.Of(found)}, fmt.Sprintf(
			"refunds and disputes took %s before the payment was imported with %s refunded: "+
				"if the opening balances still have the difference, take it from the payees with an adjustment",
			currency.Of(found), currency.Of(stated)))
	}
	return out
}

// inOwnCurrency counts an amount in another currency as nothing.
func (s State) inOwnCurrency(amount money.Money) int64 {
	if amount.Currency != s.Moved.Currency {
		return 0
	}
	return amount.Minor
}
