// Package statement owns the reading of channels' statement files into lines.
package statement

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

// Limits of one file.
const (
	MaxSize  = 4 << 30
	MaxLines = 10_000_000

	maxStatements = 100_000
)

// Format is a layout of statement files.
type Format string

// The formats.
const (
	// CSV has the columns type, order_no, channel_ref, amount, fee, currency and time, or those of a [Mapping].
	CSV Format = "csv"
	// XLSX is a workbook with the columns of [CSV].
	XLSX Format = "xlsx"
	// Camt053 is an ISO 20022 bank statement, of any version.
	Camt053 Format = "camt053"
	// Camt052 is an ISO 20022 report from within a day.
	Camt052 Format = "camt052"
	// Camt054 is an ISO 20022 notification of some entries, most often with the transactions of a batch.
	Camt054 Format = "camt054"
	// BAI2 is the statement of banks in North America.
	BAI2 Format = "bai2"
	// OFX is a download of a bank or card account, in version 1 or 2. QFX and QBO files are the same.
	OFX Format = "ofx"
	// MT940 is a SWIFT bank statement.
	MT940 Format = "mt940"
	// Stripe is an itemised report of balance transactions.
	Stripe Format = "stripe"
	// PayPal is the activity download or the monthly statement, in English, or an answer of the transaction search.
	PayPal Format = "paypal"
	// Alipay is a trade bill (业务明细) or an account bill (账务明细): the ZIP file as downloaded, or the detail CSV in it.
	Alipay Format = "alipay"
	// WeChatPay is a trade bill (ALL, SUCCESS or REFUND, in today's columns or the older ones) or a fund-flow bill.
	WeChatPay Format = "wechatpay"
)

// Formats lists every format.
var Formats = []Format{
	CSV, XLSX, Camt052, Camt053, Camt054, MT940, BAI2, OFX, Pain002, NACHA, Stripe, PayPal, Alipay, WeChatPay,
}

// Type is what a line is for.
type Type string

// The types of line. A reader passes any other type on as it is.
const (
	Payment Type = "payment"
	Refund  Type = "refund"
	Payout  Type = "payout"
	// Return is a refund or a payout coming back, under that order's number.
	Return Type = "return"
	// PaymentFailure takes back a bank debit that was listed while it was pending, under that line's reference.
	PaymentFailure Type = "payment_failure"
	// Dispute and DisputeWon have the payment's number and the dispute's reference.
	Dispute    Type = "dispute"
	DisputeWon Type = "dispute_won"
	// Withdrawal is money going from the channel to our bank, or the other way if it is positive.
	Withdrawal Type = "withdrawal"
	// Fee is a charge that has a line of its own.
	Fee Type = "fee"
	// Credit and Debit are money into and out of a bank account.
	Credit Type = "credit"
	Debit  Type = "debit"
)

// Line is one movement of money at a channel. Its type and reference together are unique there.
type Line struct {
	Type       Type
	OrderNo    id.OrderNo
	ChannelRef string
	Amount     money.Money // gross, signed from our side, and in the order's currency
	Settled    money.Money // the amount after conversion; zero if there was none
	Fee        money.Money // a cost if positive, in the currency of settlement
	Time       time.Time
	Text       string // a bank's remittance text, or a provider's description

	Bank *BankDetails // nil if the line is not a bank's, or the bank tells no more
}

// AsSettled returns the amount in the currency of settlement.
func (l Line) AsSettled() money.Money { return cmp.Or(l.Settled, l.Amount) }

// File is a file's content. A ZIP file cannot be read as a stream.
type File interface {
	io.ReaderAt
	Size() int64
}

// Layout says how one file of a statement is read.
type Layout struct {
	// Format may be empty, for that of the mapping or else the one that the file tells.
	Format Format
	// Only names the types of line that count, where another file of the statement has the rest.
	Only []Type
	// Zone is that of times with no offset, where the format has none of its own. Nil is UTC.
	Zone *time.Location
	// Mapping is how a CSV or XLSX file differs from the default layout, if it does.
	Mapping *Mapping
	// Bank is set for a statement of our own bank account.
	Bank *Bank
	// OfBank reads a table as a bank's, as Bank does, where it is not known what the lines are for.
	OfBank bool
	// Day is the day that the file was brought for, if any. It settles dates such as 12/5/2026.
	Day calendar.Date
}

// Part is one file of a statement.
type Part struct {
	Layout
	Content File
}

// Error is a fault in the file itself, which reading it again will not cure.
// In a bank's file, the row is a line of text and the column a tag or an element.
type Error struct {
	Row    int
	Column string
	Cause  error
}

func (e *Error) Error() string {
	if e.Column == "" {
		return fmt.Sprintf("row %d: %v", e.Row, e.Cause)
	}
	return fmt.Sprintf("row %d, column %s: %v", e.Row, e.Column, e.Cause)
}
