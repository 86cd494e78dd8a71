// Package notify owns telling the outside what happened: webhooks to programs, and email, SMS and push to people.
//
// Each destination follows the event feed, and turns the events that it wants into deliveries. Workers claim
// those, send them, and record every attempt. [Service] is what callers see of it, and [Dispatcher] does the work.
package notify

import (
	"context"
	"errors"
	"fmt"
	"net/mail"
	"slices"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/notify/send"
)

const maxOperators = 50

// Service holds the use cases of endpoints, transports, templates and deliveries.
type Service struct {
	db         *postgres.DB
	keyring    secrets.Keyring
	webhooks   *send.Webhooks
	transports map[route]transport
}

// route names a transport in the configuration.
type route struct {
	tenant id.Tenant
	medium wire.Medium
}

type transport struct {
	send.Sender
	operators []string
}

// Filter narrows this package's lists.
type Filter struct {
	listing.Filter
	Destination id.Destination
	Event       id.Event
	Delivery    id.Delivery
	Failed      *bool
}

// Open checks the configuration, and stores each transport that is new. It tells of events from then on.
func Open(
	ctx context.Context, db *postgres.DB, keyring secrets.Keyring, configured config.Notifications,
) (*Service, error) {
	for _, network := range configured.AllowNetworks {
		if !network.IsValid() || network.Addr().Is4In6() {
			return nil, errors.New("notifications.allow_networks: write each network like 10.0.0.0/8 or fd00::/8")
		}
	}
	s := &Service{
		db: db, keyring: keyring, webhooks: send.NewWebhooks(configured.AllowNetworks),
		transports: map[route]transport{},
	}
	for n, given := range configured.Transports {
		if err := s.configure(ctx, given); err != nil {
			return nil, fmt.Errorf("notifications.transports[%d]: %w", n, err)
		}
	}
	return s, nil
}

func (s *Service) configure(ctx context.Context, given config.Transport) (err error) {
	at := route{given.Tenant, wire.Medium(given.Medium)}
	if _, twice := s.transports[at]; twice {
		return fmt.Errorf("tenant %q has a transport for %s already", at.tenant, at.medium)
	}
	made := transport{operators: slices.Compact(slices.Sorted(slices.Values(given.Operators)))}
	if err := checkOperators(at.medium, made.operators); err != nil {
		return err
	}
	switch at.medium {
	case wire.MediumEmail:
		made.Sender, err = send.NewEmail(given.Settings)
	case wire.MediumSms, wire.MediumPush:
		made.Sender, err = send.NewGateway(given.Settings)
	default:
		err = fmt.Errorf("medium %q is not one of: email, sms, push", given.Medium)
	}
	if err != nil {
		return err
	}
	s.transports[at] = made
	return s.register(ctx, at)
}

func checkOperators(medium wire.Medium, addresses []string) error {
	var in validate.Checker
	if len(addresses) > maxOperators {
		in.Fail("operators", "must have at most %d addresses", maxOperators)
	}
	for _, address := range addresses {
		_, notEmail := mail.ParseAddress(address)
		if in.Text("operators", address, validate.MaxName) == "" || (medium == wire.MediumEmail && notEmail != nil) {
			in.Fail("operators", "%.64q is not an address", address)
		}
	}
	return in.Err()
}
