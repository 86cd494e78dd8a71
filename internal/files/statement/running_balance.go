package statement

import (
	"slices"

	"github.com/payloom/payloom/internal/base/money"
)

// runningBalance checks a table's column of balances, whether the oldest row comes first or the newest. Rows may leave
// it empty, as where a bank gives only each day's last.
type runningBalance struct {
	// sum is what the rows so far have moved, and count how many had a balance.
	sum   int64
	count int
	// If the oldest row is first, every balance gives the same opening one. If the newest is, the same closing one.
	opening, closing constant
}

// constant is a figure that every row should give again.
type constant struct {
	value int64
	// brokenAt is the first row that gave another, and stated and due are its balance and the one that would fit.
	brokenAt    int
	stated, due int64
	// doubted has a row for each [doubt] since the last balance, and proven those that were alone between two.
	doubted, proven []int
}

func (c *constant) observe(first bool, row int, stated, offset int64) {
	if !first && len(c.doubted) == 1 {
		c.proven = append(c.proven, c.doubted[0])
	}
	c.doubted = nil
	if first {
		c.value = stated + offset
	} else if c.brokenAt == 0 && stated+offset != c.value {
		c.brokenAt, c.stated, c.due = row, stated, c.value-offset
	}
}

// add takes a row, of whose amounts so many are in doubt.
func (b *runningBalance) add(row int, moved int64, stated *money.Money, inDoubt int) {
	doubted := slices.Repeat([]int{row}, inDoubt)
	b.opening.doubted = append(b.opening.doubted, doubted...)
	if stated != nil {
		b.count++
		b.closing.observe(b.count == 1, row, stated.Minor, b.sum)
		b.opening.observe(b.count == 1, row, stated.Minor, -b.sum-moved)
	}
	b.closing.doubted = append(b.closing.doubted, doubted...)
	b.sum += moved
}

// describe gives a statement its balances. The order compares the day of the top row with that of the bottom one.
// It returns the rows in doubt that the balances prove.
func (b *runningBalance) describe(s *Statement, column string, order int) (proven []int) {
	if b.count == 0 {
		return nil
	}
	oldestFirst, newestFirst := b.opening.brokenAt == 0, b.closing.brokenAt == 0
	opening, proven := b.opening.value, b.opening.proven
	switch s.Checked = s.Checked || b.count > 1; {
	case !oldestFirst && !newestFirst:
		broken := b.opening
		if b.closing.brokenAt > broken.brokenAt || (b.closing.brokenAt == broken.brokenAt && order > 0) {
			broken = b.closing
		}
		s.disagree(broken.brokenAt, column, "the balance is %s, but the rows lead to %s, so one is missing or out of "+
			"order", s.Currency.Of(broken.stated), s.Currency.Of(broken.due))
		return nil
	case !oldestFirst || (newestFirst && order > 0):
		opening, proven = b.closing.value-b.sum, b.closing.proven
	case newestFirst && order == 0 && opening != b.closing.value-b.sum:
		return nil // The rows of one day fit either order, and the two give other balances.
	}
	s.Opening, s.Closing = new(s.Currency.Of(opening)), new(s.Currency.Of(opening+b.sum))
	return proven
}
