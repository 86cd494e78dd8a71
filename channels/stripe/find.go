package stripe

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	// Stripe has no field for a merchant's order number, so it travels in metadata.
	orderKey  = "payloom_order_no"
	kindKey   = "payloom_kind"
	methodKey = "payloom_method"
	// These two are "true" on a payment that is captured on request, and on one that saves its card.
	manualKey = "payloom_manual_capture"
	saveKey   = "payloom_save_method"
	// The saved method that a setup is for.
	setupKey = "payloom_payment_method"

	maxLookupPages = 50
	// How soon after its order a payment is usually made at Stripe.
	usualDelay = time.Minute
	// With clocks further apart than this, no callback is accepted either.
	maxClockSkew = sdk.WebhookDefaultTolerance
)

func metadataOf(order channels.Order) map[string]string {
	metadata := map[string]string{orderKey: string(order.OrderNo), kindKey: string(order.Kind)}
	if order.Kind == sm.Payment {
		metadata[methodKey] = methodOf(order)
	}
	if order.ManualCapture {
		metadata[manualKey] = "true"
	}
	if order.SaveMethod {
		metadata[saveKey] = "true"
	}
	return metadata
}

// orderIn returns the order number in an object's metadata, or none if the object is not ours.
// Other software may copy a payment's metadata to a refund or a transfer of its own, which the kind gives away.
func orderIn(metadata map[string]string, kind sm.Kind) id.OrderNo {
	if number := id.OrderNo(metadata[orderKey]); number.Order() != "" && metadata[kindKey] == string(kind) {
		return number
	}
	return ""
}

// find returns the ID of Stripe's object for an order, or none once every list that could have it has been
// read to its end. Stripe's search is of no use here, as it lags by up to an hour.
func (c *channel) find(ctx context.Context, order channels.Order) (string, error) {
	wanted := label{orderKey, string(order.OrderNo)}
	switch {
	case order.ChannelRef != "":
		return order.ChannelRef, nil
	case order.Kind == sm.Payout:
		return c.findIn(ctx, wanted, transfersPath, url.Values{"transfer_group": {string(order.OrderNo)}})
	case order.Kind == sm.Refund:
		intent, err := c.paidIntent(ctx, *order.Payment)
		if err != nil {
			return "", err
		}
		return c.findIn(ctx, wanted, refundsPath, url.Values{"payment_intent": {intent}})
	case methodOf(order) != methodCheckout:
		return c.findIn(ctx, wanted, intentsPath, periodsSince(order.CreatedAt)...)
	}
	return c.findIn(ctx, wanted, sessionsPath, periodsSince(order.CreatedAt)...)
}

// periodsSince puts the order's own minutes first. Lists begin with the newest, so
// on a busy account one list of everything since would have the order on its last page.
func periodsSince(created time.Time) []url.Values {
	from, until := seconds(created.Add(-maxClockSkew)), seconds(created.Add(usualDelay))
	return []url.Values{{"created[gte]": from, "created[lt]": until}, {"created[gte]": until}}
}

// label is an entry in an object's metadata.
type label struct{ key, value string }

func (c *channel) findIn(ctx context.Context, wanted label, path string, filters ...url.Values) (string, error) {
	type labelled struct {
		ID       string
		Metadata map[string]string
	}
	for _, filter := range filters {
		for object, err := range list[labelled](ctx, c, path, filter, maxLookupPages) {
			if err != nil {
				return "", err
			}
			if object.Metadata[wanted.key] == wanted.value {
				return object.ID, nil
			}
		}
	}
	return "", nil
}

// paidIntent returns the ID of the PaymentIntent that took a payment.
func (c *channel) paidIntent(ctx context.Context, payment channels.Order) (string, error) {
	if strings.HasPrefix(payment.ChannelRef, "pi_") {
		return payment.ChannelRef, nil
	}
	outcome, err := c.Query(ctx, payment)
	if err == nil && outcome.State != provider.Succeeded {
		err = fmt.Errorf("the refund's payment is %s at Stripe", outcome.State)
	}
	return outcome.ChannelRef, err
}

// fetchIntent fetches the payment that a dispute or a refund names, as neither inherits its metadata.
// A charge that was made with no PaymentIntent is not ours, and gets an empty one.
func (c *channel) fetchIntent(ctx context.Context, named *sdk.PaymentIntent) (*sdk.PaymentIntent, error) {
	if named == nil {
		return &sdk.PaymentIntent{}, nil
	}
	intent, err := c.api.V1PaymentIntents.Retrieve(ctx, named.ID, nil)
	if err == nil && intent.ID != named.ID {
		err = fmt.Errorf("the answer is not the payment %.64s", named.ID)
	}
	return intent, err
}
