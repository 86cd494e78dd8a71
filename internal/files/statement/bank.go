package statement

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

var (
	orderWord = regexp.MustCompile(`\b(pay|ref|trf|out)_?([0-7][0-9a-hjkmnp-tv-z]{25})\b`)
	// orderRun requires the version digit of our IDs, since much other text looks like one once its spaces are removed.
	orderRun = regexp.MustCompile(`(pay|ref|trf|out)_?(0[0-9a-hjkmnp-tv-z]{9}[ef][0-9a-hjkmnp-tv-z]{15})`)

	noReference = []string{"", "NONREF", "NOTPROVIDED", "NOT PROVIDED", "N/A"}
)

// OrderIn returns the order number in a text, if it has just one. Banks change its case and break it across lines.
func OrderIn(text string) (found id.OrderNo) {
	for _, match := range orderMatches(text) {
		number := id.OrderNo(match[1] + match[2])
		if found != "" && number != found {
			return ""
		}
		found = number
	}
	return found
}

// NamesAnOrder reports whether a text has any order number, or several.
func NamesAnOrder(text string) bool { return len(orderMatches(text)) > 0 }

func orderMatches(text string) [][]string {
	text = strings.ToLower(text)
	return slices.Concat(orderWord.FindAllStringSubmatch(text, -1), orderRun.FindAllStringSubmatch(squeezed(text), -1))
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), "") }

func bankType(outgoing bool) Type {
	if outgoing {
		return Debit
	}
	return Credit
}

// bankEntry is a movement on a bank account, in any format.
type bankEntry struct {
	row     int
	amount  money.Money
	booked  time.Time
	bankRef string
	// refDay is the day that goes into the line's reference, where that is not the booking day. Stored lines are known
	// by their reference, so it is always the entry's own date.
	refDay  calendar.Date
	details BankDetails
	// references are those of the parties, and text their words.
	references, text []string
	// several is whether the entry sums transactions, so that it is no one order's.
	several bool
}

// bankFile makes the lines and checks the balances of one file of bank statements.
type bankFile struct {
	*reading
	// statement is the current one. Its entries come to sum, and it has had that many.
	statement Statement
	sum       money.Money
	entries   int
	period    period

	// repeats numbers the lines that are alike, and batches the entries whose transactions are listed.
	repeats, batches tally
	// sightings counts a reference within each statement, once the file has had an interim one.
	sightings  tally
	hadInterim bool
	earlier    map[[sha256.Size]byte]bool
}

func newBankFile(r *reading) *bankFile {
	return &bankFile{reading: r, earlier: map[[sha256.Size]byte]bool{}}
}

func (b *bankFile) close() {
	b.repeats.close()
	b.batches.close()
	b.sightings.close()
}

func (b *bankFile) add(entry bankEntry) (err error) {
	if b.passesOver(entry.row, b.statement.Account) {
		return nil
	}
	if b.statement.Currency == "" {
		b.statement.Currency = entry.amount.Currency
	}
	if entry.amount.Currency != b.statement.Currency {
		b.statement.disagree(entry.row, "", "the entry is in %s, but the account is in %s", entry.amount.Currency,
			b.statement.Currency)
	} else if b.sum, err = entry.amount.Add(b.statement.Currency.Of(b.sum.Minor)); err != nil {
		return &Error{Row: entry.row, Cause: err}
	}
	b.entries++
	b.period.include(dayOf(entry.booked))
	entry.references = slices.DeleteFunc(entry.references, isNoReference)
	line := Line{
		Type: bankType(entry.amount.Minor < 0), Amount: entry.amount, Fee: entry.amount.Currency.Of(0),
		Time: entry.booked.UTC(), Text: entry.words(), Bank: entry.details.tidied(b.statement.Account),
	}
	if !entry.several {
		line.OrderNo = cmp.Or(OrderIn(strings.Join(entry.references, "|")), OrderIn(strings.Join(entry.text, " ")))
	}
	ref := entry.reference(b.statement.Account, line.Text)
	if line.ChannelRef, err = ref.numbered(&b.repeats); err != nil {
		return err
	}
	if err := b.checkOverlap(entry.row, ref, line.ChannelRef); err != nil {
		return err
	}
	return b.emit(entry.row, line)
}

func (e bankEntry) words() string {
	return freeText(slices.Concat(e.text, slices.DeleteFunc(slices.Clone(e.references), isNoReference))...)
}

// checkOverlap refuses an entry that an interim report in the same file has too, as it would pass for a second one.
func (b *bankFile) checkOverlap(row int, ref bankReference, numbered string) error {
	if b.hadInterim = b.hadInterim || b.statement.Interim; !b.hadInterim || ref.prefix == "" {
		return nil
	}
	var here [8]byte
	binary.BigEndian.PutUint64(here[:], binary.BigEndian.Uint64(ref.digest[:])+uint64(b.statements))
	count, err := b.sightings.add(here)
	if err != nil {
		return err
	}
	if count == 1 && numbered != ref.String() {
		return faultAt(row, "an earlier report in the file has this entry too; bring the reports as separate files")
	}
	return nil
}

func isNoReference(text string) bool {
	return slices.Contains(noReference, strings.ToUpper(strings.TrimSpace(text)))
}

// checkBalance compares a balance with the opening one and the entries so far.
func (b *bankFile) checkBalance(row int, field string, stated money.Money) {
	opening := *b.statement.Opening
	b.statement.Checked = true
	if due := b.statement.Currency.Of(opening.Minor + b.sum.Minor); stated != due || opening.Currency != due.Currency {
		b.statement.disagree(row, field, "the balance is %s, but the opening balance of %s and the entries come to %s",
			stated, opening, due)
	}
}

// deriveOpening works back from the closing balance, where the bank gives no other.
func (b *bankFile) deriveOpening() {
	if s := &b.statement; s.Opening == nil && s.Closing != nil {
		s.Opening = new(s.Currency.Of(s.Closing.Minor - b.sum.Minor))
	}
}

// endStatement refuses a second copy, whose entries would be numbered on and pass for new ones.
// The identity is whatever the bank tells its statements apart by.
func (b *bankFile) endStatement(row int, identity string) error {
	digest := sha256.Sum256(fmt.Appendf(nil, "%.200s|%s|%v|%v|%d", identity, b.statement.Account, b.statement.Opening,
		b.statement.Closing, b.entries))
	if b.earlier[digest] && b.entries > 0 {
		return faultAt(row, "the file has this statement twice")
	}
	b.earlier[digest] = true
	ended := b.statement
	b.period.describe(&ended)
	b.statement, b.sum, b.entries, b.period = Statement{}, money.Money{}, 0, period{}
	return b.end(row, ended)
}
