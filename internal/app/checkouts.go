package app

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/payments/cashier"
)

func (p *Platform) wireCheckouts(ctx context.Context, options Options) error {
	settings := options.Config.Checkout
	if settings.URL != "" && (!channels.IsWebURL(settings.URL) || strings.ContainsAny(settings.URL, "?#@")) {
		return fmt.Errorf("checkout.url %q is not an address such as https://pay.example", settings.URL)
	}
	for tenant, name := range settings.Merchants {
		var in validate.Checker
		in.Required(string(tenant), name, validate.MaxName)
		if err := cmp.Or(in.Err(), p.Keys.CheckTenant(ctx, tenant)); err != nil {
			return fmt.Errorf("checkout.merchants: %w", err)
		}
	}
	p.api.Cashier = &cashier.Service{
		DB: p.DB, Orders: p.api.Orders, Channels: p.api.Channels, Merchants: settings.Merchants,
		URL: strings.TrimSuffix(cmp.Or(settings.URL, options.PublicURL), "/"),
	}
	p.worker.ExpireCheckouts = p.api.Cashier.ExpireSome
	return nil
}
