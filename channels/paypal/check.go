package paypal

import (
	"cmp"
	"net/mail"
	"slices"
	"strings"
	"unicode"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	methodPayPal = "paypal"

	emailField   = "email"
	accountField = "paypal_id"

	maxEmail       = 127
	maxDescription = 127
)

// DefaultMethod implements [channels.MethodDefaulter].
func (*channel) DefaultMethod() string { return methodPayPal }

// Offers implements [channels.Offerer].
func (*channel) Offers() []provider.Offer {
	return []provider.Offer{{Method: methodPayPal, Brand: provider.PayPal}}
}

func (c *channel) Check(order channels.Order) error {
	if !slices.Contains(currencies, order.Amount.Currency) {
		return problem.Invalid("currency", "PayPal does not take %s", order.Amount.Currency)
	}
	if _, err := theirAmount(order.Amount); err != nil {
		return problem.Invalid("amount", "%v", err)
	}
	if _, err := theirAmount(order.Amount.Currency.Of(order.Capture.Minor)); err != nil {
		return problem.Invalid("amount", "%v", err)
	}
	if err := cmp.Or(checkMethod(order.Method), channels.Fields{}.CheckOptions(order)); err != nil {
		return err
	}
	switch order.Kind {
	case sm.Payment:
		if order.Saved != nil {
			return nil
		}
		return c.checkReturnURL(order.ReturnURL)
	case sm.Refund:
		return nil
	case sm.Payout:
		return checkPayee(order)
	default:
		return problem.Invalid("channel", "PayPal cannot carry a %s", order.Kind)
	}
}

// CheckSetup implements [channels.MethodSaver].
func (c *channel) CheckSetup(setup provider.MethodSetup) error {
	return cmp.Or(checkMethod(setup.Method), channels.Fields{}.CheckOptions(channels.Order{Options: setup.Options}),
		c.checkReturnURL(setup.ReturnURL))
}

func checkMethod(method string) error {
	if method != "" && method != methodPayPal {
		return problem.Invalid("method", "must be %s", methodPayPal)
	}
	return nil
}

func (c *channel) checkReturnURL(given string) error {
	if given == "" && c.ReturnURL == "" {
		return problem.Invalid("return_url", "is required by PayPal, as the channel's settings have none")
	}
	return nil
}

func checkPayee(order channels.Order) error {
	if err := (channels.Fields{Optional: []string{emailField, accountField}}).CheckDestination(order); err != nil {
		return err
	}
	email, account := order.Destination[emailField], order.Destination[accountField]
	switch {
	case (email == "") == (account == ""):
		return problem.Invalid("destination", "must have either %s or %s", emailField, accountField)
	case email != "" && !isEmail(email):
		return problem.Invalid("destination."+emailField,
			"must be a plain email address of at most %d ASCII characters", maxEmail)
	case account != "" && !accountID.MatchString(account):
		return problem.Invalid("destination."+accountField, "must be an account's ID, of 13 capitals and digits")
	}
	return nil
}

func isEmail(text string) bool {
	parsed, err := mail.ParseAddress(text)
	return err == nil && parsed.Address == text && len(text) <= maxEmail &&
		!strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

// oneLine fits a text to a field that takes no line break, and whose limit is in bytes.
func oneLine(text string, limit int) string {
	text = strings.Join(strings.Fields(text), " ")
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}
