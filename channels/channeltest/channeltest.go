// Package channeltest is the contract that every adapter must pass, and what simulators of providers have in common.
//
// An adapter's test connects it to a simulator of its provider, and hands both to [Run]:
//
//	func TestContract(t *testing.T) { channeltest.Run(t, open) }
package channeltest

import (
	"net/http"
	"testing"
	"time"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/config"
)

// Plan is how a provider treats an order.
type Plan string

// The plans that every provider can follow.
const (
	// Wait leaves a payment to its buyer, who does nothing until [Provider.Pay].
	Wait Plan = "wait"
	// Succeed moves the money of any order at once, and calls back.
	Succeed Plan = "succeed"
	// Refuse ends any order for good, in the answer to its send or afterwards.
	Refuse Plan = "refuse"
	// TakeHalf is Succeed for half of a payment's amount.
	TakeHalf Plan = "take_half"
)

// Provider steers the other side of one adapter. Its methods fail the test that opened it.
type Provider interface {
	// Arrange has the provider follow the plan for an order that is about to be sent.
	// It returns the order with any method, options or destination that the channel needs.
	Arrange(order channels.Order, plan Plan) channels.Order
	// Pay plays the buyer of a payment that waits, and reports whether the provider took the money.
	Pay(order channels.Order) bool
	// Intercept puts a handler in front of the provider's server for the adapter's requests. Nil removes it.
	Intercept(handler Interceptor)
	// Day returns the day of the statement that has the test's orders. No other day has any.
	Day() calendar.Date
	// UnreadyDay returns a day whose statement the provider has yet to make.
	UnreadyDay() calendar.Date
	// Misaddress returns the callback as the provider would make and sign it for another merchant.
	Misaddress(callback Delivery) Delivery
}

// Simulator is a provider on loopback, which a whole platform can be configured to use.
type Simulator interface {
	Provider
	// Settings returns the settings of a channel that talks to it.
	Settings() config.Settings
}

// Returner is a [Provider] whose payouts can come back.
type Returner interface {
	// Return gives back the money of a payout that has succeeded, and calls back.
	Return(payout channels.Order)
}

// Disputer is a [Provider] whose payments can be disputed.
type Disputer interface {
	// Dispute takes the whole of a payment back for its payer, and calls back.
	Dispute(payment channels.Order)
	// Decide ends that dispute as won or lost, and calls back.
	Decide(payment channels.Order, verdict wire.DisputeStatus)
}

// Interceptor answers a request in place of the provider, and may pass it on.
type Interceptor func(w http.ResponseWriter, r *http.Request, provider http.Handler)

// Backdater is a [Provider] whose callbacks are signed with a time, and go stale.
type Backdater interface {
	// Backdate returns the callback as it would be if it had been signed that long ago.
	Backdate(callback Delivery, age time.Duration) Delivery
}

// Clock is a [Provider] that wants some time between two refunds of one payment.
type Clock interface {
	// Elapse has that much more time pass since each refund.
	Elapse(by time.Duration)
}

// Delivery is a callback as it arrived.
type Delivery struct {
	Header http.Header
	Body   []byte
}

// Subject is an adapter that is connected to a provider with no orders.
type Subject struct {
	Channel  channels.Channel
	Provider Provider
	// Currency is one that the channel takes.
	Currency money.Currency
	// Impostor is the same adapter, set up to trust another key than the provider signs with,
	// and to use one that the provider does not know.
	Impostor channels.Channel
	// NoPayouts marks settings with which the provider makes none. A clause is skipped from its first payout on.
	NoPayouts bool
	// NoLookup marks a provider that cannot look for our number. A payment whose answer was lost is absent, as it
	// can move no money until it has a reference, and a refund or a payout is asked about by sending it again.
	NoLookup bool
	// NoCancel marks a provider at which a payment is closed by never capturing it, so its buyer can still approve it.
	NoCancel bool
	// ImportsByLine marks a provider whose payments are imported under the references of their statement lines.
	ImportsByLine bool
}

