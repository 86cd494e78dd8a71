package orders_test

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

var (
	tenPercent     = wire.NewFeePlan{Percent: "10"}
	tenPercentKept = wire.NewFeePlan{Percent: "10", OnRefund: wire.FeeOnRefundKeep}
)

func (s shop) assertPriced(seller ordertest.PricedSeller, wallet, revenue string) {
	s.T.Helper()
	assert.Equal(s.T, []string{wallet, revenue}, s.BalancesOf(seller.Wallet, seller.Revenue))
}

// feesInEntries returns the fee inside each of an account's entries, as its statement gets them.
func (s shop) feesInEntries(account id.Account) []int64 {
	return ordertest.Column[int64](s.Books, `
		SELECT plan_fee_of(t.id, t.type, t.order_id, e.account_id)
		FROM entries e JOIN transactions t ON t.id = e.transaction_id WHERE account_id = $1 ORDER BY sequence`, account)
}

func TestEachShareIsPricedByItsOwnPlan(t *testing.T) {
	s := openShop(t)
	seller := s.PricedSeller(wire.NewFeePlan{Percent: "2.9", Fixed: "0.30"})
	small := s.PricedSeller(wire.NewFeePlan{Minimum: "5", To: seller.Revenue})
	payment := s.Sent(s.AcceptPayment(wire.NewPayment{To: seller.Wallet, Amount: "100", Splits: []wire.NewSplit{
		{To: small.Wallet, Amount: "3"}, {To: s.wallet, Amount: "10"}, {To: seller.Revenue, Amount: "7"},
	}}), provider.Succeeded)

	assert.Equal(t, []string{"77.38", "0.00", "10.00", "12.62"},
		s.BalancesOf(seller.Wallet, small.Wallet, s.wallet, seller.Revenue))
	shown := s.Get(payment)
	assert.Equal(t, []wire.PlanFee{
		{Payee: small.Wallet, To: seller.Revenue, Amount: "3.00", FeePlan: small.Plan, Version: 1},
		{Payee: seller.Wallet, To: seller.Revenue, Amount: "2.62", FeePlan: seller.Plan, Version: 1},
	}, shown.PlanFees)
	encoded, err := json.Marshal(shown)
	require.NoError(t, err)
	assert.Contains(t, string(encoded), `"platform_fee":"5.62"`)
	var decoded wire.Order
	require.NoError(t, json.Unmarshal(encoded, &decoded))
	assert.Equal(t, shown.PlatformFee, decoded.PlatformFee)

	s.Refund(payment, "33.33", provider.Succeeded)
	s.Refund(payment, "", provider.Succeeded)
	assert.Equal(t, []string{"0.00", "0.00", "0.00", "0.00"},
		s.BalancesOf(seller.Wallet, small.Wallet, s.wallet, seller.Revenue))
	assert.Nil(t, s.Get(s.payment(provider.Succeeded)).PlatformFee)
}

func TestRefundsGiveBackTheFeeOfTheVersionThatPricedThePayment(t *testing.T) {
	s := openShop(t)
	seller := s.PricedSeller(tenPercent)
	first := s.AcceptPayment(wire.NewPayment{To: seller.Wallet, Amount: "100"})
	s.ChangeFeePlan(seller.Plan, wire.FeePlanPatch{Percent: "15", OnRefund: wire.FeeOnRefundKeep})
	s.Sent(first, provider.Succeeded)
	s.Payment(seller.Wallet, "100", provider.Succeeded)
	s.assertPriced(seller, "175.00", "25.00")

	// All three are open at once, so each must count the fees of those before it.
	var refunds []id.Order
	for _, amount := range []wire.Decimal{"33.35", "0.05", "66.60"} {
		refunds = append(refunds, s.AcceptRefund(wire.NewRefund{Payment: first, Amount: amount}))
	}
	for _, refund := range refunds {
		s.Sent(refund, provider.Succeeded)
	}
	s.assertPriced(seller, "85.00", "15.00")

	s.CallBack(refunds[0], provider.Returned)
	s.assertPriced(seller, "115.01", "18.34")
	s.refundOutside(first, provider.RefundReport{ChannelRef: "re_1", Amount: usd(33_35)})
	s.assertPriced(seller, "85.00", "15.00")
	assert.Equal(t, []int64{10_00, 15_00, -3_34, 0, -6_66, 3_34, -3_34}, s.feesInEntries(seller.Wallet))
}

