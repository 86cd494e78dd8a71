package channeltest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/payments/provider"
)

const capturedPart = 12_35

// capturer skips the clause for an adapter that cannot capture.
func (f *fixture) capturer() channels.Capturer {
	capturer, captures := f.Channel.(channels.Capturer)
	if !captures {
		f.t.Skip("the adapter does not capture")
	}
	return capturer
}

func (f *fixture) newManualPayment(plan Plan) channels.Order {
	f.capturer()
	payment := f.blankPayment()
	payment.ManualCapture = true
	return f.arrange(payment, plan)
}

func (f *fixture) requireAuthorized(outcome channels.Outcome) {
	f.t.Helper()
	require.Equal(f.t, provider.Authorized, outcome.State, outcome.Reason)
	require.Equal(f.t, f.Currency.Of(price), outcome.Amount)
	require.NotEmpty(f.t, outcome.ChannelRef)
}

// authorizedPayment returns a payment that is ready to have that much captured.
func (f *fixture) authorizedPayment(toCapture int64) channels.Order {
	f.t.Helper()
	payment := f.newManualPayment(Succeed)
	f.requireAuthorized(f.conclude(&payment))
	payment.Authorized, payment.Capture = true, f.Currency.Of(toCapture)
	return payment
}

// capture returns the verdict on a capture, whether that comes at once or later.
func (f *fixture) capture(payment channels.Order) channels.Outcome {
	f.t.Helper()
	outcome, err := f.capturer().Capture(f.t.Context(), payment)
	require.NoError(f.t, err)
	if outcome.State == provider.Pending {
		return f.verdict(payment)
	}
	return outcome
}

// captureIfAutomatic does what the platform does when a payment that is not captured on request is only authorized.
func (f *fixture) captureIfAutomatic(payment channels.Order, outcome channels.Outcome) (channels.Outcome, error) {
	capturer, captures := f.Channel.(channels.Capturer)
	if !captures || payment.ManualCapture || outcome.State != provider.Authorized {
		return outcome, nil
	}
	payment.Authorized, payment.Capture = true, outcome.Amount
	if payment.ChannelRef == "" {
		payment.ChannelRef = outcome.ChannelRef
	}
	return capturer.Capture(f.t.Context(), payment)
}

func (f *fixture) close(payment channels.Order) channels.Outcome {
	f.t.Helper()
	outcome, err := f.Channel.Close(f.t.Context(), payment)
	require.NoError(f.t, err)
	return outcome
}

// loseAnswer has the provider carry out the call's first request that changes anything, and never answer it.
func (f *fixture) loseAnswer(call func(context.Context) error) {
	f.t.Helper()
	ctx, giveUp := context.WithCancel(f.t.Context())
	defer giveUp()
	f.Provider.Intercept(func(w http.ResponseWriter, r *http.Request, provider http.Handler) {
		if r.Method == http.MethodGet {
			provider.ServeHTTP(w, r)
			return
		}
		provider.ServeHTTP(httptest.NewRecorder(), r)
		giveUp()
		panic(http.ErrAbortHandler)
	})
	defer f.Provider.Intercept(nil)
	require.Error(f.t, call(ctx))
}

func authorizationMovesNothing(f *fixture) {
	payment := f.newManualPayment(Wait)
	require.Equal(f.t, provider.Pending, f.send(&payment).State)
	require.True(f.t, f.Provider.Pay(payment))

	heard := f.await(payment, 1, func(said channels.Outcome) bool { return said.State == provider.Authorized })
	f.requireAuthorized(heard[0].Outcome)
	for range 2 {
		asked := f.verdict(payment)
		f.requireAuthorized(asked)
		assert.True(f.t, asked.CaptureBefore.IsZero() || asked.CaptureBefore.After(time.Now()), "time to capture")
	}
	f.assertMovements()
}

