package demo

import (
	"bytes"
	"crypto/rand"
	"encoding/csv"
	"net/http"
	"time"

	"github.com/payloom/payloom/client"
	"github.com/payloom/payloom/internal/base/calendar"
)

// Columns of the sandbox's statement.
const typeColumn, orderColumn, feeColumn = 0, 1, 4

// reconcileWithFaults uploads the sandbox's own statement with one line more, and one fee raised. The next download
// puts both right.
func (m market) reconcileWithFaults(overcharged client.Order) {
	now := m.now()
	date := now.Format(time.DateOnly)
	var lines [][]string
	if m.err == nil {
		lines, m.err = m.download(date)
	}
	for _, line := range lines {
		if line[typeColumn] == "payment" && line[orderColumn] == overcharged.OrderNo {
			line[feeColumn] = "3.74"
		}
	}
	lines = append(lines,
		[]string{"payment", "POS-" + m.run, "ch_" + rand.Text(), "19.00", "0.11", currency, now.Format(time.RFC3339)})
	var file bytes.Buffer
	var kept client.ChannelStatement
	if m.err == nil {
		m.err = csv.NewWriter(&file).WriteAll(lines)
	}
	if m.err == nil {
		kept, m.err = m.api.UploadStatement(m.ctx,
			client.UploadStatementParams{Channel: channel, Date: date, Format: "csv"}, bytes.NewReader(file.Bytes()))
	}
	m.awaitRun(client.NewReconciliation{Channel: channel, Date: date, Statement: kept.ID})
	m.checkOwnOrders()
}

// checkOwnOrders sends the export of an order system that has one order which nobody has paid.
func (m market) checkOwnOrders() {
	if m.err == nil {
		export := "reference,amount,currency\nphone-order-" + m.run + ",48.00," + currency + "\n"
		_, m.err = m.api.CheckOrders(m.ctx, client.CheckOrdersParams{FileName: "orders.csv"},
			bytes.NewReader([]byte(export)))
	}
}

func (m market) download(date string) ([][]string, error) {
	file, err := m.callSandbox(http.MethodGet, "/statements/"+date+".csv")
	if err != nil {
		return nil, err
	}
	return csv.NewReader(bytes.NewReader(file)).ReadAll()
}

// booksAreNew reports whether nothing has been posted, and no day closed.
func (s *story) booksAreNew() bool {
	return len(get(s, s.api.ListTransactionsPage, client.ListTransactionsParams{Limit: 1}).Data) == 0 &&
		len(get(s, s.api.ListClosesPage, client.ListClosesParams{Limit: 1}).Data) == 0
}

func (s *story) closeTheDayBefore(order client.Order) {
	s.chapter("The day before the books were opened is closed and sealed.")
	var date calendar.Date
	for _, posted := range get(s, s.api.ListTransactionsPage, client.ListTransactionsParams{Order: order.ID}).Data {
		date = calendar.Date(posted.AccountingDate).AddDays(-1)
	}
	run := post(s, s.api.CreateClose, client.NewDayClose{Date: string(date)})
	if s.refused(http.StatusConflict, "The close's steps") { // A daily close has been quicker.
		return
	}
	run = await(s, s.api.GetClose, run.ID, func(now client.DayClose) bool {
		return now.Status != client.DayCloseStatusRunning
	})
	s.say("%s  %s", run.ID, run.Status)
	s.expect(run.ID, string(run.Status), string(client.DayCloseStatusCompleted))
}
