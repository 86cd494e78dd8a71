package starter

import (
	"context"
	"time"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders"
)

// Start hands an order that has just been accepted to a workflow, and returns the order as it then stands.
func (s *Starter) Start(
	ctx context.Context, actor access.Actor, ticket orders.Ticket, answer Answer,
) (wire.Order, error) {
	if ticket.Repeated {
		return s.Wake(ctx, actor, ticket, answer)
	}
	deadline := time.Now().Add(answerPatience)
	patience := answerPatience
	if answer == AtOnce {
		patience = temporalTimeout
	}
	watch := s.Orders.Watch(ticket)
	defer watch.Stop()
	// Even a caller who wants no outcome waits for its turn, so that intake does not outrun the workers.
	waiting, stop := context.WithTimeout(ctx, patience)
	defer stop()
	_, err := s.Dispatcher.submit(context.WithoutCancel(ctx), true, ticket)[0].Wait(waiting)
	if err == nil && answer == WhenAtRest {
		awaitWith(deadline, func(due <-chan time.Time) (bool, error) { return watch.Busy(ctx, due) })
	}
	return watch.Order(), nil
}

// Wake has an order's own workflow look at a request, and returns the order as it then stands.
func (s *Starter) Wake(
	ctx context.Context, actor access.Actor, ticket orders.Ticket, answer Answer,
) (wire.Order, error) {
	deadline := time.Now().Add(answerPatience)
	underWay := ticket.Repeated || s.wake(ctx, ticket) == nil
	if underWay && answer == WhenAtRest {
		await(ctx, deadline, func() (bool, error) { return s.Orders.Busy(ctx, ticket.Order) })
	}
	return s.Orders.Get(ctx, actor, ticket.Kind, ticket.Order)
}

func (s *Starter) wake(ctx context.Context, ticket orders.Ticket) error {
	ctx, cancel := s.bound(ctx)
	defer cancel()
	return s.Dispatcher.wake(ctx, ticket)
}

// Deliver stores a verified callback, and has it applied. Once it returns nil, the callback may be acknowledged.
func (s *Starter) Deliver(
	ctx context.Context, channel *channels.Configured, callback channels.Callback, body []byte,
) error {
	if callback.Method != nil {
		return s.Methods.Hint(ctx, channel.Tenant, channel.Name, *callback.Method)
	}
	ticket, err := s.Orders.StoreCallback(ctx, channel.Tenant, channel.Name, callback, body)
	if ticket != nil {
		s.Dispatcher.submit(context.WithoutCancel(ctx), false, *ticket) // Stored is enough: the sweeper finds it.
	}
	return err
}
