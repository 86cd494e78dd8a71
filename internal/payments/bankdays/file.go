package bankdays

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/files/statement"
)

// MaxDays is how far apart a file's first and last day may be: ten years.
const MaxDays = 3660

// File is what a bank's file says of its days.
type File struct {
	// From and Through span its statements and lines. They are empty if it tells no day.
	From, Through calendar.Date
	// Days are those that it states. A report from within a day, or a notice of some entries, states none.
	Days   map[Key]Day
	Strays []Stray
	// Undated means that a statement has neither a period nor a line, and no date was given for it.
	Undated bool
	// CutCopies are the earlier files that are its beginning, byte for byte. Their last row may have been cut short.
	CutCopies []id.Statement

	statement id.Statement
}

// KeepAs says under which ID and on which day the file was kept.
func (f *File) KeepAs(kept id.Statement, on calendar.Date) {
	f.statement = kept
	for key, day := range f.Days {
		day.Statement, day.Over = kept, day.Date < on && !day.PagesAfter
		f.Days[key] = day
	}
}

// Limit leaves out the days before the first that is reconciled, if there is one, and those that have not begun.
func (f *File) Limit(first, today calendar.Date) {
	maps.DeleteFunc(f.Days, func(key Key, _ Day) bool { return key.Date < first || key.Date > today })
	// Lines before the first day are not stored.
	f.Strays = slices.DeleteFunc(f.Strays, func(stray Stray) bool { return stray.Date < first })
}

// Account is what the configuration and the upload add to a file.
type Account struct {
	Zone       *time.Location
	Currencies []money.Currency
	// Date is the day that a statement stands for if it has neither a period nor a line. It may be empty.
	Date calendar.Date
}

// survey is one pass over a file.
type survey struct {
	File
	account Account
	part    statement.Part
	// nets has the sums of the lines whose statement has not ended yet.
	nets map[money.Currency]map[calendar.Date]int64
}

// Read works out the days of a bank's files.
func Read(ctx context.Context, account Account, parts ...statement.Part) (File, error) {
	s := survey{File: File{Days: map[Key]Day{}}, account: account}
	for _, s.part = range parts {
		s.nets = map[money.Currency]map[calendar.Date]int64{}
		if err := statement.Survey(ctx, s.part, s.addLine, s.endStatement); err != nil {
			return File{}, err
		}
	}
	return s.File, nil
}

// extend makes the file reach a day.
func (s *survey) extend(date calendar.Date) error {
	s.From, s.Through = min(cmp.Or(s.From, date), date), max(s.Through, date)
	if s.From.DaysUntil(s.Through) >= MaxDays {
		return problem.Invalid("file", "runs from %s to %s, and may span at most %d days: check its dates", s.From,
			s.Through, MaxDays)
	}
	return nil
}

func (s *survey) addLine(line statement.Line) error {
	amount, date := line.AsSettled(), calendar.DateOf(line.Time, s.account.Zone)
	if s.nets[amount.Currency] == nil {
		s.nets[amount.Currency] = map[calendar.Date]int64{}
	}
	s.nets[amount.Currency][date] += amount.Minor - line.Fee.Minor
	if s.From <= date && date <= s.Through {
		return nil
	}
	return s.extend(date)
}

func (s *survey) endStatement(ended statement.Statement) error {
	for _, currency := range s.currenciesOf(ended) {
		nets := s.nets[currency]
		delete(s.nets, currency)
		from, through := s.periodOf(ended, nets)
		if from == "" {
			s.Undated = s.Undated || !ended.Interim
			continue
		}
		if err := cmp.Or(s.extend(from), s.extend(through)); err != nil {
			return err
		}
		if !ended.Interim {
			s.addDays(ended, currency, from, through, s.takeStrays(currency, from, through, nets))
		}
	}
	return nil
}

// currenciesOf returns those that a statement stands for. A table names none but in its rows.
func (s *survey) currenciesOf(ended statement.Statement) []money.Currency {
	switch {
	case ended.Currency != "":
		return []money.Currency{ended.Currency}
	case len(s.nets) > 0:
		return slices.Sorted(maps.Keys(s.nets))
	case s.part.Mapping != nil && s.part.Mapping.Currency != "":
		currency, _ := money.ParseCurrency(s.part.Mapping.Currency) // The reader has refused a wrong one.
		return []money.Currency{currency}
	}
	return s.account.Currencies
}

