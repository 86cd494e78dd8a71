package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"regexp"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/payments/provider"
)

// A real provider has the payments and the tokens that a merchant imports. The sandbox has no past, so it is told of
// each before it is asked about it.

const nameRule = "must be 1 to 64 letters, digits, _ or -, and start with a letter or digit"

var nameShape = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// CheckImportedPayment implements [channels.PaymentImporter].
func (*channel) CheckImportedPayment(payment channels.Order) error {
	if !nameShape.MatchString(string(payment.OrderNo)) {
		return problem.Invalid("order_no", nameRule)
	}
	return nil
}

// CheckImportedMethod implements [channels.MethodImporter].
func (*channel) CheckImportedMethod(saved provider.SavedMethod) error {
	if !nameShape.MatchString(saved.Token) {
		return problem.Invalid("token", nameRule)
	}
	return nil
}

type pastPayment struct {
	OrderNo     id.OrderNo     `json:"order_no"`
	ChannelRef  string         `json:"channel_ref"`
	Amount      string         `json:"amount"`
	Currency    money.Currency `json:"currency"`
	CallbackURL string         `json:"callback_url"`
}

type pastMethod struct {
	Method      theirMethod `json:"saved_method"`
	CallbackURL string      `json:"callback_url"`
}

func (pastPayment) isRequest() {}
func (pastMethod) isRequest()  {}

// tellOfImports tells the sandbox of the imported payment or token that an order is, refunds or charges.
func (c *channel) tellOfImports(ctx context.Context, order channels.Order) error {
	payment := order
	if order.Payment != nil {
		payment = *order.Payment
	}
	if !payment.Imported {
		return c.tellOfMethod(ctx, order.Saved)
	}
	return c.tell(ctx, "/merchant/past/payments", pastPayment{
		OrderNo: payment.OrderNo, ChannelRef: payment.ChannelRef, Amount: payment.Amount.Decimal(),
		Currency: payment.Amount.Currency, CallbackURL: c.callbackURL,
	})
}

func (c *channel) tellOfMethod(ctx context.Context, saved *provider.SavedMethod) error {
	if saved == nil || !saved.Imported {
		return nil
	}
	return c.tell(ctx, "/merchant/past/methods", pastMethod{
		Method: theirMethod{
			Token: saved.Token, Brand: saved.Brand, Last4: saved.Last4,
			ExpMonth: saved.ExpMonth, ExpYear: saved.ExpYear,
		},
		CallbackURL: c.callbackURL,
	})
}

func (c *channel) tell(ctx context.Context, path string, past request) error {
	if _, err := c.ask(ctx, http.MethodPost, path, past); err != nil {
		return fmt.Errorf("%w: the sandbox could not be told of what was imported: %w", provider.ErrNotSent, err)
	}
	return nil
}
