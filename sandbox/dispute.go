package sandbox

import (
	"crypto/rand"
	"time"
)

type disputeStatus string

const (
	disputeOpen disputeStatus = "open"
	disputeWon  disputeStatus = "won"
	disputeLost disputeStatus = "lost"
)

// dispute is a payer's claim on a payment. The money leaves when it opens, and comes back only if it is won.
type dispute struct {
	ChannelRef    channelRef    `json:"channel_ref"`
	Status        disputeStatus `json:"status"`
	Amount        minorUnits    `json:"amount"`
	EvidenceDueBy time.Time     `json:"evidence_due_by,omitzero"`
	// EvidenceKey is the key of the response that brought the evidence, if any has come.
	EvidenceKey string `json:"evidence_key,omitempty"`
}

// disputed returns what an open or lost dispute has taken of a payment.
func (o *order) disputed() minorUnits {
	if o.Dispute == nil || o.Dispute.Status == disputeWon {
		return 0
	}
	return o.Dispute.Amount
}

// disputeView is a dispute as its payment's view shows it.
type disputeView struct {
	ChannelRef        channelRef    `json:"channel_ref"`
	Status            disputeStatus `json:"status"`
	Amount            decimalText   `json:"amount"`
	EvidenceDueBy     time.Time     `json:"evidence_due_by,omitzero"`
	EvidenceSubmitted bool          `json:"evidence_submitted,omitempty"`
}

func (d *dispute) view(currency currencyCode) *disputeView {
	if d == nil {
		return nil
	}
	view := &disputeView{
		ChannelRef: d.ChannelRef, Status: d.Status, Amount: currency.format(d.Amount),
		EvidenceSubmitted: d.EvidenceKey != "",
	}
	if d.Status == disputeOpen {
		view.EvidenceDueBy = d.EvidenceDueBy
	}
	return view
}

// disputeRequest is the body of the dispute call, which may be left out.
type disputeRequest struct {
	Amount        *decimalText `json:"amount"`
	EvidenceDueBy time.Time    `json:"evidence_due_by"`
}

// amountOf returns how much of the payment is claimed. Refunds do not lessen it, as the payer's bank knows of none.
func (r disputeRequest) amountOf(payment *order) (minorUnits, error) {
	if r.Amount == nil {
		return payment.Amount, nil
	}
	amount, err := payment.Currency.parse(*r.Amount)
	if err == nil && amount > payment.Amount {
		return 0, disputeExceedsPayment(payment.Currency.format(payment.Amount))
	}
	return amount, err
}

// dispute opens a payment's one dispute. Asking again while it is open changes nothing.
func (p *Provider) dispute(no orderNo, request disputeRequest) (*order, error) {
	return p.store.updateOrder(no, func(t *txn, o *order) error {
		amount, err := request.amountOf(o)
		switch {
		case o.Type != typePayment:
			return invalidState("only a payment can be disputed")
		case o.Status != statusSucceeded:
			return wrongStatus(o.Status)
		case err != nil:
			return err
		case request.EvidenceDueBy.UTC().Year() < 1 || request.EvidenceDueBy.UTC().Year() > maxYear:
			return invalidRequest("evidence_due_by is out of range")
		case o.Dispute == nil:
			return p.openDispute(t, o, amount, request.EvidenceDueBy)
		case o.Dispute.Status == disputeOpen && o.Dispute.Amount == amount:
			return nil
		}
		return invalidState("the payment already has a dispute, which is " + string(o.Dispute.Status))
	})
}

// ruling returns the operation that ends an open dispute with the verdict. Giving it again changes nothing.
func (p *Provider) ruling(verdict disputeStatus) func(orderNo) (*order, error) {
	return func(no orderNo) (*order, error) {
		return p.store.updateOrder(no, func(t *txn, o *order) error {
			switch {
			case o.Dispute == nil:
				return invalidState("the order has no dispute")
			case o.Dispute.Status == verdict:
				return nil
			case o.Dispute.Status != disputeOpen:
				return invalidState("the dispute is " + string(o.Dispute.Status))
			}
			return p.moveDispute(t, o, verdict)
		})
	}
}

// openDispute allows the usual time for evidence if dueBy is zero.
func (p *Provider) openDispute(t *txn, payment *order, amount minorUnits, dueBy time.Time) error {
	if dueBy.IsZero() {
		dueBy = t.now.Add(evidenceWindow).Truncate(time.Second)
	}
	payment.Dispute = &dispute{
		ChannelRef: channelRef("sbxdsp_" + rand.Text()), Amount: amount, EvidenceDueBy: dueBy.UTC(),
	}
	if payment.script().verdict != "" {
		if err := p.owe(t, payment, stepEndDispute); err != nil {
			return err
		}
	}
	if p.cfg.Clock != nil {
		deadline := action{Step: stepMissDeadline, OrderNo: payment.No}
		if _, err := p.actions.add(t, dueBy.Sub(t.now), deadline); err != nil {
			return err
		}
	}
	return p.moveDispute(t, payment, disputeOpen)
}

// moveDispute is the one way to change a dispute's status. With it go the statement line and the callback.
func (p *Provider) moveDispute(t *txn, payment *order, to disputeStatus) error {
	payment.Dispute.Status = to
	if l, moved := disputeLineFor(payment, p.cfg.Now()); moved {
		if err := t.addLine(l); err != nil {
			return err
		}
	}
	if err := t.save(payment); err != nil {
		return err
	}
	return p.callBack(t, payment)
}
