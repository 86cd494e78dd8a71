package demo

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"github.com/payloom/payloom/channels/bank/banktest"
	"github.com/payloom/payloom/client"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
)

// BankChannel is the bank that `payloom up` comes with. The demo plays its part.
const BankChannel = "sandbox-bank"

const euro money.Currency = "EUR"

// BankAccount is the account at [BankChannel].
var BankAccount = banktest.Party{Name: "Furniture Market GmbH", Account: "DE89370400440532013000"}

var (
	hotel      = banktest.Party{Name: "Hotel am Park", Account: "DE02120300000000202051"}
	cafe       = banktest.Party{Name: "Café Linde", Account: "DE02500105170137075030"}
	joiner     = banktest.Party{Name: "Tischlerei Süd", Account: "DE02100500000054540402"}
	weaver     = banktest.Party{Name: "Atelier du Lin", Account: "FR1420041010050500013M02606"}
	glassworks = banktest.Party{Name: "Glasblazerij Noord", Account: "NL91ABNA0417164300"}
)

// treasury is a day at the shop's bank.
type treasury struct {
	*story
	bank      *banktest.Bank
	workshop  client.AccountID
	statement calendar.Date // the first day that it covers
}

// bankDay is told once, because a second pretend bank would know nothing of the first one's balance.
func (s *story) bankDay() {
	if len(get(s, s.api.ListAccountsPage, client.ListAccountsParams{Channel: BankChannel}).Data) > 0 {
		return
	}
	t := treasury{story: s, bank: banktest.Open(BankAccount, euro.Of(0)), statement: s.today()}
	t.workshop = create(s, s.api.OpenAccount, client.NewAccount{Currency: string(euro), Name: "Workshop EUR"}).ID
	invoice := t.bill("900.00", "Twelve chairs")
	if s.refused(http.StatusBadRequest, "The bank's steps") {
		return
	}
	s.chapter("A hotel pays 900.00 EUR by bank transfer, and the bank's statement confirms it.")
	t.bank.Credit(t.today(), euro.Of(900_00), hotel, invoice.OrderNo)
	t.bringStatement()
	s.follow(invoice, client.OrderStatusSettled)

	s.chapter("Three payouts go to the bank in a SEPA file. It rejects one, and debits the others in one sum.")
	t.bank.CloseAccount(glassworks.Account)
	timber, linen, glass := t.payOut("320.00", joiner), t.payOut("180.00", weaver), t.payOut("95.00", glassworks)
	t.remit()
	t.bank.Charge(t.today(), euro.Of(4_50), "Account fee")
	t.bringStatement()
	s.follow(timber, client.OrderStatusSettled)
	s.follow(linen, client.OrderStatusSettled)
	s.follow(glass, client.OrderStatusFailed)
	s.say("%s", get(s, s.api.GetPayout, glass.ID).FailureDetail)

	s.chapter("The books have the bank's closing balance.")
	accounts := get(s, s.api.ListAccountsPage, client.ListAccountsParams{Channel: BankChannel}).Data
	if n := slices.IndexFunc(accounts, func(a client.Account) bool { return a.Role == client.AccountRoleBank }); n >= 0 {
		s.expectBalance(accounts[n].ID, t.bank.Balance(t.today()).Decimal())
	} else {
		s.expect("the account at the bank", "missing", "in the books")
	}
	s.expectBalance(t.workshop, "400.00")

	s.chapter("A café pays with no reference, and its break suggests the payment. A payout waits for the next file.")
	t.bill("240.00", "Two benches")
	t.bank.Credit(t.today(), euro.Of(240_00), cafe, "benches, thank you")
	t.bringStatement()
	t.payOut("60.00", joiner)
}

func (t treasury) bill(amount client.Decimal, description string) client.Order {
	payment := create(t.story, t.api.CreatePayment, client.NewPayment{
		Amount: amount, Currency: string(euro), To: t.workshop, Channel: BankChannel, Description: description,
	})
	return await(t.story, t.api.GetPayment, payment.ID, func(now client.Order) bool {
		return now.NextAction != nil || ended(now)
	})
}

// payOut returns once the payout waits for a file.
func (t treasury) payOut(amount client.Decimal, payee banktest.Party) (payout client.Order) {
	if t.err == nil {
		payout, t.err = t.api.CreatePayout(t.ctx, client.NewIdempotencyKey(), client.NewPayout{
			From: t.workshop, Amount: amount, Currency: string(euro), Channel: BankChannel, Description: "Materials",
			Destination: client.Pairs{"name": payee.Name, "iban": payee.Account},
		}, client.Async())
	}
	await(t.story, t.api.GetPayoutTimeline, payout.ID, func(timeline client.Timeline) bool {
		return slices.ContainsFunc(timeline.Data, func(item client.TimelineItem) bool {
			return strings.Contains(item.Summary, "pending")
		})
	})
	return payout
}

// remit takes the waiting payouts to the bank, and brings its report back.
func (t treasury) remit() {
	remittance := post(t.story, t.api.CreateRemittance,
		client.NewRemittance{Channel: BankChannel, Currency: string(euro)})
	t.say("%s  %d payouts of %s", remittance.ID, remittance.Payouts, remittance.Total)
	var file bytes.Buffer
	var report []byte
	if t.err == nil {
		t.err = t.api.ExportRemittance(t.ctx, remittance.ID, &file)
	}
	if t.err == nil {
		report, t.err = t.bank.Take(t.today(), file.Bytes())
	}
	t.bring(report)
}

func (t treasury) bringStatement() {
	t.bring(t.bank.Statement(banktest.Camt053, t.statement, t.today()))
}

func (t treasury) bring(file []byte) {
	var kept client.ChannelStatement
	if t.err == nil {
		kept, t.err = t.api.UploadStatement(t.ctx, client.UploadStatementParams{Channel: BankChannel},
			bytes.NewReader(file))
	}
	t.awaitRun(client.NewReconciliation{Channel: BankChannel, Date: kept.Date, Statement: kept.ID})
}
