package reconcile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/plans"
	"github.com/payloom/payloom/internal/payments/provider"
)

var passesItOn = wire.NewFeePlan{Percent: "10", ChannelFee: wire.ChannelFeeBearerPayee}

func (d *desk) assertPriced(seller ordertest.PricedSeller, wallet, revenue string) {
	d.T.Helper()
	assert.Equal(d.T, []string{wallet, revenue}, d.BalancesOf(seller.Wallet, seller.Revenue))
}

func TestThePayeeBearsTheFeeOfTheLineAsItStands(t *testing.T) {
	d := openDesk(t)
	seller, spared := d.PricedSeller(passesItOn), d.PricedSeller(wire.NewFeePlan{Percent: "10"})
	payment := d.Sent(d.AcceptPayment(wire.NewPayment{To: seller.Wallet, Amount: "100", Escrow: new(true)}),
		provider.Succeeded)
	other := line{order: d.Payment(spared.Wallet, "100", provider.Succeeded)}

	for range 2 {
		d.reconcile(today, line{order: payment}, other)
	}
	d.assertPriced(seller, "89.40", "10.60")
	d.assertPriced(spared, "90.00", "10.00")
	assert.Equal(t, "89.40", d.Standing(seller.Wallet).Held)
	assert.Equal(t, "0.60", d.Get(payment).PlanFees[0].ChannelFee)

	for _, corrected := range [][3]string{
		{"0.90", "89.10", "10.90"}, {"95", "0.00", "100.00"}, {"0.20", "89.80", "10.20"},
	} {
		d.reconcile(today, line{order: payment, fee: corrected[0]}, other)
		d.assertPriced(seller, corrected[1], corrected[2])
		d.verify()
	}

	d.reconcile(today, other)
	d.assertPriced(seller, "90.00", "10.00")
	assert.Equal(t, "90.00", d.Standing(seller.Wallet).Held)
}

func TestAChannelFeeComesOutOfPendingMoneyBeforeThatIsFreed(t *testing.T) {
	d := openDesk(t)
	priced := d.PricedSeller(passesItOn)
	holding, err := (&plans.Service{DB: d.DB}).CreateSettlement(t.Context(), ordertest.Actor, nil,
		wire.NewSettlementPlan{Name: "Rolling", Reserve: &wire.Reserve{Percent: "10", Days: 30}})
	require.NoError(t, err)
	seller := d.Account(wire.NewAccount{Currency: "USD", FeePlan: priced.Plan, SettlementPlan: holding.ID})

	d.reconcile(today, line{order: d.Payment(seller, "100", provider.Succeeded)})
	standing := d.Standing(seller)
	assert.Equal(t, []string{"80.40", "0.00", "9.00"}, []string{standing.Available, standing.Pending, standing.Reserved})
}

func TestAChannelFeeInAnotherCurrencyFollowsItsLinesRate(t *testing.T) {
	d := openDesk(t)
	seller := d.PricedSeller(passesItOn)
	payment := d.Payment(seller.Wallet, "100", provider.Succeeded)
	for _, each := range [][3]string{{"80.00", "88.75", "11.25"}, {"50.00", "88.00", "12.00"}} {
		run := d.accept(today)
		require.NoError(t, d.download(run, "type,order_no,channel_ref,amount,fee,currency,time,settled_amount,"+
			"settled_currency\npayment,"+string(id.NumberOf(payment))+",ch,100.00,1.00,USD,"+theDay+"T12:00:00Z,"+
			each[0]+",GBP\n"))
		_, err := d.conclude(run)
		require.NoError(t, err)
		d.assertPriced(seller, each[1], each[2])
	}
}

func TestAnAcceptedAmountIsPricedAnewAndBearsItsLinesFee(t *testing.T) {
	for name, lineFirst := range map[string]bool{"before its line": false, "after its line": true} {
		t.Run(name, func(t *testing.T) {
			d := openDesk(t)
			seller := d.PricedSeller(wire.NewFeePlan{Percent: "10", Fixed: "1", ChannelFee: wire.ChannelFeeBearerPayee})
			d.wallet = seller.Wallet
			taken := line{order: d.mismatched(wire.NewPayment{}, ordertest.USD(50_00)), amount: "50", fee: "0.30"}
			if lineFirst {
				d.reconcile(today, taken)
				d.assertPriced(seller, "0.00", "0.00")
			}
			d.resolve(wire.BreakKindAmountMismatch, accept)
			d.reconcile(today, taken)
			d.assertPriced(seller, "43.70", "6.30")
		})
	}
}

func TestAResolvedLinePassesItsFeeOnUntilTheRealOneComes(t *testing.T) {
	d := openDesk(t)
	seller := d.PricedSeller(passesItOn)
	payment := d.Payment(seller.Wallet, "100", provider.Succeeded)
	d.reconcile(today, line{order: payment, amount: "90", fee: "0.54"})
	d.resolve(wire.BreakKindAmountMismatch, writeOff)
	d.assertPriced(seller, "89.46", "10.54")

	d.reconcile(today, line{order: payment})
	d.assertPriced(seller, "89.40", "10.60")
}
