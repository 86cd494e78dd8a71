package notify_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/notify/notifytest"
)

// distant is a receiver that takes a tenth of a second to answer.
type distant struct {
	id               id.Destination
	atOnce, answered atomic.Int64
}

// distantMerchant answers each request with the status for the number of requests that it then has in hand.
func (o *office) distantMerchant(policy wire.DeliveryPolicyPatch, status func(atOnce int64) int) *distant {
	d := &distant{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		defer d.atOnce.Add(-1)
		code := status(d.atOnce.Add(1))
		if code == http.StatusOK {
			<-time.After(100 * time.Millisecond)
			d.answered.Add(1)
		}
		w.WriteHeader(code)
	}))
	o.t.Cleanup(server.Close)
	endpoint, err := o.CreateEndpoint(o.ctx, actor, nil, wire.NewWebhookEndpoint{URL: server.URL, Policy: policy})
	require.NoError(o.t, err)
	d.id = endpoint.ID
	return d
}

func TestADistantEndpointGetsManyAtOnceAndAHangingOneFew(t *testing.T) {
	o := newOffice(t)
	stuck := o.merchantWith(withPolicy(wire.DeliveryPolicyPatch{Timeout: new(60)}), notifytest.Hang)
	defer stuck.Answer(http.StatusOK)
	var many atomic.Bool
	o.distantMerchant(wire.DeliveryPolicyPatch{}, func(atOnce int64) int {
		many.CompareAndSwap(false, atOnce > 64)
		return http.StatusOK
	})
	o.happen(3000)
	o.work()

	o.eventually("more than 64 requests at once", many.Load)
	assert.Len(t, stuck.Received(), 8)
}

func TestAnEndpointThatRefusesACrowdKeepsItsCircuitClosed(t *testing.T) {
	o := newOffice(t)
	const events, capacity = 600, 20
	var refused atomic.Int64
	limited := o.distantMerchant(wire.DeliveryPolicyPatch{Concurrency: new(64), BreakerCooldown: new(3600)},
		func(atOnce int64) int {
			if atOnce <= capacity {
				return http.StatusOK
			}
			refused.Add(1)
			return http.StatusServiceUnavailable
		})
	o.happen(events)
	o.work()

	o.eventually("every event", func() bool {
		o.skipWaits()
		return limited.answered.Load() == events
	})
	assert.Less(t, refused.Load(), int64(events/5))
	endpoint, err := o.GetEndpoint(o.ctx, actor, limited.id)
	require.NoError(t, err)
	assert.Nil(t, endpoint.CircuitOpenUntil)
}

// deduct commits so many transactions, whose events have to be read from the books.
func (o *office) deduct(from, to id.Account, count int) {
	changes := make([]ledger.Change, count)
	for n := range changes {
		changes[n] = ledger.Change{Actor: actor, Post: &ledger.Draft{
			ID: id.New[id.Transaction](), Type: wire.TransactionTypeDirect,
			Postings: []ledger.Posting{{From: from, To: to, Amount: money.Currency("USD").Of(1)}},
		}}
	}
	require.NoError(o.t, o.db.InTx(o.ctx, func(tx pgx.Tx) error {
		_, err := ledger.Post(o.ctx, tx, changes)
		return err
	}))
}

func TestADeliveryCostsNoMoreAfterManyOthers(t *testing.T) {
	t.Parallel()
	for name, sql := range map[string]string{"no statistics": `SELECT`, "those of empty tables": `VACUUM ANALYZE`} {
		t.Run("planned with "+name, func(t *testing.T) {
			pgtest.WantUnused(t)
			o := newOffice(t)
			bank, wallet := id.New[id.Account](), id.New[id.Account]()
			pgtest.Exec(t, o.db, `
				INSERT INTO accounts (id, type, tenant, currency, status, name, gl_code, description, version,
					posted_at, created_at)
				SELECT *, $3, 'USD', 'normal', '', '', '', 1, now(), now()
				FROM (VALUES ($1, 'asset'), ($2, 'wallet')) a`, bank, wallet, pgtest.Tenant)
			o.deduct(bank, wallet, 5)
			pgtest.Exec(t, o.db, sql)
			m := o.healthyMerchant()
			deliver := func(count int) {
				total := len(m.Received()) + count
				o.deduct(bank, wallet, count)
				stop := o.work()
				m.Await(t, total)
				stop()
				pgtest.AwaitIdle(t, o.db)
			}
			deliver(60)
			first := pgtest.Reads(t, o.db, func() { deliver(300) })
			deliver(2000)
			later := pgtest.Reads(t, o.db, func() { deliver(300) })

			assert.Less(t, later, 2*first, "only the indexes are deeper")
		})
	}
}
