package paypal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	disputesPath    = "/v1/customer/disputes"
	maxDisputePages = 100
	// settlementReason marks a movement of the disputed money. The others are of fees.
	settlementReason = "DISPUTE_SETTLEMENT"
	// maxClockSkew is how far PayPal's times may be from ours, and from each other.
	maxClockSkew = time.Minute
)

type disputePage struct {
	Items []struct {
		ID string `json:"dispute_id"`
	} `json:"items"`
	Links []link `json:"links"`
}

type dispute struct {
	ID        string    `json:"dispute_id"`
	Status    string    `json:"status"`
	Reason    string    `json:"reason"`
	Amount    amount    `json:"dispute_amount"`
	CreatedAt time.Time `json:"create_time"`
	DueBy     time.Time `json:"seller_response_due_date"`
	Disputed  [1]struct {
		CaptureID string `json:"seller_transaction_id"`
		InvoiceID string `json:"invoice_number"`
		CustomID  string `json:"custom"`
	} `json:"disputed_transactions"`
	Outcome struct {
		Code     string `json:"outcome_code"`
		Refunded amount `json:"amount_refunded"`
	} `json:"dispute_outcome"`
	Movements []struct {
		Party  string `json:"affected_party"`
		Type   string `json:"type"`
		Reason string `json:"reason"`
		Amount amount `json:"amount"`
	} `json:"money_movements"`
	Evidence []struct {
		Source string    `json:"source"`
		Date   time.Time `json:"date"`
	} `json:"evidences"`
}

func (d dispute) isResolved() bool { return d.Status == "RESOLVED" }

func (d dispute) awaitsUs() bool { return d.Status == "WAITING_FOR_SELLER_RESPONSE" }

func (d dispute) hasOurEvidenceSince(moment time.Time) bool {
	for _, each := range d.Evidence {
		if each.Source == "SUBMITTED_BY_SELLER" && !each.Date.Before(moment) {
			return true
		}
	}
	return false
}

// settlement returns what a dispute has taken for its buyer and given back since, without its fees.
// The verdict does not tell, since PayPal may pay the buyer itself.
func (d dispute) settlement(whole money.Money) (taken, back int64, err error) {
	listed := false
	for _, movement := range d.Movements {
		listed = listed || movement.Reason == settlementReason
		if movement.Party != "SELLER" || movement.Reason != settlementReason {
			continue
		}
		moved, err := movement.Amount.ours()
		if err != nil {
			return 0, 0, err
		}
		if moved.Currency != whole.Currency {
			moved = whole // No rate is given. The statement shows whether it was less.
		}
		if movement.Type == "CREDIT" {
			back += moved.Minor
		} else {
			taken += moved.Minor
		}
	}
	// A loss that lists no settlement yet must not read as won, since only a loss can be taken back.
	if !listed && (d.Outcome.Code == "RESOLVED_BUYER_FAVOUR" || d.Outcome.Code == "ACCEPTED") {
		if refunded, err := d.Outcome.Refunded.ours(); err == nil && refunded.Currency == whole.Currency {
			return refunded.Minor, 0, nil
		}
		return whole.Minor, 0, nil
	}
	return taken, back, nil
}

// report counts a dispute from when it opens, which is when PayPal puts a hold on its money.
func (d dispute) report() (report provider.DisputeReport, err error) {
	report = provider.DisputeReport{ChannelRef: d.ID, Status: sm.DisputeOpen, Reason: strings.ToLower(d.Reason)}
	report.TakenAt = d.CreatedAt
	if report.Amount, err = d.Amount.ours(); err != nil {
		return report, err
	}
	report.EvidenceSubmitted = !d.awaitsUs() && d.hasOurEvidenceSince(time.Time{})
	if d.awaitsUs() {
		report.EvidenceDueBy = d.DueBy
	}
	if !d.isResolved() {
		return report, nil
	}
	taken, back, err := d.settlement(report.Amount)
	switch lost := taken - back; {
	case lost <= 0:
		report.Status = sm.DisputeWon
	case lost < report.Amount.Minor:
		report.Status, report.PartWon = sm.DisputePartlyWon, report.Amount.Minor-lost
	default:
		report.Status = sm.DisputeLost
	}
	return report, err
}

