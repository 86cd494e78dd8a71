package app

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/payloom/payloom/api"
	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger/units"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/infra/limits"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/switches"
)

const (
	refreshEvery   = 500 * time.Millisecond
	refreshTimeout = 5 * time.Second
)

// openControls loads the units, switches and risk rules that all processes share, and keeps them fresh.
func (p *Platform) openControls(
	ctx context.Context, db *postgres.DB, options Options, registry *channels.Registry,
) (*switches.Board, error) {
	routes, err := api.LimitableRoutes()
	if err != nil {
		return nil, err
	}
	var in validate.Checker
	if limits.CheckLimits(&in, wire.Limits(options.Config.Limits), routes); in.Err() != nil {
		return nil, fmt.Errorf("the configuration: %w", in.Err())
	}
	added, err := units.Store(ctx, db,
		slicex.Map(options.Config.Units, func(u config.Unit) money.Unit { return money.Unit(u) }))
	if err != nil {
		return nil, err
	}
	if added {
		time.Sleep(2 * refreshEvery) // Running processes learn of the unit before this one can store an amount in it.
	}
	board, err := switches.NewBoard(ctx, db, switches.Known{Routes: routes, Channels: registry.Names})
	if err := cmp.Or(err, units.Load(ctx, db), p.risk.Refresh(ctx, db)); err != nil {
		return nil, err
	}
	p.keepFresh(options.Log, func(ctx context.Context) error {
		return cmp.Or(board.Refresh(ctx), units.Load(ctx, db), p.risk.Refresh(ctx, db))
	})
	return board, nil
}

// shareLimits makes the limits on requests and on channels' calls hold for all processes together.
func (p *Platform) shareLimits(db *postgres.DB, registry *channels.Registry, log *zap.Logger) {
	requests, calls := limits.NewLimiter(db, limits.Requests, log), limits.NewLimiter(db, limits.ChannelCalls, log)
	p.onClose(requests.Close)
	p.onClose(calls.Close)
	p.api.Limiter = requests
	registry.ShareLimits(calls)
}

func (p *Platform) keepFresh(log *zap.Logger, refresh func(context.Context) error) {
	open, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for tick := time.Tick(refreshEvery); ; {
			select {
			case <-open.Done():
				return
			case <-tick:
			}
			ctx, cancel := context.WithTimeout(open, refreshTimeout)
			if err := refresh(ctx); err != nil && open.Err() == nil {
				log.Warn("switches, units or risk rules could not be read; the last ones stay in force", zap.Error(err))
			}
			cancel()
		}
	})
	p.onClose(func() {
		stop()
		running.Wait()
	})
}
