package statement

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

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

// bankEntry is a movement on a bank account, in either format.
type bankEntry struct {
	row     int
	amount  money.Money
	booked  time.Time
	bankRef string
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

	repeats tally
	earlier map[[sha256.Size]byte]bool
}

func newBankFile(r *reading) *bankFile {
	return &bankFile{reading: r, earlier: map[[sha256.Size]byte]bool{}}
}

func (b *bankFile) close() { b.repeats.close() }

func (b *bankFile) add(entry bankEntry) (err error) {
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
	references := slices.DeleteFunc(entry.references, isNoReference)
	line := Line{
		Type: bankType(entry.amount.Minor < 0), Amount: entry.amount, Fee: entry.amount.Currency.Of(0),
		Time: entry.booked.UTC(),
		Text: freeText(slices.Concat(entry.text, references)...),
	}
	if !entry.several {
		line.OrderNo = cmp.Or(OrderIn(strings.Join(references, "|")), OrderIn(strings.Join(entry.text, " ")))
	}
	if line.ChannelRef, err = b.referenceOf(entry, line.Text); err != nil {
		return err
	}
	return b.emit(entry.row, line)
}

func isNoReference(text string) bool {
	return slices.Contains(noReference, strings.ToUpper(strings.TrimSpace(text)))
}

// referenceOf is the same for an entry in any file that has its day. Banks leave their reference out, and use one again
// on another day or account, so it is joined to a digest of those. Entries that are still alike are numbered.
func (b *bankFile) referenceOf(entry bankEntry, text string) (string, error) {
	prefix := ""
	if !isNoReference(entry.bankRef) {
		prefix, text = fmt.Sprintf("%.50s/", freeText(entry.bankRef)), entry.bankRef
	}
	facts := []string{
		squeezed(b.statement.Account), entry.booked.Format(time.DateOnly), entry.amount.String(), squeezed(text),
	}
	sum := sha256.Sum256([]byte(strings.Join(facts, "\n")))
	digest := [8]byte(sum[:8])
	ref := prefix + hex.EncodeToString(digest[:])
	count, err := b.repeats.add(digest)
	if count > 1 {
		ref += "/" + strconv.Itoa(int(count))
	}
	return ref, err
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
	b.statement, b.sum, b.entries = Statement{}, money.Money{}, 0
	return b.end(row, ended)
}
