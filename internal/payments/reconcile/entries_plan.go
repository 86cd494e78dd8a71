package reconcile

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/files/statement"
)

// entryPlan says how a file's entries meet the stored ones. Only a bank's file has one.
type entryPlan struct {
	isNotice bool // the file is a camt.054
	stored   map[calendar.Date]map[string]*storedEntry
	entries  []*fileEntry
	listings map[listingKey]*fileEntry
	repeats  []line
	// listedAmounts has those of the stored entries whose transactions are listed.
	listedAmounts map[dayAmount]bool

	// standsForParts has the positions of the lines whose parts are stored in their stead.
	standsForParts map[int]bool
	// partOf has the stored entry that a line of the file may be in already, under another reference.
	partOf map[breaks.Subject]string
}

type dayAmount struct {
	date   calendar.Date
	amount money.Money
}

// listingKey tells a file's listed entries apart. A notification's separate entries have no reference.
type listingKey struct {
	date     calendar.Date
	ref      string
	currency money.Currency
	outgoing bool
}

func newEntryPlan(isNotice bool) *entryPlan {
	return &entryPlan{
		isNotice: isNotice, stored: map[calendar.Date]map[string]*storedEntry{}, listings: map[listingKey]*fileEntry{},
		standsForParts: map[int]bool{}, partOf: map[breaks.Subject]string{}, listedAmounts: map[dayAmount]bool{},
	}
}

// know takes a day's stored entries.
func (p *entryPlan) know(date calendar.Date, entries []*storedEntry) {
	day := make(map[string]*storedEntry, len(entries))
	for _, e := range entries {
		if day[unpadded(e.ref)] = e; e.otherRef != "" {
			day[unpadded(e.otherRef)] = e
		}
		if e.listed {
			p.listedAmounts[dayAmount{date, e.amount}] = true
		}
	}
	p.stored[date] = day
}

// add takes the file's next line, and the remittance that it names. The stored entries of its day must be there.
func (p *entryPlan) add(l line, named id.Remittance) {
	var bank statement.BankDetails
	if l.Bank != nil {
		bank = *l.Bank
	}
	own := entryLine{l.position, lineSubject(l.Line), l.entryRef()}
	whole := &fileEntry{lines: []entryLine{own}, bankEntry: bankEntry{
		date: l.date, ref: own.ref, amount: l.Amount, transactions: bank.Batch.Count, file: named,
	}}
	was := p.stored[l.date][unpadded(own.ref)]
	if was != nil && was.seenAs != "" && unpadded(was.seenAs) != unpadded(own.ref) {
		was = nil // The file has both of its references, so they are two entries after all.
	}
	if was.isSplitInto(l.Amount) && l.order != "" {
		p.partOf[own.subject] = was.ref
	}
	sameFile := was != nil && (named == "" || was.file == "" || was.file == named)
	isBatch := named != "" || bank.Batch != (statement.Batch{})
	switch {
	case was.isSplitInto(l.Amount) && l.order == "" && sameFile && l.isPlain():
		if p.standsForParts[l.position] = true; was.seenAs != "" {
			p.repeats = append(p.repeats, l)
			return
		}
		whole.stored = was
	case bank.Entry != nil:
		p.list(listingKey{date: l.date, ref: bank.Entry.Ref}, own).amount = bank.Entry.Amount
		return
	case p.isNotice && l.Type != statement.Debit && (l.order != "" || !isBatch):
		sum := p.list(listingKey{date: l.date, currency: l.Amount.Currency, outgoing: l.Amount.Minor < 0}, own)
		sum.amount = l.Amount.Currency.Of(sum.amount.Minor + l.Amount.Minor)
		return
	case l.order != "":
		return
	case !isBatch && l.Type == statement.Debit && bank.Party.Account != "":
		whole.transactions = 1 // It went to one account.
	case !isBatch && was == nil:
		if whole.unmarked = true; !l.isUnexplained() || !p.listedAmounts[dayAmount{l.date, l.Amount}] {
			return
		}
	}
	if was != nil {
		was.seenAs, whole.unmarked = own.ref, was.unmarked && !isBatch
	}
	p.entries = append(p.entries, whole)
}

func (p *entryPlan) list(key listingKey, l entryLine) *fileEntry {
	e := p.listings[key]
	if e == nil {
		e = &fileEntry{bankEntry: bankEntry{date: key.date, ref: key.ref, listed: true}}
		p.listings[key], p.entries = e, append(p.entries, e)
	}
	e.lines = append(e.lines, l)
	e.transactions++
	return e
}

