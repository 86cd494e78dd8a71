package channels_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/payments/provider"
)

const apiKey = "sk_never_to_be_shown"

// scripted is a channel whose sends a test answers.
type scripted struct {
	channels.Channel
	send provider.Call
}

func (s scripted) Send(ctx context.Context, order channels.Order) (channels.Outcome, error) {
	return s.send(ctx, order)
}

// caller returns the way to send an order through any of the channels, which all answer with send.
func caller(t *testing.T, send provider.Call, given ...config.Channel) func(channels.Order) (channels.Outcome, error) {
	settings, err := config.SettingsOf(map[string]string{"key": apiKey})
	require.NoError(t, err)
	for n := range given {
		given[n].Type, given[n].Tenant, given[n].Settings = "scripted", "shop", settings
	}
	r, err := channels.NewRegistry(given,
		map[string]channels.Adapter{"scripted": func(settings config.Settings, _ string) (channels.Channel, error) {
			_, err := config.DecodeSettings[map[string]config.Secret](settings)
			return scripted{send: send}, err
		}}, "")
	require.NoError(t, err)
	return func(order channels.Order) (channels.Outcome, error) { return r.Call(t.Context(), provider.Send, order) }
}

func errorOf(_ channels.Outcome, err error) error { return err }

func TestBreakerOpensAfterFailuresInARowAndClosesByItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls, down, order := 0, errors.New("503"), channels.Order{Channel: "bank"}
		call := caller(t, func(context.Context, channels.Order) (channels.Outcome, error) {
			calls++
			return channels.Outcome{State: provider.Failed}, down
		}, config.Channel{Name: "bank", Breaker: config.Breaker{Failures: 3, OpenFor: time.Minute}})

		for range 3 {
			assert.EqualError(t, errorOf(call(order)), "503")
		}
		assert.ErrorIs(t, errorOf(call(order)), provider.ErrNotSent)
		assert.Equal(t, 3, calls)

		down = nil
		<-time.After(time.Minute + time.Second)
		for range 5 {
			assert.NoError(t, errorOf(call(order)), "a decline is no failure of the channel")
		}
	})
}

func TestHangingChannelUsesOnlyItsOwnTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hanging := make(chan struct{}, 10)
		call := caller(t, func(ctx context.Context, order channels.Order) (channels.Outcome, error) {
			if order.Channel == "stuck" {
				hanging <- struct{}{}
				<-ctx.Done()
			}
			return channels.Outcome{State: provider.Pending}, ctx.Err()
		}, config.Channel{Name: "stuck", Concurrency: 2}, config.Channel{Name: "sound", Concurrency: 1})

		turnedAway := make(chan error, 10)
		for range 10 {
			go func() { turnedAway <- errorOf(call(channels.Order{Channel: "stuck"})) }()
		}
		synctest.Wait()
		began := time.Now()
		require.NoError(t, errorOf(call(channels.Order{Channel: "sound"})))
		assert.Zero(t, time.Since(began))
		for range 8 {
			assert.ErrorIs(t, <-turnedAway, provider.ErrNotSent)
		}
		assert.Len(t, hanging, 2)
	})
}

func TestRateSpreadsCallsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		call := caller(t, func(context.Context, channels.Order) (channels.Outcome, error) {
			return channels.Outcome{}, nil
		}, config.Channel{Name: "bank", Rate: 10})
		began := time.Now()
		for range 30 {
			require.NoError(t, errorOf(call(channels.Order{Channel: "bank"})))
		}
		assert.Equal(t, 2*time.Second, time.Since(began).Round(time.Millisecond))
	})
}

