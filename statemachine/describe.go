package statemachine

import (
	"fmt"
	"time"
)

// WaitingFor says in a sentence what the order waits for, or nothing if no more is to happen.
func WaitingFor(order State, now time.Time) string {
	step, at := Next(order, now)
	switch {
	case step == AwaitRestoreCheck:
		return fmt.Sprintf("It comes from a backup, and waits for `payloom restore check` to ask %s about it.",
			order.Route.Channel)
	case !IsOpen(order.Status):
		return order.waitingAfterItsEnd()
	case order.awaitsTransfer() && order.expiredAt(now) && order.Attention == nil:
		return fmt.Sprintf("It has expired, and waits for the statement of %s to show whether it was paid in time.",
			order.Route.Channel)
	case order.closingAt(now) && step == CloseAtChannel:
		return fmt.Sprintf("It is being called off, and waits for %s to confirm that no money can move.",
			order.Route.Channel)
	case order.closingAt(now) && order.Attention == nil:
		return "It is being called off."
	case step == AwaitChallenge:
		return "It waits for your application to verify the user. No money is reserved."
	case step == AwaitReview:
		return "It waits for an operator to review it. No money is reserved."
	case step == Screen && at.After(now):
		return "It waits for its scheduled time."
	case step == Screen || step == PostToLedger:
		return "It waits for a worker to take it up."
	case order.Route == nil:
		return "Its sources are on hold, and it waits for your application to capture or cancel it. Nothing is booked."
	case order.Attention != nil:
		return "It needs a person: " + order.Attention.Detail + "."
	}
	return fmt.Sprintf(order.waitingAtChannel(now), order.Route.Channel)
}

// waitingAtChannel leaves a place for the channel's name.
func (s State) waitingAtChannel(now time.Time) string {
	switch obstacle := s.maySend(now); {
	case obstacle == heldByRestore:
		return "A restore of the database keeps it from %s: see `payloom restore check`."
	case obstacle == accountFrozen:
		return "A frozen account keeps it from %s."
	case obstacle == paymentDisputed:
		return "It will not be sent to %s, as a dispute has taken the money that it was to refund."
	case obstacle == payeeChanged:
		return "It will not be sent to %s, as its payee was changed, blocked or removed."
	case obstacle == methodRemoved:
		return "It will not be sent to %s, as its saved method was removed."
	case obstacle == paused, s.captureDue() && s.Conditions.Paused:
		return "It waits for an admin to lift the pause that keeps it from %s."
	case s.awaitsCapture(now):
		return "It is authorized at %s, and waits for your application to capture or cancel it. Nothing is booked."
	case s.captureDue():
		return "It is authorized at %s, and its capture waits to be sent."
	case s.Route.Phase == PhaseCapturing || s.capturePending():
		return "It waits for %s to confirm its capture. Until then nothing is booked."
	case s.Route.Phase == PhaseUnsent || s.Route.Phase == PhaseAbsent:
		return "It has not reached %s yet, and will be sent again."
	case s.awaitsHandOver() && s.Conditions.Remittance.Stage == InReadyFile:
		return "It is in a remittance, which waits to be handed over to %s."
	case s.awaitsHandOver():
		return "It waits to be gathered into a remittance for %s."
	case s.Route.NextAction != nil && s.Kind == Payment:
		return "It waits for the buyer to pay at %s."
	case s.Route.NextAction != nil:
		return "It waits for the payee to accept it at %s."
	case s.Route.Phase == PhaseUnknown:
		return "It waits for %s to say what became of it. Until then nothing is released or booked."
	}
	return "It waits for %s to confirm it."
}

func (s State) waitingAfterItsEnd() string {
	unsettled := s.BookedAt != nil && s.SettledAt == nil && s.Route != nil
	switch {
	case s.keepsAuthorization() && !s.DueAt.IsZero():
		return fmt.Sprintf("It waits for %s to void its authorization.", s.Route.Channel)
	case s.InEscrow() && unsettled:
		return fmt.Sprintf("The money is in escrow, and waits to be released. "+
			"Its line on the statement of %s is still to come.", s.Route.Channel)
	case s.InEscrow():
		return "The money is in escrow, and waits to be released."
	case unsettled:
		return fmt.Sprintf("It waits for its line on the statement of %s.", s.Route.Channel)
	}
	return ""
}

// Summary says how the order stands and why. It quotes nothing that a person has typed.
func Summary(order State, now time.Time) string {
	summary := fmt.Sprintf("The %s of %s is %s", order.Kind, order.Amount, order.Status)
	if order.FailureCode != "" {
		summary += ": " + string(order.FailureCode)
	}
	if waiting := WaitingFor(order, now); waiting != "" {
		return summary + ". " + waiting
	}
	return summary + "."
}
