package stripetest

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
)

type kind string

const (
	session            kind = "checkout.session"
	intent             kind = "payment_intent"
	charge             kind = "charge"
	refund             kind = "refund"
	transfer           kind = "transfer"
	dispute            kind = "dispute"
	balanceTransaction kind = "balance_transaction"
	customer           kind = "customer"
	setupIntent        kind = "setup_intent"
	paymentMethod      kind = "payment_method"
	file               kind = "file"
)

var prefixes = map[kind]string{
	session: "cs_test_", intent: "pi_", charge: "ch_", refund: "re_", transfer: "tr_", dispute: "du_",
	balanceTransaction: "txn_", customer: "cus_", setupIntent: "seti_", paymentMethod: "pm_", file: "file_",
}

// object has the fields of every kind of object. Each kind sets its own, and other objects are named by ID.
type object struct {
	ID       string            `json:"id,omitempty"`
	Object   kind              `json:"object,omitempty"`
	Created  int64             `json:"created,omitempty"`
	Status   string            `json:"status,omitempty"`
	Currency string            `json:"currency,omitempty"`
	Amount   int64             `json:"amount,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`

	AmountTotal   int64  `json:"amount_total,omitempty"`
	PaymentStatus string `json:"payment_status,omitempty"`
	URL           string `json:"url,omitempty"`
	PaymentIntent string `json:"payment_intent,omitempty"`

	AmountReceived   int64  `json:"amount_received,omitempty"`
	ClientSecret     string `json:"client_secret,omitempty"`
	LatestCharge     string `json:"latest_charge,omitempty"`
	LastPaymentError *fault `json:"last_payment_error,omitempty"`

	CaptureMethod      string      `json:"capture_method,omitempty"`
	AmountCapturable   int64       `json:"amount_capturable,omitempty"`
	CancellationReason string      `json:"cancellation_reason,omitempty"`
	NextAction         *nextAction `json:"next_action,omitempty"`

	Mode             string `json:"mode,omitempty"`
	SetupIntent      string `json:"setup_intent,omitempty"`
	Customer         string `json:"customer,omitempty"`
	PaymentMethod    string `json:"payment_method,omitempty"`
	SetupFutureUsage string `json:"setup_future_usage,omitempty"`
	Type             string `json:"type,omitempty"`
	Card             *card  `json:"card,omitempty"`

	AmountCaptured int64          `json:"amount_captured,omitempty"`
	Details        *object        `json:"payment_method_details,omitempty"`
	FailureCode    string         `json:"failure_code,omitempty"`
	Outcome        *chargeOutcome `json:"outcome,omitempty"`

	AmountRefunded int64  `json:"amount_refunded,omitempty"`
	Disputed       bool   `json:"disputed,omitempty"`
	FailureReason  string `json:"failure_reason,omitempty"`

	BalanceTransaction string `json:"balance_transaction,omitempty"`

	Destination    string `json:"destination,omitempty"`
	TransferGroup  string `json:"transfer_group,omitempty"`
	AmountReversed int64  `json:"amount_reversed,omitempty"`
	Reversed       bool   `json:"reversed,omitempty"`

	Reason              string           `json:"reason,omitempty"`
	BalanceTransactions []*object        `json:"balance_transactions,omitempty"`
	EvidenceDetails     *evidenceDetails `json:"evidence_details,omitempty"`

	Fee               int64       `json:"fee,omitempty"`
	Net               int64       `json:"net,omitempty"`
	ExchangeRate      json.Number `json:"exchange_rate,omitempty"`
	ReportingCategory string      `json:"reporting_category,omitempty"`
	Source            string      `json:"source,omitempty"`

	terms     terms    // that a session gives its intent
	session   *object  // that made an intent
	content   string   // of a file
	submitted []string // a dispute's evidence
}

func (s *Simulator) add(o *object) *object {
	o.ID, o.Created = prefixes[o.Object]+rand.Text(), time.Now().Unix()
	s.objects, s.byID[o.ID] = append(s.objects, o), o
	return o
}

// lookUp returns the newest object of one of the kinds that has the order's number in its metadata, or nil.
func (s *Simulator) lookUp(order channels.Order, kinds ...kind) *object {
	for _, each := range slices.Backward(s.objects) {
		if slices.Contains(kinds, each.Object) &&
			slices.Contains(slices.Collect(maps.Values(each.Metadata)), string(order.OrderNo)) {
			return each
		}
	}
	return nil
}

// steer changes an order's object, which must exist.
func (s *Simulator) steer(order channels.Order, do func(*object), kinds ...kind) {
	s.t.Helper()
	var found *object
	s.change(func() {
		if found = s.lookUp(order, kinds...); found != nil {
			do(found)
		}
	})
	require.NotNil(s.t, found, "Stripe has no %v for order %s", kinds, order.OrderNo)
}

// render writes an object, with those that it names along each dotted path in place of their IDs.
func (s *Simulator) render(o *object, expand ...string) json.RawMessage {
	text := encode(s, o)
	if len(expand) == 0 {
		return text
	}
	var fields map[string]json.RawMessage
	assert.NoError(s.t, json.Unmarshal(text, &fields))
	deeper := map[string][]string{}
	for _, path := range expand {
		field, rest, _ := strings.Cut(path, ".")
		deeper[field] = append(deeper[field], rest)
	}
	for field, paths := range deeper {
		if named := s.byID[strings.Trim(string(fields[field]), `"`)]; named != nil {
			fields[field] = s.render(named, paths...)
		}
	}
	return encode(s, fields)
}

func encode[T any](s *Simulator, value T) json.RawMessage {
	text, err := json.Marshal(value)
	assert.NoError(s.t, err)
	return text
}
