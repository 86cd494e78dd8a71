package statemachine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/money"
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
		"it can be looked for": {func(s *sm.State) { s.Conditions.AsksByRepeating = false }, true, false},
		"its account froze":    {func(s *sm.State) { s.Conditions.Frozen = true }, true, false},
		"its channel paused":   {func(s *sm.State) { s.Conditions.Paused = true }, true, false},
		"its payee changed":    {func(s *sm.State) { s.Conditions.PayeeChanged = true }, true, false},
		"it has been restored": {func(s *sm.State) { s.Route.Quarantined = true }, true, false},
		"operators failed it":  {func(s *sm.State) { s.Status = sm.Failed }, true, false},
	} {
		payout := sm.State{Kind: sm.Payout, Status: sm.Paying, Route: &sm.Route{Phase: sm.PhaseUnknown}}
		payout.Conditions.AsksByRepeating = true
		c.change(&payout)
		phase := payout.Phase()
		assert.Equal(t, c.unanswered, payout.SendUnanswered(), name)
		assert.Equal(t, c.mayRepeat, payout.MayRepeatSend(time.Now()), name)
		assert.Equal(t, phase, payout.Phase(), name)
	}
}

func unanswered(kind sm.Kind, now time.Time) sm.State {
	return sm.State{
		Kind: kind, Status: sm.Paying, DueAt: now, Attention: &sm.Attention{Reason: sm.AttentionChannelRequest},
		Route:      &sm.Route{Channel: "wallet", Phase: sm.PhasePending, GiveUpAt: now.Add(time.Hour)},
		Timing:     sm.Timing{FirstRetry: time.Second, CallTimeout: time.Minute, LongestWait: time.Hour},
		Conditions: sm.Conditions{AsksByRepeating: true},
	}
}

func query(t *testing.T, order sm.State, now time.Time) (sm.State, sm.CallChannel) {
	t.Helper()
	order, effects, err := sm.Decide(order, sm.StepDue{Step: sm.QueryChannel}, now)
	require.NoError(t, err)
	require.Len(t, effects, 1)
	return order, effects[0].(sm.CallChannel)
}

func TestAQueryThatRepeatsASendIsInDoubtLikeOne(t *testing.T) {
	t.Parallel()
	now := time.Now()
	answer := func(order sm.State, call sm.CallChannel, out sm.Outcome) sm.State {
		order, _, err := sm.Decide(order, sm.CallAnswered{Call: call, Outcome: out}, now)
		require.NoError(t, err)
		return order
	}
	asking, call := query(t, unanswered(sm.Payout, now), now)
	assert.ErrorContains(t, asking.CheckFailByOperators(), "may yet move the money")
	answered := answer(asking, call, sm.Outcome{State: sm.PhasePending, NeedsPerson: true})
	assert.NoError(t, answered.CheckFailByOperators())

	lost := answer(asking, call, sm.Outcome{State: sm.PhaseUnknown})
	assert.ErrorContains(t, lost.CheckFailByOperators(), "may yet move the money")
	now = now.Add(time.Second)
	asking, call = query(t, lost, now)
	assert.Equal(t, sm.Paying, answer(asking, call, sm.Outcome{State: sm.PhaseFailed}).Status,
		"the repeat before this one may still arrive")

	// A pause is the way to give up on a channel that never answers.
	now, lost.Conditions.Paused = now.Add(time.Minute), true
	asking, call = query(t, lost, now)
	assert.NoError(t, answer(asking, call, sm.Outcome{State: sm.PhaseUnknown}).CheckFailByOperators())
}

func TestARestoredPayoutMayHaveBeenSentSinceTheBackup(t *testing.T) {
	t.Parallel()
	payout := unanswered(sm.Payout, time.Now())
	payout.Route.Phase, payout.Route.Quarantined = sm.PhaseUnsent, true
	assert.True(t, payout.SendUnanswered())
	assert.False(t, payout.MayRepeatSend(time.Now()))

	payout.Status = sm.Created
	assert.False(t, payout.SendUnanswered(), "a pending answer would take it past risk and review")
}

func TestAPaymentIsCapturedUnderTheNameThatWasAuthorized(t *testing.T) {
	t.Parallel()
	now := time.Now()
	payment := unanswered(sm.Payment, now)
	payment.Amount, payment.Route.Ref = money.Currency("USD").Of(100), "shown to the buyer"
	payment.Payment = &sm.PaymentDetails{ExpiresAt: now.Add(time.Hour), Authorization: &sm.Authorization{Manual: true}}
	for _, ref := range []string{"authorized", "authorized later"} {
		var err error
		payment, _, err = sm.Decide(payment, sm.CalledBack{
			Channel: "wallet", Outcome: sm.Outcome{State: sm.PhaseAuthorized, ChannelRef: ref, Amount: payment.Amount},
		}, now)
		require.NoError(t, err)
		assert.Equal(t, "authorized", payment.Route.Ref)
	}
}
