package statement

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/moov-io/ach"
	"github.com/moov-io/base"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
)

const achCurrency money.Currency = "USD"

// asBanksWrite lets through what banks bend in the files that they send. Counts, hashes and totals are still checked.
func asBanksWrite() *ach.ValidateOpts {
	return &ach.ValidateOpts{
		BypassOriginValidation: true, BypassDestinationValidation: true, BypassCompanyIdentificationMatch: true,
		CustomTraceNumbers: true, CustomReturnCodes: true, UnequalServiceClassCode: true,
		AllowZeroBatches: true, AllowUnorderedBatchNumbers: true, AllowInvalidCheckDigit: true,
		AllowSpecialCharacters: true, AllowEmptyIndividualName: true, AllowZeroEntryAmount: true,
	}
}

func parseNACHA(file *io.SectionReader) (r Report, err error) {
	reader := ach.NewReader(file)
	reader.SetValidation(asBanksWrite())
	read, err := reader.Read()
	if err != nil {
		return r, nachaFault(err)
	}
	if err := read.ValidateWith(asBanksWrite()); err != nil {
		return r, faultAt(max(1, read.Control.LineNumber), "the file disagrees with its own controls: %w", err)
	}
	if day, err := time.Parse("060102", read.Header.FileCreationDate); err == nil {
		r.Date = calendar.DateOf(day, time.UTC)
	}
	for _, batch := range read.Batches {
		for _, entry := range batch.GetEntries() {
			if n, tells := achNotice(entry); tells {
				r.Notices = append(r.Notices, n)
			}
		}
	}
	if len(r.Notices) == 0 && len(read.Batches)+len(read.IATBatches) > 0 {
		return r, faultAt(1, "the NACHA file has no return and no notification of change: it seems to be a payment "+
			"file, which goes to the bank")
	}
	return r, nil
}

// goType is the name of its own type that the library puts into an error.
var goType = regexp.MustCompile(`\*?\b[a-z]+\.[A-Za-z]+ `)

// nachaFault gives the first fault that the library has found, with its row.
func nachaFault(err error) error {
	if all, several := errors.AsType[base.ErrorList](err); several && len(all) > 0 {
		err = all[0]
	}
	row := 1
	if located, found := errors.AsType[*base.ParseError](err); found {
		row, err = located.Line, located.Err
	}
	return faultAt(row, "the file is damaged or cut short: %s", goType.ReplaceAllString(err.Error(), ""))
}

// achNotice passes over an entry that is neither a return nor a notification of change.
func achNotice(entry *ach.EntryDetail) (n Notice, tells bool) {
	n = Notice{
		Kind: Returned, Amount: achCurrency.Of(int64(entry.Amount)),
		Identification: squeezed(entry.IdentificationNumber), Account: squeezed(entry.DFIAccountNumber),
	}
	if entry.CreditOrDebit() == "D" {
		n.Amount = n.Amount.Neg()
	}
	switch {
	case entry.Addenda99 != nil:
		n.Trace = entry.Addenda99.OriginalTrace
		n.Reason = Reason{Code: entry.Addenda99.ReturnCode, Text: strings.TrimSpace(entry.Addenda99.AddendaInformation)}
	case entry.Addenda99Contested != nil:
		n.Trace = entry.Addenda99Contested.OriginalEntryTraceNumber
		n.Reason.Code = entry.Addenda99Contested.ContestedReturnCode
	case entry.Addenda98 != nil:
		n.Kind, n.Trace, n.Amount = Changed, entry.Addenda98.OriginalTrace, money.Money{}
		n.Reason.Code = entry.Addenda98.ChangeCode
		n.Reason.Text = "use " + strings.TrimSpace(entry.Addenda98.CorrectedData)
	default:
		return n, false
	}
	if n.Trace = squeezed(n.Trace); n.Kind == Returned && n.Reason.isDuplicate() {
		n.Kind = Duplicate
	}
	return n, true
}
