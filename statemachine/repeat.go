package statemachine

import "time"

// SendUnanswered reports whether a refund or a payout may have reached its channel, which has given it no reference.
func (s State) SendUnanswered() bool {
	return s.Outgoing() && s.Route != nil && s.Route.Ref == "" &&
		(s.Route.Phase == PhaseUnknown || s.Route.Phase == PhasePending)
}

// MayRepeatSend reports whether such an order could be sent now, were its channel to say that it has none.
// At some channels, sending it again is the only way to ask.
func (s State) MayRepeatSend(now time.Time) bool {
	if !s.SendUnanswered() || s.quarantined() {
		return false
	}
	s = s.clone()
	s.Route.Phase = PhaseAbsent
	return s.maySend(now) == noObstacle
}
