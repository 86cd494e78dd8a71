// Package dayclosetest posts to chosen days and closes them, on a real PostgreSQL and with no Temporal.
package dayclosetest

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/dayclose"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
)

// Post posts a transaction that asks for a date, and returns it.
func Post(
	t testing.TB, db *postgres.DB, date calendar.Date, from, to id.Account, amount money.Money,
) (posted *ledger.Transaction) {
	t.Helper()
	require.NoError(t, db.InTx(t.Context(), func(tx pgx.Tx) error {
		result, err := ledger.PostOne(t.Context(), tx, Change(date, from, to, amount))
		posted = result.Transaction
		return err
	}))
	return posted
}

// Change returns what [Post] posts.
func Change(date calendar.Date, from, to id.Account, amount money.Money) ledger.Change {
	return ledger.Change{Actor: access.System(pgtest.Tenant), Post: &ledger.Draft{
		ID: id.New[id.Transaction](), Type: wire.TransactionTypeDirect, AccountingDate: date,
		Postings: []ledger.Posting{{From: from, To: to, Amount: amount}},
	}}
}

// EncryptionKey protects the seal key of [Service].
const EncryptionKey = "thirty-two characters or so, for seals"

// Service returns a service for which every day that a test uses is over.
func Service(db *postgres.DB) *dayclose.Service { return ServiceWith(db, EncryptionKey) }

// ServiceWith is [Service] with other encryption keys, or none.
func ServiceWith(db *postgres.DB, encryptionKeys ...string) *dayclose.Service {
	keyring, err := secrets.NewKeyring(encryptionKeys...)
	if err != nil {
		panic(err)
	}
	later := func() time.Time { return postgres.Now().AddDate(0, 0, 10) }
	return dayclose.NewService(db, wire.Links{}, keyring).WithClock(later)
}

// Close closes the tenant's books through a date, and returns the close as it has ended.
func Close(t testing.TB, db *postgres.DB, tenant id.Tenant, date calendar.Date) dayclose.Run {
	t.Helper()
	run, err := Service(db).Accept(t.Context(), access.CommandLine(tenant), nil, wire.NewDayClose{Date: string(date)})
	require.NoError(t, err)
	return Drive(t, db, run.ID)
}

// Drive takes a close through all its steps, as its workflow does.
func Drive(t testing.TB, db *postgres.DB, runID id.Close) dayclose.Run {
	t.Helper()
	return DriveWith(t, Service(db), runID)
}

// DriveWith is [Drive] with a given service.
func DriveWith(t testing.TB, service *dayclose.Service, runID id.Close) dayclose.Run {
	t.Helper()
	_, err := service.Shut(t.Context(), runID)
	require.NoError(t, err)
	run, err := service.Verify(t.Context(), runID)
	for err == nil && run.Running() {
		run, err = service.SealNext(t.Context(), runID)
	}
	require.NoError(t, err)
	return run
}
