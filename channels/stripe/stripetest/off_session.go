package stripetest

import (
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	sm "github.com/payloom/payloom/statemachine"
)

type chargeOutcome struct {
	Reason     string `json:"reason"`
	AdviceCode string `json:"advice_code,omitempty"`
}

type nextAction struct {
	Type     string            `json:"type"`
	Redirect map[string]string `json:"redirect_to_url"`
}

var declines = map[channeltest.Plan]*chargeOutcome{
	channeltest.Refuse:        {"insufficient_funds", "try_again_later"},
	channeltest.RefuseForGood: {"stolen_card", "do_not_try_again"},
	channeltest.Authenticate:  {Reason: "authentication_required"},
}

// DeclineNextCharge has the bank answer the next charge of a saved card with those two of Stripe's codes.
func (s *Simulator) DeclineNextCharge(reason, advice string) {
	s.change(func() { s.decline = &chargeOutcome{reason, advice} })
}

func (s *Simulator) checkCard(r request, owner string) *fault {
	saved, missing := s.named(paymentMethod, r.Get("payment_method"), "payment_method")
	if missing == nil && (saved.Customer == "" || saved.Customer != owner) {
		return invalid("", "payment_method", "The payment method %s is not attached to %s.", saved.ID, owner)
	}
	return missing
}

// chargeOffSession succeeds unless a plan says otherwise.
func (s *Simulator) chargeOffSession(r request, on terms) (json.RawMessage, *fault) {
	if r.Get("off_session") != "true" {
		return nil, invalid("", "return_url", "A confirmation with the buyer present needs a return_url.")
	}
	amount, currency := r.number("amount"), r.Get("currency")
	if refused := cmp.Or(s.checkCard(r, on.customer), checkCharge(amount, currency, "")); refused != nil {
		return nil, refused
	}
	tried := s.newIntent(amount, currency, on)
	plan := s.plans.For(sm.Payment, numberIn(on.metadata), channeltest.Succeed)
	if outcome := cmp.Or(s.decline, declines[plan]); outcome != nil {
		s.decline = nil
		return nil, s.declineCharge(tried, outcome)
	}
	tried.PaymentMethod = r.Get("payment_method")
	s.pay(tried)
	return s.render(tried, r.expansions()...), nil
}

// declineCharge leaves the intent waiting for a card, and returns the error that carries it.
func (s *Simulator) declineCharge(tried *object, outcome *chargeOutcome) *fault {
	code := "card_declined"
	if outcome.Reason == "authentication_required" {
		code = outcome.Reason
	}
	tried.LatestCharge = s.add(&object{
		Object: charge, Status: "failed", Amount: tried.Amount, Currency: tried.Currency, PaymentIntent: tried.ID,
		FailureCode: code, Outcome: outcome,
	}).ID
	tried.LastPaymentError = &fault{
		status: http.StatusPaymentRequired, Type: "card_error", Code: code, DeclineCode: outcome.Reason,
		Charge: tried.LatestCharge, Message: "The bank said no.",
	}
	s.emit("payment_intent.payment_failed", tried, "")
	refused := *tried.LastPaymentError
	refused.PaymentIntent = s.render(tried)
	return &refused
}

// confirmIntent is a confirmation with the buyer present, whose bank always wants to see them.
func (s *Simulator) confirmIntent(r request) (json.RawMessage, *fault) {
	tried, missing := s.named(intent, r.id, "id")
	switch {
	case missing != nil:
		return nil, missing
	case tried.Status != "requires_payment_method" || tried.session != nil:
		return nil, invalid("payment_intent_unexpected_state", "", "The PaymentIntent is %s.", tried.Status)
	case !r.Has("return_url"):
		return nil, invalid("parameter_missing", "return_url", "The buyer must have somewhere to come back to.")
	}
	if refused := s.checkCard(r, tried.Customer); refused != nil {
		return nil, refused
	}
	tried.Status, tried.PaymentMethod, tried.LastPaymentError = "requires_action", r.Get("payment_method"), nil
	tried.NextAction = &nextAction{"redirect_to_url", map[string]string{
		"url": "https://hooks.stripe.example/3d_secure/" + tried.ID, "return_url": r.Get("return_url"),
	}}
	s.emit("payment_intent.requires_action", tried, "")
	return s.render(tried), nil
}

// Authenticate implements [channeltest.Authenticator]. With [Simulator.Decline], the buyer fails to.
func (s *Simulator) Authenticate(payment channels.Order) {
	s.steer(payment, func(tried *object) { s.pay(tried) }, intent)
}
