package orders_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const aDay = 24 * time.Hour

func (s shop) toCaptureLater() wire.NewPayment {
	return wire.NewPayment{To: s.wallet, Amount: "10", Capture: wire.CaptureModeManual}
}

// authorized returns a payment of 10.00 that awaits its capture.
func (s shop) authorized() id.Order {
	return s.Sent(s.AcceptPayment(s.toCaptureLater()), provider.Authorized)
}

func (s shop) askToCapture(payment id.Order, request wire.PaymentCapture) error {
	_, err := s.Orders.Capture(s.T.Context(), actor, nil, sm.Payment, payment, request)
	return err
}

// captures is a channel that takes what it is told to.
func captures(_ context.Context, order provider.Instruction) (provider.Outcome, error) {
	return provider.Outcome{State: provider.Succeeded, Amount: order.Capture}, nil
}

func (s shop) callsAbout(order id.Order) []string {
	return ordertest.Column[string](s.Books, `SELECT operation FROM exchanges WHERE order_id = $1 ORDER BY id`, order)
}

func (s shop) awaitingCapture(awaits bool) []id.Order {
	page, err := s.Orders.List(s.T.Context(), actor, sm.Payment, listing.Filter{AwaitsCapture: &awaits})
	require.NoError(s.T, err)
	return slicex.Map(page.Data, func(o wire.Order) id.Order { return o.ID })
}

func TestAnAuthorizationRestsUntilItsWarningAndThenLapses(t *testing.T) {
	s := openShop(t)
	payment := s.AcceptPayment(s.toCaptureLater())
	s.Send(payment, ordertest.OffersPage)
	s.CallBack(payment, provider.Authorized)
	s.CallBack(payment, provider.Pending)
	s.CallBack(payment, provider.Authorized)

	shown := s.Get(payment)
	assert.Equal(t, sm.Paying, shown.Status)
	assert.Nil(t, shown.NextAction)
	assert.Equal(t, "0.00", shown.AmountCaptured)
	assert.Equal(t, 7*aDay, shown.CaptureBefore.Sub(*shown.AuthorizedAt))
	assert.Equal(t, []id.Order{payment}, s.awaitingCapture(true))
	assert.Equal(t, []bool{true}, ordertest.Column[bool](s.Books,
		`SELECT NOT own_run AND poll_at IS NULL AND wake_at IS NULL FROM orders`), "nothing waits on it")

	s.Elapse(6*aDay - time.Minute)
	assert.Empty(t, s.Due())
	s.Elapse(time.Minute)
	require.Equal(t, []id.Order{payment}, s.Due())
	s.Share(s.noCall, payment)
	s.Elapse(aDay - time.Minute)
	assert.Empty(t, s.Due())
	s.Elapse(time.Minute)
	assertProblem(t, s.askToCapture(payment, wire.PaymentCapture{}), problem.InvalidState, "")
	require.Equal(t, []id.Order{payment}, s.Due())

	assert.Equal(t, []string{"authorization_lapsed"}, ordertest.Fates(s.Share(says(provider.Closed), payment)))
	assert.Equal(t, []string{"send", "close"}, s.callsAbout(payment))
	assert.Equal(t, []string{
		"payment.created", "payment.paying", "payment.updated", "payment.authorized",
		"payment.authorization_expiring", "payment.canceled",
	}, s.Events(payment))
	assert.Empty(t, s.Transactions(payment))
	assert.Empty(t, s.awaitingCapture(true))
}

func TestAShortAuthorizationIsWarnedOfHalfWay(t *testing.T) {
	s := openShop(t)
	after := s.Send(s.AcceptPayment(s.toCaptureLater()), ordertest.Answers(provider.Outcome{
		State: provider.Authorized, Amount: usd(10_00), CaptureBefore: s.Now().Add(6 * time.Hour),
	}))
	assert.Equal(t, sm.AwaitCapture, after.Step)
	assert.Equal(t, 3*time.Hour, after.Wait.Round(time.Second))
}

func TestARunThatFindsAnAuthorizationAtRestLeavesItSo(t *testing.T) {
	s := openShop(t)
	payment := s.authorized()
	require.NoError(t, s.Orders.ResumeSoon(t.Context(), []id.Order{payment}))
	require.Equal(t, []id.Order{payment}, s.Due())
	s.Admit(payment)
	s.Elapse(time.Hour)
	assert.Empty(t, s.Due())
}

