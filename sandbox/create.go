package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxDescriptionCharacters = 2000
	maxCallbackURLBytes      = 2048
	maxReturnURLBytes        = 8192
	maxYear                  = 9999 // A later one cannot be stored as RFC 3339.
)

// createRequest is the body of the merchant's create call.
type createRequest struct {
	Type        orderType    `json:"type"`
	OrderNo     orderNo      `json:"order_no"`
	Amount      decimalText  `json:"amount"`
	Currency    currencyCode `json:"currency"`
	PaymentNo   orderNo      `json:"payment_no"`
	Destination *destination `json:"destination"`
	Description string       `json:"description"`
	Scenario    scenario     `json:"scenario"`
	CallbackURL string       `json:"callback_url"`
	ExpiresAt   time.Time    `json:"expires_at"`
	ReturnURL   string       `json:"return_url"`
	Capture     captureMode  `json:"capture"`
	SaveMethod  bool         `json:"save_method"`
	Token       token        `json:"token"`
}

func (r *createRequest) validate() error {
	const shape = " must be 1 to 64 letters, digits, _ or -, and start with a letter or digit"
	switch {
	case r.Type != typePayment && r.Type != typeRefund && r.Type != typePayout && r.Type != typeSetup:
		return invalidRequest("type must be payment, refund, payout or setup")
	case !r.OrderNo.wellFormed():
		return invalidRequest("order_no" + shape)
	case r.Type == typeRefund && !r.PaymentNo.wellFormed():
		return invalidRequest("payment_no" + shape)
	case r.Type != typeRefund && r.PaymentNo != "":
		return invalidRequest("payment_no is for refunds only")
	case r.Type == typePayout && !r.Destination.wellFormed():
		return invalidRequest(fmt.Sprintf("destination.account must be 1 to %d characters", maxAccountCharacters))
	case r.Type != typePayout && r.Destination != nil:
		return invalidRequest("destination is for payouts only")
	case r.Type != typePayment && (r.Capture != "" || r.SaveMethod || r.Token != ""):
		return invalidRequest("capture, save_method and token are for payments only")
	case r.Capture != "" && r.Capture != captureManual:
		return invalidRequest("capture must be manual, or be left out")
	case len(r.Token) > maxTokenBytes:
		return invalidRequest(fmt.Sprintf("token must be at most %d bytes", maxTokenBytes))
	case r.Type == typeSetup && (r.Amount != "" || r.Currency != ""):
		return invalidRequest("a setup has no amount and no currency")
	case r.Type != typeSetup && !r.Currency.known():
		return invalidRequest("currency must be an ISO 4217 code in capitals")
	case utf8.RuneCountInString(r.Description) > maxDescriptionCharacters:
		return invalidRequest(fmt.Sprintf("description must be at most %d characters", maxDescriptionCharacters))
	case strings.ContainsRune(r.Description, 0):
		return invalidRequest("description must not contain a NUL")
	case r.ExpiresAt.UTC().Year() < 1 || r.ExpiresAt.UTC().Year() > maxYear:
		return invalidRequest("expires_at is out of range")
	case !usableURL(r.CallbackURL, maxCallbackURLBytes):
		return invalidRequest(fmt.Sprintf("callback_url must be an http or https URL of at most %d bytes",
			maxCallbackURLBytes))
	case r.ReturnURL != "" && !usableURL(r.ReturnURL, maxReturnURLBytes):
		return invalidRequest(fmt.Sprintf("return_url must be an http or https URL of at most %d bytes",
			maxReturnURLBytes))
	}
	return nil
}

func usableURL(text string, maxBytes int) bool {
	u, err := url.Parse(text)
	return err == nil && len(text) <= maxBytes &&
		(u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

func (r *createRequest) amount() (minorUnits, error) {
	if r.Type == typeSetup {
		return 0, nil
	}
	return r.Currency.parse(r.Amount)
}

// newOrder returns the pending order that the request asks for.
func (r *createRequest) newOrder() (*order, error) {
	if err := r.validate(); err != nil {
		return nil, err
	}
	amount, err := r.amount()
	if err != nil {
		return nil, err
	}
	chosen, err := chooseScenario(r.Scenario, r.Type)
	if err != nil {
		return nil, err
	}
	if scripts[chosen].manualCaptureOnly && r.Capture != captureManual {
		return nil, invalidRequest(fmt.Sprintf("scenario %s needs capture: manual", chosen))
	}

	o := &order{
		terms: terms{
			Type: r.Type, Requested: amount, Currency: r.Currency, PaymentNo: r.PaymentNo,
			Payee: r.Destination.digest(), Capture: r.Capture, SaveMethod: r.SaveMethod, Token: r.Token,
		},
		No:            r.OrderNo,
		ChannelRef:    channelRef("sbx_" + rand.Text()),
		Scenario:      chosen,
		Description:   r.Description,
		CallbackURL:   r.CallbackURL,
		ReturnURL:     r.ReturnURL,
		ExpiresAt:     r.ExpiresAt.UTC(),
		Status:        statusPending,
		Amount:        amount,
		QueriesToFail: scripts[chosen].failedQueries,
	}
	if o.script().takesHalf {
		o.Amount = amount.half()
	}
	return o, nil
}

// creation says how to answer a create call whose work is committed.
type creation struct {
	reply      orderView
	dropReply  bool
	callBefore *job[callback]
}

// create stores a new order and plays its scenario, or recognizes a repeated call.
func (p *Provider) create(o *order) (creation, error) {
	var result creation
	err := p.store.update(func(t *txn) error {
		o.readAt = t.now
		existing, err := t.order(o.No)
		switch {
		case errors.Is(err, errOrderNotFound):
			result, err = p.start(t, o)
		case err == nil:
			result, err = p.repeat(t, existing, o)
		}
		return err
	})
	return result, err
}

func (p *Provider) repeat(t *txn, existing, asked *order) (creation, error) {
	if existing.terms != asked.terms {
		return creation{}, errOrderNoReused
	}
	result := creation{reply: p.viewOf(existing)}
	if existing.CallbackURL == asked.CallbackURL {
		return result, nil
	}
	// A merchant that came back on another port should still get the callbacks it is owed.
	existing.CallbackURL = asked.CallbackURL
	return result, t.save(existing)
}

func (p *Provider) start(t *txn, o *order) (creation, error) {
	if o.Type == typeRefund {
		if err := reserveRefund(t, o); err != nil {
			return creation{}, err
		}
	}
	if o.Token != "" {
		if err := planCharge(t, o); err != nil {
			return creation{}, err
		}
	}
	s := o.script()
	// The reply says "pending" whatever the outcome, which the merchant must learn by callback or by query.
	pending := p.viewOf(o)
	result := creation{reply: pending, dropReply: s.dropsReply}
	if s.outcome == statusPending {
		return result, t.save(o)
	}
	if err := p.move(t, o, o.statusFor(s.outcome)); err != nil {
		return creation{}, err
	}

	var err error
	outcome := newCallback(p.viewOf(o))
	switch s.announcement {
	case announceOnce:
		_, err = p.callbacks.add(t, 0, outcome)
	case announceRepeatedly:
		outcome.Copies, outcome.Then = duplicateCopies, new(newCallback(pending))
		_, err = p.callbacks.add(t, 0, outcome)
	case announceBeforeReply:
		// The create call makes the first try. The queue steps in only if that call dies.
		result.callBefore = new(job[callback])
		*result.callBefore, err = p.callbacks.add(t, callbackTimeout+time.Second, outcome)
	case announceNever:
	}
	return result, err
}
