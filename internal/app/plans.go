package app

import (
	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/plans"
)

func (p *Platform) newPlans(registry *channels.Registry, orderService *orders.Service) *plans.Service {
	return &plans.Service{
		DB: p.DB, Now: orderService.Now,
		Channels: func(tenant id.Tenant) []string { return append(registry.Names(tenant), orders.BalanceChannel) },
	}
}
