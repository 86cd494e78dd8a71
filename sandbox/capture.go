package sandbox

import (
	"net/http"
	"time"
)

const authorizationLife = 7 * 24 * time.Hour

// captureMode says when a payment that its buyer has agreed to takes the money. Left out, that is at once.
type captureMode string

const captureManual captureMode = "manual"

// statusFor returns the status that the buyer's choice leads to: a payment that waits for a capture is only authorized.
func (o *order) statusFor(outcome status) status {
	if outcome == statusSucceeded && (o.Capture == captureManual || o.script().needsCapture) {
		return statusAuthorized
	}
	return outcome
}

func (p *Provider) captureDeadline(payment *order) time.Time {
	if payment.script().lapsesSoon {
		return p.store.now().Add(p.cfg.Delay).UTC()
	}
	return p.store.now().Add(authorizationLife).UTC().Truncate(time.Second)
}

// lapseIfDue is applied to each order as it is read. A lapse moves no money and is told to nobody, so it needs no job.
func (o *order) lapseIfDue() {
	if o.Status == statusAuthorized && !o.readAt.Before(o.CaptureBefore) {
		o.Status, o.Lapsed = statusClosed, true
	}
}

// lapse lets an authorization go now. Doing so again changes nothing.
func (p *Provider) lapse(no orderNo) (*order, error) {
	return p.store.updateOrder(no, func(t *txn, o *order) error {
		switch {
		case o.Lapsed:
			return nil
		case o.Status != statusAuthorized:
			return wrongStatus(o.Status)
		}
		o.Status, o.Lapsed = statusClosed, true
		return t.save(o)
	})
}

// captureRequest is the body of a capture call, which may be left out.
type captureRequest struct {
	Amount *decimalText `json:"amount"`
}

func (r captureRequest) amountOf(payment *order) (minorUnits, error) {
	if r.Amount == nil {
		return payment.Amount, nil
	}
	amount, err := payment.Currency.parse(*r.Amount)
	if err == nil && amount > payment.Amount {
		return 0, captureExceedsAuthorization(payment.Currency.format(payment.Amount))
	}
	return amount, err
}

// serveCapture is the merchant's call. It leaves an order that is not authorized as it stands, so it can be repeated.
func (p *Provider) serveCapture(w http.ResponseWriter, r *http.Request) {
	request, err := readOptionalBody[captureRequest](r)
	if err != nil {
		p.refuse(w, err)
		return
	}
	dropsReply := false
	o, err := p.store.updateOrder(orderNoOf(r), func(t *txn, o *order) error {
		if o.Status != statusAuthorized {
			return nil
		}
		amount, err := request.amountOf(o)
		if err != nil {
			return err
		}
		switch s := o.script(); {
		case s.declinesCapture:
			return p.moveAndCallBack(t, o, statusFailed)
		case s.dropsCaptureReply:
			o.Amount, o.QueriesToFail, dropsReply = amount, lostQueries, true
			return p.move(t, o, statusSucceeded)
		case s.announcement == announceNever:
			o.Amount = amount
			return p.move(t, o, statusSucceeded)
		}
		o.Amount = amount
		return p.moveAndCallBack(t, o, statusSucceeded)
	})
	if err != nil {
		p.refuse(w, err)
		return
	}
	if dropsReply {
		dropConnection()
	}
	writeJSON(w, http.StatusOK, p.viewOf(o))
}

// captureByHand is a capture that somebody makes at the provider's dashboard, which no scenario disturbs.
func (p *Provider) captureByHand(no orderNo, request captureRequest) (*order, error) {
	return p.store.updateOrder(no, func(t *txn, o *order) error {
		amount, err := request.amountOf(o)
		switch {
		case o.Status == statusSucceeded && !o.CaptureBefore.IsZero() && amount == o.Amount:
			return nil
		case o.Status != statusAuthorized:
			return wrongStatus(o.Status)
		case err != nil:
			return err
		}
		o.Amount = amount
		return p.moveAndCallBack(t, o, statusSucceeded)
	})
}
