package audit

import (
	"cmp"
	"slices"
	"strings"
)

// mayBecome lists what an order can still be after a client has seen it in a status other than an open one.
var mayBecome = map[string][]string{
	"paid":     {"paid", "settled", "refunded", "returned"},
	"refunded": {"refunded", "paid", "settled"},
	"settled":  {"settled", "returned"},
	"returned": {"returned"},
	"failed":   {"failed"},
	"canceled": {"canceled"},
}

// checkAnswers tests that a key has one answer, and that no order takes back what a client was told.
// It is settled no more only if an event says that its statement line was taken back.
func (a *auditor) checkAnswers() {
	unsettled := map[ID]bool{}
	for _, event := range a.Books.Events {
		if strings.HasSuffix(event.Type, ".unsettled") {
			unsettled[event.Object] = true
		}
	}
	for _, op := range a.Operations {
		for _, answer := range op.Answers {
			if first := op.Answers[0]; answer.HTTPStatus != first.HTTPStatus || answer.Object != first.Object ||
				answer.Code != first.Code {
				a.report(SameAnswer, ID(op.Key), "the %s was answered %d %s%s, and then %d %s%s",
					op.Kind, first.HTTPStatus, first.Object, first.Code, answer.HTTPStatus, answer.Object, answer.Code)
			}
			order, isOrder := a.Books.Orders[answer.Object]
			later, final := mayBecome[answer.Status]
			if answer.Status == "settled" && unsettled[order.ID] {
				later = mayBecome["paid"]
			}
			if isOrder && final && !slices.Contains(later, order.Status) {
				a.report(SameAnswer, order.ID, "a client was told that it was %s, and it is %s",
					answer.Status, order.Status)
			}
		}
	}
}

// made returns the objects that only a request can make, by the key that they carry.
func (a *auditor) made() map[string][]ID {
	made := map[string][]ID{}
	note := func(requested bool, key string, object ID) {
		if requested {
			made[key] = append(made[key], object)
			slices.Sort(made[key])
		}
	}
	for _, account := range a.Books.Accounts {
		note(account.Role == "", account.Key, account.ID)
	}
	for _, txn := range a.Books.Transactions {
		note(txn.Type == "direct" || txn.Type == "reversal" || txn.proposedByHand(), txn.Key, txn.ID)
	}
	for _, hold := range a.Books.Holds {
		note(hold.Order == "", hold.Key, hold.ID)
	}
	for _, order := range a.Books.Orders {
		cause := cmp.Or(order.Run, order.Checkout, order.TopsUp, order.DuplicateOf)
		note(!order.Automatic && cause == "", order.Key, order.ID)
	}
	for _, checkout := range a.Books.Checkouts {
		note(true, checkout.Key, checkout.ID)
	}
	for _, method := range a.Books.Methods {
		note(true, method.Key, method.ID)
	}
	for _, run := range a.Books.Runs {
		note(true, run.Key, run.ID)
	}
	for _, closing := range a.Books.Closes {
		note(true, closing.Key, closing.ID)
	}
	for _, file := range a.Books.Remittances {
		note(true, file.Key, file.ID)
	}
	return made
}

// checkCreations pairs requests with objects, in both directions.
func (a *auditor) checkCreations() {
	made := a.made()
	for _, op := range a.Operations {
		if !op.Kind.creates() || op.Forgotten {
			continue
		}
		objects := made[op.Key]
		delete(made, op.Key)
		_, acknowledged := op.Acknowledged()
		object, done := a.outcome(op)
		switch {
		case len(objects) > 1:
			a.report(ExactlyOnce, ID(op.Key), "the %s was asked for once and made %d times: %v", op.Kind,
				len(objects), objects)
		case done && !slices.Contains(objects, object):
			a.report(ExactlyOnce, ID(op.Key), "the %s was acknowledged as %s, which the books do not have", op.Kind,
				object)
		case !acknowledged && len(op.Answers) > 0 && len(objects) > 0:
			a.report(ExactlyOnce, ID(op.Key), "the %s was refused with %s, and made as %s", op.Kind,
				op.Answers[0].Code, objects[0])
		}
	}
	for _, objects := range made {
		a.report(ExactlyOnce, objects[0], "no client asked for it")
	}
}

