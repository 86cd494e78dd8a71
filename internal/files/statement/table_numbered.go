package statement

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxColumns is the width of a spreadsheet.
const maxColumns = 16_384

var (
	dateShape = regexp.MustCompile(
		`^(?:(?:[0-9]{1,4}|[A-Za-z]{3,9})[-/. 年]+\w{1,9}[-/., 月]+[0-9]{1,4}|[0-9]{5,14})(?:$|[ TZ日.]|, )`,
	)
	amountShape = regexp.MustCompile(`^(?:[A-Z]{3})?[^\pL0-9]*[0-9][^\pL]*(?:[A-Z]{2,3})?$`)
)

func looksLikeDate(text string) bool { return dateShape.MatchString(text) }

// numberedColumns says where the entries of a table that needs no header have their time and their amounts.
type numberedColumns struct {
	time    int
	amounts []int
	// width is how many cells it takes to have every column that is read.
	width int
}

// columnNumber returns the number that a column is given by, from 1, or zero if it is given by its name.
func columnNumber(name string) int {
	if name = strings.TrimSpace(name); !allDigits(name) || integer(name) > maxColumns {
		return 0
	}
	return integer(name)
}

// likeness counts the signs that a row is an entry. One is enough, so that a faulty first entry is not taken for a
// title.
func (n *numberedColumns) likeness(cells []string) (signs int) {
	has := func(shape *regexp.Regexp) func(at int) bool {
		return func(at int) bool {
			return at >= 0 && at < len(cells) && shape.MatchString(strings.TrimSpace(cells[at]))
		}
	}
	dated, priced := has(dateShape)(n.time), slices.ContainsFunc(n.amounts, has(amountShape))
	if dated && len(cells) > 1 {
		signs++
	}
	if priced && (dated || len(cells) >= n.width) {
		signs++
	}
	return signs
}

// firstEntry finds the first line of a text that is an entry, with the separator that makes the most of any line.
func (n *numberedColumns) firstEntry(head string) headerPlace {
	best := findBest(head, separators, n.likeness)
	if best.known == 0 {
		return findBest(head, separators, func(cells []string) int { return len(cells) / n.width })
	}
	return findBest(head, string(best.separator), n.isEntry)
}

func (n *numberedColumns) isEntry(cells []string) int { return min(n.likeness(cells), 1) }

// numberColumns makes a header of numbers. The current row is read again if it is an entry.
func (t *table) numberColumns(n *numberedColumns) error {
	if len(t.cells) < n.width && !t.ragged {
		return faultIn(t.number, strconv.Itoa(n.width), fmt.Errorf("the row has only %d cells", len(t.cells)))
	}
	if t.again = n.likeness(t.cells) > 0; !t.again && slices.ContainsFunc(t.cells, amountShape.MatchString) {
		return faultAt(t.number, "the row has no time and no amount where the mapping has them")
	}
	t.named = max(len(t.cells), n.width)
	t.header = make([]string, t.named)
	for at := range t.header {
		t.header[at] = strconv.Itoa(at + 1)
	}
	return nil
}
