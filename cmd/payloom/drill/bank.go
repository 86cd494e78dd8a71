package drill

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/payloom/payloom/channels/bank/banktest"
	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
)

const (
	// pastDays is how long the banks' accounts have had entries before the drill, so that there are days to close.
	pastDays       = 30
	openingBalance = 5_000_000_000
	bankCharge     = "ACCOUNT FEE"
)

// bank is a pretend bank, with what only the people around it know. One treasurer deals with it, story after story.
type bank struct {
	*banktest.Bank
	channel string
	layout  banktest.Layout
	// A SEPA statement tells the payer's account, and a SEPA transfer can come back short. Neither holds for ACH.
	sepa bool
	// payees are paid again and again, and whatever goes to closed bounces.
	payees []banktest.Party
	closed banktest.Party

	mu sync.Mutex
	// unsent are the files that were gathered, and have been neither given to the bank nor voided.
	unsent map[audit.ID]bool
	// reports are those that the bank has made, and that have not been run.
	reports  [][]byte
	received map[audit.ID]audit.BankTransfer
	kept     map[audit.ID]int64
}

// The accounts are those of the configuration.
func newSEPABank(firstDay calendar.Date) *bank {
	b := &bank{
		channel: "sepa", layout: banktest.Camt053, sepa: true,
		payees: []banktest.Party{
			{Name: "First Seller", Account: "GB82WEST12345698765432"},
			{Name: "Second Seller", Account: "NL91ABNA0417164300"},
		},
		closed: banktest.Party{Name: "Former Seller", Account: "BE68539007547034"},
	}
	return b.open(banktest.Party{Name: "Drill", Account: "DE89370400440532013000"}, "EUR", firstDay)
}

func newACHBank(firstDay calendar.Date) *bank {
	const routingNumber = "123456780"
	b := &bank{
		channel: "ach", layout: banktest.BAI2,
		payees: []banktest.Party{
			{Name: "First Seller", Account: "1000001", BankCode: routingNumber},
			{Name: "Second Seller", Account: "1000002", BankCode: routingNumber},
		},
		closed: banktest.Party{Name: "Former Seller", Account: "1000003", BankCode: routingNumber},
	}
	return b.open(banktest.Party{Name: "Drill", Account: "9000001", BankCode: routingNumber}, "USD", firstDay)
}

func (b *bank) open(holder banktest.Party, currency money.Currency, firstDay calendar.Date) *bank {
	b.Bank = banktest.Open(holder, currency.Of(openingBalance))
	b.unsent, b.received, b.kept = map[audit.ID]bool{}, map[audit.ID]audit.BankTransfer{}, map[audit.ID]int64{}
	b.CloseAccount(b.closed.Account)
	for n := range pastDays {
		b.Charge(firstDay.AddDays(n), currency.Of(int64(n+1)), fmt.Sprint(bankCharge, " ", n+1))
	}
	return b
}

func (b *bank) destination(payee banktest.Party) wire.Pairs {
	if b.sepa {
		return wire.Pairs{"name": payee.Name, "iban": payee.Account}
	}
	return wire.Pairs{"name": payee.Name, "number": payee.Account, "bank_code": payee.BankCode}
}

// note changes what is known around the bank, which the branches of a story may do at once.
func (b *bank) note(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

// testimony tells the auditor what the bank has done.
func (b *bank) testimony() audit.Bank {
	b.mu.Lock()
	defer b.mu.Unlock()
	told := audit.Bank{
		Balance: b.Balance(today()).Minor, Paid: map[audit.ID][]audit.BankTransfer{},
		Received: maps.Clone(b.received), Kept: maps.Clone(b.kept),
	}
	for number, receipts := range b.Receipts() {
		order := audit.OrderOf(string(number))
		for _, receipt := range receipts {
			told.Paid[order] = append(told.Paid[order],
				audit.BankTransfer{Account: receipt.Payee.Account, Amount: receipt.Amount.Minor})
		}
	}
	return told
}

// numberOf returns what a channel calls an order.
func numberOf(order audit.ID) id.OrderNo {
	return id.OrderNo(strings.Replace(string(order), "_", "", 1))
}

// today is the day of every tenant and channel.
func today() calendar.Date { return calendar.DateOf(time.Now(), time.UTC) }
