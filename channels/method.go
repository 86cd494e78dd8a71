package channels

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/infra/telemetry"
	"github.com/payloom/payloom/internal/payments/provider"
)

// CheckSetup says why a tenant cannot save such a method, if it cannot. One that has its token is imported.
func (r *Registry) CheckSetup(tenant id.Tenant, setup provider.MethodSetup) error {
	channel, err := r.Find(setup.Channel)
	if err != nil || channel.Tenant != tenant {
		return problem.Invalid("channel", "there is no channel %q: the tenant has %q", setup.Channel, r.Names(tenant))
	}
	saver, saves := channel.Channel.(MethodSaver)
	if !saves {
		return problem.Invalid("channel", "the channel %q cannot save a method", channel.Name)
	}
	if setup.Saved != nil {
		return channel.checkImportedMethod(*setup.Saved)
	}
	return saver.CheckSetup(setup)
}

// SaveMethod is [MethodSaver.SaveMethod] at the setup's channel.
func (r *Registry) SaveMethod(ctx context.Context, setup provider.MethodSetup) (provider.MethodOutcome, error) {
	return r.callAboutMethod(ctx, "save_method", setup, MethodSaver.SaveMethod)
}

// QueryMethod is [MethodSaver.QueryMethod] at the setup's channel.
func (r *Registry) QueryMethod(ctx context.Context, setup provider.MethodSetup) (provider.MethodOutcome, error) {
	return r.callAboutMethod(ctx, "query_method", setup, MethodSaver.QueryMethod)
}

// RemoveMethod is [MethodSaver.RemoveMethod] at the setup's channel.
func (r *Registry) RemoveMethod(ctx context.Context, setup provider.MethodSetup) error {
	_, err := r.callAboutMethod(ctx, "remove_method", setup,
		func(saver MethodSaver, ctx context.Context, setup provider.MethodSetup) (provider.MethodOutcome, error) {
			return provider.MethodOutcome{State: provider.Closed}, saver.RemoveMethod(ctx, setup)
		})
	return err
}

// callAboutMethod keeps to the channel's limits. The reason and the error that it returns are fit to store and to log.
func (r *Registry) callAboutMethod(ctx context.Context, operation string, setup provider.MethodSetup,
	call func(MethodSaver, context.Context, provider.MethodSetup) (provider.MethodOutcome, error),
) (out provider.MethodOutcome, err error) {
	channel, err := r.Find(setup.Channel)
	if err != nil {
		return out, errors.New("the channel is no longer configured; put it back under the same name")
	}
	saver, saves := channel.Channel.(MethodSaver)
	if !saves {
		return out, errors.New("the channel has been replaced by one that saves no methods")
	}
	started := time.Now()
	ctx, span := telemetry.Span(ctx, operation+" at "+channel.Name)
	defer span.End()
	_, err = channel.guard.run(ctx, func() (_ Outcome, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the channel's adapter panicked: %v", cause)
			}
		}()
		out, err = call(saver, ctx, setup)
		return Outcome{}, err
	})
	redact := func(text string) string { return withoutTokens(channel.Redact(text), setup.Saved, out.Saved) }
	if out.Reason = redact(out.Reason); err != nil {
		err = errors.New(redact(err.Error()))
		out = provider.MethodOutcome{State: provider.Unknown}
	}
	telemetry.CalledChannel(channel.Name, operation, string(out.State), time.Since(started))
	return out, err
}

// withoutTokens takes the tokens of saved methods out of a text, also where a URL's path has them.
func withoutTokens(text string, all ...*provider.SavedMethod) string {
	for _, saved := range all {
		if saved != nil && saved.Token != "" {
			text = strings.NewReplacer(saved.Token, "[token]", url.PathEscape(saved.Token), "[token]").Replace(text)
		}
	}
	return text
}
