package orders

import (
	"slices"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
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
			return isPaused(in.switches[o.Tenant], name, o.Outgoing())
		})
		if len(candidates) == 0 {
			return problem.New(problem.Unavailable, "%s is paused: use another channel, or repeat the request later",
				best).At("channel")
		}
	}
	o.Route = &sm.Route{Channel: candidates[0], Fallbacks: candidates[1:]}
	return nil
}
