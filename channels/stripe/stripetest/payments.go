package stripetest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	maxCharge     = 999_999_999_999
	minUSDCharge  = 50
	maxNameLength = 250
)

func checkCharge(amount int64, currency string, plan channeltest.Plan) *fault {
	switch {
	case amount > maxCharge:
		return invalid("amount_too_large", "amount", "The amount has more than twelve digits.")
	case plan == channeltest.Refuse || (currency == "usd" && amount < minUSDCharge):
		return invalid("amount_too_small", "amount", "The amount is below the account's minimum.")
	}
	return checkAmount(amount, currency)
}

// ManagePayments makes Managed Payments the account's default, which a session has to opt out of.
func (s *Simulator) ManagePayments() { s.change(func() { s.managed = true }) }

func (s *Simulator) createSession(r request) (json.RawMessage, *fault) {
	if r.Get("mode") == "setup" {
		return s.createSetupSession(r)
	}
	const price = "line_items[0][price_data]"
	amount, currency := r.number(price+"[unit_amount]")*r.number("line_items[0][quantity]"), r.Get(price+"[currency]")
	switch name := r.Get(price + "[product_data][name]"); {
	case r.Get("mode") != "payment" || !r.Has("success_url") || name == "":
		return nil, invalid("parameter_missing", "", "A session needs the payment mode, a success_url and a product.")
	case s.managed && r.Get("managed_payments[enabled]") != "false":
		return nil, invalid("", price+"[product_data][tax_code]", "Managed Payments needs a tax code for each product.")
	case utf8.RuneCountInString(name) > maxNameLength || !utf8.ValidString(name):
		return nil, invalid("", price+"[product_data][name]", "A name is text of at most %d characters.", maxNameLength)
	}
	plan := s.planFor(sm.Payment, r.hash("metadata"))
	if refused := cmp.Or(s.checkCustomer(r), checkCharge(amount, currency, plan)); refused != nil {
		return nil, refused
	}
	created := s.add(&object{
		Object: session, Status: "open", PaymentStatus: "unpaid", AmountTotal: amount, Currency: currency,
		Metadata: r.hash("metadata"), Mode: "payment", terms: terms{
			metadata: r.hash("payment_intent_data[metadata]"), customer: r.Get("customer"),
			captureMethod: r.Get("payment_intent_data[capture_method]"),
			futureUsage:   r.Get("payment_intent_data[setup_future_usage]"),
		},
	})
	created.URL = "https://checkout.stripe.example/c/pay/" + created.ID
	return s.follow(created, plan), nil
}

func (s *Simulator) createIntent(r request) (json.RawMessage, *fault) {
	wanted := terms{r.hash("metadata"), r.Get("customer"), r.Get("capture_method"), r.Get("setup_future_usage")}
	if refused := s.checkCustomer(r); refused != nil {
		return nil, refused
	}
	if r.Get("confirm") == "true" {
		return s.chargeOffSession(r, wanted)
	}
	plan := s.planFor(sm.Payment, wanted.metadata)
	if refused := checkCharge(r.number("amount"), r.Get("currency"), plan); refused != nil {
		return nil, refused
	}
	return s.follow(s.newIntent(r.number("amount"), r.Get("currency"), wanted), plan), nil
}

// terms are what an intent is made with, beside its amount.
type terms struct {
	metadata                             map[string]string
	customer, captureMethod, futureUsage string
}

func (s *Simulator) newIntent(amount int64, currency string, on terms) *object {
	created := s.add(&object{
		Object: intent, Status: "requires_payment_method", Amount: amount, Currency: currency, Metadata: on.metadata,
		Customer: on.customer, CaptureMethod: on.captureMethod, SetupFutureUsage: on.futureUsage,
	})
	created.ClientSecret = created.ID + "_secret_" + rand.Text()
	return created
}

// follow returns a new payment as it is before its buyer acts, which a plan may have them do at once.
func (s *Simulator) follow(payment *object, plan channeltest.Plan) json.RawMessage {
	unpaid := s.render(payment)
	if plan == channeltest.TakeHalf {
		payment.Amount, payment.AmountTotal = payment.Amount/2, payment.AmountTotal/2
	}
	if plan != channeltest.Wait {
		s.pay(payment)
	}
	return unpaid
}

// attempt returns the PaymentIntent through which a payment can be made now, or nil.
// A session makes its own at the buyer's first attempt.
func (s *Simulator) attempt(payment *object) *object {
	if payment.Object == session {
		if payment.PaymentIntent == "" && payment.Status == "open" {
			made := s.newIntent(payment.AmountTotal, payment.Currency, payment.terms)
			made.session, payment.PaymentIntent = payment, made.ID
		}
		payment = s.byID[payment.PaymentIntent]
	}
	if payment != nil && (payment.Status == "processing" || payment.Status == "requires_action" ||
		(payment.Status == "requires_payment_method" && (payment.session == nil || payment.session.Status == "open"))) {
		return payment
	}
	return nil
}

