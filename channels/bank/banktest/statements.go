package banktest

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
)

// A Layout writes a statement.
type Layout func(to *bytes.Buffer, holder Party, p period)

// Statement returns the account's statement from the start of one day to the end of another.
func (b *Bank) Statement(layout Layout, from, through calendar.Date) []byte {
	var file bytes.Buffer
	layout(&file, b.holder, b.period(from, through))
	return file.Bytes()
}

// Camt053 is an ISO 20022 statement, which has a field of its own for each fact.
func Camt053(to *bytes.Buffer, holder Party, p period) {
	signed := func(amount money.Money) string {
		return fmt.Sprintf(`<Amt Ccy="%s">%s</Amt><CdtDbtInd>%s</CdtDbtInd>`,
			amount.Currency, unsigned(amount).Decimal(), bySign(amount, "CRDT", "DBIT"))
	}
	const balance = "<Bal><Tp><CdOrPrtry><Cd>%s</Cd></CdOrPrtry></Tp>%s<Dt><Dt>%s</Dt></Dt></Bal>\n"
	fmt.Fprintf(to, `%s<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.02"><BkToCstmrStmt>
<GrpHdr><MsgId>%[2]s.%[3]s</MsgId><CreDtTm>%[3]sT23:59:59</CreDtTm></GrpHdr>
<Stmt><Id>%[2]s.%[3]s</Id><CreDtTm>%[3]sT23:59:59</CreDtTm><Acct>%s<Ccy>%s</Ccy></Acct>
`, xml.Header, p.from, p.through, accountID(holder), p.opening.Currency)
	fmt.Fprintf(to, balance+balance, "OPBD", signed(p.opening), p.from, "CLBD", signed(p.closing), p.through)
	for _, e := range p.entries {
		fmt.Fprintf(to, "<Ntry>%s<Sts>BOOK</Sts><BookgDt><Dt>%s</Dt></BookgDt><AcctSvcrRef>%s</AcctSvcrRef><BkTxCd/>"+
			"<NtryDtls>%s</NtryDtls></Ntry>\n", signed(e.amount), e.day, e.ref, e.camtDetails())
	}
	to.WriteString("</Stmt></BkToCstmrStmt></Document>\n")
}

func (e entry) camtDetails() string {
	if e.file != "" {
		return fmt.Sprintf("<Btch><MsgId>%s</MsgId><NbOfTxs>%d</NbOfTxs></Btch>", e.file, e.count)
	}
	var party, reason string
	if e.party.Account != "" {
		role := bySign(e.amount, "Dbtr", "Cdtr")
		if e.reason != "" {
			role = "Cdtr" // A return keeps the roles of its transfer.
		}
		party = fmt.Sprintf("<RltdPties><%s><Nm>%s</Nm></%[1]s><%[1]sAcct>%[3]s</%[1]sAcct></RltdPties>",
			role, escaped(e.party.Name), accountID(e.party))
	}
	if e.reason != "" {
		reason = "<RtrInf><Rsn><Cd>" + e.reason + "</Cd></Rsn></RtrInf>"
	}
	return fmt.Sprintf("<TxDtls><Refs><EndToEndId>%s</EndToEndId></Refs>%s<RmtInf><Ustrd>%s</Ustrd></RmtInf>%s</TxDtls>",
		cmp.Or(e.endToEnd, "NOTPROVIDED"), party, escaped(e.text), reason)
}

func accountID(of Party) string {
	if isIBAN := of.Account[0] >= 'A'; isIBAN {
		return "<Id><IBAN>" + of.Account + "</IBAN></Id>"
	}
	return "<Id><Othr><Id>" + of.Account + "</Id></Othr></Id>"
}

// MT940 is a SWIFT statement. Its opening balance is dated the day before, and its text is broken at any place.
func MT940(to *bytes.Buffer, holder Party, p period) {
	const lineLength = 65
	figure := func(amount money.Money) string { return strings.Replace(unsigned(amount).Decimal(), ".", ",", 1) }
	balance := func(amount money.Money, day calendar.Date) string {
		return bySign(amount, "C", "D") + written(day, "060102") + string(amount.Currency) + figure(amount)
	}
	fmt.Fprintf(to, ":20:S%s\r\n:25:%s\r\n:28C:%d/1\r\n:60F:%s\r\n", written(p.through, "060102"), holder.Account,
		p.through.Start(time.UTC).YearDay(), balance(p.opening, p.from.AddDays(-1)))
	for _, e := range p.entries {
		fmt.Fprintf(to, ":61:%s%s%s%sNTRFNONREF//%s\r\n:86:", written(e.day, "060102"), written(e.day, "0102"),
			bySign(e.amount, "C", "D"), figure(e.amount), e.ref)
		var text string
		for _, field := range [][2]string{
			{"PREF", e.file},
			{"EREF", e.endToEnd},
			{"RTRN", e.reason},
			{"IBAN", e.party.Account},
			{"NAME", e.party.Name},
			{"REMI", e.text},
		} {
			if field[1] != "" {
				text += "/" + field[0] + "/" + field[1]
			}
		}
		for line := range slices.Chunk([]rune(text), lineLength) {
			to.WriteString(string(line) + "\r\n")
		}
	}
	fmt.Fprintf(to, ":62F:%s\r\n-\r\n", balance(p.closing, p.through))
}

