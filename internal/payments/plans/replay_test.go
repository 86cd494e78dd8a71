package plans

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/wire"
)

// noon is on one of ten days, of which day 0 is a Thursday.
func noon(day int) time.Time { return time.Date(2026, time.January, 1+day, 12, 0, 0, 0, time.UTC) }

func tenDays() *replay {
	var ends []time.Time
	for day := range 10 {
		ends = append(ends, noon(day).Add(12*time.Hour))
	}
	return newReplay(usd, time.UTC, ends)
}

func TestAReplay(t *testing.T) {
	t.Parallel()
	sold := func(day int, claims ...claim) sale {
		return sale{Gross: 100_00, PaidAt: noon(day), SettledAt: new(noon(day + 1)), Claims: claims}
	}
	reserve := &Settlement{OnPaid: true, ReserveRate: 200_000, ReserveDays: 5}
	for name, c := range map[string]struct {
		terms treatment
		sales []sale
		want  [6]string // earned, channel fees, average, peak, lost and recovered
	}{
		"with nothing held, a refund is lost less its fee": {
			treatment{Fee: 10_00},
			[]sale{sold(0, claim{Gross: 50_00, At: noon(2)})},
			[6]string{"5.00", "0.00", "0.00", "0.00", "45.00", "0.00"},
		},
		"a fee that is kept is the seller's to bear": {
			treatment{Fee: 10_00, Kept: true, Settlement: &Settlement{DelayDays: 30}},
			[]sale{sold(0, claim{Gross: 100_00, At: noon(2)})},
			[6]string{"10.00", "0.00", "18.00", "90.00", "10.00", "0.00"},
		},
		"a delay skips the weekend": {
			treatment{Settlement: &Settlement{DelayDays: 1}},
			[]sale{sold(0)},
			[6]string{"0.00", "0.00", "40.00", "100.00", "0.00", "0.00"},
		},
		"an unsettled payment stays pending": {
			treatment{Settlement: &Settlement{}},
			[]sale{{Gross: 100_00, PaidAt: noon(5)}},
			[6]string{"0.00", "0.00", "50.00", "100.00", "0.00", "0.00"},
		},
		"the reserves of other sales cover a claim too": {
			treatment{Settlement: reserve},
			[]sale{sold(0, claim{Gross: 50_00, At: noon(2)}), sold(1)},
			[6]string{"0.00", "0.00", "14.00", "40.00", "10.00", "0.00"},
		},
		"a later sale recovers a loss": {
			treatment{},
			[]sale{sold(0, claim{Gross: 60_00, At: noon(1)}), sold(3)},
			[6]string{"0.00", "0.00", "0.00", "0.00", "60.00", "60.00"},
		},
		"a won dispute is held again": {
			treatment{Fee: 10_00, Settlement: reserve},
			[]sale{sold(0, claim{Gross: 100_00, At: noon(1), ReturnedAt: new(noon(3))})},
			[6]string{"10.00", "0.00", "5.40", "18.00", "72.00", "72.00"},
		},
		"a channel's fee is drawn before its line frees the payment": {
			treatment{ChannelFee: 3_00, Settlement: &Settlement{ReserveRate: 1_000_000, ReserveDays: 2}},
			[]sale{sold(0)},
			[6]string{"0.00", "3.00", "19.70", "100.00", "0.00", "0.00"},
		},
		"what comes after the period does not count": {
			treatment{Fee: 10_00},
			[]sale{sold(0, claim{Gross: 100_00, At: noon(10)})},
			[6]string{"10.00", "0.00", "0.00", "0.00", "0.00", "0.00"},
		},
	} {
		r := tenDays()
		for _, each := range c.sales {
			r.add(each, c.terms)
		}
		r.endSeller()
		assert.Equal(t, wire.PlanOutcome{
			Earned: c.want[0], ChannelFees: c.want[1], AverageHeld: c.want[2], PeakHeld: c.want[3], Lost: c.want[4],
			Recovered: c.want[5],
		}, r.outcome(), name)
	}
}

func TestOneSellersMoneyCoversNoOther(t *testing.T) {
	t.Parallel()
	r := tenDays()
	r.add(sale{Gross: 100_00, PaidAt: noon(0)}, treatment{Settlement: &Settlement{}})
	r.endSeller()
	r.add(sale{Gross: 40_00, PaidAt: noon(0), Claims: []claim{{Gross: 40_00, At: noon(1)}}}, treatment{})
	r.endSeller()
	assert.Equal(t, "40.00", r.outcome().Lost)
}
