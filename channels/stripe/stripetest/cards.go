package stripetest

import (
	"crypto/rand"
	"encoding/json"
	"strings"
	"time"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/payments/provider"
)

type card struct {
	Brand         string `json:"brand,omitempty"`
	Last4         string `json:"last4,omitempty"`
	ExpMonth      int    `json:"exp_month,omitempty"`
	ExpYear       int    `json:"exp_year,omitempty"`
	CaptureBefore int64  `json:"capture_before,omitempty"`
}

func (s *Simulator) newCard(owner string, attached bool) *object {
	given := s.add(&object{
		Object: paymentMethod, Type: "card",
		Card: &card{Brand: "visa", Last4: "4242", ExpMonth: 12, ExpYear: time.Now().Year() + 3},
	})
	if attached && owner != "" {
		given.Customer = owner
		s.emit("payment_method.attached", given, "")
	}
	return given
}

func (s *Simulator) createCustomer(r request) (json.RawMessage, *fault) {
	return s.render(s.add(&object{Object: customer, Metadata: r.hash("metadata")})), nil
}

func (s *Simulator) checkCustomer(r request) *fault {
	switch {
	case r.Has("customer") && r.Has("customer_email"):
		return invalid("", "customer_email", "Give only one of customer and customer_email.")
	case r.Has("payment_method_types[0]") && r.Has("automatic_payment_methods[enabled]"):
		return invalid("", "payment_method_types", "Give only one way to choose the methods.")
	case !r.Has("customer"):
		return nil
	}
	_, missing := s.named(customer, r.Get("customer"), "customer")
	return missing
}

func (s *Simulator) createSetupSession(r request) (json.RawMessage, *fault) {
	if !r.Has("success_url") || !r.Has("payment_method_types[0]") {
		return nil, invalid("parameter_missing", "", "A setup needs a success_url, and a currency or types of method.")
	}
	if refused := s.checkCustomer(r); refused != nil {
		return nil, refused
	}
	page := s.add(&object{
		Object: session, Mode: "setup", Status: "open", PaymentStatus: "no_payment_required",
		Metadata: r.hash("metadata"),
	})
	made := s.newSetupIntent(r.Get("customer"), r.hash("setup_intent_data[metadata]"))
	made.session, page.SetupIntent, page.URL = page, made.ID, "https://checkout.stripe.example/c/pay/"+page.ID
	return s.render(page), nil
}

func (s *Simulator) createSetupIntent(r request) (json.RawMessage, *fault) {
	if refused := s.checkCustomer(r); refused != nil {
		return nil, refused
	}
	return s.render(s.newSetupIntent(r.Get("customer"), r.hash("metadata"))), nil
}

func (s *Simulator) newSetupIntent(owner string, metadata map[string]string) *object {
	made := s.add(&object{Object: setupIntent, Status: "requires_payment_method", Customer: owner, Metadata: metadata})
	made.ClientSecret = made.ID + "_secret_" + rand.Text()
	return made
}

func (s *Simulator) cancelSetupIntent(r request) (json.RawMessage, *fault) {
	found, missing := s.named(setupIntent, r.id, "id")
	if missing != nil {
		return nil, missing
	} else if found.session != nil || !strings.HasPrefix(found.Status, "requires_") {
		return nil, invalid("setup_intent_unexpected_state", "",
			"The SetupIntent is %s or a session's, and cannot be canceled.", found.Status)
	}
	found.Status = "canceled"
	s.emit("setup_intent.canceled", found, "")
	return s.render(found), nil
}

// ArrangeSetup implements [channeltest.Vault].
func (*Simulator) ArrangeSetup(setup provider.MethodSetup) provider.MethodSetup { return setup }

// Agree implements [channeltest.Vault].
func (s *Simulator) Agree(setup provider.MethodSetup) (taken bool) {
	s.change(func() {
		found := s.lookUp(channels.Order{OrderNo: id.OrderNo(setup.ID)}, setupIntent)
		if taken = found != nil && found.Status == "requires_payment_method" &&
			(found.session == nil || found.session.Status == "open"); !taken {
			return
		}
		found.Status, found.PaymentMethod = "succeeded", s.newCard(found.Customer, true).ID
		s.emit("setup_intent.succeeded", found, "")
		if page := found.session; page != nil {
			page.Status, page.URL = "complete", ""
			s.emit("checkout.session.completed", page, "")
		}
	})
	return taken
}

func (s *Simulator) detachMethod(r request) (json.RawMessage, *fault) {
	saved, missing := s.named(paymentMethod, r.id, "id")
	if missing != nil {
		return nil, missing
	} else if saved.Customer == "" {
		return nil, invalid("", "", "The payment method %s is attached to no customer.", saved.ID)
	}
	s.detach(saved)
	return s.render(saved), nil
}

func (s *Simulator) detach(saved *object) {
	saved.Customer = ""
	s.emit("payment_method.detached", saved, "")
}

// DeleteCustomers deletes every customer, as in the dashboard, which detaches their cards.
func (s *Simulator) DeleteCustomers() {
	s.change(func() {
		for _, saved := range s.savedCards() {
			delete(s.byID, saved.Customer)
			s.detach(saved)
		}
	})
}

// ReissueCards has the network give each saved card other last digits, under the same ID.
func (s *Simulator) ReissueCards(last4 string) {
	s.change(func() {
		for _, saved := range s.savedCards() {
			saved.Card.Last4 = last4
			s.emit("payment_method.automatically_updated", saved, "")
		}
	})
}

// SavedCards returns the IDs of the cards that can be charged.
func (s *Simulator) SavedCards() (tokens []string) {
	s.change(func() {
		for _, saved := range s.savedCards() {
			tokens = append(tokens, saved.ID)
		}
	})
	return tokens
}

func (s *Simulator) savedCards() (saved []*object) {
	for _, each := range s.objects {
		if each.Object == paymentMethod && each.Customer != "" {
			saved = append(saved, each)
		}
	}
	return saved
}
