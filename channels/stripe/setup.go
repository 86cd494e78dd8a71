package stripe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// CheckSetup implements [channels.MethodSaver].
func (c *channel) CheckSetup(setup provider.MethodSetup) error {
	if setup.Currency != "" {
		if _, err := extraDecimals(setup.Currency); err != nil {
			return problem.Invalid("currency", "%v", err)
		}
	}
	switch setup.Method {
	case "", methodCheckout:
		return c.checkPage(setup.Options, setup.ReturnURL)
	case methodSetup:
		return channels.Fields{}.CheckOptions(channels.Order{Options: setup.Options})
	}
	return problem.Invalid("method", "must be %s or %s", methodCheckout, methodSetup)
}

// SaveMethod implements [channels.MethodSaver]. It is repeated as safely as an order's send, and in the same way.
func (c *channel) SaveMethod(ctx context.Context, setup provider.MethodSetup) (provider.MethodOutcome, error) {
	if setup.ChannelRef != "" || time.Since(setup.CreatedAt) > keyLife {
		found, err := c.QueryMethod(ctx, setup)
		if err != nil {
			return found, err
		}
		if found.State != provider.Absent {
			return found, nil
		}
	}
	outcome, response, err := c.createSetup(ctx, setup)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.definite() {
		found, err := c.QueryMethod(ctx, setup)
		if err == nil && found.State == provider.Absent {
			return provider.MethodOutcome{State: provider.Failed, Reason: refused.Error()}, nil
		}
		return found, err
	}
	if err == nil && replayed(response) {
		return c.readSetup(ctx, setup, outcome.ChannelRef)
	}
	return outcome, err
}

// createSetup sends no currency, as a card can be charged in any.
func (c *channel) createSetup(
	ctx context.Context, setup provider.MethodSetup,
) (provider.MethodOutcome, *sdk.APIResponse, error) {
	customer, err := c.createCustomer(ctx, label{setupKey, string(setup.ID)}, setup.Options[emailOption])
	if err != nil {
		return provider.MethodOutcome{}, nil, err
	}
	key, metadata := sdk.Params{IdempotencyKey: new(string(setup.ID))}, map[string]string{setupKey: string(setup.ID)}
	if setup.Method == methodSetup {
		intent, err := c.api.V1SetupIntents.Create(ctx, &sdk.SetupIntentCreateParams{
			Params: key, Customer: &customer, Usage: new(offSession), PaymentMethodTypes: cardsOnly(),
			Metadata: metadata,
		})
		if err != nil {
			return provider.MethodOutcome{}, nil, err
		}
		outcome, err := c.setupIntentOutcome(intent, setup.ReturnURL)
		return outcome, intent.LastResponse, err
	}
	session, err := c.api.V1CheckoutSessions.Create(ctx, &sdk.CheckoutSessionCreateParams{
		Params: key, Mode: new("setup"), Customer: &customer, PaymentMethodTypes: cardsOnly(), Metadata: metadata,
		SuccessURL:      optional(cmp.Or(setup.Options[successOption], setup.ReturnURL, c.SuccessURL)),
		CancelURL:       optional(cmp.Or(setup.Options[cancelOption], setup.ReturnURL, c.CancelURL)),
		ManagedPayments: &sdk.CheckoutSessionCreateManagedPaymentsParams{Enabled: new(false)},
		SetupIntentData: &sdk.CheckoutSessionCreateSetupIntentDataParams{Metadata: metadata},
	})
	if err != nil {
		return provider.MethodOutcome{}, nil, err
	}
	outcome, err := setupSessionOutcome(session)
	return outcome, session.LastResponse, err
}

// QueryMethod implements [channels.MethodSaver].
func (c *channel) QueryMethod(ctx context.Context, setup provider.MethodSetup) (provider.MethodOutcome, error) {
	if setup.Saved != nil {
		outcome, err := c.readCard(ctx, setup.Saved.Token)
		outcome.ChannelRef = setup.ChannelRef
		return outcome, err
	}
	if setup.ChannelRef != "" {
		return c.readSetup(ctx, setup, setup.ChannelRef)
	}
	path := sessionsPath
	if setup.Method == methodSetup {
		path = setupsPath
	}
	ref, err := c.findIn(ctx, label{setupKey, string(setup.ID)}, path, periodsSince(setup.CreatedAt)...)
	if err != nil {
		return provider.MethodOutcome{}, err
	} else if ref == "" {
		return provider.MethodOutcome{State: provider.Absent}, nil
	}
	return c.readSetup(ctx, setup, ref)
}

