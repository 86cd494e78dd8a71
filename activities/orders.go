package activities

import (
	"context"
	"fmt"

	"go.temporal.io/sdk/activity"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// Orders holds the steps of every kind of order. Each tells where its orders then stand.
type Orders struct {
	Service  *orders.Service
	Channels *channels.Registry
	// BeforeOutflow must return nil before a refund or payout leaves. So it must before a top-up is charged, which
	// a database that had forgotten it would charge again.
	BeforeOutflow func(context.Context) error
}

// LoadOrder applies the callbacks and requests that have arrived.
func (a *Orders) LoadOrder(ctx context.Context, order id.Order) (orders.Progress, error) {
	progress, err := a.Service.Refresh(ctx, order)
	return report(ctx, progress, err)
}

// ScreenAndReserve takes an order through the risk gate, and holds the funds that will leave.
func (a *Orders) ScreenAndReserve(ctx context.Context, order id.Order) (orders.Progress, error) {
	return a.inDatabase(ctx, order, sm.Screen)
}

// PostToLedger books and settles an order that needs no channel.
func (a *Orders) PostToLedger(ctx context.Context, order id.Order) (orders.Progress, error) {
	return a.inDatabase(ctx, order, sm.PostToLedger)
}

// ReleaseEscrow frees what is still held of a payment's shares.
func (a *Orders) ReleaseEscrow(ctx context.Context, order id.Order) (orders.Progress, error) {
	return a.inDatabase(ctx, order, sm.ReleaseEscrow)
}

// SendToChannel hands an order to its channel.
func (a *Orders) SendToChannel(ctx context.Context, order id.Order) (orders.Progress, error) {
	return a.atChannel(ctx, order, sm.SendToChannel, provider.Send)
}

// QueryChannel asks the channel where an order stands.
func (a *Orders) QueryChannel(ctx context.Context, order id.Order) (orders.Progress, error) {
	return a.atChannel(ctx, order, sm.QueryChannel, provider.Query)
}

// CloseAtChannel asks the channel not to take a payment any more.
func (a *Orders) CloseAtChannel(ctx context.Context, order id.Order) (orders.Progress, error) {
	return a.atChannel(ctx, order, sm.CloseAtChannel, provider.Close)
}

// CaptureAtChannel takes the money of an authorized payment.
func (a *Orders) CaptureAtChannel(ctx context.Context, order id.Order) (orders.Progress, error) {
	return a.atChannel(ctx, order, sm.CaptureAtChannel, provider.Capture)
}

// WarnOfLapse tells that a payment's authorization is about to lapse.
func (a *Orders) WarnOfLapse(ctx context.Context, order id.Order) (orders.Progress, error) {
	return a.inDatabase(ctx, order, sm.AwaitCapture)
}

// AdvanceOrders takes the steps that a slice's orders have due in the database.
func (a *Orders) AdvanceOrders(ctx context.Context, slice []id.Order) ([]orders.Standing, error) {
	standings, err := a.Service.AdvanceAll(ctx, slice)
	return reportAll(ctx, standings, err)
}

// CallChannels takes those too, and the ones that are due at their channels.
func (a *Orders) CallChannels(ctx context.Context, slice []id.Order) ([]orders.Standing, error) {
	standings, err := a.Service.CallChannels(ctx, slice, a.call)
	return reportAll(ctx, standings, err)
}

func (a *Orders) inDatabase(ctx context.Context, order id.Order, step sm.Step) (orders.Progress, error) {
	progress, err := a.Service.TakeStep(ctx, order, step)
	return report(ctx, progress, err)
}

// atChannel applies the channel's answer itself. If the answer passed through the workflow's
// history, a reset could apply it again after it had stopped being true.
func (a *Orders) atChannel(
	ctx context.Context, order id.Order, step sm.Step, operation provider.Operation,
) (orders.Progress, error) {
	progress, err := a.Service.CallChannel(ctx, order, step, a.call(operation))
	return report(ctx, progress, err)
}

func (a *Orders) call(operation provider.Operation) provider.Call {
	return func(ctx context.Context, order provider.Instruction) (provider.Outcome, error) {
		if operation == provider.Send && (order.Kind != sm.Payment || order.Saved != nil) {
			if err := a.BeforeOutflow(ctx); err != nil {
				return provider.Outcome{}, fmt.Errorf("%w: %w", provider.ErrNotSent, err)
			}
		}
		outcome, err := a.Channels.Call(ctx, operation, order)
		if err != nil {
			activity.GetLogger(ctx).Warn("no answer from the channel",
				"channel", order.Channel, "order_no", order.OrderNo, "error", err)
		}
		return outcome, err
	}
}

func report(ctx context.Context, progress orders.Progress, err error) (orders.Progress, error) {
	if err == nil {
		activity.GetLogger(ctx).Info("step done", "status", progress.Status)
	}
	return progress, toTemporal(ctx, err)
}

func reportAll(ctx context.Context, standings []orders.Standing, err error) ([]orders.Standing, error) {
	if err != nil {
		return nil, toTemporal(ctx, err)
	}
	log := activity.GetLogger(ctx)
	for _, each := range standings {
		if each.Error != "" {
			log.Warn("step failed", "order_id", each.Order, "error", each.Error)
		} else {
			log.Info("step done", "order_id", each.Order, "status", each.Status)
		}
	}
	return standings, nil
}
