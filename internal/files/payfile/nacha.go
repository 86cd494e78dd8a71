package payfile

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/moov-io/ach"

	"github.com/payloom/payloom/internal/base/problem"
)

const (
	// fileModifiers tell a day's files apart. A bank takes two with the same one for copies.
	fileModifiers = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	nachaDate     = "060102"
)

func (b Bank) writeNACHA(w io.Writer, file File) error {
	if file.OfTheDay >= len(fileModifiers) {
		return problem.New(problem.InvalidState, "NACHA tells only %d files of a day apart: gather the next tomorrow",
			len(fileModifiers))
	}
	if sum := total(file.Transfers); sum.Minor > b.MaxTotal() {
		return fmt.Errorf("a NACHA file cannot hold %s", sum)
	}
	out := ach.NewFile()
	out.SetHeader(b.fileHeader(file))
	byClass := map[string][]Transfer{}
	for _, transfer := range file.Transfers {
		class := NACHA.BatchOf(transfer.Destination)
		byClass[class] = append(byClass[class], transfer)
	}
	for _, class := range []string{ach.PPD, ach.CCD} {
		if len(byClass[class]) == 0 {
			continue
		}
		batch, err := b.batch(file, class, byClass[class], len(out.Batches)+1)
		if err != nil {
			return fmt.Errorf("make the %s batch: %w", class, err)
		}
		out.AddBatch(batch)
	}
	if err := out.Create(); err != nil {
		return err
	}
	return ach.NewWriter(w).Write(out)
}

func (b Bank) fileHeader(file File) ach.FileHeader {
	header := ach.NewFileHeader()
	// Otherwise the library takes the origin for a routing number, and drops the last of its ten characters.
	header.SetValidation(&ach.ValidateOpts{BypassOriginValidation: true})
	header.ImmediateDestination = b.Account.BankCode
	header.ImmediateDestinationName = NACHA.fit(b.ACH.BankName, achHeaderName)
	header.ImmediateOrigin = cmp.Or(b.ACH.ImmediateOrigin, b.ACH.CompanyID)
	header.ImmediateOriginName = NACHA.fit(b.Account.Name, achHeaderName)
	header.FileCreationDate, header.FileCreationTime = file.CreatedAt.Format(nachaDate), file.CreatedAt.Format("1504")
	header.FileIDModifier = string(fileModifiers[file.OfTheDay])
	return header
}

func (b Bank) batch(file File, class string, transfers []Transfer, number int) (ach.Batcher, error) {
	header := ach.NewBatchHeader()
	header.BatchNumber, header.StandardEntryClassCode, header.ServiceClassCode = number, class, ach.CreditsOnly
	header.CompanyName, header.CompanyIdentification = NACHA.fit(b.Account.Name, achCompanyName), b.ACH.CompanyID
	header.CompanyDiscretionaryData, header.CompanyEntryDescription = BatchReference(file.ID), "PAYOUT"
	header.EffectiveEntryDate = file.ExecuteOn.Start(time.UTC).Format(nachaDate)
	header.ODFIIdentification = b.Account.BankCode[:achBankDigits]

	var entries []*ach.EntryDetail
	for _, transfer := range transfers {
		entries = append(entries, b.credit(transfer))
	}
	if b.ACH.Offset {
		header.ServiceClassCode = ach.MixedDebitsAndCredits
		offset := entryFor(b.Account, total(transfers).Minor, ach.CheckingDebit, ach.SavingsDebit)
		offset.TraceNumber = b.traceEnding(TracePeriod + int64(number))
		entries = append(entries, offset)
	}
	// A batch's trace numbers must ascend, also where they begin again.
	slices.SortFunc(entries, func(x, y *ach.EntryDetail) int { return cmp.Compare(x.TraceNumber, y.TraceNumber) })

	batch, err := ach.NewBatch(header)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		batch.AddEntry(entry)
	}
	return batch, batch.Create()
}

func (b Bank) credit(t Transfer) *ach.EntryDetail {
	entry := entryFor(payeeOf(t.Destination), t.Amount.Minor, ach.CheckingCredit, ach.SavingsCredit)
	entry.IdentificationNumber, entry.TraceNumber = Identification(t.Order), b.Trace(t.Sequence)
	addenda := ach.NewAddenda05()
	addenda.PaymentRelatedInformation = NACHA.text(t, achText)
	entry.AddAddenda05(addenda)
	entry.AddendaRecordIndicator = 1
	return entry
}

func entryFor(holder Payee, cents int64, checkingCode, savingsCode int) *ach.EntryDetail {
	entry := ach.NewEntryDetail().SetRDFI(holder.BankCode)
	entry.DFIAccountNumber, entry.IndividualName = holder.Account, NACHA.fit(holder.Name, achName)
	entry.Amount, entry.TransactionCode = int(cents), checkingCode
	if holder.isSavings {
		entry.TransactionCode = savingsCode
	}
	return entry
}
