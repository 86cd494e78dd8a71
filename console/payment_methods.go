package console

import (
	"cmp"
	"strings"

	"github.com/payloom/payloom/internal/base/wire"
)

// savedMethod is a payment method with what staff call it.
type savedMethod struct{ wire.PaymentMethod }

// Name is how its owner would know it, as far as its channel has told.
func (m savedMethod) Name() string {
	name := cmp.Or(strings.ReplaceAll(m.Brand, "_", " "), "method")
	if m.Last4 != "" {
		name += " ending in " + m.Last4
	}
	return capital(name)
}

func (c *Console) paymentMethods(v *visit) (page, error) {
	found, err := browse(v, c.Methods.List, choiceFilter("status", "Status", "pending", "active", "removed"),
		choiceFilter("channel", "Channel", v.Channels()...), textFilter("owner", "Owner"))
	return page{template: "payment-methods", Title: "Saved methods", Data: methodList{found}}, err
}

type methodList struct{ List list[wire.PaymentMethod] }

// Named returns a row with its name.
func (methodList) Named(method wire.PaymentMethod) savedMethod { return savedMethod{method} }

func (c *Console) paymentMethod(v *visit) (page, error) {
	found, err := get(v, c.Methods.Get)
	method := savedMethod{found}
	return page{
		template: "payment-method", Title: method.Name(), Status: string(method.Status), Of: method.ID.String(),
		Data: method,
	}, err
}

func (c *Console) savePaymentMethod(v *visit) (outcome, error) {
	method, err := c.Methods.Create(v.ctx, v.Actor, v.once, wire.NewPaymentMethod{
		Owner: v.text("owner"), Channel: v.text("channel"), Method: v.text("method"), Currency: v.text("currency"),
		ReturnURL: v.text("return_url"), Description: v.text("description"),
	})
	return outcome{next: href(method.ID.String())}, err // Its page says how it stands.
}

func (c *Console) removePaymentMethod(v *visit) (outcome, error) {
	_, err := act(v, c.Methods.Remove, v.reason())
	return outcome{notice: "The method is removed. Nothing more is charged to it."}, err
}
