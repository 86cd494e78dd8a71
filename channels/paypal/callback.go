package paypal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"path"
	"strings"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// event has only what names the object that has changed. All else is read from the API.
type event struct {
	ID       string `json:"id"`
	Type     string `json:"event_type"`
	Resource struct {
		ID        string `json:"id"`
		DisputeID string `json:"dispute_id"`
		BatchID   string `json:"payout_batch_id"`
		Batch     struct {
			ID string `json:"payout_batch_id"`
		} `json:"batch_header"`
		Metadata struct {
			OrderID string `json:"order_id"`
		} `json:"metadata"`
	} `json:"resource"`
}

func (c *channel) ReadCallback(ctx context.Context, header http.Header, body []byte) (channels.Callback, error) {
	if err := c.verify(ctx, header, body); err != nil {
		return channels.Callback{}, err
	}
	var e event
	if err := json.Unmarshal(body, &e); err != nil || e.ID == "" || e.Type == "" {
		return channels.Callback{}, errors.New("the body is not an event")
	}
	callback, err := c.readEvent(ctx, e)
	if err != nil {
		return channels.Callback{}, err
	}
	callback.EventID = e.ID
	return callback, nil
}

func (c *channel) readEvent(ctx context.Context, e event) (channels.Callback, error) {
	about := func(subject string) bool { return strings.HasPrefix(e.Type, subject) }
	switch resource := e.Resource; {
	case about("CHECKOUT.ORDER."):
		return c.newsOfOrder(ctx, resource.ID, false)
	case about("PAYMENT.AUTHORIZATION."):
		return c.newsOfPart(ctx, authorizationsPath, resource.ID, false)
	case about("PAYMENT.CAPTURE.REFUNDED"), about("PAYMENT.CAPTURE.REVERSED"), about("PAYMENT.REFUND."):
		return c.newsOfRefund(ctx, resource.ID)
	case about("PAYMENT.CAPTURE."):
		return c.newsOfPart(ctx, capturesPath, resource.ID, false)
	case about("PAYMENT.PAYOUTS"):
		return c.newsOfPayout(ctx, cmp.Or(resource.BatchID, resource.Batch.ID))
	case about("CUSTOMER.DISPUTE."):
		return c.newsOfDispute(ctx, resource.DisputeID)
	case about("VAULT.PAYMENT-TOKEN.CREATED") && resource.Metadata.OrderID != "":
		return c.newsOfOrder(ctx, resource.Metadata.OrderID, false)
	case about("VAULT.PAYMENT-TOKEN.") && resource.ID != "":
		return channels.Callback{Method: &provider.MethodHint{Token: resource.ID}}, nil
	}
	return channels.Callback{}, channels.ErrIrrelevant
}

func (c *channel) newsOfOrder(ctx context.Context, ref string, withClaims bool) (news channels.Callback, err error) {
	order, err := c.readOrder(ctx, ref)
	if isNotFound(err) {
		return news, channels.ErrIrrelevant
	} else if err != nil {
		return news, err
	}
	if news.OrderNo = order.Units[0].number(sm.Payment); news.OrderNo == "" {
		return news, channels.ErrIrrelevant
	}
	news.Outcome, err = c.advance(ctx, order, withClaims)
	return news, err
}

// newsOfPart tells of the payment that an authorization or a capture is part of.
func (c *channel) newsOfPart(ctx context.Context, collection, ref string, withClaims bool) (channels.Callback, error) {
	part, err := fetch[transaction](ctx, c, collection, ref)
	if err != nil {
		return channels.Callback{}, err
	}
	if part.Supplement.Related.OrderID == "" {
		return channels.Callback{}, channels.ErrIrrelevant
	}
	return c.newsOfOrder(ctx, part.Supplement.Related.OrderID, withClaims)
}

// newsOfRefund reports a refund that is not ours under its payment, since it has no order yet.
func (c *channel) newsOfRefund(ctx context.Context, ref string) (news channels.Callback, err error) {
	refund, err := fetch[transaction](ctx, c, refundsPath, ref)
	if err != nil {
		return news, err
	}
	capture := linkTo(refund.Links, "up")
	if capture == "" {
		return news, channels.ErrIrrelevant
	}
	number := refund.number(sm.Refund)
	// The payment is read for our own refund too, which shows that it is this account that has made it.
	if news, err = c.newsOfCapture(ctx, path.Base(capture), number == ""); err != nil || number == "" {
		return news, err
	}
	outcome, err := refundOutcome(refund)
	return channels.Callback{OrderNo: number, Outcome: outcome}, err
}

func (c *channel) newsOfPayout(ctx context.Context, ref string) (news channels.Callback, err error) {
	made, err := fetch[batch](ctx, c, payoutsPath, ref)
	if err != nil {
		return news, err
	}
	if news.OrderNo = (labels{CustomID: made.Header.Sender.BatchID}).number(sm.Payout); news.OrderNo == "" {
		return news, channels.ErrIrrelevant
	}
	news.Outcome, err = made.outcome()
	return news, err
}

func (c *channel) newsOfDispute(ctx context.Context, ref string) (channels.Callback, error) {
	found, err := c.readDispute(ctx, ref)
	if err != nil {
		return channels.Callback{}, err
	}
	news, err := c.newsOfCapture(ctx, found.Disputed[0].CaptureID, true)
	if isNotFound(err) { // What is disputed is no capture.
		return news, channels.ErrIrrelevant
	} else if err != nil {
		return news, err
	}
	for _, report := range news.Outcome.Disputes {
		if report.ChannelRef == ref {
			return news, nil
		}
	}
	return channels.Callback{}, errors.New("PayPal does not list the dispute with its payment yet")
}

func (*channel) Acknowledgement() channels.Reply {
	return channels.Reply{Status: http.StatusOK, ContentType: "text/plain", Body: []byte("ok")}
}
