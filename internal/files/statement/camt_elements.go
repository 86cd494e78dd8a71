package statement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/base/money"
)

// The elements of camt.052, 053 and 054 are matched by their local names, so one set of types serves every version.

type camtAccount struct {
	IBAN     string `xml:"Id>IBAN"`
	Other    string `xml:"Id>Othr>Id"`
	Currency string `xml:"Ccy"`
}

type camtAmount struct {
	Value    string `xml:",chardata"`
	Currency string `xml:"Ccy,attr"`
}

// signed applies a CdtDbtInd. That of a reversal is already the direction in which the money moves.
func (a camtAmount) signed(direction string) (money.Money, error) {
	currency, err := money.ParseCurrency(strings.TrimSpace(a.Currency))
	if err != nil {
		return money.Money{}, fmt.Errorf("Amt: %w", err)
	}
	amount, err := isoDecimal(a.Value, currency)
	if err != nil {
		return amount, fmt.Errorf("Amt: %w", err)
	}
	switch strings.TrimSpace(direction) {
	case "CRDT":
		return amount, nil
	case "DBIT":
		return amount.Neg(), nil
	}
	return amount, fmt.Errorf("CdtDbtInd: %.20q is neither CRDT nor DBIT", direction)
}

// isoDecimal reads an XML decimal, which may be written +5, 5. or .5.
func isoDecimal(text string, currency money.Currency) (money.Money, error) {
	text = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), "+"), ".")
	if strings.HasPrefix(text, ".") {
		text = "0" + text
	}
	return money.Parse(text, currency)
}

type camtDate struct {
	Date string `xml:"Dt"`
	Time string `xml:"DtTm"`
}

// text leaves out the offset that an XML date may have, so that the day stays the bank's.
func (d camtDate) text() string {
	return cmp.Or(strings.TrimSpace(d.Time), fmt.Sprintf("%.10s", strings.TrimSpace(d.Date)))
}

type camtPeriod struct {
	From string `xml:"FrDtTm"`
	To   string `xml:"ToDtTm"`
}

type camtBalance struct {
	Code      string     `xml:"Tp>CdOrPrtry>Cd"`
	Amount    camtAmount `xml:"Amt"`
	Direction string     `xml:"CdtDbtInd"`
	Date      camtDate   `xml:"Dt"`
}

type camtPage struct {
	Number string `xml:"PgNb"`
	Last   string `xml:"LastPgInd"`
}

func (p camtPage) addTo(known *Pagination) {
	known.PagesBefore = known.PagesBefore || integer(strings.TrimSpace(p.Number)) > 1
	known.PagesAfter = known.PagesAfter || slices.Contains([]string{"false", "0"}, strings.TrimSpace(p.Last))
}

type camtTotal struct {
	Count string `xml:"NbOfNtries"`
	Sum   string `xml:"Sum"`
}

type camtSummary struct {
	All     camtTotal `xml:"TtlNtries"`
	Credits camtTotal `xml:"TtlCdtNtries"`
	Debits  camtTotal `xml:"TtlDbtNtries"`
}

type camtEntry struct {
	Reference string     `xml:"NtryRef"`
	BankRef   string     `xml:"AcctSvcrRef"`
	Amount    camtAmount `xml:"Amt"`
	Direction string     `xml:"CdtDbtInd"`
	Status    struct {
		Text string `xml:",chardata"` // up to version 7
		Code string `xml:"Cd"`
	} `xml:"Sts"`
	Booked  camtDate     `xml:"BookgDt"`
	Value   camtDate     `xml:"ValDt"`
	Batches []camtBatch  `xml:"NtryDtls>Btch"`
	Details []camtDetail `xml:"NtryDtls>TxDtls"`
	Text    string       `xml:"AddtlNtryInf"`

	Reversal   string    `xml:"RvslInd"`
	Kind       string    `xml:"BkTxCd>Domn>Fmly>SubFmlyCd"`
	DetailedIn string    `xml:"AddtlInfInd>MsgId"`
	Charges    *struct{} `xml:"Chrgs"`
}

