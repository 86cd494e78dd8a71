package console

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders"
	sm "github.com/payloom/payloom/statemachine"
)

// sequel is what has become of the work that a proposal began. A proposal is executed once that has begun, which says
// nothing of how it ends.
type sequel struct {
	Tone          sm.Tone
	Label, Detail string
}

// followed is a proposal with its sequel, if it has one.
type followed struct {
	wire.Approval
	Sequel *sequel
}

// Badges never calls a proposal executed if its work has gone wrong.
func (p followed) Badges() []badge {
	switch {
	case p.Sequel == nil:
		return nil
	case p.Sequel.Tone == sm.Bad:
		return []badge{{p.Sequel.Label, sm.Bad}}
	}
	return []badge{{label(string(p.Status)), p.Sequel.Tone}, {p.Sequel.Label, p.Sequel.Tone}}
}

// Followed returns a proposal with its sequel.
func (v *visit) Followed(a wire.Approval) (followed, error) {
	found, err := v.sequelOf(a)
	if problem.Is(err, problem.NotFound) { // Retention has taken it.
		return followed{Approval: a}, nil
	}
	return followed{a, found}, err
}

func (v *visit) sequelOf(a wire.Approval) (*sequel, error) {
	c := v.console
	switch {
	case a.Status != wire.ApprovalStatusExecuted:
	case id.Order(a.Result).Valid():
		order := id.Order(a.Result)
		headline, err := c.Orders.Headline(v.ctx, v.Actor, order)
		if a.Kind == wire.ApprovalKindOrderFailure && headline.Flag == "" {
			headline.Tone = sm.Neutral // Its failure is what was proposed.
		}
		return orderSequel(orders.KindOf(order), headline), err
	case id.PayoutRun(a.Result).Valid():
		run, err := c.PayoutRuns.Get(v.ctx, v.Actor, id.PayoutRun(a.Result))
		if err != nil {
			return nil, err
		}
		tally, err := c.Orders.TallyRun(v.ctx, v.Actor, run.ID)
		return payoutRunSequel(run, tally), err
	case id.Reconciliation(a.Result).Valid():
		run, err := c.Reconcile.Get(v.ctx, v.Actor, id.Reconciliation(a.Result))
		return reconciliationSequel(run), err
	case id.Dispute(a.Result).Valid():
		dispute, err := c.Orders.GetDispute(v.ctx, v.Actor, id.Dispute(a.Result))
		return acceptanceSequel(dispute), err
	case a.Kind == wire.ApprovalKindBreakResolution:
		return v.remedySequel(a)
	case a.Kind == wire.ApprovalKindBulkBreakResolution:
		return v.bulkRemedySequel(a)
	}
	return nil, nil
}

func orderSequel(kind sm.Kind, headline sm.Headline) *sequel {
	what := label(string(kind)) + " " + string(headline.Status)
	if headline.Flag != "" {
		what += ": " + strings.ToLower(headline.Flag)
	}
	return &sequel{headline.Tone, what, headline.Text}
}

// remedySequel follows the refund that resolved a break. Every other remedy is done when it is executed.
func (v *visit) remedySequel(a wire.Approval) (*sequel, error) {
	var asked wire.BreakResolution
	if err := json.Unmarshal(a.Payload, &asked); err != nil || asked.Remedy != wire.RemedyRefund {
		return nil, err
	}
	resolved, err := v.console.Reconcile.GetBreak(v.ctx, v.Actor, asked.Break)
	if err != nil {
		return nil, err
	}
	headline, err := v.console.Orders.Headline(v.ctx, v.Actor, wire.OrZero(resolved.Resolution).Refund)
	return orderSequel(sm.Refund, headline), err
}

// bulkRemedySequel is [visit.remedySequel] for many breaks.
func (v *visit) bulkRemedySequel(a wire.Approval) (*sequel, error) {
	var asked wire.BulkBreakResolution
	if err := json.Unmarshal(a.Payload, &asked); err != nil || asked.Remedy != wire.RemedyRefund {
		return nil, err
	}
	var refunds []id.Order
	for _, seen := range asked.Breaks {
		resolved, err := v.console.Reconcile.GetBreak(v.ctx, v.Actor, seen.ID)
		if err != nil {
			return nil, err
		}
		refunds = append(refunds, wire.OrZero(resolved.Resolution).Refund)
	}
	headlines, err := v.console.Orders.Headlines(v.ctx, v.Actor, refunds...)
	return refundsSequel(slices.Collect(maps.Values(headlines))), err
}

