package drill

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

// staffStories are those of operators that need no channel.
var staffStories = []func(*story){
	func(s *story) { s.approve(s.proposeAdjustment()) },
	func(s *story) { s.fightOver(s.proposeAdjustment()) },
	func(s *story) { refundByProposal(s, s.balanceSale()) },
	trespass,
}

// proposal is one that waits for a second person. Its ID is empty if it was refused.
type proposal struct{ id, proposer audit.ID }

// propose has an operator ask for an operation. The payload gets the key, to use as its description.
func propose[Payload any](
	s *story, op audit.Operation, kind wire.ApprovalKind, payload func(key string) Payload,
) proposal {
	op.By, op.Proposed = pick(s.dice, s.tenant.staff), true
	made := ask(s, op, "/v1/approvals", func(key string) wire.NewApproval {
		text, err := json.Marshal(payload(key))
		s.err = cmp.Or(s.err, err)
		return wire.NewApproval{Kind: kind, Payload: text, Reason: key}
	})
	return proposal{made.ID, op.By}
}

func (s *story) proposeAdjustment() proposal {
	op := audit.Operation{Kind: audit.Post, Postings: []audit.Posting{s.posting()}}
	return propose(s, op, wire.ApprovalKindAdjustment, func(key string) wire.NewTransaction {
		return s.transaction(key, op.Postings)
	})
}

func (s *story) proposeFailure(order audit.ID) proposal {
	return propose(s, audit.Operation{Kind: audit.FailOrder, Target: order}, wire.ApprovalKindOrderFailure,
		func(string) wire.OrderFailure { return wire.OrderFailure{Order: id.Order(order)} })
}

// resolve has two operators resolve a break. The postings are what they expect of it.
func (s *story) resolve(resolution wire.BreakResolution, postings ...audit.Posting) {
	op := audit.Operation{Kind: audit.Resolve, Target: audit.ID(resolution.Break), Postings: postings}
	proposed := propose(s, op, wire.ApprovalKindBreakResolution,
		func(string) wire.BreakResolution { return resolution })
	if ended := s.approve(proposed); ended.Status != "executed" {
		s.giveUp("could not %s %s: %s", resolution.Remedy, resolution.Break, cmp.Or(ended.Failure, s.refusal))
	}
}

func (p proposal) decision(kind audit.Kind, by audit.ID) func(*story) {
	action := map[audit.Kind]string{audit.ApproveProposal: "/approve", audit.RejectProposal: "/reject"}[kind]
	return func(s *story) {
		ask(s, audit.Operation{Kind: kind, Target: p.id, By: by}, pathOf(p.id)+action,
			func(key string) wire.Action { return wire.Action{Reason: key} })
	}
}

// approve has all the staff approve at once, the proposer too, and returns the proposal as it has ended.
func (s *story) approve(p proposal, rivals ...func(*story)) object {
	if p.id == "" {
		return object{}
	}
	for _, operator := range s.tenant.staff {
		rivals = append(rivals, p.decision(audit.ApproveProposal, operator))
	}
	s.race(rivals...)
	return s.outlast(object{ID: p.id, Status: "pending"}, "pending", "approved")
}

// fightOver has a rejection or a withdrawal compete with the approvals.
func (s *story) fightOver(p proposal) {
	s.approve(p, p.decision(audit.RejectProposal, pick(s.dice, s.tenant.staff)))
}

// refundByProposal has operators and a program each refund over half of one payment.
func refundByProposal(s *story, sale audit.Operation) {
	payment := s.pay(sale)
	if !s.succeeds(payment) {
		return
	}
	refund := audit.Operation{
		Kind: audit.Refund, Target: payment.ID, Amount: sale.Amount * 3 / 5, Lender: s.reserve, Scenario: sale.Scenario,
	}
	proposed := propose(s, refund, wire.ApprovalKindRefund, s.newRefund(refund))
	s.approve(proposed, func(s *story) {
		if s.oneIn(2) {
			s.refund(refund)
		}
	})
}

// failByProposal has operators give up a payout that the sandbox leaves to a person, and that it then declines.
func failByProposal(s *story) {
	payout := s.payOut(s.wallet(20_000), s.amount(), audit.NeedsPerson)
	if payout.ID == "" {
		return
	}
	s.await(func() bool {
		seen := s.look(payout)
		return seen.Attention != nil || !seen.open()
	})
	if s.approve(s.proposeFailure(payout.ID)).Status == "executed" {
		s.atSandbox(payout, "decline", "")
	}
}

// trespass names the other tenant's objects, as a client with the wrong key would.
func trespass(s *story) {
	// Both tenants' first markets are in one currency, so only the tenant is wrong.
	s.market = s.tenant.markets[0]
	theirs := &story{
		market: s.tenant.neighbour.markets[0], tenant: s.tenant.neighbour, ctx: s.ctx, name: "host-" + s.name,
		dice: s.dice,
	}
	wallet, pending := pick(s.dice, theirs.sellers), theirs.proposeAdjustment()
	of := func(target, by audit.ID) audit.Operation {
		return audit.Operation{Kind: audit.Trespass, Target: target, By: by}
	}
	taking := audit.Posting{From: wallet, To: pick(s.dice, s.buyers), Amount: 1}
	s.read(of(wallet, program), pathOf(wallet))
	s.act(audit.Trespass, wallet, "freeze")
	ask(s, of(wallet, program), "/v1/transactions", func(key string) wire.NewTransaction {
		return s.transaction(key, []audit.Posting{taking})
	})
	if pending.id != "" {
		ask(s, of(pending.id, pick(s.dice, s.tenant.staff)), pathOf(pending.id)+"/approve",
			func(string) wire.Action { return wire.Action{} })
	}
	theirs.approve(pending)
	s.err = cmp.Or(s.err, theirs.err)
}

// closeTheNextDay asks twice at once for the close of a past day. The last of them is kept for the end of the drill.
func closeTheNextDay(s *story) {
	if n := int(s.tenant.closes.Add(1)); n < pastDays {
		closing := func(s *story) { s.closeThrough(s.tenant.clients.cluster.firstDay().AddDays(n - 1)) }
		s.race(closing, closing)
	}
}

// closeThrough waits for the close, and writes down its hash. It reports whether the close was accepted.
func (s *story) closeThrough(day calendar.Date) bool {
	closing := ask(s, audit.Operation{Kind: audit.CloseDay}, "/v1/closes", func(key string) wire.NewDayClose {
		return wire.NewDayClose{Description: key, Date: string(day)}
	})
	if closing.ID == "" {
		return false
	}
	s.outlast(closing, "running")
	s.read(audit.Operation{Kind: audit.LookAtClose, Target: closing.ID}, pathOf(closing.ID))
	return true
}

// openBreak waits for a break that the query finds and that fits.
func (s *story) openBreak(query string, fits func(wire.Break) bool) (found id.Break) {
	s.must("find a break with "+query, func() error {
		var page wire.Page[wire.Break]
		r := request{method: http.MethodGet, path: "/v1/breaks?status=open&limit=100&" + query}
		if err := s.tenant.clients.decode(s.ctx, r, &page); err != nil {
			return err
		}
		for _, open := range page.Data {
			if fits(open) {
				found = open.ID
				return nil
			}
		}
		return fmt.Errorf("none of %d fits", len(page.Data))
	})
	return found
}

func anyBreak(wire.Break) bool { return true }
