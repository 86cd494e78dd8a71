package reconcile_test

import (
	"context"
	"crypto/rand"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/reconcile"
	"github.com/payloom/payloom/internal/staff/views/timeline"
	sm "github.com/payloom/payloom/statemachine"
)

const fallback = "other"

// sameTerms gives every channel the desk's terms.
type sameTerms struct{ *desk }

func (s sameTerms) Terms(string) (reconcile.Terms, bool) { return s.terms, true }

// failedOver returns a payment that the desk's channel has refused, and the fallback has answered with that state.
func (d *desk) failedOver(second provider.State) id.Order {
	d.Configure(ordertest.Routes{Fallbacks: []string{fallback}}, ordertest.OpenGate)
	d.service = reconcile.NewService(d.DB, d.Orders, sameTerms{d}, wire.Links{})
	payment := d.Payment(d.wallet, "100", provider.Failed)
	require.Equal(d.T, fallback, d.Exchange(payment, provider.Send, ordertest.Says(second)).Channel)
	return payment
}

func (d *desk) duplicateOf(payment id.Order) id.Order {
	found := ordertest.Column[id.Order](d.Books, `SELECT id FROM orders WHERE duplicate_of = $1`, payment)
	require.Len(d.T, found, 1)
	return found[0]
}

// takenTwice returns a payment that both channels have called back about, and its duplicate at the desk's channel.
func (d *desk) takenTwice() (payment, duplicate id.Order) {
	payment = d.failedOver(provider.Succeeded)
	_, err := d.Orders.StoreCallback(d.T.Context(), pgtest.Tenant, ordertest.Channel, provider.Callback{
		EventID: rand.Text(), OrderNo: id.NumberOf(payment),
		Outcome: provider.Outcome{State: provider.Succeeded, Amount: ordertest.USD(100_00)},
	}, nil)
	require.NoError(d.T, err)
	d.Refresh(payment)
	return payment, d.duplicateOf(payment)
}

func TestBothChannelsOfAPaymentTakenTwiceReconcile(t *testing.T) {
	d := openDesk(t)
	payment, duplicate := d.takenTwice()
	refund := d.RefundsOf(duplicate)[0]
	d.Drive(refund, ordertest.Says(provider.Succeeded))

	for range 2 {
		assert.Equal(t, counts{lines: 2, matched: 2}, d.reconcile(today, line{order: payment},
			line{order: refund, kind: statement.Refund, amount: "-100", fee: "0"}))
	}
	assert.Equal(t, sm.Paid, d.Get(payment).Status, "its own line is on the other channel's statement")
	run, err := d.service.Accept(t.Context(), ordertest.Actor, nil,
		wire.NewReconciliation{Channel: fallback, Date: string(today)})
	require.NoError(t, err)
	require.NoError(t, d.download(run, csv(line{order: payment})))
	_, err = d.conclude(run)
	require.NoError(t, err)

	assert.Equal(t, sm.Settled, d.Get(payment).Status)
	assert.Empty(t, d.OpenBreaks())
	d.assertAccounts("USD", accounts{balance: -60, fees: 60})
}

func TestALineOfAChannelThatAPaymentHasLeftHasThatChannelAsked(t *testing.T) {
	for second, duplicates := range map[provider.State]int{
		provider.Succeeded: 1, provider.Pending: 1, provider.Failed: 0,
	} {
		t.Run(string(second), func(t *testing.T) {
			d := openDesk(t)
			payment, run := d.failedOver(second), d.accept(today)
			require.NoError(t, d.download(run, csv(line{order: payment})))
			run, err := d.service.Load(t.Context(), run.ID)
			require.NoError(t, err)
			pass, err := d.match(t.Context(), run, reconcile.Ask)
			require.NoError(t, err)
			require.Equal(t, 1, pass.Doubted)

			answers := []provider.Call{ordertest.Lost, ordertest.Says(provider.Succeeded)}
			d.Drive(payment, func(ctx context.Context, order provider.Instruction) (provider.Outcome, error) {
				if order.Channel == fallback {
					return ordertest.Says(second)(ctx, order)
				}
				answer := answers[0]
				answers = answers[1:]
				return answer(ctx, order)
			})
			run, err = d.conclude(run)
			require.NoError(t, err)

			assert.Equal(t, counts{lines: 1, matched: 1}, counts{run.Lines, run.Matched, run.Breaks})
			assert.Len(t, ordertest.Column[id.Order](d.Books, `SELECT id FROM orders WHERE duplicate_of = $1`, payment),
				duplicates)
		})
	}
}

func TestADuplicateIsLinkedToItsPaymentAndIsNoLostSale(t *testing.T) {
	d := openDesk(t)
	d.SetClock(postgres.Now()) // A report finds orders by the time in their IDs.
	payment, duplicate := d.takenTwice()

	for from, to := range map[id.Order]id.Order{payment: duplicate, duplicate: payment} {
		story, err := timeline.NewReader(d.DB, d.Orders).Of(t.Context(), ordertest.Actor, sm.Payment, from)
		require.NoError(t, err)
		assert.Contains(t, slicex.Map(story.Data, func(i wire.TimelineItem) string { return i.Object }), to.String())
	}
	day := calendar.DateOf(d.Now(), time.UTC)
	activity, err := reports.NewService(d.DB).Activity(t.Context(), ordertest.Actor,
		reports.ActivityQuery{Period: reports.Period{From: day.AddDays(-1), To: day}})
	require.NoError(t, err)
	require.Len(t, activity.Rows, 1)
	assert.Equal(t, new("1.0000"), activity.Rows[0].Payments.SuccessRate)
	assert.Zero(t, activity.Rows[0].Refunds.Count)
}
