package paypaltest

import (
	"net/http"

	"github.com/payloom/payloom/internal/payments/provider"
)

type (
	vaultTerms struct {
		Usage   string `json:"usage_type"`
		Several bool   `json:"permit_multiple_payment_tokens"`
	}
	customer struct {
		ID string `json:"id"`
	}
	setupToken struct {
		ID       string   `json:"id"`
		Status   string   `json:"status"`
		Customer customer `json:"customer"`
		Links    []link   `json:"links"`
	}
	paymentToken struct {
		ID       string   `json:"id"`
		Customer customer `json:"customer"`
	}
)

func (s *Simulator) createSetupToken(c call) answer {
	request, ok := decode[struct {
		Source struct {
			PayPal struct {
				vaultTerms
				Experience experience `json:"experience_context"`
			} `json:"paypal"`
		} `json:"payment_source"`
	}](c.body)
	if wallet := request.Source.PayPal; !ok || wallet.Usage == "" || !wallet.Experience.bringsBuyerBack() {
		return s.malformed(c)
	}
	setup := &setupToken{ID: newID(), Status: "PAYER_ACTION_REQUIRED", Customer: customer{newID()}}
	setup.Links = []link{{s.URL + "/agreements/approve?approval_session_id=" + setup.ID, "approve"}}
	s.setups = append(s.setups, setup)
	return reply(http.StatusCreated, setup)
}

func (s *Simulator) setupByID(id string) *setupToken {
	return find(s.setups, func(setup *setupToken) bool { return setup.ID == id })
}

func (s *Simulator) showSetupToken(c call) answer {
	if setup := s.setupByID(c.id()); setup != nil {
		return reply(http.StatusOK, setup)
	}
	return notFound()
}

func (s *Simulator) createPaymentToken(c call) answer {
	request, ok := decode[struct {
		Source struct {
			Token struct {
				ID   string `json:"id"`
				Type string `json:"type"`
			} `json:"token"`
		} `json:"payment_source"`
	}](c.body)
	switch setup := s.setupByID(request.Source.Token.ID); {
	case !ok || request.Source.Token.Type != "SETUP_TOKEN":
		return s.malformed(c)
	case setup == nil:
		return notFound()
	case setup.Status != "APPROVED":
		return unprocessable("SETUP_TOKEN_NOT_APPROVED")
	default:
		setup.Status = "VAULTED"
		return reply(http.StatusCreated, s.newPaymentToken(setup.Customer))
	}
}

func (s *Simulator) newPaymentToken(owner customer) *paymentToken {
	token := &paymentToken{newID(), owner}
	s.tokens[token.ID] = token
	s.emit("VAULT.PAYMENT-TOKEN.CREATED", resource{ID: token.ID})
	return token
}

func (s *Simulator) listPaymentTokens(c call) answer {
	var own []*paymentToken
	for _, token := range s.tokens {
		if token.Customer.ID == c.URL.Query().Get("customer_id") {
			own = append(own, token)
		}
	}
	return reply(http.StatusOK, map[string][]*paymentToken{"payment_tokens": own})
}

func (s *Simulator) showPaymentToken(c call) answer {
	if token := s.tokens[c.id()]; token != nil {
		return reply(http.StatusOK, token)
	}
	return notFound()
}

func (s *Simulator) deletePaymentToken(c call) answer {
	if s.tokens[c.id()] == nil {
		return notFound()
	}
	delete(s.tokens, c.id())
	s.emit("VAULT.PAYMENT-TOKEN.DELETED", resource{ID: c.id()})
	return answer{status: http.StatusNoContent}
}

// ArrangeSetup implements [channeltest.Vault].
func (*Simulator) ArrangeSetup(setup provider.MethodSetup) provider.MethodSetup { return setup }

// Agree implements [channeltest.Vault]. PayPal has no event for it.
func (s *Simulator) Agree(setup provider.MethodSetup) (agreed bool) {
	s.change(func() {
		token := s.setupByID(setup.ChannelRef)
		if agreed = token != nil && token.Status == "PAYER_ACTION_REQUIRED"; agreed {
			token.Status = "APPROVED"
		}
	})
	return agreed
}
