package bankdays_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/payments/bankdays"
)

// march returns a day of a month that begins on a Sunday.
func march(day int) calendar.Date { return calendar.Date("2026-03-01").AddDays(day - 1) }

func unbalanced(file id.Statement, day int) bankdays.Day {
	return bankdays.Day{Key: bankdays.Key{Currency: "EUR", Date: march(day)}, Statement: file, Over: true}
}

func stated(file id.Statement, day int, opening, closing int64) bankdays.Day {
	d := unbalanced(file, day)
	d.Balances, d.Net = &bankdays.Balances{Opening: opening, Closing: closing}, closing-opening
	return d
}

func cutAtStart(d bankdays.Day) bankdays.Day { d.CutStart = true; return d }
func cutAtEnd(d bankdays.Day) bankdays.Day   { d.CutEnd = true; return d }
func notOver(d bankdays.Day) bankdays.Day    { d.Over = false; return d }

// booked is the history in which the files' lines are all different, and all booked.
func booked(days ...bankdays.Day) (h bankdays.History, balance int64) {
	h.Days = days
	for _, day := range days {
		if len(h.Lines) == 0 || h.Lines[len(h.Lines)-1].Date != day.Date {
			h.Lines = append(h.Lines, bankdays.Lines{Date: day.Date})
		}
		lines := &h.Lines[len(h.Lines)-1]
		lines.Net, lines.Posted, balance = lines.Net+day.Net, lines.Posted+day.Net, balance+day.Net
	}
	return h, balance
}

func TestWhatAFileReplaces(t *testing.T) {
	parts := []bankdays.Day{stated("a", 2, 100, 120), stated("b", 2, 120, 150), stated("c", 2, 150, 140)}
	for name, c := range map[string]struct {
		file  bankdays.Day
		whole bool
		goes  []id.Statement
	}{
		"a further part":          {stated("n", 2, 140, 160), false, nil},
		"an earlier part":         {stated("n", 2, 90, 100), false, nil},
		"the middle part again":   {stated("n", 2, 120, 150), false, []id.Statement{"b"}},
		"the last part corrected": {stated("n", 2, 150, 145), false, []id.Statement{"c"}},
		"the whole day":           {stated("n", 2, 100, 140), true, []id.Statement{"a", "b", "c"}},
		"a day with no entry":     {stated("n", 2, 100, 100), true, []id.Statement{"a", "b", "c"}},
		"a day with no balances":  {unbalanced("n", 2), true, []id.Statement{"a", "b", "c"}},
		"the end of an export":    {cutAtEnd(stated("n", 2, 100, 110)), false, nil},
	} {
		replaced := c.file.Replaces(parts)
		assert.Equal(t, c.whole, replaced.Whole, name)
		assert.Equal(t, c.goes, replaced.Statements, name)
		assert.Equal(t, name != "the middle part again", replaced.News, name)
	}
}

func TestWhichDaysAreComplete(t *testing.T) {
	for name, c := range map[string]struct {
		days []bankdays.Day
		want []int
	}{
		"equal balances": {[]bankdays.Day{stated("a", 2, 0, 5), stated("b", 5, 5, 6)}, []int{2, 3, 4, 5}},
		"a missing day":  {[]bankdays.Day{stated("a", 2, 0, 5), stated("b", 4, 7, 8)}, []int{2, 4}},
		"a missing part": {[]bankdays.Day{stated("a", 2, 0, 5), stated("b", 3, 7, 8)}, []int{}},
		"a cut export":   {[]bankdays.Day{cutAtEnd(stated("a", 2, 0, 5)), stated("b", 4, 7, 8)}, []int{4}},
		"a late start": {
			[]bankdays.Day{stated("a", 2, 0, 5), cutAtStart(stated("b", 4, 7, 8)), stated("c", 5, 8, 9)}, []int{2, 5},
		},
		"a weekend":          {[]bankdays.Day{unbalanced("a", 6), unbalanced("b", 9)}, []int{6, 7, 8, 9}},
		"a missing Monday":   {[]bankdays.Day{unbalanced("a", 6), unbalanced("b", 10)}, []int{6, 10}},
		"an unfinished day":  {[]bankdays.Day{notOver(stated("a", 2, 0, 5))}, []int{}},
		"borne out the next": {[]bankdays.Day{notOver(stated("a", 2, 0, 5)), stated("b", 3, 5, 6)}, []int{2, 3}},
	} {
		history, _ := booked(c.days...)
		assert.ElementsMatch(t, slicex.Map(c.want, march), history.Complete(calendar.Weekdays.Has), name)
	}

	history, _ := booked(stated("a", 2, 0, 5))
	history.Lines[0].Unjudged = true
	assert.Empty(t, history.Complete(calendar.Weekdays.Has), "a line may yet confirm its order")
}

