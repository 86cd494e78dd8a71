package statement_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/files/statement"
)

const (
	bai2 = `01,BANK,SHOP,260402,0600,7,,,2/
02,SHOP,BANK,1,260331,2400,USD,2/
03,000123456789,,010,-1000,,,015,6550,,/
88,100,10050,2,Z,400,2500,1,/
16,165,10000,S,100,200,9700,B1,0000,Order 7, thanks 1/2
88,` + string(ourOrder) + `
16,890,,,,,A note/
16,475,2500,D,2,0,500,1,2000,B2,1041/
16,257,50,V,260401,,,,RETURN R02/
49,30650,8/
03,1234567890,USD,015,700,,/
16,195,700,Z,B9,,Another account's/
49,1400,3/
98,32050,2,13/
02,SHOP,BANK,1,260401,,,/
03,000123456789,USD,015,6650,,/
16,195,100,,B3,,/
49,6750,3/
98,6750,1,5/
99,38800,2,20/`

	ofx = "OFXHEADER:100\nDATA:OFXSGML\nENCODING:USASCII\nCHARSET:1252\n\n" + `<OFX><BANKMSGSRSV1><STMTTRNRS><STMTRS>
<CURDEF>USD<BANKACCTFROM><BANKID>021000021<ACCTID>123456789</BANKACCTFROM>
<BANKTRANLIST><DTSTART>20260330<DTEND>20260402000000
<STMTTRN><DTPOSTED>20260331230000.000[-5:EST]<TRNAMT>+100,5<FITID>F1<NAME>M` + "\xfc" + `ller &amp; Co
<MEMO>AT&T 1 < 2 <BANKACCTTO><BANKID>011000015<ACCTID>555</BANKACCTTO></STMTTRN>
<STMTTRN><DTPOSTED>20260401<TRNAMT>-.50<FITID>F2<MEMO>` + string(ourOrder) + `</STMTTRN></BANKTRANLIST>
<BANKTRANLISTP><STMTTRNP><TRNAMT>-9</STMTTRNP></BANKTRANLISTP>
<LEDGERBAL><BALAMT>90.00<DTASOF>20260401235959</LEDGERBAL><AVAILBAL><BALAMT>81<DTASOF>20260401</AVAILBAL>
</STMTRS></STMTTRNRS></BANKMSGSRSV1></OFX>`

	ofxXML = `<?xml version="1.0" encoding="UTF-8"?><?OFX OFXHEADER="200" VERSION="220"?>
<OFX><CREDITCARDMSGSRSV1><CCSTMTTRNRS><CCSTMTRS><CURDEF>USD</CURDEF><CCACCTFROM><ACCTID>123456789</ACCTID></CCACCTFROM>
<BANKTRANLIST><DTSTART>20260330</DTSTART><DTEND>20260401</DTEND><!-- <STMTTRN> -->
<STMTTRN><DTPOSTED>20260331230000[-5]</DTPOSTED><TRNAMT>100.50</TRNAMT><FITID>F1</FITID>
<NAME>M&#252;ller &amp; Co</NAME>
<MEMO><![CDATA[AT&T 1 < 2]]></MEMO><BANKACCTTO><BANKID>011000015</BANKID><ACCTID>555</ACCTID></BANKACCTTO></STMTTRN>
<STMTTRN><DTPOSTED>20260401</DTPOSTED><TRNAMT>-0.50</TRNAMT><FITID>F2</FITID><NAME/>
<MEMO>` + string(ourOrder) + `</MEMO>
</STMTTRN></BANKTRANLIST><LEDGERBAL><BALAMT>90</BALAMT><DTASOF>20260401</DTASOF></LEDGERBAL>
</CCSTMTRS></CCSTMTTRNRS></CREDITCARDMSGSRSV1></OFX>`
)

func statementsOf(t *testing.T, text string, layout statement.Layout) []statement.Statement {
	t.Helper()
	layout.Zone = oneHourEast
	all, err := statement.ReadAll(statement.Part{Layout: layout, Content: strings.NewReader(text)})
	require.NoError(t, err)
	return all
}

// outlines puts each statement in a few words.
func outlines(all []statement.Statement) (words []string) {
	for _, s := range all {
		words = append(words, fmt.Sprintf("%s %s..%s %v..%v, %d lines", s.Account, s.From, s.Through, s.Opening,
			s.Closing, len(s.Lines)))
	}
	return words
}

