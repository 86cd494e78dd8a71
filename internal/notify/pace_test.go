package notify_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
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

func TestADeliveryCostsNoMoreAfterManyOthers(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*office){
		"planned with no statistics": func(*office) {},
		"planned for a handful":      func(o *office) { pgtest.Exec(o.t, o.db, `VACUUM ANALYZE`) },
		"while a report keeps a snapshot": func(o *office) {
			pgtest.Exec(o.t, pgtest.Begin(o.t, o.db), `SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOffice(t)
			pgtest.StopAutovacuum(t, o.db)
			m := o.healthyMerchant()
			sent := 0
			deliver := func(count int) {
				o.happen(count)
				stop := o.work()
				sent += count
				m.Await(t, sent)
				stop()
			}
			deliver(3)
			prepare(o)
			deliver(60)
			first := pgtest.BlocksRead(t, o.db, func() { deliver(300) })
			deliver(3000)
			later := pgtest.BlocksRead(t, o.db, func() { deliver(300) })

			assert.Less(t, later, 2*first, "only the indexes are deeper")
		})
	}
}
