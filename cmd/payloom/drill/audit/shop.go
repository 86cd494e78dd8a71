package audit

import (
	"cmp"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
)

// Checkout is a checkout as it is stored.
type Checkout struct {
	ID          ID
	Key, Status string
	Payment     ID
}

// SandboxOrder is what the sandbox knows of a payment beyond its statement.
type SandboxOrder struct {
	Status  string
	Lapsed  bool
	Dispute string   // its status
	Texts   []string // of the dispute's evidence
}

// ReadSandboxOrder reads the sandbox's view of a payment, and its list of that payment's evidence.
func ReadSandboxOrder(order, evidence []byte) (SandboxOrder, error) {
	var view struct {
		Status  string `json:"status"`
		Lapsed  bool   `json:"lapsed"`
		Dispute struct {
			Status string `json:"status"`
		} `json:"dispute"`
	}
	var items []struct {
		Text string `json:"text"`
	}
	err := errors.Join(json.Unmarshal(order, &view), json.Unmarshal(evidence, &items))
	read := SandboxOrder{Status: view.Status, Lapsed: view.Lapsed, Dispute: view.Dispute.Status}
	for _, item := range items {
		read.Texts = append(read.Texts, item.Text)
	}
	return read, err
}

// inferRequests works out what was asked of the payments that no request made, and of those that a capture has cut.
func (a *auditor) inferRequests() {
	for _, order := range a.Books.Orders {
		if checkout, asked := a.asked[order.Checkout]; asked && order.Checkout != "" {
			checkout.Kind = Payment
			a.asked[order.ID] = checkout
		}
		if account, asked := a.asked[order.TopsUp]; asked && order.TopsUp != "" {
			a.asked[order.ID] = Operation{
				Kind: Payment, To: order.TopsUp, Amount: account.TopUp.Amount, Currency: account.Currency,
				Method: account.Method, Owner: account.Owner,
			}
		}
		if op := a.asked[order.ID]; op.ManualCapture && order.happened() {
			if captures := a.actionsOn(order.ID, CapturePayment); len(captures) > 0 {
				op.Amount = cmp.Or(captures[0].Amount, op.Amount)
			} else if !a.AtRest { // The answer to its capture may be on its way.
				op.Amount = min(op.Amount, order.Amount)
			}
			a.asked[order.ID] = op
		}
	}
}

// checkCaptures tests that an authorization is taken once if that was asked, and is otherwise let go.
func (a *auditor) checkCaptures() {
	for _, payment := range a.Books.Orders {
		op, there := a.asked[payment.ID], a.AtSandbox[payment.ID]
		if !op.ManualCapture {
			continue
		}
		captures, voids := len(a.actionsOn(payment.ID, CapturePayment)), len(a.actionsOn(payment.ID, Cancel))
		mayFail := there.Lapsed || op.Scenario == AuthorizationLapses || op.Scenario == CaptureDeclined
		switch {
		case captures > 1, payment.happened() && voids > 0:
			a.report(Captured, payment.ID, "it is %s, after %d captures and %d voids were accepted", payment.Status,
				captures, voids)
		case !a.AtRest:
		case payment.happened() && captures == 0:
			a.report(Captured, payment.ID, "it is %s, and no capture was accepted", payment.Status)
		case payment.refused() && captures == 1 && !mayFail:
			a.report(Captured, payment.ID, "its capture was accepted, and it is %s for no reason", payment.Status)
		case !payment.open() && there.Status == "authorized":
			a.report(Captured, payment.ID, "it is %s, and the sandbox still has its authorization", payment.Status)
		}
	}
}

// checkCheckouts tests that only a checkout's winner is paid. What the others took is for [auditor.checkTaken].
func (a *auditor) checkCheckouts() {
	for _, attempt := range a.Books.Orders {
		winner := a.Books.Checkouts[attempt.Checkout].Payment
		if attempt.Checkout != "" && attempt.happened() && winner != attempt.ID {
			a.report(OneWinner, attempt.Checkout, "%s is %s, and the winner is %q", attempt.ID, attempt.Status, winner)
		}
	}
	for _, checkout := range a.Books.Checkouts {
		winner := a.Books.Orders[checkout.Payment]
		won := winner.Checkout == checkout.ID && (winner.happened() || a.asked[winner.ID].ManualCapture)
		if won != (checkout.Status == "complete") {
			a.report(OneWinner, checkout.ID, "it is %s, and its payment %q is %q", checkout.Status, checkout.Payment,
				winner.Status)
		}
		if a.AtRest && checkout.Status == "open" {
			a.report(NothingStuck, checkout.ID, "the checkout is open")
		}
	}
}

// checkResponses tests that a dispute takes one response, and that the sandbox has that one and no other.
// The drill's evidence is the key of its request.
func (a *auditor) checkResponses() {
	for _, dispute := range a.Books.Disputes {
		contests, acceptances := a.actionsOn(dispute.ID, Contest), a.actionsOn(dispute.ID, AcceptDispute)
		var sent []string
		for _, contest := range contests {
			sent = append(sent, contest.Key)
		}
		switch there := a.AtSandbox[dispute.Payment]; {
		case len(contests)+len(acceptances) > 1:
			a.report(Answered, dispute.ID, "it was contested %d times and accepted %d times", len(contests),
				len(acceptances))
		case !slices.Equal(there.Texts, sent):
			a.report(Answered, dispute.ID, "its evidence is %q, and the sandbox has %q", sent, there.Texts)
		case dispute.Submitted != (len(there.Texts) > 0):
			a.report(Answered, dispute.ID, "the books and the sandbox differ on whether it has evidence")
		case len(acceptances) > 0 && (there.Dispute != "lost" || dispute.Status != "lost"):
			a.report(Answered, dispute.ID, "it was accepted, and is %s, and at the sandbox %s", dispute.Status,
				there.Dispute)
		}
	}
}
