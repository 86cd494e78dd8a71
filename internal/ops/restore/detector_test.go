package restore

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/reconcile"
	sm "github.com/payloom/payloom/statemachine"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

type marksInMemory struct {
	mark *int64
	err  error
}

func (m *marksInMemory) Read(context.Context, string) (*int64, error) { return m.mark, m.err }

func (m *marksInMemory) Write(_ context.Context, _ string, mark int64) error {
	m.mark = &mark
	return m.err
}

// site is a test's books, which a worker has checked once.
type site struct {
	*ordertest.Books
	outside  *marksInMemory
	detector *Detector
	restore  *Service
}

func openSite(t *testing.T) site {
	t.Helper()
	t.Parallel()
	s := site{Books: ordertest.Open(t), outside: &marksInMemory{}}
	s.detector = NewDetector(s.DB, s.outside, zap.NewNop())
	s.restore = &Service{DB: s.DB, Orders: s.Orders, Query: ordertest.Says(provider.Absent)}
	require.NoError(t, s.detector.Start(t.Context()))
	require.False(t, s.check())
	return s
}

func (s site) check() bool {
	restoring, err := s.detector.Check(s.T.Context())
	require.NoError(s.T, err)
	return restoring
}

// become makes the identity what it would be after something had happened to the server.
func (s site) become(changes string) {
	_, err := s.DB.Exec(s.T.Context(), `UPDATE database_identity SET written_by = pg_current_xact_id(), `+changes)
	require.NoError(s.T, err)
}

const (
	restarted = `server_started_at = server_started_at - interval '1 hour'`
	rewound   = restarted + `, mark = mark - 1`
	recovered = restarted + `, timeline = 'another'`
	promoted  = recovered + `, synchronous = true`
)

func (s site) beginRestore() {
	s.become(rewound)
	require.True(s.T, s.check())
}

func (s site) resume() {
	gap, err := s.restore.Gap(s.T.Context())
	require.NoError(s.T, err)
	require.NoError(s.T, s.restore.Resume(s.T.Context(), gap, "checked"))
}

func (s site) held() (ids []id.Order) {
	held, err := s.restore.HeldOrders(s.T.Context())
	require.NoError(s.T, err)
	for _, order := range held {
		ids = append(ids, order.ID)
	}
	return ids
}

func (s site) payout() id.Order {
	return s.AcceptPayout(wire.NewPayout{From: s.Funded("10"), Amount: "10"})
}

func TestWhatCountsAsARestore(t *testing.T) {
	for name, c := range map[string]struct {
		changes      string
		temporalLost bool
		restored     bool
	}{
		"a restart":                        {changes: restarted},
		"a restart, and Temporal lost":     {changes: restarted, temporalLost: true},
		"a failover that lost nothing":     {changes: promoted},
		"a failover, and Temporal lost":    {changes: promoted, temporalLost: true, restored: true},
		"a failover that lost a mark":      {changes: promoted + `, mark = mark - 1`, restored: true},
		"an asynchronous failover":         {changes: recovered, restored: true},
		"older files":                      {changes: rewound, restored: true},
		"a snapshot of the running server": {changes: `mark = mark - 1`, restored: true},
		"a copy of the database":           {changes: `database_oid = 1`, restored: true},
		"a copy, and Temporal lost":        {changes: `database_oid = 1`, temporalLost: true, restored: true},
		"Temporal alone restored":          {changes: `mark = mark + 5`},
	} {
		t.Run(name, func(t *testing.T) {
			s := openSite(t)
			s.become(c.changes)
			if c.temporalLost {
				s.outside.mark = nil
			}
			assert.Equal(t, c.restored, s.check())
			assert.Equal(t, c.restored, s.detector.BeforeOutflow(t.Context()) != nil)
		})
	}
}

func TestADumpIsNoticedOnceAndWithoutTemporal(t *testing.T) {
	s := openSite(t)
	pgtest.Exec(t, s.DB, `WITH dumped AS (DELETE FROM database_identity RETURNING *)
		INSERT INTO database_identity SELECT * FROM dumped`)
	s.outside.mark = new(int64(9))
	require.NoError(t, s.detector.Start(t.Context()))
	_, err := s.restore.Gap(t.Context())
	require.NoError(t, err)

	assert.True(t, s.check())
	assert.Equal(t, 1, pgtest.Value[int](t, s.DB, `SELECT count(*) FROM audit_log WHERE action = 'restore.begun'`))
	s.resume()
	assert.False(t, s.check())
}

func TestNoMoneyLeavesWithoutAMark(t *testing.T) {
	s := openSite(t)
	s.outside.err = errors.New("Temporal is away")
	assert.True(t, problem.Is(s.detector.BeforeOutflow(t.Context()), problem.Unavailable))
}

func TestOrdersWaitFromARestartUntilTheCheck(t *testing.T) {
	s := openSite(t)
	s.become(restarted)
	payout := s.payout()
	_, err := s.Orders.TakeStep(t.Context(), payout, sm.Screen)
	require.ErrorContains(t, err, "yet to check")
	assert.Nil(t, problem.From(err), "the step is tried again")

	require.NoError(t, s.detector.Watch(t.Context()))
	assert.Empty(t, s.held())
	assert.Equal(t, sm.Paid, s.Drive(payout, ordertest.Says(provider.Succeeded)).Status)
}

