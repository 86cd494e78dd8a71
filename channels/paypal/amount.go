package paypal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/payments/provider"
)

var (
	currencies = []money.Currency{
		"AUD", "BRL", "CAD", "CHF", "CNY", "CZK", "DKK", "EUR", "GBP", "HKD", "HUF", "ILS", "JPY", "MXN", "MYR", "NOK",
		"NZD", "PHP", "PLN", "SEK", "SGD", "THB", "TWD", "USD",
	}
	// PayPal takes these in whole units, though ISO 4217 gives two of them decimals.
	undivided = []money.Currency{"HUF", "JPY", "TWD"}
)

// amount is money as PayPal writes it. Payouts have Currency, and all else has CurrencyCode.
type amount struct {
	CurrencyCode string `json:"currency_code,omitempty"`
	Currency     string `json:"currency,omitempty"`
	Value        string `json:"value"`
}

func theirAmount(ours money.Money) (amount, error) {
	value := ours.Decimal()
	if slices.Contains(undivided, ours.Currency) {
		whole, fraction, _ := strings.Cut(value, ".")
		if strings.Trim(fraction, "0") != "" {
			return amount{}, fmt.Errorf("PayPal takes %s only in whole units", ours.Currency)
		}
		value = whole
	}
	return amount{CurrencyCode: string(ours.Currency), Value: value}, nil
}

func (a amount) ours() (money.Money, error) {
	currency, err := money.ParseCurrency(cmp.Or(a.CurrencyCode, a.Currency))
	if err != nil {
		return money.Money{}, fmt.Errorf("PayPal gives an amount in no known currency: %w", err)
	}
	return money.ParseSigned(a.Value, currency)
}

// withAmount is the outcome of a state that tells how much.
func withAmount(state provider.State, ref string, theirs amount) (channels.Outcome, error) {
	ours, err := theirs.ours()
	if err != nil {
		return channels.Outcome{}, err
	}
	return channels.Outcome{State: state, ChannelRef: ref, Amount: ours}, nil
}

func failed(ref, reason string) channels.Outcome {
	return channels.Outcome{State: provider.Failed, ChannelRef: ref, Reason: reason}
}

func needsPerson(ref, reason string) channels.Outcome {
	return channels.Outcome{State: provider.Pending, ChannelRef: ref, NeedsPerson: true, Reason: reason}
}
