package sandbox

import (
	"regexp"
	"time"
)

// orderNo is the merchant's number for an order. Orders of all types share one set of numbers.
type orderNo string

// An order number is safe as it stands in a URL, a CSV field and a spreadsheet cell.
var orderNoShape = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

func (n orderNo) wellFormed() bool {
	return orderNoShape.MatchString(string(n))
}

// channelRef is the sandbox's own number for an order.
type channelRef string

type orderType string

const (
	typePayment orderType = "payment"
	typeRefund  orderType = "refund"
	typePayout  orderType = "payout"
	// typeSetup saves a buyer's method, and moves no money.
	typeSetup orderType = "setup"
)

type status string

const (
	statusPending    status = "pending"
	statusAuthorized status = "authorized"
	statusSucceeded  status = "succeeded"
	statusFailed     status = "failed"
	statusClosed     status = "closed"
	statusReturned   status = "returned"
)

type failureCode string

const (
	failureDeclined      failureCode = "declined"
	failureStolenCard    failureCode = "stolen_card"
	failureMethodRemoved failureCode = "method_removed"
)

// terms are the values that a repeated create call must repeat.
type terms struct {
	Type       orderType    `json:"type"`
	Requested  minorUnits   `json:"requested"`
	Currency   currencyCode `json:"currency"`
	PaymentNo  orderNo      `json:"payment_no,omitempty"`
	Payee      payeeDigest  `json:"payee,omitempty"`
	Capture    captureMode  `json:"capture,omitempty"`
	SaveMethod bool         `json:"save_method,omitempty"`
	Token      token        `json:"token,omitempty"` // that the payment charges
}

// order is an order as it is stored.
type order struct {
	terms

	No          orderNo    `json:"order_no"`
	ChannelRef  channelRef `json:"channel_ref"`
	Scenario    scenario   `json:"scenario"`
	Description string     `json:"description,omitempty"`
	CallbackURL string     `json:"callback_url"`
	ReturnURL   string     `json:"return_url,omitempty"`
	ExpiresAt   time.Time  `json:"expires_at,omitzero"`

	Status      status      `json:"status"`
	FailureCode failureCode `json:"failure_code,omitempty"`
	// Amount is what really moves, which a scenario or a capture can make less than Requested.
	Amount minorUnits `json:"amount"`
	// Refunding and Refunded total a payment's pending and succeeded refunds.
	Refunding minorUnits `json:"refunding,omitempty"`
	Refunded  minorUnits `json:"refunded,omitempty"`
	Dispute   *dispute   `json:"dispute,omitempty"`
	// CaptureBefore is set once the payment has been authorized.
	CaptureBefore time.Time    `json:"capture_before,omitzero"`
	Lapsed        bool         `json:"lapsed,omitempty"`
	Saved         *savedMethod `json:"saved,omitempty"`
	// QueriesToFail counts down the merchant's queries that the scenario has yet to fail.
	QueriesToFail int `json:"queries_to_fail,omitempty"`

	readAt time.Time // by which its deadlines are judged
}

func (o *order) expired() bool {
	return o.Status == statusPending && !o.ExpiresAt.IsZero() && o.readAt.After(o.ExpiresAt)
}

func (o *order) hasBuyer() bool { return o.Type == typePayment || o.Type == typeSetup }

func (o *order) awaitsBuyer() bool {
	return o.hasBuyer() && o.Status == statusPending && o.script().outcome == statusPending && !o.expired()
}

func (o *order) refundable() minorUnits {
	return max(0, o.Amount-o.Refunded-o.Refunding-o.disputed())
}

// orderView is an order as replies and callbacks show it.
type orderView struct {
	OrderNo        orderNo      `json:"order_no"`
	Type           orderType    `json:"type"`
	Status         status       `json:"status"`
	Amount         decimalText  `json:"amount"`
	AmountRefunded decimalText  `json:"amount_refunded"`
	Currency       currencyCode `json:"currency"`
	ChannelRef     channelRef   `json:"channel_ref"`
	PayURL         string       `json:"pay_url,omitempty"`
	FailureCode    failureCode  `json:"failure_code,omitempty"`
	NeedsPerson    bool         `json:"needs_person,omitempty"`
	Dispute        *disputeView `json:"dispute,omitempty"`

	CaptureBefore       time.Time    `json:"capture_before,omitzero"`
	Lapsed              bool         `json:"lapsed,omitempty"`
	NeedsAuthentication bool         `json:"needs_authentication,omitempty"`
	Saved               *savedMethod `json:"saved_method,omitempty"`
}

func (p *Provider) viewOf(o *order) orderView {
	view := orderView{
		OrderNo:        o.No,
		Type:           o.Type,
		Status:         o.Status,
		Amount:         o.Currency.format(o.Amount),
		AmountRefunded: o.Currency.format(o.Refunded),
		Currency:       o.Currency,
		ChannelRef:     o.ChannelRef,
		FailureCode:    o.FailureCode,
		NeedsPerson:    o.Status == statusPending && o.script().needsPerson,
		Dispute:        o.Dispute.view(o.Currency),
		Lapsed:         o.Lapsed,
		Saved:          o.Saved,
	}
	if o.Status == statusAuthorized {
		view.CaptureBefore = o.CaptureBefore
	}
	if o.awaitsBuyer() {
		view.PayURL = p.cfg.PublicURL + "/pay/" + string(o.No)
		view.NeedsAuthentication = o.script().needsAuthentication
	}
	return view
}

func (t *txn) order(no orderNo) (*order, error) {
	value := t.bucket(ordersBucket).Get([]byte(no))
	if value == nil {
		return nil, errOrderNotFound
	}
	o, err := decode[*order](value)
	if err == nil {
		o.readAt = t.now
		o.lapseIfDue()
	}
	return o, err
}

func (t *txn) save(o *order) error {
	return put(t, ordersBucket, []byte(o.No), o)
}

// readOrder returns the order as last committed.
func (s *store) readOrder(no orderNo) (*order, error) {
	var o *order
	err := s.view(func(t *txn) (err error) {
		o, err = t.order(no)
		return err
	})
	return o, err
}

// updateOrder runs change on the order under the rules of update, and returns the order as change left it.
func (s *store) updateOrder(no orderNo, change func(*txn, *order) error) (*order, error) {
	var o *order
	err := s.update(func(t *txn) (err error) {
		if o, err = t.order(no); err != nil {
			return err
		}
		return change(t, o)
	})
	return o, err
}
