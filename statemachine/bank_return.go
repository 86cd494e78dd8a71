package statemachine

import (
	"fmt"

	"github.com/payloom/payloom/internal/base/money"
)

// BankReason is why a bank has rejected a transfer or sent it back.
type BankReason struct {
	Code    string // of ISO 20022 or NACHA
	Meaning string
}

func (r BankReason) String() string {
	switch {
	case r.Code == "":
		return "no reason was given"
	case r.Meaning == "":
		return r.Code
	}
	return fmt.Sprintf("%s (%s)", r.Meaning, r.Code)
}

// BankRejected is a bank's report that it will not pay a refund or payout of a file.
type BankRejected struct{ Reason BankReason }

// One that the bank has debited stays as it is, until the credit returns it.
func (in BankRejected) applyTo(d *decision) error {
	if !d.Outgoing() || d.Status != Paying || d.Route == nil {
		return nil
	}
	d.Route.Phase, d.BankReason = PhaseFailed, in.Reason.Code
	return d.fail(refusal, ChannelDeclined, "the bank rejected it: "+in.Reason.String())
}

// ShortReturn is the break for what banks have kept of a payout on its way back.
var ShortReturn = BreakReason{"returned_short", AmountsDiffer}

// IsShortReturn reports whether a credit of less than a payout, which has its number, is its return. The payee knows
// that number too, so less than half counts only if the bank or staff vouch for it.
func (s State) IsShortReturn(credit money.Money, vouched bool) bool {
	return s.Kind == Payout && credit.Currency == s.Amount.Currency &&
		0 < credit.Minor && credit.Minor < s.Amount.Minor && (vouched || 2*credit.Minor >= s.Amount.Minor)
}

// CameBack returns what the order's return has brought, or would bring if it were whole.
func (s State) CameBack() money.Money { return s.Moved.Currency.Of(s.Moved.Minor - s.ReturnedShort) }

// fits reports whether the line can be a refund's or payout's own. The bank's charge for it may quote its number too.
func (in BankConfirmed) fits(order State) bool {
	out := in.Outcome
	return out.Amount == order.ChannelAmount() || out.State == PhaseReturned && order.IsShortReturn(out.Amount, in.Vouched)
}

// returnByBank gives the order's accounts what has come back, and no more.
func (d *decision) returnByBank(in BankConfirmed) {
	if d.BookedAt == nil {
		return
	}
	back := in.Outcome.Amount
	if d.ReturnedAt != nil {
		if d.BankReason == "" && in.Reason.Code != "" && back == d.CameBack() {
			d.explainReturn(in.Reason)
			d.announce("updated")
		}
		return
	}
	d.ReturnedShort = d.Moved.Minor - back.Minor
	d.explainReturn(in.Reason)
	by := source{name: in.Source, current: true}
	if in.Reason.Code != "" {
		by.name += ": " + in.Reason.String()
	}
	d.applyReturn(by)
	d.emit(ResolveBreak{Reason: wentOutAnyway})
	if d.ReturnedShort == 0 {
		return
	}
	detail := fmt.Sprintf("the payout came back %s short: write_off makes its account whole, and accept leaves the "+
		"loss there or with the account that you name", back.Currency.Of(d.ReturnedShort))
	if !in.Vouched {
		detail += ". The bank does not call the credit a return, so check that the payee did not send it"
	}
	d.raise(ShortReturn, Figure{Amount: d.Amount}, Figure{Amount: back}, detail)
}

func (d *decision) explainReturn(reason BankReason) {
	if reason.Code == "" {
		return
	}
	d.BankReason = reason.Code
	if d.FailureCode == "" {
		d.FailureDetail = "the bank returned it: " + reason.String()
	}
}
