package channels

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/payments/provider"
)

// carelessSaver quotes the token in all that it says.
type carelessSaver struct {
	Channel
	MethodSaver
}

func (carelessSaver) Query(_ context.Context, order Order) (Outcome, error) {
	return Outcome{State: provider.Failed, Reason: order.Saved.Token + " is detached"}, nil
}

func (carelessSaver) QueryMethod(_ context.Context, setup provider.MethodSetup) (provider.MethodOutcome, error) {
	panic(setup.Saved.Token)
}

func (carelessSaver) RemoveMethod(_ context.Context, setup provider.MethodSetup) error {
	return errors.New("POST /methods/" + setup.Saved.Token + "/detach")
}

func TestNoTokenIsQuotedInWhatAChannelSays(t *testing.T) {
	guard, err := newGuard(config.Channel{Name: "cards"})
	require.NoError(t, err)
	registry := &Registry{all: []*Configured{{
		Channel: carelessSaver{}, Name: "cards", guard: guard, hideSecrets: func(text string) string { return text },
	}}}
	setup := provider.MethodSetup{Channel: "cards", Saved: &provider.SavedMethod{Token: "tok_secret"}}

	assert.EqualError(t, registry.RemoveMethod(t.Context(), setup), "POST /methods/[token]/detach")
	_, err = registry.QueryMethod(t.Context(), setup)
	assert.EqualError(t, err, "the channel's adapter panicked: [token]")
	outcome, err := registry.Call(t.Context(), provider.Query, Order{Channel: "cards", Saved: setup.Saved})
	require.NoError(t, err)
	assert.Equal(t, "[token] is detached", outcome.Reason)
}
