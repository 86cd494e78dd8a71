package reconcile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/orders"
)

// A break names at most this many of the files that a debit fits.
const maxFilesNamed = 5

// sentFile is a remittance that a bank's debit may be for.
type sentFile struct {
	id        id.Remittance
	currency  money.Currency
	voided    bool
	forgotten bool // by a restore, so that only some of its transfers may be known
	transfers sentTransfers
}

// sentTransfer is a payout or a refund in a file.
type sentTransfer struct {
	order    id.Order
	minor    int64
	declined bool   // it was rejected, failed or canceled before any money moved
	debited  bool   // a statement has its line
	batch    string // within the file
}

type sentTransfers []sentTransfer

func (ts sentTransfers) without(drop func(sentTransfer) bool) sentTransfers {
	return slices.DeleteFunc(slices.Clone(ts), drop)
}

func isDeclined(t sentTransfer) bool { return t.declined }

func isDebited(t sentTransfer) bool { return t.debited }

// debit returns the transfers' sum as a statement shows it.
func (ts sentTransfers) debit(currency money.Currency) money.Money {
	var minor int64
	for _, t := range ts {
		minor -= t.minor
	}
	return currency.Of(minor)
}

func (ts sentTransfers) parts(currency money.Currency) []part {
	return slicex.Map(ts, func(t sentTransfer) part {
		return part{Type: statement.Type(orders.KindOf(t.order)), Order: t.order, Amount: currency.Of(-t.minor)}
	})
}

// outstanding returns the transfers that the bank has neither debited nor rejected.
func (f *sentFile) outstanding() sentTransfers {
	return f.transfers.without(isDebited).without(isDeclined)
}

// fileDebit is a bank's debit that names no order.
type fileDebit struct {
	line
	named        id.Remittance
	transactions int // 0 if the bank does not say
}

// paidBy returns the transfers that make up the debit: the file's or one batch's, with or without those that were
// rejected. Only a debit that is known to be the file's may be for what is left of it, or for a file that was refused.
func (f *sentFile) paidBy(d fileDebit, known bool) (paid sentTransfers, fits bool) {
	groups := []sentTransfers{f.transfers}
	var batches []string
	for _, t := range f.transfers {
		if t.batch != "" && !slices.Contains(batches, t.batch) {
			batches = append(batches, t.batch)
			elsewhere := func(other sentTransfer) bool { return other.batch != t.batch }
			groups = append(groups, f.transfers.without(elsewhere))
		}
	}
	if known && len(f.outstanding()) > 0 {
		groups = append(groups, f.transfers.without(isDebited))
	}
	for _, gross := range groups {
		net := gross.without(isDeclined)
		for _, option := range []sentTransfers{net, gross} {
			counted := d.transactions == 0 || d.transactions == len(option) || d.transactions == len(gross)
			plausible := known || counted && len(net) > 0
			if plausible && option.debit(f.currency) == d.Amount && !slices.ContainsFunc(option, isDebited) {
				return option, true
			}
		}
	}
	return nil, false
}

// fit is what a debit is found to be.
type fit struct {
	file *sentFile // that it is for
	paid sentTransfers
	// unfit says why it pays none, if there is more to say than of any unexplained debit.
	unfit *finding
}

// fitNamed compares a debit with the file that it names, which is nil if the books have no such file.
func fitNamed(d fileDebit, file *sentFile) fit {
	if file == nil {
		return unexplained(d, fmt.Sprintf("names the file %s, which is none of this channel's. "+
			"If a restore has forgotten it, match the debit to it all the same", d.named))
	}
	if paid, fits := file.paidBy(d, true); fits {
		return fit{file: file, paid: paid}
	}
	if d.Amount == file.transfers.debit(file.currency) && slices.ContainsFunc(file.transfers, isDebited) {
		detail := fmt.Sprintf("the bank has debited the total of %s, but has debited transfers of it before: "+
			"ask whether it paid them twice", file.id)
		return fit{file: file, unfit: new(duplicate(d.line, detail).curedBy(anyRemedy...))}
	}
	due := file.outstanding().debit(file.currency)
	detail := fmt.Sprintf("the bank has %s for %s, whose outstanding transfers come to %s, so it confirms none of "+
		"them. If the bank rejected some, bring its report", d.Amount, file.id, due)
	unfit := mismatch(wire.BreakKindAmountMismatch, due, d.Amount, detail).curedBy(anyRemedy...)
	return fit{file: file, unfit: &unfit}
}

// fitByAmount looks for the one file, among those that were with the bank, that a debit with no name fits.
func fitByAmount(d fileDebit, files []*sentFile) fit {
	var fits []fit
	for _, file := range files {
		if paid, ok := file.paidBy(d, false); ok {
			fits = append(fits, fit{file: file, paid: paid})
		}
	}
	// A voided file and the one that took its place are one way to explain the debit, not two.
	distinct := slices.DeleteFunc(slices.Clone(fits), func(f fit) bool {
		return f.file.voided && slices.ContainsFunc(fits, func(later fit) bool {
			return later.file.id > f.file.id && slices.Equal(later.paid, f.paid)
		})
	})
	switch {
	case len(distinct) == 1:
		return distinct[0]
	case len(distinct) > 1:
		names := slicex.Map(distinct, func(f fit) string { return f.file.id.String() })
		return unexplained(d, fmt.Sprintf("fits %d files (%s): match it to the remittance that the bank paid",
			len(names), strings.Join(names[:min(len(names), maxFilesNamed)], ", ")))
	}
	var waiting []string
	for _, file := range files {
		if due := file.outstanding(); len(due) > 0 && !file.voided && len(waiting) < maxFilesNamed {
			waiting = append(waiting, fmt.Sprintf("%s for %s", due.debit(file.currency).Neg(), file.id))
		}
	}
	if len(waiting) == 0 {
		return fit{}
	}
	return unexplained(d, "names no order, and fits no file that is with the bank: "+strings.Join(waiting, ", "))
}

func unexplained(d fileDebit, why string) fit {
	return fit{unfit: &finding{
		kind: wire.BreakKindMissingInPlatform, actual: breaks.Amount(d.Amount), remedies: anyRemedy,
		detail: fmt.Sprintf("the bank's debit %s %s", d.ChannelRef, why),
	}}
}
