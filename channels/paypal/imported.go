package paypal

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/payments/provider"
)

// An imported payment goes by the ID of its capture, which is the transaction ID of PayPal's reports. Those do not have
// the order's ID, and a payment that was made through an older API has no order.

var idShape = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// CheckImportedPayment implements [channels.PaymentImporter].
func (*channel) CheckImportedPayment(payment channels.Order) error {
	if !idShape.MatchString(payment.ChannelRef) {
		return problem.Invalid("channel_ref", "must be the payment's transaction ID at PayPal, of letters and digits")
	}
	return nil
}

// CheckImportedMethod implements [channels.MethodImporter].
func (*channel) CheckImportedMethod(saved provider.SavedMethod) error {
	if !idShape.MatchString(saved.Token) {
		return problem.Invalid("token", "must be the ID of a payment token in PayPal's vault, of letters and digits")
	}
	return nil
}

// orderOf reads a payment that has a reference.
func (c *channel) orderOf(ctx context.Context, payment channels.Order) (checkoutOrder, error) {
	if !payment.Imported {
		return c.readOrder(ctx, payment.ChannelRef)
	}
	return c.readCaptureAsOrder(ctx, payment.ChannelRef)
}

// readCaptureAsOrder returns an order that has that capture alone, under the capture's ID.
// Only a real order lists refunds, so a capture that has none shows no refunds.
func (c *channel) readCaptureAsOrder(ctx context.Context, ref string) (alone checkoutOrder, err error) {
	capture, err := fetch[transaction](ctx, c, capturesPath, ref)
	if err != nil {
		return alone, err
	}
	if payee := capture.Payee.MerchantID; payee != "" && payee != c.MerchantID {
		return alone, errForeign
	}
	alone.ID, alone.Units[0].Payments.Captures = capture.ID, []transaction{capture}
	if capture.Supplement.Related.OrderID == "" {
		return alone, nil
	}
	order, err := c.readOrder(ctx, capture.Supplement.Related.OrderID)
	if isNotFound(err) {
		return alone, nil
	}
	alone.Units[0].Payments.Refunds = slices.DeleteFunc(order.Units[0].Payments.Refunds, func(refund transaction) bool {
		of := linkTo(refund.Links, "up")
		return of != "" && path.Base(of) != capture.ID
	})
	return alone, err
}

// newsOfCapture tells of a refunded or disputed capture's payment, which may have been imported if it is not ours.
func (c *channel) newsOfCapture(ctx context.Context, ref string, withClaims bool) (channels.Callback, error) {
	news, err := c.newsOfPart(ctx, capturesPath, ref, withClaims)
	if !errors.Is(err, channels.ErrIrrelevant) {
		return news, err
	}
	order, err := c.readCaptureAsOrder(ctx, ref)
	if err != nil {
		return channels.Callback{}, err
	}
	outcome, err := c.outcomeWithClaims(ctx, order, withClaims)
	return channels.Callback{OrderNo: id.OrderNo(ref), OnlyIfImported: true, Outcome: outcome}, err
}
