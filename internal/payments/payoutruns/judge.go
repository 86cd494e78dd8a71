package payoutruns

import (
	"context"
	"fmt"
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/plans"
)

// judge decides who is paid. A run, a preview and a seller's next payout all ask it, so they cannot differ.
type judge struct {
	*Service
	q      postgres.Querier
	tenant id.Tenant
	plan   plans.Settlement
	now    time.Time
	purses map[purse]cash // as the sellers so far have left them
}

// decideAll leaves out the sellers who have nothing to be paid.
func (j judge) decideAll(ctx context.Context, sellers []seller) (outcomes []outcome, err error) {
	for _, s := range sellers {
		if !s.listed() {
			continue
		}
		decided, err := j.decide(ctx, s)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, decided)
	}
	return outcomes, nil
}

func (j judge) decide(ctx context.Context, s seller) (o outcome, err error) {
	o = outcome{account: s.account, amount: s.due(), payeeID: s.payeeID, payee: s.payee}
	if o.skipped, o.detail = s.obstacle(j.plan, j.now); o.skipped != "" {
		return o, nil
	}
	if refusal := j.orders.CheckPayable(s.payee, o.amount); refusal != nil {
		o.skipped, o.detail = wire.SkipReasonRefused, validate.Clip(refusal.Error())
		return o, nil
	}
	o.purse = purse{s.payee.Channel, s.currency}
	funds, known := j.purses[o.purse]
	if !known {
		if funds, err = j.readCash(ctx, j.q, j.tenant, o.purse); err != nil {
			return o, err
		}
	}
	switch o.cashBefore = funds.left; {
	case funds.doubt != "":
		o.skipped, o.detail = wire.SkipReasonPaused, funds.doubt
	case o.amount.Minor > funds.left:
		o.skipped = wire.SkipReasonNoCash
		o.detail = fmt.Sprintf("the statements of %s show %s left to pay out: reconcile it, or fund it",
			o.purse.channel, s.currency.Of(max(0, funds.left)))
	default:
		funds.left -= o.amount.Minor
	}
	j.purses[o.purse] = funds
	return o, nil
}
