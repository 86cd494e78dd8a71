package statemachine

import "testing"

func TestEverySequenceOfEventsAroundASavedMethod(t *testing.T) {
	t.Parallel()
	charge := newWorld(Payment, "first")
	charge.order.ChargesSavedMethod = true
	walk(t, []world{charge}, *depth)
}
