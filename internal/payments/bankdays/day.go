// Package bankdays owns what a bank has stated of each day: which days a file stands for, which earlier files it
// replaces, and whether the balances agree with each other and with the books.
package bankdays

import (
	"slices"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

// Key is one day of an account in one currency.
type Key struct {
	Currency money.Currency
	Date     calendar.Date
}

// Day is what one file states of one day. Amounts are in minor units.
type Day struct {
	Key
	Statement id.Statement
	// Balances is nil if the file has none.
	Balances *Balances
	// Net is the sum of the file's lines of that day.
	Net int64
	// CutStart and CutEnd mark the first and the last day of an export, which may begin and end at any hour.
	CutStart, CutEnd bool
	// Over is whether the day had ended when the file came.
	Over bool
}

// Balances are those before and after a file's lines of one day.
type Balances struct{ Opening, Closing int64 }

// adjoins reports whether another file has the entries just before or just after these. Two that open with the same
// balance are two versions of one statement.
func (d Day) adjoins(other Day) bool {
	if d.Balances == nil || other.Balances == nil || d.Balances.Opening == other.Balances.Opening {
		return false
	}
	return d.Balances.Closing == other.Balances.Opening || d.Balances.Opening == other.Balances.Closing
}

// Replacement is what a file takes the place of on one day.
type Replacement struct {
	// Whole means every line of the day. Otherwise it is only the lines of Statements.
	Whole      bool
	Statements []id.Statement
}

// Covers reports whether a line of that statement goes, unless the file has it too.
func (r Replacement) Covers(statement id.Statement) bool {
	return r.Whole || slices.Contains(r.Statements, statement)
}

// Replaces works out what a file's day takes the place of, given what files have stated of that day so far.
// The day's other pages and statements stay, which their balances tell apart from its earlier versions.
func (d Day) Replaces(stated []Day) Replacement {
	if d.CutStart || d.CutEnd {
		return Replacement{}
	}
	rest := slices.DeleteFunc(slices.Clone(stated), func(other Day) bool { return other.Statement == d.Statement })
	chain := []Day{d}
	for n := 0; n < len(chain); n++ {
		link := chain[n]
		rest = slices.DeleteFunc(rest, func(other Day) bool {
			isPart := link.adjoins(other) && other.Balances.Opening != d.Balances.Opening
			if isPart {
				chain = append(chain, other)
			}
			return isPart
		})
	}
	replaced := Replacement{Whole: len(chain) == 1}
	for _, other := range rest {
		replaced.Statements = append(replaced.Statements, other.Statement)
	}
	return replaced
}
