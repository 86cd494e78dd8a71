package statement

import (
	"errors"
	"iter"
	"slices"
)

const pageSize = 10_000

// Page is a statement with some of its lines: those that follow the first Before, of Total.
type Page struct {
	Statement
	Before, Total int
}

// IsLast reports whether the statement ends with this page.
func (p Page) IsLast() bool { return p.Before+len(p.Lines) == p.Total }

// section is where a statement's lines are among those of the file.
type section struct {
	Page
	start int
	// mixed means that lines in other currencies stand between them.
	mixed bool
}

// Pages hands use a file's statements, each in one page or more. A faulty file gives none, and an imbalance is no
// error here. A table has a statement for each currency, and is read once more for each.
func Pages(part Part, use func(Page) error) error {
	sections, err := sectionsOf(part)
	if err != nil {
		return err
	}
	lines := cursor{part: part}
	defer lines.close()
	for _, s := range sections {
		for page := s.Page; ; page.Before, page.Lines = page.Before+len(page.Lines), nil {
			for len(page.Lines) < pageSize && !page.IsLast() {
				line, err := lines.at(s.start)
				if err != nil {
					return err
				}
				if s.start++; !s.mixed || line.AsSettled().Currency == s.Currency {
					page.Lines = append(page.Lines, line)
				}
			}
			if err := use(page); err != nil {
				return err
			}
			if page.IsLast() {
				break
			}
		}
	}
	return nil
}

func sectionsOf(part Part) (all []section, err error) {
	var byCurrency []section
	start, position := 0, 0
	err = part.read(func(line Line) bool {
		currency := line.AsSettled().Currency
		n := slices.IndexFunc(byCurrency, func(s section) bool { return s.Currency == currency })
		if n < 0 {
			n, byCurrency = len(byCurrency), append(byCurrency, section{start: position, mixed: true})
			byCurrency[n].Currency = currency
		}
		byCurrency[n].Total++
		position++
		return true
	}, func(ended Statement) error {
		if ended.interleaved {
			n := slices.IndexFunc(byCurrency, func(s section) bool { return s.Currency == ended.Currency })
			ended.interleaved = false
			byCurrency[n].Statement = ended
			all, byCurrency, start = append(all, byCurrency[n]), slices.Delete(byCurrency, n, n+1), position
			return nil
		}
		if ended.Currency != "" || position == start {
			byCurrency = []section{{Page: Page{Statement: ended, Total: position - start}, start: start}}
		}
		for _, s := range byCurrency {
			ended.Currency = s.Currency
			s.Statement = ended
			all = append(all, s)
		}
		byCurrency, start = nil, position
		return nil
	})
	return all, err
}

// cursor reads a file's lines by their position. To go back it starts again.
type cursor struct {
	part     Part
	position int
	next     func() (Line, bool)
	stop     func()
	failure  error
}

func (c *cursor) at(position int) (line Line, err error) {
	if c.next == nil || position < c.position {
		c.close()
		c.position = 0
		c.next, c.stop = iter.Pull(func(yield func(Line) bool) {
			c.failure = c.part.read(yield, func(Statement) error { return nil })
		})
	}
	for ; c.position <= position; c.position++ {
		var more bool
		if line, more = c.next(); !more {
			return line, errors.Join(errors.New("the file could not be read again as it was"), c.failure)
		}
	}
	return line, nil
}

func (c *cursor) close() {
	if c.stop != nil {
		c.stop()
	}
}