func TestSplitsFeesAndRefundsFollowAPartialCapture(t *testing.T) {
	s := openShop(t)
	seller := s.PricedSeller(wire.NewFeePlan{Percent: "10", Fixed: "1"})
	payment := s.Sent(s.AcceptPayment(wire.NewPayment{
		To: seller.Wallet, Amount: "100", Splits: []wire.NewSplit{{To: s.wallet, Amount: "20"}},
		Capture: wire.CaptureModeManual,
	}), provider.Authorized)
	require.NoError(t, s.askToCapture(payment, wire.PaymentCapture{Amount: "50"}))
	assert.Equal(t, []id.Order{payment}, s.awaitingCapture(false))
	assert.Empty(t, s.Transactions(payment))

	require.Equal(t, sm.Paid, s.Drive(payment, captures).Status)
	shown := s.Get(payment)
	assert.Equal(t, []string{"100.00", "50.00", "5.00"},
		[]string{shown.Amount, shown.AmountCaptured, shown.PlatformFee.Amount})
	assert.Equal(t, []string{"35.00", "10.00", "5.00"}, s.BalancesOf(seller.Wallet, s.wallet, seller.Revenue))

	s.Retry(payment)
	s.Drive(payment, func(ctx context.Context, order provider.Instruction) (provider.Outcome, error) {
		assert.Equal(t, usd(100_00), order.Amount, "its channel knows it by what was sent")
		return captures(ctx, order)
	})
	assert.Empty(t, s.OpenBreaks())

	_, err := s.Orders.AcceptRefund(t.Context(), actor, nil, wire.NewRefund{Payment: payment, Amount: "50.01"})
	assert.True(t, problem.Is(err, problem.RefundExceedsPayment), err)
	s.Refund(payment, "", provider.Succeeded)
	assert.Equal(t, sm.Refunded, s.Get(payment).Status)
	assert.Equal(t, []string{"0.00", "0.00", "0.00"}, s.BalancesOf(seller.Wallet, s.wallet, seller.Revenue))
}

func TestACaptureMaySplitAnewAmongThePaymentsPayees(t *testing.T) {
	s := openShop(t)
	courier, request := s.Wallet(), s.toCaptureLater()
	request.Splits, request.Escrow = []wire.NewSplit{{To: courier, Amount: "2"}}, new(true)
	payment := s.Sent(s.AcceptPayment(request), provider.Authorized)
	to := func(account id.Account, amount wire.Decimal) wire.PaymentCapture {
		return wire.PaymentCapture{Amount: "5", Splits: []wire.NewSplit{{To: account, Amount: amount}}}
	}
	assertProblem(t, s.askToCapture(payment, to(s.Wallet(), "2")), problem.InvalidRequest, "splits[0].to")
	assertProblem(t, s.askToCapture(payment, to(courier, "6")), problem.InvalidRequest, "splits")

	require.NoError(t, s.askToCapture(payment, to(courier, "2")))
	s.Drive(payment, captures)
	assert.Equal(t, "2.00", s.Standing(courier).Held)
	s.assertWallet("3.00", "3.00")
}

func TestWhatCannotBeCaptured(t *testing.T) {
	s := openShop(t)
	payment := s.authorized()
	assertProblem(t, s.askToCapture(payment, wire.PaymentCapture{Amount: "10.01"}),
		problem.CaptureExceedsAuthorization, "amount")
	assertProblem(t, s.askToCapture(payment, wire.PaymentCapture{Amount: "0"}), problem.InvalidRequest, "amount")
	assert.Error(t, s.askToCapture(payment, wire.PaymentCapture{Currency: "EUR"}))

	canceling := s.authorized()
	_, err := s.Orders.AskToCancel(t.Context(), actor, nil, sm.Payment, canceling, wire.Action{})
	require.NoError(t, err)
	voided, captured := s.authorized(), s.authorized()
	s.Cancel(voided)
	s.Drive(voided, says(provider.Closed))
	require.NoError(t, s.askToCapture(captured, wire.PaymentCapture{Amount: "1"}))
	s.Drive(captured, captures)
	for refused, why := range map[id.Order]string{
		s.payment(provider.Pending):         "manual",
		s.AcceptPayment(s.toCaptureLater()): "not authorized yet",
		canceling:                           "being canceled",
		voided:                              "is canceled",
		captured:                            "only once",
	} {
		err := s.askToCapture(refused, wire.PaymentCapture{})
		assertProblem(t, err, problem.InvalidState, "")
		assert.ErrorContains(t, err, why)
	}
	s.assertWallet("1.00", "0.00")

	for _, request := range []wire.NewPayment{{Capture: "later"}, {Capture: wire.CaptureModeManual, From: s.Wallet()}} {
		request.To, request.Amount, request.Currency = s.wallet, "1", "USD"
		_, err := s.Orders.AcceptPayment(t.Context(), actor, nil, request)
		assertProblem(t, err, problem.InvalidRequest, "capture")
	}
}

