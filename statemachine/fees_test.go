package statemachine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	sm "github.com/payloom/payloom/statemachine"
)

const feeCurrency money.Currency = "USD"

func drawDivision(t *rapid.T) sm.Division {
	var gross []sm.Share
	var fees []sm.PlanFee
	for n := range rapid.IntRange(1, 4).Draw(t, "payees") {
		share := sm.Share{Account: id.Account(fmt.Sprint(n)), Minor: rapid.Int64Range(1, 10_000).Draw(t, "share")}
		gross = append(gross, share)
		// The first two may get fees as well as a share.
		to := rapid.SampledFrom([]id.Account{"", "0", "1", "revenue"}).Draw(t, "to")
		if to != "" && to != share.Account {
			fees = append(fees, sm.PlanFee{
				Payee: share.Account, To: to, Minor: rapid.Int64Range(0, share.Minor).Draw(t, "fee"),
				Kept: rapid.Bool().Draw(t, "kept"),
			})
		}
	}
	payment := sm.Divide(gross, fees)
	require.Equal(t, sm.Total(gross), payment.Total())
	require.ElementsMatch(t, gross, payment.Gross())
	return payment
}

func TestPartsGiveBackEachShareAndEachFeeExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		payment := drawDivision(t)
		var taken sm.Division
		for step := 0; taken.Total() < payment.Total(); step++ {
			left := payment.Without(feeCurrency, taken)
			minor := payment.Total() - taken.Total()
			require.Equal(t, minor, left.Total())
			if step < 8 {
				minor = rapid.Int64Range(1, minor).Draw(t, "part")
			}
			part := left.ProRata(feeCurrency.Of(minor))
			require.Equal(t, minor, part.Total())
			taken = taken.Plus(part)
		}
		assert.ElementsMatch(t, payment.Gross(), taken.Gross())
		for _, fee := range payment.Fees {
			if fee.Kept {
				fee.Minor = 0
			}
			assert.Equal(t, fee.Minor, taken.FeeOf(fee.Payee))
		}
	})
}

func TestChannelFeeIsSharedOverGrossSharesAndNeverExceedsOne(t *testing.T) {
	payment := sm.Divide(
		[]sm.Share{{Account: "passes", Minor: 600}, {Account: "dear", Minor: 200}, {Account: "spared", Minor: 200}},
		[]sm.PlanFee{
			{Payee: "passes", To: "revenue", Minor: 60, PassesChannelFee: true},
			{Payee: "dear", To: "revenue", Minor: 195, PassesChannelFee: true},
			{Payee: "spared", To: "revenue", Minor: 20},
		})
	for charged, want := range map[int64][]int64{10: {6, 2, 0}, 100: {60, 5, 0}, 5000: {540, 5, 0}, -10: {0, 0, 0}} {
		var borne []int64
		for _, fee := range payment.PassChannelFee(feeCurrency.Of(charged)) {
			borne = append(borne, fee.ChannelFee)
		}
		assert.Equal(t, want, borne, "of %d", charged)
	}
}

func TestAFeeInAnotherCurrencyIsConvertedAtItsLinesRate(t *testing.T) {
	const pounds money.Currency = "GBP"
	amount := feeCurrency.Of(100_00)
	assert.Equal(t, feeCurrency.Of(1_26), sm.FeeAtRate(pounds.Of(1_01), amount, pounds.Of(80_00)))
	assert.Equal(t, amount, sm.FeeAtRate(pounds.Of(90_00), amount, pounds.Of(80_00)))
	assert.Equal(t, feeCurrency.Of(0), sm.FeeAtRate(pounds.Of(1_00), amount, money.Money{}))
}
