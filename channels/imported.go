package channels

import (
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/payments/provider"
)

// PaymentImporter is a channel that can refund a payment which other software made there, before the move to Payloom.
type PaymentImporter interface {
	// CheckImportedPayment says, with no call, why the channel could not find the payment by the names that it has.
	CheckImportedPayment(payment Order) error
}

// MethodImporter is a [MethodSaver] that can charge a token which other software was given.
type MethodImporter interface {
	// CheckImportedMethod says, with no call, why the channel could not charge it. It never quotes the token.
	CheckImportedMethod(saved provider.SavedMethod) error
}

// NeedOrderNo is [PaymentImporter.CheckImportedPayment] for a provider that refunds by the merchant's number.
func NeedOrderNo(payment Order, providerName string) error {
	if payment.OrderNo.Order() != "" { // It came with none, and so has one of ours.
		return problem.Invalid("order_no", "is required, because %s refunds a payment by its out_trade_no", providerName)
	}
	return nil
}

func (c *Configured) checkImportedPayment(payment Order) error {
	importer, imports := c.Channel.(PaymentImporter)
	if !imports {
		return problem.Invalid("channel", "the channel %q cannot refund a payment that Payloom did not make", c.Name)
	}
	return importer.CheckImportedPayment(payment)
}

func (c *Configured) checkImportedMethod(saved provider.SavedMethod) error {
	importer, imports := c.Channel.(MethodImporter)
	if !imports {
		return problem.Invalid("channel", "the channel %q cannot charge a method that Payloom did not save", c.Name)
	}
	return importer.CheckImportedMethod(saved)
}
