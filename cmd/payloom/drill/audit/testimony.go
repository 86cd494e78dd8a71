package audit

import (
	"net/http"
	"slices"
	"time"
)

// ID names an object in the books, such as an account, an order or an operator.
type ID string

// Kind is what an operation asks for.
type Kind string

// The kinds. Those of orders are also their names in the books.
const (
	OpenAccount   Kind = "account"
	Post          Kind = "transaction"
	Reverse       Kind = "reversal"
	PlaceHold     Kind = "hold"
	Payment       Kind = "payment"
	Refund        Kind = "refund"
	Transfer      Kind = "transfer"
	Payout        Kind = "payout"
	CaptureHold   Kind = "hold capture"
	ReleaseHold   Kind = "hold release"
	ReleaseEscrow Kind = "escrow release"
	Cancel        Kind = "cancellation"
	Retry         Kind = "retry"
	Approve       Kind = "risk approval"
	Reject        Kind = "risk rejection"
	CloseAccount  Kind = "account closure"
	Freeze        Kind = "freeze or thaw"
	Reconcile     Kind = "reconciliation"
	PayoutRun     Kind = "payout run"
	Look          Kind = "look at an order"

	CapturePayment Kind = "payment capture"
	OpenCheckout   Kind = "checkout"
	SaveMethod     Kind = "saved method"
	RemoveMethod   Kind = "saved method's removal"
	Contest        Kind = "dispute evidence"
	AcceptDispute  Kind = "dispute acceptance"

	FailOrder       Kind = "order failure"
	Resolve         Kind = "break resolution"
	ApproveProposal Kind = "proposal's approval"
	RejectProposal  Kind = "proposal's rejection"
	CloseDay        Kind = "day close"
	LookAtClose     Kind = "look at a close"
	Gather          Kind = "remittance"
	Download        Kind = "remittance download"
	Void            Kind = "remittance void"
	Upload          Kind = "bank file upload"
	// Trespass names an object of another tenant.
	Trespass Kind = "request across tenants"
)

func (k Kind) creates() bool {
	return slices.Contains([]Kind{
		OpenAccount, Post, Reverse, PlaceHold, Payment, Refund, Transfer, Payout, CloseDay, Gather, PayoutRun,
		OpenCheckout, SaveMethod,
	}, k)
}

// Scenario is how the sandbox was asked to treat an order. An order between our own accounts has none.
type Scenario string

// The sandbox's scenarios.
const (
	Manual             Scenario = "manual"
	Succeed            Scenario = "succeed"
	Decline            Scenario = "decline"
	CallbackFirst      Scenario = "callback_first"
	DuplicateCallbacks Scenario = "duplicate_callbacks"
	NoCallback         Scenario = "no_callback"
	LostResponse       Scenario = "lost_response"
	WrongAmount        Scenario = "wrong_amount"
	PayAfterClose      Scenario = "pay_after_close"
	ReturnAfterSuccess Scenario = "return_after_success"
	NeedsPerson        Scenario = "needs_person"
	DisputeWon         Scenario = "dispute_won"
	DisputeLost        Scenario = "dispute_lost"

	Approval               Scenario = "approval"
	AuthorizationLapses    Scenario = "authorization_lapses"
	CaptureDeclined        Scenario = "capture_declined"
	LostCaptureResponse    Scenario = "lost_capture_response"
	AuthenticationRequired Scenario = "authentication_required"
)

// Operation is one thing that a client asked for, however often it sent the request.
type Operation struct {
	// Key is the idempotency key. It is also the description of whatever the request creates, which
	// ties the object to its request without relying on the platform's own record of keys.
	Key  string
	Kind Kind
	// Target is the object acted on, or a refund's payment.
	Target   ID
	From, To ID
	Currency string
	// Amount is zero where a refund or capture asks for all that is left. For an account it is the overdraft limit.
	Amount   int64
	Postings []Posting
	Batched  bool
	// Splits are a payment's or a refund's, or a payout's platform fee.
	Splits   []Split
	Lender   ID
	Escrow   bool
	Delayed  bool // with a time for its execution or release
	Scenario Scenario
	// ManualCapture and Sources are a payment's or a checkout's.
	ManualCapture bool
	Sources       []Source
	// Method is the saved one that is to be charged for Owner. MethodRemoved says that the client knew it to be gone.
	Method        ID
	Owner         string
	MethodRemoved bool
	// Credit is an account that is not withdrawable. At ExpiresAt its money goes to To.
	Credit    bool
	ExpiresAt *time.Time
	TopUp     TopUp
	// HeldFor is "review" or "challenge" where a risk rule makes the order wait for one.
	HeldFor string
	// Destination is the payee's account at a bank.
	Destination string
	// By is the operator who asked. It is empty for a program.
	By ID
	// Proposed says that the operation waits for a second person. Its answer then names the proposal.
	Proposed bool
	// Forgotten says that it came after the backup which was restored.
	Forgotten bool
	// Answers are the definite ones: no 5xx, and no lost connection.
	Answers []Answer
}

// Posting is one movement that a transaction asks for.
type Posting struct {
	From, To ID
	Amount   int64
}

// Split is a part of an amount, with either an amount or a percentage.
type Split struct {
	To              ID
	Amount, Percent int64
}

// Answer is what a client was told.
type Answer struct {
	HTTPStatus int
	Code       string // of a refusal
	Object     ID
	Status     string // of the object
	Hash       string // of a file, or of a closed day
}

// OK reports whether the answer is an acknowledgement.
func (a Answer) OK() bool { return a.HTTPStatus < http.StatusMultipleChoices }

// Acknowledged returns the first acknowledgement, if there was one.
func (op Operation) Acknowledged() (Answer, bool) {
	if n := slices.IndexFunc(op.Answers, Answer.OK); n >= 0 {
		return op.Answers[n], true
	}
	return Answer{}, false
}
