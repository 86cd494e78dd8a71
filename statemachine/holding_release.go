package statemachine

import "slices"

// What happens to the shares that settlement plans hold.
type (
	// PartsDue frees the pending and reserved parts of a payment's shares whose time has come.
	PartsDue struct{ Shares []Share }
	// LineWaived is the word of two operators that a payment's statement line will not come, and who bears that.
	LineWaived struct{}
)

// On the ledger.
type (
	// FreeDueParts has each of a payment's shares [Share.Freed].
	FreeDueParts struct{ effect }
	// FollowPayment has each of them [Share.Following] the payment.
	FollowPayment struct {
		effect
		LineWaived bool
	}
)

func (in PartsDue) applyTo(d *decision) error {
	if err := d.mayReleaseFunds(holdingEnded); err != nil {
		return err
	}
	if slices.ContainsFunc(in.Shares, func(share Share) bool { return share.Freed(d.now).Held < share.Held }) {
		d.emit(FreeDueParts{})
		d.announce("released")
	}
	return nil
}

func (LineWaived) applyTo(d *decision) error {
	d.emit(FollowPayment{LineWaived: true})
	d.announce("updated")
	return nil
}

// followPayment comes before the event of a change that may begin or end a payment's wait for its statement line.
func (d *decision) followPayment() {
	if d.Payment != nil && d.Credited() {
		d.emit(FollowPayment{})
	}
}
