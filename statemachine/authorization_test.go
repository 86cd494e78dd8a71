package statemachine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnAuthorizationThatARestoreForgotCanStillBeCaptured(t *testing.T) {
	t.Parallel()
	w := authorizingWorld(true, "first").after(Screen, "").after(SendToChannel, PhasePending)
	w.truth[0], w.order.Route.Quarantined = PhaseAuthorized, true
	w.elapseTo(w.order.Payment.ExpiresAt.Add(time.Hour))

	w = w.after(AwaitRestoreCheck, PhaseAuthorized)
	require.NoError(t, w.fault)
	assert.NoError(t, w.order.CheckCapture(w.now))
}
