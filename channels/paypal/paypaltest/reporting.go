package paypaltest

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/payloom/payloom/channels"
)

const reportTime = "2006-01-02T15:04:05-0700"

type row struct {
	Info *rowInfo `json:"transaction_info"`
	at   time.Time
}

type rowInfo struct {
	ID        string `json:"transaction_id"`
	RelatedID string `json:"paypal_reference_id,omitempty"`
	Code      string `json:"transaction_event_code"`
	Status    string `json:"transaction_status"`
	Began     string `json:"transaction_initiation_date"`
	Amount    sum    `json:"transaction_amount"`
	Fee       sum    `json:"fee_amount,omitzero"`
	InvoiceID string `json:"invoice_id,omitempty"`
	CustomID  string `json:"custom_field,omitempty"`
}

func (s *Simulator) endOfDay() time.Time { return s.day.AddDays(1).Start(time.UTC).Add(-time.Second) }

// list adds a transaction, which is on the simulator's day even if that has ended. A fee that is charged is negative.
func (s *Simulator) list(code, id, relatedID string, given labels, amount sum, fee int64) *rowInfo {
	return s.listAt(slices.MinFunc([]time.Time{now(), s.endOfDay()}, time.Time.Compare), rowInfo{
		ID: id, RelatedID: relatedID, Code: code, Amount: amount, Fee: amount.of(fee),
		InvoiceID: given.InvoiceID, CustomID: given.CustomID,
	})
}

func (s *Simulator) listAt(at time.Time, info rowInfo) *rowInfo {
	info.Status, info.Began = "S", at.Format(reportTime)
	s.rows = append(s.rows, row{&info, at})
	return &info
}

func (s *Simulator) searchTransactions(c call) answer {
	query := c.URL.Query()
	first, badFirst := time.Parse(time.RFC3339, query.Get("start_date"))
	last, badLast := time.Parse(time.RFC3339, query.Get("end_date"))
	size, badSize := strconv.Atoi(query.Get("page_size"))
	number, badNumber := strconv.Atoi(query.Get("page"))
	if badFirst != nil || badLast != nil || badSize != nil || badNumber != nil ||
		size < 1 || size > 500 || number < 1 || last.Sub(first) > 31*24*time.Hour {
		return s.malformed(c)
	}
	found := slices.DeleteFunc(slices.Clone(s.rows), func(r row) bool { return r.at.Before(first) || r.at.After(last) })
	if len(found) > s.rowLimit {
		return refuse(http.StatusBadRequest, "RESULTSET_TOO_LARGE")
	}
	return reply(http.StatusOK, struct {
		Rows      []row  `json:"transaction_details"`
		Account   string `json:"account_number"`
		Refreshed string `json:"last_refreshed_datetime"`
		Total     int    `json:"total_items"`
	}{
		found[min((number-1)*size, len(found)):min(number*size, len(found))], MerchantID,
		s.endOfDay().Format(reportTime), len(found),
	})
}

// Crowd lists that many fees of one cent, from the day's first second to its last, and has a search give no more
// than the limit.
func (s *Simulator) Crowd(count, limit int) {
	s.change(func() {
		s.rowLimit = limit
		for n := range count {
			at := s.day.Start(time.UTC).Add(time.Duration(n*(24*60*60-1)/(count-1)) * time.Second)
			s.listAt(at, rowInfo{ID: newID(), Code: "T0100", Amount: sum{"USD", "-0.01"}})
		}
	})
}

// Convert exchanges what a payment has brought in for an amount of another currency.
func (s *Simulator) Convert(payment channels.Order, value, currency string) {
	s.change(func() {
		capture := s.orderOf(payment).Units[0].Payments.Captures[0]
		net := capture.Amount.units() - capture.Breakdown.Fee.units()
		s.list("T0200", newID(), capture.ID, labels{}, capture.Amount.of(-net), 0)
		s.list("T0200", newID(), capture.ID, labels{}, sum{currency, value}, 0)
	})
}
