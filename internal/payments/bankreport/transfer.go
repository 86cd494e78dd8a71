// Package bankreport owns what a bank's reports say of our payment files: finding each notice's refund or payout,
// applying it, and knowing which credits the bank still owes.
package bankreport

import (
	"context"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
	sm "github.com/payloom/payloom/statemachine"
)

// transfer is an order's place in one payment file.
type transfer struct {
	order id.Order
	file  id.Remittance
	trace int64 // the end of its NACHA trace number, modulo payfile.TracePeriod; -1 if it has none
	// inOtherFile means that the bank may pay the order by another file: the one that has replaced this, or a voided
	// one that it took.
	inOtherFile bool
	// mayBeReplaced means that the order is open, and that this file is voided or a restore may have forgotten that.
	mayBeReplaced bool

	amount  money.Money
	account string // the payee's; empty once it is erased
}

// The expressions of the indexes by which a NACHA return finds its transfer.
var (
	traceOfRow          = `sequence % ` + strconv.Itoa(payfile.TracePeriod)
	identificationOfRow = `right(order_id, 15)`
)

// selectTransfers has the transfers of channel $1 that meet a condition, newest first.
func selectTransfers(condition string) string {
	return `
		SELECT order_id, remittance_id, coalesce(` + traceOfRow + `, -1),
			voided AND EXISTS (SELECT FROM remitted_payouts WHERE order_id = t.order_id) OR EXISTS (
				SELECT FROM voided_payouts JOIN remittance_files USING (remittance_id)
				WHERE order_id = t.order_id AND remittance_id <> t.remittance_id AND accepted_at IS NOT NULL),
			voided AND accepted_at IS NULL OR EXISTS (
				SELECT FROM restores WHERE began_at > r.created_at AND began_at < coalesce(accepted_at, 'infinity'))
		FROM (
			SELECT order_id, remittance_id, sequence, false AS voided FROM remitted_payouts WHERE ` + condition + `
			UNION ALL
			SELECT order_id, remittance_id, sequence, true FROM voided_payouts WHERE ` + condition + `
		) t JOIN remittances r ON r.id = t.remittance_id LEFT JOIN remittance_files USING (remittance_id)
		WHERE r.channel = $1 ORDER BY remittance_id DESC, order_id`
}

func scanTransfer(row pgx.CollectableRow) (t transfer, err error) {
	return t, row.Scan(&t.order, &t.file, &t.trace, &t.inOtherFile, &t.mayBeReplaced)
}

// traceOf returns what a transfer's row has of a trace number, or -2, which none has.
func traceOf(n statement.Notice) int64 {
	const bankDigits = 8
	end, err := strconv.ParseUint(n.Trace[min(bankDigits, len(n.Trace)):], 10, 32)
	if err != nil {
		return -2
	}
	return int64(end) % payfile.TracePeriod
}

// ordersNamed returns the orders that notices on single transfers may be about.
func (a Application) ordersNamed(ctx context.Context, tx pgx.Tx, notices []statement.Notice) ([]id.Order, error) {
	found, err := postgres.All(ctx, tx, scanTransfer,
		selectTransfers(`order_id = ANY($2) OR sequence IS NOT NULL AND `+traceOfRow+` = ANY($3)
			OR `+identificationOfRow+` = ANY($4)`),
		pgx.QueryExecModeDescribeExec, a.Channel, slicex.Map(notices, statement.Notice.Order),
		slicex.Map(notices, traceOf),
		slicex.Map(notices, func(n statement.Notice) string { return strings.ToLower(n.Identification) }))
	return slicex.Map(found, func(t transfer) id.Order { return t.order }), err
}

// lockTransfers locks orders, and only then reads which files have them: gathering locks them too.
func (a Application) lockTransfers(ctx context.Context, tx pgx.Tx, named []id.Order) ([]transfer, error) {
	locked, err := orders.Lock(ctx, tx, named)
	if err != nil {
		return nil, err
	}
	found, err := postgres.All(ctx, tx, scanTransfer, selectTransfers(`order_id = ANY($2)`), a.Channel, named)
	if err != nil {
		return nil, err
	}
	for n, t := range found {
		order := locked[t.order]
		payee, err := a.Orders.Payee(order.ID, order.Destination)
		if err != nil {
			return nil, err
		}
		found[n].amount, found[n].account = order.ChannelAmount(), payee["iban"]+payee["number"]
		found[n].mayBeReplaced = t.mayBeReplaced && order.Status == sm.Paying
	}
	return found, nil
}

// file is a payment file that a report names.
type file struct {
	ID       id.Remittance
	Count    int
	Total    int64
	Currency money.Currency
	Voided   bool // and not known to have been taken all the same
}

// remittanceNamed returns the ID that a message's or batch's ID stands for, or none if it is not one of ours.
func remittanceNamed(messageID string) id.Remittance {
	const prefix = "rmt"
	rest, ours := strings.CutPrefix(strings.ToLower(messageID), prefix)
	if named := id.Remittance(prefix + "_" + rest); ours && named.Valid() {
		return named
	}
	return ""
}

// findFile returns a file of the channel, or the zero file.
func (a Application) findFile(ctx context.Context, tx pgx.Tx, named id.Remittance) (file, error) {
	return postgres.One(ctx, tx, pgx.RowToStructByPos[file], nil, `
		SELECT id, payouts, total::bigint, currency,
			EXISTS (SELECT FROM remittance_files WHERE remittance_id = r.id AND voided_at IS NOT NULL
				AND accepted_at IS NULL)
		FROM remittances r WHERE id = $1 AND channel = $2`, named, a.Channel)
}
