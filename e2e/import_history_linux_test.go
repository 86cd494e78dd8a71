package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
)

// moveHistoryIn follows [environment.moveIn]. It imports a payee, a method and a payment, and then uses the last two.
func (l local) moveHistoryIn(t *testing.T) {
	t.Helper()
	for kind, content := range map[string]string{
		"payees":  "account,channel,destination.account\nold-1,sandbox,12345678\n",
		"methods": "owner,channel,token\nold-buyer,sandbox,old-token\n",
		"payments": "channel,channel_ref,order_no,amount,currency,paid_at,to,refunded,reference\n" +
			"sandbox,old-ref,old-number,10.00,USD,2020-03-14,old-1,4.00,old-order\n",
	} {
		path := filepath.Join(t.TempDir(), "old.csv")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		assert.Contains(t, l.env.run(t, "import", kind, path), "1 new")
	}
	past := listed[wire.Order](l.api.get("/v1/payments?reference=old-order"))[0]
	assert.True(t, past.Imported)
	refund := l.api.refund(wire.NewRefund{Payment: past.ID, ChannelOptions: wire.Pairs{"scenario": "succeed"}})
	assert.Equal(t, "6.00", l.api.await(refund, "paid").Amount)

	method := listed[wire.PaymentMethod](l.api.get("/v1/payment-methods?owner=old-buyer"))[0]
	charge := l.api.pay(wire.NewPayment{Amount: "1.00", Currency: "USD", To: past.To, PaymentMethod: method.ID})
	l.api.await(charge, "paid")
	l.api.expectBalance(past.To, "7.50")
}
