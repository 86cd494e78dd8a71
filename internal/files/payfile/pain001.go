package payfile

import (
	"bytes"
	"encoding/xml"
	"io"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

// The schema fixes the order of the elements, and so of these fields.
type (
	initiation struct {
		XMLName xml.Name
		Header  groupHeader `xml:"CstmrCdtTrfInitn>GrpHdr"`
		Payment paymentInfo `xml:"CstmrCdtTrfInitn>PmtInf"`
	}
	groupHeader struct {
		MessageID string `xml:"MsgId"`
		CreatedAt string `xml:"CreDtTm"`
		Count     int    `xml:"NbOfTxs"`
		Sum       string `xml:"CtrlSum"`
		Initiator string `xml:"InitgPty>Nm"`
	}
	paymentInfo struct {
		ID           string           `xml:"PmtInfId"`
		Method       string           `xml:"PmtMtd"`
		BatchBooking *bool            `xml:"BtchBookg"`
		Count        int              `xml:"NbOfTxs"`
		Sum          string           `xml:"CtrlSum"`
		ServiceLevel string           `xml:"PmtTpInf>SvcLvl>Cd"`
		ExecuteOn    requestedDate    `xml:"ReqdExctnDt"`
		Debtor       string           `xml:"Dbtr>Nm"`
		Address      *Address         `xml:"Dbtr>PstlAdr"`
		Account      string           `xml:"DbtrAcct>Id>IBAN"`
		Agent        *agent           `xml:"DbtrAgt"`
		ChargeBearer string           `xml:"ChrgBr"`
		Transfers    []creditTransfer `xml:"CdtTrfTxInf"`
	}
	requestedDate struct {
		In03 calendar.Date `xml:",chardata"`
		In09 calendar.Date `xml:"Dt,omitempty"`
	}
	agent struct {
		In03    string   `xml:"FinInstnId>BIC,omitempty"`
		In09    string   `xml:"FinInstnId>BICFI,omitempty"`
		Unnamed *otherID `xml:"FinInstnId>Othr"`
	}
	otherID struct {
		ID string `xml:"Id"`
	}
	creditTransfer struct {
		EndToEndID id.OrderNo       `xml:"PmtId>EndToEndId"`
		Amount     instructedAmount `xml:"Amt>InstdAmt"`
		Agent      *agent           `xml:"CdtrAgt"`
		Creditor   string           `xml:"Cdtr>Nm"`
		Account    string           `xml:"CdtrAcct>Id>IBAN"`
		Text       string           `xml:"RmtInf>Ustrd"`
	}
	instructedAmount struct {
		Currency money.Currency `xml:"Ccy,attr"`
		Value    string         `xml:",chardata"`
	}
)

func (b Bank) writeSEPA(w io.Writer, file File) error {
	payment := b.paymentInfo(file)
	document, err := xml.MarshalIndent(initiation{
		XMLName: xml.Name{Space: "urn:iso:std:iso:20022:tech:xsd:" + string(b.Format), Local: "Document"},
		Header: groupHeader{
			MessageID: MessageID(file.ID), CreatedAt: file.CreatedAt.Format("2006-01-02T15:04:05Z07:00"),
			Count: payment.Count, Sum: payment.Sum, Initiator: payment.Debtor,
		},
		Payment: payment,
	}, "", "  ")
	if err != nil {
		return err
	}
	// Some banks check SEPA's character set on the raw text, where an escaped apostrophe would fail.
	document = bytes.ReplaceAll(document, []byte("&#39;"), []byte("'"))
	_, err = io.WriteString(w, xml.Header+string(document)+"\n")
	return err
}

func (b Bank) paymentInfo(file File) paymentInfo {
	payment := paymentInfo{
		ID: MessageID(file.ID), Method: "TRF", BatchBooking: b.SEPA.BatchBooking,
		Count: len(file.Transfers), Sum: total(file.Transfers).Decimal(),
		ServiceLevel: "SEPA", ExecuteOn: requestedDate{In09: file.ExecuteOn},
		Debtor: b.Format.fit(b.Account.Name, maxSEPAName), Address: b.SEPA.Address.spelled(),
		Account: b.Account.Account, Agent: b.agent(b.Account.BankCode), ChargeBearer: "SLEV",
	}
	if b.Format == Pain03 {
		payment.ExecuteOn = requestedDate{In03: file.ExecuteOn}
	}
	if payment.Agent == nil {
		payment.Agent = &agent{Unnamed: &otherID{ID: "NOTPROVIDED"}}
	}
	for _, t := range file.Transfers {
		payee := payeeOf(t.Destination)
		payment.Transfers = append(payment.Transfers, creditTransfer{
			EndToEndID: id.NumberOf(t.Order),
			Amount:     instructedAmount{Currency: t.Amount.Currency, Value: t.Amount.Decimal()},
			Agent:      b.agent(payee.BankCode), Creditor: b.Format.fit(payee.Name, maxSEPAName),
			Account: payee.Account, Text: b.Format.text(t, maxText),
		})
	}
	return payment
}

func (b Bank) agent(bic string) *agent {
	switch {
	case bic == "":
		return nil
	case b.Format == Pain03:
		return &agent{In03: bic}
	default:
		return &agent{In09: bic}
	}
}
