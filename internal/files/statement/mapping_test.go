package statement_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"go.yaml.in/yaml/v3"

	"github.com/payloom/payloom/internal/files/statement"
)

func mapped(t *testing.T, settings string) statement.Layout {
	var mapping statement.Mapping
	require.NoError(t, yaml.Unmarshal([]byte(settings), &mapping))
	return statement.Layout{Mapping: &mapping, Zone: oneHourEast}
}

// brief puts each line in a few words.
func brief(lines []statement.Line) (all []string) {
	for _, l := range lines {
		all = append(all, fmt.Sprintf("%s|%s|%s|%s|%s|%s", l.Type, l.OrderNo, l.ChannelRef, l.Amount, l.Fee.Decimal(),
			l.Time.Format("2006-01-02 15:04")))
	}
	return all
}

func TestAProviderNeedsOnlyAMapping(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		settings, file string
		want           []string
	}{
		"unsigned amounts": {
			`{columns: {type: Art, order_no: Auftrag, channel_ref: Beleg, amount: Brutto, fee: Gebühr, net: Netto, time: Tag, time_of_day: Zeit},
			  types: {Zahlung: payment, Erstattung: refund}, skip: [Reservierung], currency: eur, encoding: windows-1252,
			  date_layout: DD/MM/YY, decimal_mark: ",", sign: by_type, fee_sign: reversed}`,
			"Art;Auftrag;Beleg;Brutto;Geb\xfchr;Netto;Tag;Zeit\nZAHLUNG;p1;b1;1.250;-7,50;1.242,50;03/04/24;13:00\nReservierung;;;;;;;\nErstattung;r1;b2;10;;10;04/04/24;0:30\n",
			[]string{
				"payment|p1|b1|1250.00 EUR|7.50|2024-04-03 12:00", "refund|r1|b2|-10.00 EUR|0.00|2024-04-03 23:30",
			},
		},
		"minor units, from the provider's side": {
			`{columns: {channel_ref: id, time: day}, default_type: payout, minor_units: true, sign: reversed, date_layout: DDMMYYYY}`,
			"id,amount,currency,day\nx,1250,KWD,03042024\n",
			[]string{"payout||x|-1.250 KWD|0.000|2024-04-02 23:00"},
		},
		"a bank's export": {
			`{columns: {channel_ref: No, credit: In, debit: Out, text: Details}, currency: GBP}`,
			"No,In,Out,Details,time\n1,5.00,,Thanks " + string(ourOrder) +
				",2024-03-14 13:00\n2,,2.00,Rent,2024-03-14 13:00\n",
			[]string{
				"credit|" + string(ourOrder) + "|1|5.00 GBP|0.00|2024-03-14 12:00",
				"debit||2|-2.00 GBP|0.00|2024-03-14 12:00",
			},
		},
	} {
		lines, err := readWith(c.file, mapped(t, c.settings))
		assert.NoError(t, err, name)
		assert.Equal(t, c.want, brief(lines), name)
	}
}

func TestAWrongMappingNamesItsSetting(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		"format: pdf":                                `format "pdf" is not one of`,
		"columns: {total: Sum}":                      `columns: "total" is not one of`,
		"columns: {credit: In}":                      "credit and debit go together",
		"columns: {fee: Cost}":                       "row 1, column Cost: the header has no such column",
		"types: {sale: paymnet}":                     `types: "paymnet", given for "sale"`,
		"{types: {A: fee}, skip: [a]}":               `have "a" twice`,
		"date_layout: 02/01/2006":                    "is not a layout such as DD/MM/YYYY",
		"decimal_mark: comma":                        "decimal_mark must be",
		"sign: negative":                             `sign "negative" is not`,
		"encoding: klingon":                          `encoding "klingon" is not`,
		"currency: euro":                             `currency: "euro" is not`,
		"minor_units: true":                          `column fee: "0.60" is not a whole number`,
		"{columns: {type: order_no}, sign: by_type}": `"pay1" has no known direction`,
	} {
		_, err := readWith(header+row, mapped(t, settings))
		assert.ErrorContains(t, err, want)
	}
}

// workbook has a cover sheet, and the same table on each of the others.
func workbook(t *testing.T, orderNo float64, from1904 bool, sheets ...string) string {
	book := excelize.NewFile()
	require.NoError(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
	columns := strings.Split(strings.TrimSpace(header), ",")
	for _, sheet := range sheets {
		_, err := book.NewSheet(sheet)
		require.NoError(t, err)
		require.NoError(t, book.SetCellStr(sheet, "A1", "March"))
		require.NoError(t, book.SetSheetRow(sheet, "B3", &columns))
		require.NoError(t, book.SetSheetRow(sheet, "B5",
			&[]any{"payment", orderNo, "r1", 19.899999999999995, 0.07, "USD", noon.Add(time.Hour)}))
		require.NoError(t,
			book.SetSheetRow(sheet, "B6", &[]any{"refund", "", "r2", "-1.000,50", "1.5E1", "USD", "14.03.2024 13:00"}))
	}
	file, err := book.WriteToBuffer()
	require.NoError(t, err)
	return file.String()
}

func TestAWorkbookIsReadByItsStoredValues(t *testing.T) {
	t.Parallel()
	for _, from1904 := range []bool{false, true} {
		lines, err := readWith(workbook(t, 1001, from1904, "Data"), statement.Layout{Zone: oneHourEast})
		require.NoError(t, err)
		assert.Equal(t, []string{
			"payment|1001|r1|19.90 USD|0.07|2024-03-14 12:00", "refund||r2|-1000.50 USD|15.00|2024-03-14 12:00",
		}, brief(lines))
	}
	lines, err := readWith(workbook(t, 1, false, "A", "B"), mapped(t, "sheet: b"))
	require.NoError(t, err)
	assert.Len(t, lines, 2)
}

func TestAFaultyWorkbookIsRefused(t *testing.T) {
	t.Parallel()
	whole := workbook(t, 1, false, "Data")
	// rezipped cuts a sheet short within an archive that is sound, and has it declare more bytes.
	rezipped := func(cutAt string, surplus uint64) string {
		archive, err := zip.NewReader(strings.NewReader(whole), int64(len(whole)))
		require.NoError(t, err)
		var file bytes.Buffer
		copied := zip.NewWriter(&file)
		for _, member := range archive.File {
			text, err := fs.ReadFile(archive, member.Name)
			require.NoError(t, err)
			kept, _, _ := strings.Cut(string(text), cutAt)
			content, err := copied.Create(member.Name)
			require.NoError(t, err)
			_, err = io.WriteString(content, kept)
			require.NoError(t, err)
		}
		_, err = copied.CreateRaw(&zip.FileHeader{Name: "padding", UncompressedSize64: surplus})
		require.NoError(t, err)
		require.NoError(t, copied.Close())
		return file.String()
	}
	for want, file := range map[string]string{
		"row 5, column order_no: a spreadsheet has turned": workbook(t, 4.2e27, false, "Data"),
		`the sheets "A" and "B" both have the header`:      workbook(t, 1, false, "A", "B"),
		"the file is damaged or cut short":                 whole[:len(whole)-9],
		`sheet2.xml" is damaged or cut short`:              rezipped(`<row r="6"`, 0),
		"at most 8192 MiB once unzipped":                   rezipped("\x00", 8<<30),
		"is not an XLSX workbook":                          header + row,
		"is an .xls file or has a password":                "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1",
	} {
		_, err := read(strings.NewReader(file), statement.XLSX)
		assert.ErrorContains(t, err, want)
	}
}
