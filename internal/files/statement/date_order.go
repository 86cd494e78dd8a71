package statement

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/clock"
)

const (
	// nearDays is how far from the statement's day its rows may lie, if they are to settle the order of day and month.
	// Rows that leave the order open span at most 12 days, and the other order moves them by at least 27.
	nearDays = 13
	yearDays = 366
)

// dateSpan is the first and the last of a column's dates, if they are read in one order.
type dateSpan struct {
	order       dateOrder
	first, last calendar.Date
}

func (s dateSpan) days() int { return s.first.DaysUntil(s.last) }

// dateSurvey has the orders in which all of a column's dates so far are dates.
type dateSurvey []dateSpan

func newDateSurvey() dateSurvey {
	return dateSurvey{{order: dayFirst}, {order: monthFirst}, {order: yearFirst}}
}

// add leaves out the orders that a date rules out. What is no date in any order is a fault of its own row.
func (s dateSurvey) add(fields [3]string) (left dateSurvey) {
	if !allDigits(strings.Join(fields[:], "")) || len(fields[0]) > len("DD") {
		return s
	}
	utc := dates{zone: time.UTC}
	isDate := func(span dateSpan) bool { return !utc.assemble(span.order, fields, "").IsZero() }
	if !slices.ContainsFunc(newDateSurvey(), isDate) {
		return s
	}
	for _, span := range s {
		if isDate(span) {
			day := dayOf(utc.assemble(span.order, fields, ""))
			if span.first == "" || day < span.first {
				span.first = day
			}
			span.last = max(span.last, day)
			left = append(left, span)
		}
	}
	return left
}

// keep narrows the orders to those that fit, unless none does.
func (s dateSurvey) keep(fits func(dateSpan) bool) dateSurvey {
	if !slices.ContainsFunc(s, fits) {
		return s
	}
	return slices.DeleteFunc(slices.Clone(s), func(span dateSpan) bool { return !fits(span) })
}

// verdict returns the one order that the rows allow, or else that the statement's day does, or nothing.
func (s dateSurvey) verdict(separator string, day, today calendar.Date) dateOrder {
	distance := func(span dateSpan) int { return max(span.first.DaysUntil(day), day.DaysUntil(span.last)) }
	s = s.keep(func(span dateSpan) bool { return separator == "." && span.order == dayFirst })
	// To take the day for the year spreads the rows over years, or puts them years from now.
	// That tells nothing where the other orders spread them as far.
	spreadsLeast := func(span dateSpan) bool {
		return !slices.ContainsFunc(s, func(other dateSpan) bool {
			return other.order != yearFirst && other.days() < max(span.days(), yearDays-1)
		})
	}
	s = s.keep(func(span dateSpan) bool {
		return span.order != yearFirst || spreadsLeast(span) || (span.days() < yearDays-1 &&
			today.DaysUntil(span.last) <= yearDays && (day == "" || distance(span) <= yearDays))
	})
	if day != "" {
		s = s.keep(func(span dateSpan) bool { return distance(span) <= nearDays })
	}
	if len(s) == 0 || slices.ContainsFunc(s, func(span dateSpan) bool {
		return span.first != s[0].first || span.last != s[0].last || (len(s) > 1 && span.first != span.last)
	}) {
		return ""
	}
	return s[0].order
}

// surveyDates reads a table once more for the dates in one of its columns. It stops at a fault, which the reading that
// asked for it will come to as well.
func surveyDates(file *io.SectionReader, d dialect, column int) dateSurvey {
	survey := newDateSurvey()
	_ = readTable(io.NewSectionReader(file, 0, file.Size()), d, func(t *table) error {
		for rows := 0; rows <= MaxLines && len(survey) > 1; rows++ {
			if more, err := t.next(); !more {
				return err
			}
			if column >= len(t.cells) {
				continue
			}
			if parts := partedDate.FindStringSubmatch(spelled(strings.TrimSpace(t.cells[column]))); parts != nil {
				survey = survey.add([3]string{parts[1], parts[3], parts[4]})
			}
		}
		return nil
	})
	return survey
}

// settle decides the order of a date that leaves it open, once for the whole file. It is empty if nothing does.
func (d *dates) settle(fields [3]string, separator string) dateOrder {
	if d.settled != "" {
		return d.settled
	}
	survey := newDateSurvey()
	if d.survey != nil {
		survey = d.survey(d.column)
	}
	order := survey.add(fields).verdict(separator, d.day, calendar.DateOf(clock.Now(), time.UTC))
	if d.survey != nil {
		d.settled = order
	}
	return order
}
