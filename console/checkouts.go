package console

import (
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

func (c *Console) checkouts(v *visit) (page, error) {
	found, err := browse(v, c.Cashier.List, choiceFilter("status", "Status", "open", "complete", "expired"),
		textFilter("reference", "Reference"), fromFilter, toFilter)
	return page{template: "checkouts", Title: "Checkouts", Data: found}, err
}

func (c *Console) checkout(v *visit) (page, error) {
	checkout, err := get(v, c.Cashier.Get)
	if err != nil {
		return page{}, err
	}
	payments := make([]wire.Order, len(checkout.Attempts))
	for n, attempt := range checkout.Attempts {
		if payments[n], err = c.Orders.GetAny(v.ctx, v.Actor, attempt); err != nil {
			return page{}, err
		}
	}
	return page{
		template: "checkout", Title: "Checkout of " + amount(checkout.Amount, checkout.Currency),
		Status: string(checkout.Status), Of: checkout.ID.String(),
		Data: struct {
			wire.Checkout
			Payments []wire.Order
		}{checkout, payments},
	}, nil
}

func (c *Console) expireCheckout(v *visit) (outcome, error) {
	_, err := c.Cashier.Expire(v.ctx, v.Actor, v.once, id.Checkout(v.subject()), v.reason())
	return outcome{notice: "The checkout has expired."}, err
}
