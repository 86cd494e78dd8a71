package bankdays

import (
	"maps"
	"slices"

	"github.com/payloom/payloom/internal/base/calendar"
)

// Lines sums the stored lines of one day, from whichever files.
type Lines struct {
	Date calendar.Date
	Net  int64
	// Posted is the part that is in the bank account, by a booking or by a break's resolution.
	Posted int64
	// Dismissed is the part that people have decided not to book.
	Dismissed int64
	// Pending is whether a line is neither, and Unjudged whether such a line has no break yet.
	Pending, Unjudged bool
}

// History is all that is stored of one account in one currency.
type History struct {
	Days   []Day // oldest file first
	Lines  []Lines
	Strays []Stray
}

// accountDay is a day that has lines or is stated, with the balances that all its files together give it.
type accountDay struct {
	Lines
	stated           []Day
	opening, closing *int64
	// doubted means that the entries which are missing next to it may be its own.
	doubted bool
}

// mayGoOn reports whether the day's files all end within it, and came before it was over.
func (d *accountDay) mayGoOn() bool {
	return !slices.ContainsFunc(d.stated, func(part Day) bool { return part.Over || !part.CutEnd })
}

// beginsInPages and endsInPages report whether that end of the day is on a page which does not state it.
func (d *accountDay) beginsInPages() bool {
	return !slices.ContainsFunc(d.stated, func(part Day) bool { return !part.PagesBefore })
}

func (d *accountDay) endsInPages() bool {
	return !slices.ContainsFunc(d.stated, func(part Day) bool { return !part.PagesAfter })
}

func (h History) byDay() []*accountDay {
	days := map[calendar.Date]*accountDay{}
	for _, lines := range h.Lines {
		days[lines.Date] = &accountDay{Lines: lines}
	}
	on := func(date calendar.Date) *accountDay {
		if days[date] == nil {
			days[date] = &accountDay{Lines: Lines{Date: date}}
		}
		return days[date]
	}
	for _, day := range h.Days {
		on(day.Date).stated = append(on(day.Date).stated, day)
	}
	for _, stray := range h.Strays {
		on(stray.Date).Net -= stray.Net
		on(stray.CountsOn).Net += stray.Net
	}
	var inOrder []*accountDay
	for _, date := range slices.Sorted(maps.Keys(days)) {
		days[date].findBalances()
		inOrder = append(inOrder, days[date])
	}
	return inOrder
}

// findBalances takes those of the latest file that has all of the day's lines. If none has, the files are parts of the
// day, and a balance at which one ends and another begins, or at which an export was cut, is from within it.
func (d *accountDay) findBalances() {
	parts := slices.DeleteFunc(slices.Clone(d.stated), func(part Day) bool { return part.Balances == nil })
	for _, part := range slices.Backward(parts) {
		if part.Net == d.Net {
			d.opening, d.closing = &part.Balances.Opening, &part.Balances.Closing
			return
		}
	}
	for _, part := range parts {
		follows := slices.ContainsFunc(parts, func(other Day) bool {
			return part.adjoins(other) && other.Balances.Closing == part.Balances.Opening
		})
		precedes := slices.ContainsFunc(parts, func(other Day) bool {
			return part.adjoins(other) && other.Balances.Opening == part.Balances.Closing
		})
		if d.opening == nil && !part.CutStart && !follows {
			d.opening = &part.Balances.Opening
		}
		if !part.CutEnd && !precedes {
			d.closing = &part.Balances.Closing
		}
	}
}

// Complete returns the days that are over, and of which every entry is stored and judged. Days with no statement are
// among them if the balances on either side agree, or, with no balances, if the bank was closed on all of them.
func (h History) Complete(isBusinessDay func(calendar.Date) bool) []calendar.Date {
	complete := map[calendar.Date]bool{}
	var last *accountDay // that is stated
	var between int64    // the lines since then
	days := h.byDay()
	for _, day := range days {
		if len(day.stated) == 0 {
			between += day.Net
			continue
		}
		complete[day.Date] = day.addsUp() && slices.ContainsFunc(day.stated, func(part Day) bool { return part.Over })
		// The entries of a page that is missing may cancel out, so equal balances do not make up for it.
		switch {
		case last == nil:
			day.doubted = day.beginsInPages()
		case last.endsInPages() != day.beginsInPages():
			day.doubted = day.beginsInPages()
			last.doubted = last.doubted || last.endsInPages()
		default:
			bridge(complete, last, day, between, isBusinessDay)
		}
		last, between = day, 0
	}
	for _, day := range days {
		complete[day.Date] = complete[day.Date] && !day.Unjudged && !day.doubted
	}
	maps.DeleteFunc(complete, func(_ calendar.Date, is bool) bool { return !is })
	return slices.Sorted(maps.Keys(complete))
}

func (d *accountDay) addsUp() bool {
	return d.opening == nil || d.closing == nil || *d.opening+d.Net == *d.closing
}

// bridge decides on the days between two that are stated, and on each of those in the light of the other.
func bridge(
	complete map[calendar.Date]bool, last, next *accountDay, between int64, isBusinessDay func(calendar.Date) bool,
) {
	var gap []calendar.Date
	for date := last.Date.AddDays(1); date < next.Date; date = date.AddDays(1) {
		gap = append(gap, date)
	}
	bridged := !slices.ContainsFunc(gap, isBusinessDay)
	if last.closing != nil && next.opening != nil {
		noneMissing := bridged
		bridged = *last.closing+between == *next.opening
		if bridged {
			complete[last.Date] = last.addsUp()
		} else {
			last.doubted = last.doubted || noneMissing ||
				!slices.ContainsFunc(last.stated, func(part Day) bool { return !part.CutEnd })
			next.doubted = noneMissing ||
				!slices.ContainsFunc(next.stated, func(part Day) bool { return !part.CutStart })
		}
	}
	for _, date := range gap {
		complete[date] = bridged
	}
}