func TestAKeptFeeLeavesThePayeeToBearTheWholeRefund(t *testing.T) {
	s := openShop(t)
	seller := s.PricedSeller(tenPercentKept)
	payment := s.Sent(s.AcceptPayment(wire.NewPayment{To: seller.Wallet, Amount: "100", Escrow: new(true)}),
		provider.Succeeded)
	assert.Equal(t, "10.00", s.Standing(seller.Revenue).Available, "escrow keeps only the payee's money")

	assert.Empty(t, s.Get(s.Refund(payment, "40", provider.Succeeded)).PlanFees)
	s.assertPriced(seller, "50.00", "10.00")
	short := s.AcceptRefund(wire.NewRefund{Payment: payment})
	assert.Equal(t, sm.FailureCode(problem.InsufficientFunds), s.Admit(short).FailureCode)

	advanced := s.Sent(s.AcceptRefund(wire.NewRefund{Payment: payment, ShortfallFrom: seller.Revenue}),
		provider.Succeeded)
	assert.Equal(t, "60.00", s.Get(advanced).Amount)
	assert.Equal(t, sm.Refunded, s.Get(payment).Status)
	assert.Equal(t, "10.00", s.Standing(seller.Wallet).Owed)
	s.Payment(seller.Wallet, "100", provider.Succeeded)
	s.assertPriced(seller, "80.00", "20.00")
}

func TestARefundsSplitsAreBeforeTheFee(t *testing.T) {
	s := openShop(t)
	seller := s.PricedSeller(tenPercent)
	payment := s.Sent(s.AcceptPayment(wire.NewPayment{
		To: s.wallet, Amount: "100", Splits: []wire.NewSplit{{To: seller.Wallet, Amount: "60"}},
	}), provider.Succeeded)
	refuses := func(split wire.NewSplit, code problem.Code, field string) {
		_, err := s.Orders.AcceptRefund(t.Context(), actor, nil,
			wire.NewRefund{Payment: payment, Splits: []wire.NewSplit{split}})
		assertProblem(t, err, code, field)
	}
	refuses(wire.NewSplit{To: seller.Revenue, Amount: "6"}, problem.InvalidRequest, "splits[0].to")
	refuses(wire.NewSplit{To: seller.Wallet, Amount: "60.01"}, problem.RefundExceedsPayment, "splits")

	s.Sent(s.AcceptRefund(wire.NewRefund{Payment: payment, Splits: []wire.NewSplit{{To: seller.Wallet, Amount: "60"}}}),
		provider.Succeeded)
	s.assertPriced(seller, "0.00", "0.00")
	s.assertWallet("40.00", "0.00")
}

func TestADisputeTreatsTheFeeAsARefundDoesAndAWinUndoesThat(t *testing.T) {
	for name, c := range map[string]struct {
		plan              wire.NewFeePlan
		opened, partlyWon [2]string
		fees              []int64
	}{
		"returned": {
			tenPercent, [2]string{"0.00", "0.00"}, [2]string{"27.00", "3.00"}, []int64{10_00, -10_00, 3_00, 7_00},
		},
		"kept": {tenPercentKept, [2]string{"-10.00", "10.00"}, [2]string{"20.00", "10.00"}, []int64{10_00, 0, 0, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			s := openShop(t)
			seller := s.PricedSeller(c.plan)
			payment := s.Payment(seller.Wallet, "100", provider.Succeeded)
			s.Dispute(payment, "dp", 100_00, open)
			s.assertPriced(seller, c.opened[0], c.opened[1])

			callback := s.Callback(payment, provider.Succeeded)
			callback.Outcome.Disputes = []provider.DisputeReport{
				{ChannelRef: "dp", Status: sm.DisputePartlyWon, Amount: usd(100_00), PartWon: 30_00},
			}
			s.Store(callback)
			s.Refresh(payment)
			s.assertPriced(seller, c.partlyWon[0], c.partlyWon[1])

			s.Dispute(payment, "dp", 100_00, won)
			s.assertPriced(seller, "90.00", "10.00")
			assert.Equal(t, c.fees, s.feesInEntries(seller.Wallet))
		})
	}
}

