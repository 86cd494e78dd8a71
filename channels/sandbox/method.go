package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// setupType is the type of order that saves a method and charges nothing.
const setupType = "setup"

var (
	_ channels.MethodSaver = (*channel)(nil)

	setupScenarios = []string{
		"manual", "succeed", "decline", "callback_first", "duplicate_callbacks", "no_callback", "lost_response",
		"charges_declined",
	}
)

type newSetup struct {
	Type        string           `json:"type"`
	OrderNo     id.PaymentMethod `json:"order_no"`
	Scenario    string           `json:"scenario,omitempty"`
	CallbackURL string           `json:"callback_url"`
	ReturnURL   string           `json:"return_url,omitempty"`
}

// methodName names a saved method in a body, so that no error or trace can quote its token.
type methodName struct {
	Token   string           `json:"token,omitempty"`
	SetupNo id.PaymentMethod `json:"setup_no,omitempty"`
}

func nameOf(setup provider.MethodSetup) methodName {
	if setup.Saved != nil {
		return methodName{Token: setup.Saved.Token}
	}
	return methodName{SetupNo: setup.ID}
}

type theirMethod struct {
	Token    string `json:"token"`
	Brand    string `json:"brand"`
	Last4    string `json:"last4"`
	ExpMonth int    `json:"exp_month"`
	ExpYear  int    `json:"exp_year"`
	Removed  bool   `json:"removed"`
}

// usable returns the method if it can be charged.
func (m *theirMethod) usable() *provider.SavedMethod {
	if m == nil || m.Removed {
		return nil
	}
	return &provider.SavedMethod{
		Token: m.Token, Brand: m.Brand, Last4: m.Last4, ExpMonth: m.ExpMonth, ExpYear: m.ExpYear,
	}
}

func (*channel) CheckSetup(setup provider.MethodSetup) error {
	return checkChoices(channels.Order{Method: setup.Method, Options: setup.Options}, "saved method", setupScenarios)
}

func (c *channel) SaveMethod(ctx context.Context, setup provider.MethodSetup) (provider.MethodOutcome, error) {
	outcome, err := c.callMethod(ctx, "/orders", setup, newSetup{
		Type: setupType, OrderNo: setup.ID, Scenario: setup.Options[scenarioOption], CallbackURL: c.callbackURL,
		ReturnURL: setup.ReturnURL,
	})
	if refused, ok := errors.AsType[*refusal](err); ok && refused.definite() {
		return provider.MethodOutcome{State: provider.Failed, Reason: refused.Error()}, nil
	}
	return outcome, err
}

func (c *channel) QueryMethod(ctx context.Context, setup provider.MethodSetup) (provider.MethodOutcome, error) {
	if err := c.tellOfMethod(ctx, setup.Saved); err != nil {
		return provider.MethodOutcome{}, err
	}
	outcome, err := c.callMethod(ctx, "/merchant/methods/query", setup, nameOf(setup))
	switch {
	case !refusedAs(err, "order_not_found"):
		return outcome, err
	case setup.Saved != nil:
		return provider.MethodOutcome{State: provider.Closed, Reason: "the sandbox does not know the method"}, nil
	}
	return provider.MethodOutcome{State: provider.Absent}, nil
}

func (c *channel) RemoveMethod(ctx context.Context, setup provider.MethodSetup) error {
	_, err := c.callMethod(ctx, "/merchant/methods/remove", setup, nameOf(setup))
	if refusedAs(err, "order_not_found") {
		return nil
	}
	return err
}

func (c *channel) callMethod(
	ctx context.Context, path string, setup provider.MethodSetup, body request,
) (provider.MethodOutcome, error) {
	reply, err := c.ask(ctx, http.MethodPost, path, body)
	if err != nil {
		return provider.MethodOutcome{}, err
	}
	hasOurToken := setup.Saved != nil && reply.Saved != nil && reply.Saved.Token == setup.Saved.Token
	if !hasOurToken && string(reply.OrderNo) != string(setup.ID) {
		return provider.MethodOutcome{}, fmt.Errorf("the sandbox answered about another method, %.64q", reply.OrderNo)
	}
	return reply.methodOutcome()
}

// methodOutcome reads the method of a setup, or of a payment that saved one.
func (o theirOrder) methodOutcome() (provider.MethodOutcome, error) {
	outcome := provider.MethodOutcome{State: states[o.Status], ChannelRef: o.ChannelRef, Saved: o.Saved.usable()}
	switch {
	case outcome.Saved != nil:
		outcome.State = provider.Succeeded
	case o.Saved != nil:
		outcome.State, outcome.Reason = provider.Closed, "the method has been removed"
	case outcome.State == provider.Failed || outcome.State == provider.Closed:
		outcome.Reason = o.FailureCode
	case outcome.State != provider.Pending:
		return provider.MethodOutcome{}, fmt.Errorf("the sandbox reports the status %.40q with no method", o.Status)
	case o.PayURL != "":
		outcome.NextAction = &wire.NextAction{Type: sm.ActionRedirect, URL: o.PayURL}
	}
	return outcome, nil
}

func (o theirOrder) methodHint() *provider.MethodHint {
	hint := &provider.MethodHint{}
	if o.Type == setupType {
		hint.ID = id.PaymentMethod(o.OrderNo)
	} else if o.Saved != nil {
		hint.Token = o.Saved.Token
	}
	return hint
}
