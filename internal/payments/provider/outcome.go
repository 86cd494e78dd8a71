package provider

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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
	maxTokenSize      = 1000
	maxYear           = 9999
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
	if err = checkNextAction(out.NextAction); err != nil {
		return Outcome{}, err
	}
	if !slices.Contains([]sm.RetryAdvice{"", sm.TryLater, sm.AskBuyer, sm.DoNotRetry}, out.Advice) {
		return Outcome{}, fmt.Errorf("the channel advises %.40q, which is no advice", out.Advice)
	}
	if !storable(out.CaptureBefore) {
		return Outcome{}, errors.New("the channel gives a time to capture by that is out of range")
	}
	if out.Saved, err = checkedMethod(out.Saved); err != nil {
		return Outcome{}, err
	}
	out.ChannelRef, out.Reason = validate.Clip(out.ChannelRef), validate.Clip(out.Reason)
	if out.OutsideRefunds, err = checkedRefunds(out.OutsideRefunds); err != nil {
		return Outcome{}, err
	}
	out.Disputes, err = checkedDisputes(out.Disputes)
	return out, err
}

// CheckMethod is [Check] for what a channel reports of a saved method.
func CheckMethod(out MethodOutcome) (_ MethodOutcome, err error) {
	if !slices.Contains([]State{Absent, Pending, Succeeded, Failed, Closed}, out.State) {
		return MethodOutcome{}, fmt.Errorf("the channel says %.40q, which is no state of a method", out.State)
	}
	if out.State == Succeeded && out.Saved == nil {
		return MethodOutcome{}, errNoToken
	}
	if err = checkNextAction(out.NextAction); err != nil {
		return MethodOutcome{}, err
	}
	if out.Saved, err = checkedMethod(out.Saved); err != nil {
		return MethodOutcome{}, err
	}
	out.ChannelRef, out.Reason = validate.Clip(out.ChannelRef), validate.Clip(out.Reason)
	return out, nil
}

func checkNextAction(next *sm.NextAction) error {
	if next == nil {
		return nil
	}
	texts := slices.Concat([]string{next.URL}, slices.Collect(maps.Keys(next.Params)),
		slices.Collect(maps.Values(next.Params)))
	var in validate.Checker
	if in.Text("", strings.Join(texts, " "), maxNextActionSize); in.Err() != nil {
		return fmt.Errorf("what the channel gives the buyer %w", in.Err())
	}
	return nil
}

var errNoToken = errors.New("the channel reports a saved method with no token that can be kept")

// checkedMethod refuses a token that cannot be stored as it is, since one that was cut would charge nobody.
// What is only shown to people is made fit instead.
func checkedMethod(saved *SavedMethod) (*SavedMethod, error) {
	if saved == nil {
		return nil, nil
	}
	var in validate.Checker
	in.Required("", saved.Token, maxTokenSize)
	if in.Text("", saved.Customer, maxTokenSize); in.Err() != nil {
		return nil, errNoToken
	}
	fit := *saved
	fit.Brand, fit.Last4 = validate.Clip(fit.Brand), validate.Clip(fit.Last4)
	if digits := []rune(fit.Last4); len(digits) > 4 {
		fit.Last4 = string(digits[len(digits)-4:]) // A whole card number must never be stored.
	}
	if fit.ExpMonth < 1 || fit.ExpMonth > 12 || fit.ExpYear < 1 || fit.ExpYear > maxYear {
		fit.ExpMonth, fit.ExpYear = 0, 0
	}
	return &fit, nil
}

// storable reports whether a deadline is zero, or can be written as RFC 3339.
func storable(deadline time.Time) bool {
	return deadline.IsZero() || deadline.Unix() > 0 && deadline.UTC().Year() <= maxYear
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
		if !storable(report.EvidenceDueBy) {
			return nil, errors.New("the channel gives a time for evidence that is out of range")
		}
		if !storable(report.TakenAt) {
			return nil, errors.New("the channel reports a dispute at a time that is out of range")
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
		if !storable(report.MadeAt) {
			return nil, errors.New("the channel reports a refund at a time that is out of range")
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
