package activities

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/sandbox"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/payments/methods"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func newEnvironment() *testsuite.TestActivityEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	return suite.NewTestActivityEnvironment()
}

func TestOnlyErrorsThatMayPassAreRetried(t *testing.T) {
	t.Parallel()
	for cause, final := range map[error]string{
		fmt.Errorf("load: %w", problem.New(problem.NotFound, "no such order")): "not_found",
		fmt.Errorf("read: %w", &statement.Error{}):                             "bad_statement",
		errors.New("the connection was lost"):                                  "",
	} {
		env := newEnvironment()
		step := func(ctx context.Context) error { return toTemporal(ctx, cause) }
		env.RegisterActivity(step)

		_, err := env.ExecuteActivity(step)

		failure, failed := errors.AsType[*temporal.ApplicationError](err)
		require.True(t, failed, "%v", err)
		assert.Equal(t, final != "", failure.NonRetryable(), "%v", cause)
		assert.Equal(t, final, failure.Type())
		assert.Equal(t, cause.Error(), failure.Message())
	}
}

// desk has the steps of orders on real books, and a channel that answers every call with a 500.
type desk struct {
	*ordertest.Books
	steps *Orders
	calls *atomic.Int64
}

func openDesk(t *testing.T, beforeOutflow error) desk {
	d := desk{Books: ordertest.Open(t), calls: &atomic.Int64{}}
	d.SetClock(time.Now())
	channel := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		d.calls.Add(1)
		w.WriteHeader(http.StatusInternalServerError)
	}))
	t.Cleanup(channel.Close)
	settings, err := config.SettingsOf(map[string]string{"url": channel.URL, "secret": "the-sandbox-secret"})
	require.NoError(t, err)
	registry, err := channels.NewRegistry(
		[]config.Channel{{Name: ordertest.Channel, Type: "sandbox", Tenant: pgtest.Tenant, Settings: settings}},
		map[string]channels.Adapter{"sandbox": sandbox.New}, channel.URL)
	require.NoError(t, err)
	d.steps = &Orders{
		Service: d.Orders, Channels: registry, BeforeOutflow: func(context.Context) error { return beforeOutflow },
	}
	return d
}

func (d desk) take(step string, order id.Order) (progress orders.Progress) {
	d.T.Helper()
	env := newEnvironment()
	env.RegisterActivity(d.steps)
	result, err := env.ExecuteActivity(step, order)
	require.NoError(d.T, err)
	require.NoError(d.T, result.Get(&progress))
	return progress
}

func TestARepeatedStepMovesMoneyOnce(t *testing.T) {
	t.Parallel()
	d := openDesk(t, nil)
	request := wire.NewTransfer{From: d.Funded("10.00"), To: d.Wallet(), Amount: "4.00"}
	transfer := d.AcceptTransfer(request)

	for range 2 {
		d.take("ScreenAndReserve", transfer)

		assert.Equal(t, sm.Settled, d.take("PostToLedger", transfer).Status)
		assert.Equal(t, "4.00", d.Balance(request.To))
	}
}

func TestAnUnknownOutcomeIsAResultAndKeepsTheFundsHeld(t *testing.T) {
	t.Parallel()
	d := openDesk(t, nil)
	seller := d.Funded("10.00")
	payout := d.AcceptPayout(wire.NewPayout{From: seller, Amount: "4.00"})
	d.Admit(payout)

	progress := d.take("SendToChannel", payout)

	assert.EqualValues(t, 1, d.calls.Load())
	assert.Equal(t, sm.Paying, progress.Status)
	assert.Equal(t, sm.QueryChannel, progress.Step)
	assert.Equal(t, "4.00", d.Standing(seller).Held)
}

func TestTheCheckBeforeOutflowsStopsAllButPaymentsWhoseBuyerIsThere(t *testing.T) {
	t.Parallel()
	d := openDesk(t, errors.New("a restore is in progress"))
	seller := d.Wallet()
	paid := d.Payment(seller, "10.00", provider.Succeeded)

	var method id.PaymentMethod
	require.NoError(t, d.DB.InTx(t.Context(), func(tx pgx.Tx) (err error) {
		method, err = methods.Keep(t.Context(), tx, d.Keyring, d.Now(), methods.FromPayment{
			Tenant: pgtest.Tenant, Owner: "ada", Channel: ordertest.Channel, Saved: provider.SavedMethod{Token: "tok"},
		})
		return err
	}))

	for _, outflow := range []id.Order{
		d.AcceptPayment(wire.NewPayment{To: seller, Amount: "1.00", PaymentMethod: method}),
		d.AcceptRefund(wire.NewRefund{Payment: paid, Amount: "1.00"}),
		d.AcceptPayout(wire.NewPayout{From: seller, Amount: "1.00"}),
	} {
		d.Admit(outflow)
		assert.Equal(t, sm.SendToChannel, d.take("SendToChannel", outflow).Step, "it is still to be sent")
	}
	assert.Zero(t, d.calls.Load())

	payment := d.AcceptPayment(wire.NewPayment{To: seller, Amount: "1.00"})
	d.Admit(payment)
	d.take("SendToChannel", payment)
	assert.EqualValues(t, 1, d.calls.Load())
}

func TestHeartbeatsLastAsLongAsTheirStep(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		beats := 0
		stop := beatUntilStopped(t.Context(), func() { beats++ })
		<-time.After(3500 * time.Millisecond)
		stop()
		<-time.After(time.Minute)

		assert.Equal(t, 3, beats)
	})
}
