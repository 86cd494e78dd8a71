package payoutruns

import (
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
)

// Tally sums up what a run has done, or what a preview would do.
type Tally struct {
	Totals []Total                 `json:"totals,omitempty"`
	Skips  map[wire.SkipReason]int `json:"skips,omitempty"`
}

// Total is what leaves through one channel in one currency. Amounts are minor units.
type Total struct {
	Channel  string          `json:"channel"`
	Currency money.Currency  `json:"currency"`
	Payouts  int             `json:"payouts"`
	Amount   decimal.Decimal `json:"amount"`
	Cash     int64           `json:"cash"` // when the run first asked for it
}

// Payouts returns how many payouts have been made.
func (t *Tally) Payouts() (payouts int) {
	for _, total := range t.Totals {
		payouts += total.Payouts
	}
	return payouts
}

// Skipped returns how many sellers have been passed over.
func (t *Tally) Skipped() (sellers int) {
	for _, count := range t.Skips {
		sellers += count
	}
	return sellers
}

func (t *Tally) add(o outcome) {
	if o.skipped != "" {
		if t.Skips == nil {
			t.Skips = map[wire.SkipReason]int{}
		}
		t.Skips[o.skipped]++
	}
	if o.skipped != "" && o.skipped != wire.SkipReasonNoCash {
		return
	}
	n := slices.IndexFunc(t.Totals, func(total Total) bool { return purse{total.Channel, total.Currency} == o.purse })
	if n < 0 {
		n = len(t.Totals)
		t.Totals = append(t.Totals, Total{Channel: o.purse.channel, Currency: o.purse.currency, Cash: o.cashBefore})
	}
	if total := &t.Totals[n]; o.skipped == "" {
		total.Payouts, total.Amount = total.Payouts+1, total.Amount.Add(decimal.NewFromInt(o.amount.Minor))
	}
}

func (t *Tally) totals() []wire.PayoutTotal {
	return slicex.Map(t.Totals, func(total Total) wire.PayoutTotal {
		return wire.PayoutTotal{
			Channel: total.Channel, Currency: total.Currency, Payouts: total.Payouts,
			Amount: total.Currency.Total(total.Amount), Cash: total.Currency.Of(total.Cash).Decimal(),
		}
	})
}

func (t *Tally) skips() []wire.SkipCount {
	return slicex.Map(slices.Sorted(maps.Keys(t.Skips)), func(reason wire.SkipReason) wire.SkipCount {
		return wire.SkipCount{Reason: reason, Sellers: t.Skips[reason]}
	})
}