func TestADisputeThatMovesFromSuspenseTakesItsFeeAlong(t *testing.T) {
	s := openShop(t)
	seller := s.PricedSeller(tenPercent)
	payment := s.Payment(seller.Wallet, "100", provider.Succeeded)
	refund := s.Refund(payment, "40", provider.Succeeded)
	s.Dispute(payment, "dp", 100_00, conceded)
	s.CallBack(refund, provider.Returned)

	s.assertPriced(seller, "0.00", "0.00")
	assert.Equal(t, "10.00", s.disputeOf(payment).PlanFees[0].Amount)
	assert.Equal(t, []int64{10_00, -4_00, -6_00, 4_00, -4_00}, s.feesInEntries(seller.Wallet))
}

func TestThePriceFollowsTheChannelThatTakesThePayment(t *testing.T) {
	s := openShopWithSpareChannel(t)
	seller := s.PricedSeller(wire.NewFeePlan{Fixed: "500", Rates: []wire.FeeRate{{Channel: "spare", Percent: "3"}}})
	payment := s.AcceptPayment(wire.NewPayment{To: seller.Wallet, Amount: "100", Escrow: new(true)})
	assert.Equal(t, "100.00", s.Get(payment).PlatformFee.Amount)
	s.ChangeFeePlan(seller.Plan, wire.FeePlanPatch{Rates: &[]wire.FeeRate{}})

	s.Send(payment, unreachable)
	s.Drive(payment, says(provider.Succeeded))
	s.assertPriced(seller, "97.00", "3.00")
	assert.Equal(t, "97.00", s.Standing(seller.Wallet).Held)
	assert.Equal(t, "3.00", s.Get(payment).PlatformFee.Amount)
}

func TestAPaymentThatNamesNoMethodIsPricedForItsChannelsDefault(t *testing.T) {
	s := openShopWithSpareChannel(t)
	seller := s.PricedSeller(wire.NewFeePlan{Percent: "10", Rates: []wire.FeeRate{{Method: "qr", Percent: "3"}}})
	payment := s.AcceptPayment(wire.NewPayment{To: seller.Wallet, Amount: "100"})
	assert.Equal(t, "10.00", s.Get(payment).PlatformFee.Amount)

	s.Send(payment, unreachable)
	s.Drive(payment, says(provider.Succeeded))
	s.assertPriced(seller, "97.00", "3.00")
}

func TestAPaymentFromABalanceIsPricedAndATransferIsNot(t *testing.T) {
	s := openShop(t)
	seller, buyer := s.PricedSeller(tenPercent), s.Funded("100")
	s.Drive(s.AcceptPayment(wire.NewPayment{From: buyer, To: seller.Wallet, Amount: "50"}), s.noCall)
	s.Drive(s.AcceptTransfer(wire.NewTransfer{From: buyer, To: seller.Wallet, Amount: "50"}), s.noCall)
	s.assertPriced(seller, "95.00", "5.00")

	_, err := s.Orders.AcceptPayment(t.Context(), actor, nil,
		wire.NewPayment{From: seller.Revenue, To: seller.Wallet, Amount: "1", Currency: "USD"})
	assertProblem(t, err, problem.InvalidRequest, "from")
}
