package app

import (
	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/plans"
)

func (p *Platform) newPlans(registry *channels.Registry, orderService *orders.Service) *plans.Service {
	return &plans.Service{DB: p.DB, Now: orderService.Now, Channels: pricedChannels{registry}}
}

// pricedChannels adds the channel of payments from a balance, which plans price too.
type pricedChannels struct{ *channels.Registry }

func (c pricedChannels) Names(tenant id.Tenant) []string {
	return append(c.Registry.Names(tenant), orders.BalanceChannel)
}
