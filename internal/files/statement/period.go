package statement

import (
	"cmp"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
)

// period gathers what a statement says of its days. It claims no day that is in doubt, since a statement replaces the
// days that it stands for.
type period struct {
	start, end edge
	// first and last are the days of its lines.
	first, last calendar.Date
}

// edge is one end of a period. The statement stands for the inner day, and for the outer one if it has a line of it.
// An opening balance, for one, is dated on the first day by some banks and on the day before by others.
type edge struct{ inner, outer calendar.Date }

func exactly(day calendar.Date) edge { return edge{inner: day, outer: day} }

// after is the start of a period that begins at some time of a day, or at its end.
func after(day calendar.Date) edge {
	if day == "" {
		return edge{}
	}
	return edge{inner: day.AddDays(1), outer: day}
}

// startingAt is the start of a period that begins at a moment.
func startingAt(moment time.Time) edge {
	if day := dayOf(moment); moment.Equal(day.Start(moment.Location())) {
		return exactly(day)
	}
	return after(dayOf(moment))
}

// endingAt is the end of a period that ends at a moment. Midnight ends the day before.
func endingAt(moment time.Time) edge {
	return edge{inner: dayOf(moment.Add(-time.Nanosecond)), outer: dayOf(moment)}
}

func dayOf(moment time.Time) calendar.Date { return calendar.DateOf(moment, moment.Location()) }

func (p *period) include(day calendar.Date) {
	p.first, p.last = min(cmp.Or(p.first, day), day), max(p.last, day)
}

// describe gives a statement its days. A line that is dated beyond them does not add its own.
func (p period) describe(s *Statement) {
	if p.end.outer != "" && p.end.outer < p.start.outer {
		p = period{first: p.first, last: p.last} // The bank's dates contradict each other.
	}
	s.Through = cmp.Or(p.end.inner, p.last, p.start.outer)
	if p.last == p.end.outer {
		s.Through = max(s.Through, p.last)
	}
	s.Through = max(s.Through, p.start.outer)
	s.From = min(cmp.Or(p.start.inner, p.first, s.Through), s.Through)
	if p.first != "" && p.first == p.start.outer {
		s.From = p.first
	}
}

// onBooksOf returns a bank's moment in a zone, on the day on which the bank booked it. That is the day as written,
// unless it is a time of day in UTC, which tells nothing of the bank's own clocks.
func onBooksOf(written time.Time, zone *time.Location) time.Time {
	_, offset := written.Zone()
	day, local := dayOf(written), written.In(zone)
	if dayOf(local) == day || (offset == 0 && !written.Equal(day.Start(time.UTC))) {
		return local
	}
	return calendar.OnClocks(written.UTC().Add(time.Duration(offset)*time.Second), zone)
}
