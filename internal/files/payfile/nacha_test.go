package payfile_test

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/moov-io/ach"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
)

// readBack reads a file with the library's strictest defaults, after a look at its records.
func readBack(t require.TestingT, content []byte) ach.File {
	records := strings.Split(strings.TrimSuffix(string(content), "\n"), "\n")
	require.Zero(t, len(records)%10, "a file has whole blocks")
	for _, record := range records {
		require.Regexp(t, `^[ -~]{94}$`, record)
	}
	file, err := ach.NewReader(bytes.NewReader(content)).Read()
	require.NoError(t, err)
	require.NoError(t, file.Validate())
	return file
}

func entriesOf(file ach.File) (entries []string) {
	for _, batch := range file.Batches {
		for _, e := range batch.GetEntries() {
			entries = append(entries, fmt.Sprintf("%s %d %s%s %s %d %s: %s", batch.GetHeader().StandardEntryClassCode,
				e.TransactionCode, e.RDFIIdentification, e.CheckDigit, strings.TrimSpace(e.DFIAccountNumber), e.Amount,
				e.TraceNumber, strings.TrimSpace(e.IndividualName)))
		}
	}
	return entries
}

func threeKindsOfPayee() payfile.File {
	return fileTo(payfile.NACHA, destination(payfile.NACHA),
		destination(payfile.NACHA, "name", "Größenwahn & Töchter Manufacturing", "holder_type", "company"),
		destination(payfile.NACHA, "name", "王小明", "number", "12345678901234567", "account_type", "savings"))
}

func TestNACHAIsReadBack(t *testing.T) {
	t.Parallel()
	file := threeKindsOfPayee()
	file.OfTheDay = 2
	content := write(t, bankOf(t, payfile.NACHA), file)
	read := readBack(t, content)

	assert.Equal(t, "101 12104288212345678902603300915C094101First Bank             Laden & Sohne GmbH",
		strings.TrimSpace(string(content[:94])))
	assert.Equal(t, []string{
		"PPD 22 231380104 0012345 1001 121042880000041: Erika Beispiel",
		"PPD 32 231380104 12345678901234567 3003 121042880000043: Wang Xiao Ming",
		"CCD 22 231380104 0012345 2002 121042880000042: Grossenwahn & Tochter",
	}, entriesOf(read))
	assert.Equal(t, 6006, read.Control.TotalCreditEntryDollarAmountInFile)
	assert.Zero(t, read.Control.TotalDebitEntryDollarAmountInFile)

	header, entry := read.Batches[0].GetHeader(), read.Batches[0].GetEntries()[0]
	assert.Equal(t, ach.CreditsOnly, header.ServiceClassCode)
	assert.Equal(t, []string{"1234567890", "260331", strings.ToUpper(string(file.ID[10:]))},
		[]string{header.CompanyIdentification, header.EffectiveEntryDate, header.CompanyDiscretionaryData})
	order := file.Transfers[0].Order
	assert.Equal(t, strings.ToUpper(string(order[15:])), entry.IdentificationNumber)
	assert.Equal(t, string(id.NumberOf(order))+" Marz earnings & 'tips'", entry.Addenda05[0].PaymentRelatedInformation)
}

func TestABalancedFileDebitsOurAccountForEachBatch(t *testing.T) {
	t.Parallel()
	bank := bankOf(t, payfile.NACHA)
	bank.ACH.Offset, bank.ACH.ImmediateOrigin = true, ourRouting
	read := readBack(t, write(t, bank, threeKindsOfPayee()))
	assert.Subset(t, entriesOf(read), []string{
		"PPD 27 121042882 987654 4004 121042889999991: Laden & Sohne GmbH",
		"CCD 27 121042882 987654 2002 121042889999992: Laden & Sohne GmbH",
	})
	assert.Equal(t, 6006, read.Control.TotalDebitEntryDollarAmountInFile)
	assert.Equal(t, ourRouting, read.Header.ImmediateOrigin)
}

func TestTraceNumbersBeginAgainWithinAFile(t *testing.T) {
	t.Parallel()
	bank := bankOf(t, payfile.NACHA)
	file := fileTo(payfile.NACHA, destination(payfile.NACHA), destination(payfile.NACHA))
	file.Transfers[0].Sequence, file.Transfers[1].Sequence = payfile.TracePeriod, payfile.TracePeriod+1
	var sequences []int64
	for _, entry := range readBack(t, write(t, bank, file)).Batches[0].GetEntries() {
		sequence, ours := bank.SequenceOf(entry.TraceNumber)
		assert.True(t, ours)
		sequences = append(sequences, sequence)
	}
	assert.Equal(t, []int64{1, payfile.TracePeriod}, sequences)
	for _, foreign := range []string{"", "1210", "231380100000001", "121042880000000", "121042889999991"} {
		_, ours := bank.SequenceOf(foreign)
		assert.False(t, ours, foreign)
	}
}

func TestNACHAHasRoomForSoManyFilesAndSoMuchMoney(t *testing.T) {
	t.Parallel()
	bank := bankOf(t, payfile.NACHA)
	file := fileTo(payfile.NACHA, slices.Repeat([]wire.Pairs{destination(payfile.NACHA)}, 101)...)
	file.OfTheDay = 35
	assert.Equal(t, "9", readBack(t, write(t, bank, file)).Header.FileIDModifier)
	file.OfTheDay = 36
	assert.ErrorContains(t, bank.Write(io.Discard, file), "only 36 files of a day")

	file.OfTheDay = 0
	for n := range file.Transfers {
		file.Transfers[n].Amount.Minor = 99_999_999_99
	}
	assert.ErrorContains(t, bank.Write(io.Discard, file), "cannot hold 10099999998.99 USD")
}

func TestNoTextReachesAnotherFieldOfNACHA(t *testing.T) {
	t.Parallel()
	bank := bankOf(t, payfile.NACHA)
	rapid.Check(t, func(t *rapid.T) {
		file, _ := anyTransfer(t, bank)
		read := readBack(t, write(t, bank, file))
		require.Len(t, entriesOf(read), 1)
		assert.Contains(t, entriesOf(read)[0], "PPD 22 231380104 0012345 1001 121042880000041: ")
		assert.Empty(t, strings.TrimSpace(read.Batches[0].GetEntries()[0].DiscretionaryData))
	})
}
