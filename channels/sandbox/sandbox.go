// Package sandbox is the adapter for the pretend provider, which it reaches over HTTP like any other.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	scenarioOption = "scenario"
	accountKey     = "account"
	// byQRCode is the one method whose next action is a code to scan. It leads to the same pay page as the others.
	byQRCode        = "wallet_qr"
	lapsingScenario = "authorization_lapses"
)

var (
	options      = channels.Fields{Optional: []string{scenarioOption}}
	destinations = map[sm.Kind]channels.Fields{sm.Payout: {Required: []string{accountKey}}}

	// The real channels' methods are among them, so that the sandbox can stand in for any.
	methods = []string{
		"card", "wallet", "bank_transfer", "checkout", "payment_intent", "qr", "page", "wap", "app", "native",
		"jsapi", "h5", byQRCode,
	}

	anyOrder = []string{
		"manual", "succeed", "decline", "callback_first", "duplicate_callbacks", "no_callback", "lost_response",
		"wrong_amount",
	}
	outgoing  = slices.Concat(anyOrder, []string{"return_after_success", "needs_person"})
	scenarios = map[sm.Kind][]string{
		sm.Payment: slices.Concat(anyOrder, []string{
			"pay_after_close", "dispute_won", "dispute_lost", "dispute_open", "hard_decline", "authentication_required",
			"approval", "capture_declined", "lost_capture_response", lapsingScenario,
		}),
		sm.Refund: outgoing,
		sm.Payout: outgoing,
	}
)

type settings struct {
	URL    string        `yaml:"url"`
	Secret config.Secret `yaml:"secret"`
}

type channel struct {
	url         string
	secret      config.Secret
	callbackURL string
	client      *http.Client
}

// New implements [channels.Adapter].
func New(given config.Settings, callbackURL string) (channels.Channel, error) {
	s, err := config.DecodeSettings[settings](given)
	if err != nil {
		return nil, err
	}
	address, err := channels.BaseURL("url", s.URL)
	if err != nil {
		return nil, err
	}
	if s.Secret.Reveal() == "" {
		return nil, errors.New("settings.secret is required")
	}
	if strings.ContainsFunc(s.Secret.Reveal(), unicode.IsControl) {
		return nil, errors.New("settings.secret has a line break or another control character")
	}
	return &channel{url: address, secret: s.Secret, callbackURL: callbackURL, client: channels.NewHTTPClient()}, nil
}

func (*channel) Offers() []provider.Offer {
	return []provider.Offer{
		{Method: "card", Brand: provider.Card},
		{Method: byQRCode, Brand: provider.Wallet, Devices: []provider.Device{provider.Desktop}},
		{Method: "wallet", Brand: provider.Wallet, Devices: []provider.Device{provider.Phone, provider.InWeChat}},
	}
}

func (*channel) Check(order channels.Order) error {
	if err := checkChoices(order, string(order.Kind), scenarios[order.Kind]); err != nil {
		return err
	}
	if order.Options[scenarioOption] == lapsingScenario && !order.ManualCapture {
		return problem.Invalid("channel_options."+scenarioOption, "%s needs capture: manual", lapsingScenario)
	}
	return destinations[order.Kind].CheckDestination(order)
}

// checkChoices checks the method and the options of an order or a setup, which has the known scenarios.
func checkChoices(order channels.Order, subject string, known []string) error {
	if err := options.CheckOptions(order); err != nil {
		return err
	}
	if order.Method != "" && !slices.Contains(methods, order.Method) {
		return problem.Invalid("method", "must be one of: %s", strings.Join(methods, ", "))
	}
	if name, given := order.Options[scenarioOption]; given && !slices.Contains(known, name) {
		return problem.Invalid("channel_options."+scenarioOption, "for a %s it must be one of: %s", subject,
			strings.Join(known, ", "))
	}
	return nil
}

