package ordertest

import (
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/payments/orders"
)

// Past returns a payment of 100.00 from a month before noon, of which 30.00 has been refunded.
func Past(to id.Account) orders.PastPayment {
	return orders.PastPayment{
		Channel: Channel, ChannelRef: "pi_old", OrderNo: "shop-1001", Amount: USD(100_00), Refunded: 30_00,
		PaidAt: Noon.Add(-30 * 24 * time.Hour), To: to,
	}
}

// TryImport imports payments in one transaction.
func (b *Books) TryImport(past ...orders.PastPayment) (verdicts []orders.PastVerdict) {
	b.T.Helper()
	require.NoError(b.T, b.DB.InTx(b.T.Context(), func(tx pgx.Tx) (err error) {
		verdicts, err = b.Orders.ImportPast(b.T.Context(), tx, Actor, past)
		return err
	}))
	return verdicts
}

// Import imports a payment that must be sound.
func (b *Books) Import(past orders.PastPayment) id.Order {
	b.T.Helper()
	verdict := b.TryImport(past)[0]
	require.Nil(b.T, verdict.Refusal)
	return verdict.Payment
}
