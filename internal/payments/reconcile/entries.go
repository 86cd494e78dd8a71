package reconcile

import (
	"strings"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/books/breaks"
)

// One file may give a bank's entry as one line, and another list its transactions. Before a file is imported, its
// entries are set against the stored ones, so that the money is stored once whichever comes first.

// noticePrefix begins the reference of a camt.054's separate entries of one day, which a statement may sum.
const noticePrefix = "notice/"

// bankEntry is what is known of the transactions behind an entry.
type bankEntry struct {
	date         calendar.Date
	ref          string
	amount       money.Money
	transactions int           // 0 if the bank does not say
	file         id.Remittance // that it names
	listed       bool          // a file of the bank's has listed its transactions
	otherRef     string
	unmarked     bool // nothing says that it sums transactions, though it may
}

// isSeparate reports whether the bank has listed the transactions as entries of their own.
func (e bankEntry) isSeparate() bool { return strings.HasPrefix(e.ref, noticePrefix) }

// storedEntry is an entry that has a line, or a line for each part.
type storedEntry struct {
	bankEntry
	parts, bookedParts int
	partsSum           int64
	seenAs             string // its reference in the file that is being imported, if that has it
}

func (e *storedEntry) isSplitInto(amount money.Money) bool {
	return e != nil && e.parts > 0 && e.amount.Currency.Of(e.partsSum) == amount
}

// fileEntry is an entry as a file has it.
type fileEntry struct {
	bankEntry
	lines  []entryLine // one, unless it is listed
	stored *storedEntry
}

type entryLine struct {
	position int
	subject  breaks.Subject
	ref      string
}

// row returns what is known of the entry once the file is imported.
func (e *fileEntry) row() bankEntry {
	if e.stored == nil {
		return e.bankEntry
	}
	row := e.stored.bankEntry
	if row.listed = row.listed || e.listed; unpadded(e.ref) != unpadded(row.ref) {
		row.otherRef = e.ref
	}
	return row
}
