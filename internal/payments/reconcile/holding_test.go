package reconcile_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
)

// openSellersDesk has a wallet whose money is pending until it settles, with a tenth in reserve for 30 days.
func openSellersDesk(t *testing.T, delayDays int) *desk {
	t.Helper()
	d := openDesk(t)
	d.wallet = d.WalletUnder(
		wire.NewSettlementPlan{DelayDays: delayDays, Reserve: &wire.Reserve{Percent: "10", Days: 30}})
	return d
}

func TestARunFreesWhatItHasSettledBeforeItEnds(t *testing.T) {
	d := openSellersDesk(t, 0)
	stated, missing := d.paid(), d.paid()
	d.AssertParts(d.wallet, "180.00", "20.00", "0.00")

	d.reconcile(today, line{order: stated})
	d.AssertParts(d.wallet, "90.00", "20.00", "90.00")
	assert.Equal(t, []string{"payment.paid", "payment.settled", "payment.released"}, d.Events(stated)[2:])
	assert.Equal(t, []wire.Split{{To: d.wallet, Amount: "100.00", Pending: "0.00", Reserved: "10.00"}},
		d.Get(stated).Splits)
	assert.Empty(t, ordertest.Column[string](d.Books, `SELECT type FROM events WHERE type LIKE 'hold.%'`))
	d.verify()

	d.Elapse(31 * 24 * time.Hour)
	d.ReleaseDue()
	d.AssertParts(d.wallet, "90.00", "10.00", "100.00")
	assert.Equal(t, "10.00", d.Get(missing).Splits[0].Reserved, "a reserve is never freed before its pending part")
}

func TestADelayCountsBusinessDaysInTheTenantsZone(t *testing.T) {
	d := openSellersDesk(t, 2)
	pgtest.Exec(t, d.DB, `UPDATE tenants SET time_zone = 'Pacific/Auckland'`) // It is Friday there.
	settled := d.paid()
	d.paid()
	d.reconcile(today, line{order: settled})

	coming, err := ledger.ComingReleases(t.Context(), d.DB, pgtest.Tenant, d.wallet)
	require.NoError(t, err)
	assert.Equal(t, []ledger.ComingRelease{
		{Date: "2024-03-19", Purpose: wire.HoldPurposePending, Minor: 90_00, Payments: 1},
		{Date: "2024-04-14", Purpose: wire.HoldPurposeReserve, Minor: 10_00, Payments: 1},
		{Purpose: wire.HoldPurposePending, Minor: 90_00, Payments: 1},
		{Purpose: wire.HoldPurposeReserve, Minor: 10_00, Payments: 1},
	}, coming)

	d.SetClock(time.Date(2024, time.March, 18, 10, 59, 59, 0, time.UTC))
	d.ReleaseDue()
	d.AssertParts(d.wallet, "180.00", "20.00", "0.00")
	d.Elapse(time.Second)
	d.ReleaseDue()
	d.AssertParts(d.wallet, "90.00", "20.00", "90.00")
}

func TestALineThatIsTakenBackMakesTheSharePendingAgain(t *testing.T) {
	d := openSellersDesk(t, 0)
	d.terms.FeeRate = nil
	payment := d.paid()
	d.reconcile(today, line{order: payment})
	d.Refund(payment, "20", provider.Succeeded)
	d.AssertParts(d.wallet, "0.00", "0.00", "80.00")
	d.Move(d.wallet, d.Wallet(), "50")

	d.reconcile(today, line{order: payment, amount: "90"})
	d.AssertParts(d.wallet, "70.00", "10.00", "-50.00")
	assert.Equal(t, "50.00", d.Standing(d.wallet).Deficit)
	d.verify()

	d.reconcile(today, line{order: payment})
	d.AssertParts(d.wallet, "0.00", "10.00", "20.00")
	assert.Equal(t, "0.00", d.Standing(d.wallet).Deficit)
}

func TestALineThatIsWrittenOffIsWaitedForNoLonger(t *testing.T) {
	d := openSellersDesk(t, 0)
	payment := d.paid()
	d.reconcile(today)
	d.AssertParts(d.wallet, "90.00", "10.00", "0.00")

	d.resolve(wire.BreakKindMissingInStatement, writeOff)
	d.ReleaseDue()
	d.AssertParts(d.wallet, "0.00", "10.00", "90.00")

	d.reconcile(tomorrow, line{order: payment})
	d.AssertParts(d.wallet, "0.00", "10.00", "90.00")
}

func TestALineThatIsAcceptedFreesItsShare(t *testing.T) {
	d := openSellersDesk(t, 0)
	d.reconcile(today, line{order: d.paid(), amount: "90"})
	d.AssertParts(d.wallet, "90.00", "10.00", "0.00")

	d.resolve(wire.BreakKindAmountMismatch, writeOff)
	d.ReleaseDue()
	d.AssertParts(d.wallet, "0.00", "10.00", "90.00")
}
