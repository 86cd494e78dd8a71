package channels

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/payloom/payloom/internal/infra/telemetry"
	"github.com/payloom/payloom/internal/payments/provider"
)

func (r *Registry) responder(name string) (*Configured, DisputeResponder) {
	channel, err := r.Find(name)
	if err != nil {
		return nil, nil
	}
	responder, _ := channel.Channel.(DisputeResponder)
	return channel, responder
}

// EvidenceRules returns what a channel takes as evidence, or false if no dispute is answered through it.
func (r *Registry) EvidenceRules(name string) (provider.EvidenceRules, bool) {
	if _, responder := r.responder(name); responder != nil {
		return responder.EvidenceRules(), true
	}
	return provider.EvidenceRules{}, false
}

// RespondToDispute asks the payment's channel, within that channel's limits. Its error is fit to store and to log.
func (r *Registry) RespondToDispute(ctx context.Context, response provider.DisputeResponse) error {
	const operation = "respond_to_dispute"
	channel, responder := r.responder(response.Payment.Channel)
	if responder == nil {
		return errors.New("the channel is no longer configured to take it; put it back under the same name")
	}
	started := time.Now()
	ctx, span := telemetry.Span(ctx, operation+" at "+channel.Name)
	defer span.End()
	outcome, err := channel.guard.run(ctx, func() (_ Outcome, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the channel's adapter panicked: %v", cause)
			}
		}()
		err = responder.RespondToDispute(ctx, response)
		if refused, ok := errors.AsType[*provider.ResponseRefusedError](err); ok {
			return Outcome{State: provider.Failed, Reason: refused.Reason}, nil // To the breaker, a no is an answer.
		}
		return Outcome{State: provider.Succeeded}, err
	})
	switch {
	case err != nil:
		outcome.State, err = provider.Unknown, errors.New(channel.Redact(err.Error()))
	case outcome.State == provider.Failed:
		err = &provider.ResponseRefusedError{Reason: channel.Redact(outcome.Reason)}
	}
	telemetry.CalledChannel(channel.Name, operation, string(outcome.State), time.Since(started))
	return err
}
