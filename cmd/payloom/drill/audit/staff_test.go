package audit

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

// addProposals has ida propose, and joe decide.
func (d *day) addProposals() {
	adjustment := Operation{Kind: Post, Postings: []Posting{{"cash", "reserve", 70}}}
	d.propose("apr_adjust", "executed", adjustment, "txn_adjusted")
	d.post("txn_adjusted", "adjustment", "", adjustment.Postings...)
	edit(d.Books.Transactions, "txn_adjusted", func(txn *Transaction) { txn.Key = "apr_adjust" })
	d.propose("apr_rejected", "rejected", adjustment, "")
	d.propose("apr_fail", "executed", Operation{Kind: FailOrder, Target: "out_failed"}, "out_failed")
}

func (d *day) propose(id ID, status string, op Operation, result ID) {
	op.By, op.Proposed = "ida", true
	d.tell(op, id)
	d.Books.Proposals[id] = Proposal{
		ID: id, Key: string(id), Status: status, Proposer: "ida", Decider: "joe", Result: result,
	}
	d.announce(id, "approval."+status)
	if status == "rejected" {
		d.decide(RejectProposal, id, "joe")
	} else {
		d.decide(ApproveProposal, id, "joe")
	}
}

func (d *day) decide(kind Kind, proposal, operator ID) {
	d.act(kind, proposal, 0)
	d.Operations[len(d.Operations)-1].By = operator
}

// addClose closes two days, of which the first has a transaction.
func (d *day) addClose() {
	d.tell(Operation{Kind: CloseDay}, "cls_done")
	d.Books.Closes["cls_done"] = Close{ID: "cls_done", Key: "cls_done", Status: "completed", Date: "03-02"}
	d.announce("cls_done", "close.completed")
	d.act(LookAtClose, "cls_done", 0)
	d.Operations[len(d.Operations)-1].Answers[0].Hash = "b"
	d.Books.Seals["03-01"] = Seal{Date: "03-01", DayBefore: "02-28", Transactions: 1, Hash: "a"}
	d.Books.Seals["03-02"] = Seal{Date: "03-02", DayBefore: "03-01", Hash: "b", PreviousHash: "a"}
	d.date("txn_funds", "03-01")
}

func (d *day) date(txn, date ID) {
	edit(d.Books.Transactions, txn, func(txn *Transaction) { txn.Date = date })
}

func TestWhatOnePersonDidAloneIsCaught(t *testing.T) {
	t.Parallel()
	catches(t, TwoPeople, []wrong{
		{"approved by its proposer", func(d *day) {
			d.operation("proposal's approval apr_adjust").By = "ida"
		}, "apr_adjust", "its proposer has approved it"},
		{"approved by nobody", func(d *day) {
			d.forget("proposal's approval apr_adjust")
		}, "apr_adjust", "nobody was told"},
		{"in another's name", func(d *day) { d.operation("apr_adjust").By = "kim" }, "apr_adjust", "ida did not"},
		{"rejected, and carried out", func(d *day) {
			d.operation("proposal's approval apr_adjust").Kind = RejectProposal
		}, "apr_adjust", "it is executed by joe, and the proposal's rejection"},
		{"rejected, and posted", func(d *day) {
			d.post("apr_rejected", "adjustment", "", Posting{"cash", "reserve", 70})
		}, "apr_rejected", "it is rejected, and has made"},
		{"a break resolved unasked", func(d *day) { d.forget("apr_opening") }, "brk_opening", "no approved resolution"},
	})
}

func TestAProposalThatDidNotHappenOnceAndAsAskedIsCaught(t *testing.T) {
	t.Parallel()
	catches(t, ExactlyOnce, []wrong{
		{"decided twice", func(d *day) {
			d.decide(RejectProposal, "apr_adjust", "kim")
		}, "apr_adjust", "approved 1 times and rejected 1 times"},
		{"carried out twice", func(d *day) {
			d.post("apr_adjust", "adjustment", "", Posting{"cash", "reserve", 70})
		}, "apr_adjust", "made 2 times"},
		{"executed, and not posted", func(d *day) {
			delete(d.Books.Transactions, "txn_adjusted")
		}, "apr_adjust", "the books do not have"},
		{"lost", func(d *day) { delete(d.Books.Proposals, "apr_rejected") }, "apr_rejected", "the books do not have"},
		{"stored twice", func(d *day) {
			d.Books.Proposals["apr_twin"] = d.Books.Proposals["apr_rejected"]
		}, "apr_rejected", "several proposals"},
	})
	catches(t, AsAsked, []wrong{
		{"another amount", func(d *day) {
			d.operation("apr_adjust").Postings = []Posting{{"cash", "reserve", 71}}
		}, "txn_adjusted", "should have moved [cash:-71 reserve:71]"},
		{"an order that did not fail", func(d *day) {
			d.operation("apr_fail").Target = "out_paid"
		}, "out_paid", "two operators have failed it"},
	})
	catches(t, NothingStuck, []wrong{{"never carried out", func(d *day) {
		edit(d.Books.Proposals, "apr_fail", func(p *Proposal) { p.Status = "approved" })
	}, "apr_fail", "still approved"}})
}

func TestAProposalThatIsHalfwayThroughIsNoFindingBeforeRest(t *testing.T) {
	t.Parallel()
	d := soundDay()
	d.AtRest = false
	for _, halfway := range []ID{"apr_adjust", "apr_opening"} {
		edit(d.Books.Proposals, halfway, func(p *Proposal) { p.Status, p.Result = "approved", "" })
	}
	assert.Empty(t, Check(d.Records))
}

func TestAChangeToAClosedDayIsCaught(t *testing.T) {
	t.Parallel()
	seal := func(date ID, change func(*Seal)) func(*day) {
		return func(d *day) { edit(d.Books.Seals, date, change) }
	}
	catches(t, Sealed, []wrong{
		{"a late posting", func(d *day) { d.date("txn_spent", "03-02") }, "03-02", "with 0 transactions, and has 1"},
		{"a posting before the seals", func(d *day) { d.date("txn_spent", "02-27") }, "txn_spent", "has no seal"},
		{"sealed anew", seal("03-02", func(s *Seal) { s.Hash = "c" }), "03-02", "was given the hash b"},
		{"a broken chain", seal("03-01", func(s *Seal) { s.Hash = "c" }), "03-02", "does not follow"},
		{"a second chain", seal("03-02", func(s *Seal) {
			s.DayBefore, s.PreviousHash = "never", ""
		}), "03-02", "does not follow"},
		{"no seal", func(d *day) { delete(d.Books.Seals, "03-02") }, "cls_done", "has no seal"},
		{"closed unasked", func(d *day) { clear(d.Books.Closes) }, "03-02", "nobody asked"},
		{"a close that failed", func(d *day) {
			edit(d.Books.Closes, "cls_done", func(c *Close) { c.Status, c.Failure = "failed", "a violation" })
		}, "cls_done", "failed: a violation"},
	})
}

func TestAnAnswerAboutAnotherTenantIsCaught(t *testing.T) {
	t.Parallel()
	d := soundDay()
	d.act(Trespass, "acc_theirs", 0)
	assert.Equal(t, []Finding{{
		TenantsApart, "acc_theirs",
		"it is another tenant's, and the request request across tenants acc_theirs was answered 200",
	}}, Check(d.Records))
	d.Operations[len(d.Operations)-1].Answers[0].HTTPStatus = http.StatusNotFound
	assert.Empty(t, Check(d.Records))
}
