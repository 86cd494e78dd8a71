package reconcile

import (
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
)

// Lines are imported, matched and booked in database transactions of this many.
const defaultChunkSize = 1000

// line is a stored statement line.
type line struct {
	statement.Line
	id          int64
	date        calendar.Date
	order       id.Order // that its number stands for, if any
	statement   id.Statement
	position    int
	transaction id.Transaction // once it is booked
	netted      bool           // booked against its counterpart, because its order never was
	carried     bool           // left for a later day's run to judge
}

const lineColumns = `l.id, l.type, l.channel_ref, l.order_no, l.amount, l.currency, l.settled,
	l.settled_currency, l.fee, l.occurred_at, l.date,
	l.order_id, l.statement_id, l.position, l.transaction_id, l.netted, l.carried`

func scanLine(row pgx.CollectableRow) (l line, err error) {
	err = row.Scan(&l.id, &l.Type, &l.ChannelRef, &l.OrderNo, &l.Amount.Minor, &l.Amount.Currency,
		&l.Settled.Minor, &l.Settled.Currency, &l.Fee.Minor, &l.Time, &l.date,
		&l.order, &l.statement, &l.position, &l.transaction, &l.netted, &l.carried)
	l.Fee.Currency = l.Settled.Currency
	return l, err
}

// fileColumns is what a statement says of a line, and fileArrays those columns of many, as parameters $1 to $12.
const (
	fileColumns = `type, channel_ref, order_no, order_id, amount, currency, settled, settled_currency, fee,
		occurred_at, statement_id, position`
	fileArrays = `$1::text[], $2::text[], $3::text[], $4::text[], $5::bigint[], $6::text[], $7::bigint[],
		$8::text[], $9::bigint[], $10::timestamptz[],
		$11::text[], $12::int[]`
)

// withFileArrays returns the arguments for fileArrays, followed by others.
func withFileArrays(lines []line, others ...any) []any {
	return append([]any{
		slicex.Map(lines, func(l line) string { return string(l.Type) }),
		slicex.Map(lines, func(l line) string { return l.ChannelRef }),
		slicex.Map(lines, func(l line) string { return string(l.OrderNo) }),
		slicex.Map(lines, func(l line) id.Order { return l.order }),
		slicex.Map(lines, func(l line) int64 { return l.Amount.Minor }),
		slicex.Map(lines, func(l line) string { return string(l.Amount.Currency) }),
		slicex.Map(lines, func(l line) int64 { return l.AsSettled().Minor }),
		slicex.Map(lines, func(l line) string { return string(l.AsSettled().Currency) }),
		slicex.Map(lines, func(l line) int64 { return l.Fee.Minor }),
		slicex.Map(lines, func(l line) time.Time { return l.Time }),
		slicex.Map(lines, func(l line) string { return string(l.statement) }),
		slicex.Map(lines, func(l line) int32 { return int32(l.position) }),
	}, others...)
}

func lineIDs(lines []line) []int64 { return slicex.Map(lines, func(l line) int64 { return l.id }) }

func lineDates(lines []line) []string {
	return slicex.Map(lines, func(l line) string { return string(l.date) })
}

// ownAccounts has, for each type of line that needs no order, the account on the other side of the channel's balance.
var ownAccounts = map[statement.Type]wire.AccountRole{
	statement.Fee: wire.AccountRoleFees, statement.Withdrawal: wire.AccountRoleInTransit,
	statement.Arrival: wire.AccountRoleInTransit,
}

func (l line) needsOrder() bool { return ownAccounts[l.Type] == "" }

func (l line) booked() bool { return l.transaction != "" }

// near reports whether the line's time is in the day, or close enough for the channel to have listed it there.
// No line is near a day that has not begun.
func (l line) near(day span) bool {
	return !day.ahead && !l.Time.Before(day.start.Add(-cutOffMargin)) && l.Time.Before(day.end.Add(cutOffMargin))
}

// A channel's clock and ours may put what happens this near to midnight on different days.
const cutOffMargin = 10 * time.Minute

// span is a day in a channel's zone.
type span struct {
	start, end time.Time
	ahead      bool // a bank may list an entry before its booking day
}

func (t Terms) span(date calendar.Date) span {
	start := date.Start(t.Zone)
	return span{start, date.AddDays(1).Start(t.Zone), t.isBank() && start.After(clock.Now())}
}

func ofDispute(lineType statement.Type) bool {
	return lineType == statement.Dispute || lineType == statement.DisputeWon
}
