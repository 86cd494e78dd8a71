package ordertest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// USD returns that many cents.
func USD(cents int64) money.Money { return money.Currency("USD").Of(cents) }

// Says is a channel that answers with a state, and the order's own amount.
func Says(state provider.State) provider.Call {
	return func(_ context.Context, order provider.Instruction) (provider.Outcome, error) {
		return provider.Outcome{State: state, Amount: order.Amount}, nil
	}
}

// Answers is a channel that answers with an outcome.
func Answers(outcome provider.Outcome) provider.Call {
	return func(context.Context, provider.Instruction) (provider.Outcome, error) { return outcome, nil }
}

// Lost is a channel whose answer does not arrive.
func Lost(context.Context, provider.Instruction) (provider.Outcome, error) {
	return provider.Outcome{}, errors.New("the connection was lost")
}

func (b *Books) accepted(ticket orders.Ticket, err error) id.Order {
	b.T.Helper()
	require.NoError(b.T, err)
	return ticket.Order
}

// Progress is where a step has left an order.
type Progress struct {
	Status      sm.Status
	FailureCode sm.FailureCode
	Channel     string
	// AtRest means that only something new can make it take another step. Otherwise that is due after the wait.
	AtRest bool
	Step   sm.Step
	Wait   time.Duration
}

func (b *Books) stepped(after orders.Progress, err error) Progress {
	b.T.Helper()
	require.NoError(b.T, err)
	reached := Progress{Status: after.Status, FailureCode: after.FailureCode, Channel: after.Channel}
	if reached.AtRest = after.Step == sm.Rest || after.Step == sm.AwaitOperator; !reached.AtRest {
		reached.Step, reached.Wait = after.Step, after.Wait
	}
	return reached
}

// AcceptPayment stores a payment, in dollars unless it says otherwise.
func (b *Books) AcceptPayment(request wire.NewPayment) id.Order {
	b.T.Helper()
	request.Currency = cmp.Or(request.Currency, "USD")
	return b.accepted(b.Orders.AcceptPayment(b.T.Context(), Actor, nil, request))
}

// AcceptRefund stores a refund.
func (b *Books) AcceptRefund(request wire.NewRefund) id.Order {
	b.T.Helper()
	return b.accepted(b.Orders.AcceptRefund(b.T.Context(), Actor, nil, request))
}

// AcceptTransfer stores a transfer of dollars.
func (b *Books) AcceptTransfer(request wire.NewTransfer) id.Order {
	b.T.Helper()
	request.Currency = "USD"
	return b.accepted(b.Orders.AcceptTransfer(b.T.Context(), Actor, nil, request))
}

// AcceptPayout stores a payout of dollars, to some account unless it says otherwise.
func (b *Books) AcceptPayout(request wire.NewPayout) id.Order {
	b.T.Helper()
	request.Currency, request.Channel = cmp.Or(request.Currency, "USD"), Channel
	if request.Destination == nil {
		request.Destination = wire.Pairs{"account": "DE89370400440532013000"}
	}
	return b.accepted(b.Orders.AcceptPayout(b.T.Context(), Actor, nil, request))
}

// Get returns an order as it stands.
func (b *Books) Get(order id.Order) wire.Order {
	b.T.Helper()
	found, err := b.Orders.Get(b.T.Context(), Actor, orders.KindOf(order), order)
	require.NoError(b.T, err)
	return found
}

// RefundsOf returns a payment's refunds, oldest first.
func (b *Books) RefundsOf(payment id.Order) []id.Order {
	return Column[id.Order](b, `SELECT id FROM orders WHERE payment_id = $1 ORDER BY id`, payment)
}

// Refresh takes that step.
func (b *Books) Refresh(order id.Order) Progress {
	b.T.Helper()
	return b.stepped(b.Orders.Refresh(b.T.Context(), order))
}

// Admit takes that step.
func (b *Books) Admit(order id.Order) Progress {
	b.T.Helper()
	return b.Take(order, sm.Screen)
}

// Book takes that step.
func (b *Books) Book(order id.Order) Progress {
	b.T.Helper()
	return b.Take(order, sm.PostToLedger)
}

// Exchange takes that step. Steps that are taken inside call happen while it is in flight.
func (b *Books) Exchange(order id.Order, operation provider.Operation, call provider.Call) Progress {
	b.T.Helper()
	return b.stepped(b.Orders.CallChannel(b.T.Context(), order, StepOf(operation), call))
}

// Send admits an order and sends it.
func (b *Books) Send(order id.Order, call provider.Call) Progress {
	b.T.Helper()
	b.Admit(order)
	return b.Exchange(order, provider.Send, call)
}

// Sent returns an order once it has been sent, and the channel has answered with that state.
func (b *Books) Sent(order id.Order, state provider.State) id.Order {
	b.T.Helper()
	b.Send(order, Says(state))
	return order
}

// Payment returns a payment of dollars whose send was answered with that state.
func (b *Books) Payment(to id.Account, amount wire.Decimal, state provider.State) id.Order {
	b.T.Helper()
	return b.Sent(b.AcceptPayment(wire.NewPayment{To: to, Amount: amount}), state)
}

// Refund returns a refund whose send was answered with that state.
func (b *Books) Refund(payment id.Order, amount wire.Decimal, state provider.State) id.Order {
	b.T.Helper()
	return b.Sent(b.AcceptRefund(wire.NewRefund{Payment: payment, Amount: amount}), state)
}

