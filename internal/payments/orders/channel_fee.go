package orders

import (
	"context"
	"slices"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	sm "github.com/payloom/payloom/statemachine"
)

// Charge is the fee on the statement line that settles an order, with what that line gave for the order before it.
// Both are in the currency that the channel settles in.
type Charge struct{ Fee, Settled money.Money }

// PassesChannelFee reports whether any payee of a payment bears a part of its channel's fee.
func (o *Order) PassesChannelFee() bool {
	return o.Kind == sm.Payment && o.Credited() &&
		slices.ContainsFunc(o.PlanFees, func(fee sm.PlanFee) bool { return fee.PassesChannelFee })
}

// followCharge has a payment's payees bear the fee of the line that settles it, or nothing if that is taken back with
// no other in its place.
func (u *unitOfWork) followCharge(ctx context.Context, match Match, hasLine bool) error {
	charged, withoutLine := match.Charge != Charge{}, match.TakenBack && !hasLine
	if !charged && !withoutLine {
		return nil
	}
	return u.passChannelFee(ctx, match.Order, match.Charge)
}

// passEarlierCharge serves a payment whose line was booked while its money was still in suspense.
func (u *unitOfWork) passEarlierCharge(ctx context.Context, payment *Order) error {
	if payment.SettledAt == nil || !payment.PassesChannelFee() {
		return nil
	}
	settled, err := settledAs(ctx, u.tx, payment)
	if err != nil {
		return err
	}
	return u.passChannelFee(ctx, payment, Charge{payment.FeeCurrency.Of(wire.OrZero(payment.Fee)), settled})
}

// passChannelFee posts the difference between what the payees are to bear of a charge and what they have borne.
// The channel has kept its fee already, so this is forced.
func (u *unitOfWork) passChannelFee(ctx context.Context, payment *Order, charge Charge) error {
	if !payment.PassesChannelFee() {
		return nil
	}
	currency := payment.Amount.Currency
	fees := payment.division().PassChannelFee(sm.FeeAtRate(charge.Fee, payment.Moved, charge.Settled))
	var postings []ledger.Posting
	toPayees := payeeChanges{}
	for n, fee := range fees {
		more := fee.ChannelFee - payment.PlanFees[n].ChannelFee
		switch {
		case more > 0:
			postings = append(postings, ledger.Posting{From: fee.Payee, To: fee.To, Amount: currency.Of(more)})
		case more < 0:
			postings = append(postings, ledger.Posting{From: fee.To, To: fee.Payee, Amount: currency.Of(-more)})
		}
		toPayees[fee.Payee] -= more
		// A settlement plan counts all that its account gets of a payment. Escrow holds no more than the share.
		if slices.ContainsFunc(payment.Shares, func(s sm.Share) bool { return s.Account == fee.To && s.HasPlan() }) {
			toPayees[fee.To] += more
		}
	}
	if len(postings) == 0 {
		return nil
	}
	accounts, err := u.channelAccounts(ctx, payment, currency)
	if err != nil {
		return err
	}
	payment.PlanFees = fees
	return u.force(ctx, payment, payment.change(wire.TransactionTypeChannelFee, postings), toPayees, accounts)
}
