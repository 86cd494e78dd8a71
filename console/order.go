package console

import (
	"context"
	"slices"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/orders"
	sm "github.com/payloom/payloom/statemachine"
)

// stage is a status that an order has been in, is in, or has before it.
type stage struct {
	Status sm.Status
	Place  string // past, current or ahead
}

type orderStory struct {
	orders.Explanation
	Stages    []stage
	Branches  []sm.Status // where else it could go next
	Timeline  wire.Timeline
	Postings  map[string][]wire.Posting // by transaction
	Proposals []wire.Approval
	InReview  bool
}

func (c *Console) order(v *visit) (page, error) {
	standing, err := get(v, c.Orders.Explain)
	if err != nil {
		return page{}, err
	}
	s := orderStory{
		Explanation: standing, InReview: wire.OrZero(standing.Review) == sm.ReviewPending,
		Postings: map[string][]wire.Posting{},
	}
	if s.Timeline, err = c.Timelines.Of(v.ctx, v.Actor, s.Kind, s.ID); err != nil {
		return page{}, err
	}
	transactions, err := c.Ledger.ListTransactions(v.ctx, v.Actor, listing.Filter{Order: s.ID})
	if err != nil {
		return page{}, err
	}
	for _, transaction := range transactions.Data {
		s.Postings[transaction.ID.String()] = transaction.Postings
	}
	s.Stages, s.Branches = stagesOf(s.Order, s.Timeline)
	s.Proposals, err = c.pendingFor(v, s.ID.String())
	return page{
		template: "order", Title: titleOf(s.Order), Badges: badgesOf(s.Timeline.Headline), Of: s.ID.String(), Data: s,
	}, err
}

// stagesOf returns the way that an order has come, and what the state machine leaves of the main line.
func stagesOf(o wire.Order, timeline wire.Timeline) (stages []stage, branches []sm.Status) {
	for _, item := range timeline.Data {
		if item.Status != "" && (len(stages) == 0 || stages[len(stages)-1].Status != item.Status) {
			stages = append(stages, stage{item.Status, "past"})
		}
	}
	// The order was read first, and may have moved on since.
	for n, passed := range slices.Backward(stages) {
		if passed.Status == o.Status {
			stages = stages[:n]
			break
		}
	}
	stages = append(stages, stage{o.Status, "current"})
	if at := slices.Index(mainLine, o.Status); at >= 0 {
		for _, status := range mainLine[at+1:] {
			stages = append(stages, stage{status, "ahead"})
		}
	}
	return stages, slices.DeleteFunc(slices.Clone(sidings), func(to sm.Status) bool {
		return !sm.Allows(o.Kind, o.Status, to)
	})
}

// ask stores a request about an order, and then wakes its workflow.
func ask[Request any](
	v *visit,
	use func(context.Context, access.Actor, *idempotency.Request, sm.Kind, id.Order, Request) (orders.Ticket, error),
	request Request,
) (wire.Order, error) {
	return get(v, func(ctx context.Context, actor access.Actor, order id.Order) (wire.Order, error) {
		ticket, err := use(ctx, actor, v.once, orders.KindOf(order), order, request)
		if err != nil {
			return wire.Order{}, err
		}
		return v.console.Workflows.AwaitOrder(ctx, actor, ticket)
	})
}

func (c *Console) retry(v *visit) (outcome, error) {
	askedAt := c.Orders.Now()
	o, err := ask(v, c.Orders.AskToRetry, v.reason())
	if err != nil {
		return outcome{}, err
	}
	// The answer is read first, so that the headline has all that came of it.
	answer, err := c.Orders.AnswerSince(v.ctx, v.Actor, o.ID, askedAt)
	if err != nil {
		return outcome{}, err
	}
	now, err := c.Orders.Headline(v.ctx, v.Actor, o.ID)
	return retryNotice(o, now, answer), err
}

func (c *Console) cancel(v *visit) (outcome, error) {
	o, err := ask(v, c.Orders.AskToCancel, v.reason())
	if err != nil {
		return outcome{}, err
	}
	now, err := c.Orders.Headline(v.ctx, v.Actor, o.ID)
	return cancelNotice(o, now), err
}

func (c *Console) review(approve bool) func(*visit) (outcome, error) {
	return func(v *visit) (outcome, error) {
		o, err := ask(v, c.Orders.Review, wire.Verdict{Approve: &approve, Reason: v.text("reason")})
		if err != nil {
			return outcome{}, err
		}
		now, err := c.Orders.Headline(v.ctx, v.Actor, o.ID)
		return reviewNotice(o, now, approve), err
	}
}

func (c *Console) proposeFailure(v *visit) (outcome, error) {
	return propose(v, wire.ApprovalKindOrderFailure, wire.OrderFailure{Order: id.Order(v.subject())})
}