func (c *channel) readDispute(ctx context.Context, ref string) (dispute, error) {
	found, err := fetch[dispute](ctx, c, disputesPath, ref)
	if err == nil && found.ID != ref {
		err = fmt.Errorf("PayPal's answer is not the dispute %s", ref)
	}
	return found, err
}

// disputes reads each dispute that a filter finds, oldest first. The list itself has only summaries.
func (c *channel) disputes(ctx context.Context, filter url.Values) (all []dispute, err error) {
	filter.Set("page_size", "50")
	for range maxDisputePages {
		page, err := get[disputePage](ctx, c, disputesPath+"?"+filter.Encode())
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			found, err := c.readDispute(ctx, item.ID)
			if err != nil {
				return nil, err
			}
			all = append(all, found)
		}
		next, err := url.Parse(linkTo(page.Links, "next"))
		if err != nil {
			return nil, errors.New("PayPal's link to more disputes cannot be read")
		}
		if filter = next.Query(); len(filter) == 0 { // Only the link's query is used, so no request goes elsewhere.
			slices.SortStableFunc(all, func(a, b dispute) int { return a.CreatedAt.Compare(b.CreatedAt) })
			return all, nil
		}
	}
	return nil, fmt.Errorf("PayPal lists more than %d pages of disputes", maxDisputePages)
}

// outcomeWithClaims adds a payment's disputes and outside refunds, if they are wanted or the order hints at any.
func (c *channel) outcomeWithClaims(ctx context.Context, order checkoutOrder, wanted bool) (channels.Outcome, error) {
	outcome, err := order.outcome()
	if err != nil {
		return channels.Outcome{}, err
	}
	capture, _ := order.takenCapture()
	if outcome.State != provider.Succeeded || !wanted && capture.Status == "COMPLETED" {
		return outcome, nil
	}
	disputes, err := c.disputes(ctx, url.Values{"disputed_transaction_id": {capture.ID}})
	if err != nil {
		return channels.Outcome{}, err
	}
	for _, each := range disputes {
		report, err := each.report()
		if err != nil {
			return channels.Outcome{}, err
		}
		outcome.Disputes = append(outcome.Disputes, report)
	}
	outcome.OutsideRefunds, err = outsideRefunds(order, disputes)
	return outcome, err
}

// outsideRefunds lists the refunds that were made in the merchant's account. PayPal also shows the settlement of a
// dispute as a refund, which is left out so that it is not booked twice.
func outsideRefunds(order checkoutOrder, disputes []dispute) (reports []provider.RefundReport, err error) {
	disputes = slices.Clone(disputes)
	for _, refund := range order.Units[0].Payments.Refunds {
		if refund.number(sm.Refund) != "" || refund.Status != "COMPLETED" {
			continue
		}
		sum, err := refund.Amount.ours()
		if err != nil {
			return nil, err
		}
		// Until a dispute is resolved, any refund since it opened may turn out to be its settlement.
		undecided := func(d dispute) bool { return !d.isResolved() && d.precedes(refund.CreatedAt) }
		if slices.ContainsFunc(disputes, undecided) {
			continue
		}
		if n := slices.IndexFunc(disputes, func(d dispute) bool { return d.settledBy(sum, refund.CreatedAt) }); n >= 0 {
			disputes = slices.Delete(disputes, n, n+1)
			continue
		}
		reports = append(reports, provider.RefundReport{ChannelRef: refund.ID, Amount: sum, MadeAt: refund.CreatedAt})
	}
	return reports, nil
}

func (d dispute) precedes(moment time.Time) bool {
	return d.CreatedAt.Before(cmp.Or(moment, time.Now()).Add(maxClockSkew))
}

// settledBy reports whether a refund of that sum is how the dispute's buyer was paid.
func (d dispute) settledBy(sum money.Money, at time.Time) bool {
	whole, err := d.Amount.ours()
	if err != nil || !d.precedes(at) {
		return false
	}
	taken, _, err := d.settlement(whole)
	return err == nil && whole.Currency.Of(taken) == sum
}
