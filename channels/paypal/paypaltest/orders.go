package paypaltest

import (
	"net/http"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	sm "github.com/payloom/payloom/statemachine"
)

type labels struct {
	InvoiceID string `json:"invoice_id,omitempty"`
	CustomID  string `json:"custom_id,omitempty"`
}

func (l labels) areValid() bool { return len(l.InvoiceID) <= 127 && len(l.CustomID) <= 127 }

type order struct {
	ID     string `json:"id"`
	Intent string `json:"intent"`
	Status string `json:"status"`
	Source struct {
		PayPal struct {
			Attributes struct {
				Vault *paymentToken `json:"vault"`
			} `json:"attributes,omitzero"`
		} `json:"paypal"`
	} `json:"payment_source"`
	Units [1]unit `json:"purchase_units"`
	Links []link  `json:"links"`

	plan  channeltest.Plan
	saves bool
}

type unit struct {
	labels
	Amount sum `json:"amount"`
	Payee  struct {
		MerchantID string `json:"merchant_id"`
	} `json:"payee"`
	Payments struct {
		Authorizations []*transaction `json:"authorizations,omitempty"`
		Captures       []*transaction `json:"captures,omitempty"`
		Refunds        []*transaction `json:"refunds,omitempty"`
	} `json:"payments,omitzero"`
}

type experience struct {
	ReturnURL string `json:"return_url"`
	CancelURL string `json:"cancel_url"`
	Shipping  string `json:"shipping_preference"`
}

func (e experience) bringsBuyerBack() bool {
	return strings.HasPrefix(e.ReturnURL, "http") && strings.HasPrefix(e.CancelURL, "http")
}

type orderRequest struct {
	Intent string `json:"intent"`
	Units  []struct {
		labels
		Amount      sum    `json:"amount"`
		Description string `json:"description"`
	} `json:"purchase_units"`
	Source struct {
		PayPal struct {
			Experience struct {
				experience
				UserAction string `json:"user_action"`
				Funding    string `json:"payment_method_preference"`
			} `json:"experience_context"`
			Attributes struct {
				Vault struct {
					vaultTerms
					When string `json:"store_in_vault"`
				} `json:"vault"`
			} `json:"attributes"`
			VaultID    string `json:"vault_id"`
			Credential struct {
				Initiator string `json:"payment_initiator"`
				Usage     string `json:"usage"`
			} `json:"stored_credential"`
		} `json:"paypal"`
	} `json:"payment_source"`
}

func (r orderRequest) isValid(c call) bool {
	wallet := r.Source.PayPal
	if wallet.VaultID == "" && !wallet.Experience.bringsBuyerBack() ||
		wallet.VaultID != "" && (c.Header.Get("Paypal-Request-Id") == "" || wallet.Credential.Initiator == "") ||
		wallet.Attributes.Vault.When != "" && wallet.Attributes.Vault.Usage == "" {
		return false
	}
	return slices.Contains([]string{"CAPTURE", "AUTHORIZE"}, r.Intent) && len(r.Units) == 1 &&
		r.Units[0].areValid() && r.Units[0].Amount.isValid() && len(r.Units[0].Description) <= 127
}

func (s *Simulator) createOrder(c call) answer {
	request, ok := decode[orderRequest](c.body)
	if !ok || !request.isValid(c) {
		return s.malformed(c)
	}
	wallet, given := request.Source.PayPal, request.Units[0]
	o := &order{ID: newID(), Intent: request.Intent, saves: wallet.Attributes.Vault.When == "ON_SUCCESS"}
	o.Units[0] = unit{labels: given.labels, Amount: given.Amount}
	o.Units[0].Payee.MerchantID = MerchantID
	o.Status, o.Links = "PAYER_ACTION_REQUIRED", []link{{s.URL + "/checkoutnow?token=" + o.ID, "payer-action"}}
	if wallet.VaultID != "" {
		return s.chargeToken(o, wallet.VaultID)
	}
	s.orders = append(s.orders, o)
	if o.plan = s.plans.For(sm.Payment, given.InvoiceID, channeltest.Wait); o.plan != channeltest.Wait {
		s.approve(o)
	}
	return reply(http.StatusOK, o)
}

