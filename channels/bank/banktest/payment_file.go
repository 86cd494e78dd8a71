package banktest

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/moov-io/ach"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

type scheme int

const (
	plainCSV scheme = iota
	sepa
	nacha
)

type paymentFile struct {
	scheme    scheme
	identity  string // by which a second copy is known
	batch     string
	transfers []transfer
}

type transfer struct {
	order  id.OrderNo
	amount money.Money
	payee  Party
	text   string
	ach    *achEntry
}

// achEntry is what the return of a NACHA transfer quotes.
type achEntry struct {
	batch *ach.BatchHeader
	*ach.EntryDetail
}

func readPaymentFile(content []byte, currency money.Currency) (paymentFile, error) {
	switch {
	case bytes.HasPrefix(content, []byte("<")):
		return readPain001(content, currency)
	case bytes.HasPrefix(content, []byte("101")):
		return readNACHA(content)
	}
	return readCSV(content, currency)
}

func readPain001(content []byte, currency money.Currency) (paymentFile, error) {
	var message struct {
		ID         string `xml:"CstmrCdtTrfInitn>GrpHdr>MsgId"`
		Count      int    `xml:"CstmrCdtTrfInitn>GrpHdr>NbOfTxs"`
		ControlSum string `xml:"CstmrCdtTrfInitn>GrpHdr>CtrlSum"`
		Batch      string `xml:"CstmrCdtTrfInitn>PmtInf>PmtInfId"`
		Transfers  []struct {
			Order  id.OrderNo `xml:"PmtId>EndToEndId"`
			Amount string     `xml:"Amt>InstdAmt"`
			Name   string     `xml:"Cdtr>Nm"`
			IBAN   string     `xml:"CdtrAcct>Id>IBAN"`
			Text   string     `xml:"RmtInf>Ustrd"`
		} `xml:"CstmrCdtTrfInitn>PmtInf>CdtTrfTxInf"`
	}
	if err := xml.Unmarshal(content, &message); err != nil {
		return paymentFile{}, err
	}
	file := paymentFile{scheme: sepa, identity: message.ID, batch: message.Batch}
	for _, each := range message.Transfers {
		amount, err := money.Parse(each.Amount, currency)
		if err != nil {
			return file, err
		}
		file.transfers = append(file.transfers, transfer{
			order: each.Order, amount: amount, payee: Party{Name: each.Name, Account: each.IBAN}, text: each.Text,
		})
	}
	if total := sum(file.transfers); message.Count != len(file.transfers) || message.ControlSum != total.Decimal() {
		return file, fmt.Errorf("the header has %d transfers of %s, and the file %d of %s",
			message.Count, message.ControlSum, len(file.transfers), total)
	}
	return file, nil
}

func readNACHA(content []byte) (paymentFile, error) {
	read, err := ach.NewReader(bytes.NewReader(content)).Read()
	if err != nil {
		return paymentFile{}, err
	}
	file := paymentFile{scheme: nacha, identity: read.Header.FileCreationDate + read.Header.FileIDModifier}
	for _, batch := range read.Batches {
		for _, e := range batch.GetEntries() {
			if len(e.Addenda05) == 0 {
				return file, fmt.Errorf("the entry %s has no addenda with its order's number", e.TraceNumber)
			}
			text := strings.TrimSpace(e.Addenda05[0].PaymentRelatedInformation)
			number, _, _ := strings.Cut(strings.ToLower(text), " ")
			file.transfers = append(file.transfers, transfer{
				order: id.OrderNo(number), amount: money.Currency("USD").Of(int64(e.Amount)), text: text,
				payee: Party{
					Name: strings.TrimSpace(e.IndividualName), Account: strings.TrimSpace(e.DFIAccountNumber),
					BankCode: e.RDFIIdentification + e.CheckDigit,
				},
				ach: &achEntry{batch.GetHeader(), e},
			})
		}
	}
	return file, read.Validate()
}

func readCSV(content []byte, currency money.Currency) (file paymentFile, err error) {
	const reference, name, account, bankCode, amount, text, columns = 0, 1, 2, 3, 4, 6, 7
	reader := csv.NewReader(bytes.NewReader(content))
	reader.FieldsPerRecord = columns
	if _, err := reader.Read(); err != nil {
		return file, fmt.Errorf("read the header: %w", err)
	}
	rows, err := reader.ReadAll()
	for _, row := range rows {
		each := transfer{
			order: id.OrderNo(row[reference]), payee: Party{row[name], row[account], row[bankCode]}, text: row[text],
		}
		if each.amount, err = money.Parse(row[amount], currency); err != nil {
			return file, err
		}
		file.transfers = append(file.transfers, each)
	}
	return file, err
}
