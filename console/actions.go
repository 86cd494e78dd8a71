package console

import (
	"maps"
	"slices"
)

// Action is one form that the console obeys: its page's path, in which {id} stands for an object, and its name.
type Action struct{ Path, Name string }

// Actions lists every form behind the sign-in, so that a test can try them all.
func Actions() (all []Action) {
	for _, r := range new(Console).routes() {
		for _, name := range slices.Sorted(maps.Keys(r.actions)) {
			all = append(all, Action{Root + r.path, name})
		}
	}
	return all
}

// ApplicationOperations names the operations of the API that have no page, and no proposal in their place. Operators
// are refused each of them.
func ApplicationOperations() []string {
	return []string{
		// An order or a hold begins with what a customer does in the application, which must know of it.
		"createPayment", "createCheckout", "createTransfer", "createPayout", "placeHold",
		// A batch is only a faster way for a program to post, or to open accounts.
		"postTransactionBatch", "openAccountBatch",
		// Only the application that verifies a user knows whether they have passed.
		"answerPaymentChallenge", "answerRefundChallenge", "answerTransferChallenge", "answerPayoutChallenge",
	}
}
