package bank_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels/bank/banktest"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/reconcile"
	sm "github.com/payloom/payloom/statemachine"
)

// sendWaiting gathers the waiting payouts, and hands their file over.
func (d *desk) sendWaiting() (id.Remittance, []byte) {
	d.T.Helper()
	made, err := d.remittances.Create(d.T.Context(), ordertest.Actor, nil,
		wire.NewRemittance{Channel: ordertest.Channel, Currency: "USD"})
	require.NoError(d.T, err)
	content, err := d.remittances.File(d.T.Context(), ordertest.Actor, made.ID)
	require.NoError(d.T, err)
	return made.ID, content
}

// sentPair has payouts of 30.00 and 50.00 from a wallet of 80.00 in a file that is with the bank.
func (d *desk) sentPair() (wallet id.Account, first, second id.Order, file id.Remittance) {
	wallet = d.Funded("80")
	first, second = d.payout(wire.NewPayout{From: wallet}), d.payout(wire.NewPayout{From: wallet, Amount: "50"})
	file, _ = d.sendWaiting()
	return wallet, first, second, file
}

func pain002(file id.Remittance, status, code string, rejected ...id.Order) string {
	reason := "<StsRsnInf><Rsn><Cd>" + code + "</Cd></Rsn><AddtlInf>Erika Beispiel</AddtlInf></StsRsnInf>"
	var transfers string
	for _, order := range rejected {
		transfers += fmt.Sprintf(
			"<TxInfAndSts><OrgnlEndToEndId>%s</OrgnlEndToEndId><TxSts>RJCT</TxSts>%s</TxInfAndSts>",
			strings.ToUpper(string(id.NumberOf(order))), reason)
	}
	if status != "RJCT" {
		reason = ""
	}
	return fmt.Sprintf(`<Document><CstmrPmtStsRpt><OrgnlGrpInfAndSts><OrgnlMsgId>%[1]s</OrgnlMsgId><GrpSts>%s</GrpSts>%s
		</OrgnlGrpInfAndSts><OrgnlPmtInfAndSts><OrgnlPmtInfId>%[1]s</OrgnlPmtInfId>%[4]s</OrgnlPmtInfAndSts>
		</CstmrPmtStsRpt></Document>`, payfile.MessageID(file), status, reason, transfers)
}

// report runs a report, and returns its counts of lines, matched and breaks.
func (d *desk) report(day int, content string) []int {
	d.T.Helper()
	run, err := d.finish(d.accept(ordertest.Channel, day, content))
	require.NoError(d.T, err)
	return []int{run.Lines, run.Matched, run.Breaks}
}

func (d *desk) statusesOf(all ...id.Order) (statuses []sm.Status) {
	for _, order := range all {
		statuses = append(statuses, d.Get(order).Status)
	}
	return statuses
}

// voidFile voids one that has left, on statements that lack it and that the bank then corrects.
func (d *desk) voidFile(file id.Remittance) error {
	const assume = `
		INSERT INTO bank_days (tenant, channel, currency, date)
		SELECT tenant, channel, currency, (created_at AT TIME ZONE 'UTC')::date + n
		FROM remittances, generate_series(-1, 7) n WHERE id = $1 ON CONFLICT DO NOTHING RETURNING date::text`
	assumed := ordertest.Column[string](d.Books, assume, file)
	_, refusal := d.remittances.Void(d.T.Context(), ordertest.Actor, nil, file, wire.Action{Reason: "it never arrived"})
	_, err := d.DB.Exec(d.T.Context(), `DELETE FROM bank_days WHERE date::text = ANY($1)`, assumed)
	require.NoError(d.T, err)
	return refusal
}

func TestARejectionFailsItsPayoutAndReplacesNoDay(t *testing.T) {
	d := openDesk(t)
	wallet, first, second, file := d.sentPair()
	d.atBank(1, entry{ref: "f1", out: "1.00", text: "account fee"})
	for range 2 {
		assert.Equal(t, []int{1, 1, 0}, d.report(1, pain002(file, "PART", "AC04", first)))
	}
	got := d.Get(first)
	assert.Equal(t, []sm.Status{sm.Failed, sm.Paying}, d.statusesOf(first, second))
	assert.EqualValues(t, sm.ChannelDeclined, *got.FailureCode)
	assert.Equal(t, "AC04", got.BankReason)
	assert.Equal(t, "the bank rejected it: the account is closed (AC04)", got.FailureDetail)
	assert.Equal(t, "30.00", d.Standing(wallet).Available)
	assert.Equal(t, []string{"acme bank -100", "acme fees 100"}, d.accounts())
	assert.Empty(t, ordertest.Column[string](d.Books, `SELECT type FROM events e WHERE e::text LIKE '%Beispiel%'`))
	require.Error(t, d.voidFile(file), "the bank has the rest of the file")
}

