// Package plans owns fee plans and settlement plans: their terms, their versions and their backtests.
package plans

import (
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

// Fee is one version of a fee plan.
type Fee struct {
	ID      id.FeePlan `json:"-"`
	Version int        `json:"-"`

	Currency money.Currency `json:"currency"`
	To       id.Account     `json:"to"`
	// Price applies to a payment that none of Rates names.
	Price            Price  `json:"price"`
	Rates            []Rate `json:"rates,omitempty"`
	PassesChannelFee bool   `json:"passes_channel_fee"`
	KeptOnRefund     bool   `json:"kept_on_refund"`
}

// Price is what a share costs. Amounts are minor units, and a Maximum of zero is no maximum.
type Price struct {
	Percent money.Rate `json:"percent"`
	Fixed   int64      `json:"fixed"`
	Minimum int64      `json:"minimum"`
	Maximum int64      `json:"maximum"`
}

// Rate is the price for a channel, a method or both. An empty one matches any.
type Rate struct {
	Channel string `json:"channel,omitempty"`
	Method  string `json:"method,omitempty"`
	Price   Price  `json:"price"`
}

// Of returns the fee on a share of a payment that a channel took by a method. It is never above the share.
func (f Fee) Of(share money.Money, channel, method string) money.Money {
	return f.priceFor(channel, method).of(share)
}

// priceFor prefers a rate that names both, then one that names the channel, then one that names the method.
func (f Fee) priceFor(channel, method string) Price {
	for _, wanted := range [][2]string{{channel, method}, {channel, ""}, {"", method}} {
		for _, rate := range f.Rates {
			if wanted == [2]string{rate.Channel, rate.Method} {
				return rate.Price
			}
		}
	}
	return f.Price
}

func (p Price) of(share money.Money) money.Money {
	fee := max(p.Percent.Of(share).Minor+p.Fixed, p.Minimum)
	if p.Maximum > 0 {
		fee = min(fee, p.Maximum)
	}
	return share.Currency.Of(min(fee, share.Minor))
}
