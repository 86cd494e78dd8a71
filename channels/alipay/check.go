package alipay

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/problem"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	maxAmount = 100_000_000_00
	minPayout = 10

	maxURLLength   = 256
	maxPayeeLength = 128
	// maxTitleSize is in bytes, and the least of the limits on a subject, a reason, a title and a remark.
	maxTitleSize = 128
)

func (c *channel) Check(order channels.Order) error {
	least := yuan.Of(1)
	if order.Kind == sm.Payout {
		least = yuan.Of(minPayout)
	}
	switch {
	case order.Amount.Currency != yuan:
		return problem.Invalid("currency", "Alipay takes only %s", yuan)
	case order.Amount.Minor < least.Minor || order.Amount.Minor > maxAmount:
		return problem.Invalid("amount", "Alipay takes a %s of %s to %s", order.Kind, least.Decimal(),
			yuan.Of(maxAmount))
	case order.Kind == sm.Payment:
		return c.checkPayment(order)
	case order.Kind == sm.Payout:
		return c.checkPayout(order)
	}
	return channels.Fields{}.CheckOptions(order)
}

func (c *channel) checkPayment(order channels.Order) error {
	name := methodOf(order)
	way, known := methods[name]
	if !known {
		return problem.Invalid("method", "Alipay's methods are qr, page, wap and app")
	}
	if order.ExpiresAt != nil && order.ExpiresAt.Sub(c.now()) > way.longestLife {
		return problem.Invalid("expires_in", "Alipay keeps a payment by %s open for at most %d seconds", name,
			int(way.longestLife.Seconds()))
	}
	if err := (channels.Fields{Optional: way.options}).CheckOptions(order); err != nil {
		return err
	}
	if len(order.ReturnURL) > maxURLLength {
		return problem.Invalid("return_url", "Alipay takes one of at most %d bytes", maxURLLength)
	}
	for _, option := range slices.Sorted(maps.Keys(order.Options)) {
		if given := order.Options[option]; !channels.IsWebURL(given) || len(given) > maxURLLength {
			return problem.Invalid("channel_options."+option, "must be an http or https URL of at most %d bytes",
				maxURLLength)
		}
	}
	return nil
}

func (c *channel) checkPayout(order channels.Order) error {
	if !c.settings.paysOut() {
		return problem.Invalid("channel", "it makes no payouts until its settings name a transfer_scene")
	}
	if order.Method != "" {
		return problem.Invalid("method", "a payout through Alipay takes none")
	}
	destination := channels.Fields{Optional: []string{loginIDField, userIDField, openIDField, nameField}}
	if err := cmp.Or(channels.Fields{}.CheckOptions(order), destination.CheckDestination(order)); err != nil {
		return err
	}
	payee, identities := order.Destination, 0
	for _, field := range slices.Sorted(maps.Keys(payee)) {
		if strings.TrimSpace(payee[field]) == "" || utf8.RuneCountInString(payee[field]) > maxPayeeLength {
			return problem.Invalid("destination."+field, "must have 1 to %d characters", maxPayeeLength)
		}
		if field != nameField {
			identities++
		}
	}
	switch {
	case identities != 1:
		return problem.Invalid("destination", "must have exactly one of %s, %s and %s", loginIDField,
			userIDField, openIDField)
	case payee[loginIDField] != "" && payee[nameField] == "":
		return problem.Invalid("destination."+nameField, "is required with %s", loginIDField)
	case payee[userIDField] != "" && !userID.MatchString(payee[userIDField]):
		return problem.Invalid("destination."+userIDField, "must be 16 digits that begin with 2088")
	}
	return nil
}

// Alipay forbids the first three in a subject, and its bills are not known to escape the others.
var fullWidth = strings.NewReplacer("/", "／", "=", "＝", "&", "＆", ",", "，", `"`, "＂")

// titleOf fits an order's description to what Alipay shows its user, the same way each time.
func titleOf(order channels.Order) string {
	const lastInBasicPlane = 0xFFFF // Most emoji lie beyond it, and have no form in a GBK bill.
	words := strings.FieldsFunc(order.Description, func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsGraphic(r) || r > lastInBasicPlane
	})
	title := fullWidth.Replace(strings.Join(words, " "))
	title = strings.TrimSpace(strings.ToValidUTF8(title[:min(len(title), maxTitleSize)], ""))
	return cmp.Or(title, string(order.OrderNo))
}