// Open returns a new subject, whose provider sends its callbacks to the URL.
type Open func(t *testing.T, callbackURL string) Subject

var clauses = map[string]func(*fixture){
	"a payment waits for its buyer, then succeeds":    paymentSucceeds,
	"a refused payment ends with no money moved":      paymentIsRefused,
	"a wrong amount is reported as it was taken":      wrongAmountIsReported,
	"a repeated send moves money once":                repeatMovesMoneyOnce,
	"an unknown order is absent":                      unknownOrderIsAbsent,
	"closing before paying stops the buyer":           closeBeforePaying,
	"closing after paying changes nothing":            closeAfterPaying,
	"refunds in parts give all the money back":        refundsSucceed,
	"a refused refund ends with no money moved":       refundIsRefused,
	"a refund above what is left fails":               excessiveRefundFails,
	"a payout is made once, however often it is sent": payoutSucceeds,
	"a refused payout ends with no money moved":       payoutIsRefused,
	"a returned payout is reported as returned":       payoutIsReturned,
	"a dispute is reported until it is decided":       disputeIsReported,
	"a probe tells good credentials from bad":         probeChecksCredentials,
	"another merchant's callback is not read":         misaddressedCallbackIsRefused,
	"a statement that is not ready says so":           unreadyStatementSaysSo,
	"a timeout is unknown, and a query resolves it":   timeoutIsUnknown,
	"an answer that says nothing definite is unknown": nonsenseIsUnknown,
	"a forged callback is refused":                    forgedCallbackIsRefused,
	"a stale callback is refused":                     staleCallbackIsRefused,
	"a duplicate callback keeps its event ID":         duplicateKeepsItsID,
	"the statement has a line for each movement":      statementHasLines,
	"the statement of a quiet day is empty":           quietDayIsEmpty,
	"a statement that does not arrive whole is lost":  brokenStatementIsAnError,

	"an imported payment is refunded": importedPaymentIsRefunded,
	"an imported payment is disputed": importedPaymentIsDisputed,

	"what the adapter cannot do is refused at intake": missingAbilityIsRefused,
	"each method that is offered needs no SDK":        offersNeedNoSDK,

	"an authorization moves no money":             authorizationMovesNothing,
	"a repeated capture takes the money once":     captureIsMadeOnce,
	"a partial capture lets the rest go":          partialCaptureLetsTheRestGo,
	"a capture whose answer is lost is found":     lostCaptureIsFound,
	"an unclear answer to a capture is unknown":   nonsenseAboutACaptureIsUnknown,
	"a voided authorization cannot be captured":   voidIsFinal,
	"a capture that races a void has one outcome": captureAndVoidAgree,
	"a lapse is found by asking":                  lapseIsFoundByAsking,

	"a method is saved with no charge":               methodIsSavedWithNoCharge,
	"a setup whose answer is lost can be sent again": lostSetupIsSentAgain,
	"a method is saved while paying":                 methodIsSavedWhilePaying,
	"a saved method is charged once, with no buyer":  savedMethodIsChargedOnce,
	"a saved method is authorized, then captured":    savedMethodIsAuthorizedThenCaptured,
	"a declined charge says whether to try again":    declinedChargeHasAdvice,
	"a charge waits while the bank wants the buyer":  chargeWaitsForAuthentication,
	"a removed method is not charged":                removedMethodIsNotCharged,
	"a setup can be removed before its buyer agrees": setupCanBeRemoved,
	"an unclear answer about a method is unknown":    nonsenseAboutAMethodIsUnknown,

	"repeated evidence is submitted once":        evidenceIsSubmittedOnce,
	"an accepted dispute is lost":                acceptedDisputeIsLost,
	"a decided dispute refuses a response":       decidedDisputeRefusesAResponse,
	"an unclear answer to a response is unknown": nonsenseAboutAResponseIsUnknown,
}

// Run tests an adapter against each clause of the contract, in parallel and each on a subject of its own.
func Run(t *testing.T, open Open) {
	for name, clause := range clauses {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			clause(newFixture(t, open))
		})
	}
}
