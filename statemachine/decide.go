package statemachine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/payloom/payloom/internal/base/money"
)

// Decide applies one input to an order. It returns the new state and what must commit with it.
// After an error the order is as it was.
func Decide(order State, input Input, now time.Time) (State, []Effect, error) {
	if order.quarantined() && !passesQuarantine(input) {
		return order, nil, ErrQuarantined
	}
	d := decision{State: order.clone(), now: now}
	if err := errors.Join(d.contend(input), d.illegalMove); err != nil {
		return order, nil, err
	}
	return d.State, slices.Concat(d.effects, d.followUps), nil
}

var (
	// ErrQuarantined refuses all but the channel's answer to an order that was restored from a backup.
	ErrQuarantined = errors.New("the order was restored from a backup, and its channel has yet to say where it stands")
	// ErrRestoring refuses to free funds that the books may wrongly show as held.
	ErrRestoring = errors.New("no funds are freed until the database has been checked for what a restore forgot")
	// ErrTooEarly has a callback kept until its order has left created, from which there is no move to paid.
	ErrTooEarly = errors.New("the order has not been sent yet")
)

// InvalidState refuses a request that the order's state does not allow.
type InvalidState string //nolint:errname // It is named after the API's code for it.

func (e InvalidState) Error() string { return string(e) }

func invalid(format string, args ...any) error { return InvalidState(fmt.Sprintf(format, args...)) }

func passesQuarantine(input Input) bool {
	switch input := input.(type) {
	case StepDue:
		return input.Step == AwaitRestoreCheck
	case CallAnswered:
		return input.Call.quarantined
	case BankConfirmed, FeeBooked, LineMatched, LineTakenBack:
		return true
	}
	return false
}

// decision is an order while one input is applied to it.
type decision struct {
	State
	now     time.Time
	effects []Effect
	// followUps lead to further decisions on this order, so they come after all else.
	followUps   []Effect
	illegalMove error
}

func (d *decision) emit(e Effect) { d.effects = append(d.effects, e) }

func (d *decision) followWith(e Effect) { d.followUps = append(d.followUps, e) }

// move is the one way to change a status. Set the order's other fields first: its event shows them.
func (d *decision) move(event Event, cause string) {
	from := d.Status
	to, err := Transition(d.Kind, from, event)
	if err != nil {
		d.illegalMove = err
		return
	}
	d.Status = to
	if IsOpen(from) && !IsOpen(to) {
		d.stopWaiting()
	}
	name := string(to)
	if event == Unsettle {
		name = "unsettled" // A second payment.paid could make a shop ship twice.
	}
	d.publish(Publish{Event: name, From: from, Cause: cause})
}

func (d *decision) stopWaiting() {
	d.DueAt, d.Attention = time.Time{}, nil
	if d.Route != nil {
		d.Route.NextAction = nil
	}
	if hold := d.Awaiting(); hold != "" {
		d.setReview(hold, "")
	}
}

// announce tells of a change that is no move.
func (d *decision) announce(event string) { d.publish(Publish{Event: event}) }

func (d *decision) publish(e Publish) {
	d.Version++
	d.UpdatedAt = d.now
	e.Order = d.clone()
	d.emit(e)
}

func (d *decision) raise(reason BreakReason, expected, actual Figure, detail string) {
	d.emit(RaiseBreak{Reason: reason, Expected: expected, Actual: actual, Detail: detail})
}

func (d *decision) raiseOtherAmount(expected, actual money.Money) {
	d.raise(otherAmount, Figure{Amount: expected}, Figure{Amount: actual},
		fmt.Sprintf("the channel reports %s for a %s of %s", actual, d.Kind, expected))
}

// booked notes that the order's money has moved.
func (d *decision) booked(moved money.Money) {
	d.Moved, d.BookedAt = moved, new(d.now)
	switch {
	case d.Kind != Refund:
	case d.Status == Paying:
		d.emit(CountRefund{Minor: d.Amount.Minor}) // Its sources get their parts too.
	default:
		d.emit(CountRefund{Minor: moved.Minor})
	}
}

func (in StepDue) applyTo(d *decision) error {
	switch in.Step {
	case Screen, AwaitReview, AwaitChallenge:
		return d.screen()
	case PostToLedger:
		return d.postToLedger()
	case SendToChannel:
		return d.callChannel(Send)
	case QueryChannel:
		return d.ask(Query)
	case CloseAtChannel:
		return d.ask(Close)
	case CaptureAtChannel:
		return d.callChannel(Capture)
	case AwaitCapture:
		d.warnOfLapse()
	case ReleaseEscrow:
		return d.releaseEscrowIfDue()
	case AwaitRestoreCheck:
		if d.quarantined() {
			d.beginCall(Query)
		}
	case AwaitBuyer, AwaitOperator, Rest:
	}
	return nil
}

func (TransferPosted) applyTo(d *decision) error {
	d.booked(d.Amount)
	d.move(Confirm, "posted to the ledger")
	d.SettledAt = new(d.now)
	d.move(Settle, "no channel is involved")
	return nil
}
