package sandbox

import (
	"crypto/rand"
	"errors"
	"net/http"
)

// token stands for a saved method. It travels only in bodies, as addresses end up in logs.
type token string

const (
	maxTokenBytes = 64
	cardLifeYears = 3
)

// savedMethod is the pretend card that a setup or a payment has saved.
type savedMethod struct {
	Token    token  `json:"token"`
	Brand    string `json:"brand"`
	Last4    string `json:"last4"`
	ExpMonth int    `json:"exp_month"`
	ExpYear  int    `json:"exp_year"`
	Removed  bool   `json:"removed,omitempty"`
}

// saveMethod gives the order its token, if it is to have one and has none yet. The caller saves the order.
func (p *Provider) saveMethod(t *txn, o *order) error {
	if o.Saved != nil || (!o.SaveMethod && o.Type != typeSetup) {
		return nil
	}
	o.Saved = &savedMethod{
		Token: token("sbxtok_" + rand.Text()), Brand: "visa", Last4: "4242",
		ExpMonth: 12, ExpYear: p.cfg.Now().Year() + cardLifeYears,
	}
	return put(t, tokensBucket, []byte(o.Saved.Token), o.No)
}

// saverOf returns the setup or the payment that saved the token.
func (t *txn) saverOf(saved token) (*order, error) {
	value := t.bucket(tokensBucket).Get([]byte(saved))
	if value == nil {
		return nil, errOrderNotFound
	}
	no, err := decode[orderNo](value)
	if err != nil {
		return nil, err
	}
	return t.order(no)
}

// planCharge chooses the scenario of a new payment that charges a saved method, for which no buyer is waited.
func planCharge(t *txn, payment *order) error {
	saver, err := t.saverOf(payment.Token)
	switch {
	case errors.Is(err, errOrderNotFound), err == nil && saver.Saved.Removed:
		payment.Scenario, payment.FailureCode, payment.QueriesToFail = scenarioHardDecline, failureMethodRemoved, 0
	case err != nil:
		return err
	case payment.Scenario == scenarioManual && saver.script().declinesCharges:
		payment.Scenario = scenarioDecline
	case payment.Scenario == scenarioManual:
		payment.Scenario = scenarioSucceed
	}
	return nil
}

// methodRequest names a saved method by its token, or else by its setup's number.
type methodRequest struct {
	Token   token   `json:"token"`
	SetupNo orderNo `json:"setup_no"`
}

func (r methodRequest) find(t *txn) (*order, error) {
	if r.Token != "" {
		return t.saverOf(r.Token)
	}
	setup, err := t.order(r.SetupNo)
	if err == nil && setup.Type != typeSetup {
		return nil, errOrderNotFound
	}
	return setup, err
}

// serveMethod serves an operation on the method that the body names, and answers with the order that saves it.
func (p *Provider) serveMethod(operation func(orderNo) (*order, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request, err := readBody[methodRequest](r.Body)
		var saver *order
		if err == nil {
			err = p.store.view(func(t *txn) (err error) {
				saver, err = request.find(t)
				return err
			})
		}
		if err != nil {
			p.refuse(w, err)
			return
		}
		p.serveOrder(func(orderNo) (*order, error) { return operation(saver.No) })(w, r)
	}
}

// removeMethod ends a setup that waits, or deletes the token. Removing again changes nothing.
func (p *Provider) removeMethod(no orderNo) (*order, error) {
	return p.store.updateOrder(no, func(t *txn, o *order) error {
		switch {
		case o.Status == statusPending:
			return p.move(t, o, statusClosed)
		case o.Saved == nil || o.Saved.Removed:
			return nil
		}
		o.Saved.Removed = true
		return t.save(o)
	})
}

// revoke plays a buyer who withdraws, at the bank, the method that the order saved.
func (p *Provider) revoke(no orderNo) (*order, error) {
	return p.store.updateOrder(no, func(t *txn, o *order) error {
		switch {
		case o.Saved == nil:
			return invalidState("the order has saved no method")
		case o.Saved.Removed:
			return nil
		}
		o.Saved.Removed = true
		if err := t.save(o); err != nil {
			return err
		}
		news := newCallback(p.viewOf(o))
		news.Event.Topic = topicSavedMethod
		_, err := p.callbacks.add(t, 0, news)
		return err
	})
}