type camtDetail struct {
	BankRef     string      `xml:"Refs>AcctSvcrRef"`
	EndToEnd    string      `xml:"Refs>EndToEndId"`
	Instruction string      `xml:"Refs>InstrId"`
	Transaction string      `xml:"Refs>TxId"`
	Amount      *camtAmount `xml:"Amt"`
	OlderAmount *camtAmount `xml:"AmtDtls>TxAmt>Amt"`
	Direction   string      `xml:"CdtDbtInd"`
	Creditor    []string    `xml:"RmtInf>Strd>CdtrRefInf>Ref"`
	Remittance  []string    `xml:"RmtInf>Ustrd"`
	Further     []string    `xml:"RmtInf>Strd>AddtlRmtInf"`
	Text        string      `xml:"AddtlTxInf"`

	MessageID     string      `xml:"Refs>MsgId"`
	PaymentInfoID string      `xml:"Refs>PmtInfId"`
	Kind          string      `xml:"BkTxCd>Domn>Fmly>SubFmlyCd"`
	Return        *camtReturn `xml:"RtrInf"`
	Charges       *struct{}   `xml:"Chrgs"`

	Debtor        camtParty   `xml:"RltdPties>Dbtr"`
	DebtorAccount camtAccount `xml:"RltdPties>DbtrAcct"`
	DebtorAgent   camtAgent   `xml:"RltdAgts>DbtrAgt"`
	Payee         camtParty   `xml:"RltdPties>Cdtr"`
	PayeeAccount  camtAccount `xml:"RltdPties>CdtrAcct"`
	PayeeAgent    camtAgent   `xml:"RltdAgts>CdtrAgt"`
}

// signed returns the transaction's amount. With no direction of its own, it has its entry's.
func (d camtDetail) signed(direction string) (money.Money, error) {
	return cmp.Or(d.Amount, d.OlderAmount, &camtAmount{}).signed(cmp.Or(d.Direction, direction))
}

func (d camtDetail) describe(entry *bankEntry) {
	entry.references = append(append(entry.references, d.EndToEnd, d.Instruction, d.Transaction), d.Creditor...)
	entry.text = append(append(append(entry.text, d.Remittance...), d.Further...), d.Text)
}

// split returns a batch's transactions if they add up to the entry, and else the entry alone. Never both.
func (e camtEntry) split(whole bankEntry, account string) []bankEntry {
	if parts := e.transactions(whole, account); len(parts) > 1 {
		return parts
	}
	for _, detail := range e.Details {
		detail.describe(&whole)
	}
	if whole.several = len(e.Details) > 1; len(e.Details) == 1 && isNoReference(whole.bankRef) {
		whole.bankRef = e.Details[0].BankRef
	}
	whole.details = e.wholeDetails(account)
	return []bankEntry{e.described(whole)}
}

// described adds what the entry says of itself, apart from its transactions.
func (e camtEntry) described(whole bankEntry) bankEntry {
	for _, batch := range e.Batches {
		whole.references = append(whole.references, batch.PaymentInfoID)
	}
	whole.text = append(whole.text, e.Text)
	return whole
}

func (e camtEntry) transactions(whole bankEntry, account string) (parts []bankEntry) {
	sum := whole.amount.Currency.Of(0)
	for _, detail := range e.Details {
		amount, err := detail.signed(e.Direction)
		if err == nil {
			sum, err = sum.Add(amount)
		}
		if err != nil {
			return nil
		}
		part := bankEntry{
			row: whole.row, amount: amount, booked: whole.booked, bankRef: cmp.Or(detail.BankRef, whole.bankRef),
			refDay: whole.refDay, details: e.detailsOf(detail, account),
		}
		detail.describe(&part)
		parts = append(parts, part)
	}
	if sum != whole.amount {
		return nil
	}
	return parts
}
