package banktest

import (
	"bytes"
	"encoding/xml"
	"fmt"

	"github.com/moov-io/ach"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
)

// The code for a closed account, in ISO 20022 and in NACHA.
const accountClosed, achAccountClosed = "AC04", "R02"

// statusReport returns a pain.002 that lists only what is rejected, as many banks do.
func (b *Bank) statusReport(day calendar.Date, file paymentFile, rejected []transfer) ([]byte, error) {
	type status struct {
		Order  id.OrderNo `xml:"OrgnlEndToEndId"`
		Status string     `xml:"TxSts"`
		Reason string     `xml:"StsRsnInf>Rsn>Cd"`
	}
	b.reports++
	report := struct {
		XMLName      xml.Name `xml:"urn:iso:std:iso:20022:tech:xsd:pain.002.001.03 Document"`
		ID           string   `xml:"CstmrPmtStsRpt>GrpHdr>MsgId"`
		CreatedAt    string   `xml:"CstmrPmtStsRpt>GrpHdr>CreDtTm"`
		File         string   `xml:"CstmrPmtStsRpt>OrgnlGrpInfAndSts>OrgnlMsgId"`
		Message      string   `xml:"CstmrPmtStsRpt>OrgnlGrpInfAndSts>OrgnlMsgNmId"`
		Status       string   `xml:"CstmrPmtStsRpt>OrgnlGrpInfAndSts>GrpSts"`
		Batch        string   `xml:"CstmrPmtStsRpt>OrgnlPmtInfAndSts>OrgnlPmtInfId"`
		Transactions []status `xml:"CstmrPmtStsRpt>OrgnlPmtInfAndSts>TxInfAndSts"`
	}{
		ID: fmt.Sprintf("STATUS-%d", b.reports), CreatedAt: string(day) + "T09:00:00",
		File: file.identity, Message: "pain.001", Status: "ACCP", Batch: file.batch,
	}
	for _, each := range rejected {
		report.Status = "PART"
		report.Transactions = append(report.Transactions, status{each.order, "RJCT", accountClosed})
	}
	content, err := xml.MarshalIndent(report, "", " ")
	return append([]byte(xml.Header), content...), err
}

// returnByACH credits transfers in one sum that names none of them, and returns the file that does.
func (b *Bank) returnByACH(day calendar.Date, returned []transfer) ([]byte, error) {
	if len(returned) == 0 {
		return nil, nil
	}
	b.book(entry{day: day, amount: sum(returned), text: "ACH RETURN SETTLEMENT"})
	b.reports++
	file := ach.NewFile()
	file.Header.ImmediateDestination, file.Header.ImmediateOrigin = b.holder.BankCode, b.holder.BankCode
	file.Header.FileCreationDate, file.Header.FileCreationTime = written(day, "060102"), "0900"
	for n, each := range returned {
		batch, err := each.ach.returned(b.reports*1000 + n)
		if err != nil {
			return nil, err
		}
		file.AddBatch(batch)
	}
	if err := file.Create(); err != nil {
		return nil, err
	}
	var content bytes.Buffer
	err := ach.NewWriter(&content).Write(file)
	return content.Bytes(), err
}

// returned makes the batch in which the payee's bank sends the entry back, under a trace number of its own.
func (sent achEntry) returned(sequence int) (ach.Batcher, error) {
	header, back := *sent.batch, *sent.EntryDetail
	header.ODFIIdentification, header.BatchNumber = sent.RDFIIdentification, 0
	back.TransactionCode-- // A return's code is one below that of its credit.
	back.RDFIIdentification = sent.batch.ODFIIdentification
	back.CheckDigit = fmt.Sprint(ach.CalculateCheckDigit(back.RDFIIdentification))
	back.SetTraceNumber(header.ODFIIdentification, sequence)
	back.Category, back.Addenda05, back.Addenda99 = ach.CategoryReturn, nil, ach.NewAddenda99()
	back.Addenda99.ReturnCode, back.Addenda99.TraceNumber = achAccountClosed, back.TraceNumber
	back.Addenda99.OriginalTrace, back.Addenda99.OriginalDFI = sent.TraceNumber, sent.RDFIIdentification
	batch, err := ach.NewBatch(&header)
	if err != nil {
		return nil, err
	}
	batch.AddEntry(&back)
	return batch, batch.Create()
}
