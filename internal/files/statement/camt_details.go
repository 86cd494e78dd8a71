package statement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// camtReturns are the sub-families of transaction codes for money that comes back.
var camtReturns = []string{"RRTN", "ARET", "UPDD"}

type camtParty struct {
	Name      string `xml:"Nm"` // up to version 7
	NewerName string `xml:"Pty>Nm"`
}

type camtAgent struct {
	BIC      string `xml:"FinInstnId>BIC"`
	NewerBIC string `xml:"FinInstnId>BICFI"`
	Member   string `xml:"FinInstnId>ClrSysMmbId>MmbId"`
}

type camtReturn struct {
	Code    string   `xml:"Rsn>Cd"`
	OwnCode string   `xml:"Rsn>Prtry"`
	Text    []string `xml:"AddtlInf"`
}

type camtBatch struct {
	MessageID     string `xml:"MsgId"`
	PaymentInfoID string `xml:"PmtInfId"`
	Count         string `xml:"NbOfTxs"`
}

func camtPartyOf(party camtParty, account camtAccount, agent camtAgent) Party {
	return Party{
		Name: cmp.Or(party.Name, party.NewerName), Account: cmp.Or(account.IBAN, account.Other),
		BankCode: cmp.Or(agent.BIC, agent.NewerBIC, agent.Member),
	}
}

// detailsOf returns what the bank tells of one of the entry's transactions, on our account.
func (e camtEntry) detailsOf(d camtDetail, account string) BankDetails {
	details := BankDetails{Returned: e.isReturn() || d.Return != nil || isCamtReturn(d.Kind)}
	if d.Return != nil {
		details.Reason = Reason{Code: cmp.Or(d.Return.Code, d.Return.OwnCode), Text: freeText(d.Return.Text...)}
	}
	other := camtPartyOf(d.Debtor, d.DebtorAccount, d.DebtorAgent)
	own := camtPartyOf(d.Payee, d.PayeeAccount, d.PayeeAgent)
	if strings.TrimSpace(cmp.Or(d.Direction, e.Direction)) == "DBIT" {
		other, own = own, other
	}
	// In a return, most banks leave the parties in the roles that they had on the way out.
	if details.Returned && (other == Party{} || strings.TrimSpace(other.Account) == account ||
		(own.Account != "" && strings.TrimSpace(own.Account) != account)) {
		other = own
	}
	details.Party = other
	return details
}

// wholeDetails returns what the bank tells of an entry that is one line.
func (e camtEntry) wholeDetails(account string) BankDetails {
	details := BankDetails{Returned: e.isReturn()}
	if len(e.Details) == 1 {
		details = e.detailsOf(e.Details[0], account)
	}
	batch := &details.Batch
	for _, stated := range e.Batches {
		batch.MessageID = cmp.Or(batch.MessageID, stated.MessageID)
		batch.PaymentInfoID = cmp.Or(batch.PaymentInfoID, stated.PaymentInfoID)
		batch.Count += min(max(integer(strings.TrimSpace(stated.Count)), 0), MaxLines)
	}
	// Some banks name the file in a transaction that stands for all of it.
	if len(e.Details) > 1 || (len(e.Details) == 1 && isNoReference(e.Details[0].EndToEnd)) {
		batch.MessageID = cmp.Or(batch.MessageID, e.Details[0].MessageID)
		batch.PaymentInfoID = cmp.Or(batch.PaymentInfoID, e.Details[0].PaymentInfoID)
	}
	batch.MessageID = cmp.Or(batch.MessageID, e.DetailedIn)
	return details
}

func (e camtEntry) isReturn() bool {
	return slices.Contains([]string{"true", "1"}, strings.TrimSpace(e.Reversal)) || isCamtReturn(e.Kind)
}

func isCamtReturn(kind string) bool { return slices.Contains(camtReturns, strings.TrimSpace(kind)) }

// checkDetails compares a notification's transactions with the count and the amount of their entry.
func (e camtEntry) checkDetails(whole bankEntry) error {
	sum, complete := whole.amount.Currency.Of(0), len(e.Details) > 0
	for _, detail := range e.Details {
		amount, err := detail.signed(e.Direction)
		if err == nil {
			sum, err = sum.Add(amount)
		}
		// A charge or a conversion parts a transaction's amount from its share of the entry.
		complete = complete && err == nil && detail.Charges == nil
	}
	count := e.wholeDetails("").Batch.Count
	standsForAll := len(e.Details) == 1 && (!complete || sum == whole.amount || count <= 1)
	switch {
	case len(e.Details) == 0 || standsForAll:
	case count > 0 && count != len(e.Details):
		return fmt.Errorf("the batch counts %d transactions, but lists %d", count, len(e.Details))
	case complete && e.Charges == nil && sum != whole.amount:
		return fmt.Errorf("the entry is of %s, but its transactions come to %s", whole.amount, sum)
	}
	return nil
}