func TestARejectedFileFailsAllButASecondCopyNone(t *testing.T) {
	d := openDesk(t)
	_, first, second, file := d.sentPair()
	assert.Equal(t, []int{1, 1, 0}, d.report(1, pain002(file, "ACTC", "")))
	assert.Equal(t, []int{1, 0, 1}, d.report(1, pain002(file, "RJCT", "DU01")))
	assert.Equal(t, []int{1, 0, 1}, d.report(1, pain002(file, "PART", "AM05", first)))
	assert.Equal(t, []sm.Status{sm.Paying, sm.Paying}, d.statusesOf(first, second))

	assert.Equal(t, []int{1, 1, 0}, d.report(2, pain002(file, "RJCT", "AM04")))
	assert.Equal(t, []sm.Status{sm.Failed, sm.Failed}, d.statusesOf(first, second))
	assert.Equal(t, "AM04", d.Get(second).BankReason)
}

func TestTheRejectionOfAVoidedFileLeavesItsSuccessorAlone(t *testing.T) {
	d := openDesk(t)
	_, first, second, voided := d.sentPair()
	require.NoError(t, d.voidFile(voided))
	d.report(1, pain002(voided, "RJCT", "FF01"))
	d.sendWaiting()
	d.report(1, pain002(voided, "RJCT", "AC04", first))
	assert.Equal(t, []sm.Status{sm.Paying, sm.Paying}, d.statusesOf(first, second))
}

func TestWhatAReportNamesWronglyIsABreak(t *testing.T) {
	d := openDesk(t)
	wallet, first, _, file := d.sentPair()
	d.Move(d.Funded("30"), wallet, "30")
	ungathered := d.payout(wire.NewPayout{From: wallet})
	assert.Equal(t, []int{1, 0, 1}, d.report(1, pain002(file, "PART", "AC04", ungathered)))
	assert.Equal(t, []int{2, 0, 2}, d.report(1, pain002(id.New[id.Remittance](), "RJCT", "AC04", first)))
	assert.Equal(t, []sm.Status{sm.Paying, sm.Paying}, d.statusesOf(first, ungathered))

	_, err := d.upload(ordertest.Actor, "cards", 1, pain002(file, "RJCT", "AC04"))
	require.ErrorContains(t, err, "is no bank")
}

func TestTheRejectionOfADebitedPayoutWaitsForItsCredit(t *testing.T) {
	d := openDesk(t)
	wallet, first, _, file := d.sentPair()
	d.atBank(1, entry{ref: "b1", out: "30.00", text: quoting(first)})
	d.report(1, pain002(file, "PART", "AC01", first))
	assert.Equal(t, sm.Settled, d.Get(first).Status)
	assert.Empty(t, d.OpenBreaks())

	bank := banktest.Open(banktest.Party{Account: ourIBAN}, ordertest.USD(0))
	bank.Credit(d.day(1), ordertest.USD(-3000), banktest.Party{}, quoting(first))
	quiet := strings.ReplaceAll(string(bank.Statement(banktest.Camt053, d.day(1), d.day(8))), "B0000001", "b1")
	d.run(ordertest.Channel, 8, quiet)
	assert.Equal(t, []string{"status_mismatch: 30.00 USD / none"}, d.OpenBreaks())

	d.atBank(9, entry{ref: "b2", in: "30.00", text: "reversal"})
	assert.Equal(t, sm.Returned, d.Get(first).Status)
	assert.Equal(t, "AC01", d.Get(first).BankReason)
	assert.Equal(t, "30.00", d.Standing(wallet).Available)
	assert.Empty(t, d.OpenBreaks())
}

