package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
)

// A merchant that moves from other software brings payments and saved methods which a real provider would have already.
// The sandbox takes the merchant's word for them. They moved no money here, so they have no statement line.

const maxChannelRefBytes = 1024

type pastPaymentRequest struct {
	OrderNo     orderNo      `json:"order_no"`
	ChannelRef  channelRef   `json:"channel_ref"`
	Amount      decimalText  `json:"amount"`
	Currency    currencyCode `json:"currency"`
	CallbackURL string       `json:"callback_url"`
}

type pastMethodRequest struct {
	Method      savedMethod `json:"saved_method"`
	CallbackURL string      `json:"callback_url"`
}

func (p *Provider) servePastPayment(w http.ResponseWriter, r *http.Request) {
	p.serveOrder(func(orderNo) (*order, error) {
		request, err := readBody[pastPaymentRequest](r.Body)
		if err != nil {
			return nil, err
		}
		return p.adoptPayment(request)
	})(w, r)
}

func (p *Provider) servePastMethod(w http.ResponseWriter, r *http.Request) {
	p.serveOrder(func(orderNo) (*order, error) {
		request, err := readBody[pastMethodRequest](r.Body)
		if err != nil {
			return nil, err
		}
		return p.adoptMethod(request)
	})(w, r)
}

// adoptPayment stores a payment as one that has succeeded, unless its number is known.
func (p *Provider) adoptPayment(r pastPaymentRequest) (payment *order, err error) {
	asked := createRequest{
		Type: typePayment, OrderNo: r.OrderNo, Amount: r.Amount, Currency: r.Currency, CallbackURL: r.CallbackURL,
	}
	past, err := asked.newOrder()
	if err != nil {
		return nil, err
	}
	if r.ChannelRef == "" || len(r.ChannelRef) > maxChannelRefBytes {
		return nil, invalidRequest(fmt.Sprintf("channel_ref must be 1 to %d bytes", maxChannelRefBytes))
	}
	past.Status, past.ChannelRef = statusSucceeded, r.ChannelRef
	err = p.store.update(func(t *txn) (err error) {
		if payment, err = t.order(past.No); errors.Is(err, errOrderNotFound) {
			payment = past
		} else if err != nil {
			return err
		}
		if payment.Type != typePayment {
			return errOrderNoReused
		}
		payment.CallbackURL = r.CallbackURL
		return t.save(payment)
	})
	return payment, err
}

// adoptMethod stores a setup that has saved the method, unless its token is known. A removed one stays removed.
func (p *Provider) adoptMethod(r pastMethodRequest) (setup *order, err error) {
	asked := createRequest{Type: typeSetup, OrderNo: orderNo("past_" + rand.Text()), CallbackURL: r.CallbackURL}
	past, err := asked.newOrder()
	if err != nil {
		return nil, err
	}
	if r.Method.Token == "" || len(r.Method.Token) > maxTokenBytes {
		return nil, invalidRequest(fmt.Sprintf("saved_method.token must be 1 to %d bytes", maxTokenBytes))
	}
	past.Status, past.Saved = statusSucceeded, &r.Method
	err = p.store.update(func(t *txn) (err error) {
		if setup, err = t.saverOf(r.Method.Token); !errors.Is(err, errOrderNotFound) {
			return err
		}
		setup = past
		return errors.Join(put(t, tokensBucket, []byte(r.Method.Token), setup.No), t.save(setup))
	})
	return setup, err
}
