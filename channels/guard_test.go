package channels_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/payments/provider"
)

// slowBank takes one call at a time, answers in 6 s, and is given up at its first failure.
func slowBank(t *testing.T) *channels.Registry {
	bank := scripted{send: func(ctx context.Context, _ channels.Order) (channels.Outcome, error) {
		select {
		case <-time.After(6 * time.Second):
		case <-ctx.Done():
		}
		return channels.Outcome{}, ctx.Err()
	}}
	r, err := channels.NewRegistry([]config.Channel{
		{Name: "bank", Type: "scripted", Tenant: "shop", Concurrency: 1, Breaker: config.Breaker{Failures: 1}},
	}, map[string]channels.Adapter{
		"scripted": func(config.Settings, string) (channels.Channel, error) { return bank, nil },
	}, "")
	require.NoError(t, err)
	return r
}

func TestABacklogDoesNotOpenTheBreakerOfASlowChannel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := slowBank(t)
		call := func() error {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			defer cancel()
			return errorOf(r.Call(ctx, provider.Send, channels.Order{Channel: "bank"}))
		}
		var first sync.WaitGroup
		first.Go(func() { assert.NoError(t, call()) })
		<-time.After(1500 * time.Millisecond)
		assert.ErrorIs(t, call(), provider.ErrNotSent)
		first.Wait()
		assert.NoError(t, call())
	})
}

func TestAChannelAsksTheWorkerForTwiceItsConcurrency(t *testing.T) {
	assert.Equal(t, 2, slowBank(t).MostCalls())
}
