package console

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	sm "github.com/payloom/payloom/statemachine"
)

// A queue shows this many orders. The rest come up as those are dealt with.
const queueSize = 100

type queued struct {
	wire.Order
	Hits []wire.RiskHit
}

type queue struct {
	Rows []queued
	More bool
}

// queue returns the orders of every kind that match, oldest first.
func (c *Console) queue(v *visit, filter listing.Filter) (queue, error) {
	filter.Limit, filter.OldestFirst = queueSize, true
	found, err := c.Orders.ListAll(v.ctx, v.Actor, filter)
	return queue{slicex.Map(found.Data, func(o wire.Order) queued { return queued{Order: o} }), found.HasMore}, err
}

func (c *Console) reviews(v *visit) (page, error) {
	q, err := c.queue(v, listing.Filter{Review: sm.ReviewPending})
	for n := 0; err == nil && n < len(q.Rows); n++ {
		var latest wire.Page[wire.RiskDecision]
		latest, err = c.Risk.ListDecisions(v.ctx, v.Actor, listing.Filter{Order: q.Rows[n].ID, Limit: 1})
		if len(latest.Data) > 0 {
			q.Rows[n].Hits = latest.Data[0].Hits
		}
	}
	return page{template: "reviews", Title: "Reviews", Data: q}, err
}

func (c *Console) stuck(v *visit) (page, error) {
	q, err := c.queue(v, listing.Filter{NeedsAttention: new(true)})
	return page{template: "stuck", Title: "Stuck orders", Data: q}, err
}

func (c *Console) decision(v *visit) (page, error) {
	d, err := get(v, c.Risk.GetDecision)
	return page{
		template: "decision", Title: "Risk decision", Status: string(d.Decision), Of: d.ID.String(), Data: d,
	}, err
}

func (c *Console) approvals(v *visit) (page, error) {
	found, err := browse(v, c.Approvals.List,
		choiceFilter("status", "Status", "pending", "approved", "executed", "failed", "rejected", "withdrawn",
			"expired"), fromFilter, toFilter)
	return page{template: "approvals", Title: "Approvals", Data: found}, err
}

func (c *Console) approval(v *visit) (page, error) {
	a, err := get(v, c.Approvals.Get)
	if err != nil {
		return page{}, err
	}
	v.refreshSoon(a.Status == wire.ApprovalStatusApproved)
	story, err := v.Followed(a)
	return page{
		template: "approval", Title: "Proposed " + words(string(a.Kind)), Status: string(a.Status),
		Of: a.ID.String(), Badges: story.Badges(), Data: story,
	}, err
}

// pendingFor returns the waiting proposals that name an object, so that nobody proposes the same twice unawares.
func (c *Console) pendingFor(v *visit, object string) ([]wire.Approval, error) {
	pending, err := c.Approvals.List(v.ctx, v.Actor,
		listing.Filter{Status: string(wire.ApprovalStatusPending), Limit: listing.MaxLimit})
	return slices.DeleteFunc(pending.Data, func(a wire.Approval) bool {
		return !strings.Contains(a.Summary, object) &&
			!slices.ContainsFunc(a.Items, func(item wire.ApprovalItem) bool { return item.Object == object })
	}), err
}

// propose stores an action for a second person to approve.
func propose[Payload any](v *visit, kind wire.ApprovalKind, payload Payload) (outcome, error) {
	encoded, err := json.Marshal(payload)
	if err != nil {
		return outcome{}, err
	}
	proposal, err := v.console.Approvals.Propose(v.ctx, v.Actor, v.once, wire.NewApproval{
		Kind: kind, Payload: encoded, Reason: v.text("reason"), SubjectVersion: v.seen,
	})
	if err == nil {
		err = v.console.Workflows.StartApproval(v.ctx, v.Actor, proposal)
	}
	return outcome{
		notice: "It is proposed, and takes effect when a second person approves it.", next: href(proposal.ID.String()),
		tone: sm.Waiting,
	}, err
}

func (c *Console) approve(v *visit) (outcome, error) {
	proposal, err := act(v, c.Approvals.Approve, v.reason())
	return c.decided(v, proposal, err)
}

func (c *Console) reject(v *visit) (outcome, error) {
	proposal, err := act(v, c.Approvals.Reject, v.reason())
	return c.decided(v, proposal, err)
}

func (c *Console) decided(v *visit, proposal wire.Approval, err error) (outcome, error) {
	if err == nil {
		err = c.Workflows.AwaitApproval(v.ctx, v.Actor, proposal)
	}
	return outcome{notice: "Your decision is recorded.", tone: sm.Neutral}, err // The page says what came of it.
}
