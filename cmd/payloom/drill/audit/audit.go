// Package audit owns the drill's verdict. It compares three records: what clients were told, what
// the sandbox and the banks did, and the books.
//
// It imports nothing of the platform, so a mistake there cannot also be made here. It reads the
// tables and the statement itself, and works out from the requests what each should hold.
// Amounts are minor units.
package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Records is all that the auditor goes by, for one tenant.
type Records struct {
	Operations []Operation
	Statement  []Line          // the sandbox's
	Banks      map[string]Bank // by channel
	Books      Books
	Sellers    map[ID]Terms  // by account
	Items      map[ID][]Item // by payout, for those of runs
	// AtSandbox has the payments that may be authorized or are disputed.
	AtSandbox map[ID]SandboxOrder
	// Webhooks has the type of each event that reached the receiver, by ID.
	Webhooks map[ID]string
	// AtRest says that nothing was under way any more. Without it, only what must hold at every moment is checked.
	AtRest bool
}

// Rule names a promise.
type Rule string

// The promises.
const (
	SameAnswer   Rule = "same answer"
	ExactlyOnce  Rule = "exactly once"
	AsAsked      Rule = "as asked"
	RefundLimit  Rule = "refund limit"
	NoOverspend  Rule = "no overspending"
	Arithmetic   Rule = "arithmetic"
	AsTheChannel Rule = "as the channel did"
	PaidOnce     Rule = "paid once"
	AsTheBank    Rule = "as the bank did"
	SellersPaid  Rule = "sellers paid their due"
	Captured     Rule = "captured or let go"
	OneWinner    Rule = "a checkout is paid once"
	ToEachSource Rule = "refunded to each source"
	StaysCredit  Rule = "credit stays credit"
	Consented    Rule = "charged as agreed"
	Answered     Rule = "disputes answered once"
	TwoPeople    Rule = "two people"
	Sealed       Rule = "closed days stay closed"
	TenantsApart Rule = "tenants apart"
	NothingStuck Rule = "nothing stuck"
	Delivered    Rule = "every event delivered"
)

// Finding is one broken promise.
type Finding struct {
	Rule   Rule
	Object ID
	Detail string
}

func (f Finding) String() string { return fmt.Sprintf("%s: %s: %s", f.Rule, f.Object, f.Detail) }

// auditor is the records, indexed, and what has been found in them.
type auditor struct {
	Records
	asked    map[ID]Operation     // by the object that it made
	actions  map[ID][]Operation   // those acknowledged, by their target
	postedBy map[ID][]Transaction // by order
	refunds  map[ID][]Order       // by payment
	lines    map[ID][]Line        // by order
	findings []Finding
}

// Check returns every way in which the records disagree, sorted.
func Check(records Records) []Finding {
	a := index(records)
	a.checkAnswers()
	a.checkCreations()
	a.checkTransactions()
	a.checkHolds()
	a.checkOrders()
	a.checkAccounts()
	a.checkAdvances()
	a.checkProposals()
	a.checkResolutions()
	a.checkCloses()
	a.checkSeals()
	a.checkTrespasses()
	a.checkDownloads()
	a.checkPaidOnce()
	a.checkRuns()
	a.checkCaptures()
	a.checkCheckouts()
	a.checkSources()
	a.checkCredit()
	a.checkCharges()
	a.checkStuck()
	if a.AtRest {
		a.checkChannel()
		a.checkBanks()
		a.checkSellers()
		a.checkTopUps()
		a.checkResponses()
		a.checkBreaks()
		a.checkEvents()
	}
	slices.SortFunc(a.findings, func(x, y Finding) int { return cmp.Compare(x.String(), y.String()) })
	return slices.Compact(a.findings)
}

func index(records Records) *auditor {
	a := &auditor{
		Records: records, asked: map[ID]Operation{}, actions: map[ID][]Operation{},
		postedBy: map[ID][]Transaction{}, refunds: map[ID][]Order{}, lines: map[ID][]Line{},
	}
	for _, op := range records.Operations {
		switch made, done := a.outcome(op); {
		case !done:
		case op.Kind.creates():
			a.asked[made] = op
		default:
			a.actions[op.Target] = append(a.actions[op.Target], op)
		}
	}
	for _, txn := range records.Books.Transactions {
		a.postedBy[txn.Order] = append(a.postedBy[txn.Order], txn)
	}
	for _, order := range records.Books.Orders {
		if order.Kind == Refund {
			a.refunds[order.Payment] = append(a.refunds[order.Payment], order)
		}
		if order.Run != "" { // The run has chosen the amount, and checkSellers tests that.
			a.asked[order.ID] = Operation{Kind: Payout, From: order.From, Amount: order.Amount, Currency: order.Currency}
		}
	}
	for _, line := range records.Statement {
		a.lines[line.Order] = append(a.lines[line.Order], line)
	}
	a.inferRequests()
	return a
}

// outcome returns what an operation has made, and whether the books must have it.
func (a *auditor) outcome(op Operation) (made ID, done bool) {
	answer, acknowledged := op.Acknowledged()
	if op.Proposed {
		proposal := a.Books.Proposals[answer.Object]
		return proposal.Result, proposal.Status == "executed"
	}
	return answer.Object, acknowledged && !op.Forgotten
}

func (a *auditor) report(rule Rule, object ID, format string, args ...any) {
	a.findings = append(a.findings, Finding{rule, object, fmt.Sprintf(format, args...)})
}

// actionsOn returns the acknowledged operations of one kind on an object.
func (a *auditor) actionsOn(target ID, kind Kind) []Operation {
	return slices.DeleteFunc(slices.Clone(a.actions[target]), func(op Operation) bool { return op.Kind != kind })
}

// flow is what each account gained, or with a minus lost. A channel's account goes by its role.
type flow map[ID]int64

// The roles of a channel's accounts.
const (
	receivable ID = "receivable"
	payable    ID = "payable"
	suspense   ID = "suspense"
	balance    ID = "balance"
	fees       ID = "fees"
	// A client that resolves a break names these two, to say what it expects.
	BankAccount ID = "bank"
	WriteOff    ID = "write_off"
)

func (f flow) add(account ID, amount int64) flow {
	if f[account] += amount; f[account] == 0 {
		delete(f, account)
	}
	return f
}

func (f flow) move(from, to ID, amount int64) flow { return f.add(from, -amount).add(to, amount) }

func (f flow) plus(other flow) flow {
	for account, amount := range other {
		f.add(account, amount)
	}
	return f
}

func (f flow) reversed() flow {
	opposite := flow{}
	for account, amount := range f {
		opposite[account] = -amount
	}
	return opposite
}

func (f flow) String() string {
	if len(f) == 0 {
		return "nothing"
	}
	return fmt.Sprint(map[ID]int64(f))[len("map"):]
}

func (a *auditor) flowOf(txn Transaction) flow {
	f := flow{}
	for _, entry := range txn.Entries {
		f.add(cmp.Or(a.Books.Accounts[entry.Account].Role, entry.Account), entry.Credit)
	}
	return f
}

// posted returns what an order's transactions of those types moved together.
func (a *auditor) posted(order ID, types ...string) flow {
	f := flow{}
	for _, txn := range a.postedBy[order] {
		if slices.Contains(types, txn.Type) {
			f.plus(a.flowOf(txn))
		}
	}
	return f
}

func (a *auditor) expect(rule Rule, object ID, what string, got, want flow) {
	if !maps.Equal(got, want) {
		a.report(rule, object, "%s moved %s, and should have moved %s", what, got, want)
	}
}
