package main

import (
	"context"
	"errors"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/cmd/payloom/up"
	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/ops/imports"
	"github.com/payloom/payloom/internal/payments/methods"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/payees"
)

// channelImportFlags are those of the kinds whose rows name a channel. No channel is called.
type channelImportFlags struct {
	importFlags
	Config    string `type:"existingfile" placeholder:"FILE" help:"The YAML configuration of the API and the worker, for its channels and encryption keys."`
	LocalData string `hidden:"" help:"The data folder of the payloom up whose env file is loaded."`
}

// installation is what those kinds need of the configuration.
type installation struct {
	db       *postgres.DB
	actor    access.Actor
	channels *channels.Registry
	keyring  secrets.Keyring
}

func runChannelImport[V any](ctx context.Context, f channelImportFlags, kind func(installation) imports.Kind[V]) error {
	file, err := config.Load(f.Config)
	if err != nil {
		return err
	}
	if file, err = up.Configuration(f.LocalData, f.DatabaseURL, file); err != nil {
		return err
	}
	if len(file.Channels) == 0 {
		return errors.New("these rows name channels: set --config to the configuration that the API runs with")
	}
	if err := app.CheckEncryption(file); err != nil {
		return err
	}
	keyring, err := app.NewKeyring(file)
	if err != nil {
		return err
	}
	// The channels are never told this address for their callbacks.
	registry, err := app.NewRegistry(file.Channels, "https://payloom.invalid")
	if err != nil {
		return err
	}
	return runImport(ctx, f.importFlags, func(db *postgres.DB, actor access.Actor) (imports.Kind[V], error) {
		return kind(installation{db, actor, registry, keyring}), nil
	})
}

type importPayees struct{ channelImportFlags }

func (c *importPayees) Run(ctx context.Context) error {
	return runChannelImport(ctx, c.channelImportFlags, func(in installation) imports.Kind[imports.PastPayee] {
		service := payees.NewService(in.db, in.channels, in.keyring, payees.DefaultDelay, postgres.Now)
		return imports.Payees{Actor: in.actor, Payees: service}
	})
}

type importMethods struct{ channelImportFlags }

func (c *importMethods) Run(ctx context.Context) error {
	return runChannelImport(ctx, c.channelImportFlags, func(in installation) imports.Kind[methods.Past] {
		service := methods.NewService(in.db, in.channels, in.keyring, postgres.Now)
		return imports.Methods{Actor: in.actor, Methods: service}
	})
}

type importPayments struct{ channelImportFlags }

func (c *importPayments) Run(ctx context.Context) error {
	return runChannelImport(ctx, c.channelImportFlags, func(in installation) imports.Kind[imports.PastPayment] {
		// An imported payment is never screened, so the service needs no gate.
		service := orders.NewService(in.db, in.channels, nil, orders.DefaultTiming, wire.Links{}, in.keyring)
		return imports.Payments{Actor: in.actor, Orders: service}
	})
}
