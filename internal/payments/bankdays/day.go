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
	// PagesBefore and PagesAfter mark such a cut as that of a page, which another page is to join.
	PagesBefore, PagesAfter bool
	// Over is whether the day had ended when the file came.
	Over bool

	// ofPage is set on each day of a page, since nothing keeps the other pages from having lines of it.
	ofPage bool
}

// Stray is the lines that a statement has dated outside its own period. They are booked to their own day, while the
// bank's balance has them on CountsOn, the nearest day of the statement.
type Stray struct {
	Key
	Statement id.Statement
	CountsOn  calendar.Date
	Net       int64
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

// isEdgeOfExport reports whether the day is cut at an hour of somebody's choosing, so that other files may overlap it.
func (d Day) isEdgeOfExport() bool { return d.CutStart && !d.PagesBefore || d.CutEnd && !d.PagesAfter }

// Replacement is what a file takes the place of on one day.
type Replacement struct {
	// Whole means every line of the day. Otherwise it is only the lines of Statements.
	Whole      bool
	Statements []id.Statement
	// Beside has the day's other statements and pages, whose entries are surely not the file's.
	Beside []id.Statement
	// Completes means that Statements are only cut copies of the file.
	Completes bool
	// News is whether the file states the day, and no earlier one has stated the same.
	News bool
}

// Covers reports whether a line of that statement goes, unless the file has it too.
func (r Replacement) Covers(statement id.Statement) bool {
	return r.Whole || slices.Contains(r.Statements, statement)
}

// repeats reports whether another file has told all that this one tells of the day.
func (d Day) repeats(other Day) bool {
	sameBalances := d.Balances == nil && other.Balances == nil ||
		d.Balances != nil && other.Balances != nil && *d.Balances == *other.Balances
	return sameBalances && d.Net == other.Net && (other.Over || !d.Over)
}

// Replaces works out what a file's day takes the place of, given what files have stated of that day so far.
// The day's other pages and statements stay, which their balances tell apart from its earlier versions.
func (d Day) Replaces(stated []Day) Replacement {
	rest := slices.Clone(stated)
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
	replaced := Replacement{News: !slices.ContainsFunc(stated, d.repeats)}
	for _, other := range chain[1:] {
		// One that closes with the same balance may be the whole of which this is the end.
		if !d.isEdgeOfExport() && !other.isEdgeOfExport() && other.Balances.Closing != d.Balances.Closing {
			replaced.Beside = append(replaced.Beside, other.Statement)
		}
	}
	if d.CutStart || d.CutEnd || d.ofPage {
		return replaced
	}
	replaced.Whole = len(chain) == 1
	for _, other := range rest {
		replaced.Statements = append(replaced.Statements, other.Statement)
	}
	return replaced
}

// Replacements works out what a file takes the place of, given the days and the strays that are stored.
func (f File) Replacements(days []Day, strays []Stray) map[Key]Replacement {
	stated := map[Key][]Day{}
	for _, day := range days {
		stated[day.Key] = append(stated[day.Key], day)
	}
	replaced := make(map[Key]Replacement, len(f.Days))
	for key, day := range f.Days {
		r := day.Replaces(stated[key])
		for _, other := range stated[key] {
			if day.isEdgeOfExport() && slices.Contains(f.CutCopies, other.Statement) {
				r.Statements, r.Completes = append(r.Statements, other.Statement), true
			}
		}
		replaced[key] = r
	}
	// A stray goes with the statement that brought it, and not with the day that it is dated.
	for _, stray := range strays {
		goes := slices.Contains(replaced[Key{stray.Currency, stray.CountsOn}].Statements, stray.Statement)
		r, isStated := replaced[stray.Key]
		hasThatDay := slices.ContainsFunc(stated[stray.Key], func(d Day) bool { return d.Statement == stray.Statement })
		switch {
		case goes && !hasThatDay && !r.Covers(stray.Statement):
			r.Statements = append(r.Statements, stray.Statement)
		case !goes && isStated:
			r.Whole = false
		default:
			continue
		}
		replaced[stray.Key] = r
	}
	return replaced
}
