package bank_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels/bank/banktest"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

var payer = banktest.Party{Name: "Jörg Müller", Account: payeeIBAN}

// till is a desk whose clock stands at noon of day 1, with a bank at which money arrives.
type till struct {
	*desk
	bank   *banktest.Bank
	wallet id.Account
}

func openTill(t *testing.T) *till {
	t.Helper()
	shop := banktest.Party{Name: "Shop Ltd", Account: ourIBAN}
	d := &till{desk: openDesk(t), bank: banktest.Open(shop, ordertest.USD(0))}
	d.noonOf(1)
	d.wallet = d.Wallet()
	return d
}

func (d *till) noonOf(day int) { d.SetClock(d.day(day).Start(time.UTC).Add(12 * time.Hour)) }

// ask makes a payment that expires two days on.
func (d *till) ask(request wire.NewPayment) id.Order {
	request.To, request.Channel, request.ExpiresIn = d.wallet, ordertest.Channel, new(int64(2*86400))
	return d.send(d.AcceptPayment(request))
}

func (d *till) state(from, through int) {
	d.T.Helper()
	d.run(ordertest.Channel, through, string(d.bank.Statement(banktest.Camt053, d.day(from), d.day(through))))
}

func (d *till) statuses(orders ...id.Order) (all []sm.Status) {
	for _, order := range orders {
		all = append(all, d.Get(order).Status)
	}
	return all
}

func TestABankPaymentHasTwoWeeksByDefaultAndIsNotPolled(t *testing.T) {
	d := openTill(t)
	payment := d.send(d.AcceptPayment(wire.NewPayment{To: d.wallet, Amount: "100", Channel: ordertest.Channel}))
	assert.WithinDuration(t, d.Now().AddDate(0, 0, 14), *d.Get(payment).ExpiresAt, time.Second)
	assert.Empty(t, ordertest.Column[id.Order](d.Books, `SELECT id FROM orders WHERE poll_at IS NOT NULL`))

	card := d.AcceptPayment(wire.NewPayment{To: d.wallet, Amount: "100", Channel: "cards"})
	assert.WithinDuration(t, d.Now().Add(30*time.Minute), *d.Get(card).ExpiresAt, time.Second)
}

func TestATransferIsJudgedByItsBookingDay(t *testing.T) {
	d := openTill(t)
	hundred := wire.NewPayment{Amount: "100"}
	inTime, late, unpaid := d.ask(hundred), d.ask(hundred), d.ask(hundred)
	d.bank.Credit(d.day(3), ordertest.USD(10000), payer, quoting(inTime))
	d.bank.Credit(d.day(4), ordertest.USD(10000), payer, quoting(late))
	d.noonOf(5)
	for _, payment := range []id.Order{inTime, late, unpaid} {
		d.drive(payment, provider.Close)
	}
	require.Equal(t, []sm.Status{sm.Paying, sm.Paying, sm.Paying}, d.statuses(inTime, late, unpaid))

	d.state(1, 4)
	assert.Equal(t, []sm.Status{sm.Settled, sm.Canceled, sm.Canceled}, d.statuses(inTime, late, unpaid))
	assert.EqualValues(t, sm.Expired, *d.Get(unpaid).FailureCode)
	assert.Equal(t, "100.00", d.Balance(d.wallet))
	refund := d.send(d.RefundsOf(late)[0])
	assert.Equal(t, sm.Paying, d.Get(refund).Status)
	assert.Equal(t, "****5432", d.Get(refund).Destination["iban"])
	assert.Empty(t, d.OpenBreaks())
}

func TestAnExpiredPaymentWaitsForAMissingStatement(t *testing.T) {
	d := openTill(t)
	paid, unpaid, withdrawn := d.ask(wire.NewPayment{Amount: "100"}), d.ask(wire.NewPayment{Amount: "50"}),
		d.ask(wire.NewPayment{Amount: "20"})
	d.bank.Credit(d.day(2), ordertest.USD(10000), payer, quoting(paid))
	d.noonOf(20)
	d.state(1, 1)
	d.state(3, 4)
	for _, payment := range []id.Order{paid, unpaid, withdrawn} {
		d.drive(payment, provider.Close)
		require.NotNil(t, d.Get(payment).Attention)
	}
	d.Cancel(withdrawn)
	d.drive(withdrawn, provider.Close)
	assert.Equal(t, []sm.Status{sm.Paying, sm.Paying, sm.Canceled}, d.statuses(paid, unpaid, withdrawn))

	d.state(2, 2)
	assert.Equal(t, []sm.Status{sm.Settled, sm.Canceled}, d.statuses(paid, unpaid))
	assert.Empty(t, d.OpenBreaks())
}