// minimumCharge is a channel that captures no less than 0.50.
type minimumCharge struct{ ordertest.Routes }

func (m minimumCharge) Route(tenant id.Tenant, order provider.Instruction) ([]string, error) {
	if order.Capture.Minor > 0 && order.Capture.Minor < 50 {
		return nil, problem.Invalid("amount", "is below the minimum")
	}
	return m.Routes.Route(tenant, order)
}

func TestAPartThatTheChannelCannotTakeLeavesTheAuthorizationWhole(t *testing.T) {
	s := openShop(t)
	s.Configure(minimumCharge{}, ordertest.OpenGate)
	payment := s.authorized()
	assertProblem(t, s.askToCapture(payment, wire.PaymentCapture{Amount: "0.49"}), problem.InvalidRequest, "amount")
	assert.NoError(t, s.askToCapture(payment, wire.PaymentCapture{Amount: "0.50"}))
}

func TestOfRacingCapturesAndCancelsOneKindWins(t *testing.T) {
	s := openShop(t)
	payment := s.authorized()
	const each = 4
	errs := race(2*each, func(n int) error {
		if n < each {
			return s.askToCapture(payment, wire.PaymentCapture{Amount: "4"})
		}
		_, err := s.Orders.AskToCancel(t.Context(), actor, nil, sm.Payment, payment, wire.Action{})
		return err
	})
	accepted := func(errs []error) int {
		return len(slices.DeleteFunc(slices.Clone(errs), func(err error) bool { return err != nil }))
	}
	assert.Contains(t, [][]int{{1, 0}, {0, each}}, []int{accepted(errs[:each]), accepted(errs[each:])})
}

func TestALostCaptureIsAskedAboutAndSentAgain(t *testing.T) {
	s := openShop(t)
	payment := s.authorized()
	require.NoError(t, s.askToCapture(payment, wire.PaymentCapture{Amount: "6"}))
	progress := s.Step(payment, s.Refresh(payment), lost)
	progress = s.Step(payment, progress, says(provider.Authorized))

	assert.Equal(t, sm.Paid, s.Step(payment, progress, captures).Status)
	assert.Equal(t, []string{"send", "capture", "query", "capture"}, s.callsAbout(payment))
	s.assertWallet("6.00", "0.00")
}

func TestNoLapseIsFinalWhileACaptureIsInDoubt(t *testing.T) {
	s := openShop(t)
	payment := s.authorized()
	s.Elapse(7*aDay - time.Second)
	require.NoError(t, s.askToCapture(payment, wire.PaymentCapture{}))
	progress := s.Step(payment, s.Refresh(payment), lost)
	progress = s.Step(payment, progress, says(provider.Closed))
	require.Equal(t, sm.Paying, progress.Status)

	assert.Equal(t, sm.Paid, s.Step(payment, progress, captures).Status)
	assert.Equal(t, []string{"send", "capture", "close", "close"}, s.callsAbout(payment))
}

func TestAPendingCaptureIsNeitherRepeatedNorClosed(t *testing.T) {
	s := openShop(t)
	payment := s.authorized()
	require.NoError(t, s.askToCapture(payment, wire.PaymentCapture{}))
	s.Step(payment, s.Refresh(payment), says(provider.Pending))
	s.CallBack(payment, provider.Authorized)
	s.Elapse(8 * aDay)
	progress := s.Step(payment, s.Refresh(payment), says(provider.Pending))
	assert.Nil(t, s.Get(payment).Attention)

	assert.Equal(t, sm.Paid, s.Step(payment, progress, captures).Status)
	assert.Equal(t, []string{"send", "capture", "query", "query"}, s.callsAbout(payment))
}

func TestADeclinedCaptureFailsThePaymentAndVoidsWhatIsLeft(t *testing.T) {
	s := openShop(t)
	s.Configure(ordertest.Routes{Fallbacks: []string{"spare"}}, ordertest.OpenGate)
	payment := s.authorized()
	require.NoError(t, s.askToCapture(payment, wire.PaymentCapture{}))
	assert.Equal(t, sm.ChannelDeclined, s.Step(payment, s.Refresh(payment), says(provider.Failed)).FailureCode)
	assert.Equal(t, sm.Failed, s.Drive(payment, says(provider.Closed)).Status)
	assert.Equal(t, []string{"send", "capture", "close"}, s.callsAbout(payment))
}