// RemoveMethod implements [channels.MethodSaver]. It also detaches a card that the buyer gave at the last moment.
func (c *channel) RemoveMethod(ctx context.Context, setup provider.MethodSetup) error {
	if setup.Saved != nil {
		return c.detach(ctx, setup.Saved.Token)
	}
	outcome, err := c.QueryMethod(ctx, setup)
	if err != nil {
		return err
	}
	if outcome.State == provider.Pending {
		if err := c.end(ctx, outcome.ChannelRef); err != nil {
			return err
		}
		if outcome, err = c.readSetup(ctx, setup, outcome.ChannelRef); err != nil {
			return err
		}
	}
	switch outcome.State {
	case provider.Pending:
		return errors.New("Stripe is still processing the setup, and cannot end it yet")
	case provider.Succeeded:
		return c.detach(ctx, outcome.Saved.Token)
	default:
		return nil
	}
}

func (c *channel) readSetup(
	ctx context.Context, setup provider.MethodSetup, ref string,
) (provider.MethodOutcome, error) {
	if isSession(ref) {
		session, err := c.api.V1CheckoutSessions.Retrieve(ctx, ref,
			&sdk.CheckoutSessionRetrieveParams{Expand: []*string{new("setup_intent.payment_method")}})
		if err != nil {
			return provider.MethodOutcome{}, err
		}
		return setupSessionOutcome(session)
	}
	intent, err := c.api.V1SetupIntents.Retrieve(ctx, ref,
		&sdk.SetupIntentRetrieveParams{Expand: []*string{new("payment_method")}})
	if err != nil {
		return provider.MethodOutcome{}, err
	}
	return c.setupIntentOutcome(intent, setup.ReturnURL)
}

func setupSessionOutcome(session *sdk.CheckoutSession) (outcome provider.MethodOutcome, err error) {
	outcome.State = provider.Pending
	switch intent := session.SetupIntent; {
	case intent != nil && intent.Status == sdk.SetupIntentStatusSucceeded:
		outcome, err = cardOutcome(intent.PaymentMethod)
	case session.Status == sdk.CheckoutSessionStatusExpired:
		outcome.State, outcome.Reason = provider.Closed, "the page expired before the buyer gave a card"
	case session.Status == sdk.CheckoutSessionStatusOpen:
		if session.URL != "" {
			outcome.NextAction = &wire.NextAction{Type: sm.ActionRedirect, URL: session.URL}
		}
	case session.Status != sdk.CheckoutSessionStatusComplete:
		err = fmt.Errorf("the session has the unknown status %.40q", session.Status)
	}
	outcome.ChannelRef = session.ID
	return outcome, err
}

func (c *channel) setupIntentOutcome(
	intent *sdk.SetupIntent, returnURL string,
) (outcome provider.MethodOutcome, err error) {
	outcome.State = provider.Pending
	switch intent.Status {
	case sdk.SetupIntentStatusSucceeded:
		outcome, err = cardOutcome(intent.PaymentMethod)
	case sdk.SetupIntentStatusCanceled:
		outcome.State, outcome.Reason = provider.Closed, "the setup was canceled before the buyer gave a card"
	case sdk.SetupIntentStatusProcessing:
	case sdk.SetupIntentStatusRequiresPaymentMethod, sdk.SetupIntentStatusRequiresConfirmation,
		sdk.SetupIntentStatusRequiresAction:
		outcome.NextAction = c.confirmation(intent.ClientSecret, returnURL)
	default:
		err = fmt.Errorf("the SetupIntent has the unknown status %.40q", intent.Status)
	}
	outcome.ChannelRef = intent.ID
	return outcome, err
}

// readSetupHint reads an event about a session or a SetupIntent that saves a card for us.
func readSetupHint(e event) (channels.Callback, error) {
	labelled, err := objectOf[struct{ Metadata map[string]string }](e)
	if err != nil {
		return channels.Callback{}, err
	}
	method := id.PaymentMethod(labelled.Metadata[setupKey])
	if method == "" {
		return channels.Callback{}, channels.ErrIrrelevant
	}
	return channels.Callback{Method: &provider.MethodHint{ID: method}}, nil
}
