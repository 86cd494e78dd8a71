package stripe

import (
	"cmp"
	"net/mail"
	"regexp"
	"time"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/problem"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	methodCheckout = "checkout"
	methodIntent   = "payment_intent"
	methodTransfer = "transfer"

	successOption = "success_url"
	cancelOption  = "cancel_url"
	emailOption   = "customer_email"
	accountField  = "account"

	// In Stripe's units. The least that it takes in other currencies depends on the account and the day's rates.
	// Cards take the most. Stripe itself holds other methods to less.
	maxCharge    = 999_999_999_999
	minUSDCharge = 50

	sessionLife = 24 * time.Hour
)

var connectedAccount = regexp.MustCompile(`^acct_[0-9A-Za-z]{1,250}$`)

func methodOf(payment channels.Order) string { return cmp.Or(payment.Method, methodCheckout) }

// DefaultMethod implements [channels.MethodDefaulter].
func (*channel) DefaultMethod() string { return methodCheckout }

func (c *channel) Check(order channels.Order) error {
	if _, err := extraDecimals(order.Amount.Currency); err != nil {
		return problem.Invalid("currency", "%v", err)
	}
	units, err := theirAmount(order.Amount)
	if err != nil {
		return problem.Invalid("amount", "%v", err)
	}
	switch order.Kind {
	case sm.Payment:
		return c.checkPayment(order, units)
	case sm.Refund:
		return channels.Fields{}.CheckOptions(order)
	case sm.Payout:
		return checkPayout(order)
	default:
		return problem.Invalid("channel", "Stripe cannot carry a %s", order.Kind)
	}
}

func (c *channel) checkPayment(order channels.Order, units int64) error {
	switch {
	case units > maxCharge:
		return problem.Invalid("amount",
			"is more than Stripe takes in one payment, which is twelve digits in its units")
	case order.Amount.Currency == "USD" && units < minUSDCharge:
		return problem.Invalid("amount", "is less than Stripe takes, which is %s",
			order.Amount.Currency.Of(minUSDCharge))
	case methodOf(order) == methodCheckout:
		return c.checkCheckout(order)
	case methodOf(order) == methodIntent:
		return channels.Fields{}.CheckOptions(order)
	}
	return problem.Invalid("method", "must be %s or %s", methodCheckout, methodIntent)
}

func (c *channel) checkCheckout(order channels.Order) error {
	if err := (channels.Fields{Optional: []string{successOption, cancelOption, emailOption}}).CheckOptions(
		order,
	); err != nil {
		return err
	}
	for _, option := range []string{successOption, cancelOption} {
		if address := order.Options[option]; address != "" && !channels.IsWebURL(address) {
			return problem.Invalid("channel_options."+option, "is not an http or https URL")
		}
	}
	switch email := order.Options[emailOption]; {
	case email != "" && !isEmail(email):
		return problem.Invalid("channel_options."+emailOption, "is not a plain email address")
	case order.Options[successOption] == "" && c.SuccessURL == "":
		return problem.Invalid("channel_options."+successOption, "is required, as the channel's settings have none")
	case order.ExpiresAt != nil && time.Until(*order.ExpiresAt) > sessionLife:
		return problem.Invalid("expires_in", "must be at most 24 hours, which is as long as a Checkout page lasts")
	}
	return nil
}

func checkPayout(order channels.Order) error {
	if order.Method != "" && order.Method != methodTransfer {
		return problem.Invalid("method", "must be %s", methodTransfer)
	}
	fields := channels.Fields{Required: []string{accountField}}
	if err := cmp.Or(channels.Fields{}.CheckOptions(order), fields.CheckDestination(order)); err != nil {
		return err
	}
	if !connectedAccount.MatchString(order.Destination[accountField]) {
		return problem.Invalid("destination."+accountField,
			"must be the ID of a connected account, which starts with acct_")
	}
	return nil
}

func isEmail(text string) bool {
	parsed, err := mail.ParseAddress(text)
	return err == nil && parsed.Address == text
}
