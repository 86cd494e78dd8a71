// Package banktest is a pretend bank with one account. It pays the files that it is given, and tells of the account
// in statements and reports. It shares no code with Payloom's readers and writers, so that it checks them.
package banktest

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

// ErrDuplicate refuses a file whose identity the bank has seen before. A CSV file has none.
var ErrDuplicate = errors.New("the bank has had this file before")

// Party is the holder of an account. With an IBAN, the bank code may be empty.
type Party struct{ Name, Account, BankCode string }

// Bank is safe for concurrent use.
type Bank struct {
	// Series goes into the references of its entries, to set them apart from those of another Bank for the account.
	Series string

	holder  Party
	opening money.Money

	mu      sync.Mutex
	entries []entry
	files   map[string]bool
	closed  map[string]bool
	paid    map[id.OrderNo][]transfer
	reports int
}

// entry is one movement of the account.
type entry struct {
	ref    string
	day    calendar.Date
	amount money.Money
	party  Party
	text   string

	endToEnd string // the payer's reference
	file     string // the message ID of a file whose transfers it sums
	count    int    // of those transfers
	reason   string // of a return
}

// Open returns a bank whose account begins with that balance.
func Open(holder Party, opening money.Money) *Bank {
	return &Bank{
		holder: holder, opening: opening,
		files: map[string]bool{}, closed: map[string]bool{}, paid: map[id.OrderNo][]transfer{},
	}
}

func (b *Bank) book(e entry) {
	e.ref = fmt.Sprintf("B%s%07d", b.Series, len(b.entries)+1)
	b.entries = append(b.entries, e)
}

// Credit books money that somebody has sent.
func (b *Bank) Credit(day calendar.Date, amount money.Money, payer Party, text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.book(entry{day: day, amount: amount, party: payer, text: text})
}

// Charge books a fee of the bank's own.
func (b *Bank) Charge(day calendar.Date, amount money.Money, text string) {
	b.Credit(day, amount.Neg(), Party{}, text)
}

// CloseAccount has later transfers to an account rejected.
func (b *Bank) CloseAccount(account string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed[account] = true
}

// Take pays a payment file on that day, and returns the bank's report on it, if its format has one.
//
// A pain.001 is debited as one sum, less what its pain.002 rejects. A NACHA file is debited whole, and what cannot be
// paid is credited again and reported in a file of returns. Each row of a CSV file has a debit of its own, or none.
func (b *Bank) Take(day calendar.Date, content []byte) (report []byte, err error) {
	file, err := readPaymentFile(content, b.opening.Currency)
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if file.identity != "" && b.files[file.identity] {
		return nil, ErrDuplicate
	}
	b.files[file.identity] = true
	var paid, rejected []transfer
	for _, each := range file.transfers {
		if b.closed[each.payee.Account] {
			rejected = append(rejected, each)
		} else {
			paid, b.paid[each.order] = append(paid, each), append(b.paid[each.order], each)
		}
	}
	switch file.scheme {
	case sepa:
		if len(paid) > 0 {
			b.book(entry{
				day: day, amount: sum(paid).Neg(), text: "SEPA CREDIT TRANSFERS", file: file.identity, count: len(paid),
			})
		}
		return b.statusReport(day, file, rejected)
	case nacha:
		b.book(entry{day: day, amount: sum(file.transfers).Neg(), text: "ACH ORIGINATION SETTLEMENT"})
		return b.returnByACH(day, rejected)
	default:
		for _, each := range paid {
			b.book(entry{day: day, amount: each.amount.Neg(), party: each.payee, text: each.text})
		}
		return nil, nil
	}
}

// Return gives back the last transfer for an order, less the minor units that banks on the way have kept. A NACHA
// transfer comes back whole, with a file of returns.
func (b *Bank) Return(day calendar.Date, order id.OrderNo, kept int64) (report []byte, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	paid := b.paid[order]
	if len(paid) == 0 {
		return nil, fmt.Errorf("the bank has paid nothing for %s", order)
	}
	last := paid[len(paid)-1]
	b.paid[order] = paid[:len(paid)-1]
	if last.ach != nil {
		return b.returnByACH(day, []transfer{last})
	}
	b.book(entry{
		day: day, amount: last.amount.Currency.Of(last.amount.Minor - kept), party: last.payee,
		text: "RETURN " + last.text, endToEnd: string(order), reason: accountClosed,
	})
	return nil, nil
}

// TimesPaid returns, for each order, how many of its transfers have reached their payee and stayed there.
func (b *Bank) TimesPaid() map[id.OrderNo]int {
	b.mu.Lock()
	defer b.mu.Unlock()
	times := map[id.OrderNo]int{}
	for order, transfers := range b.paid {
		if len(transfers) > 0 {
			times[order] = len(transfers)
		}
	}
	return times
}

// Balance returns the account's balance at the end of a day.
func (b *Bank) Balance(day calendar.Date) money.Money { return b.period(day, day).closing }

// period is what a statement tells of.
type period struct {
	from, through    calendar.Date
	opening, closing money.Money
	entries          []entry
}

func (b *Bank) period(from, through calendar.Date) period {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := period{from: from, through: through, opening: b.opening, closing: b.opening}
	for _, e := range b.entries {
		if e.day > through {
			continue
		}
		p.closing.Minor += e.amount.Minor
		if e.day < from {
			p.opening.Minor += e.amount.Minor
		} else {
			p.entries = append(p.entries, e)
		}
	}
	slices.SortStableFunc(p.entries, func(a, b entry) int { return b.day.DaysUntil(a.day) })
	return p
}

func sum(transfers []transfer) (total money.Money) {
	for _, each := range transfers {
		total = each.amount.Currency.Of(total.Minor + each.amount.Minor)
	}
	return total
}