func captureIsMadeOnce(f *fixture) {
	payment := f.authorizedPayment(price)
	for range 2 {
		f.requireMoved(f.capture(payment), price)
	}
	f.requireMoved(f.awaitCallbacks(payment, 1)[0].Outcome, price)
	f.requireMoved(f.close(payment), price)
	f.assertMovements(price)
}

func partialCaptureLetsTheRestGo(f *fixture) {
	payment := f.authorizedPayment(capturedPart)
	f.requireMoved(f.capture(payment), capturedPart)
	f.requireMoved(f.capture(payment), capturedPart)
	f.requireMoved(f.awaitCallbacks(payment, 1)[0].Outcome, capturedPart)
	taken := f.verdict(payment)
	f.requireMoved(taken, capturedPart)
	assert.Empty(f.t, taken.OutsideRefunds, "what was let go is no refund")

	payment.Amount, payment.ChannelRef, payment.Booked = taken.Amount, taken.ChannelRef, true
	excessive, whole := f.newRefund(payment, capturedPart+1, Succeed), f.newRefund(payment, capturedPart, Succeed)
	assert.Equal(f.t, provider.Failed, f.conclude(&excessive).State)
	f.requireMoved(f.conclude(&whole), capturedPart)
	f.assertMovements(capturedPart, -capturedPart)
}

func lostCaptureIsFound(f *fixture) {
	payment := f.authorizedPayment(capturedPart)
	f.loseAnswer(func(ctx context.Context) error {
		_, err := f.capturer().Capture(ctx, payment)
		return err
	})
	f.requireMoved(f.verdict(payment), capturedPart)
	f.requireMoved(f.capture(payment), capturedPart)
	f.assertMovements(capturedPart)
}

func nonsenseAboutACaptureIsUnknown(f *fixture) {
	payment := f.authorizedPayment(price)
	for name, answer := range nonsense() {
		f.Provider.Intercept(answer)
		outcome, err := f.capturer().Capture(f.t.Context(), payment)
		assert.Error(f.t, err, "took %s for %q", name, outcome.State)
	}
}

func voidIsFinal(f *fixture) {
	payment := f.authorizedPayment(price)
	for range 2 {
		voided := f.close(payment)
		assert.Equal(f.t, provider.Closed, voided.State)
		assert.False(f.t, voided.Lapsed)
	}
	assert.Contains(f.t, refusals, f.capture(payment).State)
	assert.Equal(f.t, provider.Closed, f.verdict(payment).State)
	f.assertMovements()
}

func captureAndVoidAgree(f *fixture) {
	const races = 5
	capturer := f.capturer()
	var taken []int64
	for range races {
		payment := f.authorizedPayment(price)
		var answers [2]channels.Outcome
		var calls sync.WaitGroup
		for n, call := range []provider.Call{capturer.Capture, f.Channel.Close} {
			calls.Go(func() {
				// The loser may be told to try again, which leaves its outcome unknown.
				if answer, err := call(f.t.Context(), payment); err == nil {
					answers[n] = answer
				}
			})
		}
		calls.Wait()

		final := f.verdict(payment).State
		require.Contains(f.t, []provider.State{provider.Succeeded, provider.Closed}, final)
		for _, answer := range answers {
			if answer.State != "" && answer.State != provider.Pending {
				assert.Equal(f.t, final == provider.Succeeded, answer.State == provider.Succeeded,
					"it was said to be %s, and is %s", answer.State, final)
			}
		}
		if final == provider.Succeeded {
			taken = append(taken, price)
		}
	}
	f.assertMovements(taken...)
}

func lapseIsFoundByAsking(f *fixture) {
	payment := f.authorizedPayment(price)
	require.Implements(f.t, (*Lapser)(nil), f.Provider)
	f.Provider.(Lapser).Lapse(payment)

	for _, outcome := range []channels.Outcome{f.verdict(payment), f.close(payment)} {
		assert.Equal(f.t, provider.Closed, outcome.State)
		assert.True(f.t, outcome.Lapsed)
	}
	assert.Contains(f.t, refusals, f.capture(payment).State)
	f.assertMovements()
}
