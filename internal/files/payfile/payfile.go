// Package payfile owns the files that tell a bank to pay, and the bank's reports on them.
package payfile

import (
	"strings"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/tabular"
)

// Format is a layout of payment files.
type Format string

// The formats.
const (
	CSV    Format = "csv"
	Pain03 Format = "pain.001.001.03"
	Pain09 Format = "pain.001.001.09"
	NACHA  Format = "nacha"
)

// Formats lists every format.
var Formats = []Format{CSV, Pain03, Pain09, NACHA}

// Extension returns the end of a file's name, without the dot.
func (f Format) Extension() string {
	switch f {
	case Pain03, Pain09:
		return "xml"
	case NACHA:
		return "ach"
	default:
		return "csv"
	}
}

// ContentType returns the media type of a file.
func (f Format) ContentType() string {
	switch f {
	case Pain03, Pain09:
		return "application/xml"
	case NACHA:
		return "text/plain; charset=us-ascii"
	default:
		return tabular.CSV.ContentType()
	}
}

// IsSEPA reports whether the format is a version of pain.001.
func (f Format) IsSEPA() bool { return f == Pain03 || f == Pain09 }

// Currency returns the one currency that the format carries, or none if it carries any.
func (f Format) Currency() money.Currency {
	switch f {
	case Pain03, Pain09:
		return "EUR"
	case NACHA:
		return "USD"
	default:
		return ""
	}
}

// MessageID is what a bank knows a file by, and refuses a second copy by.
func MessageID(file id.Remittance) string { return strings.Replace(string(file), "_", "", 1) }

// File is one payment file. Writing the same File gives the same bytes.
type File struct {
	ID        id.Remittance
	CreatedAt time.Time // in the bank's zone
	ExecuteOn calendar.Date
	// OfTheDay counts the channel's earlier files of that day. NACHA tells a day's files apart by it.
	OfTheDay  int
	Transfers []Transfer
}

// Transfer is a payout or a refund in a [File].
type Transfer struct {
	Order       id.Order
	Amount      money.Money
	Destination wire.Pairs
	Description string
	// Sequence is the transfer's place among all that the channel has put into files. NACHA's trace number has it.
	Sequence int64
}