func changed(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func ofAccount(account string) statement.Layout {
	return statement.Layout{Bank: &statement.Bank{Account: account}}
}

func TestBAI2IsReadByDayAndAccount(t *testing.T) {
	t.Parallel()
	for _, text := range []string{bai2, "\uFEFF" + changed(bai2, "\n", "    \r\n") + "\r\n\x1a"} {
		all := statementsOf(t, text, statement.Layout{})
		assert.Equal(t, []string{
			"000123456789 2026-03-31..2026-03-31 -10.00 USD..65.50 USD, 3 lines",
			"1234567890 2026-03-31..2026-03-31 0.00 USD..7.00 USD, 1 lines",
			"000123456789 2026-04-01..2026-04-01 65.50 USD..66.50 USD, 1 lines",
		}, outlines(all))
		assert.Equal(t, []string{
			"credit|" + string(ourOrder) + "|100.00|2026-03-31 00:00|Order 7, thanks 1/2 " + string(ourOrder),
			"debit||-25.00|2026-03-31 00:00|1041", "credit||0.50|2026-03-31 00:00|RETURN R02",
		}, movements(all[0].Lines))
		assert.Nil(t, all[0].Imbalance)
		assert.Equal(t, &statement.BankDetails{Returned: true, Reason: statement.Reason{Code: "R02"}},
			all[0].Lines[2].Bank)
	}
	interim := statementsOf(t, changed(bai2, "USD,2/", "USD,3/"), statement.Layout{})
	assert.Equal(t, []bool{true, false}, []bool{interim[0].Interim, interim[2].Interim})
}

func TestOFXReadsAlikeInBothVersions(t *testing.T) {
	t.Parallel()
	all := statementsOf(t, ofx, statement.Layout{})
	assert.Equal(t, []string{"123456789 2026-03-30..2026-04-01 -10.00 USD..90.00 USD, 2 lines"}, outlines(all))
	assert.Equal(t, []string{
		"credit||100.50|2026-03-31 23:00|Müller & Co AT&T 1 < 2",
		"debit|" + string(ourOrder) + "|-0.50|2026-04-01 00:00|" + string(ourOrder),
	}, movements(all[0].Lines))
	assert.Equal(t, statement.Party{Name: "Müller & Co", Account: "555", BankCode: "011000015"},
		all[0].Lines[0].Bank.Party)
	assert.False(t, all[0].Checked, "one balance proves nothing")
	assert.Equal(t, all, statementsOf(t, ofxXML, statement.Layout{}))

	later := statementsOf(t, changed(ofx, "20260401235959", "20260409"), statement.Layout{})
	assert.Nil(t, later[0].Closing, "a later balance is not the period's")
	since := statementsOf(t, changed(ofx, "20260330", "19700102"), statement.Layout{})
	assert.EqualValues(t, "2026-03-31", since[0].From, "the bank need not have the days that were asked for")
}

func TestAFaultInBAI2OrOFXIsLocated(t *testing.T) {
	t.Parallel()
	const interimThenFinal = "01,B,S,260402,0600,7,,,2/\n02,S,B,1,260401,,USD,3/\n03,1,USD/\n16,195,100,,B3,,/\n" +
		"49,100,3/\n98,100,1,5/\n02,S,B,1,260401,,USD,2/\n03,1,USD/\n16,195,100,,B3,,/\n16,195,1,,B4,,/\n49,101,4/\n" +
		"98,101,1,6/\n99,201,2,13/"
	for want, text := range map[string]string{
		"row 10, column 49: the control total is 30650, but": changed(bai2, "257,50", "257,51"),

		"row 9, column 49: the number of records is 8":    changed(bai2, "16,890,,,,,A note/\n", ""),
		"row 14, column 98: the number of accounts is 3":  changed(bai2, "32050,2", "32050,3"),
		"row 20, column 99: the control total is 38801":   changed(bai2, "38800", "38801"),
		"row 10, column 03: the balance is 65.51 USD":     changed(bai2, "-1000", "-1001", "6550", "6551"),
		"the summary 100 is 100.51 USD":                   changed(bai2, "10050,2,Z,400,2500", "10051,2,Z,400,2499"),
		"row 10: a record 03 stands where one of [16 49]": changed(bai2, "49,30650,8/\n", ""),
		"row 2, column 02: the group is a test":           changed(bai2, "1,260331", "4,260331"),
		"row 2, column 02: the group is a deletion":       changed(bai2, "1,260331", "2,260331"),
		`"260231" is not a date`:                          changed(bai2, "260331", "260231"),
		`row 8, column 16: the amount "25.00" is not`:     changed(bai2, "475,2500", "475,25.00"),
		"the type code 721 is neither":                    changed(bai2, "475,", "721,"),
		"row 41: the file has this statement twice":       strings.Repeat("\n", 11) + bai2 + "\n" + bai2,
		"row 9: an earlier report in the file has this":   interimThenFinal,

		"row 11, column TRNAMT: ":             changed(ofx, "-.50", "-1,000.50"),
		`row 11, column DTPOSTED: "20260431"`: changed(ofx, "POSTED>20260401", "POSTED>20260431"),
		"row 11: <STMTTRN> is out of place":   changed(ofx, "</BANKACCTTO></STMTTRN>", ""),
		"row 11: the entry is in EUR":         changed(ofx, "F2", "F2<CURRENCY><CURSYM>EUR</CURRENCY>"),
		"corrects an earlier one":             changed(ofx, "F2", "F2<CORRECTFITID>F0"),
		"in no statement of a bank or card":   changed(ofx, "STMTRS", "INVSTMTRS"),
		"has no statement of a bank or card":  "<OFX><SONRS></SONRS></OFX>",
		"a value may have at most":            changed(ofx, "F2", strings.Repeat("x", 70_000)),
	} {
		_, err := readWith(text, statement.Layout{})
		assert.ErrorContains(t, err, want)
	}
}

func TestBAI2OrOFXThatIsCutAnywhereIsRefused(t *testing.T) {
	t.Parallel()
	for whole, format := range map[string]statement.Format{
		strings.TrimSuffix(bai2, "/"): statement.BAI2, ofx: statement.OFX, ofxXML: statement.OFX,
	} {
		for size := range len(whole) {
			_, err := read(strings.NewReader(whole[:size]), format)
			var fault *statement.Error
			require.ErrorAs(t, err, &fault, "%s cut to %d bytes", format, size)
		}
	}
}

func TestAFormatThatIsNotReadIsRefusedByItsName(t *testing.T) {
	t.Parallel()
	const interim = ":20:1\r\n:25:1\r\n:28C:1\r\n:34F:EUR0,\r\n:13D:2603311200+0100\r\n:61:260331C1,NTRFNONREF\r\n"
	const iso = `<?xml version="1.0"?><Document xmlns="urn:iso:std:iso:20022:tech:xsd:%s.001.03"/>`
	for text, want := range map[string]string{
		interim:                           "an MT942 interim report",
		mt940 + "\n" + interim:            "an MT942 interim report",
		"{1:F01X}{2:O103X}{4:\n:20:1\n-}": "an MT103 message",
		fmt.Sprintf(iso, "pain.001"):      "a pain.001 message",
		fmt.Sprintf(iso, "camt.056"):      "a camt.056 message",
		"%PDF-1.7\n\xff":                  "a PDF document",
		"!Type:Bank\nD3/31/2026\n^\n":     "a QIF export",
	} {
		for _, format := range []statement.Format{"", statement.MT940} {
			_, err := readWith(text, statement.Layout{Format: format})
			assert.ErrorContains(t, err, "this is "+want+", which is not read")
		}
	}
}

func TestOnlyTheChannelsAccountIsRead(t *testing.T) {
	t.Parallel()
	const ours = "DE02100100100006820101"
	other := changed(mt940, ours, "DE89370400440532013000", "EUR100,00", "EUR7,")
	lines, err := readWith(other+"\n"+mt940+"\n"+changed(other, "DAY", "NEXT"), ofAccount(ours))
	require.NoError(t, err, "the other account need not even balance")
	alone, err := readWith(mt940, ofAccount(ours))
	require.NoError(t, err)
	assert.Equal(t, alone, lines)
	assert.Len(t, statementsOf(t, bai2, ofAccount("123456789")), 2, "a longer number is another account")

	for _, name := range []string{"10010010/6820101", "10010010/0006820101EUR", "0006820101"} {
		assert.Len(t, statementsOf(t, changed(mt940, ours, name), ofAccount(ours)), 1, name)
	}
	for _, text := range []string{other, changed(mt940, ours, "10010011/6820101"), bai2, ofx} {
		lines, err = readWith(text, ofAccount(ours))
		assert.ErrorContains(t, err, "set statement_account")
		assert.Empty(t, lines)
	}
	_, err = readWith(mt940+"\n"+changed(mt940, "DE02", "DE03"), ofAccount("6820101"))
	assert.ErrorContains(t, err, "both fit the channel's")
}

func mt940Of(opening, closing string, entries ...string) string {
	return fmt.Sprintf(":20:1\n:25:NL01\n:28C:1\n:60F:C%sEUR0,\n%s\n:62F:C%sEUR%d,\n", opening,
		strings.Join(entries, "\n"), closing, len(entries))
}

func TestAStatementClaimsNoDayThatIsInDoubt(t *testing.T) {
	t.Parallel()
	entry := func(dates string) string { return ":61:" + dates + "C1,NTRFNONREF" }
	dated := func(text, opening, closing string) string {
		return changed(text, "DBIT</CdtDbtInd></Bal>", "DBIT</CdtDbtInd><Dt><Dt>"+opening+"</Dt></Dt></Bal>",
			"CRDT</CdtDbtInd></Bal>", "CRDT</CdtDbtInd><Dt><Dt>"+closing+"</Dt></Dt></Bal>")
	}
	during := func(from, to string) string {
		return changed(camt, "<Acct>", "<FrToDt><FrDtTm>"+from+"</FrDtTm><ToDtTm>"+to+"</ToDtTm></FrToDt><Acct>")
	}
	for text, want := range map[string]string{
		mt940Of("260330", "260331", entry("260331")):     "2026-03-31..2026-03-31",
		mt940Of("260331", "260331"):                      "2026-03-31..2026-03-31",
		mt940Of("260327", "260331", entry("260331")):     "2026-03-28..2026-03-31",
		mt940Of("260327", "260331", entry("260327")):     "2026-03-27..2026-03-31",
		mt940Of("260330", "260331", entry("2603200320")): "2026-03-31..2026-03-31",
		mt940Of("000000", "260331", entry("260320")):     "2026-03-20..2026-03-31",

		camt:                                    "2024-03-14..2024-03-14",
		dated(camt, "2024-03-13", "2024-03-15"): "2024-03-14..2024-03-15",
		during("2024-03-11T00:00:00+05:00", "2024-03-16T00:00:00-05:00"): "2024-03-11..2024-03-15",
		during("2024-03-13T18:00:00", "2024-03-14T18:00:00"):             "2024-03-14..2024-03-14",
	} {
		s := statementsOf(t, text, statement.Layout{})[0]
		assert.Equal(t, want, string(s.From+".."+s.Through), text)
		assert.False(t, s.Interim)
	}
}

func TestALineFallsOnItsBookingDayAndKeepsItsReference(t *testing.T) {
	t.Parallel()
	line := func(text string) statement.Line { return statementsOf(t, text, statement.Layout{})[0].Lines[0] }
	for _, valued := range []string{"260325", "260402"} {
		entry := ":61:" + valued + "C1,NTRFNONREF"
		moved := line(mt940Of("260330", "260331", entry) + mt940Of("260331", "260401"))
		assert.Equal(t, "2026-03-31", moved.Time.In(oneHourEast).Format(time.DateOnly))
		assert.Equal(t, line(mt940Of(valued, valued, entry)).ChannelRef, moved.ChannelRef)
	}
	for written, want := range map[string]string{
		"2024-03-14T23:30:00-05:00": "2024-03-14", "2024-03-14T23:30:00Z": "2024-03-15",
	} {
		late := line(changed(camt, "2024-03-14T13:00:00", written))
		assert.Equal(t, want, late.Time.In(oneHourEast).Format(time.DateOnly))
		assert.Equal(t, line(changed(camt, "2024-03-14T13", "2024-03-15T13")).ChannelRef, late.ChannelRef)
	}
}

func TestMT940IsReadAsBanksBendIt(t *testing.T) {
	t.Parallel()
	for _, entry := range []string{"260331C000001.00NMSCNONREF", "2603310000C1.NMSC", "260331    CR 1,NTRF//B1"} {
		all := statementsOf(t, ":940:\n:20:1\n:25:1.2 EUR\n:28:0/0\n:60F:D260330EUR,50\n:61:"+entry+
			"\n:62F:C260331 0.50\n", statement.Layout{})
		assert.Equal(t, []string{"1.2 EUR 2026-03-31..2026-03-31 -0.50 EUR..0.50 EUR, 1 lines"}, outlines(all), entry)
		assert.Nil(t, all[0].Imbalance, entry)
	}
}

func FuzzBAI2(f *testing.F) { fuzzFormat(f, statement.BAI2, bai2) }
func FuzzOFX(f *testing.F)  { fuzzFormat(f, statement.OFX, ofx, ofxXML) }
