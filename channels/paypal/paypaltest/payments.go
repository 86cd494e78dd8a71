package paypaltest

import (
	"net/http"
	"slices"
	"time"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	sm "github.com/payloom/payloom/statemachine"
)

// Outcomes of a capture, beside the plans that every provider can follow.
const (
	// HoldCapture leaves it pending until the merchant accepts it.
	HoldCapture channeltest.Plan = "hold_capture"
	// DeclineCapture completes the order with a capture that is declined.
	DeclineCapture channeltest.Plan = "decline_capture"
)

// transaction is an authorization, a capture or a refund.
type transaction struct {
	labels
	ID      string `json:"id"`
	Status  string `json:"status"`
	Details struct {
		Reason string `json:"reason"`
	} `json:"status_details,omitzero"`
	Amount    sum       `json:"amount"`
	CreatedAt time.Time `json:"create_time"`
	ExpiresAt time.Time `json:"expiration_time,omitzero"`
	Breakdown struct {
		Fee sum `json:"paypal_fee"`
	} `json:"seller_receivable_breakdown,omitzero"`
	Supplement struct {
		Related struct {
			OrderID string `json:"order_id"`
		} `json:"related_ids"`
	} `json:"supplementary_data,omitzero"`
	Links []link `json:"links,omitempty"`
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

// begin completes an order with its first transaction, or adds another.
func (s *Simulator) begin(o *order, status string, amount sum) *transaction {
	made := &transaction{labels: o.Units[0].labels, ID: newID(), Status: status, Amount: amount, CreatedAt: now()}
	made.Supplement.Related.OrderID = o.ID
	if o.Status != "COMPLETED" && o.saves {
		o.Source.PayPal.Attributes.Vault = s.newPaymentToken(customer{newID()})
	}
	o.Status, o.Links = "COMPLETED", nil
	return made
}

func (s *Simulator) authorize(o *order) {
	authorization := s.begin(o, "CREATED", o.Units[0].Amount)
	authorization.ExpiresAt = now().AddDate(0, 0, 29)
	o.Units[0].Payments.Authorizations = []*transaction{authorization}
	s.emit("PAYMENT.AUTHORIZATION.CREATED", resource{ID: authorization.ID})
}

func (s *Simulator) capture(o *order, amount sum) *transaction {
	capture := s.begin(o, "COMPLETED", amount)
	o.Units[0].Payments.Captures = append(o.Units[0].Payments.Captures, capture)
	fee := (amount.units()*6 + 500) / 1000
	capture.Breakdown.Fee = amount.of(fee)
	listed := s.list("T0006", capture.ID, "", capture.labels, amount, -fee)
	switch o.plan {
	case HoldCapture:
		capture.Status, capture.Details.Reason = "PENDING", "RECEIVING_PREFERENCE_MANDATES_MANUAL_ACTION"
		listed.Status = "P"
	case DeclineCapture:
		capture.Status, listed.Status = "DECLINED", "D"
	default:
	}
	s.emit("PAYMENT.CAPTURE."+capture.Status, resource{ID: capture.ID, CustomID: capture.CustomID})
	return capture
}

func (s *Simulator) transactionByID(id string) (*order, *transaction) {
	for _, o := range s.orders {
		made := o.Units[0].Payments
		all := slices.Concat(made.Authorizations, made.Captures, made.Refunds)
		if found := find(all, func(t *transaction) bool { return t.ID == id }); found != nil {
			return o, found
		}
	}
	return nil, nil
}

func (s *Simulator) showTransaction(c call) answer {
	if _, found := s.transactionByID(c.id()); found != nil {
		return reply(http.StatusOK, found)
	}
	return notFound()
}

func (s *Simulator) captureAuthorization(c call) answer {
	request, ok := decode[struct {
		Amount    sum    `json:"amount"`
		InvoiceID string `json:"invoice_id"`
		Final     bool   `json:"final_capture"`
	}](c.body)
	o, authorization := s.transactionByID(c.id())
	switch {
	case !ok || !request.Amount.isValid() || !request.Final:
		return s.malformed(c)
	case o == nil:
		return notFound()
	case authorization.Status == "VOIDED":
		return unprocessable("AUTHORIZATION_VOIDED")
	case authorization.Status != "CREATED":
		return unprocessable("AUTHORIZATION_ALREADY_CAPTURED")
	case request.Amount.units() > authorization.Amount.units():
		return unprocessable("MAX_CAPTURE_AMOUNT_EXCEEDED")
	}
	capture := s.capture(o, request.Amount)
	if capture.Status != "DECLINED" {
		authorization.Status = "CAPTURED"
	}
	return reply(http.StatusCreated, capture)
}

func (s *Simulator) voidAuthorization(c call) answer {
	switch _, authorization := s.transactionByID(c.id()); {
	case authorization == nil:
		return notFound()
	case authorization.Status == "VOIDED":
		return unprocessable("PREVIOUSLY_VOIDED")
	case authorization.Status != "CREATED":
		return unprocessable("PREVIOUSLY_CAPTURED")
	default:
		authorization.Status = "VOIDED"
		s.emit("PAYMENT.AUTHORIZATION.VOIDED", resource{ID: authorization.ID})
		return answer{status: http.StatusNoContent}
	}
}

// Lapse implements [channeltest.Lapser].
func (s *Simulator) Lapse(payment channels.Order) {
	s.change(func() {
		authorization := s.orderOf(payment).Units[0].Payments.Authorizations[0]
		authorization.Status, authorization.ExpiresAt = "VOIDED", now().Add(-time.Second)
	})
}

// Holds reports whether a payment has an authorization that keeps its buyer's money.
func (s *Simulator) Holds(payment channels.Order) (holds bool) {
	s.change(func() {
		holds = slices.ContainsFunc(s.orderOf(payment).Units[0].Payments.Authorizations, func(t *transaction) bool {
			return t.Status == "CREATED"
		})
	})
	return holds
}

func (s *Simulator) refundCapture(c call) answer {
	request, ok := decode[struct {
		labels
		Amount sum `json:"amount"`
	}](c.body)
	o, capture := s.transactionByID(c.id())
	switch {
	case !ok || !request.areValid() || !request.Amount.isValid():
		return s.malformed(c)
	case o == nil:
		return notFound()
	case request.Amount.units() > capture.Amount.units()-refunded(o):
		return unprocessable("REFUND_AMOUNT_EXCEEDED")
	case s.plans.For(sm.Refund, request.InvoiceID, channeltest.Succeed) == channeltest.Refuse:
		return unprocessable("REFUND_FAILED_INSUFFICIENT_FUNDS")
	}
	return reply(http.StatusCreated, s.refund(o, request.labels, request.Amount))
}

func refunded(o *order) (units int64) {
	for _, refund := range o.Units[0].Payments.Refunds {
		units += refund.Amount.units()
	}
	return units
}

func (s *Simulator) refund(o *order, given labels, amount sum) *transaction {
	made := &o.Units[0].Payments
	capture := made.Captures[0]
	refund := &transaction{
		labels: given, ID: newID(), Status: "COMPLETED", Amount: amount, CreatedAt: now(),
		Links: []link{{s.URL + "/v2/payments/captures/" + capture.ID, "up"}},
	}
	made.Refunds = append(made.Refunds, refund)
	if capture.Status = "PARTIALLY_REFUNDED"; refunded(o) == capture.Amount.units() {
		capture.Status = "REFUNDED"
	}
	s.list("T1107", refund.ID, capture.ID, given, amount.of(-amount.units()), 0)
	s.emit("PAYMENT.CAPTURE.REFUNDED", resource{ID: refund.ID})
	return refund
}

// RefundOutside refunds that many of the currency's smallest units as a person would, in the merchant's account.
func (s *Simulator) RefundOutside(payment channels.Order, units int64) {
	s.change(func() {
		o := s.orderOf(payment)
		s.refund(o, o.Units[0].labels, o.Units[0].Amount.of(units))
	})
}