func TestTheProof(t *testing.T) {
	withGap := []bankdays.Day{stated("a", 2, 100, 110), stated("b", 4, 130, 140), stated("c", 5, 140, 150)}
	const gap = "gap/2026-03-04/20"
	for name, c := range map[string]struct {
		days      []bankdays.Day
		accepted  map[string]int64
		adjusted  []int64
		open      []string
		confirmed calendar.Date
	}{
		"one break for each cause": {days: withGap, open: []string{"opening/100", gap}},
		"an accepted opening": {
			days: withGap, accepted: map[string]int64{"opening/100": 100}, open: []string{gap}, confirmed: march(2),
		},
		"an opening in two adjustments": {
			days: withGap, adjusted: []int64{60, 40}, open: []string{gap}, confirmed: march(2),
		},
		"a mistyped opening":    {days: withGap, adjusted: []int64{10}, open: []string{"opening/90", gap}},
		"all in one adjustment": {days: withGap, adjusted: []int64{120}, confirmed: march(5)},
		"an adjustment too many": {
			days: withGap, adjusted: []int64{100, 20, 7}, open: []string{"adjusted/-7"}, confirmed: march(2),
		},
		"an opening entered both ways": {
			days: withGap[:1], accepted: map[string]int64{"opening/100": 100}, adjusted: []int64{100},
			open: []string{"adjusted/-100"},
		},
		"gaps that cancel out": {
			days: []bankdays.Day{stated("a", 2, 0, 1), stated("b", 4, 6, 7), stated("c", 6, 2, 3)},
			open: []string{"gap/2026-03-04/5", "gap/2026-03-06/-5"}, confirmed: march(2),
		},
		"exports that meet within a day": {
			days: []bankdays.Day{cutAtEnd(stated("a", 2, 0, 5)), cutAtStart(stated("b", 2, 5, 9))}, confirmed: march(2),
		},
		"exports that miss each other": {
			days: []bankdays.Day{cutAtEnd(stated("a", 2, 0, 5)), cutAtStart(stated("b", 2, 6, 9))},
			open: []string{"closing/2026-03-02/1"},
		},
		"a day that goes on": {
			days: []bankdays.Day{stated("a", 2, 0, 5), notOver(cutAtEnd(stated("b", 3, 5, 9)))}, confirmed: march(2),
		},
		"no balances": {days: []bankdays.Day{unbalanced("a", 2)}, adjusted: []int64{100}},
	} {
		history, balance := booked(c.days...)
		books := bankdays.Books{Balance: balance, Accepted: c.accepted}
		for _, minor := range c.accepted {
			books.Balance += minor
		}
		for _, minor := range c.adjusted {
			books.Balance += minor
			books.Adjustments = append(books.Adjustments, bankdays.Adjustment{Date: march(3), Minor: minor})
		}
		proof := history.Prove(books)
		assert.ElementsMatch(t, c.open, slicex.Map(proof.Open, bankdays.Difference.Name), name)
		assert.Len(t, proof.Accepted, len(c.accepted), name)
		assert.Equal(t, c.confirmed, proof.ConfirmedThrough, name)
	}
}
