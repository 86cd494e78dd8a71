package channels

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"

	"github.com/payloom/payloom/internal/infra/telemetry"
	"github.com/payloom/payloom/internal/payments/provider"
)

var methods = map[provider.Operation]func(Channel, context.Context, Order) (Outcome, error){
	provider.Send: Channel.Send, provider.Query: Channel.Query, provider.Close: Channel.Close,
	provider.Capture: capture,
}

// Call asks the order's channel, within that channel's limits. Whatever it returns is fit to store and to log.
func (r *Registry) Call(ctx context.Context, operation provider.Operation, order Order) (Outcome, error) {
	channel, err := r.Find(order.Channel)
	if err != nil {
		return Outcome{}, fmt.Errorf("%w: the channel is no longer configured; put it back under the same name",
			provider.ErrNotSent)
	}
	started := time.Now()
	ctx, span := telemetry.Span(ctx, string(operation)+" at "+channel.Name)
	defer span.End()
	outcome, err := channel.call(ctx, operation, order)

	answer := outcome.State
	if err != nil {
		if answer = provider.Unknown; errors.Is(err, provider.ErrNotSent) {
			answer = provider.Unsent
		}
		span.SetStatus(codes.Error, string(answer)) // The timeline has the cause.
	}
	span.SetAttributes(attribute.String("payloom.channel", channel.Name),
		attribute.String("payloom.answer", string(answer)))
	telemetry.CalledChannel(channel.Name, string(operation), string(answer), time.Since(started))
	return outcome, err
}

func (c *Configured) call(ctx context.Context, operation provider.Operation, order Order) (Outcome, error) {
	ctx, trace := withTrace(ctx)
	outcome, err := c.guard.run(ctx, func() (Outcome, error) { return methods[operation](c.Channel, ctx, order) })

	redact := func(text string) string {
		return withoutTokens(withoutPayee(c.Redact(text), order), order.Saved, outcome.Saved)
	}
	outcome.Reason, outcome.Notes = redact(outcome.Reason), nil
	for _, note := range trace.lines() {
		outcome.Notes = append(outcome.Notes, redact(note))
	}
	switch {
	case err == nil || errors.Is(err, provider.ErrNotSent):
		return outcome, err
	case trace.nothingLeft():
		return outcome, fmt.Errorf("%w: %s", provider.ErrNotSent, redact(err.Error()))
	}
	return outcome, errors.New(redact(err.Error()))
}
