package statemachine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARunsBankPayoutIsNotPolledUntilItIsOverdue(t *testing.T) {
	now := time.Date(2025, time.March, 3, 12, 0, 0, 0, time.UTC)
	overdueAt := now.AddDate(0, 0, 5)
	for ofRun, want := range map[bool]time.Time{true: overdueAt, false: now.Add(5 * time.Second)} {
		payout := State{
			Kind: Payout, Status: Paying, DueAt: now,
			Route:      &Route{Channel: "bank", Phase: PhaseUnknown, GiveUpAt: overdueAt, AnswerBy: overdueAt},
			Timing:     Timing{FirstQuery: 5 * time.Second, LongestWait: time.Hour, FlagAfter: time.Hour},
			Conditions: Conditions{Remittance: Remittance{Stage: AwaitsRemittance, OverdueAt: overdueAt, OfRun: ofRun}},
		}
		after, _, err := Decide(payout, CallAnswered{
			Call: CallChannel{Operation: Send, Channel: "bank", StartedAt: now}, Outcome: Outcome{State: PhasePending},
		}, now)
		require.NoError(t, err)
		assert.Equal(t, want, after.DueAt)
	}
}
