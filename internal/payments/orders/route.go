package orders

import (
	"context"
	"slices"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/switches"
	sm "github.com/payloom/payloom/statemachine"
)

// route chooses the order's channel, and those that it may fail over to.
func (in *intake) route(o *Order, destination wire.Pairs) error {
	if o.Route == nil {
		if len(o.ChannelOptions) > 0 {
			return problem.Invalid("channel_options", "the channel %q takes no options", BalanceChannel)
		}
		return nil
	}
	if o.Amount.Currency.IsUnit() {
		return problem.Invalid("currency", "%s is not money, so no channel can carry it", o.Amount.Currency)
	}
	instruction := o.instruction()
	instruction.Destination, instruction.CreatedAt = destination, in.now
	candidates, err := in.channels.Route(o.Tenant, instruction)
	if err != nil {
		return err
	}
	// A buyer cannot wait for a pause to end. Other orders are accepted, and do.
	if best := candidates[0]; o.Kind == sm.Payment {
		candidates = slices.DeleteFunc(candidates, func(name string) bool {
			return slices.Contains(in.switches[o.Tenant].PausedChannels, name)
		})
		if len(candidates) == 0 {
			return problem.New(problem.Unavailable, "%s is paused: use another channel, or repeat the request later",
				best).At("channel")
		}
	}
	o.Route = &sm.Route{Channel: candidates[0], Fallbacks: candidates[1:]}
	return nil
}

// PayoutsPaused reports whether a switch or a restore keeps all of a tenant's payouts from a channel.
// Just after the database has started that is not known yet, and the caller is told to try again.
func PayoutsPaused(ctx context.Context, q postgres.Querier, tenant id.Tenant, channel string) (bool, error) {
	positions, err := switches.Read(ctx, q, tenant)
	if err != nil {
		return false, err
	}
	if positions.PausePayouts || slices.Contains(positions.PausedChannels, channel) {
		return true, nil
	}
	var unchecked, restoring bool
	err = q.QueryRow(ctx, `SELECT unchecked, in_progress FROM restore_status`).Scan(&unchecked, &restoring)
	if unchecked && !restoring {
		return false, asProblem(postgres.ErrUnchecked)
	}
	return restoring, err
}