func (op Operation) flow() flow {
	f := flow{}
	for _, posting := range op.Postings {
		f.move(posting.From, posting.To, posting.Amount)
	}
	return f
}

// checkTransactions compares each transaction that belongs to no order with its cause.
func (a *auditor) checkTransactions() {
	captures, reversals := map[ID]bool{}, map[ID]int{}
	for _, hold := range a.Books.Holds {
		captures[hold.Transaction] = true
	}
	for _, txn := range a.Books.Transactions {
		op, asked := a.asked[txn.ID]
		_, ofAnOrder := a.Books.Orders[txn.Order]
		switch {
		case (txn.Type == "direct" || txn.Type == "adjustment") && asked:
			a.expect(AsAsked, txn.ID, "the transaction", a.flowOf(txn), op.flow())
		case txn.Type == "reversal" && asked:
			a.expect(AsAsked, txn.ID, "the reversal", a.flowOf(txn), a.asked[op.Target].flow().reversed())
			if reversals[op.Target]++; reversals[op.Target] > 1 {
				a.report(ExactlyOnce, op.Target, "it was reversed more than once")
			}
		case txn.Type == "settlement":
			for _, entry := range txn.Entries {
				if a.Books.Accounts[entry.Account].Role == "" {
					a.report(AsAsked, txn.ID, "a settlement touches %s, which is no channel's account", entry.Account)
				}
			}
		// Creations, resolutions, advances and credit cover these.
		case txn.Type == "direct", txn.Type == "reversal", txn.Type == "adjustment", txn.Type == "repayment",
			txn.Type == "expiry":
		case txn.Type == "capture" && captures[txn.ID]:
		case !ofAnOrder:
			a.report(ExactlyOnce, txn.ID, "nothing explains this transaction of type %q", txn.Type)
		}
	}
}

// checkTrespasses tests that no key can read or use what belongs to another tenant.
func (a *auditor) checkTrespasses() {
	for _, op := range a.Operations {
		if answer, acknowledged := op.Acknowledged(); acknowledged && op.Kind == Trespass {
			a.report(TenantsApart, op.Target, "it is another tenant's, and the request %s was answered %d", op.Key,
				answer.HTTPStatus)
		}
	}
}

// checkHolds tests that a client's hold ends once, and in the way that was acknowledged.
func (a *auditor) checkHolds() {
	for _, hold := range a.Books.Holds {
		op, asked := a.asked[hold.ID]
		if !asked {
			continue
		}
		if hold.From != op.From || hold.To != op.To || hold.Amount != op.Amount {
			a.report(AsAsked, hold.ID, "it holds %d of %s for %s, and was asked to hold %d of %s for %s", hold.Amount,
				hold.From, hold.To, op.Amount, op.From, op.To)
		}
		captures, releases := a.actionsOn(hold.ID, CaptureHold), a.actionsOn(hold.ID, ReleaseHold)
		for status, told := range map[string]int{"captured": len(captures), "released": len(releases)} {
			if is := hold.Status == status; told > 1 || (told == 1 && !is) || (told == 0 && is && a.AtRest) {
				a.report(ExactlyOnce, hold.ID, "it is %s, and %d clients were told that they had %s it",
					hold.Status, told, status)
			}
		}
		if len(captures) == 1 {
			amount := cmp.Or(captures[0].Amount, op.Amount)
			a.expect(AsAsked, hold.ID, "its capture", a.flowOf(a.Books.Transactions[hold.Transaction]),
				flow{}.move(op.From, op.To, amount))
		}
	}
}
