package orders

import (
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

// view is an order with what it takes to show it.
type view struct {
	*Order
	links wire.Links
}

func (v view) Key() id.Order { return v.ID }

func (v view) Wire() wire.Order {
	o := v.Order
	route, payment := wire.OrZero(o.Route), wire.OrZero(o.Payment)
	reply := wire.Order{
		ID: o.ID, Kind: o.Kind, OrderNo: o.Number(), Status: o.Status, Version: o.Version,
		Amount: o.Amount.Decimal(), Currency: o.Amount.Currency, From: o.From, To: o.To,
		Payment: wire.OrZero(o.Refund).Payment, DuplicateOf: payment.DuplicateOf, Imported: o.IsImported(),
		Channel: o.Channel(), Method: o.Method, ChannelRef: route.Ref, NextAction: route.NextAction,
		FailureCode: wire.Nullable(string(o.FailureCode)), FailureDetail: o.FailureDetail, Attention: o.Attention,
		Review: wire.Nullable(o.Review), Challenge: wire.Nullable(o.Challenge),
		ExpiresAt: wire.Nullable(payment.ExpiresAt), ExecuteAt: wire.OrZero(o.Transfer).ExecuteAt,
		PaidAt: o.BookedAt, SettledAt: o.SettledAt,
		Reference: o.Reference, Description: o.Description, Metadata: o.Metadata, BusinessLine: o.BusinessLine,
		Escrow: o.Escrow, ReleaseAt: payment.ReleaseAt, ShortfallFrom: o.ShortfallFrom, Destination: o.MaskedPayee,
		Payee: o.PayeeID, PayoutRun: o.PayoutRun,
		Owner: o.Owner, PaymentMethod: o.PaymentMethod, RetryAdvice: wire.RetryAdvice(o.Advice), Checkout: o.Checkout,
		WorkflowURL: v.links.Runs(o.ID), CreatedAt: o.CreatedAt, UpdatedAt: o.UpdatedAt,
	}
	for _, share := range o.Shares {
		split := splitOf(share, o.Amount.Currency)
		switch {
		case share.FeeTo != "":
			reply.PlatformFee = &wire.PlatformFee{To: share.FeeTo, Amount: split.Amount}
		case o.Kind == sm.Payment || o.Kind == sm.Refund:
			o.showHeld(&split, share)
			reply.Splits = append(reply.Splits, split)
		}
	}
	o.showSources(&reply)
	reply.PlanFees = showPlanFees(o.PlanFees, o.Amount.Currency)
	if o.Kind == sm.Payment {
		o.showCapture(&reply)
		reply.PlatformFee = platformFeeOf(o)
		reply.AmountRefunded = o.Moved.Currency.Of(payment.Refunded).Decimal()
		reply.AmountDisputed = o.Moved.Currency.Of(payment.Disputed).Decimal()
	}
	if reply.BankReason = o.BankReason; o.ReturnedAt != nil {
		reply.AmountReturned = o.CameBack().Decimal()
	}
	if o.Awaiting() != "" {
		reply.DecideBy = new(o.DueAt)
	}
	if o.Fee != nil {
		reply.Fee, reply.FeeCurrency = new(o.FeeCurrency.Of(*o.Fee).Decimal()), o.FeeCurrency
	}
	return reply
}

func splitOf(s sm.Share, currency money.Currency) wire.Split {
	return wire.Split{To: s.Account, Amount: currency.Of(s.Minor).Decimal()}
}
