package stripe

import (
	"context"
	"fmt"
	"net/url"

	"github.com/shopspring/decimal"
	sdk "github.com/stripe/stripe-go/v85"

	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func (c *channel) disputes(ctx context.Context, intent *sdk.PaymentIntent) (all []provider.DisputeReport, err error) {
	query := url.Values{"payment_intent": {intent.ID}}
	for dispute, err := range list[sdk.Dispute](ctx, c, disputesPath, query, 1) {
		if err != nil {
			return nil, err
		}
		reports, err := reportsOf(dispute, intent.Currency)
		if err != nil {
			return nil, err
		}
		all = append(all, reports...)
	}
	return all, nil
}

// reportsOf follows the money, because a dispute's status changes first. An inquiry moves none, and has no report.
func reportsOf(dispute *sdk.Dispute, paidIn sdk.Currency) ([]provider.DisputeReport, error) {
	withdrawn, reinstated, err := fundsOf(dispute)
	if err != nil {
		return nil, err
	}
	if withdrawn == 0 {
		return nil, nil
	}
	report := provider.DisputeReport{ChannelRef: dispute.ID, Status: sm.DisputeOpen, Reason: string(dispute.Reason)}
	report.EvidenceDueBy, report.EvidenceSubmitted = evidenceDueBy(dispute), hasEvidence(dispute)
	report.TakenAt = takenAt(dispute)
	switch {
	case reinstated >= withdrawn:
		report.Status = sm.DisputeWon
	case reinstated > 0:
		part, err := ourAmount(reinstated, dispute.Currency)
		if err != nil {
			return nil, err
		}
		report.Status, report.PartWon = sm.DisputePartlyWon, part.Minor
	case dispute.Status == sdk.DisputeStatusLost || dispute.Status == sdk.DisputeStatusPrevented:
		report.Status = sm.DisputeLost
	}
	if taken := takenIn(dispute, paidIn); taken > 0 && dispute.Currency != paidIn {
		if report.Converted, err = ourAmount(taken, paidIn); err != nil {
			return nil, err
		}
	}
	report.Amount, err = ourAmount(withdrawn, dispute.Currency)
	return []provider.DisputeReport{report}, err
}

// takenIn returns what a dispute has taken from our balance in one currency.
func takenIn(dispute *sdk.Dispute, currency sdk.Currency) (taken int64) {
	for _, transaction := range dispute.BalanceTransactions {
		if transaction.Currency == currency && transaction.Amount < 0 {
			taken -= transaction.Amount
		}
	}
	return taken
}

// fundsOf returns what a dispute has taken and given back, in Stripe's units of the dispute's own currency.
func fundsOf(dispute *sdk.Dispute) (withdrawn, reinstated int64, err error) {
	var rateOut, rateBack float64
	converted := false
	for _, transaction := range dispute.BalanceTransactions {
		switch {
		case transaction == nil || transaction.Currency == "":
			return 0, 0, fmt.Errorf("dispute %.64s has a balance transaction that cannot be read", dispute.ID)
		case transaction.Amount < 0:
			withdrawn, rateOut = withdrawn-transaction.Amount, transaction.ExchangeRate
		case transaction.Amount > 0:
			reinstated, rateBack = reinstated+transaction.Amount, transaction.ExchangeRate
		}
		converted = converted || transaction.Currency != dispute.Currency
	}
	switch {
	case !converted || withdrawn == 0:
		return withdrawn, reinstated, nil
	case reinstated == 0:
		return dispute.Amount, 0, nil
	case rateOut <= 0 || rateBack <= 0: // A partial dispute cannot be told apart from a change of rate.
		return dispute.Amount, dispute.Amount, nil
	}
	// The rate moves in between, so each sum goes back at its own. Either may have been rounded by a unit.
	unconverted := func(back, out int64) int64 {
		worth := decimal.NewFromInt(back).Mul(decimal.NewFromFloat(rateOut)).Mul(decimal.NewFromInt(dispute.Amount))
		return worth.DivRound(decimal.NewFromInt(out).Mul(decimal.NewFromFloat(rateBack)), 0).IntPart()
	}
	if withdrawn == 1 || unconverted(reinstated+1, withdrawn-1) >= dispute.Amount {
		return dispute.Amount, dispute.Amount, nil
	}
	return dispute.Amount, unconverted(reinstated, withdrawn), nil
}
