package orders

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/idempotency"
	sm "github.com/payloom/payloom/statemachine"
)

// AcceptRefund stores a refund. It holds the payment's lock while it looks at what is left,
// so open and finished refunds together never exceed the payment.
func (s *Service) AcceptRefund(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewRefund,
) (Ticket, error) {
	refund, err := readRefund(actor, once, request)
	if err != nil {
		return Ticket{}, err
	}
	return s.accept(ctx, refund)
}

// CheckRefund returns what a refund would now give back, or what would refuse it. It stores nothing.
func (s *Service) CheckRefund(ctx context.Context, actor access.Actor, request wire.NewRefund) (money.Money, error) {
	refund, err := readRefund(actor, nil, request)
	if err != nil {
		return money.Money{}, err
	}
	err = s.db.InTx(ctx, func(tx pgx.Tx) error {
		in, err := s.beginIntake(ctx, tx, []application{refund})
		if err != nil {
			return err
		}
		return refund.complete(ctx, in, &refund.asked)
	})
	return refund.asked.Amount, err
}

func readRefund(actor access.Actor, once *idempotency.Request, request wire.NewRefund) (application, error) {
	var in validate.Checker
	in.ID("payment", request.Payment)
	refund := newOrder(actor, sm.Refund)
	refund.Refund = &sm.RefundDetails{Payment: request.Payment}
	var lender []party
	if refund.ShortfallFrom = request.ShortfallFrom; refund.ShortfallFrom != "" {
		in.ID("shortfall_from", refund.ShortfallFrom)
		lender = []party{{"shortfall_from", refund.ShortfallFrom, ledger.Source}}
	}
	refund.ChannelOptions = in.Pairs("channel_options", request.ChannelOptions)
	refund.Notes = in.Notes(request.Reference, request.Description, request.Metadata)
	complete := func(ctx context.Context, in *intake, o *Order) error {
		if err := in.shareOut(request, o); err != nil {
			return err
		}
		if err := in.checkLender(actor, o, lender); err != nil {
			return err
		}
		destination, err := in.addressRefund(ctx, o)
		if err != nil {
			return err
		}
		return in.route(o, destination)
	}
	return application{actor, once, refund, lender, complete}, in.Err()
}

// shareOut takes the refund from what is left of its payment.
func (in *intake) shareOut(request wire.NewRefund, o *Order) error {
	payment := in.payments[request.Payment]
	if payment == nil || payment.Tenant != o.Tenant {
		return problem.Blame(problem.Missing(string(sm.Payment), request.Payment), "payment")
	}
	asked, err := readRefundAmount(request, payment.Amount.Currency)
	if err != nil {
		return err
	}
	if !payment.Credited() {
		return problem.New(problem.InvalidState, "the payment is %s, so there is nothing to refund",
			payment.Status).At("payment")
	}
	left := leftOf(payment, in.claimed[payment.ID])
	o.payment = payment
	o.Route, o.To = routeTo(payment.Channel()), payment.From
	o.Amount = payment.Amount.Currency.Of(cmp.Or(asked, left.Total()))
	parts, err := shareRefund(o.Amount, request.Splits, payment, left.Gross())
	if err != nil {
		return err
	}
	o.divide(left.Part(o.Amount.Currency, parts))
	return in.shareAmongSources(o, left)
}

// checkLender lets only the platform lend. A wallet's money is its holder's, who has agreed to no loan.
func (in *intake) checkLender(actor access.Actor, refund *Order, lender []party) error {
	if err := in.checkParties(actor, refund, lender); err != nil {
		return err
	}
	if len(lender) > 0 && in.accounts[refund.ShortfallFrom].Type == wire.AccountTypeWallet {
		return problem.Invalid(lender[0].field,
			"a wallet is a customer's money: name an account of your own, such as revenue or equity")
	}
	return nil
}

// readRefundAmount returns the minor units asked for, or zero for all that is left.
func readRefundAmount(request wire.NewRefund, currency money.Currency) (minor int64, err error) {
	var in validate.Checker
	if request.Amount != "" {
		minor = in.Amount("amount", request.Amount, currency).Minor
	} else if len(request.Splits) <= maxSplits+1 {
		for n, split := range request.Splits {
			if split.Percent != "" {
				return 0, validate.SameCurrency(request.Currency, currency)
			}
			minor += in.Amount(fmt.Sprintf("splits[%d].amount", n), split.Amount, currency).Minor
		}
	}
	return minor, cmp.Or(in.Err(), validate.SameCurrency(request.Currency, currency))
}

// shareRefund says which payee gives back how much of its gross share: as the splits ask, or else pro rata.
func shareRefund(amount money.Money, splits []wire.NewSplit, payment *Order, left []sm.Share) ([]sm.Share, error) {
	if amount.Minor == 0 || amount.Minor > sm.Total(left) {
		var disputed string
		if payment.Payment.Disputed > 0 {
			disputed = fmt.Sprintf(", as %s is disputed", amount.Currency.Of(payment.Payment.Disputed))
		}
		return nil, problem.New(problem.RefundExceedsPayment, "%s of the payment is left to refund%s",
			amount.Currency.Of(sm.Total(left)), disputed).At("amount")
	}
	if len(splits) == 0 {
		return sm.ProRata(amount, left), nil
	}
	var in validate.Checker
	shares := readSplits(&in, splits, maxSplits+1, amount, payment.To)
	gross := payment.division().Gross()
	for n, split := range splits {
		switch field := fmt.Sprintf("splits[%d].to", n); {
		case split.To == payment.To || sm.ShareOf(gross, split.To) > 0:
		case sm.ShareOf(payment.Shares, split.To) > 0:
			in.Fail(field, "had only fees of the payment, which follow their plans: "+
				"name the payees, each with its part before the fee")
		default:
			in.Fail(field, "had no share of the payment")
		}
	}
	if err := in.Err(); err != nil {
		return nil, err
	}
	for _, share := range shares {
		if has := sm.ShareOf(left, share.Account); share.Minor > has {
			return nil, problem.New(problem.RefundExceedsPayment, "%s of the share of %s is left to refund",
				amount.Currency.Of(has), share.Account).At("splits")
		}
	}
	return shares, nil
}
