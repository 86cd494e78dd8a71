package statement

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/base/calendar"
)

// maxISOReference is the length of an ID in ISO 20022.
const maxISOReference = 35

type statusReport struct {
	CreatedAt string `xml:"GrpHdr>CreDtTm"`
	Group     struct {
		statusOfMany
		MessageID string `xml:"OrgnlMsgId"`
		Message   string `xml:"OrgnlMsgNmId"`
		Status    string `xml:"GrpSts"`
	} `xml:"OrgnlGrpInfAndSts"`
	Batches []batchStatus `xml:"OrgnlPmtInfAndSts"`
	// Before version 3 there are no batches, and a transfer names its own.
	Transfers []transferStatus `xml:"TxInfAndSts"`
}

type statusOfMany struct {
	Count     int            `xml:"OrgnlNbOfTxs"`
	Total     string         `xml:"OrgnlCtrlSum"`
	Reasons   []statusReason `xml:"StsRsnInf"`
	PerStatus []struct {
		Count  int    `xml:"DtldNbOfTxs"`
		Status string `xml:"DtldSts"`
	} `xml:"NbOfTxsPerSts"`
}

type batchStatus struct {
	statusOfMany
	ID        string           `xml:"OrgnlPmtInfId"`
	Status    string           `xml:"PmtInfSts"`
	Transfers []transferStatus `xml:"TxInfAndSts"`
}

type transferStatus struct {
	InstructionID string         `xml:"OrgnlInstrId"`
	EndToEndID    string         `xml:"OrgnlEndToEndId"`
	Status        string         `xml:"TxSts"`
	Reasons       []statusReason `xml:"StsRsnInf"`
	Amount        *camtAmount    `xml:"OrgnlTxRef>Amt>InstdAmt"`
	PayeeIBAN     string         `xml:"OrgnlTxRef>CdtrAcct>Id>IBAN"`
	OwnIBAN       string         `xml:"OrgnlTxRef>DbtrAcct>Id>IBAN"`
}

type statusReason struct {
	Code           string   `xml:"Rsn>Cd"`
	Proprietary    string   `xml:"Rsn>Prtry"`
	Text           []string `xml:"AddtlInf"`
	OldCode        string   `xml:"StsRsn>Cd"`
	OldProprietary string   `xml:"StsRsn>Prtry"`
	OldText        []string `xml:"AddtlStsRsnInf"`
}

func (s statusReason) reason() Reason {
	text := strings.Join(slices.Concat(s.Text, s.OldText), " ")
	return Reason{
		Code: strings.TrimSpace(cmp.Or(s.Code, s.OldCode, s.Proprietary, s.OldProprietary)),
		Text: strings.Join(strings.Fields(text), " "),
	}
}

// verdict is a status with its reasons, at any level of a report.
type verdict struct {
	status  string
	reasons []statusReason
}

// isoStatuses tells, for each status that is known, whether the bank will not pay.
var isoStatuses = map[string]bool{
	"RJCT": true, "CANC": true,
	"": false, "RCVD": false, "PDNG": false, "PART": false, "PATC": false, "PRES": false, "BLCK": false,
	"ACTC": false, "ACCP": false, "ACFC": false, "ACSP": false, "ACSC": false, "ACCC": false, "ACWC": false,
	"ACWP": false, "ACPD": false, "ACIS": false, "ACCR": false,
	// These tell of the check of a payee's name, which decides nothing.
	"RCVC": false, "RVCM": false, "RVMC": false, "RVNM": false, "RVNA": false, "RVNC": false,
}

func (v verdict) rejects() bool { return isoStatuses[v.status] }

// under completes a verdict with that of the batch or file above it.
func (v verdict) under(above verdict) (verdict, error) {
	v.status = strings.ToUpper(strings.TrimSpace(v.status))
	if _, known := isoStatuses[v.status]; !known {
		return v, fmt.Errorf("%.8q is not a payment status", v.status)
	}
	if !above.rejects() {
		if len(v.reasons) == 0 {
			v.reasons = above.reasons
		}
		return v, nil
	}
	if v.status = cmp.Or(v.status, above.status); !v.rejects() {
		return v, fmt.Errorf("it is %s within a file or batch that is %s", v.status, above.status)
	}
	v.reasons = slices.Concat(v.reasons, above.reasons)
	return v, nil
}

// rejection returns the notice of a verdict that rejects. One reason that speaks of a duplicate outweighs all others.
func (v verdict) rejection() Notice {
	n := Notice{Kind: Rejected}
	for _, each := range v.reasons {
		switch reason := each.reason(); {
		case reason.isDuplicate():
			return Notice{Kind: Duplicate, Reason: reason}
		case n.Reason.Code == "":
			n.Reason = Reason{Code: reason.Code, Text: cmp.Or(reason.Text, n.Reason.Text)}
		}
	}
	return n
}

