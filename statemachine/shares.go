package statemachine

import (
	"slices"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

// Share is one account's part of an order or a dispute.
type Share struct {
	Account id.Account `json:"account"`
	Minor   int64      `json:"minor"`
	// FeeTo marks a payout's platform fee, which comes on top of its amount and goes to that account.
	FeeTo id.Account `json:"fee_to,omitempty"`
	// Escrowed marks a payment's share until it is released.
	Escrowed bool `json:"escrowed,omitempty"`
	// Holding is set on a payment's share that was booked under a settlement plan.
	Holding Holding `json:"holding,omitzero"`
	// Held is what refunds and disputes have left of what escrow and that plan hold.
	Held int64 `json:"held,omitempty"`
	// Overdrawn is what they have taken beyond that, which is made good before anything is held again.
	Overdrawn int64 `json:"overdrawn,omitempty"`
	// Hold keeps the share of a refund or payout, or what is pending or in escrow of a payment's.
	Hold id.Hold `json:"hold,omitempty"`
}

// AddShare appends a share, unless it would be empty.
func AddShare(shares []Share, account id.Account, minor int64) []Share {
	if minor <= 0 {
		return shares
	}
	return append(shares, Share{Account: account, Minor: minor})
}

// Total returns the sum of the shares.
func Total(shares []Share) (minor int64) {
	for _, share := range shares {
		minor += share.Minor
	}
	return minor
}

// ShareOf returns an account's share, or zero.
func ShareOf(shares []Share, account id.Account) int64 {
	if n := indexOf(shares, account); n >= 0 {
		return shares[n].Minor
	}
	return 0
}

func indexOf(shares []Share, account id.Account) int {
	return slices.IndexFunc(shares, func(share Share) bool { return share.Account == account })
}

// ProRata divides an amount in the proportions of those shares, with nothing left over.
func ProRata(amount money.Money, among []Share) (shares []Share) {
	weights := make([]int64, len(among))
	for n, share := range among {
		weights[n] = share.Minor
	}
	for n, part := range amount.Allocate(weights) {
		shares = AddShare(shares, among[n].Account, part.Minor)
	}
	return shares
}

// fraction returns part in whole of an amount, rounding half up.
func fraction(amount money.Money, part, whole int64) money.Money {
	return amount.Allocate([]int64{part, whole - part})[0]
}

// Subtract returns what is left of each share without that account's part of taken.
func Subtract(shares, taken []Share) (left []Share) {
	for _, share := range shares {
		left = AddShare(left, share.Account, share.Minor-ShareOf(taken, share.Account))
	}
	return left
}

// Add returns the sum of two lists of shares, account by account.
func Add(shares, more []Share) []Share {
	merged := slices.Clone(shares)
	for _, share := range more {
		if n := indexOf(merged, share.Account); n >= 0 {
			merged[n].Minor += share.Minor
		} else {
			merged = append(merged, share)
		}
	}
	return merged
}