func TestACaptureWaitsForAPauseToEnd(t *testing.T) {
	s := openShop(t)
	payment := s.authorized()
	pause := func(channels string) {
		_, err := s.DB.Exec(t.Context(), `INSERT INTO switches (tenant, positions) VALUES ($1, $2)
			ON CONFLICT (tenant) DO UPDATE SET positions = $2`, actor.Tenant, `{"paused_channels": [`+channels+`]}`)
		require.NoError(t, err)
	}
	pause(`"` + ordertest.Channel + `"`)
	require.NoError(t, s.askToCapture(payment, wire.PaymentCapture{}))
	s.Share(s.noCall, payment)
	s.Exchange(payment, provider.Capture, s.noCall)
	pause(``)
	assert.Equal(t, sm.Paid, s.Drive(payment, captures).Status)
}

func TestWhatIsDoneAtTheChannelsDashboardIsFollowed(t *testing.T) {
	s := openShop(t)
	capturedThere := func(payment id.Order, cents int64) {
		callback := s.Callback(payment, provider.Succeeded)
		callback.Outcome.Amount = usd(cents)
		s.Store(callback)
		assert.Equal(t, sm.Paid, s.Refresh(payment).Status)
	}
	capturedThere(s.authorized(), 3_00)
	assert.Empty(t, s.OpenBreaks())

	overtaken := s.authorized()
	require.NoError(t, s.askToCapture(overtaken, wire.PaymentCapture{Amount: "6"}))
	capturedThere(overtaken, 10_00)
	assert.Len(t, s.OpenBreaks(), 1)
	s.assertWallet("13.00", "0.00")

	voided := s.authorized()
	s.CallBack(voided, provider.Closed)
	assert.Equal(t, sm.AuthorizationVoided, s.Drive(voided, says(provider.Closed)).FailureCode)
}

func TestAnAutomaticPaymentIsCapturedAsSoonAsItIsAuthorized(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Authorized)
	// The channel sends the buyer back to choose another card.
	assert.Equal(t, sm.AwaitBuyer, s.Step(payment, s.Refresh(payment), ordertest.OffersPage).Step)
	s.CallBack(payment, provider.Authorized)

	assert.Equal(t, []string{"paid"}, ordertest.Fates(s.Share(captures, payment)))
	assert.Equal(t, []string{"send", "capture", "capture"}, s.callsAbout(payment))
	assert.NotContains(t, s.Events(payment), "payment.authorized")
	assert.Nil(t, s.Get(payment).AuthorizedAt)
	s.assertWallet("10.00", "0.00")
}

func TestAnAuthorizationThatNobodyWantsIsVoided(t *testing.T) {
	s := openShop(t)
	short := s.AcceptPayment(s.toCaptureLater())
	s.Send(short, ordertest.Answers(provider.Outcome{State: provider.Authorized, Amount: usd(9_00)}))
	assert.Equal(t, sm.AmountMismatch, s.Drive(short, says(provider.Closed)).FailureCode)
	assert.Equal(t, []string{"send", "close"}, s.callsAbout(short))

	late := s.canceledPayment()
	s.CallBack(late, provider.Authorized)
	assert.Equal(t, sm.Canceled, s.Drive(late, says(provider.Closed)).Status)
	assert.Equal(t, []string{"send", "close", "close"}, s.callsAbout(late))

	s.Configure(ordertest.Routes{Fallbacks: []string{"spare"}}, ordertest.OpenGate)
	moved := s.Sent(s.AcceptPayment(s.toCaptureLater()), provider.Failed)
	s.Exchange(moved, provider.Send, says(provider.Authorized))
	callback := s.Callback(moved, provider.Authorized)
	callback.Outcome.ChannelRef = "first-hold"
	s.Store(callback)
	after := s.Step(moved, s.Refresh(moved),
		func(_ context.Context, order provider.Instruction) (provider.Outcome, error) {
			assert.Equal(t, []string{ordertest.Channel, "first-hold"}, []string{order.Channel, order.ChannelRef})
			return provider.Outcome{State: provider.Closed}, nil
		})
	assert.Equal(t, []string{"send", "send", "close"}, s.callsAbout(moved))
	assert.Equal(t, sm.AwaitCapture, after.Step)
}