func TestOnlyACallThatGotNoConnectionCountsAsUnsent(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		panic(http.ErrAbortHandler)
	}))
	call := caller(t, func(ctx context.Context, _ channels.Order) (channels.Outcome, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL+"/pay?token=signed", nil)
		require.NoError(t, err)
		response, err := channels.NewHTTPClient().Do(request)
		if err == nil {
			response.Body.Close()
		}
		return channels.Outcome{}, err
	}, config.Channel{Name: "bank"})

	outcome, err := call(channels.Order{Channel: "bank"})
	require.Error(t, err)
	assert.NotErrorIs(t, err, provider.ErrNotSent)
	assert.NotContains(t, err.Error(), "signed")
	assert.Regexp(t, `^POST /pay: no answer after \d+ ms$`, strings.Join(outcome.Notes, ""))

	server.Close()
	assert.ErrorIs(t, errorOf(call(channels.Order{Channel: "bank"})), provider.ErrNotSent)
	assert.ErrorIs(t, errorOf(call(channels.Order{Channel: "removed"})), provider.ErrNotSent)
}

func TestSecretsAndPayeesAreTakenOutOfWhatAChannelSays(t *testing.T) {
	t.Parallel()
	call := caller(t, func(ctx context.Context, order channels.Order) (channels.Outcome, error) {
		said := fmt.Sprintf("%s may not pay %s at %s", apiKey, order.Destination["name"], order.Destination["account"])
		channels.Note(ctx, "%s", said)
		return channels.Outcome{Reason: said}, errors.New(said)
	}, config.Channel{Name: "bank"})

	outcome, err := call(channels.Order{
		Channel: "bank", Destination: wire.Pairs{"name": "张三", "account": "6222020200112233"},
	})
	clean := config.SecretOf(apiKey).String() + " may not pay **** at ****2233"
	assert.EqualError(t, err, clean)
	assert.Equal(t, channels.Outcome{Reason: clean, Notes: []string{clean}}, outcome)
}

func TestPayeeIsMaskedHoweverAChannelSpellsIt(t *testing.T) {
	t.Parallel()
	call := caller(t, func(_ context.Context, order channels.Order) (channels.Outcome, error) {
		return channels.Outcome{Reason: order.Description}, nil
	}, config.Channel{Name: "bank"})
	payee := wire.Pairs{"nickname": "ann", "login": "ann.lee+shop@example.com", "name": `Zoë "Z" Ng`}

	for said, clean := range map[string]string{
		"ann.lee+shop@example.com is not ann": "****.com is not ****",
		"ANN.LEE+SHOP@EXAMPLE.COM":            "****.com",
		"to=ann.lee%2Bshop%40example.com":     "to=****.com",
		`"Zoë \"Z\" Ng"`:                      `"****" Ng"`,
		`Zo\u00eb \"Z\" Ng`:                   `****" Ng`,
	} {
		outcome, err := call(channels.Order{Channel: "bank", Destination: payee, Description: said})
		require.NoError(t, err)
		assert.Equal(t, clean, outcome.Reason)
	}
}

func TestABurstOfCallsWaitsItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		call := caller(t, func(context.Context, channels.Order) (channels.Outcome, error) {
			<-time.After(100 * time.Millisecond)
			return channels.Outcome{}, nil
		}, config.Channel{Name: "bank"})
		began := time.Now()
		var calls sync.WaitGroup
		var refused atomic.Int64
		for range 1000 {
			calls.Go(func() {
				if errorOf(call(channels.Order{Channel: "bank"})) != nil {
					refused.Add(1)
				}
			})
		}
		calls.Wait()
		assert.Zero(t, refused.Load())
		assert.Equal(t, 16*100*time.Millisecond, time.Since(began), "64 at a time")
	})
}

func TestCallsThatWaitedAreNotMadeOnceTheBreakerHasOpened(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var made atomic.Int64
		call := caller(t, func(context.Context, channels.Order) (channels.Outcome, error) {
			made.Add(1)
			<-time.After(time.Second)
			return channels.Outcome{}, errors.New("503")
		}, config.Channel{Name: "bank", Concurrency: 1, Breaker: config.Breaker{Failures: 1}})
		var calls sync.WaitGroup
		for range 5 {
			calls.Go(func() { assert.Error(t, errorOf(call(channels.Order{Channel: "bank"}))) })
		}
		calls.Wait()
		assert.EqualValues(t, 1, made.Load())
	})
}
