package statement_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/files/statement"
)

var oneHourEast = time.FixedZone("", 60*60)

func readWith(text string, layout statement.Layout) (lines []statement.Line, err error) {
	part := statement.Part{Layout: layout, Content: strings.NewReader(text)}
	for line, err := range statement.Lines(context.Background(), part) {
		if err != nil {
			return lines, err
		}
		lines = append(lines, line)
	}
	return lines, nil
}

func readAll(t *testing.T, text string) []statement.Statement {
	t.Helper()
	all, err := statement.ReadAll(statement.Part{Content: strings.NewReader(text)})
	require.NoError(t, err)
	return all
}

func utf16(t *testing.T, text string) string {
	encoded, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

// tabbed is a file with a row for each amount, currency and time.
func tabbed(rows ...[3]string) string {
	text := strings.ReplaceAll(header, ",", "\t")
	for _, r := range rows {
		text += strings.Join([]string{"payment", "pay1", "ref1", r[0], "0", r[1], r[2]}, "\t") + "\n"
	}
	return text
}

func TestATableReadsTheSameHoweverItIsSaved(t *testing.T) {
	t.Parallel()
	const clean = header + row + row
	edited := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"UTF-16 with tabs":      utf16(t, edited(",", "\t", "\n", "\r\n")),
		"CR alone":              edited("\n", "\r"),
		"no last line break":    strings.TrimSpace(clean),
		"semicolons and commas": "sep=;\n" + edited(",", ";", ".", ","),
		"quoted decimal commas": edited("100.00", `"100,00"`, ",0.60", `, "0,6"`),
		"titles":                "\"Acme, \"Ltd\ncurrency,USD\n\n" + clean,
		"a header in words":     edited("order_no", "Order No", "channel_ref", "CHANNEL-REF"),
		"empty rows and rulers": edited("\n", "\n,,,,,,\n  \n-----\n"),
		"a separator after all": edited("Z\n", "Z,\n"),
		"a row of totals":       clean + "Total,,,200.00,1.20,,\n",
	} {
		lines, err := readWith(text, statement.Layout{})
		assert.NoError(t, err, name)
		assert.Equal(t, []statement.Line{payment, payment}, lines, name)
	}
}

func TestAmountsAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	for text, cents := range map[string]int64{
		"1,234.50": 1234_50, "1.234,50": 1234_50, "1 234,5": 1234_50, "1\u202F234,5": 1234_50, "1'234.50": 1234_50,
		"1,00,000.00": 100_000_00,
		"1.234.567":   1_234_567_00, "(12.50)": -12_50, "12.50-": -12_50, "\u221212.50": -12_50, "+12": 12_00,
		".5": 50, "0.600": 60,
		"EUR -12.50": -12_50, "12,50 EUR": 12_50, "１２．５０": 12_50, "-0.01": -1, "-€5": -5_00,
	} {
		lines, err := readText(tabbed([3]string{text, "EUR", "2024-03-14"}))
		require.NoError(t, err, text)
		assert.Equal(t, cents, lines[0].Amount.Minor, text)
	}
	for _, text := range []string{
		"1,2,3", "12,34.50", "1.5e", "--5", "-", "(5", "12 USD", "$12", "N/A", "1.2.50", "1,234", "1.000", "-(5)",
	} {
		_, err := readText(tabbed([3]string{text, "EUR", "2024-03-14"}))
		assert.ErrorContains(t, err, "row 2, column amount: ", text)
	}
}

func TestTimesAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	local := statement.Layout{Zone: oneHourEast}
	for _, text := range []string{
		"2024-03-14 13:00:00", "2024-03-14T13:00", "2024/3/14 13:00", "14.03.2024 13:00", "14/03/2024 13:00:00.000",
		"3/14/2024 1:00 PM",
		"14 Mar 2024 13:00", "14-Mar-24 13:00", "March 14, 2024 1:00pm", "2024年3月14日 13:00", "20240314130000",
		"1710417600", "1710417600000",
		"2024-03-14 12:00:00 UTC", "2024-03-14T17:30:00+0530", "2024-03-14 07:00:00 -05", "3/14/2024 12:00 PM Z",
	} {
		lines, err := readWith(tabbed([3]string{"1", "EUR", text}), local)
		require.NoError(t, err, text)
		assert.Equal(t, noon, lines[0].Time, text)
	}
	for _, text := range []string{
		"", "45365", "31/04/2024", "2024-03-14 24:00", "2024-03-14 12:00 EST", "14/03/24", "0024-03-14", "14 Foo 2024",
	} {
		_, err := readWith(tabbed([3]string{"1", "EUR", text}), local)
		assert.ErrorContains(t, err, "row 2, column time: ", text)
	}
}

