package bank_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	sm "github.com/payloom/payloom/statemachine"
)

// settledPayout pays out all of a wallet's 100.00 on the first day.
func (d *desk) settledPayout() (wallet id.Account, payout id.Order) {
	wallet = d.Funded("100")
	payout = d.payout(wire.NewPayout{From: wallet, Amount: "100"})
	d.atBank(1, entry{ref: "b1", out: "100.00", text: quoting(payout)})
	return wallet, payout
}

func (d *desk) acceptAgainst(account id.Account) error {
	request := wire.BreakResolution{
		Remedy: wire.RemedyAccept, Account: account,
		Break: ordertest.Column[id.Break](d.Books, `SELECT id FROM breaks WHERE status = 'open' ORDER BY id`)[0],
	}
	summary, err := d.reconcile.CheckResolution(d.T.Context(), ordertest.Actor, request)
	if err != nil {
		return err
	}
	return d.reconcile.Resolve(d.T.Context(), d.Approved(), nil, request, summary, "as agreed")
}

func TestAPayoutThatComesBackShortIsReturned(t *testing.T) {
	for name, each := range map[string]struct {
		resolve  func(*desk) error
		wallet   string
		accounts []string
	}{
		"the platform bears it": {
			func(d *desk) error { return d.resolve(wire.RemedyWriteOff, "") },
			"100.00",
			[]string{"acme bank -2000", "acme write_off 2000"},
		},
		"the payee bears it": {
			func(d *desk) error { return d.resolve(wire.RemedyAccept, "") }, "80.00", []string{"acme bank -2000"},
		},
		"another account bears it": {
			func(d *desk) error {
				require.ErrorContains(d.T, d.acceptAgainst(d.Funded("19")), "19.00")
				return d.acceptAgainst(d.Funded("20"))
			},
			"100.00",
			[]string{"acme bank -2000"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := openDesk(t)
			wallet, payout := d.settledPayout()
			short := entry{ref: "b2", in: "80.00", text: quoting(payout)}
			run, err := d.finish(d.accept(ordertest.Channel, 2, d.bankFile(2, short)))
			require.NoError(t, err)
			assert.Equal(t, []int{1, 1}, []int{run.Matched, run.Breaks})
			assert.Equal(t, sm.Returned, d.Get(payout).Status)
			assert.Equal(t, "80.00", d.Get(payout).AmountReturned)
			assert.Equal(t, "80.00", d.Balance(wallet))
			assert.Equal(t, []string{"amount_mismatch: 100.00 USD / 80.00 USD"}, d.OpenBreaks())

			require.NoError(t, each.resolve(d))
			d.atBank(2, short)
			assert.Equal(t, each.wallet, d.Balance(wallet))
			assert.Equal(t, each.accounts, d.accounts())
			assert.Empty(t, d.OpenBreaks())
		})
	}
}

func TestAShortReturnGivesThePlatformFeeBackWhole(t *testing.T) {
	d := openDesk(t)
	wallet := d.Funded("102")
	payout := d.payout(wire.NewPayout{
		From: wallet, Amount: "100", PlatformFee: &wire.NewSplit{To: d.Wallet(), Amount: "2"},
	})
	d.atBank(1, entry{ref: "b1", out: "100.00", text: quoting(payout)},
		entry{ref: "b2", in: "80.00", text: quoting(payout)})
	assert.Equal(t, "82.00", d.Balance(wallet))
}

func TestATokenAmountReturnsNothing(t *testing.T) {
	d := openDesk(t)
	wallet, payout := d.settledPayout()
	d.atBank(2, entry{ref: "b2", in: "0.01", text: quoting(payout)})
	assert.Equal(t, sm.Settled, d.Get(payout).Status)
	assert.Equal(t, "0.00", d.Balance(wallet))

	d.atBank(3, entry{ref: "b3", in: "60.00", text: quoting(payout)},
		entry{ref: "b4", in: "100.00", text: quoting(payout)})
	assert.Equal(t, "100.00", d.Balance(wallet), "the whole return is the one that counts")
	assert.Equal(t, []string{"amount_mismatch: 100.00 USD / 0.01 USD", "amount_mismatch: 100.00 USD / 60.00 USD"},
		d.OpenBreaks())
}

func TestStaffVouchForAReturnOfLessThanHalf(t *testing.T) {
	for _, named := range []bool{true, false} {
		t.Run(map[bool]string{true: "with its number", false: "without"}[named], func(t *testing.T) {
			d := openDesk(t)
			wallet, payout := d.settledPayout()
			back := entry{ref: "b2", in: "40.00"}
			if named {
				back.text = quoting(payout)
			}
			d.atBank(2, back)
			require.NoError(t, d.resolve(wire.RemedyMatch, payout))
			assert.Equal(t, "40.00", d.Balance(wallet))
			require.NoError(t, d.resolve(wire.RemedyWriteOff, ""))
			assert.Equal(t, 1, d.atBank(2, back))
			assert.Equal(t, "100.00", d.Balance(wallet))
			assert.Empty(t, d.OpenBreaks())
		})
	}
}

// leftSettled gives the books as the release left them: a short credit with a break, and its payout settled.
func (d *desk) leftSettled() (id.Account, id.Order) {
	wallet, payout := d.settledPayout()
	d.atBank(2, entry{ref: "b2", in: "8.00", text: quoting(payout)})
	for _, sql := range []string{
		`UPDATE statement_lines SET amount = 8000, settled = 8000 WHERE channel_ref = 'b2'`,
		`UPDATE breaks SET actual = '80.00' WHERE kind = 'amount_mismatch'`,
	} {
		_, err := d.DB.Exec(d.T.Context(), sql)
		require.NoError(d.T, err)
	}
	return wallet, payout
}

func TestAShortReturnFromTheReleaseIsWrittenOffToItsPayee(t *testing.T) {
	for _, afterARun := range []bool{true, false} {
		t.Run(map[bool]string{true: "after a run", false: "at once"}[afterARun], func(t *testing.T) {
			d := openDesk(t)
			wallet, payout := d.leftSettled()
			if afterARun {
				d.run(ordertest.Channel, 3, "")
			}
			assert.Equal(t, []string{"amount_mismatch: 100.00 USD / 80.00 USD"}, d.OpenBreaks())
			require.NoError(t, d.resolve(wire.RemedyWriteOff, ""))
			d.run(ordertest.Channel, 4, "")
			assert.Equal(t, sm.Returned, d.Get(payout).Status)
			assert.Equal(t, "100.00", d.Balance(wallet))
			assert.Equal(t, []string{"acme bank -2000", "acme write_off 2000"}, d.accounts())
			assert.Empty(t, d.OpenBreaks())
		})
	}
}
