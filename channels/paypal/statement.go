package paypal

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/files/statement"
)

const (
	transactionsPath = "/v1/reporting/transactions"
	pageSize         = 500
	// maxWindowRows is the most that PayPal gives for one period, however many pages are asked for.
	maxWindowRows = 10_000
	maxDayRows    = 1_000_000
)

type transactionPage struct {
	AccountNumber string                        `json:"account_number"`
	RefreshedAt   statement.PayPalTime          `json:"last_refreshed_datetime"`
	Total         int                           `json:"total_items"`
	Rows          []statement.PayPalTransaction `json:"transaction_details"`
}

// transactionPage asks about whole seconds, the last of which is included.
func (c *channel) transactionPage(ctx context.Context, first, last time.Time, page int) (transactionPage, error) {
	return get[transactionPage](ctx, c, transactionsPath+"?"+url.Values{
		"start_date": {first.UTC().Format(time.RFC3339)}, "end_date": {last.UTC().Format(time.RFC3339)},
		"fields": {"transaction_info"}, "balance_affecting_records_only": {"Y"},
		"page_size": {strconv.Itoa(pageSize)}, "page": {strconv.Itoa(page)},
	}.Encode())
}

// Statement writes the transactions that began on a day in UTC.
func (c *channel) Statement(ctx context.Context, date calendar.Date, newFile channels.NewFile) error {
	first, last := date.Start(time.UTC), date.AddDays(1).Start(time.UTC).Add(-time.Second)
	if first.After(time.Now()) {
		return channels.ErrStatementNotReady
	}
	rows, err := c.rowsOf(ctx, nil, first, last)
	if err != nil {
		return err
	}
	if rows, err = c.withDisputes(ctx, rows, first); err != nil {
		return err
	}
	file, err := newFile(statement.Layout{Format: statement.CSV})
	if err != nil {
		return err
	}
	return writeLines(file, rows)
}

// rowsOf adds the rows of a period, which it halves until PayPal gives them all.
func (c *channel) rowsOf(
	ctx context.Context, rows []statement.PayPalRow, first, last time.Time,
) ([]statement.PayPalRow, error) {
	for number, seen := 1, 0; ; number++ {
		page, err := c.transactionPage(ctx, first, last, number)
		tooMany := refusalIn(err).says("RESULTSET_TOO_LARGE") || page.Total > maxWindowRows
		switch {
		case tooMany && number == 1 && last.After(first):
			middle := first.Add((last.Sub(first) / 2).Truncate(time.Second))
			if rows, err = c.rowsOf(ctx, rows, first, middle); err != nil {
				return nil, err
			}
			return c.rowsOf(ctx, rows, middle.Add(time.Second), last)
		case refusalIn(err).status == http.StatusNotFound && refusalIn(err).says("INVALID_REQUEST"):
			return nil, channels.ErrStatementNotReady // PayPal has no data yet for the period's start.
		case err != nil:
			return nil, err
		case page.AccountNumber != c.MerchantID:
			return nil, errors.New("the transactions are not those of settings.merchant_id")
		case page.RefreshedAt.Before(last):
			return nil, channels.ErrStatementNotReady
		case len(rows) > maxDayRows:
			return nil, fmt.Errorf("a day may have at most %d transactions", maxDayRows)
		}
		for _, each := range page.Rows {
			row, err := each.Row()
			if err != nil {
				return nil, fmt.Errorf("transaction %.64s: %w", each.Info.ID, err)
			}
			rows = append(rows, row)
		}
		if seen += len(page.Rows); seen == page.Total {
			return rows, nil
		}
		if len(page.Rows) == 0 || seen > page.Total {
			return nil, fmt.Errorf("PayPal gave %d transactions of the %d that it counts", seen, page.Total)
		}
	}
}

func writeLines(file io.Writer, rows []statement.PayPalRow) error {
	table := csv.NewWriter(file)
	err := table.Write([]string{
		"type", "order_no", "channel_ref", "amount", "fee", "currency", "time", "settled_amount", "settled_currency",
	})
	if err != nil {
		return err
	}
	var conversions statement.PayPalConversions
	for _, row := range rows {
		conversions.Note(row)
	}
	write := func(line statement.Line) error {
		settled := ""
		if line.Settled.Currency != "" {
			settled = line.Settled.Decimal()
		}
		return table.Write([]string{
			string(line.Type), string(line.OrderNo), line.ChannelRef, line.Amount.Decimal(), line.Fee.Decimal(),
			string(line.Amount.Currency), line.Time.Format(time.RFC3339), settled, string(line.Settled.Currency),
		})
	}
	for _, row := range rows {
		if line, counts := conversions.LineOf(row); counts {
			if err := write(line); err != nil {
				return err
			}
		}
	}
	for _, line := range conversions.Left() {
		if err := write(line); err != nil {
			return err
		}
	}
	table.Flush()
	return table.Error()
}
