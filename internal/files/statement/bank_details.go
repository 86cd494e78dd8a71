package statement

import "github.com/payloom/payloom/internal/base/money"

// BankDetails is what a bank tells of a line besides its money. Any of it may be missing.
type BankDetails struct {
	// Party is the payer of a credit, or the payee of a debit.
	Party Party
	// Returned marks money that the bank says has come back, and Reason says why.
	Returned bool
	Reason   Reason
	// Batch is what an entry that sums transactions says of them.
	Batch Batch
	// Entry is set if the line is one of several transactions that the bank booked as one entry.
	Entry *Entry
}

// Party is the holder of an account on the other side of a line.
type Party struct {
	Name     string
	Account  string // an IBAN, or else the account's number
	BankCode string // a BIC, or else the bank's national code
}

// Reason is why a bank rejected or returned a transfer.
type Reason struct {
	Code string // of ISO 20022, such as AC04, or of NACHA, such as R02
	Text string // the bank's own words
}

// Batch names the transactions that an entry sums.
type Batch struct {
	// MessageID and PaymentInfoID are those of the payment file, or MessageID that of a camt.054 with the details.
	MessageID, PaymentInfoID string
	Count                    int // 0 if the bank does not say
}

// Entry is a bank's entry whose transactions are listed one by one.
type Entry struct {
	// Ref is the ChannelRef of the entry's line in a file that does not list its transactions.
	Ref    string
	Amount money.Money
}
