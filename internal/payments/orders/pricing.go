package orders

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/payments/plans"
	sm "github.com/payloom/payloom/statemachine"
)

func (o *Order) division() sm.Division { return sm.Division{Shares: o.Shares, Fees: o.PlanFees} }

func (o *Order) divide(as sm.Division) { o.Shares, o.PlanFees = as.Shares, as.Fees }

// price divides a payment that is not booked yet, by its payees' plans and for its channel.
// Escrow keeps the payees' money, so a share that is nothing but fees is not in it.
func (s *Service) price(o *Order, gross []sm.Share, planOf map[id.Account]plans.Fee) {
	var fees []sm.PlanFee
	for n, share := range gross {
		gross[n].Escrowed = o.Escrow
		plan, found := planOf[share.Account]
		if !found || plan.To == share.Account {
			continue
		}
		method := cmp.Or(o.Method, s.channels.DefaultMethod(o.Channel()))
		fees = append(fees, sm.PlanFee{
			Payee: share.Account, To: plan.To, Plan: plan.ID, Version: plan.Version,
			Channel: o.Channel(), Method: method,
			Minor: plan.Of(o.Amount.Currency.Of(share.Minor), o.Channel(), method).Minor,
			Kept:  plan.KeptOnRefund, PassesChannelFee: plan.PassesChannelFee && o.Route != nil,
		})
	}
	o.divide(sm.Divide(gross, fees))
}

// readFeePlans reads the plans of those whom the payments pay, and the accounts that get their fees.
// Where nobody has a plan it makes no round trip.
func (in *intake) readFeePlans(ctx context.Context, all []application) error {
	planIDs := map[id.Account]id.FeePlan{}
	for n := range all {
		payment := &all[n].asked
		if payment.Kind != sm.Payment {
			continue
		}
		for _, share := range payment.Shares {
			if payee := in.accounts[share.Account]; payee != nil && payee.FeePlan != "" {
				planIDs[payee.ID] = payee.FeePlan
			}
		}
	}
	if len(planIDs) == 0 {
		return nil
	}
	current, err := plans.ReadFees(ctx, in.tx, slices.Collect(maps.Values(planIDs)))
	if err != nil {
		return err
	}
	in.feePlans = make(map[id.Account]plans.Fee, len(planIDs))
	for payee, plan := range planIDs {
		in.feePlans[payee] = current[plan]
	}
	earners, err := ledger.ReadAccountStates(ctx, in.tx,
		slicex.Map(slices.Collect(maps.Values(current)), func(plan plans.Fee) id.Account { return plan.To }))
	maps.Copy(in.accounts, earners)
	return err
}

// takeFees prices a payment that has been routed, with the current version of each plan.
func (in *intake) takeFees(payment *Order) error {
	in.price(payment, payment.Shares, in.feePlans)
	for _, fee := range payment.PlanFees {
		if fee.To == payment.From {
			return problem.Invalid("from",
				"gets the fees of %s, so it cannot pay that account: make a transfer instead", fee.Payee)
		}
		if in.accounts[fee.To].Status == wire.AccountStatusClosed {
			return problem.New(problem.AccountClosed,
				"fee plan %s gives its fees to %s, which is closed: give the plan another account", fee.Plan, fee.To)
		}
	}
	return nil
}

// repriceAfterFailover has the price follow the channel that has taken a payment.
func (u *unitOfWork) repriceAfterFailover(ctx context.Context, payment *Order) error {
	if len(payment.PlanFees) == 0 || payment.PlanFees[0].Channel == payment.Channel() {
		return nil
	}
	return u.reprice(ctx, payment, payment.division().Gross())
}

// reprice divides a payment anew, just before it is booked. The plans' versions stay those of its intake.
func (u *unitOfWork) reprice(ctx context.Context, payment *Order, gross []sm.Share) error {
	versionOf := func(fee sm.PlanFee) plans.FeeVersion { return plans.FeeVersion{Plan: fee.Plan, Version: fee.Version} }
	versions, err := plans.ReadFeeVersions(ctx, u.tx, slicex.Map(payment.PlanFees, versionOf))
	if err != nil {
		return err
	}
	planOf := make(map[id.Account]plans.Fee, len(payment.PlanFees))
	for _, fee := range payment.PlanFees {
		planOf[fee.Payee] = versions[versionOf(fee)]
	}
	u.price(payment, gross, planOf)
	payment.Payment.Escrowed = escrowedPayees(payment.Shares)
	u.touch(payment)
	return nil
}

// platformFeeOf returns the sum that plans take of a payment, or nil if none of its payees has one.
func platformFeeOf(payment *Order) *wire.PlatformFee {
	if len(payment.PlanFees) == 0 {
		return nil
	}
	var sum int64
	for _, fee := range payment.PlanFees {
		sum += fee.Minor
	}
	return &wire.PlatformFee{Amount: payment.Amount.Currency.Of(sum).Decimal()}
}

func showPlanFees(fees []sm.PlanFee, currency money.Currency) (shown []wire.PlanFee) {
	for _, fee := range fees {
		each := wire.PlanFee{
			Payee: fee.Payee, To: fee.To, Amount: currency.Of(fee.Minor).Decimal(),
			FeePlan: fee.Plan, Version: fee.Version,
		}
		if fee.PassesChannelFee {
			each.ChannelFee = currency.Of(fee.ChannelFee).Decimal()
		}
		shown = append(shown, each)
	}
	return shown
}