// charge returns the charge of a PaymentIntent's attempt. It is on the balance from the start, while it is pending.
func (s *Simulator) charge(tried *object) *object {
	if tried.Status == "processing" {
		return s.byID[tried.LatestCharge]
	}
	made := s.add(&object{
		Object: charge, Status: "pending", Amount: tried.Amount, Currency: tried.Currency,
		Metadata: tried.Metadata, PaymentIntent: tried.ID,
	})
	tried.LatestCharge = made.ID
	s.book("charge", made, made.Amount)
	return made
}

func (s *Simulator) pay(payment *object) bool {
	paid := s.attempt(payment)
	if paid == nil {
		return false
	}
	if paid.PaymentMethod == "" {
		paid.PaymentMethod = s.newCard(paid.Customer, paid.SetupFutureUsage != "").ID
	}
	paid.LastPaymentError, paid.NextAction = nil, nil
	if paid.CaptureMethod == "manual" {
		s.authorize(paid)
		return true
	}
	made := s.charge(paid)
	made.Status, made.AmountCaptured = "succeeded", made.Amount
	paid.Status, paid.AmountReceived = "succeeded", paid.Amount
	s.emit("payment_intent.succeeded", paid, "")
	if page := paid.session; page != nil {
		name := map[string]string{"open": "completed", "complete": "async_payment_succeeded"}[page.Status]
		page.Status, page.PaymentStatus, page.URL = "complete", "paid", ""
		s.emit("checkout.session."+name, page, "")
	}
	s.emit("charge.succeeded", made, "")
	return true
}

// Pay implements [channeltest.Provider]. It also clears a debit that is being processed.
func (s *Simulator) Pay(order channels.Order) (taken bool) {
	s.change(func() {
		if payment := cmp.Or(s.lookUp(order, session), s.lookUp(order, intent)); payment != nil {
			taken = s.pay(payment)
		}
	})
	return taken
}

// Debit has the buyer choose a method that takes days, and ends with [Simulator.Pay] or [Simulator.Decline].
func (s *Simulator) Debit(order channels.Order) {
	s.steer(order, func(payment *object) {
		tried := s.attempt(payment)
		s.charge(tried)
		tried.Status = "processing"
		s.emit("payment_intent.processing", tried, "")
		if page := tried.session; page != nil {
			page.Status, page.URL = "complete", ""
			s.emit("checkout.session.completed", page, "")
		}
	}, session, intent)
}

// Decline fails one attempt of the buyer's.
func (s *Simulator) Decline(order channels.Order) {
	s.steer(order, func(payment *object) {
		tried := s.attempt(payment)
		if tried.Status == "processing" {
			debit := s.charge(tried)
			debit.Status = "failed"
			s.book("charge_failure", debit, -debit.Amount)
		}
		tried.NextAction = nil
		tried.Status, tried.LastPaymentError = "requires_payment_method", &fault{
			Type: "card_error", Code: "card_declined", Message: "The bank said no.",
		}
		if tried.PaymentMethod != "" { // It was waiting for its buyer to authenticate.
			tried.PaymentMethod, tried.LastPaymentError.Code = "", "payment_intent_authentication_failure"
		}
		s.emit("payment_intent.payment_failed", tried, "")
		if page := tried.session; page != nil && page.Status == "complete" {
			s.emit("checkout.session.async_payment_failed", page, "")
		}
	}, session, intent)
}

func (s *Simulator) expireSession(r request) (json.RawMessage, *fault) {
	page, missing := s.named(session, r.id, "id")
	if missing != nil {
		return nil, missing
	} else if page.Status != "open" {
		return nil, invalid("", "", "The session is %s, and only an open one can be expired.", page.Status)
	}
	page.Status, page.URL = "expired", ""
	if tried := s.byID[page.PaymentIntent]; tried != nil {
		s.cancel(tried, "expired")
	}
	s.emit("checkout.session.expired", page, "")
	return s.render(page), nil
}

func (s *Simulator) cancelIntent(r request) (json.RawMessage, *fault) {
	found, missing := s.named(intent, r.id, "id")
	if missing != nil {
		return nil, missing
	} else if (found.session != nil && found.Status != "requires_capture") ||
		!strings.HasPrefix(found.Status, "requires_") {
		return nil, invalid("payment_intent_unexpected_state", "",
			"The PaymentIntent is %s or a session's, and cannot be canceled.", found.Status)
	}
	s.cancel(found, r.Get("cancellation_reason"))
	return s.render(found), nil
}

func (s *Simulator) cancel(unpaid *object, reason string) {
	unpaid.Status, unpaid.CancellationReason, unpaid.AmountCapturable = "canceled", reason, 0
	unpaid.LastPaymentError, unpaid.NextAction = nil, nil
	s.emit("payment_intent.canceled", unpaid, "")
}
