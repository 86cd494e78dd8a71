package timeline_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/reconcile"
	"github.com/payloom/payloom/internal/staff/views/timeline"
	sm "github.com/payloom/payloom/statemachine"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// openBooks keeps the real time, since a timeline is sorted by the clocks of several packages.
func openBooks(t *testing.T) *ordertest.Books {
	t.Helper()
	t.Parallel()
	b := ordertest.Open(t)
	b.Orders = b.Orders.WithClock(postgres.Now)
	return b
}

func read(b *ordertest.Books, order id.Order) wire.Timeline {
	found, err := timeline.NewReader(b.DB, b.Orders).Of(b.T.Context(), ordertest.Actor, orders.KindOf(order), order)
	require.NoError(b.T, err)
	return found
}

func story(found wire.Timeline) []string {
	return slicex.Map(found.Data, func(item wire.TimelineItem) string {
		return string(item.Type) + " | " + item.Summary
	})
}

type onePercent struct{}

func (onePercent) Terms(string) (reconcile.Terms, bool) {
	return reconcile.Terms{Tenant: pgtest.Tenant, Zone: time.UTC, FeeRate: new(money.Whole / 100)}, true
}

func settle(b *ordertest.Books, payment id.Order) id.Reconciliation {
	ctx, service := b.T.Context(), reconcile.NewService(b.DB, b.Orders, onePercent{}, wire.Links{})
	run, err := service.Accept(ctx, ordertest.Actor, nil,
		wire.NewReconciliation{Channel: ordertest.Channel, Date: "2024-03-14"})
	require.NoError(b.T, err)
	text := fmt.Sprintf(
		"type,order_no,channel_ref,amount,fee,currency,time\npayment,%s,r1,100,0.60,USD,2024-03-14T12:00:00Z\n",
		id.NumberOf(payment),
	)
	_, err = service.Import(ctx, run, reconcile.Download{
		Parts: []statement.Part{{Layout: statement.Layout{Format: statement.CSV}, Content: strings.NewReader(text)}},
	}, func(int) {})
	require.NoError(b.T, err)
	_, err = service.MatchChunk(ctx, reconcile.Pass{Run: run.ID, OnDoubt: reconcile.Raise})
	require.NoError(b.T, err)
	return run.ID
}

func TestTimelineTellsEverythingInOrder(t *testing.T) {
	b := openBooks(t)
	payment := b.AcceptPayment(wire.NewPayment{
		To: b.Wallet(), Amount: "100", Splits: []wire.NewSplit{{To: b.Wallet(), Percent: "10"}},
	})
	b.Send(payment, ordertest.Lost)
	b.Exchange(payment, provider.Query, ordertest.Says(provider.Pending))
	callback := b.Callback(payment, provider.Succeeded)
	callback.EventID = "e1"
	b.Store(callback)
	b.Store(callback)
	b.Refresh(payment)
	refund := b.Refund(payment, "30", provider.Pending)
	run := settle(b, payment)
	_, err := b.Orders.AskToRetry(t.Context(), ordertest.Actor, nil, sm.Payment, payment,
		wire.Action{Reason: "100%s sure?"})
	require.NoError(t, err)

	found := read(b, payment)
	require.Equal(t, []string{
		"status | created: asked for by command-line",
		"status | paying: allowed by risk",
		"exchange | send to the channel acme: unknown (the connection was lost)",
		"exchange | query to the channel acme: pending",
		"callback | callback e1: succeeded, delivered 2 times",
		"status | paid: confirmed by callback",
		"transaction | payment transaction of 100.00 USD posted",
		"refund | refund of 30.00 USD opened, now paying",
		"statement_line | payment line of 100.00 USD with a fee of 0.60 USD on the statement of 2024-03-14, booked",
		"status | settled: matched by " + run.String(),
		"break | fee mismatch (open): the channel charged 0.60 USD where the contract gives 1.00 USD",
		"request | retry asked for by command-line: 100%s sure? (not applied yet)",
	}, story(found))
	assert.Equal(t, sm.Paid, found.Data[5].Status)
	assert.Equal(t, refund.String(), found.Data[7].Object)
	assert.False(t, found.HasMore)
}

func TestLongTimelineKeepsItsNewestItems(t *testing.T) {
	b := openBooks(t)
	payment := b.Payment(b.Wallet(), "1", provider.Pending)
	pgtest.Exec(t, b.DB, `
		INSERT INTO exchanges (order_id, channel, started_at, operation, answer, detail)
		SELECT $1, 'acme', $2, 'query', 'pending', n FROM generate_series(1, 5001) n`, payment, postgres.Now())

	found := read(b, payment)
	assert.True(t, found.HasMore)
	require.Len(t, found.Data, 5000)
	assert.Equal(t, "query to the channel acme: pending (2)", found.Data[0].Summary)
	assert.Equal(t, "query to the channel acme: pending (5001)", found.Data[4999].Summary)
}

func TestTimelineKeepsTenantsAndKindsApart(t *testing.T) {
	b := openBooks(t)
	payment := b.AcceptPayment(wire.NewPayment{To: b.Wallet(), Amount: "1"})
	_, err := b.Orders.StoreCallback(t.Context(), "stranger", "theirs", b.Callback(payment, provider.Succeeded), nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"status | created: asked for by command-line"}, story(read(b, payment)))

	reader := timeline.NewReader(b.DB, b.Orders)
	_, err = reader.Of(t.Context(), access.CommandLine("stranger"), sm.Payment, payment)
	assert.True(t, problem.Is(err, problem.NotFound), err)
	_, err = reader.Of(t.Context(), ordertest.Actor, sm.Refund, payment)
	assert.True(t, problem.Is(err, problem.NotFound), err)
}
