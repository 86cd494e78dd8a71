package statement

import (
	"errors"
	"slices"
)

// maxDoubts bounds the amounts that wait for their proof. The next one is refused at once.
const maxDoubts = 1000

var errRounded = errors.New("a spreadsheet has rounded this amount")

// doubt is an amount such as 1.25E+03, which cannot show by itself whether it has lost digits. It stands if the file
// has a sum, written in full, that agrees with it. The sum must have no second such amount, as the losses of a payout
// and of its return would cancel out.
type doubt struct {
	key   totalKey
	fault *Error
}

// doubts are those that nothing has proven so far, in the order of their rows.
type doubts []doubt

// proveOne drops the doubt that is in a sum which agrees, if it is the only one there.
func (d *doubts) proveOne(inSum func(doubt) bool) {
	if at := slices.IndexFunc(*d, inSum); at >= 0 && !slices.ContainsFunc((*d)[at+1:], inSum) {
		*d = slices.Delete(*d, at, at+1)
	}
}

func (d *doubts) proveRow(row int) {
	if d.inRow(row) > 0 {
		d.proveOne(func(each doubt) bool { return each.fault.Row == row })
	}
}

func (d *doubts) inRow(row int) (count int) {
	for at := len(*d) - 1; at >= 0 && (*d)[at].fault.Row >= row; at-- {
		if (*d)[at].fault.Row == row {
			count++
		}
	}
	return count
}

// blame refuses a row that has an amount in doubt, where no sum can prove it.
func (d *doubts) blame(r *row) {
	if d.inRow(r.number) > 0 {
		last := (*d)[len(*d)-1].fault
		r.blame(last.Column, last.Cause)
	}
}

// refusal is that of the first amount which is left with no proof.
func (d *doubts) refusal() error {
	if len(*d) == 0 {
		return nil
	}
	return (*d)[0].fault
}
