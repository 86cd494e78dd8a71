package sellers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
)

func TestAPartPayoutCarriesTheRestForward(t *testing.T) {
	s := openShop(t)
	payment := s.sell("100")
	s.Refund(payment, "10", provider.Succeeded)
	s.Dispute(payment, "d1", 500, "open")
	first := s.payOut("60", provider.Succeeded)
	s.Dispute(payment, "d1", 500, "won")
	s.Move(s.Funded("7"), s.wallet, "7")
	second := s.payOut("37", provider.Succeeded)

	assert.Equal(t, []string{"payment 100.00", "refund -10.00", "dispute -5.00", "carried_forward -25.00"},
		s.items(first))
	assert.Equal(t, []string{"brought_forward 25.00", "dispute_won 5.00", "transaction 7.00"}, s.items(second))
}

func TestAPaymentInEscrowGoesToThePayoutAfterItsRelease(t *testing.T) {
	s := openShop(t)
	held := s.sellInEscrow("100")
	s.Refund(held, "30", provider.Succeeded)
	s.sell("20")
	first := s.payOut("20", provider.Succeeded)
	s.release(held)
	second := s.payOut("70", provider.Succeeded)

	assert.Equal(t, []string{"payment 20.00"}, s.items(first))
	assert.Equal(t, []string{"payment 100.00", "refund -30.00"}, s.items(second))
}

func TestAPaymentThatAnOpenRefundTookFromEscrowIsKeptBack(t *testing.T) {
	s := openShop(t)
	refund := s.Refund(s.sellInEscrow("100"), "100", provider.Pending)
	s.sell("20")
	first := s.payOut("20", provider.Succeeded)
	s.CallBack(refund, provider.Succeeded)
	s.sell("5")

	assert.Equal(t, []string{"payment 20.00"}, s.items(first))
	assert.Equal(t, []string{"payment 100.00", "refund -100.00", "payment 5.00"},
		s.items(s.payOut("5", provider.Succeeded)))
}

func TestAFailedPayoutsItemsGoToALaterOne(t *testing.T) {
	s := openShop(t)
	s.sell("100")
	failing := s.payOut("60", provider.Pending)
	s.sell("1")
	meanwhile := s.payOut("41", provider.Succeeded)
	s.CallBack(failing, provider.Failed)
	s.sell("2")
	s.payOut("62", provider.Failed)
	last := s.payOut("62", provider.Succeeded)

	assert.Equal(t, []string{"payment 100.00", "carried_forward -40.00"}, s.items(failing))
	assert.Equal(t, []string{"brought_forward 40.00", "payment 1.00"}, s.items(meanwhile))
	assert.Equal(t, []string{"brought_forward -40.00", "payment 100.00", "payment 2.00"}, s.items(last))
}

func TestAPayoutsFeeAndReturnAreItems(t *testing.T) {
	s := openShop(t)
	revenue := s.Wallet()
	s.sell("100")
	bounced := s.Sent(s.AcceptPayout(wire.NewPayout{
		From: s.wallet, Amount: "98", PlatformFee: &wire.NewSplit{To: revenue, Amount: "2"},
	}), provider.Succeeded)
	s.CallBack(bounced, provider.Returned)

	assert.Equal(t, []string{"payment 100.00", "payout_fee -2.00 (0.00 less 2.00)"}, s.items(bounced))
	assert.Equal(t, []string{"return 100.00 (98.00 less -2.00)"}, s.items(s.payOut("100", provider.Succeeded)))
}

func TestItemsKeepTheirPayoutWhenClocksDiffer(t *testing.T) {
	s := openShop(t)
	s.sell("1")
	// A process whose clock is ahead has been here, so all that follows would have one time.
	pgtest.Exec(t, s.DB, `UPDATE accounts SET stamped_at = now() + interval '1 minute' WHERE id = $1`, s.wallet)
	s.sell("10")
	s.sell("11")
	held := s.sellInEscrow("30")
	first := s.payOut("22", provider.Pending)
	s.release(held)
	s.sell("20")
	second := s.payOut("50", provider.Succeeded)

	assert.Equal(t, []string{"payment 1.00", "payment 10.00", "payment 11.00"}, s.items(first))
	assert.Equal(t, []string{"payment 30.00", "payment 20.00"}, s.items(second))
}

func TestAHoldThatThePreviousReleaseEndsIsDated(t *testing.T) {
	t.Parallel()
	s := shopOn(ordertest.OpenUnverified(t))
	held := s.sellInEscrow("100")
	s.sell("20")
	first := s.payOut("20", provider.Succeeded)
	pgtest.Exec(t, s.DB, `UPDATE holds SET status = 'released' WHERE order_id = $1`, held)
	pgtest.Exec(t, s.DB, `UPDATE accounts SET held = 0 WHERE id = $1`, s.wallet)

	assert.Equal(t, []string{"payment 20.00"}, s.items(first))
	assert.Equal(t, []string{"payment 100.00"}, s.items(s.payOut("100", provider.Succeeded)))
}

func TestOnlyATenantsOwnPayoutHasItems(t *testing.T) {
	s := openShop(t)
	payment := s.sell("100")
	payout, refused := s.payOut("60", provider.Succeeded), s.AcceptPayout(wire.NewPayout{From: s.wallet, Amount: "50"})
	s.Admit(refused)
	assert.Empty(t, s.items(refused), "it never put a hold")

	_, err := s.sellers.PayoutItems(t.Context(), access.CommandLine("other"), payout, listing.Filter{})
	assert.True(t, problem.Is(err, problem.NotFound), err)
	_, err = s.sellers.PayoutItems(t.Context(), ordertest.Actor, payment, listing.Filter{})
	assert.True(t, problem.Is(err, problem.NotFound), err)

	page, err := s.sellers.PayoutItems(t.Context(), ordertest.Actor, payout, listing.Filter{Limit: 1})
	require.NoError(t, err)
	for _, cursor := range []string{"!", "bm90aGluZw", *page.NextCursor} {
		_, err = s.sellers.PayoutItems(t.Context(), ordertest.Actor, refused, listing.Filter{Cursor: cursor})
		assert.ErrorIs(t, err, listing.ErrBadCursor)
	}
}
