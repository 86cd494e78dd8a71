package provider

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/validate"
	sm "github.com/payloom/payloom/statemachine"
)

// What a channel answers is the state machine's input, so that is where these are described.
type (
	// Outcome is what a channel reports of an order.
	Outcome = sm.Outcome
	// State is where the order stands there.
	State = sm.Phase
	// DisputeReport is a dispute of a payment.
	DisputeReport = sm.DisputeReport
	// RefundReport is a refund that was made at the channel.
	RefundReport = sm.RefundReport
)

// What a channel can say, and then the two things that we may know instead.
const (
	Absent     = sm.PhaseAbsent
	Pending    = sm.PhasePending
	Authorized = sm.PhaseAuthorized
	Succeeded  = sm.PhaseSucceeded
	Failed     = sm.PhaseFailed
	Closed     = sm.PhaseClosed
	Returned   = sm.PhaseReturned

	Unsent  = sm.PhaseUnsent
	Unknown = sm.PhaseUnknown
)

const (
	maxDisputes       = 20
	maxOutsideRefunds = 500
	maxNextActionSize = 16 << 10
)

// Check returns the outcome fit to store, or an error if it cannot be acted on.
func Check(out Outcome) (_ Outcome, err error) {
	switch out.State {
	case Authorized, Succeeded, Returned:
		if out.Amount, err = bookable(out.Amount); err != nil {
			return Outcome{}, fmt.Errorf("the channel says %s with %w", out.State, err)
		}
	case Absent, Pending, Failed, Closed:
	default:
		return Outcome{}, fmt.Errorf("the channel says %.40q, which is no state", out.State)
	}
	if next := out.NextAction; next != nil {
		texts := slices.Concat([]string{next.URL}, slices.Collect(maps.Keys(next.Params)),
			slices.Collect(maps.Values(next.Params)))
		var in validate.Checker
		if in.Text("", strings.Join(texts, " "), maxNextActionSize); in.Err() != nil {
			return Outcome{}, fmt.Errorf("what the channel gives the buyer %w", in.Err())
		}
	}
	out.ChannelRef, out.Reason = validate.Clip(out.ChannelRef), validate.Clip(out.Reason)
	if out.OutsideRefunds, err = checkedRefunds(out.OutsideRefunds); err != nil {
		return Outcome{}, err
	}
	out.Disputes, err = checkedDisputes(out.Disputes)
	return out, err
}

func checkedDisputes(reports []DisputeReport) (checked []DisputeReport, err error) {
	if len(reports) > maxDisputes {
		return nil, fmt.Errorf("the channel reports more than %d disputes of one payment", maxDisputes)
	}
	for _, report := range reports {
		if report.Amount, err = bookable(report.Amount); err != nil {
			return nil, fmt.Errorf("the channel reports a dispute with %w", err)
		} else if report.ChannelRef == "" || !report.Status.Valid() {
			return nil, errors.New("the channel reports a dispute with no reference or no status")
		}
		if report.Converted != (money.Money{}) {
			if report.Converted, err = bookable(report.Converted); err != nil {
				return nil, fmt.Errorf("the channel converts a dispute to %w", err)
			}
		}
		if report.Status == sm.DisputePartlyWon && (report.PartWon <= 0 || report.PartWon >= report.Amount.Minor) {
			return nil, errors.New("the channel reports a dispute as partly won, with no part of it")
		}
		report.ChannelRef, report.Reason = validate.Clip(report.ChannelRef), validate.Clip(report.Reason)
		checked = append(checked, report)
	}
	return checked, nil
}

func checkedRefunds(reports []RefundReport) (checked []RefundReport, err error) {
	if len(reports) > maxOutsideRefunds {
		return nil, fmt.Errorf("the channel reports more than %d refunds of one payment", maxOutsideRefunds)
	}
	for _, report := range reports {
		if report.Amount, err = bookable(report.Amount); err != nil {
			return nil, fmt.Errorf("the channel reports a refund with %w", err)
		}
		if report.ChannelRef = validate.Clip(report.ChannelRef); report.ChannelRef == "" {
			return nil, errors.New("the channel reports a refund with no reference")
		}
		checked = append(checked, report)
	}
	return checked, nil
}

func bookable(amount money.Money) (money.Money, error) {
	currency, err := money.ParseCurrency(string(amount.Currency))
	if known := err == nil; !known || amount.Minor <= 0 || amount.Minor > money.MaxAmount {
		return money.Money{}, errors.New("no amount that can be booked")
	}
	return currency.Of(amount.Minor), nil
}
