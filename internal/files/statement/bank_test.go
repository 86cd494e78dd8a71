package statement_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/files/statement"
)

const (
	ourOrder id.OrderNo     = "out01jq3v8z5kfa9t2m7c4xw6hbrd"
	euro     money.Currency = "EUR"

	mt940 = `{1:F01BANKDEFFXXXX0000000000}{2:I940}{4:
:20:DAY
:25:DE02100100100006820101
:28C:7/1
:60F:D231229EUR10,
:61:2312310102CR100,5NTRFNONREF//B1
:86:166?00GUTSCHRIFT?20SVWZ+OUT01JQ3V8Z5KFA9T?212M7C4XW6
HBRD danke
:61:240230RCR0000,50NTRFNONREF
:62M:C240102EUR90,00
-}
:20:DAY
:25:DE02100100100006820101
:28C:7/2
:60M:C240102EUR90,00
:61:240103RD5NMSCINV-7
:86:Fee returned at 12
:30:00
:61:240103RD5NMSCINV-7
:86:Fee returned at 12
:30:00
:62F:C240103EUR100,00`

	camt = `<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08"><BkToCstmrStmt><Stmt><Id>7</Id>
<Acct><Id><IBAN>DE02100100100006820101</IBAN></Id></Acct>
<Bal><Tp><CdOrPrtry><Cd>PRCD</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">10</Amt><CdtDbtInd>DBIT</CdtDbtInd></Bal>
<Bal><Tp><CdOrPrtry><Cd>CLBD</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">60.50000</Amt><CdtDbtInd>CRDT</CdtDbtInd></Bal>
<TxsSummry><TtlCdtNtries><NbOfNtries>1</NbOfNtries><Sum>100.5</Sum></TtlCdtNtries></TxsSummry>
<Ntry><Amt Ccy="EUR">100.50</Amt><CdtDbtInd>CRDT</CdtDbtInd><RvslInd>true</RvslInd><Sts><Cd>BOOK</Cd></Sts>
 <BookgDt><DtTm>2024-03-14T13:00:00</DtTm></BookgDt><AcctSvcrRef>B1</AcctSvcrRef><AddtlNtryInf>Müller &amp; Co</AddtlNtryInf></Ntry>
<Ntry><Amt Ccy="EUR">7</Amt><CdtDbtInd>CRDT</CdtDbtInd><Sts>PDNG</Sts></Ntry>
<Ntry><Amt Ccy="EUR">30</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts>BOOK</Sts><BookgDt><Dt>2024-03-14</Dt></BookgDt><NtryDtls>
 <TxDtls><Refs><EndToEndId>` + string(ourOrder) + `</EndToEndId></Refs><Amt Ccy="EUR">20</Amt></TxDtls>
 <TxDtls><Refs><EndToEndId>NOTPROVIDED</EndToEndId></Refs><AmtDtls><TxAmt><Amt Ccy="EUR">10</Amt></TxAmt></AmtDtls>
  <RmtInf><Ustrd>Ref 0123456789 0123456789 0123456789</Ustrd></RmtInf></TxDtls>
</NtryDtls></Ntry></Stmt></BkToCstmrStmt></Document>`
)

func movements(lines []statement.Line) (all []string) {
	for _, l := range lines {
		all = append(all, fmt.Sprintf("%s|%s|%s|%s|%s", l.Type, l.OrderNo, l.Amount.Decimal(),
			l.Time.In(oneHourEast).Format("2006-01-02 15:04"), l.Text))
	}
	return all
}

func TestMT940IsReadAcrossItsPages(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		mt940, "\x01\r\n" + strings.ReplaceAll(mt940, "\n", "\r\n\r\n") + "\r\n-\x03", utf16(t, mt940),
	} {
		all, err := statement.ReadAll(statement.Part{
			Layout: statement.Layout{Zone: oneHourEast}, Content: strings.NewReader(text),
		})
		require.NoError(t, err)
		require.Len(t, all, 1)
		assert.Equal(t, []string{
			"credit|" + string(ourOrder) +
				"|100.50|2024-01-02 00:00|166 GUTSCHRIFT SVWZ+OUT01JQ3V8Z5KFA9T2M7C4XW6HBRD danke",
			"debit||-0.50|2024-02-29 00:00|",
			"credit||5.00|2024-01-03 00:00|Fee returned at 12 :30:00 INV-7",
			"credit||5.00|2024-01-03 00:00|Fee returned at 12 :30:00 INV-7",
		}, movements(all[0].Lines))
		all[0].Lines = nil
		assert.Equal(t, statement.Statement{
			Account: "DE02100100100006820101", Currency: euro, Opening: new(euro.Of(-10_00)),
			Closing: new(euro.Of(100_00)), From: "2023-12-30", Through: "2024-01-03", Checked: true,
		}, all[0])
	}
}

