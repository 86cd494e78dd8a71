package statemachine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	sm "github.com/payloom/payloom/statemachine"
)

func TestAnUnansweredSendIsRepeatedOnlyIfItCouldBeSent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change                func(*sm.State)
		unanswered, mayRepeat bool
	}{
		"its answer was lost":  {func(*sm.State) {}, true, true},
		"it is left pending":   {func(s *sm.State) { s.Route.Phase = sm.PhasePending }, true, true},
		"it never left":        {func(s *sm.State) { s.Route.Phase = sm.PhaseUnsent }, false, false},
		"it has a reference":   {func(s *sm.State) { s.Route.Ref = "batch" }, false, false},
		"its account froze":    {func(s *sm.State) { s.Conditions.Frozen = true }, true, false},
		"its channel paused":   {func(s *sm.State) { s.Conditions.Paused = true }, true, false},
		"its payee changed":    {func(s *sm.State) { s.Conditions.PayeeChanged = true }, true, false},
		"it has been restored": {func(s *sm.State) { s.Route.Quarantined = true }, true, false},
		"operators failed it":  {func(s *sm.State) { s.Status = sm.Failed }, true, false},
	} {
		payout := sm.State{Kind: sm.Payout, Status: sm.Paying, Route: &sm.Route{Phase: sm.PhaseUnknown}}
		c.change(&payout)
		phase := payout.Phase()
		assert.Equal(t, c.unanswered, payout.SendUnanswered(), name)
		assert.Equal(t, c.mayRepeat, payout.MayRepeatSend(time.Now()), name)
		assert.Equal(t, phase, payout.Phase(), name)
	}
}
