package app

import (
	"context"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/ops/testclock"
)

// checkClock keeps production from a database that lives in the future.
func checkClock(ctx context.Context, db *postgres.DB, options Options) error {
	if options.FollowsTestClock {
		return testclock.Follow(ctx, db)
	}
	return testclock.RefuseIfMoved(ctx, db)
}

// AddTestClock gives the platform a test clock, which the caller starts after the worker. Pretend names the channels
// that follow it. Only `payloom up` calls this, before it asks for the handler.
func (p *Platform) AddTestClock(provider testclock.Provider, pretend ...string) (*testclock.Service, error) {
	service := &testclock.Service{
		DB: p.DB, Orders: p.api.Orders, Worker: p.worker, Provider: provider, Log: p.api.Log, Pretend: pretend,
		Configured: slicex.Map(p.api.Channels.All(), func(channel *channels.Configured) string { return channel.Name }),
	}
	p.api.TestClock, p.console.TestClock = service, service
	return service, service.CheckChannels()
}
