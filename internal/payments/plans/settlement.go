package plans

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
)

// Settlement is one version of a settlement plan.
type Settlement struct {
	ID      id.SettlementPlan `json:"-"`
	Version int               `json:"-"`

	// OnPaid counts the delay from the payment, without waiting for its statement line.
	OnPaid bool `json:"on_paid"`
	// DelayDays are business days.
	DelayDays int `json:"delay_days"`
	// ReserveRate is of the share after the platform's fee, and zero if there is no reserve.
	ReserveRate money.Rate `json:"reserve_rate"`
	// ReserveDays are calendar days from the payment.
	ReserveDays int `json:"reserve_days"`
	// Payout is nil if only a request starts the plan's payout runs.
	Payout *Schedule `json:"payout,omitempty"`
}

// Schedule says when a plan's sellers are paid, in the tenant's zone.
type Schedule struct {
	Every    wire.PayoutInterval `json:"every"`
	Weekday  time.Weekday        `json:"weekday"`   // of a weekly schedule
	MonthDay int                 `json:"month_day"` // of a monthly one, from 1 to 31
	Hour     int                 `json:"hour"`
	Minute   int                 `json:"minute"`
	// Minimum is in major units, as it was written, because a plan's sellers may hold different currencies.
	Minimum wire.Decimal `json:"minimum,omitempty"`
}

// MinimumIn returns the least that a payout run pays a seller in a currency. It is zero if there is no minimum.
func (s Settlement) MinimumIn(currency money.Currency) money.Money {
	if s.Payout == nil || s.Payout.Minimum == "" {
		return currency.Of(0)
	}
	minor := decimal.RequireFromString(string(s.Payout.Minimum)).Shift(currency.Decimals()).Ceil()
	return currency.Of(decimal.Min(minor, decimal.NewFromInt(money.MaxTotal)).IntPart())
}
