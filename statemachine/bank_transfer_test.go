package statemachine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/money"
	sm "github.com/payloom/payloom/statemachine"
)

func TestAPaymentToOurBankMakesNoCallWhileItWaits(t *testing.T) {
	t.Parallel()
	expiry := time.Date(2026, time.March, 31, 12, 0, 0, 0, time.UTC)
	due := expiry.AddDate(0, 0, 5)
	order := sm.State{
		Kind: sm.Payment, Status: sm.Paying, Amount: money.Currency("EUR").Of(100), DueAt: expiry.Add(-time.Hour),
		Payment: &sm.PaymentDetails{ExpiresAt: expiry, StatementDueAt: due},
		Route: &sm.Route{
			Channel: "bank", Phase: sm.PhasePending, Polls: 7, NextAction: &sm.NextAction{Type: sm.ActionBankTransfer},
		},
	}
	take := func(input sm.Input, now time.Time) (effects []sm.Effect) {
		var err error
		order, effects, err = sm.Decide(order, input, now)
		require.NoError(t, err)
		return effects
	}

	// An earlier release has left it polling.
	assert.Empty(t, take(sm.StepDue{Step: sm.QueryChannel}, order.DueAt))
	assert.Zero(t, sm.PollAt(order, expiry.Add(-time.Minute)))
	assert.Empty(t, take(sm.StatedUnpaid{}, expiry.Add(-time.Minute)))

	assert.Empty(t, take(sm.StepDue{Step: sm.CloseAtChannel}, expiry))
	assert.Equal(t, due, order.DueAt)
	assert.Contains(t, sm.WaitingFor(order, expiry), "waits for the statement of bank")

	take(sm.StepDue{Step: sm.CloseAtChannel}, due)
	step, _ := sm.Next(order, due)
	assert.Equal(t, sm.AwaitOperator, step)
	assert.True(t, order.NeedsPerson())

	take(sm.StatedUnpaid{}, due)
	assert.Equal(t, sm.Canceled, order.Status)
	assert.Equal(t, sm.Expired, order.FailureCode)
	assert.False(t, order.NeedsPerson())
}
