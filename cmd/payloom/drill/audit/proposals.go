package audit

import (
	"cmp"
	"slices"
)

// Proposal is an operator's action that takes a second person. Its key is its reason.
type Proposal struct {
	ID                ID
	Key, Status       string
	Proposer, Decider ID
	Result            ID
}

func (p Proposal) wasApproved() bool {
	return p.Status == "approved" || p.Status == "executed" || p.Status == "failed"
}

func (p Proposal) wasRejected() bool { return p.Status == "rejected" || p.Status == "withdrawn" }

// proposedByHand says that an operator wrote the postings, where those of a resolution follow from its break.
func (t Transaction) proposedByHand() bool { return t.Type == "adjustment" && t.Resolves == "" }

// checkProposals pairs proposals with their requests, and tests that only an approved one has had an effect.
func (a *auditor) checkProposals() {
	requests := map[string]Operation{}
	for _, op := range a.Operations {
		requests[op.Key] = op
		answer, acknowledged := op.Acknowledged()
		if _, stored := a.Books.Proposals[answer.Object]; op.Proposed && acknowledged && !op.Forgotten && !stored {
			a.report(ExactlyOnce, ID(op.Key), "it was proposed as %s, which the books do not have", answer.Object)
		}
	}
	made, seen := a.made(), map[string]bool{}
	for _, proposal := range a.Books.Proposals {
		op := requests[proposal.Key]
		switch {
		case op.By != proposal.Proposer:
			a.report(TwoPeople, proposal.ID, "%s did not propose it", proposal.Proposer)
		case seen[proposal.Key]:
			a.report(ExactlyOnce, ID(op.Key), "the %s was proposed once, and has several proposals", op.Kind)
		}
		seen[proposal.Key] = true
		// One that is still approved may be halfway through its work.
		if objects := made[proposal.Key]; len(objects) > 0 && proposal.Status != "executed" &&
			proposal.Status != "approved" {
			a.report(TwoPeople, proposal.ID, "it is %s, and has made %s", proposal.Status, objects[0])
		}
		if a.AtRest && (proposal.Status == "approved" || proposal.Status == "pending") {
			a.report(NothingStuck, proposal.ID, "it is still %s", proposal.Status)
		}
		a.checkDecision(proposal)
	}
}

// checkDecision tests that a proposal gets one decision, and that an approval is a second person's.
func (a *auditor) checkDecision(proposal Proposal) {
	approvals, rejections := a.actionsOn(proposal.ID, ApproveProposal), a.actionsOn(proposal.ID, RejectProposal)
	decisions := slices.Concat(approvals, rejections)
	switch {
	case len(decisions) > 1:
		a.report(ExactlyOnce, proposal.ID, "it was approved %d times and rejected %d times", len(approvals),
			len(rejections))
	case len(decisions) == 0:
		if a.AtRest && (proposal.wasApproved() || proposal.wasRejected()) {
			a.report(TwoPeople, proposal.ID, "it is %s, and nobody was told that they had decided it", proposal.Status)
		}
	case len(approvals) == 1 && approvals[0].By == proposal.Proposer:
		a.report(TwoPeople, proposal.ID, "its proposer has approved it")
	case decisions[0].By != proposal.Decider || proposal.wasApproved() != (len(approvals) == 1):
		a.report(TwoPeople, proposal.ID, "it is %s by %s, and the %s was acknowledged to %s", proposal.Status,
			cmp.Or(proposal.Decider, "nobody"), decisions[0].Kind, decisions[0].By)
	}
}

// checkResolutions tests that what is posted for a break is what its approved resolution was meant to post.
func (a *auditor) checkResolutions() {
	posted := map[ID]flow{}
	for _, txn := range a.Books.Transactions {
		if txn.Resolves != "" {
			posted[txn.Resolves] = flow{}.plus(posted[txn.Resolves]).plus(a.flowOf(txn))
		}
	}
	for broken, moved := range posted {
		if a.AtRest && len(a.actionsOn(broken, Resolve)) == 0 {
			a.report(TwoPeople, broken, "%s was moved for it, with no approved resolution", moved)
		}
	}
	for target := range a.actions {
		for _, op := range a.actionsOn(target, Resolve) {
			a.expect(AsAsked, target, "its resolution", posted[target], op.flow())
		}
		if order := a.Books.Orders[target]; len(a.actionsOn(target, FailOrder)) > 0 && order.Status != "failed" {
			a.report(AsAsked, target, "two operators have failed it, and it is %s", order.Status)
		}
	}
}
