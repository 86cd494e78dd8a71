// Package payfile owns the files that tell a bank to pay, and the bank's reports on them.
package payfile

import (
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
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
