// Package listen is `payloom listen`. It reads the event feed and sends each event on as a signed webhook, so that a
// developer gets webhooks on a machine that the server cannot reach.
package listen

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strings"

	"github.com/payloom/payloom/cmd/payloom/remote"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/notify/send"
)

const (
	secretPrefix = "whsec_"
	// The Standard Webhooks specification gives a secret these sizes.
	minSecretSize, maxSecretSize = 24, 64
	// beginning is the value of --after that lies before the first event.
	beginning = "beginning"
)

// Command holds the flags.
type Command struct {
	ForwardTo   string   `placeholder:"URL" help:"Your program's webhook handler, such as http://127.0.0.1:3000/webhooks."`
	Events      []string `placeholder:"TYPE" help:"Forward only these types or patterns, such as payment.paid,refund.*."`
	After       string   `placeholder:"EVENT" help:"Start after the event with this ID, or at the 'beginning'. By default it starts from now."`
	Secret      string   `env:"PAYLOOM_WEBHOOK_SECRET" placeholder:"SECRET" help:"The signing secret. By default it is derived from the API key, and so stays the same."`
	PrintSecret bool     `help:"Print the signing secret alone, and exit."`
	URL         string   `default:"http://127.0.0.1:8080" help:"The API."`
	APIKey      string   `required:"" name:"api-key" placeholder:"KEY" help:"A key with the read scope."`
}

// Run forwards events until it is interrupted.
func (c *Command) Run(ctx context.Context) error { return c.run(ctx, os.Stdout, usualPace) }

func (c *Command) run(ctx context.Context, out io.Writer, pace pace) error {
	secret, err := c.signingSecret()
	if err != nil {
		return err
	}
	shownSecret := secretPrefix + base64.StdEncoding.EncodeToString(secret)
	if c.PrintSecret {
		_, err := fmt.Fprintln(out, shownSecret)
		return err
	}
	// The server guards its network against its callers' URLs. This URL is the user's own, on the user's own network.
	webhooks := send.NewWebhooks([]netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")})
	if err := c.check(webhooks); err != nil {
		return err
	}
	api, err := remote.Connect(c.URL, c.APIKey)
	if err != nil {
		return err
	}
	f := forwarder{api: api, webhooks: webhooks, to: c.ForwardTo, secret: secret, patterns: c.Events, pace: pace, out: out}
	if err := f.startAfter(ctx, c.After); err != nil {
		return err
	}
	fmt.Fprintf(out, "Forwarding events to %s. The signing secret is %s\n", c.ForwardTo, shownSecret)
	err = f.follow(ctx)
	if ctx.Err() != nil {
		fmt.Fprintf(out, "Stopped. To go on from here, add %s\n", f.resumeFlag())
		return nil
	}
	return fmt.Errorf("%w; to go on from here, add %s", err, f.resumeFlag())
}

func (c *Command) check(webhooks *send.Webhooks) error {
	if c.ForwardTo == "" {
		return errors.New("--forward-to is needed: give your handler's URL, such as http://127.0.0.1:3000/webhooks")
	}
	if err := webhooks.CheckURL(c.ForwardTo); err != nil {
		return fmt.Errorf("--forward-to %w", err)
	}
	for _, pattern := range c.Events {
		if err := events.CheckPattern(pattern); err != nil {
			return fmt.Errorf("--events: %w", err)
		}
	}
	return nil
}

// signingSecret derives the default from the API key, so that nothing is stored and the secret does not reveal the key.
func (c *Command) signingSecret() ([]byte, error) {
	if c.Secret == "" {
		derived := hmac.New(sha256.New, []byte("payloom listen"))
		derived.Write([]byte(strings.TrimSpace(c.APIKey)))
		return derived.Sum(nil), nil
	}
	secret, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(c.Secret), secretPrefix))
	if err != nil || len(secret) < minSecretSize || len(secret) > maxSecretSize {
		return nil, fmt.Errorf("--secret must be %s and then %d to %d bytes in base64, as an endpoint's secret is",
			secretPrefix, minSecretSize, maxSecretSize)
	}
	return secret, nil
}