func TestCamtCountsBookedEntriesOnce(t *testing.T) {
	t.Parallel()
	latin := strings.NewReplacer("UTF-8", "ISO-8859-1", "ü", "\xfc").Replace(camt)
	for _, text := range []string{camt, "\uFEFF" + camt, latin, utf16(t, strings.Replace(camt, "UTF-8", "UTF-16", 1))} {
		lines, err := readWith(text, statement.Layout{Zone: oneHourEast})
		require.NoError(t, err)
		assert.Equal(t, []string{
			"credit||100.50|2024-03-14 13:00|Müller & Co",
			"debit|" + string(ourOrder) + "|-20.00|2024-03-14 00:00|" + string(ourOrder),
			"debit||-10.00|2024-03-14 00:00|Ref 0123456789 0123456789 0123456789",
		}, movements(lines))
	}

	batch := readAll(t, strings.Replace(camt, ">20<", ">19<", 1))[0]
	require.Len(t, batch.Lines, 2, "transactions that do not add up leave the entry whole")
	assert.Equal(t, euro.Of(-30_00), batch.Lines[1].Amount)
	assert.Empty(t, batch.Lines[1].OrderNo, "the order is only a part of it")
	assert.Equal(t, []money.Money{euro.Of(-10_00), euro.Of(60_50)}, []money.Money{*batch.Opening, *batch.Closing})
}

func TestABankLinesReferenceIsUniqueAndStable(t *testing.T) {
	t.Parallel()
	references := func(text string) (all []string) {
		for _, line := range readAll(t, text)[0].Lines {
			all = append(all, line.ChannelRef)
		}
		return all
	}
	refs := references(mt940)
	assert.Regexp(t, `^B1/[0-9a-f]{16}$`, refs[0])
	assert.Equal(t, refs[2]+"/2", refs[3])
	assert.Equal(t, refs[1:], references(strings.Replace(mt940, ":61:2312310102CR100,5NTRFNONREF//B1\n", "", 1)),
		"without another entry")
	assert.Equal(t, refs, references(strings.NewReplacer("DAY", "AGAIN", "returned at", "returned\nat").Replace(mt940)),
		"exported again")
	assert.NotEqual(t, refs[0], references(strings.Replace(mt940, "0102CR", "0103CR", 1))[0], "on another day")
	assert.NotEqual(t, refs[0], references(strings.ReplaceAll(mt940, "DE02", "DE03"))[0], "in another account")
}

func TestAFaultInABankFileIsLocated(t *testing.T) {
	t.Parallel()
	edited := func(text, from, to string) string { return strings.Replace(text, from, to, 1) }
	for want, text := range map[string]string{
		"row 22, column 62F: the balance is 100.01 EUR":     edited(mt940, "EUR100,00", "EUR100,01"),
		"row 15, column 60M: the balance is 91.00 EUR":      edited(mt940, "60M:C240102EUR90", "60M:C240102EUR91"),
		"row 4, column 60M: the statement lacks its first":  mt940[strings.LastIndex(mt940, ":20:"):],
		"row 15, column 60F: the statement above lacks its": edited(mt940, ":60M:", ":60F:"),
		`row 9, column 61: "241330" is not a date`:          edited(mt940, "240230", "241330"),
		"row 9, column 61: 0000.501 is finer":               edited(mt940, "0000,50", "0000,501"),
		"row 44: the file has this statement twice":         mt940 + "\n" + mt940,
		"column Bal: the balance is 60.50 SEK":              edited(camt, `"EUR">60`, `"SEK">60`),
		"column Bal: the balance is 61.50 EUR":              edited(camt, ">60.", ">61."),
		"column TxsSummry: it counts 3 credits":             edited(camt, "Ntries>1<", "Ntries>3<"),
		"row 7: the entry is in USD":                        edited(camt, `"EUR">100`, `"USD">100`),
		`row 7, column Ntry: CdtDbtInd: "" is neither`:      edited(camt, "<CdtDbtInd>CRDT</CdtDbtInd><Rvsl", "<Rvsl"),
		`row 9, column Ntry: Sts: "DONE" is not`:            edited(camt, "PDNG", "DONE"),
		"the file has no camt.053 statement": strings.ReplaceAll(camt, "BkToCstmrStmt",
			"BkToCstmrAcctRpt"),
		"nested at most 100 deep": edited(camt, "<Id>7", strings.Repeat("<a>", 100)),
	} {
		_, err := readWith(text, statement.Layout{})
		assert.ErrorContains(t, err, want)
	}
}

func TestABankFileThatIsCutAnywhereIsRefused(t *testing.T) {
	t.Parallel()
	for format, whole := range map[statement.Format]string{
		statement.MT940: strings.TrimSuffix(mt940, ",00"), statement.Camt053: camt,
	} {
		for size := range len(whole) {
			_, err := read(strings.NewReader(whole[:size]), format)
			var fault *statement.Error
			require.ErrorAs(t, err, &fault, "%s cut to %d bytes", format, size)
		}
	}
}

func TestAnOrderNumberIsFoundInRemittanceText(t *testing.T) {
	t.Parallel()
	number, other := id.NumberOf(id.NewOrder("pay")), id.NumberOf(id.NewOrder("pay"))
	for text, want := range map[id.OrderNo]id.OrderNo{
		"Order" + number + "thanks":      number,
		id.OrderNo(number.Order()):       number,
		number[:9] + " " + number[9:]:    number,
		number + " " + number:            number,
		number + " and " + other:         "",
		number[:len(number)-1] + " only": "",
	} {
		assert.Equal(t, want, readAll(t, strings.Replace(camt, "Müller", string(text), 1))[0].Lines[0].OrderNo, text)
	}
	assert.Equal(t, noon.Add(time.Hour), readAll(t, camt)[0].Lines[0].Time, "with no zone given, it is UTC")
}
