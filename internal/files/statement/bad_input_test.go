package statement_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/files/statement"
)

func TestTheFilesOwnFiguresProveAnAmountThatLooksRounded(t *testing.T) {
	t.Parallel()
	const head = "time,amount,Left,Net"
	layout := bankMapped(t, `{columns: {balance: Left, net: Net}, currency: EUR}`)
	for rows, wantFault := range map[string]string{
		"2026-03-01,1.25E+03,,1250.00":                             "",
		"2026-03-01,1.25E+03,, 2026-03-02,5.00,, Total,1255.00,,":  "",
		"2026-03-01,5.00,5.00, 2026-03-02,1.25E+03,1255.00,":       "",
		"2026-03-02,1.25E+03,1255.00, 2026-03-01,5.00,5.00,":       "",
		"2026-03-01,1.25E+03,,":                                    "row 2",
		"2026-03-01,1.20E+03,,":                                    "row 2",
		"2026-03-01,1.25E+03,,1253.17":                             "row 2",
		"2026-03-01,1.25E+03,,1.25E+03":                            "row 2",
		"2026-03-01,1.25E+03,, Total,1253.17,,":                    "row 2",
		"2026-03-01,1.25E+03,, Total,1.25E+03,,":                   "row 3",
		"2026-03-01,5.00,5.00, 2026-03-02,1.25E+03,1258.17,":       "row 3",
		"2026-03-01,5.00,5.00, 2026-03-02,1.25E+03,,":              "row 3",
		"2026-03-01,1.25E+03,1253.17, 2026-03-02,5.00,1258.17,":    "row 2", // No balance comes before it.
		"2026-03-01,1.25E+03,, 2026-03-02,-1.25E+03,, Total,0.0,,": "row 2", // What they lost would cancel out.

		"2026-03-01,5.00,5.00, 2026-03-02,1.25E+03,, 2026-03-03,-1.25E+03,5.00,": "row 3",
	} {
		lines, err := readWith(rowsOf(strings.Fields(head+" "+rows)...), layout)
		if wantFault != "" {
			assert.ErrorContains(t, err, wantFault+", column amount: a spreadsheet has rounded", rows)
		} else if assert.NoError(t, err, rows) {
			assert.Contains(t, strings.Join(movements(lines), ""), "|1250.00|", rows)
		}
	}
	_, err := readText(tabbed([3]string{"1.25E+03", "EUR", "2024-03-14"}) + "Total\t\t\t1250.00\t\t\t\n")
	assert.NoError(t, err, "a provider's table")
	_, err = readWith(rowsOf("time,amount,settled_amount,settled_currency,Net", "2026-03-01,1.25E+03,9.00,USD,9.00"),
		bankMapped(t, `{columns: {net: Net}, currency: EUR}`))
	assert.ErrorContains(t, err, "a spreadsheet has rounded", "the net is of the converted amount")
	for _, err := range statement.ExportedOrders(strings.NewReader("reference,amount,currency\nA,1.25E+03,EUR\n"),
		statement.ExportLayout{}) {
		assert.ErrorContains(t, err, "a spreadsheet has rounded", "an export of orders")
	}
}

func TestALongExportWithTheYearFirstIsNotTakenForDecades(t *testing.T) {
	t.Parallel()
	read := func(dates ...string) error {
		var rows [][3]string
		for _, date := range dates {
			rows = append(rows, [3]string{"1", "EUR", date})
		}
		_, err := readText(tabbed(rows...))
		return err
	}
	assert.ErrorContains(t, read("24/03/14", "24/09/20", "25/06/17"), "set date_layout")
	assert.NoError(t, read("14/03/24", "20/09/24", "17/06/25"))
}

func TestOFXInUTF8IsReadWhateverItDeclares(t *testing.T) {
	t.Parallel()
	assert.Equal(t, statementsOf(t, ofx, statement.Layout{}),
		statementsOf(t, changed(ofx, "\xfc", "ü"), statement.Layout{}))
}

func TestPaddingDoesNotSplitAPayersName(t *testing.T) {
	t.Parallel()
	for _, details := range []string{
		":86:/EREF/" + strings.Repeat("7", 41) + "/NAME/Erika Be  \nispiel",
		":86:/EREF/" + strings.Repeat("7", 47) + "/NAME/Erika \nBeispiel", // This bank does not count the tag.
	} {
		text := rowsOf(":20:1", ":25:123", ":60F:C260330EUR0,", ":61:2603310331C1,NTRFNONREF", details,
			":62F:C260331EUR1,")
		assert.Equal(t, "Erika Beispiel", statementsOf(t, text, statement.Layout{})[0].Lines[0].Bank.Party.Name)
	}
}

func TestAFileThatStopsWithinALineIsCalledCut(t *testing.T) {
	t.Parallel()
	const opened = ":20:1\n:25:123\n:60F:C260330EUR0,\n"
	for _, text := range []string{opened + ":61:26033", opened + ":62F:C26", bai2[:strings.Index(bai2, "49,")+1]} {
		_, err := statement.ReadAll(statement.Part{Content: strings.NewReader(text)})
		assert.ErrorContains(t, err, "cut short", text)
	}
}
