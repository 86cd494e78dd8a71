package channeltest

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	patience = time.Minute
	poll     = 10 * time.Millisecond

	// Even, so that it has a half, and 19.90 is one of the amounts that a float gets wrong.
	price        = 19_90
	payoutAmount = 2_68

	// No request goes there: it is only handed to the provider.
	returnURL = "https://shop.example/thanks?order=1&lang=zh"
)

// fixture is one clause's subject, and the merchant's endpoint that its callbacks reach.
type fixture struct {
	Subject
	t *testing.T

	ready        chan struct{} // closed once Subject is set
	rejectNext   atomic.Bool
	deliveriesMu sync.Mutex
	deliveries   []Delivery
}

func newFixture(t *testing.T, open Open) *fixture {
	f := &fixture{t: t, ready: make(chan struct{})}
	merchant := httptest.NewServer(http.HandlerFunc(f.receive))
	t.Cleanup(merchant.Close)
	defer close(f.ready)
	f.Subject = open(t, merchant.URL+"/callbacks/test")
	return f
}

func (f *fixture) receive(w http.ResponseWriter, r *http.Request) {
	<-f.ready
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	f.deliveriesMu.Lock()
	f.deliveries = append(f.deliveries, Delivery{Header: r.Header.Clone(), Body: body})
	rejected := f.rejectNext.Swap(false)
	f.deliveriesMu.Unlock()
	if rejected {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	reply := f.Channel.Acknowledgement()
	w.Header().Set("Content-Type", reply.ContentType)
	w.WriteHeader(reply.Status)
	_, _ = w.Write(reply.Body) // A provider that has hung up calls again.
}

// heard is a callback, as it arrived and as the adapter reads it.
type heard struct {
	Delivery
	channels.Callback
}

// awaitCallbacks waits for at least that many callbacks which say that the order has succeeded.
func (f *fixture) awaitCallbacks(order channels.Order, count int) []heard {
	f.t.Helper()
	return f.await(order, count, func(said channels.Outcome) bool { return said.State == provider.Succeeded })
}

func (f *fixture) await(order channels.Order, count int, wanted func(channels.Outcome) bool) (found []heard) {
	f.t.Helper()
	require.EventuallyWithT(f.t, func(c *assert.CollectT) {
		f.deliveriesMu.Lock()
		deliveries := slices.Clone(f.deliveries)
		f.deliveriesMu.Unlock()
		found = nil
		for _, each := range deliveries {
			callback, err := f.Channel.ReadCallback(f.t.Context(), each.Header, each.Body)
			if errors.Is(err, channels.ErrIrrelevant) {
				continue
			}
			require.NoError(c, err, "a genuine callback")
			if callback.OrderNo != order.OrderNo {
				continue
			}
			_, err = f.captureIfAutomatic(order, callback.Outcome)
			require.NoError(c, err)
			if wanted(callback.Outcome) {
				found = append(found, heard{each, callback})
			}
		}
		assert.GreaterOrEqual(c, len(found), count, "callbacks that say so")
	}, patience, poll)
	return found
}

func (f *fixture) arrange(order channels.Order, plan Plan) channels.Order {
	f.t.Helper()
	order.CreatedAt = time.Now()
	order = f.Provider.Arrange(order, plan)
	require.NoError(f.t, f.Channel.Check(order))
	return order
}

func (f *fixture) newPayment(plan Plan) channels.Order { return f.arrange(f.blankPayment(), plan) }

// blankPayment returns a payment that has yet to be arranged.
func (f *fixture) blankPayment() channels.Order {
	return channels.Order{
		Kind: sm.Payment, OrderNo: id.NumberOf(id.NewOrder("pay")), Amount: f.Currency.Of(price),
		Description: "Tea & 茶", ExpiresAt: new(time.Now().Add(time.Hour)),
	}
}

func (f *fixture) newRefund(payment channels.Order, minor int64, plan Plan) channels.Order {
	return f.arrange(channels.Order{
		Kind: sm.Refund, OrderNo: id.NumberOf(id.NewOrder("ref")), Amount: f.Currency.Of(minor), Payment: &payment,
	}, plan)
}

func (f *fixture) newPayout(plan Plan) channels.Order {
	if f.NoPayouts {
		f.t.Skip("the channel makes no payouts with these settings")
	}
	return f.arrange(channels.Order{
		Kind: sm.Payout, OrderNo: id.NumberOf(id.NewOrder("out")), Amount: f.Currency.Of(payoutAmount),
	}, plan)
}

// send sends an order, and keeps what the platform would of the answer.
func (f *fixture) send(order *channels.Order) channels.Outcome {
	f.t.Helper()
	outcome, err := f.Channel.Send(f.t.Context(), *order)
	require.NoError(f.t, err)
	outcome, err = f.captureIfAutomatic(*order, outcome)
	require.NoError(f.t, err)
	order.ChannelRef, order.Acknowledged = outcome.ChannelRef, outcome.State == provider.Pending
	return outcome
}

// verdict queries an order until it is no longer pending.
func (f *fixture) verdict(order channels.Order) (outcome channels.Outcome) {
	f.t.Helper()
	require.EventuallyWithT(f.t, func(c *assert.CollectT) {
		var err error
		outcome, err = f.Channel.Query(f.t.Context(), order)
		require.NoError(c, err)
		outcome, err = f.captureIfAutomatic(order, outcome)
		require.NoError(c, err)
		assert.NotEqual(c, provider.Pending, outcome.State)
	}, patience, poll)
	return outcome
}

// conclude sends an order and returns its verdict, whether that comes at once or later.
func (f *fixture) conclude(order *channels.Order) channels.Outcome {
	f.t.Helper()
	outcome := f.send(order)
	if outcome.State == provider.Pending {
		outcome = f.verdict(*order)
		order.ChannelRef = outcome.ChannelRef
	}
	return outcome
}

func (f *fixture) paidPayment() channels.Order {
	f.t.Helper()
	payment := f.newPayment(Succeed)
	f.requireMoved(f.conclude(&payment), price)
	payment.Booked = true
	return payment
}

// awaitRefundGap lets as much time pass as the platform would between two refunds of a payment.
func (f *fixture) awaitRefundGap() {
	spacer, spaces := f.Channel.(channels.RefundSpacer)
	if clock, keepsTime := f.Provider.(Clock); spaces && keepsTime {
		clock.Elapse(spacer.RefundGap())
	}
}

func (f *fixture) requireMoved(outcome channels.Outcome, minor int64) {
	f.t.Helper()
	require.Equal(f.t, provider.Succeeded, outcome.State, outcome.Reason)
	require.Equal(f.t, f.Currency.Of(minor), outcome.Amount)
	require.NotEmpty(f.t, outcome.ChannelRef)
}

func (f *fixture) download(date calendar.Date) ([]statement.Line, error) {
	return Download(f.t.Context(), f.Channel, date)
}

func (f *fixture) lines(date calendar.Date) []statement.Line {
	f.t.Helper()
	lines, err := f.download(date)
	require.NoError(f.t, err)
	// A line that is nothing but a fee moves no order's money.
	return slices.DeleteFunc(lines, func(l statement.Line) bool {
		return l.Type == statement.Fee && l.Amount.Minor == 0
	})
}

// assertMovements checks all the money that the provider has moved, signed from our side.
func (f *fixture) assertMovements(want ...int64) {
	f.t.Helper()
	var moved []int64
	for _, line := range f.lines(f.Provider.Day()) {
		moved = append(moved, line.Amount.Minor)
	}
	assert.ElementsMatch(f.t, want, moved, "amounts on the statement")
}
