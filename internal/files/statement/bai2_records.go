package statement

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

var bai2Line = regexp.MustCompile(`^(01|02|03|16|49|88|98|99),(.*)$`)

// bai2Record is a record with its continuations. Its fields are taken one after another, and it keeps the first fault.
type bai2Record struct {
	code string
	row  int
	// pieces has what is left of each of its lines, of which it had size.
	pieces []string
	size   int
	fault  error
}

// bai2Records gives a file's records, and then [io.EOF].
type bai2Records struct {
	lines *textLines
	// ahead is the record that has begun, and may yet be continued.
	ahead *bai2Record
}

func (b *bai2Records) next() (*bai2Record, error) {
	for length := 0; ; {
		line, err := b.lines.next()
		if errors.Is(err, io.EOF) && b.ahead != nil {
			last := b.ahead
			b.ahead = nil
			return last, nil
		} else if err != nil {
			return nil, err
		}
		if line = strings.TrimSpace(trimControls(line)); line == "" {
			continue
		}
		parts := bai2Line.FindStringSubmatch(line)
		if len(parts) == 0 || (parts[1] == "88" && b.ahead == nil) {
			return nil, b.refuse(line)
		}
		if parts[1] != "88" {
			whole := b.ahead
			b.ahead = &bai2Record{code: parts[1], row: b.lines.number}
			if b.ahead.extend(parts[2]); whole != nil {
				return whole, nil
			}
			continue
		}
		if length += len(line); length > maxRowSize {
			return nil, faultAt(b.ahead.row, "a record may have at most %d bytes", maxRowSize)
		}
		b.ahead.extend(parts[2])
	}
}

func (b *bai2Records) refuse(line string) error {
	row := b.lines.number
	if _, err := b.lines.next(); errors.Is(err, io.EOF) {
		return faultAt(row, "%.40q is not a BAI2 record, and the file ends there, so it may be cut short", line)
	}
	return faultAt(row, "%.40q is not a BAI2 record that can stand here", line)
}

func (r *bai2Record) extend(piece string) {
	piece, ended := strings.CutSuffix(piece, "/")
	if !ended {
		piece = strings.TrimSuffix(piece, ",") // The line's end parts the fields, so this comma adds none.
	}
	r.pieces, r.size = append(r.pieces, piece), r.size+1
}

func (r *bai2Record) more() bool { return len(r.pieces) > 0 && r.fault == nil }

// field returns the next field. Those that a record leaves off are empty.
func (r *bai2Record) field() string {
	if len(r.pieces) == 0 {
		return ""
	}
	field, rest, parted := strings.Cut(r.pieces[0], ",")
	if r.pieces[0] = rest; !parted {
		r.pieces = r.pieces[1:]
	}
	return strings.TrimSpace(field)
}

func (r *bai2Record) skip(fields int) {
	for ; fields > 0 && r.more(); fields-- {
		r.field()
	}
}

func (r *bai2Record) blame(format string, args ...any) {
	if r.fault == nil {
		r.fault = &Error{Row: r.row, Column: r.code, Cause: fmt.Errorf(format, args...)}
	}
}

// number reads a whole number, such as an amount in minor units.
func (r *bai2Record) number(what string) (number int64, given bool) {
	text := r.field()
	if text == "" {
		return 0, false
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		r.blame("the %s %.40q is not a whole number of at most 18 digits", what, text)
		return 0, false
	}
	return number, true
}

// skipFunds passes over the funds type, and the fields that tell when the money is available.
func (r *bai2Record) skipFunds() {
	switch kind := strings.ToUpper(r.field()); kind {
	case "", "0", "1", "2", "Z":
	case "V":
		r.skip(2)
	case "S":
		r.skip(3)
	case "D":
		pairs, _ := r.number("count of distributions")
		r.skip(2 * int(min(pairs, maxRowSize)))
	default:
		r.blame("%.20q is not a funds type", kind)
	}
}