func refundsSequel(refunds []sm.Headline) *sequel {
	var paid, open, stuck, unpaid int
	for _, refund := range refunds {
		switch {
		case refund.Status == sm.Paid || refund.Status == sm.Settled:
			paid++
		case !sm.IsOpen(refund.Status):
			unpaid++
		case refund.Tone == sm.Bad:
			stuck++
		default:
			open++
		}
	}
	detail := fmt.Sprintf("Of the refunds, %s paid, %s under way, %s stuck, and %s failed, canceled or returned.",
		howMany(paid), howMany(open), howMany(stuck), howMany(unpaid))
	switch {
	case unpaid > 0:
		return &sequel{sm.Bad, count(unpaid) + " not refunded", detail}
	case stuck > 0:
		return &sequel{sm.Bad, count(stuck) + " stuck", detail}
	case open > 0:
		return &sequel{sm.Waiting, "Refunds under way", detail}
	}
	return &sequel{sm.Good, count(paid) + " refunded", detail}
}

func payoutRunSequel(run wire.PayoutRun, tally orders.RunTally) *sequel {
	detail := fmt.Sprintf("Of the run's payouts, %s paid, %s under way, %s stuck, and %s failed, canceled or returned.",
		howMany(tally.Paid), howMany(tally.Open), howMany(tally.Stuck), howMany(tally.Unpaid))
	if run.Skipped > 0 {
		detail += " Of its sellers, " + howMany(run.Skipped) + " skipped."
	}
	switch {
	case run.Status == wire.PayoutRunStatusFailed:
		return &sequel{sm.Bad, "Run failed", sentence("the run stopped: "+run.FailureDetail) + " " + detail}
	case tally.Unpaid > 0:
		return &sequel{sm.Bad, count(tally.Unpaid) + " not paid", detail}
	case tally.Stuck > 0:
		return &sequel{sm.Bad, count(tally.Stuck) + " stuck", detail}
	case run.Status == wire.PayoutRunStatusRunning || tally.Open > 0:
		return &sequel{sm.Waiting, "Payouts under way", detail}
	case tally.Paid == 0:
		return &sequel{sm.Neutral, "Nobody paid", detail}
	}
	return &sequel{sm.Good, count(tally.Paid) + " paid", detail}
}

func howMany(n int) string {
	if n == 1 {
		return "1 is"
	}
	return count(n) + " are"
}

func reconciliationSequel(run wire.Reconciliation) *sequel {
	figures := fmt.Sprintf("Lines matched: %s of %s. Breaks found: %s.",
		count(run.Matched), count(run.Lines), count(run.Breaks))
	switch {
	case run.Status == wire.ReconciliationStatusFailed:
		return &sequel{sm.Bad, "Run failed", sentence("the run failed: " + run.FailureDetail)}
	case run.Status != wire.ReconciliationStatusCompleted:
		return &sequel{sm.Waiting, "Run under way", "The run has not finished."}
	case run.Breaks > 0:
		return &sequel{sm.Neutral, "Run found breaks", figures}
	}
	return &sequel{sm.Good, "Run completed", figures}
}

func acceptanceSequel(dispute wire.Dispute) *sequel {
	switch response := wire.OrZero(dispute.Response); response.Status {
	case wire.DisputeResponseStatusFailed:
		return &sequel{sm.Bad, "Refused by the channel", sentence(fmt.Sprintf("the channel %s did not take the %s: %s",
			dispute.Channel, response.Type, response.FailureDetail))}
	case wire.DisputeResponseStatusPending:
		return &sequel{sm.Waiting, "On its way", fmt.Sprintf("The %s has not reached %s yet.",
			response.Type, dispute.Channel)}
	default:
		status := words(string(dispute.Status))
		return &sequel{sm.Neutral, "Dispute " + status, "The dispute is " + status + "."}
	}
}
