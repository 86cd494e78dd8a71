package stripe

import (
	"cmp"
	"strings"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// CheckImportedPayment implements [channels.PaymentImporter].
func (*channel) CheckImportedPayment(payment channels.Order) error {
	if !strings.HasPrefix(payment.ChannelRef, "pi_") {
		return problem.Invalid("channel_ref", "must be the ID of the payment's PaymentIntent, which begins with pi_")
	}
	return nil
}

// CheckImportedMethod implements [channels.MethodImporter].
func (*channel) CheckImportedMethod(saved provider.SavedMethod) error {
	if !strings.HasPrefix(saved.Token, "pm_") && !strings.HasPrefix(saved.Token, "card_") {
		return problem.Invalid("token", "must be the ID of a card at Stripe, which begins with pm_ or card_")
	}
	if !strings.HasPrefix(saved.Customer, "cus_") {
		return problem.Invalid("customer", "must be the ID of the card's customer at Stripe, which begins with cus_")
	}
	return nil
}

// paymentName returns our number for a payment, or else its PaymentIntent's ID, by which it may have been imported.
func paymentName(metadata map[string]string, intent *sdk.PaymentIntent) id.OrderNo {
	return cmp.Or(orderIn(metadata, sm.Payment), id.OrderNo(cmp.Or(intent, &sdk.PaymentIntent{}).ID))
}

// newsOf begins the callback about a payment's dispute or outside refund.
func newsOf(intent *sdk.PaymentIntent) channels.Callback {
	number := paymentName(intent.Metadata, intent)
	return channels.Callback{OrderNo: number, OnlyIfImported: number.Order() == ""}
}

// isOfUnknownImport reports whether Stripe refuses a refund because the import gave a PaymentIntent that it lacks.
// Then no list of that payment's refunds can be had either.
func (r *refusal) isOfUnknownImport(order channels.Order) bool {
	return order.Payment != nil && order.Payment.Imported && r.code == sdk.ErrorCodeResourceMissing
}

// takenAt returns when a dispute first took money. That is later than its opening if it began as an inquiry.
func takenAt(dispute *sdk.Dispute) (first time.Time) {
	for _, transaction := range dispute.BalanceTransactions {
		if at := timeOf(transaction.Created); transaction.Amount < 0 && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

func timeOf(unixSeconds int64) time.Time {
	if unixSeconds == 0 {
		return time.Time{}
	}
	return time.Unix(unixSeconds, 0).UTC()
}
