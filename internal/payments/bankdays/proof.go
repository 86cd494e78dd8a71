package bankdays

import (
	"fmt"
	"slices"

	"github.com/payloom/payloom/internal/base/calendar"
)

// Cause is where the bank and the books part.
type Cause string

// The causes.
const (
	// Opening is the balance that the account had before its first statement.
	Opening Cause = "opening"
	// Gap is an opening balance that does not follow from the balance before it.
	Gap Cause = "gap"
	// Closing is a closing balance that the day's lines do not lead to.
	Closing Cause = "closing"
	// Adjusted is what adjustments have posted to the bank account, and no statement has.
	Adjusted Cause = "adjusted"
)

// Difference is one cause for which the books differ from the bank. Later days carry it along, and add none.
type Difference struct {
	Cause Cause
	// Date is the day of the balance at which it first shows, and Since that of the balance before.
	Date, Since calendar.Date
	// Bank is that balance, and Minor how much of it the books lack.
	Bank, Minor int64
}

// Name is the same for as long as the difference is.
func (d Difference) Name() string {
	if d.Cause == Opening || d.Cause == Adjusted {
		return fmt.Sprintf("%s/%d", d.Cause, d.Minor)
	}
	return fmt.Sprintf("%s/%s/%d", d.Cause, d.Date, d.Minor)
}

// Adjustment is a posting to the bank account that no line and no break of the bank stands behind.
type Adjustment struct {
	Date  calendar.Date
	Minor int64
}

// Books is what the ledger has.
type Books struct {
	Balance int64
	// Accepted has what resolutions have posted, by the name of their difference.
	Accepted    map[string]int64
	Adjustments []Adjustment // oldest first
}

// Proof is the result of comparing a bank's balances with the books.
type Proof struct {
	// Open are the differences that nothing explains, and Accepted those that a resolution still stands for.
	Open, Accepted []Difference
	// ConfirmedThrough is the last day whose closing balance the books have, as they have every earlier one.
	ConfirmedThrough calendar.Date
}

// Prove compares each balance that the bank has stated with the books. Lines count on their booking day, even if
// the ledger had closed it. One that waits under a break of its own counts too, so that it is told only once.
func (h History) Prove(books Books) (proof Proof) {
	days := h.byDay()
	found, last := differences(days)
	if last.Date == "" {
		return proof
	}
	isAccepted := func(d Difference) bool {
		_, accepted := books.Accepted[d.Name()]
		if accepted {
			proof.Accepted = append(proof.Accepted, d)
		}
		return accepted
	}
	open, rest, since := explain(slices.DeleteFunc(found, isAccepted), h.adjusted(books), books.Adjustments)
	if rest != 0 {
		open = append(open, Difference{
			Cause: Adjusted, Date: last.Date, Since: min(since, last.Date), Bank: last.Bank, Minor: -rest,
		})
	}
	proof.Open = slices.DeleteFunc(open, isAccepted)
	for _, day := range days {
		differs := func(d Difference) bool { return d.Date <= day.Date || d.Cause == Adjusted && d.Since <= day.Date }
		if day.Pending || slices.ContainsFunc(proof.Open, differs) {
			break
		}
		if day.closing != nil && !day.mayGoOn() {
			proof.ConfirmedThrough = day.Date
		}
	}
	return proof
}

// adjusted returns the part of the account's balance that neither lines nor resolutions have posted.
func (h History) adjusted(books Books) int64 {
	rest := books.Balance
	for _, lines := range h.Lines {
		rest -= lines.Posted
	}
	for _, minor := range books.Accepted {
		rest -= minor
	}
	return rest
}

// differences goes from balance to balance, and returns each that the lines do not lead to, and the last of all.
func differences(days []*accountDay) (found []Difference, last Difference) {
	var expected int64
	reach := func(cause Cause, date calendar.Date, balance *int64) {
		if balance == nil {
			return
		}
		if last.Date == "" {
			cause = Opening
		}
		last = Difference{Cause: cause, Date: date, Since: last.Date, Bank: *balance, Minor: *balance - expected}
		if expected = *balance; last.Minor != 0 {
			found = append(found, last)
		}
	}
	for _, day := range days {
		reach(Gap, day.Date, day.opening)
		expected += day.Net - day.Dismissed
		reach(Closing, day.Date, day.closing)
	}
	return found, last
}

// explain sets what people have adjusted against the differences. An adjustment is dated when it was entered, so
// only its amount tells what it was for. It returns the differences and the sum that are left, and that sum's day.
func explain(
	found []Difference, adjusted int64, adjustments []Adjustment,
) (open []Difference, rest int64, since calendar.Date) {
	if adjusted == 0 {
		return found, 0, ""
	}
	open, rest = found, adjusted
	var unmatched int64
	for _, each := range adjustments {
		if n := slices.IndexFunc(open, func(d Difference) bool { return d.Minor == each.Minor }); n >= 0 {
			open, rest = slices.Delete(open, n, n+1), rest-each.Minor
			continue
		}
		if unmatched == 0 {
			since = each.Date
		}
		unmatched += each.Minor
	}
	if rest == 0 {
		return open, 0, ""
	}
	var sum int64
	for n, d := range open {
		if sum += d.Minor; sum == rest {
			return open[n+1:], 0, ""
		}
	}
	if len(open) > 0 && open[0].Cause == Opening {
		open[0].Minor -= rest
		return open, 0, ""
	}
	return open, rest, since
}
