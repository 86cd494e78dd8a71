package topups_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
)

// resumeRestore notes one that an operator has resumed at once, and returns its day.
func (s *service) resumeRestore() calendar.Date {
	pgtest.Exec(s.t, s.DB, `INSERT INTO restores (backup_at, began_at, resumed_at) VALUES ($1, $1, $1)`, s.Now())
	return calendar.DateOf(s.Now(), time.UTC)
}

func TestAfterARestoreNothingIsChargedUntilTheChannelsStatementsAreExplained(t *testing.T) {
	s := open(t)
	s.spend("25")
	day := s.resumeRestore()
	reconcile := func(date calendar.Date) {
		pgtest.Exec(t, s.DB, `INSERT INTO reconciliations (id, tenant, channel, date, status, description, created_at)
			VALUES ($1, $2, $3, $4, 'completed', '', $5)`,
			id.New[id.Reconciliation](), pgtest.Tenant, ordertest.Channel, date, s.Now())
	}
	require.Empty(t, s.sweep())
	reconcile(day.AddDays(1))
	require.Empty(t, s.sweep(), "a later day tells nothing of the gap")

	reconcile(day)
	require.NoError(t, s.DB.InTx(t.Context(), func(tx pgx.Tx) error {
		return breaks.Raise(t.Context(), tx, breaks.Break{
			Tenant: pgtest.Tenant, Channel: ordertest.Channel, Kind: wire.BreakKindMissingInPlatform,
			Subject: "line/payment/1", Date: day, Actual: breaks.Amount(ordertest.USD(20_00)),
		})
	}))
	require.Empty(t, s.sweep(), "that line may be the forgotten top-up")
	assert.Equal(t, []string{"retry_pending"}, s.skips())

	require.NoError(t, s.DB.InTx(t.Context(), func(tx pgx.Tx) error {
		return breaks.Resolve(t.Context(), tx, ordertest.Channel, []breaks.Subject{"line/payment/1"},
			wire.BreakKindMissingInPlatform)
	}))
	s.charge(pays)
}

func TestAMethodThatIsSavedAfterARestoreIsChargedAtOnce(t *testing.T) {
	s := open(t)
	s.resumeRestore()
	s.Elapse(time.Minute)
	s.rule.PaymentMethod = s.save("ann")
	require.NoError(t, s.patch(wire.AccountPatch{TopUp: &s.rule}))
	s.spend("25")
	s.charge(pays)
}