func TestAPayoutAskedForBeforeTheRestoreWasNoticedIsHeldPastItsEnd(t *testing.T) {
	s := openSite(t)
	s.become(rewound)
	payout := s.payout()
	require.True(t, s.check())
	_, err := s.restore.QueryOrders(t.Context())
	require.NoError(t, err)
	s.resume()
	require.False(t, s.check())

	assert.Equal(t, []id.Order{payout}, s.held())
	s.Admit(payout)
	assert.Equal(t, sm.Paying, s.Exchange(payout, provider.Send, ordertest.Says(provider.Succeeded)).Status)
	require.ErrorContains(t, s.restore.Release(t.Context(), []id.Order{payout, s.payout()}, "new"), "is not held")
	require.NoError(t, s.restore.Release(t.Context(), []id.Order{payout}, "new"))
	assert.Equal(t, sm.Paid, s.Exchange(payout, provider.Send, ordertest.Says(provider.Succeeded)).Status)
}

func TestABankPayoutFromTheBackupWaitsForTheStatementOrAPerson(t *testing.T) {
	s := openSite(t)
	s.restore.Channels = map[string]reconcile.Terms{
		ordertest.Channel: {Layout: statement.Layout{Bank: &statement.Bank{}}},
	}
	paid, unpaid := s.payout(), s.payout()
	s.Admit(paid)
	s.Admit(unpaid)
	s.beginRestore()
	_, err := s.restore.QueryOrders(t.Context())
	require.NoError(t, err)
	s.resume()
	assert.Equal(t, sm.Paying, s.Cancel(paid).Status)
	assert.Equal(t, sm.Paying, s.Cancel(unpaid).Status)
	assert.Equal(t, []id.Order{paid, unpaid}, s.held())

	line := orders.BankLine{Tenant: pgtest.Tenant, Channel: ordertest.Channel, Order: paid, Amount: ordertest.USD(1000)}
	require.NoError(t, s.Orders.ConfirmByBank(t.Context(), id.New[id.Reconciliation](), line))
	require.NoError(t, s.restore.Release(t.Context(), []id.Order{unpaid}, "the bank has no such file"))
	assert.Equal(t, sm.Paid, s.Refresh(paid).Status)
	assert.Equal(t, sm.Canceled, s.Refresh(unpaid).Status)
	assert.Empty(t, s.held())
}

func TestNoEscrowIsReleasedDuringARestore(t *testing.T) {
	s := openSite(t)
	seller := s.Wallet()
	payment := s.AcceptPayment(wire.NewPayment{To: seller, Amount: "10", ReleaseAt: new(s.Now().Add(time.Minute))})
	s.Sent(payment, provider.Succeeded)
	s.beginRestore()
	s.Elapse(time.Hour)

	_, err := s.Orders.Release(t.Context(), ordertest.Actor, nil, payment, wire.EscrowRelease{})
	assert.True(t, problem.Is(err, problem.Unavailable), err)
	_, err = s.Orders.TakeStep(t.Context(), payment, sm.ReleaseEscrow)
	require.NoError(t, err)
	assert.Equal(t, "10.00", s.Standing(seller).Held)

	s.resume()
	_, err = s.Orders.TakeStep(t.Context(), payment, sm.ReleaseEscrow)
	require.NoError(t, err)
	assert.Equal(t, "0.00", s.Standing(seller).Held)
}

func TestAHoldOutlivesItsExpiryDuringARestore(t *testing.T) {
	s := openSite(t)
	request := wire.NewHold{From: s.Funded("10"), To: s.Wallet(), Amount: "10", Currency: "USD"}
	hold, err := s.Ledger.PlaceHold(t.Context(), ordertest.Actor, nil, request)
	require.NoError(t, err)
	pgtest.Exec(t, s.DB, `UPDATE holds SET expires_at = created_at`)
	s.beginRestore()

	expired, err := ledger.ExpireHolds(t.Context(), s.DB, 10)
	require.NoError(t, err)
	assert.Zero(t, expired)
	_, err = s.Ledger.CaptureHold(t.Context(), ordertest.Actor, nil, hold.ID, wire.Capture{})
	require.NoError(t, err)
	assert.Equal(t, "10.00", s.Balance(request.To))
}

func TestARefundThatWasProposedBeforeARestoreIsNotMade(t *testing.T) {
	s := openSite(t)
	request := wire.NewRefund{Payment: s.Payment(s.Wallet(), "10", provider.Succeeded), Amount: "3"}
	proposedAt := time.Now()
	s.beginRestore()
	s.resume()

	_, err := s.Orders.AcceptProposedRefund(t.Context(), s.Approved(), nil, request, proposedAt)
	require.ErrorContains(t, err, "before a restore")
	_, err = s.Orders.AcceptProposedRefund(t.Context(), s.Approved(), nil, request, time.Now())
	assert.NoError(t, err)
}