func TestWhatIsAmbiguousIsSettledByTheRowsAboveOrTheMapping(t *testing.T) {
	t.Parallel()
	unclear := [3]string{"1.250", "KWD", "03/04/2024"}
	_, err := readText(tabbed(unclear))
	assert.EqualError(t, err,
		`row 2, column amount: "1.250" is ambiguous, as its mark may part thousands or decimals; set decimal_mark`)
	_, err = readText(tabbed([3]string{"1", "KWD", "03/04/2024"}))
	assert.ErrorContains(t, err, `row 2, column time: "03/04/2024" is ambiguous`)
	_, err = readText(tabbed([3]string{"1", "KWD", "13/04/2024"}, [3]string{"1", "KWD", "04/13/2024"}))
	assert.ErrorContains(t, err, "row 3, column time: \"04/13/2024\" has day and month in another order")

	lines, err := readText(tabbed([3]string{"0,5", "KWD", "13/04/2024"}, unclear))
	require.NoError(t, err)
	assert.Equal(t, money.Currency("KWD").Of(1_250_000), lines[1].Amount)
	assert.Equal(t, time.April, lines[1].Time.Month())

	lines, err = readWith(tabbed(unclear),
		statement.Layout{Mapping: &statement.Mapping{DecimalMark: ".", DateLayout: "MM/DD/YYYY"}})
	require.NoError(t, err)
	assert.Equal(t, money.Currency("KWD").Of(1_250), lines[0].Amount)
	assert.Equal(t, time.March, lines[0].Time.Month())
}

func TestANumberThatASpreadsheetRoundedIsRefused(t *testing.T) {
	t.Parallel()
	for _, number := range []string{"4.2E+27", `"4,2E+27"`, "4e+27", "4200000012345670000000000000"} {
		_, err := readText(header + strings.Replace(row, "pay1", number, 1))
		assert.ErrorContains(t, err, "row 2, column order_no: a spreadsheet has turned", number)
	}
}

func TestATotalThatDisagreesUnbalancesTheFile(t *testing.T) {
	t.Parallel()
	const text = header + row + "Total,,,200.00,,,\n"
	_, err := readText(text)
	assert.EqualError(t, err, "row 3, column amount: the total is 200.00, but the rows come to 100.00")
	assert.Equal(t, err, readAll(t, text)[0].Imbalance)
	_, err = readText(header + "Total,,,200.00,,,\n")
	assert.ErrorContains(t, err, "no row is above it")
}

func TestATableIsAStatementForEachCurrency(t *testing.T) {
	t.Parallel()
	all := readAll(t, header+row+strings.Replace(row, "USD", "EUR", 1)+row)
	require.Len(t, all, 2)
	assert.Equal(t, statement.Statement{Currency: "USD", Lines: []statement.Line{payment, payment}}, all[0])
	assert.Equal(t, money.Currency("EUR"), all[1].Currency)
}

type hugeFile struct{ failingDisk }

func (hugeFile) Size() int64 { return statement.MaxSize + 1 }

func TestAFileOverTheLimitIsRefusedUnread(t *testing.T) {
	t.Parallel()
	for _, format := range append([]statement.Format{""}, statement.Formats...) {
		_, err := read(hugeFile{}, format)
		assert.EqualError(t, err, "row 1: a statement may have at most 4096 MiB", format)
	}
}

func TestALongFileIsStreamed(t *testing.T) {
	t.Parallel()
	const budget = 256 << 10
	lines, err := read(&meteredFile{Reader: strings.NewReader(header + strings.Repeat(row, 20_000)), left: budget},
		statement.CSV)
	assert.Equal(t, errMeterRanOut, err)
	assert.Greater(t, len(lines), budget/len(row)*9/10, "lines come as their bytes do")
}
