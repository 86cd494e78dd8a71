package statement

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const separators = ",;\t|"

// quoting is how a format keeps a separator inside a cell.
type quoting int

const (
	strictQuotes quoting = iota
	// lazyQuotes lets a quote stand in a cell that is not quoted.
	lazyQuotes
	// backticks begin each cell, and nothing is quoted.
	backticks
)

func decoded(content io.Reader, unmarked encoding.Encoding) io.Reader {
	return transform.NewReader(content, unicode.BOMOverride(unmarked.NewDecoder()))
}

// textOf returns decoded text whose lines end in LF or CRLF, and the start of it.
func textOf(content io.Reader, unmarked encoding.Encoding) (text io.Reader, head string, err error) {
	text = decoded(content, unmarked)
	start, err := io.ReadAll(io.LimitReader(text, maxRowSize))
	text, head = io.MultiReader(bytes.NewReader(start), text), string(start)
	if strings.Count(head, "\r") > strings.Count(head, "\n") && !strings.Contains(head, "\r\n") {
		text, head = transform.NewReader(text, runes.Map(returnAsNewline)), strings.Map(returnAsNewline, head)
	}
	return text, head, err
}

func returnAsNewline(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

// headerPlace is where a text's header is, and how it is parted into cells.
type headerPlace struct {
	offset, above int // in bytes and in lines
	separator     rune
	known         int
}

// findHeader picks the first line, and the separator, that give the most of the names.
func findHeader(head string, names []string) headerPlace {
	return findBest(head, separators, knownNames(names))
}

// findBest picks the first line, and the one of the separators, whose cells count for most.
func findBest(head, separators string, count func(cells []string) int) headerPlace {
	best, here := headerPlace{separator: ','}, headerPlace{}
	for line := range strings.Lines(head) {
		for _, here.separator = range separators {
			// A line that cannot be parsed as a row is not the header.
			cells, _ := newCSV(strings.NewReader(line), here.separator, lazyQuotes).Read()
			if here.known = count(cells); here.known > best.known {
				best = here
			}
		}
		if here.offset, here.above = here.offset+len(line), here.above+1; here.above > maxTitleRows {
			break
		}
	}
	return best
}

func newCSV(text io.Reader, separator rune, quotes quoting) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.LazyQuotes, reader.TrimLeadingSpace = quotes == lazyQuotes, separator != '\t'
	return reader
}

func openText(content io.Reader, d dialect) (*table, error) {
	text, head, err := textOf(content, d.encoding)
	if err != nil {
		return nil, err
	}
	place := findHeader(head, d.names)
	if d.numbered != nil {
		place = d.numbered.firstEntry(head)
	}
	if _, err := io.CopyN(io.Discard, text, int64(place.offset)); err != nil {
		return nil, err
	}
	t := &table{row: row{dates: dates{zone: d.zone}, numbers: numbers{commaSeparated: place.separator == ','}}}
	if d.point && place.separator == ',' {
		t.numbers.seen = '.'
	}
	if d.quoting == backticks {
		t.rows = &markedRows{lines: newLines(text, place.above), separator: place.separator, table: t}
	} else {
		source := &meteredText{text: text}
		t.rows = &csvRows{
			source: source, reader: newCSV(source, place.separator, d.quoting), above: place.above, number: place.above,
		}
	}
	return t, t.readHeader()
}

var errRowTooLong = errors.New("the row is too long")

// meteredText stops a reader that runs on, as after a quote that is left open.
type meteredText struct {
	text        io.Reader
	read, limit int64
	last        byte
}

func (m *meteredText) Read(p []byte) (int, error) {
	if m.read >= m.limit {
		return 0, errRowTooLong
	}
	n, err := m.text.Read(p[:min(int64(len(p)), m.limit-m.read)])
	if m.read += int64(n); n > 0 {
		m.last = p[n-1]
	}
	return n, err
}

type csvRows struct {
	source        *meteredText
	reader        *csv.Reader
	above, number int
}

func (c *csvRows) next() ([]string, int, error) {
	c.source.limit = c.reader.InputOffset() + maxRowSize
	cells, err := c.reader.Read()
	if err == nil {
		line, _ := c.reader.FieldPos(0)
		c.number = c.above + line
		return cells, c.number, nil
	}
	if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
		return append([]string{}, cells...), 0, &Error{Row: c.above + malformed.StartLine, Cause: malformed.Err}
	} else if errors.Is(err, errRowTooLong) {
		err = faultAt(c.number+1, "a row may have at most %d bytes; a quote may be left open", maxRowSize)
	}
	return nil, 0, err
}

// unended reports whether the file stops in the current row, with no line break.
func (t *table) unended() bool {
	c, isText := t.rows.(*csvRows)
	return isText && c.reader.InputOffset() == c.source.read && c.source.last != '\n'
}

// textLines gives a text's lines, and then [io.EOF].
type textLines struct {
	scanner *bufio.Scanner
	number  int
}

func newLines(text io.Reader, above int) *textLines {
	scanner := bufio.NewScanner(text)
	scanner.Buffer(nil, maxRowSize)
	return &textLines{scanner: scanner, number: above}
}

func (l *textLines) next() (string, error) {
	switch {
	case l.scanner.Scan():
		l.number++
		return l.scanner.Text(), nil
	case errors.Is(l.scanner.Err(), bufio.ErrTooLong):
		return "", faultAt(l.number+1, "a row may have at most %d bytes", maxRowSize)
	case l.scanner.Err() != nil:
		return "", l.scanner.Err()
	}
	return "", io.EOF
}

// markedRows reads cells that begin with a backtick. A row that a spreadsheet has saved again is CSV.
type markedRows struct {
	lines     *textLines
	separator rune
	table     *table
	// split is whether the current row was split at its marks.
	split bool
}

func (t *table) splitAtMarks() bool {
	m, isMarked := t.rows.(*markedRows)
	return isMarked && m.split
}

func (m *markedRows) next() ([]string, int, error) {
	text, err := m.lines.next()
	if err != nil {
		return nil, 0, err
	}
	separator := string(m.separator)
	marked, isMarked := strings.CutPrefix(text, "`")
	cells := strings.Split(strings.TrimRight(marked, separator+" \t\r"), separator+"`")
	if m.split = isMarked && len(cells) >= m.table.named; m.split {
		return cells, m.lines.number, nil
	}
	cells, err = newCSV(strings.NewReader(text), m.separator, strictQuotes).Read()
	if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
		return cells, 0, &Error{Row: m.lines.number, Cause: malformed.Err}
	}
	return unmarked(cells), m.lines.number, nil
}

func unmarked(cells []string) []string {
	for n, cell := range cells {
		cells[n] = strings.TrimPrefix(strings.TrimSpace(cell), "`")
	}
	return cells
}
