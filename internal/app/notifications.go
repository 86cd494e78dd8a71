package app

import (
	"context"

	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/notify"
)

// wireNotifications gives the API its use cases, and the worker its dispatcher.
func (p *Platform) wireNotifications(ctx context.Context, options Options) (err error) {
	if p.api.Notify, err = notify.Open(ctx, p.DB, p.keyring, options.Config.Notifications); err != nil {
		return err
	}
	pool, err := p.openPool(ctx, options, "notifications", notify.Connections)
	if err != nil {
		return err
	}
	p.books.Transports = p.api.Notify.ConfiguredTransports()
	p.worker.Notifications = notify.NewDispatcher(p.api.Notify, pool, ledger.AsPosted, options.Log)
	return nil
}