type newOrder struct {
	Type        sm.Kind        `json:"type"`
	OrderNo     id.OrderNo     `json:"order_no"`
	Amount      string         `json:"amount"`
	Currency    money.Currency `json:"currency"`
	PaymentNo   id.OrderNo     `json:"payment_no,omitempty"`
	Destination wire.Pairs     `json:"destination,omitempty"`
	Description string         `json:"description,omitempty"`
	Scenario    string         `json:"scenario,omitempty"`
	CallbackURL string         `json:"callback_url"`
	ExpiresAt   *time.Time     `json:"expires_at,omitempty"`
	ReturnURL   string         `json:"return_url,omitempty"`
	Capture     string         `json:"capture,omitempty"`
	SaveMethod  bool           `json:"save_method,omitzero"`
	Token       string         `json:"token,omitempty"`
}

func (c *channel) Send(ctx context.Context, order channels.Order) (channels.Outcome, error) {
	if err := c.tellOfImports(ctx, order); err != nil {
		return channels.Outcome{}, err
	}
	request := newOrder{
		Type: order.Kind, OrderNo: order.OrderNo, Amount: order.Amount.Decimal(), Currency: order.Amount.Currency,
		Destination: order.Destination, Description: order.Description, Scenario: order.Options[scenarioOption],
		CallbackURL: c.callbackURL, ExpiresAt: order.ExpiresAt, ReturnURL: order.ReturnURL,
		SaveMethod: order.SaveMethod,
	}
	if order.ManualCapture {
		request.Capture = "manual"
	}
	if order.Saved != nil {
		if request.Token = order.Saved.Token; request.Token == "" {
			return channels.Outcome{}, fmt.Errorf("%w: the saved method has no token", provider.ErrNotSent)
		}
	}
	if order.Payment != nil {
		request.PaymentNo = order.Payment.OrderNo
	}
	outcome, err := c.call(ctx, http.MethodPost, "/orders", order.OrderNo, request)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.definite() {
		return channels.Outcome{State: provider.Failed, Reason: refused.Error()}, nil
	}
	return shownAs(order.Method, outcome), err
}

func shownAs(method string, outcome channels.Outcome) channels.Outcome {
	if method == byQRCode && outcome.NextAction != nil {
		outcome.NextAction.Type = sm.ActionQRCode
	}
	return outcome
}

func (c *channel) Query(ctx context.Context, order channels.Order) (channels.Outcome, error) {
	if err := c.tellOfImports(ctx, order); err != nil {
		return channels.Outcome{}, err
	}
	outcome, err := c.call(ctx, http.MethodGet, merchantPath(order, ""), order.OrderNo, nil)
	return orAbsent(shownAs(order.Method, outcome), err)
}

func (c *channel) Close(ctx context.Context, order channels.Order) (channels.Outcome, error) {
	return orAbsent(c.call(ctx, http.MethodPost, merchantPath(order, "/close"), order.OrderNo, nil))
}

func orAbsent(outcome channels.Outcome, err error) (channels.Outcome, error) {
	if refusedAs(err, "order_not_found") {
		return channels.Outcome{State: provider.Absent}, nil
	}
	return outcome, err
}

func (c *channel) Statement(ctx context.Context, date calendar.Date, newFile channels.NewFile) error {
	err := c.do(ctx, http.MethodGet, "/statements/"+string(date)+".csv", nil, func(body io.Reader) error {
		file, err := newFile(statement.Layout{Format: statement.CSV})
		if err != nil {
			return err
		}
		_, err = io.Copy(file, body)
		return err
	})
	if refusedAs(err, "statement_not_ready") {
		return fmt.Errorf("%w: %s has not begun at the sandbox", channels.ErrStatementNotReady, date)
	}
	return err
}

// Probe asks for an order that does not exist. Only a sandbox that accepts the secret says so in its own words.
func (c *channel) Probe(ctx context.Context) error {
	_, err := c.Query(ctx, channels.Order{OrderNo: id.NumberOf(id.NewOrder("pay"))})
	switch {
	case refusedAs(err, "unauthorized"):
		return errors.New("settings.secret is not the one that the sandbox was started with")
	case err != nil:
		return fmt.Errorf("settings.url does not lead to a working sandbox: %w", err)
	}
	return nil
}
