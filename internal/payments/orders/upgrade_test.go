package orders_test

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const needsNewerBuild = "needs a newer Payloom"

// olderBuild returns a service whose sessions look to the schema like those of the previous release.
func (s shop) olderBuild(t *testing.T) *orders.Service {
	t.Helper()
	config := s.DB.Config()
	connect := config.AfterConnect
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		if err := connect(ctx, conn); err != nil {
			return err
		}
		_, err := conn.Exec(ctx, `RESET payloom.knows_shop_payments`)
		return err
	}
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return orders.NewService(&postgres.DB{Pool: pool}, ordertest.Routes{}, ordertest.OpenGate, timing, wire.Links{},
		s.Keyring).WithClock(s.Now)
}

func TestAnOlderBuildCommitsNothingForAnOrderThatItWouldMisread(t *testing.T) {
	s := openTill(t)
	older, ctx := s.olderBuild(t), t.Context()
	paymentWith := func(column string) id.Order {
		payment := s.newPayment()
		pgtest.Exec(t, s.DB, `UPDATE orders SET `+column+` WHERE id = $1`, payment)
		t.Cleanup(func() {
			_, err := s.DB.Exec(context.WithoutCancel(ctx),
				`UPDATE orders SET payment_method_id = NULL WHERE id = $1`, payment)
			require.NoError(t, err)
		})
		return payment
	}
	mixed := s.paid()
	s.Move(s.Reserve("5"), s.credit, "5")
	for name, order := range map[string]id.Order{
		"sources":               s.AcceptPayment(s.sale("50")),
		"a manual capture":      s.AcceptPayment(s.toCaptureLater()),
		"a method to save":      paymentWith(`save_method = true`),
		"a saved method":        paymentWith(`payment_method_id = 'pmt_1'`),
		"a refund of sources":   s.AcceptRefund(wire.NewRefund{Payment: mixed, Amount: "5"}),
		"a payment from credit": s.AcceptPayment(wire.NewPayment{From: s.credit, To: s.wallet, Amount: "1"}),
	} {
		_, err := older.TakeStep(ctx, order, sm.Screen)
		assert.ErrorContains(t, err, needsNewerBuild, name)
		assert.Equal(t, sm.Created, s.Get(order).Status, name)
	}

	admitted := s.AcceptPayment(s.sale("50"))
	s.Admit(admitted)
	_, err := older.CallChannel(ctx, admitted, sm.SendToChannel, s.noCall)
	assert.ErrorContains(t, err, needsNewerBuild, "a send")
	_, err = older.CallChannel(ctx, s.authorized(), sm.QueryChannel, s.noCall)
	assert.ErrorContains(t, err, needsNewerBuild, "a query")
	_, err = older.AcceptRefund(ctx, actor, nil, wire.NewRefund{Payment: mixed, Amount: "5"})
	assert.ErrorContains(t, err, needsNewerBuild, "a new refund")

	// It would take a buyer's approval for a success.
	approved := s.canceledPayment()
	s.Store(s.Callback(approved, provider.Authorized))
	_, err = older.Refresh(ctx, approved)
	assert.ErrorContains(t, err, needsNewerBuild, "an approval")
}

func TestAnOlderBuildGoesOnWithPlainOrders(t *testing.T) {
	s := openTill(t)
	s.AcceptPayment(s.sale("50"))
	s.Orders = s.olderBuild(t)
	s.Elapse(aDay)
	assert.Len(t, s.Due(), 1, "its sweeper is not stopped by an order that it cannot work on")
	assert.Equal(t, sm.Paid, s.Get(s.refund(provider.Succeeded)).Status)
}

func TestTheFirstShopPaymentRulesOutBuildsThatKnowNone(t *testing.T) {
	s := openShop(t)
	floor := func() int64 { return ordertest.Column[int64](s.Books, `SELECT version FROM schema_floor`)[0] }
	pgtest.Exec(t, s.DB, `UPDATE schema_floor SET version = 1`)
	s.refund(provider.Succeeded)
	assert.EqualValues(t, 1, floor())
	s.AcceptPayment(s.toCaptureLater())
	assert.EqualValues(t, 54, floor())
}