// finish finds the stored entries of those that the file has, by their references and then by their money.
// It refuses a notification that contradicts the statement.
func (p *entryPlan) finish() error {
	for _, e := range p.entries {
		if e.ref == "" {
			e.ref = noticeRef(e.lines)
		}
		if was := p.stored[e.date][unpadded(e.ref)]; e.listed && was != nil {
			e.stored, was.seenAs = was, e.ref
		}
	}
	unseen := p.unseenByDay()
	for _, e := range p.entries {
		if n := slices.IndexFunc(unseen[e.date], e.isOtherViewOf); n >= 0 {
			e.stored, unseen[e.date][n].seenAs = unseen[e.date][n], e.ref
		}
	}
	for _, e := range p.entries {
		if err := p.checkNotice(e, unseen[e.date]); err != nil {
			return err
		}
		if e.stored == nil || e.stored.parts == 0 {
			continue
		}
		for _, l := range e.lines {
			if e.listed {
				p.partOf[l.subject] = e.stored.ref
			} else {
				p.standsForParts[l.position] = true
			}
		}
	}
	return nil
}

func noticeRef(lines []entryLine) string {
	digest := sha256.New()
	for _, l := range lines {
		digest.Write([]byte(l.ref + "\n"))
	}
	return fmt.Sprintf("%s%x", noticePrefix, digest.Sum(nil)[:8])
}

// unseenByDay returns the stored batches that the file does not have under their references, and that have no other.
func (p *entryPlan) unseenByDay() map[calendar.Date][]*storedEntry {
	unseen := map[calendar.Date][]*storedEntry{}
	for date, day := range p.stored {
		for _, was := range day {
			if was.seenAs == "" && was.otherRef == "" && was.transactions != 1 {
				unseen[date] = append(unseen[date], was)
			}
		}
		slices.SortFunc(unseen[date], func(a, b *storedEntry) int { return strings.Compare(a.ref, b.ref) })
	}
	return unseen
}

// isOtherViewOf reports whether one of the two lists the batch that the other sums, on the same day.
func (e *fileEntry) isOtherViewOf(was *storedEntry) bool {
	if e.stored != nil || was.seenAs != "" || e.listed == was.listed || e.transactions == 1 {
		return false
	}
	// Separate entries may well add up to another by chance.
	if e.unmarked && was.isSeparate() || was.unmarked && e.isSeparate() {
		return false
	}
	sameCount := e.transactions == 0 || was.transactions == 0 || e.transactions == was.transactions
	return sameCount && e.amount == was.amount && (e.listed || was.isSplitInto(e.amount))
}

// checkNotice compares the count and the sum of a notification's batch with the statement's entry for it.
func (p *entryPlan) checkNotice(e *fileEntry, others []*storedEntry) error {
	if !p.isNotice || !e.listed || e.isSeparate() {
		return nil
	}
	bankRef := func(ref string) string {
		before, _, _ := strings.Cut(ref, "/")
		return before
	}
	was := e.stored
	if n := slices.IndexFunc(others, func(other *storedEntry) bool {
		sameWay := (other.amount.Minor < 0) == (e.amount.Minor < 0)
		return other.seenAs == "" && !other.unmarked && sameWay && bankRef(other.ref) == bankRef(e.ref)
	}); was == nil && n >= 0 {
		was = others[n]
	}
	switch {
	case was == nil || was.listed:
	case was.amount != e.amount:
		return problem.New(problem.InvalidState, "nothing was booked: the notification's entry %q of %s comes to %s, "+
			"but the statement has it with %s", bankRef(e.ref), e.date, e.amount, was.amount)
	case was.transactions > 0 && was.transactions != e.transactions:
		return problem.New(problem.InvalidState, "nothing was booked: the notification lists %d transactions for the "+
			"entry %q of %s, but the statement counts %d", e.transactions, bankRef(e.ref), e.date, was.transactions)
	}
	return nil
}

// skips reports whether the line at that position is stored as its parts.
func (p *entryPlan) skips(position int) bool { return p != nil && p.standsForParts[position] }

// bookedParts counts the booked lines of a day that the file keeps by having their entries.
func (p *entryPlan) bookedParts(date calendar.Date) (booked int) {
	for _, e := range p.entries {
		if e.date == date && !e.listed && e.stored != nil {
			booked += e.stored.bookedParts
		}
	}
	return booked
}
