package statemachine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestChangedPayeeFreesOnlyAPayoutThatNoFileCanHave(t *testing.T) {
	for stage, want := range map[RemittanceStage]Status{
		AwaitsRemittance: Failed, PerhapsRemitted: Paying, InReadyFile: Paying, WithBank: Paying,
	} {
		payout := State{
			Kind: Payout, Status: Paying, Route: &Route{Phase: PhasePending},
			Conditions: Conditions{PayeeChanged: true, Remittance: Remittance{Stage: stage}},
		}
		after, effects, err := Decide(payout, RemittanceGathered{}, time.Now())
		require.NoError(t, err)
		assert.Equal(t, want, after.Status, "at stage %d", stage)
		assert.NotContains(t, effects, AddToRemittance{})
	}
}