func TestACreditWithNoReferenceKeepsPaymentsOfItsAmountOpen(t *testing.T) {
	d := openTill(t)
	meant, rival, other := d.ask(wire.NewPayment{Amount: "100", Reference: "INV 1042"}),
		d.ask(wire.NewPayment{Amount: "100"}), d.ask(wire.NewPayment{Amount: "50"})
	d.bank.Credit(d.day(3), ordertest.USD(10000), payer, "thank you")
	d.noonOf(5)
	d.state(1, 4)
	assert.Equal(t, []sm.Status{sm.Paying, sm.Paying, sm.Canceled}, d.statuses(meant, rival, other))

	require.NoError(t, d.resolve(wire.RemedyMatch, "INV 1042"))
	assert.Equal(t, []sm.Status{sm.Settled, sm.Canceled}, d.statuses(meant, rival))
	assert.Equal(t, "****5432", d.Get(d.AcceptRefund(wire.NewRefund{Payment: meant})).Destination["iban"])
}

func TestAMatchTakesANumberOrAReference(t *testing.T) {
	d := openTill(t)
	short, expired := d.ask(wire.NewPayment{Amount: "100", Reference: "42"}), d.ask(wire.NewPayment{Amount: "70"})
	payout := d.payout(wire.NewPayout{From: d.Funded("30"), Reference: "42"})
	d.bank.Credit(d.day(2), ordertest.USD(9500), payer, "less charges")
	d.bank.Charge(d.day(3), ordertest.USD(100), "account fee") // Its statement is missing, so both stay open.
	d.bank.Credit(d.day(4), ordertest.USD(7000), payer, "sorry for the delay")
	d.noonOf(5)
	d.state(2, 2)

	require.ErrorContains(t, d.resolve(wire.RemedyMatch, "42"), payout.String()+" and "+short.String())
	require.ErrorContains(t, d.resolve(wire.RemedyMatch, "43"), "nor the reference")
	require.NoError(t, d.resolve(wire.RemedyMatch, id.Order(quoting(short)[len("REF "):])))
	assert.Equal(t, []string{"amount_mismatch: 100.00 USD / 95.00 USD"}, d.OpenBreaks())
	require.NoError(t, d.resolve(wire.RemedyRefund, ""))
	assert.Equal(t, "95.00", d.Get(d.RefundsOf(short)[0]).Amount)

	d.state(4, 4)
	require.ErrorContains(t, d.resolve(wire.RemedyMatch, expired), "had expired")
}

func TestARefundGoesBackToThePayerInTheNextFile(t *testing.T) {
	d := openTill(t)
	payment := d.ask(wire.NewPayment{Amount: "100"})
	d.bank.Credit(d.day(1), ordertest.USD(10000), payer, quoting(payment))
	// Whoever quotes the number next does not become the payer.
	d.bank.Credit(d.day(1), ordertest.USD(1), banktest.Party{Name: "Other", Account: "DE02120300000000202051"},
		quoting(payment))
	d.state(1, 1)
	refund := d.send(d.AcceptRefund(wire.NewRefund{Payment: payment, Amount: "40"}))
	file, err := d.remittances.File(t.Context(), ordertest.Actor, d.remit().ID)
	require.NoError(t, err)
	assert.Contains(t, string(file), string(id.NumberOf(refund))+",Jörg Müller,"+payeeIBAN+",,40.00,USD")

	d.atBank(2, entry{ref: "b1", out: "40.00", text: quoting(refund)})
	assert.Equal(t, sm.Settled, d.Get(refund).Status)
	assert.Equal(t, "60.00", d.Balance(d.wallet))
	d.atBank(3, entry{ref: "b2", in: "40.00", text: quoting(refund)})
	assert.Equal(t, sm.Returned, d.Get(refund).Status)
	assert.Equal(t, "100.00", d.Balance(d.wallet))
}