func parsePain002(file *io.SectionReader) (Report, error) {
	tokens := newXML(file)
	var message *statusReport
	for {
		token, err := tokens.next()
		switch {
		case errors.Is(err, io.EOF) && message != nil:
			return message.report()
		case errors.Is(err, io.EOF):
			return Report{}, faultAt(1, "the file is no pain.002: it has no CstmrPmtStsRpt")
		case err != nil:
			return Report{}, faultAt(tokens.line(), "the file is damaged or cut short: %w", err)
		}
		start, starts := token.(xml.StartElement)
		if name := start.Name.Local; !starts || name != "CstmrPmtStsRpt" && !strings.HasPrefix(name, "pain.002.") {
			continue
		}
		if message != nil {
			return Report{}, faultAt(tokens.line(), "the file has several reports: give each by itself")
		}
		read, err := decodeElement[statusReport](tokens, start)
		if err != nil {
			return Report{}, faultAt(tokens.line(), "the file is damaged or cut short: %w", err)
		}
		message = &read
	}
}

func statusFault(element string, err error) error { return &Error{Row: 1, Column: element, Cause: err} }

func (s statusReport) report() (Report, error) {
	r := Report{MessageID: isoReference(s.Group.MessageID)}
	created, _, _ := strings.Cut(strings.TrimSpace(s.CreatedAt), "T")
	if day, err := calendar.ParseDate(created); err == nil {
		r.Date = day
	}
	if r.MessageID == "" {
		return r, statusFault("OrgnlMsgId", errors.New("the report names no payment file"))
	}
	if strings.Contains(s.Group.Message, "pain.008") {
		return r, statusFault("OrgnlMsgNmId", errors.New("the report is on direct debits, and not on transfers"))
	}
	group, err := verdict{s.Group.Status, s.Group.Reasons}.under(verdict{})
	if err != nil {
		return r, statusFault("GrpSts", err)
	}
	if r.Taken, err = r.addBatches(append(s.Batches, batchStatus{Transfers: s.Transfers}), group); err != nil {
		return r, err
	}
	for _, batch := range s.Batches {
		if group.rejects() {
			group.reasons = slices.Concat(batch.Reasons, group.reasons)
		}
	}
	r.addWhole("", s.Group.statusOfMany, group, 0)
	if r.Taken = r.Taken && !group.rejects(); len(r.Notices) == 0 {
		r.Notices = []Notice{{Kind: Accepted, Whole: true}}
	}
	return r, nil
}

// addBatches reports whether none of the batches is rejected whole.
func (r *Report) addBatches(batches []batchStatus, group verdict) (taken bool, err error) {
	taken = true
	for _, batch := range batches {
		whole, err := verdict{batch.Status, batch.Reasons}.under(group)
		if err != nil {
			return false, statusFault("PmtInfSts", err)
		}
		first, batchID := len(r.Notices), isoReference(batch.ID)
		for _, transfer := range batch.Transfers {
			if err := r.addTransfer(batchID, transfer, whole); err != nil {
				return false, err
			}
		}
		if taken = taken && !whole.rejects(); !group.rejects() {
			r.addWhole(batchID, batch.statusOfMany, whole, first)
		}
	}
	return taken, nil
}

func (r *Report) addTransfer(batchID string, t transferStatus, batch verdict) error {
	own, err := verdict{t.Status, t.Reasons}.under(batch)
	if err != nil {
		return statusFault("TxSts", err)
	}
	if account := squeezed(t.OwnIBAN); account != "" {
		r.accounts = append(r.accounts, account)
	}
	if !own.rejects() {
		return nil
	}
	n := own.rejection()
	n.BatchID, n.Account = batchID, squeezed(t.PayeeIBAN)
	if n.EndToEndID = isoReference(t.EndToEndID); n.Order() == "" && OrderIn(t.InstructionID) != "" {
		n.EndToEndID = isoReference(t.InstructionID)
	}
	if t.Amount != nil {
		if n.Amount, err = t.Amount.signed("CRDT"); err != nil {
			return statusFault("InstdAmt", err)
		}
	}
	r.Notices = append(r.Notices, n)
	return nil
}

// addWhole adds what a file's or batch's status says beyond the notices within it, which begin at first.
func (r *Report) addWhole(batchID string, many statusOfMany, whole verdict, first int) {
	within := r.Notices[first:]
	n := whole.rejection()
	if whole.rejects() {
		if at := slices.IndexFunc(within, func(n Notice) bool { return n.Kind == Duplicate }); at >= 0 {
			n = Notice{Kind: Duplicate, Reason: within[at].Reason}
		}
	} else {
		counted := 0
		for _, each := range many.PerStatus {
			if isoStatuses[strings.TrimSpace(each.Status)] {
				counted += each.Count
			}
		}
		if whole.status == "PART" && len(many.PerStatus) == 0 {
			counted = 1
		}
		if counted <= len(within) || slices.ContainsFunc(within, func(n Notice) bool { return n.Whole }) {
			return
		}
		n.Kind = PartlyRejected
	}
	n.Whole, n.BatchID, n.Count, n.Total = true, batchID, many.Count, isoReference(many.Total)
	r.Notices = append(r.Notices, n)
}

func isoReference(text string) string { return fmt.Sprintf("%.*s", maxISOReference, squeezed(text)) }
