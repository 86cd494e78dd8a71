package ledger

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
)

// OrderStep is one of the transactions that an order can make, each at most once.
type OrderStep struct {
	Order id.Order
	Type  wire.TransactionType
}

// TransactionOf returns the transaction that an order's step made.
func TransactionOf(ctx context.Context, tx pgx.Tx, step OrderStep) (transaction id.Transaction, err error) {
	err = tx.QueryRow(ctx, `SELECT id FROM transactions WHERE order_id = $1 AND type = $2`, step.Order,
		step.Type).Scan(&transaction)
	return transaction, err
}

// StepInCurrency is a step's entries in one currency. A payment's disputes may be in several.
type StepInCurrency struct {
	OrderStep
	Currency money.Currency
}

// ChannelDebits returns, for each transaction of the orders, what it debited to the channel's
// receivable and payable accounts less what it credited: the money that a statement line must show.
func ChannelDebits(ctx context.Context, tx pgx.Tx, orders []id.Order) (map[StepInCurrency]int64, error) {
	rows, _ := tx.Query(ctx, `
		SELECT t.order_id, t.type, e.currency, sum(e.amount)::bigint
		FROM transactions t
		JOIN entries e ON e.transaction_id = t.id AND e.created_at = t.created_at
		JOIN accounts a ON a.id = e.account_id AND a.role IN ('receivable', 'payable')
		WHERE t.order_id = ANY($1) GROUP BY 1, 2, 3`, orders)
	debits := make(map[StepInCurrency]int64, len(orders))
	var step StepInCurrency
	var sum int64
	_, err := pgx.ForEachRow(rows, []any{&step.Order, &step.Type, &step.Currency, &sum}, func() error {
		debits[step] = sum
		return nil
	})
	return debits, err
}