// BAI2 has a group for each day with entries, and one for the last day.
func BAI2(to *bytes.Buffer, holder Party, p period) {
	days := []calendar.Date{p.through}
	for _, e := range p.entries {
		days = append(days, e.day)
	}
	days = slices.Compact(slices.Sorted(slices.Values(days)))
	fmt.Fprintf(to, "01,PRETEND,SHOP,%s,2359,1,,,2/\n", written(p.through, "060102"))
	opening, fileTotal := p.opening.Minor, int64(0)
	for _, day := range days {
		var details []string
		closing, total := opening, int64(0)
		for _, e := range p.entries {
			if e.day == day {
				closing, total = closing+e.amount.Minor, total+unsigned(e.amount).Minor
				details = append(details, fmt.Sprintf("16,%s,%d,Z,%s,,%s\n", bySign(e.amount, "195", "495"),
					unsigned(e.amount).Minor, e.ref, words(e.party.Name, e.text, e.file, e.reason)))
			}
		}
		total += opening + closing
		fmt.Fprintf(to, "02,SHOP,PRETEND,1,%s,2359,%s,2/\n03,%s,%[2]s,010,%[4]d,,,015,%d,,/\n%s49,%d,%d/\n98,%[7]d,1,%[9]d/\n",
			written(day, "060102"), p.opening.Currency, holder.Account, opening, closing, strings.Join(details, ""),
			total, len(details)+2, len(details)+4)
		opening, fileTotal = closing, fileTotal+total
	}
	fmt.Fprintf(to, "99,%d,%d,%d/\n", fileTotal, len(days), len(p.entries)+4*len(days)+2)
}

// OFX is the first version, whose elements have no end tags. It has no opening balance.
func OFX(to *bytes.Buffer, holder Party, p period) {
	const day = "20060102"
	fmt.Fprintf(to, `OFXHEADER:100
DATA:OFXSGML
VERSION:102
SECURITY:NONE
ENCODING:USASCII
CHARSET:1252
COMPRESSION:NONE
OLDFILEUID:NONE
NEWFILEUID:NONE

<OFX><SIGNONMSGSRSV1><SONRS><STATUS><CODE>0<SEVERITY>INFO</STATUS><DTSERVER>%s235959<LANGUAGE>ENG</SONRS></SIGNONMSGSRSV1>
<BANKMSGSRSV1><STMTTRNRS><TRNUID>1<STATUS><CODE>0<SEVERITY>INFO</STATUS><STMTRS><CURDEF>%s
<BANKACCTFROM><BANKID>%s<ACCTID>%s<ACCTTYPE>CHECKING</BANKACCTFROM>
<BANKTRANLIST><DTSTART>%s<DTEND>%[1]s
`, written(p.through, day), p.opening.Currency, cmp.Or(holder.BankCode, "0"), holder.Account, written(p.from, day))
	for _, e := range p.entries {
		fmt.Fprintf(to, "<STMTTRN><TRNTYPE>%s<DTPOSTED>%s<TRNAMT>%s<FITID>%s", bySign(e.amount, "CREDIT", "DEBIT"),
			written(e.day, day), e.amount.Decimal(), e.ref)
		if e.party.Name != "" {
			to.WriteString("<NAME>" + escaped(e.party.Name))
		}
		fmt.Fprintf(to, "<MEMO>%s</STMTTRN>\n", escaped(words(e.text, e.file, e.reason)))
	}
	fmt.Fprintf(to, "</BANKTRANLIST><LEDGERBAL><BALAMT>%s<DTASOF>%s235959</LEDGERBAL></STMTRS></STMTTRNRS>"+
		"</BANKMSGSRSV1></OFX>\n", p.closing.Decimal(), written(p.through, day))
}

// CSV is an export from online banking: the latest entry first, with no type and no reference. Its columns are
// Date, Name, Account, Details, Amount and Balance.
func CSV(to *bytes.Buffer, _ Party, p period) {
	rows, balance := [][]string{{"Date", "Name", "Account", "Details", "Amount", "Balance"}}, p.closing
	for _, e := range slices.Backward(p.entries) {
		rows = append(rows, []string{
			string(e.day), e.party.Name, e.party.Account, words(e.text, e.file, e.reason), e.amount.Decimal(),
			balance.Decimal(),
		})
		balance.Minor -= e.amount.Minor
	}
	_ = csv.NewWriter(to).WriteAll(rows) // A buffer takes everything.
}

func written(day calendar.Date, layout string) string { return day.Start(time.UTC).Format(layout) }

func unsigned(amount money.Money) money.Money {
	return amount.Currency.Of(max(amount.Minor, -amount.Minor))
}

func bySign(amount money.Money, credit, debit string) string {
	if amount.Minor < 0 {
		return debit
	}
	return credit
}

func words(texts ...string) string {
	return strings.Join(strings.Fields(strings.Join(texts, " ")), " ")
}

var escaped = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
