package channeltest

import (
	"context"
	"net/http"
	"net/http/httptest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

var refusals = []provider.State{provider.Failed, provider.Closed}

func paymentSucceeds(f *fixture) {
	payment := f.newPayment(Wait)
	sent := f.send(&payment)
	require.Equal(f.t, provider.Pending, sent.State)
	assert.NotNil(f.t, sent.NextAction, "the buyer needs a way to pay")
	waiting, err := f.Channel.Query(f.t.Context(), payment)
	require.NoError(f.t, err)
	assert.Equal(f.t, provider.Pending, waiting.State)

	require.True(f.t, f.Provider.Pay(payment))
	f.requireMoved(f.awaitCallbacks(payment, 1)[0].Outcome, price)
	f.requireMoved(f.verdict(payment), price)
}

func paymentIsRefused(f *fixture) {
	payment := f.newPayment(Refuse)
	assert.Contains(f.t, refusals, f.conclude(&payment).State)
	f.assertMovements()
}

func wrongAmountIsReported(f *fixture) {
	payment := f.newPayment(TakeHalf)
	f.requireMoved(f.conclude(&payment), price/2)
	f.requireMoved(f.awaitCallbacks(payment, 1)[0].Outcome, price/2)
}

func repeatMovesMoneyOnce(f *fixture) {
	repeat := func(order channels.Order) channels.Order {
		// The repeat has no reference, as after an answer that was lost.
		first, again := order, order
		f.requireMoved(f.conclude(&first), order.Amount.Minor)
		f.requireMoved(f.conclude(&again), order.Amount.Minor)
		assert.Equal(f.t, first.ChannelRef, again.ChannelRef)
		return first
	}
	payment := repeat(f.newPayment(Succeed))
	repeat(f.newRefund(payment, 100, Succeed))
	f.awaitRefundGap()
	repeat(f.newRefund(payment, price-100, Succeed))
	f.assertMovements(price, -100, -(price - 100))
}

func unknownOrderIsAbsent(f *fixture) {
	payment := f.newPayment(Wait)
	assert.Equal(f.t, provider.Absent, f.verdict(payment).State)
	assert.Equal(f.t, provider.Absent, f.verdict(f.newRefund(f.paidPayment(), 100, Succeed)).State)
	assert.Equal(f.t, provider.Absent, f.verdict(f.newPayout(Succeed)).State)

	closed, err := f.Channel.Close(f.t.Context(), payment)
	require.NoError(f.t, err)
	assert.Equal(f.t, provider.Absent, closed.State)
}

func closeBeforePaying(f *fixture) {
	payment := f.newPayment(Wait)
	f.send(&payment)
	for range 2 {
		closed, err := f.Channel.Close(f.t.Context(), payment)
		require.NoError(f.t, err)
		assert.Equal(f.t, provider.Closed, closed.State)
	}
	if paid := f.Provider.Pay(payment); f.NoCancel {
		assert.Equal(f.t, provider.Closed, f.close(payment).State)
	} else {
		assert.False(f.t, paid)
		assert.Equal(f.t, provider.Closed, f.verdict(payment).State)
	}
	f.assertMovements()
}

func closeAfterPaying(f *fixture) {
	closed, err := f.Channel.Close(f.t.Context(), f.paidPayment())
	require.NoError(f.t, err)
	f.requireMoved(closed, price)
	f.assertMovements(price)
}

func refundsSucceed(f *fixture) {
	payment := f.paidPayment()
	for _, minor := range []int64{167, price - 167} {
		refund := f.newRefund(payment, minor, Succeed)
		f.requireMoved(f.conclude(&refund), minor)
		f.requireMoved(f.verdict(refund), minor)
		// Whatever the provider calls a refunded payment, it was taken.
		f.requireMoved(f.verdict(payment), price)
		f.awaitRefundGap()
	}
}

func refundIsRefused(f *fixture) {
	refund := f.newRefund(f.paidPayment(), price, Refuse)
	assert.Contains(f.t, refusals, f.conclude(&refund).State)
	f.assertMovements(price)
}

func excessiveRefundFails(f *fixture) {
	payment := f.paidPayment()
	first, second := f.newRefund(payment, price-1, Succeed), f.newRefund(payment, 2, Succeed)
	f.conclude(&first)
	refused := f.conclude(&second)
	assert.Equal(f.t, provider.Failed, refused.State)
	assert.NotEmpty(f.t, refused.Reason)
	f.assertMovements(price, -(price - 1))
}

func timeoutIsUnknown(f *fixture) {
	timeOut := func(order channels.Order) channels.Order {
		ctx, giveUp := context.WithCancel(f.t.Context())
		defer giveUp()
		f.Provider.Intercept(func(_ http.ResponseWriter, r *http.Request, provider http.Handler) {
			provider.ServeHTTP(httptest.NewRecorder(), r)
			giveUp()
			panic(http.ErrAbortHandler)
		})
		_, err := f.Channel.Send(ctx, order)
		require.Error(f.t, err)
		f.Provider.Intercept(nil)

		outgoing := order.Kind != sm.Payment
		_, repeats := f.Channel.(channels.Repeater)
		order.Unanswered, order.MayRepeat = outgoing, outgoing && repeats
		if f.NoLookup {
			asked, err := f.Channel.Query(f.t.Context(), order)
			require.NoError(f.t, err)
			require.Equal(f.t, outgoing, asked.State != provider.Absent, "it is %s", asked.State)
			if order.ChannelRef = asked.ChannelRef; !outgoing {
				f.send(&order)
			}
		}
		found := f.verdict(order)
		f.requireMoved(found, order.Amount.Minor)
		order.ChannelRef = found.ChannelRef
		return order
	}
	payment := timeOut(f.newPayment(Succeed))
	timeOut(f.newRefund(payment, 100, Succeed))
	timeOut(f.newPayout(Succeed))
	f.assertMovements(price, -100, -payoutAmount)
}

func probeChecksCredentials(f *fixture) {
	assert.NoError(f.t, f.Channel.Probe(f.t.Context()))
	assert.Error(f.t, f.Impostor.Probe(f.t.Context()))
	f.assertMovements()
}

func answering(status int, body string) Interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body)) // Only an adapter that has hung up can fail it.
	}
}

// nonsense returns answers that say nothing definite.
func nonsense() map[string]Interceptor {
	return map[string]Interceptor{
		"a dropped connection": func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) },
		"a server's error":     answering(http.StatusInternalServerError, `{}`),
		"a proxy's 404":        answering(http.StatusNotFound, `<html>Not found</html>`),
		"an unlisted code":     answering(http.StatusBadRequest, `{"code": "NEW_CODE", "message": "new"}`),
		"too many requests":    answering(http.StatusTooManyRequests, `{}`),
		"an empty success":     answering(http.StatusOK, `{}`),
		"half an answer":       answering(http.StatusOK, `{"status": "succ`),
	}
}

func nonsenseIsUnknown(f *fixture) {
	payment := f.newPayment(Wait)
	if f.NoLookup {
		f.send(&payment)
	}
	for name, answer := range nonsense() {
		f.Provider.Intercept(answer)
		for operation, call := range map[provider.Operation]provider.Call{
			provider.Send: f.Channel.Send, provider.Query: f.Channel.Query, provider.Close: f.Channel.Close,
		} {
			outcome, err := call(f.t.Context(), payment)
			assert.Error(f.t, err, "%s took %s for %q", operation, name, outcome.State)
		}
	}
}