// periodOf returns the days that a statement names, or else those of its lines.
func (s *survey) periodOf(ended statement.Statement, nets map[calendar.Date]int64) (from, through calendar.Date) {
	switch dates := slices.Collect(maps.Keys(nets)); {
	case ended.From != "":
		return ownDays(ended, dates)
	case len(dates) > 0:
		return slices.Min(dates), slices.Max(dates)
	case ended.Interim:
		return "", ""
	}
	return s.account.Date, s.account.Date
}

// ownDays returns a statement's period. A page names that of all the pages, and has only the days of its own lines.
func ownDays(ended statement.Statement, ofLines []calendar.Date) (from, through calendar.Date) {
	from, through = ended.From, ended.Through
	first, last := through, from
	for _, date := range ofLines {
		if from <= date && date <= through {
			first, last = min(first, date), max(last, date)
		}
	}
	if ended.PagesBefore {
		from = first
	}
	if ended.PagesAfter {
		through = max(last, from)
	}
	return from, through
}

// takeStrays notes the lines that are dated outside a period, and returns the sums by the days on which they count.
func (s *survey) takeStrays(
	currency money.Currency, from, through calendar.Date, nets map[calendar.Date]int64,
) map[calendar.Date]int64 {
	counted := make(map[calendar.Date]int64, len(nets))
	for date, net := range nets {
		countsOn := min(max(date, from), through)
		if counted[countsOn] += net; countsOn != date {
			s.Strays = append(s.Strays, Stray{Key: Key{currency, date}, CountsOn: countsOn, Net: net})
		}
	}
	return counted
}

// addDays gives each day of a statement its own balances, so that files are compared day by day however they overlap.
func (s *survey) addDays(
	ended statement.Statement, currency money.Currency, from, through calendar.Date, nets map[calendar.Date]int64,
) {
	balance, known := openingOf(ended, currency, nets)
	// A file of one day is that day's statement, whoever chose its period.
	isExport := ended.Export && from != through
	for n := range from.DaysUntil(through) + 1 {
		date := from.AddDays(n)
		day := Day{
			Key: Key{currency, date}, Net: nets[date],
			CutStart:    (isExport || ended.PagesBefore) && date == from,
			CutEnd:      (isExport || ended.PagesAfter) && date == through,
			PagesBefore: ended.PagesBefore && date == from,
			PagesAfter:  ended.PagesAfter && date == through,
			ofPage:      ended.PagesBefore || ended.PagesAfter,
		}
		if known {
			day.Balances = &Balances{Opening: balance, Closing: balance + day.Net}
			balance += day.Net
		}
		if earlier, twice := s.Days[day.Key]; twice {
			day = joined(earlier, day)
		}
		s.Days[day.Key] = day
	}
}

// openingOf returns a statement's opening balance, which its closing one gives as well.
func openingOf(ended statement.Statement, currency money.Currency, nets map[calendar.Date]int64) (int64, bool) {
	if ended.Opening != nil && ended.Opening.Currency == currency {
		return ended.Opening.Minor, true
	}
	if ended.Closing == nil || ended.Closing.Currency != currency {
		return 0, false
	}
	balance := ended.Closing.Minor
	for _, net := range nets {
		balance -= net
	}
	return balance, true
}

// joined makes one day of two statements in one file, which may stand in either order.
func joined(first, second Day) Day {
	day := Day{
		Key: first.Key, Net: first.Net + second.Net,
		CutStart: first.CutStart && second.CutStart, CutEnd: first.CutEnd && second.CutEnd,
		PagesBefore: first.PagesBefore && second.PagesBefore, PagesAfter: first.PagesAfter && second.PagesAfter,
	}
	if first.Balances == nil || second.Balances == nil {
		return day
	}
	if first.Balances.Closing != second.Balances.Opening && second.Balances.Closing == first.Balances.Opening {
		first, second = second, first
	}
	day.Balances = &Balances{Opening: first.Balances.Opening, Closing: second.Balances.Closing}
	return day
}
