package stripetest

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/payloom/payloom/channels"
)

// AuthorizationLife is how long a card's authorization lasts. Visa gives that much to a charge with no buyer present.
const AuthorizationLife = 114 * time.Hour

// authorize puts nothing on the balance. A session is complete from then on, and stays unpaid until the capture.
func (s *Simulator) authorize(held *object) {
	made := s.add(&object{
		Object: charge, Status: "succeeded", Amount: held.Amount, Currency: held.Currency,
		Metadata: held.Metadata, PaymentIntent: held.ID,
		Details: &object{Type: "card", Card: &card{CaptureBefore: time.Now().Add(AuthorizationLife).Unix()}},
	})
	held.Status, held.AmountCapturable, held.LatestCharge = "requires_capture", held.Amount, made.ID
	s.emit("payment_intent.amount_capturable_updated", held, "")
	if page := held.session; page != nil {
		page.Status, page.URL = "complete", ""
		s.emit("checkout.session.completed", page, "")
	}
	s.emit("charge.succeeded", made, "")
}

func (s *Simulator) captureIntent(r request) (json.RawMessage, *fault) {
	held, missing := s.named(intent, r.id, "id")
	if missing != nil {
		return nil, missing
	}
	amount := cmp.Or(r.number("amount_to_capture"), held.AmountCapturable)
	switch {
	case held.Status != "requires_capture":
		return nil, invalid("payment_intent_unexpected_state", "", "The PaymentIntent is %s.", held.Status)
	case amount > held.AmountCapturable:
		return nil, invalid("amount_too_large", "amount_to_capture", "The amount is more than was authorized.")
	}
	if refused := checkCharge(amount, held.Currency, ""); refused != nil {
		return nil, refused
	}
	s.capture(held, amount)
	return s.render(held, r.expansions()...), nil
}

// capture leaves the amounts of the session, the intent and the charge at what was authorized.
func (s *Simulator) capture(held *object, amount int64) {
	taken := s.byID[held.LatestCharge]
	held.Status, held.AmountReceived, held.AmountCapturable, taken.AmountCaptured = "succeeded", amount, 0, amount
	if held.session != nil {
		held.session.PaymentStatus = "paid"
	}
	s.book("charge", taken, amount)
	s.emit("charge.captured", taken, "")
	s.emit("payment_intent.succeeded", held, "")
}

// CaptureInDashboard takes that many of Stripe's units of an authorized payment.
func (s *Simulator) CaptureInDashboard(payment channels.Order, amount int64) {
	s.steer(payment, func(held *object) { s.capture(held, amount) }, intent)
}

// Lapse implements [channeltest.Lapser].
func (s *Simulator) Lapse(payment channels.Order) {
	s.steer(payment, func(held *object) {
		if held.Status == "requires_capture" {
			s.emit("charge.expired", s.byID[held.LatestCharge], "")
			s.cancel(held, "expired")
		}
	}, intent)
}
