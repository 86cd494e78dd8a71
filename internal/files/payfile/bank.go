package payfile

import (
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
)

// Bank is the bank that keeps our account, and what it wants of a payment file.
type Bank struct {
	Format  Format
	Account Payee // our own
	Zone    *time.Location
	Days    calendar.BusinessDays
	// CutOff is the time of day from which a file counts as the next business day's. Zero is none.
	CutOff time.Duration

	SEPA SEPATerms
	ACH  ACHTerms
}

// ExecutionDate returns the first day on which the bank can pay a file that it is given now.
func (b Bank) ExecutionDate(now time.Time) calendar.Date {
	day := calendar.DateOf(now, b.Zone)
	if b.CutOff > 0 && !now.Before(calendar.OnClocks(day.Start(time.UTC).Add(b.CutOff), b.Zone)) {
		day = day.AddDays(1)
	}
	day = b.Days.OnOrAfter(day)
	if b.Format == NACHA {
		// An entry that is dated today asks for Same Day ACH, which has its own fee and limit.
		return b.Days.Add(day, 1)
	}
	return day
}

// CheckTransfer says why the bank's files cannot carry a transfer. The field is where the caller gave the
// destination, of which the problem quotes no detail.
func (b Bank) CheckTransfer(field string, destination wire.Pairs, amount money.Money) error {
	if only := b.Format.Currency(); only != "" && amount.Currency != only {
		return problem.Invalid("currency", "must be %s: the bank's %s files carry no other", only, b.Format)
	}
	if most, limited := maxAmounts[b.Format]; limited && amount.Minor > most {
		return problem.Invalid("amount", "must be at most %s: the bank's %s files carry no more in one transfer",
			amount.Currency.Of(most), b.Format)
	}
	_, err := b.Format.ReadAccount(field, destination)
	return err
}

var maxAmounts = map[Format]int64{Pain03: maxSEPAAmount, Pain09: maxSEPAAmount, NACHA: maxACHAmount}

// MaxTotal returns the most that one file's transfers may add up to, in minor units.
func (b Bank) MaxTotal() int64 {
	switch {
	case b.Format != NACHA:
		return math.MaxInt64
	case b.ACH.Offset:
		return maxACHAmount // One entry has the sum.
	default:
		return maxACHTotal
	}
}

// Write writes a file in the bank's format.
func (b Bank) Write(w io.Writer, file File) error {
	switch b.Format {
	case Pain03, Pain09:
		return b.writeChecked(w, file, b.writeSEPA)
	case NACHA:
		return b.writeChecked(w, file, b.writeNACHA)
	default:
		return writeCSV(w, file)
	}
}

// writeChecked checks each transfer again, because a field that is too long would be cut, and pay someone else.
func (b Bank) writeChecked(w io.Writer, file File, write func(io.Writer, File) error) error {
	if len(file.Transfers) == 0 {
		return errors.New("a payment file needs a transfer")
	}
	for _, transfer := range file.Transfers {
		if err := b.CheckTransfer("destination", transfer.Destination, transfer.Amount); err != nil {
			return fmt.Errorf("%s: %w", transfer.Order, err)
		}
	}
	return write(w, file)
}

// total is in the currency of the first transfer, which is that of all.
func total(transfers []Transfer) money.Money {
	var sum int64
	for _, transfer := range transfers {
		sum += transfer.Amount.Minor
	}
	return transfers[0].Amount.Currency.Of(sum)
}
