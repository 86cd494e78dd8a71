package bench

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/payloom/payloom/cmd/payloom/up"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	// A workflow for each order would take minutes over more.
	largestBaselineBacklog = 1000
	// Checkouts are opened this many at a time, so that opening them is no overload.
	checkoutsAtOnce = 2000
	buyersAtOnce    = 64

	openPayments = `SELECT FROM orders WHERE kind = 'payment' AND status IN ('created', 'paying') AND created_at >= $1`
)

// times calls work with each number below count, at most atOnce at a time.
func times(ctx context.Context, count, atOnce int, work func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for n := 0; n < count && ctx.Err() == nil; n++ {
		group.Go(func() error { return work(ctx, n) })
	}
	return group.Wait()
}

// submit has the API accept that many payments, and does not wait for them.
func (o orderSuite) submit(ctx context.Context, count int, payment func() wire.NewPayment) error {
	return times(ctx, count, o.burstClients(), func(ctx context.Context, _ int) error {
		ctx, cancel := context.WithTimeout(ctx, orderPatience)
		defer cancel()
		for {
			if _, err := post[struct{}](ctx, o.async().sender, "/v1/payments", payment()); !errors.Is(err, errShed) {
				return err
			}
			if err := pause(ctx, pauseAfterShed); err != nil {
				return err
			}
		}
	})
}

func (o orderSuite) awaitPayPages(ctx context.Context, since time.Time) error {
	return o.watcher.awaitNone(ctx, "the pay pages", openPayments+` AND next_action IS NULL`, since)
}

// atOnce sends its checkouts in one instant, each on a connection of its own. When all have their pay pages,
// their buyers pay.
func (o orderSuite) atOnce(ctx context.Context, name string) (orderFigures, error) {
	since := time.Now()
	var answered checkoutReplies
	used, elapsed, err := o.profiled(name, func() error {
		if err := times(ctx, o.AtOnce, o.AtOnce, func(ctx context.Context, _ int) error {
			order, err := post[orderReply](ctx, o.sender, "/v1/payments", o.newCheckout())
			return answered.add(order, time.Since(since), err)
		}); err != nil {
			return err
		}
		if len(answered.accepted) == 0 {
			return errors.New("every payment was shed")
		}
		if err := o.awaitPayPages(ctx, since); err != nil {
			return err
		}
		if err := o.payAsBuyers(ctx, answered.accepted); err != nil {
			return err
		}
		return o.watcher.awaitNone(ctx, "the payments", openPayments, since)
	})
	if err != nil {
		return orderFigures{}, err
	}
	figures := figuresOf(sample{answered.latencies, elapsed}, used)
	figures.Replies = &replyFigures{
		Sent: o.AtOnce, WithPayPage: answered.withPayPage, Shed: o.AtOnce - len(answered.accepted),
	}
	return figures, o.confirm(ctx, sm.Payment, since, len(answered.accepted))
}

// checkoutReplies gathers the replies that were not shed.
type checkoutReplies struct {
	mu          sync.Mutex
	accepted    []id.Order
	latencies   []time.Duration
	withPayPage int
}

func (r *checkoutReplies) add(order orderReply, latency time.Duration, err error) error {
	if errors.Is(err, errShed) {
		return nil
	}
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.accepted, r.latencies = append(r.accepted, order.ID), append(r.latencies, latency)
	if order.NextAction.URL != "" {
		r.withPayPage++
	}
	return nil
}

func (o orderSuite) payAsBuyers(ctx context.Context, payments []id.Order) error {
	buyer := newSender(o.local.SandboxURL, "")
	defer buyer.close()
	return times(ctx, len(payments), buyersAtOnce, func(ctx context.Context, n int) error {
		path := fmt.Sprintf("/orders/%s/pay", id.NumberOf(payments[n]))
		_, err := send[struct{}](ctx, buyer, http.MethodPost, path, nil)
		return err
	})
}

// recovery has payments accepted while Temporal is dead, and times them from its return.
func (o orderSuite) recovery(ctx context.Context, name string) (orderFigures, error) {
	since, count := time.Now(), o.Backlog
	if o.isBaseline {
		count = min(count, largestBaselineBacklog)
	}
	if err := o.local.WithoutTemporal(ctx, func() error { return o.submit(ctx, count, o.newPayment) }); err != nil {
		return orderFigures{}, err
	}
	returned := time.Now()
	used, elapsed, err := o.profiled(name, func() error {
		return o.watcher.awaitNone(ctx, "the payments", openPayments, since)
	})
	if err != nil {
		return orderFigures{}, err
	}
	if err := o.confirm(ctx, sm.Payment, since, count); err != nil {
		return orderFigures{}, err
	}
	var first time.Time
	err = o.watcher.db.QueryRow(ctx,
		`SELECT min(booked_at) FROM orders WHERE tenant = $1 AND kind = 'payment' AND created_at >= $2`,
		up.Tenant, since).Scan(&first)
	figures := totalsOf(count, elapsed, used)
	figures.FirstAfter = rounded(first.Sub(returned).Seconds())
	return figures, err
}

// checkouts compares a platform with many unpaid payments to the same one before it had any.
func (o orderSuite) checkouts(ctx context.Context) (scenario, error) {
	const name = "checkouts"
	var none orderFigures
	if !o.NoBaseline {
		say("%s: the baseline, with none open.", name)
		var err error
		if none, err = o.idleThenPay(ctx, name+"-baseline", 0); err != nil {
			return scenario{}, err
		}
	}
	say("%s: opening %d, and letting them wait for %s.", name, o.Checkouts, o.CheckoutAge)
	for opened := 0; opened < o.Checkouts; opened += checkoutsAtOnce {
		since := time.Now()
		if err := o.submit(ctx, min(checkoutsAtOnce, o.Checkouts-opened), o.newCheckout); err != nil {
			return scenario{}, err
		}
		if err := o.awaitPayPages(ctx, since); err != nil {
			return scenario{}, err
		}
	}
	if err := pause(ctx, o.CheckoutAge); err != nil {
		return scenario{}, err
	}
	many, err := o.idleThenPay(ctx, name, o.Checkouts)
	if err != nil {
		return scenario{}, err
	}
	return many.beside(name, none, "one payment at a time, with no checkout open"), nil
}

// idleThenPay measures the platform with no request, and then with one payment at a time.
func (o orderSuite) idleThenPay(ctx context.Context, name string, checkouts int) (orderFigures, error) {
	since := time.Now()
	used, elapsed, err := o.profiled(name+"-idle", func() error { return pause(ctx, o.Duration) })
	if err != nil {
		return orderFigures{}, err
	}
	figures, err := o.lonePayments(ctx, name)
	if err != nil {
		return orderFigures{}, err
	}
	var open, queries int
	if err := o.watcher.db.QueryRow(ctx, `
		SELECT (SELECT count(*) FROM orders WHERE status = 'paying'),
			(SELECT count(*) FROM exchanges WHERE operation = 'query' AND started_at BETWEEN $1 AND $2)`,
		since, since.Add(elapsed)).Scan(&open, &queries); err != nil {
		return orderFigures{}, err
	}
	if open != checkouts {
		return orderFigures{}, fmt.Errorf("%d checkouts were opened, but %d are open", checkouts, open)
	}
	figures.Waiting = &waitFigures{
		Checkouts: open, Cores: used.times(1 / elapsed.Seconds()),
		QueryRate: rounded(float64(queries) / elapsed.Seconds()),
	}
	say("  %s", figures)
	return figures, nil
}