func TestARejectedPayoutThatIsDebitedAndCreditedStaysFailed(t *testing.T) {
	for _, creditDay := range []int{1, 2} {
		t.Run(fmt.Sprint("credited on day ", creditDay), func(t *testing.T) {
			d := openDesk(t)
			wallet, first, _, file := d.sentPair()
			d.report(1, pain002(file, "PART", "AC04", first))
			debit, credit := entry{ref: "b1", out: "30.00", text: quoting(first)}, entry{ref: "b2", in: "30.00"}
			if creditDay == 1 {
				d.atBank(1, debit, credit)
				assert.NotContains(t, d.Events(first), "payout.paid_late")
			} else {
				d.atBank(1, debit)
				d.atBank(2, credit)
			}
			assert.Equal(t, sm.Failed, d.Get(first).Status)
			assert.Equal(t, "30.00", d.Standing(wallet).Available)
			assert.Empty(t, d.accounts())
			assert.Empty(t, d.OpenBreaks())
		})
	}
}

func TestACreditThatCouldBeAnOpenPaymentIsLeftToStaff(t *testing.T) {
	d := openDesk(t)
	wallet := d.Funded("100")
	payout := d.payout(wire.NewPayout{From: wallet, Amount: "100"})
	file, _ := d.sendWaiting()
	d.payment(wallet)
	d.atBank(1, entry{ref: "b1", out: "100.00", text: quoting(payout)}, entry{ref: "b2", in: "100.00"})
	d.report(1, pain002(file, "RJCT", "AC04"))
	assert.Equal(t, sm.Settled, d.Get(payout).Status)

	require.NoError(t, d.resolve(wire.RemedyMatch, payout))
	assert.Equal(t, sm.Returned, d.Get(payout).Status)
	assert.Equal(t, "AC04", d.Get(payout).BankReason)
}

func TestAnOperatorsReportWaitsForASecondPerson(t *testing.T) {
	d := openDesk(t)
	_, first, _, file := d.sentPair()
	kept, err := d.upload(ordertest.Actor, ordertest.Channel, 1, pain002(file, "PART", "AC04", first))
	require.NoError(t, err)
	operator := d.Approved()
	approval := operator.Approval
	operator.Approval = ""
	run, err := d.reconcile.Accept(t.Context(), operator, nil,
		wire.NewReconciliation{Channel: ordertest.Channel, Statement: kept.ID})
	require.NoError(t, err)
	_, err = d.finish(run)
	require.ErrorIs(t, err, reconcile.ErrNeedsApproval)
	assert.Equal(t, sm.Paying, d.Get(first).Status)
	summary, err := d.reconcile.CheckProposed(t.Context(), operator, run.ID)
	require.NoError(t, err)
	assert.Contains(t, summary, "AC04. What it rejects fails")

	_, err = d.reconcile.MarkProposed(t.Context(), run.ID, approval)
	require.NoError(t, err)
	operator.Approval = approval
	approved, err := d.reconcile.AcceptApproved(t.Context(), operator, nil, run.ID)
	require.NoError(t, err)
	run, err = d.reconcile.Load(t.Context(), approved)
	require.NoError(t, err)
	_, err = d.finish(run)
	require.NoError(t, err)
	assert.Equal(t, sm.Failed, d.Get(first).Status)
}

func TestAStatementGivesAReturnItsReason(t *testing.T) {
	for name, layout := range map[string]banktest.Layout{"camt.053": banktest.Camt053, "MT940": banktest.MT940} {
		t.Run(name, func(t *testing.T) {
			d := openDesk(t)
			wallet := d.Funded("30")
			payout := d.payout(wire.NewPayout{From: wallet})
			_, content := d.sendWaiting()
			bank := banktest.Open(banktest.Party{Account: ourIBAN}, ordertest.USD(0))
			_, err := bank.Take(d.day(1), content)
			require.NoError(t, err)
			_, err = bank.Return(d.day(2), id.NumberOf(payout), 2500)
			require.NoError(t, err)
			d.run(ordertest.Channel, 2, string(bank.Statement(layout, d.day(1), d.day(2))))
			got := d.Get(payout)
			assert.Equal(t, sm.Returned, got.Status)
			assert.Equal(t, "the bank returned it: the account is closed (AC04)", got.FailureDetail)
			assert.Equal(t, "5.00", d.Balance(wallet))
			assert.Equal(t, []string{"amount_mismatch: 30.00 USD / 5.00 USD"}, d.OpenBreaks())
		})
	}
}