func TestNoRefundStartsThatNoFileCouldCarry(t *testing.T) {
	d := openTill(t)
	mistyped, late := d.ask(wire.NewPayment{Amount: "100"}), d.ask(wire.NewPayment{Amount: "50"})
	d.Cancel(late)
	d.drive(late, provider.Close)
	d.bank.Credit(d.day(1), ordertest.USD(10000), banktest.Party{Name: "Erika", Account: "GB82WEST12345698765423"},
		quoting(mistyped))
	d.bank.Credit(d.day(1), ordertest.USD(5000), banktest.Party{}, quoting(late))
	d.state(1, 1)

	_, err := d.Orders.AcceptRefund(t.Context(), ordertest.Actor, nil, wire.NewRefund{Payment: mistyped})
	require.ErrorContains(t, err, "is not an IBAN")
	assert.Empty(t, d.RefundsOf(late))
	assert.Equal(t, []string{"status_mismatch: refunded / canceled"}, d.OpenBreaks())
	require.ErrorContains(t, d.resolve(wire.RemedyRefund, ""), "no account of its payer")
}

func TestABreakShowsItsPayerAndThePaymentsThatFit(t *testing.T) {
	d := openTill(t)
	byAmount := d.ask(wire.NewPayment{Amount: "100"})
	byName := d.ask(wire.NewPayment{Amount: "100", Metadata: wire.Pairs{"customer": "Joerg Mueller"}})
	byNumber, _ := d.ask(wire.NewPayment{Amount: "101"}), d.ask(wire.NewPayment{Amount: "7"})
	text := "Bicycle " + string(id.NumberOf(byNumber))[:27]
	d.bank.Credit(d.day(1), ordertest.USD(10000), payer, text)
	d.state(1, 1)

	page, err := d.reconcile.ListBreaks(t.Context(), ordertest.Actor, listing.Filter{})
	require.NoError(t, err)
	require.Len(t, page.Data, 1)
	assert.Equal(t, &wire.Counterparty{Name: payer.Name, Account: "****5432"}, page.Data[0].Payer)
	found, err := d.reconcile.GetBreak(t.Context(), ordertest.Actor, page.Data[0].ID)
	require.NoError(t, err)
	assert.Contains(t, found.Text, text)
	var suggested []id.Order
	for _, each := range found.Suggestions {
		suggested = append(suggested, each.Order)
	}
	assert.Equal(t, []id.Order{byNumber, byName, byAmount}, suggested)

	assert.Empty(t, ordertest.Column[string](d.Books, `
		SELECT kept FROM (
			SELECT d::text FROM bank_line_details d UNION ALL SELECT l::text FROM statement_lines l
			UNION ALL SELECT b::text FROM breaks b UNION ALL SELECT e::text FROM events e
		) AS everything (kept) WHERE kept ~ 'Müller|Bicycle|GB82'`))
}

func TestRunningAStatementAgainFindsThePayerOfAnEarlierRelease(t *testing.T) {
	d := openTill(t)
	payment := d.ask(wire.NewPayment{Amount: "100"})
	d.bank.Credit(d.day(1), ordertest.USD(10000), payer, quoting(payment))
	d.state(1, 1)
	pgtest.Exec(t, d.DB, `DELETE FROM bank_line_details`)
	_, err := d.Orders.CheckRefund(t.Context(), ordertest.Actor, wire.NewRefund{Payment: payment})
	require.ErrorContains(t, err, "run a statement that names one")

	d.state(1, 1)
	assert.Equal(t, "****5432", d.Get(d.AcceptRefund(wire.NewRefund{Payment: payment})).Destination["iban"])
}

func TestALateTransferFromBeforeARestoreIsNotRefundedByItself(t *testing.T) {
	d := openTill(t)
	payment := d.ask(wire.NewPayment{Amount: "100"})
	d.bank.Credit(d.day(4), ordertest.USD(10000), payer, quoting(payment))
	d.noonOf(6)
	pgtest.Exec(t, d.DB, `INSERT INTO restores (began_at, backup_at, resumed_at) VALUES ($1, $2, $1)`,
		d.Now(), d.day(2).Start(time.UTC))
	d.state(1, 5)
	assert.Empty(t, d.RefundsOf(payment))

	require.NoError(t, d.resolve(wire.RemedyRefund, ""))
	assert.Equal(t, "****5432", d.Get(d.RefundsOf(payment)[0]).Destination["iban"])
}
