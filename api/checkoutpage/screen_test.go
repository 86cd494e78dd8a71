package checkoutpage

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/cashier"
	"github.com/payloom/payloom/internal/payments/checkouts"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// A bank is not offered on the last day, so no button leads back to the transfer then.
func TestABuyerWhoComesBackFindsTheTransferThatIsUnderWay(t *testing.T) {
	t.Parallel()
	now := time.Now()
	transfer := &orders.Order{}
	transfer.Status, transfer.Payment = sm.Paying, &sm.PaymentDetails{ExpiresAt: now.Add(time.Hour)}
	visit := cashier.Visit{
		Checkout: &checkouts.Checkout{
			Status: wire.CheckoutStatusOpen, URL: "https://pay.test/checkout/link", ExpiresAt: now.Add(time.Hour),
			Amount: money.Currency("EUR").Of(24_00), Attempts: []checkouts.Attempt{{Brand: provider.BankTransfer}},
		},
		Now: now, Payments: []*orders.Order{transfer},
	}
	shown := func() string {
		w := httptest.NewRecorder()
		require.NoError(t, render(w, request("/"), http.StatusOK, screenOf(visit, 0)).Fault)
		return w.Body.String()
	}
	const link = `href="/checkout/link/1"`
	assert.Contains(t, shown(), link)
	transfer.CancelRequested = true
	assert.NotContains(t, shown(), link)
}