var operations = map[sm.Step]provider.Operation{
	sm.SendToChannel: provider.Send, sm.QueryChannel: provider.Query, sm.CloseAtChannel: provider.Close,
	sm.CaptureAtChannel: provider.Capture,
}

// NextCall returns what a workflow asks of the channel, by the progress that it last learned.
func NextCall(progress Progress) provider.Operation {
	return cmp.Or(operations[progress.Step], provider.Query)
}

// StepOf returns the step that makes a call.
func StepOf(operation provider.Operation) (step sm.Step) {
	for each, made := range operations {
		if made == operation {
			step = each
		}
	}
	return step
}

// Step waits until the next step is due and takes it, as a workflow with that progress would.
func (b *Books) Step(order id.Order, progress Progress, call provider.Call) Progress {
	b.T.Helper()
	b.Elapse(progress.Wait)
	if progress.AtRest {
		return progress
	}
	if operation, calls := operations[progress.Step]; calls {
		return b.Exchange(order, operation, call)
	}
	return b.Take(order, progress.Step)
}

// Take takes a step that needs no channel.
func (b *Books) Take(order id.Order, step sm.Step) Progress {
	b.T.Helper()
	return b.stepped(b.Orders.TakeStep(b.T.Context(), order, step))
}

// Drive takes steps until the order rests.
func (b *Books) Drive(order id.Order, call provider.Call) Progress {
	b.T.Helper()
	const maxSteps = 20
	progress := b.Refresh(order)
	for steps := 0; !progress.AtRest; steps++ {
		require.Less(b.T, steps, maxSteps, "%s does not come to rest: %+v", order, progress)
		progress = b.Step(order, progress, call)
	}
	return progress
}

// Store puts a callback in the inbox, and returns the order to wake.
func (b *Books) Store(callback provider.Callback) *orders.Ticket {
	b.T.Helper()
	ticket, err := b.Orders.StoreCallback(b.T.Context(), pgtest.Tenant, Channel, callback, []byte("{}"))
	require.NoError(b.T, err)
	return ticket
}

// Callback returns a new event that gives a state, and the order's own amount.
func (b *Books) Callback(order id.Order, state provider.State) provider.Callback {
	b.T.Helper()
	found := b.Get(order)
	amount, err := money.Parse(cmp.Or(found.ChannelAmount, found.Amount), found.Currency)
	require.NoError(b.T, err)
	return provider.Callback{
		EventID: rand.Text(), OrderNo: found.OrderNo, Outcome: provider.Outcome{State: state, Amount: amount},
	}
}

// CallBack stores and applies a new callback.
func (b *Books) CallBack(order id.Order, state provider.State) Progress {
	b.T.Helper()
	b.Store(b.Callback(order, state))
	return b.Refresh(order)
}

// Dispute stores and applies a callback which says that a dispute of that many cents has that status.
func (b *Books) Dispute(payment id.Order, reference string, cents int64, status wire.DisputeStatus) {
	b.T.Helper()
	callback := b.Callback(payment, provider.Succeeded)
	callback.Outcome.Disputes = []provider.DisputeReport{{ChannelRef: reference, Status: status, Amount: USD(cents)}}
	b.Store(callback)
	b.Refresh(payment)
}

// Cancel stores and applies a request to cancel.
func (b *Books) Cancel(order id.Order) Progress {
	b.T.Helper()
	return b.Refresh(b.accepted(b.Orders.AskToCancel(b.T.Context(), Actor, nil, orders.KindOf(order), order,
		wire.Action{})))
}

// Retry stores and applies a request to look again.
func (b *Books) Retry(order id.Order) Progress {
	b.T.Helper()
	return b.Refresh(b.accepted(b.Orders.AskToRetry(b.T.Context(), Actor, nil, orders.KindOf(order), order,
		wire.Action{})))
}

// Due returns the orders that a sweep would wake now.
func (b *Books) Due() (due []id.Order) {
	b.T.Helper()
	const limit = 1000
	tickets, err := b.Orders.ClaimDue(b.T.Context(), limit)
	require.NoError(b.T, err)
	toWake, err := b.Orders.ClaimWakes(b.T.Context(), limit)
	require.NoError(b.T, err)
	for _, ticket := range append(tickets, toWake...) {
		if !slices.Contains(due, ticket.Order) {
			due = append(due, ticket.Order)
		}
	}
	return due
}

// Share takes the orders' due steps as one shared workflow would, and returns where it leaves each.
func (b *Books) Share(call provider.Call, slice ...id.Order) []orders.Standing {
	b.T.Helper()
	standings, err := b.Orders.CallChannels(b.T.Context(), slice, func(provider.Operation) provider.Call {
		return call
	})
	require.NoError(b.T, err)
	return standings
}

// Fates returns the status of each order or, if it has one, its failure code or error.
func Fates(standings []orders.Standing) []string {
	return slicex.Map(standings, func(s orders.Standing) string {
		return cmp.Or(s.Error, string(s.FailureCode), string(s.Status))
	})
}

// OffersPage is a channel that gives the buyer a way to pay, and waits.
func OffersPage(_ context.Context, order provider.Instruction) (provider.Outcome, error) {
	action := &sm.NextAction{Type: "redirect", URL: "https://acme.test/pay"}
	return provider.Outcome{State: provider.Pending, Amount: order.Amount, NextAction: action}, nil
}
