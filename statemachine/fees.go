package statemachine

import (
	"slices"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

// PlanFee is what a fee plan takes of one payee's share of a payment, or gives back with a refund or a dispute.
type PlanFee struct {
	Payee   id.Account `json:"payee"`
	To      id.Account `json:"to"`
	Minor   int64      `json:"minor"`
	Plan    id.FeePlan `json:"plan"`
	Version int        `json:"version"`

	// The rest is set only on a payment's.
	Channel          string `json:"channel,omitempty"` // the one that it was priced for
	Method           string `json:"method,omitempty"`  // likewise, be it the channel's default
	Kept             bool   `json:"kept,omitempty"`    // no refund or dispute gives it back
	PassesChannelFee bool   `json:"passes_channel_fee,omitempty"`
	ChannelFee       int64  `json:"channel_fee,omitempty"` // what the payee has borne of that, on top of Minor
}

// Division is an amount as the ledger moves it. Its shares are net: each fee has left its payee's share, and joined
// that of the account which gets it.
type Division struct {
	Shares []Share
	Fees   []PlanFee
}

// Divide takes fees out of gross shares. No fee may be above its payee's share.
func Divide(gross []Share, fees []PlanFee) Division {
	return Division{Shares: moveFees(gross, fees, 1), Fees: fees}
}

// Gross returns shares as they were before their fees were taken.
func Gross(net []Share, fees []PlanFee) []Share { return moveFees(net, fees, -1) }

func moveFees(shares []Share, fees []PlanFee, sign int64) []Share {
	if len(fees) == 0 {
		return shares
	}
	moves := make([]Share, 0, 2*len(fees))
	for _, fee := range fees {
		moves = append(moves,
			Share{Account: fee.Payee, Minor: -sign * fee.Minor}, Share{Account: fee.To, Minor: sign * fee.Minor})
	}
	return slices.DeleteFunc(Add(shares, moves), func(share Share) bool { return share.Minor <= 0 })
}

// Gross returns its shares before their fees.
func (d Division) Gross() []Share { return Gross(d.Shares, d.Fees) }

// Total returns the whole amount, which fees do not change.
func (d Division) Total() int64 { return Total(d.Shares) }

// FeeOf returns the fee on a payee's share, or zero.
func (d Division) FeeOf(payee id.Account) int64 {
	if n := indexOfFee(d.Fees, payee); n >= 0 {
		return d.Fees[n].Minor
	}
	return 0
}

func indexOfFee(fees []PlanFee, payee id.Account) int {
	return slices.IndexFunc(fees, func(fee PlanFee) bool { return fee.Payee == payee })
}

// Part takes those parts of the gross shares, each with the same part of its fee. All of a share has all of its fee,
// so parts that are each taken from what is left add up to the fee exactly.
func (d Division) Part(currency money.Currency, parts []Share) Division {
	gross := d.Gross()
	var fees []PlanFee
	for _, fee := range d.Fees {
		if part := ShareOf(parts, fee.Payee); part > 0 {
			fees = addFee(fees, fee, fraction(currency.Of(fee.Minor), part, ShareOf(gross, fee.Payee)).Minor)
		}
	}
	return Divide(parts, fees)
}

// ProRata takes an amount from the gross shares in their proportions. It must not be above the total.
func (d Division) ProRata(amount money.Money) Division {
	return d.Part(amount.Currency, ProRata(amount, d.Gross()))
}

// addFee appends a part of a fee, unless it would be empty.
func addFee(fees []PlanFee, of PlanFee, minor int64) []PlanFee {
	if minor <= 0 {
		return fees
	}
	return append(fees, PlanFee{Payee: of.Payee, To: of.To, Minor: minor, Plan: of.Plan, Version: of.Version})
}

// Plus returns the sum of two divisions of one payment.
func (d Division) Plus(more Division) Division {
	fees := slices.Clone(d.Fees)
	for _, fee := range more.Fees {
		if n := indexOfFee(fees, fee.Payee); n >= 0 {
			fees[n].Minor += fee.Minor
		} else {
			fees = append(fees, fee)
		}
	}
	return Division{Shares: Add(d.Shares, more.Shares), Fees: fees}
}

// Without returns what is left to give back once some has been taken. A fee that is kept is not part of that, so
// its payee gives back the gross share.
func (d Division) Without(currency money.Currency, taken Division) Division {
	left := Subtract(d.Gross(), taken.Gross())
	// A failed refund that went out anyway can overdraw one share while others have some left.
	if over := Total(left) + taken.Total() - d.Total(); over > 0 && len(left) > 0 {
		left = ProRata(currency.Of(max(0, Total(left)-over)), left)
	}
	var fees []PlanFee
	for _, fee := range d.Fees {
		if !fee.Kept {
			fees = addFee(fees, fee, min(fee.Minor-taken.FeeOf(fee.Payee), ShareOf(left, fee.Payee)))
		}
	}
	return Divide(left, fees)
}

// PassChannelFee returns a payment's fees with what each payee bears of its channel's fee. That is shared over all the
// gross shares, and the platform bears the parts of those whose plans do not pass it on. With the plan's own fee,
// a payee's part is never above its share.
func (d Division) PassChannelFee(channelFee money.Money) []PlanFee {
	gross := d.Gross()
	parts := ProRata(channelFee.Currency.Of(max(0, channelFee.Minor)), gross)
	fees := slices.Clone(d.Fees)
	for n, fee := range fees {
		if fee.PassesChannelFee {
			fees[n].ChannelFee = min(ShareOf(parts, fee.Payee), ShareOf(gross, fee.Payee)-fee.Minor)
		}
	}
	return fees
}

// FeeAtRate returns a statement line's fee in its order's currency, at the line's own rate of exchange.
func FeeAtRate(fee, amount, settled money.Money) money.Money {
	if fee.Currency == amount.Currency {
		return fee
	}
	if fee.Minor <= 0 || settled.Minor <= 0 || amount.Minor <= 0 {
		return amount.Currency.Of(0)
	}
	return fraction(amount, min(fee.Minor, settled.Minor), settled.Minor)
}
