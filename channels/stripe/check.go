package stripe

import (
	"cmp"
	"net/mail"
	"regexp"
	"slices"
	"time"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	methodCheckout = "checkout"
	methodIntent   = "payment_intent"
	methodSetup    = "setup_intent"
	methodTransfer = "transfer"
	// No request names this one: it is how a saved method is charged.
	methodSaved = "saved"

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

func methodOf(payment channels.Order) string {
	if payment.Saved != nil {
		return methodSaved
	}
	return cmp.Or(payment.Method, methodCheckout)
}

// DefaultMethod implements [channels.MethodDefaulter].
func (*channel) DefaultMethod() string { return methodCheckout }

func (c *channel) Check(order channels.Order) error {
	if _, err := extraDecimals(order.Amount.Currency); err != nil {
		return problem.Invalid("currency", "%v", err)
	}
	if _, err := theirAmount(order.Amount); err != nil {
		return problem.Invalid("amount", "%v", err)
	}
	switch order.Kind {
	case sm.Payment:
		return c.checkPayment(order)
	case sm.Refund:
		return channels.Fields{}.CheckOptions(order)
	case sm.Payout:
		return checkPayout(order)
	default:
		return problem.Invalid("channel", "Stripe cannot carry a %s", order.Kind)
	}
}

func (c *channel) checkPayment(order channels.Order) error {
	if err := checkCharge(order.Amount); err != nil {
		return err
	}
	if order.Capture.Minor > 0 {
		return checkCharge(order.Capture) // The rest was checked before it was authorized.
	}
	switch {
	case order.Saved != nil && slices.Contains([]string{"", methodCheckout, methodIntent, methodSetup}, order.Method):
		return channels.Fields{}.CheckOptions(order) // However a card was saved, it is charged in one way.
	case order.Method == methodIntent:
		return channels.Fields{}.CheckOptions(order)
	case methodOf(order) != methodCheckout:
		return problem.Invalid("method", "must be %s or %s", methodCheckout, methodIntent)
	case order.ExpiresAt != nil && time.Until(*order.ExpiresAt) > sessionLife:
		return problem.Invalid("expires_in", "must be at most 24 hours, which is as long as a Checkout page lasts")
	}
	return c.checkPage(order.Options, order.ReturnURL)
}

func checkCharge(amount money.Money) error {
	switch units, err := theirAmount(amount); {
	case err != nil:
		return problem.Invalid("amount", "%v", err)
	case units > maxCharge:
		return problem.Invalid("amount",
			"is more than Stripe takes in one payment, which is twelve digits in its units")
	case amount.Currency == "USD" && units < minUSDCharge:
		return problem.Invalid("amount", "is less than Stripe takes, which is %s", amount.Currency.Of(minUSDCharge))
	}
	return nil
}

// checkPage checks the options of a Checkout page, whether it takes a payment or only saves a card.
func (c *channel) checkPage(options wire.Pairs, returnURL string) error {
	fields := channels.Fields{Optional: []string{successOption, cancelOption, emailOption}}
	if err := fields.CheckOptions(channels.Order{Options: options}); err != nil {
		return err
	}
	for _, option := range []string{successOption, cancelOption} {
		if address := options[option]; address != "" && !channels.IsWebURL(address) {
			return problem.Invalid("channel_options."+option, "is not an http or https URL")
		}
	}
	switch email := options[emailOption]; {
	case email != "" && !isEmail(email):
		return problem.Invalid("channel_options."+emailOption, "is not a plain email address")
	case cmp.Or(options[successOption], returnURL, c.SuccessURL) == "":
		return problem.Invalid("channel_options."+successOption,
			"is required, as there is no return_url and the channel's settings have none")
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