// chargeToken carries out an order in the one step that makes it.
func (s *Simulator) chargeToken(o *order, token string) answer {
	o.plan = s.plans.For(sm.Payment, o.Units[0].InvoiceID, channeltest.Succeed)
	switch {
	case s.tokens[token] == nil:
		return refuse(http.StatusForbidden, "NOT_AUTHORIZED", issue{Issue: "PERMISSION_DENIED"})
	case o.plan == channeltest.Refuse:
		return unprocessable("INSTRUMENT_DECLINED")
	case o.plan == channeltest.RefuseForGood:
		return unprocessable("PAYER_ACCOUNT_LOCKED_OR_CLOSED")
	case o.plan == channeltest.Authenticate:
	case o.Intent == "CAPTURE":
		s.capture(o, o.Units[0].Amount)
	default:
		s.authorize(o)
	}
	s.orders = append(s.orders, o)
	return reply(http.StatusCreated, o)
}

func (s *Simulator) approve(o *order) {
	o.Status, o.Links = "APPROVED", nil
	s.emit("CHECKOUT.ORDER.APPROVED", resource{ID: o.ID})
}

func (s *Simulator) orderByID(id string) *order {
	return find(s.orders, func(o *order) bool { return o.ID == id })
}

func (s *Simulator) orderOf(payment channels.Order) *order {
	o := find(s.orders, func(o *order) bool { return o.Units[0].InvoiceID == string(payment.OrderNo) })
	require.NotNil(s.t, o, "PayPal has no order for %s", payment.OrderNo)
	return o
}

func (s *Simulator) showOrder(c call) answer {
	if o := s.orderByID(c.id()); o != nil {
		return reply(http.StatusOK, o)
	}
	return notFound()
}

func (s *Simulator) authorizeOrder(c call) answer {
	return s.complete(c, "AUTHORIZE", "ORDER_ALREADY_AUTHORIZED", s.authorize)
}

func (s *Simulator) captureOrder(c call) answer {
	return s.complete(c, "CAPTURE", "ORDER_ALREADY_CAPTURED", func(o *order) {
		price := o.Units[0].Amount
		if o.plan == channeltest.TakeHalf {
			price = price.of(price.units() / 2)
		}
		s.capture(o, price)
	})
}

func (s *Simulator) complete(c call, intent, tooLate string, do func(*order)) answer {
	_, ok := decode[struct{}](c.body)
	switch o := s.orderByID(c.id()); {
	case !ok:
		return s.malformed(c)
	case o == nil:
		return notFound()
	case o.Intent != intent:
		return unprocessable("ACTION_DOES_NOT_MATCH_INTENT")
	case o.Status == "COMPLETED":
		return unprocessable(tooLate)
	case o.Status != "APPROVED":
		return unprocessable("ORDER_NOT_APPROVED")
	case o.plan == channeltest.Refuse:
		return unprocessable("INSTRUMENT_DECLINED")
	case slices.ContainsFunc(s.orders, func(other *order) bool {
		return other.Status == "COMPLETED" && other.Units[0].InvoiceID == o.Units[0].InvoiceID
	}):
		return unprocessable("DUPLICATE_INVOICE_ID")
	default:
		do(o)
		return reply(http.StatusCreated, o)
	}
}

// Pay implements [channeltest.Provider]. The buyer approves the order, which moves nothing yet.
func (s *Simulator) Pay(payment channels.Order) (approved bool) {
	s.change(func() {
		o := s.orderOf(payment)
		if approved = o.Status == "PAYER_ACTION_REQUIRED"; approved {
			s.approve(o)
		}
	})
	return approved
}

// Authenticate implements [channeltest.Authenticator].
func (s *Simulator) Authenticate(payment channels.Order) { require.True(s.t, s.Pay(payment)) }

// Forget drops an order, as PayPal does with one of which nothing has come in time.
func (s *Simulator) Forget(payment channels.Order) {
	s.change(func() {
		gone := s.orderOf(payment)
		s.orders = slices.DeleteFunc(s.orders, func(o *order) bool { return o == gone })
	})
}

// Divert makes an order one that pays another account.
func (s *Simulator) Divert(payment channels.Order) {
	s.change(func() { s.orderOf(payment).Units[0].Payee.MerchantID = "STRANGER23456" })
}
