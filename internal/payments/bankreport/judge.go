package bankreport

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/files/statement"
	sm "github.com/payloom/payloom/statemachine"
)

// ReasonOf returns as much of a bank's reason as may go into events: its code, and our words for that.
func ReasonOf(reason statement.Reason) sm.BankReason {
	return sm.BankReason{Code: reason.PlainCode(), Meaning: reason.Meaning()}
}

// ruling is what is to be done about one notice.
type ruling struct {
	transfer transfer // zero unless the notice is surely about it
	bounces  bool     // its order is to fail or come back
	finding  finding
}

// finding is what staff must be told. It is zero if there is nothing.
type finding struct {
	kind             wire.BreakKind
	order            id.Order
	expected, actual breaks.Figure
	detail           string
}

var kindsInWords = map[statement.NoticeKind]string{
	statement.Accepted:       "the bank reports that it has a file",
	statement.Rejected:       "the bank reports a rejection",
	statement.PartlyRejected: "the bank rejects a part of a file",
	statement.Duplicate:      "the bank refuses a second copy",
	statement.Returned:       "the bank reports a return",
	statement.Changed:        "the payee's bank reports a change",
}

func told(n statement.Notice) string {
	return kindsInWords[n.Kind] + reasonInWords(n)
}

func reasonInWords(n statement.Notice) string {
	if n.Reason.PlainCode() == "" {
		return ""
	}
	return ": " + ReasonOf(n.Reason).String()
}

func disagreement(n statement.Notice, order id.Order, consequence string) finding {
	return finding{
		kind: wire.BreakKindStatusMismatch, order: order, detail: told(n) + ". " + consequence,
		actual: breaks.Word(cmp.Or(n.Reason.PlainCode(), string(n.Kind))),
	}
}

func unknown(n statement.Notice, what string) finding {
	found := finding{kind: wire.BreakKindMissingInPlatform, detail: told(n) + ". " + what}
	if n.Amount.Currency != "" {
		found.actual = breaks.Amount(n.Amount)
	}
	return found
}

// candidates indexes the transfers that a chunk of notices may be about. Each list has the newest first.
type candidates struct {
	byOrder          map[id.Order][]transfer
	byTrace          map[int64][]transfer
	byIdentification map[string][]transfer
}

func index(transfers []transfer) candidates {
	c := candidates{map[id.Order][]transfer{}, map[int64][]transfer{}, map[string][]transfer{}}
	for _, t := range transfers {
		identification := payfile.Identification(t.order)
		c.byOrder[t.order] = append(c.byOrder[t.order], t)
		c.byTrace[t.trace] = append(c.byTrace[t.trace], t)
		c.byIdentification[identification] = append(c.byIdentification[identification], t)
	}
	return c
}

// meantBy returns the transfers that a notice may be about, the likeliest first.
func (c candidates) meantBy(n statement.Notice, messageID string) []transfer {
	if order := n.Order(); order != "" {
		sent := c.byOrder[order]
		named := cmp.Or(remittanceNamed(messageID), remittanceNamed(n.BatchID))
		if named == "" && len(sent) == 1 {
			return sent // A bank that converts a file gives it an ID of its own.
		}
		return slices.DeleteFunc(slices.Clone(sent), func(t transfer) bool { return t.file != named })
	}
	// Some banks put their own trace numbers in place of ours, and one of those may be another transfer's.
	traced, identified := c.byTrace[traceOf(n)], c.byIdentification[strings.ToUpper(n.Identification)]
	if len(identified) == 0 {
		return traced
	}
	if both := slices.IndexFunc(identified, func(t transfer) bool { return t.trace == traceOf(n) }); both >= 0 {
		return identified[both : both+1]
	}
	return slices.Concat(identified, traced)
}

func plainAccount(account string) string {
	return strings.TrimLeft(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToUpper(r)
		}
		return -1
	}, account), "0")
}

func (t transfer) hasAmountOf(n statement.Notice) bool {
	return n.Amount.Currency == "" || n.Amount == t.amount
}

func (t transfer) hasAccountOf(n statement.Notice) bool {
	return n.Account == "" || t.account == "" || plainAccount(n.Account) == plainAccount(t.account)
}

// judgeTransfer rules on a notice about one transfer.
func judgeTransfer(n statement.Notice, meant []transfer) ruling {
	if len(meant) == 0 {
		return ruling{finding: unknown(n, "No file of this channel has that transfer")}
	}
	at := slices.IndexFunc(meant, func(t transfer) bool { return t.hasAmountOf(n) && t.hasAccountOf(n) })
	switch likeliest := meant[0]; {
	case at >= 0:
	case !likeliest.hasAccountOf(n):
		return ruling{finding: unknown(n, "It has the reference of "+likeliest.order.String()+", but another account")}
	default:
		return ruling{finding: finding{
			kind: wire.BreakKindAmountMismatch, order: likeliest.order,
			expected: breaks.Amount(likeliest.amount), actual: breaks.Amount(n.Amount),
			detail: fmt.Sprintf("%s. It has %s for %s, so the order is left as it is", told(n), n.Amount,
				likeliest.amount),
		}}
	}
	t := meant[at]
	switch {
	case n.Kind == statement.Changed:
		return ruling{transfer: t, finding: disagreement(n, t.order,
			"This transfer was paid. Give the next one the details that the report's original has")}
	case n.Kind == statement.Duplicate:
		return ruling{transfer: t, finding: disagreement(n, t.order,
			"The first copy may be paid, so the order is left as it is")}
	case t.inOtherFile && n.Kind == statement.Returned:
		return ruling{transfer: t, finding: disagreement(n, t.order, "It is of "+t.file.String()+
			", and the bank may have paid the order by another file too, so the order is left as it is")}
	case t.inOtherFile:
		return ruling{transfer: t}
	}
	return ruling{transfer: t, bounces: true}
}

// significant writes a decimal number with no zeros before or after it.
func significant(number string) string {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(number, "+"), ".")
	return strings.TrimLeft(whole, "0") + "." + strings.TrimRight(fraction, "0")
}

// judgeWhole rules on a notice about all of a file. The file is zero if there is none of that name.
func judgeWhole(n statement.Notice, of file) ruling {
	switch {
	case of.ID == "":
		return ruling{finding: unknown(n, "It is on a file or batch that is not one of this channel's")}
	case n.Kind == statement.Accepted:
		return ruling{}
	case n.Kind == statement.Duplicate:
		return ruling{finding: disagreement(n, "",
			"It has had "+of.ID.String()+" before and may pay the first copy, so no order is failed")}
	case n.Kind == statement.PartlyRejected:
		return ruling{finding: disagreement(n, "",
			"It does not name all that it rejects of "+of.ID.String()+": ask it for the full report")}
	case of.Voided:
		return ruling{} // Its orders wait for the next file, or are in one.
	}
	total := of.Currency.Of(of.Total)
	otherTotal := n.Total != "" && significant(n.Total) != significant(total.Decimal())
	if otherTotal || n.Count != 0 && n.Count != of.Count {
		return ruling{finding: finding{
			kind: wire.BreakKindAmountMismatch, expected: breaks.Amount(total), actual: breaks.Word(n.Total),
			detail: fmt.Sprintf("%s. Its count or sum is not that of %s, which has %d transfers of %s, so no order is "+
				"failed", told(n), of.ID, of.Count, total),
		}}
	}
	return ruling{bounces: true}
}
