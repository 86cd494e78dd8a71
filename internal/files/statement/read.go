package statement

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
)

// Statement is what a file says of one account in one currency.
type Statement struct {
	Account          string
	Currency         money.Currency
	Opening, Closing *money.Money
	// From and Through are the first and the last booking day that a bank's statement stands for. Opening is the
	// balance before its first entry, and Closing the one after its last. They are empty if the file tells no day.
	// A line that the bank has dated back or ahead may lie outside them.
	From, Through calendar.Date
	// Interim marks a report from within a day, or a notice of some entries, to which the bank may yet add.
	Interim bool
	// Export marks a download for which a person chose the days, so that its first and last may be cut.
	Export bool
	// Pagination says whether the statement is one page of a longer one.
	Pagination
	// Checked is whether the file has totals or balances to compare its lines with.
	Checked bool
	// Imbalance is the first of them that disagrees with the lines.
	Imbalance *Error
	Lines     []Line

	// interleaved marks a table's statement, whose lines may stand between those in other currencies.
	interleaved bool
}

// Pagination tells of the other pages of a statement, which come as files of their own.
type Pagination struct{ PagesBefore, PagesAfter bool }

func (p Pagination) isPaged() bool { return p.PagesBefore || p.PagesAfter }

func (s *Statement) disagree(row int, column, format string, args ...any) {
	if s.Checked = true; s.Imbalance == nil {
		s.Imbalance = &Error{Row: row, Column: column, Cause: fmt.Errorf(format, args...)}
	}
}

var (
	errUnwanted = errors.New("no more lines are wanted")

	readers = map[Format]func(*reading, *io.SectionReader) error{
		CSV: readMapped, XLSX: readMapped, Camt052: readCamt, Camt053: readCamt, Camt054: readCamt,
		MT940: readMT940, BAI2: readBAI2, OFX: readOFX, Pain002: readReportAsLines, NACHA: readReportAsLines,
		Stripe: readStripe, PayPal: readPayPal, Alipay: readAlipay, WeChatPay: readWeChatPay,
	}
)

// Lines streams the lines of a statement's parts. It stops after the first error, which may come after
// the last line: a file that is cut short, or that disagrees with its own totals, ends with one.
// Once ctx has ended, so does the next read of a file.
func Lines(ctx context.Context, parts ...Part) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		for _, part := range parts {
			part.Content = cancelableFile{part.Content, ctx.Err}
			err := part.read(func(line Line) bool { return yield(line, nil) }, func(ended Statement) error {
				if ended.Imbalance != nil {
					return ended.Imbalance
				}
				return nil
			})
			if err != nil {
				if !errors.Is(err, errUnwanted) {
					yield(Line{}, err)
				}
				return
			}
		}
	}
}

// reading is one pass over a file. A reader emits each line, and ends each statement after its last.
type reading struct {
	Layout
	use               func(Line) bool
	ended             func(Statement) error
	lines, statements int
	accounts          accounts
}

func (r *reading) emit(row int, line Line) error {
	if r.lines++; r.lines > MaxLines {
		return faultAt(row, "a statement may have at most %d lines", MaxLines)
	}
	line = r.Bank.explain(line)
	if wanted := len(r.Only) == 0 || slices.Contains(r.Only, line.Type); wanted && !r.use(line.detached()) {
		return errUnwanted
	}
	return nil
}

// detached copies a line's texts. As pieces of a row or a cell, they would keep all of it in memory.
func (l Line) detached() Line {
	l.Type, l.OrderNo, l.ChannelRef, l.Text = clone(l.Type), clone(l.OrderNo), clone(l.ChannelRef), clone(l.Text)
	for _, amount := range []*money.Money{&l.Amount, &l.Settled, &l.Fee} {
		amount.Currency = clone(amount.Currency)
	}
	return l
}

func clone[S ~string](text S) S { return S(strings.Clone(string(text))) }

func (r *reading) end(row int, statement Statement) error {
	if r.statements++; r.statements > maxStatements {
		return faultAt(row, "a file may have at most %d statements", maxStatements)
	}
	if r.passesOver(row, statement.Account) {
		return nil
	}
	statement.Account, statement.Currency = clone(statement.Account), clone(statement.Currency)
	if err := r.noteOwn(row, statement); err != nil {
		return err
	}
	return r.ended(statement)
}

func (p Part) read(use func(Line) bool, ended func(Statement) error) (err error) {
	p.Zone, p.Mapping = cmp.Or(p.Zone, time.UTC), cmp.Or(p.Mapping, &Mapping{})
	if err := p.Mapping.Validate(); err != nil {
		return faultAt(1, "the mapping is wrong: %w", err)
	}
	if p.Format = cmp.Or(p.Format, p.Mapping.Format); p.Format == "" {
		if p.Format, err = Detect(p.Content); err != nil {
			return err
		}
	}
	read, known := readers[p.Format]
	if !known {
		return faultAt(1, "%.40q is not a statement format", p.Format)
	}
	return examine(p.Content, func(file *io.SectionReader) error {
		r := &reading{Layout: p.Layout, use: use, ended: ended}
		err := read(r, file)
		if _, faulty := errors.AsType[*Error](err); faulty && r.lines == 0 && p.Format != Alipay && p.Format != XLSX {
			return cmp.Or(refuseByName(file), err)
		}
		return cmp.Or(err, r.accounts.missing())
	})
}

// examine tells a failed read from a damaged file, which the libraries' errors do not.
func examine(file File, read func(*io.SectionReader) error) error {
	if file.Size() > MaxSize {
		return faultAt(1, "a statement may have at most %d MiB", MaxSize>>20)
	}
	watched := &watchedFile{file: file}
	err := read(io.NewSectionReader(watched, 0, file.Size()))
	_, located := errors.AsType[*Error](err)
	switch {
	case errors.Is(err, errUnwanted), errors.Is(err, errScratch):
		return err
	case watched.failure != nil:
		return watched.failure
	case err == nil || located:
		return err
	}
	return faultAt(1, "the file is damaged or cut short: %w", err)
}

// cancelableFile stops a reader that works for long between two lines.
type cancelableFile struct {
	File
	canceled func() error
}

func (f cancelableFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.canceled(); err != nil {
		return 0, err
	}
	return f.File.ReadAt(p, offset)
}

type watchedFile struct {
	file    io.ReaderAt
	failure error
}

func (w *watchedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := w.file.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		w.failure = err
	}
	return n, err
}

func faultAt(row int, format string, args ...any) error {
	return &Error{Row: row, Cause: fmt.Errorf(format, args...)}
}
