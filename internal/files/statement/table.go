package statement

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/encoding"
	"golang.org/x/text/width"

	"github.com/payloom/payloom/internal/base/calendar"
)

const (
	maxRowSize = 64 << 10
	// maxTitleRows is how far down a header is looked for.
	maxTitleRows = 100
)

// dialect is what a format knows of its tables before one is opened.
type dialect struct {
	// names are those by which the header is told from the titles above it.
	names    []string
	encoding encoding.Encoding // of text with no byte order mark
	quoting  quoting
	sheet    string
	zone     *time.Location
	day      calendar.Date // of the statement, if it is known
	// numbered is set if the columns are given by their numbers, so that the table may have no header.
	numbered *numberedColumns
	// point is whether the provider writes a decimal point, so that only a spreadsheet changes it.
	point bool
}

// rows gives a table's rows from its header on, and then [io.EOF]. The cells last until the next call.
type rows interface {
	next() (cells []string, number int, err error)
}

// table is the one way in which tabular formats are read, be the file text or a workbook.
// Its row is the current one.
type table struct {
	row
	rows   rows
	header []string
	// named counts the header's cells up to the last that has a name.
	named int
	// firstWidth counts the cells of the first row that was fitted.
	firstWidth int
	// ragged is whether a row leaves out its last cells if they are empty.
	ragged bool
	// again is whether the current row is also the next, as it was no header.
	again bool
}

// readTable opens a file's table at its header, and closes it after use.
func readTable(file *io.SectionReader, d dialect, use func(*table) error) error {
	begin := func(t *table) error {
		t.dates.day, t.dates.survey = d.day, func(column int) dateSurvey { return surveyDates(file, d, column) }
		if d.numbered != nil {
			if err := t.numberColumns(d.numbered); err != nil {
				return err
			}
		}
		return use(t)
	}
	switch {
	case startsWith(file, zipMagic):
		return readWorkbook(file, d, begin)
	case startsWith(file, compoundMagic):
		return faultAt(1, "this is an .xls file or has a password; save it as .xlsx with none, or as CSV")
	}
	t, err := openText(file, d)
	if err != nil {
		return err
	}
	return begin(t)
}

// readHeader takes the next row as the header.
func (t *table) readHeader() error {
	more, err := t.next()
	if err == nil && !more {
		err = faultAt(1, "the file is empty, with not even a header")
	}
	t.takeHeader()
	return err
}

func (t *table) takeHeader() {
	t.header, t.named, t.firstWidth = slices.Clone(t.cells), 0, 0
	for n, name := range t.header {
		if t.header[n] = strings.TrimSpace(name); t.header[n] != "" {
			t.named = n + 1
		}
	}
}

// next passes over empty rows and rulers, and returns false at the table's end.
func (t *table) next() (more bool, err error) {
	if t.again {
		t.again = false
		return true, nil
	}
	for {
		cells, number, err := t.rows.next()
		if errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			if fault, ok := errors.AsType[*Error](err); ok && cells != nil {
				fault.Column = t.nameAt(len(cells))
			}
			return false, err
		}
		if t.cells, t.number = cells, number; slices.ContainsFunc(cells, filled) {
			return true, nil
		}
	}
}

func filled(cell string) bool {
	cell = strings.TrimSpace(cell)
	return cell != "" && (len(cell) < len("---") || strings.Trim(cell, "-=") != "")
}

// fit checks that the row has the header's cells. Empty ones may follow, if as many do in every row:
// in one row alone, they are the sign of a separator that has pushed the rest out of place.
func (t *table) fit() error {
	if t.ragged {
		t.cells = append(t.cells, make([]string, max(0, t.named-len(t.cells)))...)
		return nil
	}
	if t.firstWidth == 0 {
		t.firstWidth = len(t.cells)
	}
	overflows := len(t.cells) > len(t.header) &&
		(len(t.cells) != t.firstWidth || slices.ContainsFunc(t.cells[len(t.header):], filled))
	if overflows || len(t.cells) < t.named {
		cause := fmt.Errorf("the row has %d cells, where the header has %d", len(t.cells), t.named)
		return &Error{Row: t.number, Column: t.nameAt(len(t.cells)), Cause: cause}
	}
	return nil
}

func (t *table) nameAt(n int) string {
	if n >= t.named {
		return ""
	}
	return fmt.Sprintf("%.40s", t.header[n])
}

// place returns where a column stands in the header, or -1.
func (t *table) place(name string) int { return slices.IndexFunc(t.header, isNamed(name)) }

// findColumns notes where the columns stand. Any others are passed over.
func (t *table) findColumns(required, optional []string) error {
	t.columns = map[string]int{}
	for _, name := range slices.Concat(required, optional) {
		at := t.place(name)
		switch number := columnNumber(name); {
		case at < 0 && number > 0 && number <= len(t.header):
			t.columns[name], t.named = number-1, max(t.named, number)
		case at >= 0 && slices.ContainsFunc(t.header[at+1:], isNamed(name)):
			return &Error{Row: t.number, Column: name, Cause: errors.New("the header has it twice")}
		case at >= 0:
			t.columns[name] = at
		case slices.Contains(required, name):
			return &Error{
				Row: t.number, Column: name,
				Cause: fmt.Errorf("the header has no such column among %.200q", strings.Join(t.header, ", ")),
			}
		}
	}
	return nil
}

func isNamed(name string) func(cell string) bool {
	name = foldName(name)
	return func(cell string) bool { return foldName(cell) == name }
}

// foldName makes "Order No", "order_no" and "ORDER-NO" the same, and brackets of either width.
func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("_-()`\uFEFF", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, width.Fold.String(name))
}

// knownNames returns a function that counts how many of the names a row has.
func knownNames(names []string) func(cells []string) int {
	wanted := map[string]bool{}
	for _, name := range names {
		wanted[foldName(name)] = true
	}
	return func(cells []string) int {
		found := map[string]bool{}
		for _, cell := range cells {
			if name := foldName(cell); wanted[name] {
				found[name] = true
			}
		}
		return len(found)
	}
}
