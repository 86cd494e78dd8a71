package statemachine

import "time"

// SendUnanswered reports whether a refund or a payout may have reached its channel, which has given it no reference.
// One that was restored with its funds reserved may have been sent since the backup.
func (s State) SendUnanswered() bool {
	return s.Outgoing() && s.Route != nil && s.Route.Ref == "" &&
		(s.Route.Phase == PhaseUnknown || s.Route.Phase == PhasePending || s.quarantined() && s.Status == Paying)
}

// MayRepeatSend reports whether a query of such an order may send it again, which at some channels is the only way
// to ask. It may if the order could be sent now, were its channel to say that it has none.
func (s State) MayRepeatSend(now time.Time) bool {
	if !s.Conditions.AsksByRepeating || !s.SendUnanswered() || s.quarantined() {
		return false
	}
	s = s.clone()
	s.Route.Phase = PhaseAbsent
	return s.maySend(now) == noObstacle
}
