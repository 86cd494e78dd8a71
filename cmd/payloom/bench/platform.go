package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/payloom/payloom/cmd/payloom/up"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/devstack"
)

const (
	orderWallets = 1000
	// A client whose order was shed waits this long before it offers another.
	pauseAfterShed = 100 * time.Millisecond
)

// orderSuite measures orders on a platform as `payloom up` runs it.
type orderSuite struct {
	*Command
	local      *up.Local
	sender     sender
	watcher    *watcher
	wallets    []id.Account
	isBaseline bool
}

// startPlatform runs a platform with some wallets in this process.
func (c *Command) startPlatform(ctx context.Context, stack *devstack.Stack) (orderSuite, error) {
	return c.startPlatformWith(ctx, stack, up.Options{})
}

func (c *Command) startPlatformWith(
	ctx context.Context, stack *devstack.Stack, options up.Options,
) (o orderSuite, err error) {
	listener, err := devstack.Listen(0)
	if err != nil {
		return o, err
	}
	o.Command, o.isBaseline = c, options.WorkflowPerOrder
	if o.local, err = up.Start(ctx, stack, listener, options); err != nil {
		return o, err
	}
	o.sender = newSender(o.local.URL, o.local.APIKey)
	if o.watcher, err = startWatcher(ctx, o.local.DatabaseURL); err != nil {
		o.local.Stop()
		return o, err
	}
	if o.wallets, err = openWallets(ctx, o.local.Platform.DB, orderWallets); err != nil {
		o.stop()
	}
	return o, err
}

func (o orderSuite) stop() {
	o.watcher.stop()
	o.sender.close()
	o.local.Stop()
}

// async returns the suite with clients that do not have the API wait for their orders.
func (o orderSuite) async() orderSuite {
	o.sender.async = true
	return o
}

// orderReply is what the benchmarks read of an order.
type orderReply struct {
	ID         id.Order         `json:"id"`
	Status     wire.OrderStatus `json:"status"`
	NextAction struct {
		URL string `json:"url"`
	} `json:"next_action"`
}

// newCheckout is a payment that waits at its pay page.
func (o orderSuite) newCheckout() wire.NewPayment {
	_, to := uniform(o.wallets)
	return wire.NewPayment{
		Amount: "1.25", Currency: string(currency), To: to, Reference: randomKey(), Channel: up.Channel,
	}
}

// newPayment is a payment that the sandbox takes at once, and reports by a callback.
func (o orderSuite) newPayment() wire.NewPayment {
	payment := o.newCheckout()
	payment.ChannelOptions = wire.Pairs{"scenario": "succeed"}
	return payment
}

func (o orderSuite) pay(ctx context.Context) (bool, error) {
	return complete(ctx, o, "/v1/payments", o.newPayment())
}

func (o orderSuite) transfer(ctx context.Context) (bool, error) {
	from, to := uniform(o.wallets)
	return complete(ctx, o, "/v1/transfers",
		wire.NewTransfer{Amount: "1.25", Currency: string(currency), From: from, To: to, Reference: randomKey()})
}

// complete creates an order, and waits until its money has moved. It reports false if the request was shed.
func complete[Request any](ctx context.Context, o orderSuite, path string, request Request) (bool, error) {
	order, err := post[orderReply](ctx, o.sender, path, request)
	if errors.Is(err, errShed) {
		return false, pause(ctx, pauseAfterShed)
	}
	if err != nil {
		return false, err
	}
	if !hasSucceeded(order.Status) {
		if order.Status, err = o.watcher.await(ctx, order.ID); err != nil {
			return false, err
		}
	}
	if !hasSucceeded(order.Status) {
		return false, fmt.Errorf("%s ended as %s", order.ID, order.Status)
	}
	return true, nil
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}
