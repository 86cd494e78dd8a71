// Package stripe is the adapter for Stripe: Checkout and PaymentIntents, saved cards, refunds, disputes,
// and transfers to connected accounts.
package stripe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/payments/provider"
)

var (
	secretKey     = regexp.MustCompile(`^[sr]k_(test|live)_\w+$`)
	webhookSecret = regexp.MustCompile(`^whsec_\S+$`)
)

type settings struct {
	URL            string          `yaml:"url"`
	FilesURL       string          `yaml:"files_url"`
	SecretKey      config.Secret   `yaml:"secret_key"`
	PublishableKey string          `yaml:"publishable_key"`
	WebhookSecrets []config.Secret `yaml:"webhook_secrets"`
	SuccessURL     string          `yaml:"success_url"`
	CancelURL      string          `yaml:"cancel_url"`
}

// mode is "test" or "live", once the key is checked.
func (s settings) mode() string { return strings.Split(s.SecretKey.Reveal(), "_")[1] }

func (s settings) check() error {
	switch {
	case !secretKey.MatchString(s.SecretKey.Reveal()):
		return errors.New("settings.secret_key must be a key that starts with sk_live_, sk_test_, rk_live_ or rk_test_")
	case s.PublishableKey != "" && !strings.HasPrefix(s.PublishableKey, "pk_"+s.mode()+"_"):
		return fmt.Errorf("settings.publishable_key must start with pk_%s_, to go with the secret key", s.mode())
	case len(s.WebhookSecrets) == 0 || slices.ContainsFunc(s.WebhookSecrets, func(each config.Secret) bool {
		return !webhookSecret.MatchString(each.Reveal())
	}):
		return errors.New("settings.webhook_secrets must list one or more secrets, each starting with whsec_")
	case s.SuccessURL != "" && !channels.IsWebURL(s.SuccessURL):
		return errors.New("settings.success_url is not an http or https URL")
	case s.CancelURL != "" && !channels.IsWebURL(s.CancelURL):
		return errors.New("settings.cancel_url is not an http or https URL")
	}
	return nil
}

type channel struct {
	settings
	backend sdk.Backend
	api     *sdk.Client
}

var _ interface {
	channels.Capturer
	channels.MethodSaver
	channels.DisputeResponder
	channels.Offerer
} = (*channel)(nil)

// New implements [channels.Adapter]. Stripe learns the callback URL in its dashboard, and not from requests.
func New(given config.Settings, _ string) (channels.Channel, error) {
	s, err := config.DecodeSettings[settings](given)
	if err != nil {
		return nil, err
	}
	if err := s.check(); err != nil {
		return nil, err
	}
	if s.URL, err = bareURL("url", cmp.Or(s.URL, sdk.APIURL)); err != nil {
		return nil, err
	}
	// Whatever stands in for the API gets the files too, so that its key is never sent to Stripe.
	files := s.URL
	if s.URL == sdk.APIURL {
		files = sdk.UploadsURL
	}
	if s.FilesURL, err = bareURL("files_url", cmp.Or(s.FilesURL, files)); err != nil {
		return nil, err
	}
	backends := &sdk.Backends{API: newBackend(s.URL), Uploads: newBackend(s.FilesURL)}
	return &channel{s, backends.API, sdk.NewClient(s.SecretKey.Reveal(), sdk.WithBackends(backends))}, nil
}

// bareURL refuses an address with a path. The SDK would send a request there, and then refuse to read the answer.
func bareURL(setting, address string) (string, error) {
	address, err := channels.BaseURL(setting, address)
	if err != nil {
		return "", err
	}
	if parsed, err := url.Parse(address); err != nil || parsed.RequestURI() != "/" {
		return "", fmt.Errorf("settings.%s must have no path or query", setting)
	}
	return address, nil
}

// Offers implements [channels.Offerer].
func (*channel) Offers() []provider.Offer {
	return []provider.Offer{{Method: methodCheckout, Brand: provider.Card}}
}

// Probe reads from each list that payments and statements need, since a restricted key may be denied any of them.
func (c *channel) Probe(ctx context.Context) error {
	for _, path := range []string{transactionsPath, sessionsPath, intentsPath, refundsPath, disputesPath} {
		_, err := c.page(ctx, path, url.Values{"limit": {"1"}})
		if refusedWith(err, http.StatusUnauthorized, http.StatusForbidden) {
			return fmt.Errorf("settings.secret_key cannot read %s: %w", path, err)
		} else if err != nil {
			return fmt.Errorf("settings.url does not answer as Stripe does: %w", err)
		}
	}
	return nil
}

// ListsRefundsEarly implements [channels.EarlyRefunder].
func (*channel) ListsRefundsEarly() {}
