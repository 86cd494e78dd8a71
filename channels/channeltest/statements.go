package channeltest

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/files/statement"
)

func statementHasLines(f *fixture) {
	payment, unpaid := f.paidPayment(), f.newPayment(Wait)
	refund := f.newRefund(payment, 268, Succeed)
	f.conclude(&refund)
	f.send(&unpaid)
	payout := f.newPayout(Succeed)
	f.conclude(&payout)

	type movement struct {
		kind   statement.Type
		order  id.OrderNo
		amount money.Money
	}
	var moved []movement
	lines := f.lines(f.Provider.Day())
	for _, line := range lines {
		moved = append(moved, movement{line.Type, line.OrderNo, line.Amount})
		assert.NotEmpty(f.t, line.ChannelRef)
		assert.NotZero(f.t, line.Time)
		assert.Equal(f.t, f.Currency, line.Fee.Currency)
	}
	require.ElementsMatch(f.t, []movement{
		{statement.Payment, payment.OrderNo, payment.Amount},
		{statement.Refund, refund.OrderNo, refund.Amount.Neg()},
		{statement.Payout, payout.OrderNo, payout.Amount.Neg()},
	}, moved)
	assert.ElementsMatch(f.t, lines, f.lines(f.Provider.Day()),
		"a line keeps its identity from one download to the next")
}

func quietDayIsEmpty(f *fixture) {
	f.paidPayment()
	assert.Empty(f.t, f.lines(f.Provider.Day().AddDays(-1)))
}

func brokenStatementIsAnError(f *fixture) {
	f.paidPayment()
	cutShort := func(w http.ResponseWriter, r *http.Request, provider http.Handler) {
		whole := httptest.NewRecorder()
		provider.ServeHTTP(whole, r)
		w.Header().Set("Content-Length", strconv.Itoa(whole.Body.Len()))
		_, _ = io.CopyN(w, whole.Body, int64(whole.Body.Len()/2)) // It is meant to break.
	}
	for name, fault := range map[string]Interceptor{
		"cut short": cutShort, "unavailable": answering(http.StatusServiceUnavailable, ""),
	} {
		f.Provider.Intercept(fault)
		_, err := f.download(f.Provider.Day())
		assert.Error(f.t, err, name)
	}
}

func unreadyStatementSaysSo(f *fixture) {
	_, err := f.download(f.Provider.UnreadyDay())
	assert.ErrorIs(f.t, err, channels.ErrStatementNotReady)
}

// Download fetches a day's statement and reads it.
func Download(ctx context.Context, channel channels.Channel, date calendar.Date) (lines []statement.Line, err error) {
	var parts []statement.Part
	var files []*bytes.Buffer
	err = channel.Statement(ctx, date, func(layout statement.Layout) (io.Writer, error) {
		parts, files = append(parts, statement.Part{Layout: layout}), append(files, &bytes.Buffer{})
		return files[len(files)-1], nil
	})
	if err != nil {
		return nil, err
	}
	for n, file := range files {
		parts[n].Content = bytes.NewReader(file.Bytes())
	}
	for line, err := range statement.Lines(ctx, parts...) {
		if err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	return lines, nil
}
