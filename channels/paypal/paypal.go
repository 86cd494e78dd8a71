// Package paypal is the adapter for PayPal: orders and their captures, saved accounts, refunds, payouts and disputes.
package paypal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/payments/provider"
)

const liveURL = "https://api-m.paypal.com"

// Day is UTC's. PayPal lists a transaction up to three hours after it is made.
var Day = channels.Day{ReconcileAt: "05:00"}

var (
	accountID = regexp.MustCompile(`^[2-9A-HJ-NP-Z]{13}$`)
	webhookID = regexp.MustCompile(`^[0-9A-Za-z]{1,50}$`)
)

type settings struct {
	URL          string        `yaml:"url"`
	ClientID     string        `yaml:"client_id"`
	ClientSecret config.Secret `yaml:"client_secret"`
	MerchantID   string        `yaml:"merchant_id"`
	WebhookID    string        `yaml:"webhook_id"`
	ReturnURL    string        `yaml:"return_url"`
}

func (s settings) check() error {
	switch {
	case s.ClientID == "":
		return errors.New("settings.client_id is required")
	case s.ClientSecret.Reveal() == "":
		return errors.New("settings.client_secret is required")
	case !accountID.MatchString(s.MerchantID):
		return errors.New("settings.merchant_id must be the account's merchant ID, of 13 capitals and digits")
	case !webhookID.MatchString(s.WebhookID):
		return errors.New("settings.webhook_id must be the ID of the app's webhook, of letters and digits")
	case s.ReturnURL != "" && !channels.IsWebURL(s.ReturnURL):
		return errors.New("settings.return_url is not an http or https URL")
	}
	return nil
}

type channel struct {
	settings
	callbackURL  string
	http         *http.Client
	tokens       *tokens
	certificates *certificates
}

var _ interface {
	channels.Capturer
	channels.MethodSaver
	channels.DisputeResponder
	channels.Offerer
	channels.MethodDefaulter
	channels.EarlyPayer
	channels.EarlyRefunder
	channels.Repeater
} = (*channel)(nil)

// New implements [channels.Adapter].
func New(given config.Settings, callbackURL string) (channels.Channel, error) {
	s, err := config.DecodeSettings[settings](given)
	if err != nil {
		return nil, err
	}
	if err := s.check(); err != nil {
		return nil, err
	}
	if s.URL, err = channels.BaseURL("url", cmp.Or(s.URL, liveURL)); err != nil {
		return nil, err
	}
	client := channels.NewHTTPClient()
	return &channel{s, callbackURL, client, newTokens(), newCertificates(client, s.URL)}, nil
}

func (c *channel) Send(ctx context.Context, order channels.Order) (channels.Outcome, error) {
	if _, err := c.token(ctx); err != nil {
		return channels.Outcome{}, fmt.Errorf("%w: %w", provider.ErrNotSent, err)
	}
	return channels.ByKind{Payment: c.sendPayment, Refund: c.sendRefund, Payout: c.sendPayout}.Call(ctx, order)
}

func (c *channel) Query(ctx context.Context, order channels.Order) (channels.Outcome, error) {
	return channels.ByKind{Payment: c.queryPayment, Refund: c.queryRefund, Payout: c.queryPayout}.Call(ctx, order)
}

func (c *channel) Close(ctx context.Context, order channels.Order) (channels.Outcome, error) {
	order.MayRepeat = false
	return channels.ByKind{Payment: c.closePayment, Refund: c.queryRefund, Payout: c.queryPayout}.Call(ctx, order)
}

// Probe tries each of the app's features that payments and statements need.
func (c *channel) Probe(ctx context.Context) error {
	if _, err := c.token(ctx); refusalIn(err).status == http.StatusUnauthorized {
		return fmt.Errorf("settings.client_id and settings.client_secret are not an app's at settings.url: %w", err)
	} else if err != nil {
		return fmt.Errorf("settings.url does not answer as PayPal does: %w", err)
	}
	webhook, err := get[struct{ URL string }](ctx, c, "/v1/notifications/webhooks/"+c.WebhookID)
	if err != nil {
		return fmt.Errorf("settings.webhook_id cannot be read as one of the app's webhooks: %w", err)
	}
	if channels.IsWebURL(c.callbackURL) && webhook.URL != c.callbackURL {
		return fmt.Errorf("settings.webhook_id names a webhook for %.200q, and not for %s", webhook.URL, c.callbackURL)
	}
	if _, err := get[disputePage](ctx, c, disputesPath+"?"+url.Values{"page_size": {"1"}}.Encode()); err != nil {
		return fmt.Errorf("the app of settings.client_id cannot read disputes: %w", err)
	}
	yesterday := time.Now().Add(-24 * time.Hour)
	page, err := c.transactionPage(ctx, yesterday, yesterday.Add(time.Second), 1)
	if err != nil {
		return fmt.Errorf("the app of settings.client_id cannot search transactions: %w", err)
	}
	if page.AccountNumber != c.MerchantID {
		return fmt.Errorf("settings.merchant_id is not that of the app's account, which is %.20q", page.AccountNumber)
	}
	return nil
}

// AsksByRepeating implements [channels.Repeater].
func (*channel) AsksByRepeating() {}

// ListsRefundsEarly implements [channels.EarlyRefunder].
func (*channel) ListsRefundsEarly() {}

// ListsPaymentsEarly implements [channels.EarlyPayer].
func (*channel) ListsPaymentsEarly() {}
