package reconcile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/files/statement"
)

func debitOfCents(cents int64) line {
	return line{Line: statement.Line{Type: statement.Debit, Amount: money.Currency("USD").Of(-cents)}}
}

func TestWhichTransfersADebitPays(t *testing.T) {
	a, b := sentTransfer{order: "a", minor: 1}, sentTransfer{order: "b", minor: 2}
	rejected := sentTransfer{order: "r", minor: 4, declined: true}
	debited := sentTransfer{order: "d", minor: 8, debited: true}
	person := sentTransfer{order: "p", minor: 16, batch: "PPD", debited: true}
	company := sentTransfer{order: "c", minor: 32, batch: "CCD"}
	type all = sentTransfers
	for _, c := range []struct {
		name  string
		file  sentTransfers
		cents int64
		count int
		named bool
		want  sentTransfers
	}{
		{name: "the total", file: all{a, b}, cents: 3, want: all{a, b}},
		{name: "one transfer's amount", file: all{a, b}, cents: 2, named: true},
		{name: "the total, with another count", file: all{a, b}, cents: 3, count: 1},
		{name: "less a rejection", file: all{a, rejected}, cents: 1, count: 2, want: all{a}},
		{name: "with a rejection", file: all{a, rejected}, cents: 5, want: all{a, rejected}},
		{name: "a refused file", file: all{rejected}, cents: 4},
		{name: "a refused file, named", file: all{rejected}, cents: 4, named: true, want: all{rejected}},
		{name: "the remainder", file: all{a, debited}, cents: 1},
		{name: "the remainder, named", file: all{a, debited}, cents: 1, named: true, want: all{a}},
		{name: "only a rejection remains, named", file: all{rejected, debited}, cents: 4, named: true},
		{name: "the total a second time", file: all{a, debited}, cents: 9, named: true},
		{name: "the second batch", file: all{person, company}, cents: 32, want: all{company}},
	} {
		file := sentFile{currency: "USD", transfers: c.file}
		paid, fits := file.paidBy(fileDebit{line: debitOfCents(c.cents), transactions: c.count}, c.named)
		assert.Equal(t, c.want, paid, c.name)
		assert.Equal(t, c.want != nil, fits, c.name)
	}
}

func TestAVoidedFileAndItsReplacementAreOneFit(t *testing.T) {
	same := sentTransfers{{order: "a", minor: 5}}
	voided := &sentFile{id: "rmt_1", currency: "USD", voided: true, transfers: same}
	replacement := &sentFile{id: "rmt_2", currency: "USD", transfers: same}
	other := &sentFile{id: "rmt_3", currency: "USD", transfers: sentTransfers{{order: "b", minor: 5}}}
	debit := fileDebit{line: debitOfCents(5)}
	assert.Same(t, replacement, fitByAmount(debit, []*sentFile{voided, replacement}).file)
	assert.Contains(t, fitByAmount(debit, []*sentFile{voided, other}).unfit.detail, "fits 2 files (rmt_1, rmt_3)")
}

func TestADebitNamesAFileHoweverTheBankWritesIt(t *testing.T) {
	recent, old := id.New[id.Remittance](), id.New[id.Remittance]()
	names, message := newFileNames([]id.Remittance{recent}), payfile.MessageID(old)
	for text, want := range map[string]id.Remittance{
		"KREF+" + strings.ToUpper(message[:9]+"\n"+message[9:]) + "SVWZ+2 items": old,
		"ACH PAYOUT " + payfile.BatchReference(recent):                           recent,
		payfile.MessageID(recent):                                                recent,
		message + " " + payfile.MessageID(recent):                                "",
		"RMT 0123456789 0123456789 0123456789":                                   "",
	} {
		debit := debitOfCents(1)
		debit.Text = text
		assert.Equal(t, want, names.in(debit), text)
	}
}
