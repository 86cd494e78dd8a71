package console

import (
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
)

// A page offers one of these forms only if its proposal would be taken, so it asks what the proposal asks.

// offered tells a refusal, which only hides a form, from a failure.
func offered(err error) (bool, error) {
	if problem.From(err) != nil {
		return false, nil
	}
	return err == nil, err
}

// Reversible reports whether a transaction can be undone.
func (v *visit) Reversible(transaction id.Transaction) (bool, error) {
	_, err := v.console.Ledger.CheckReversal(v.ctx, v.Actor, transaction)
	return offered(err)
}

// Endable reports whether a hold can be captured or released.
func (v *visit) Endable(hold id.Hold) (bool, error) {
	_, err := v.console.Ledger.CheckHoldRelease(v.ctx, v.Actor, hold)
	return offered(err)
}

// Capturable returns what can be captured of an order, or nil.
func (v *visit) Capturable(order wire.Order) (*money.Money, error) {
	if order.AuthorizedAt == nil {
		return nil, nil
	}
	_, authorized, err := v.console.Orders.CheckCapture(v.ctx, v.Actor, order.ID, wire.PaymentCapture{})
	if open, err := offered(err); !open {
		return nil, err
	}
	return &authorized, nil
}

// Releasable returns the shares of an order that are in escrow, and all of them as one more choice.
func (v *visit) Releasable(order wire.Order) (choices []choice, err error) {
	if !order.Escrow {
		return nil, nil
	}
	shares, err := v.console.Orders.CheckRelease(v.ctx, v.Actor, order.ID, wire.EscrowRelease{})
	if open, err := offered(err); !open {
		return nil, err
	}
	for _, share := range shares {
		payee, err := v.Named(share.Payee.String())
		if err != nil {
			return nil, err
		}
		held := amount(share.Amount.Decimal(), share.Amount.Currency)
		choices = append(choices, choice{payee.ID, held + " of " + payee.Text})
	}
	if len(choices) > 1 {
		choices = append(choices, choice{"", "Every payee's"})
	}
	return choices, nil
}

// Pending returns the waiting proposals that name an object.
func (v *visit) Pending(object string) ([]wire.Approval, error) {
	return v.console.pendingFor(v, object)
}

// statedAmount refuses an empty amount. That would mean all, which is too much to mean by accident.
func (v *visit) statedAmount() (wire.Decimal, error) {
	if v.text("amount") == "" {
		return "", problem.Invalid("amount", "is required")
	}
	return wire.Decimal(v.text("amount")), nil
}

func proposeReversal(v *visit) (outcome, error) {
	return propose(v, wire.ApprovalKindReversal, wire.ProposedReversal{Transaction: id.Transaction(v.subject())})
}

func proposeHoldCapture(v *visit) (outcome, error) {
	stated, err := v.statedAmount()
	if err != nil {
		return outcome{}, err
	}
	return propose(v, wire.ApprovalKindHoldCapture,
		wire.ProposedHoldCapture{Hold: id.Hold(v.subject()), Amount: stated})
}

func proposeHoldRelease(v *visit) (outcome, error) {
	return propose(v, wire.ApprovalKindHoldRelease, wire.ProposedHoldRelease{Hold: id.Hold(v.subject())})
}

func proposePaymentCapture(v *visit) (outcome, error) {
	stated, err := v.statedAmount()
	if err != nil {
		return outcome{}, err
	}
	return propose(v, wire.ApprovalKindPaymentCapture,
		wire.ProposedPaymentCapture{Payment: id.Order(v.subject()), Amount: stated})
}

func proposeEscrowRelease(v *visit) (outcome, error) {
	return propose(v, wire.ApprovalKindEscrowRelease,
		wire.ProposedEscrowRelease{Payment: id.Order(v.subject()), To: id.Account(v.text("to"))})
}
