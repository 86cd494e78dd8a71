package verify_test

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/dayclose/dayclosetest"
	"github.com/payloom/payloom/internal/books/verify"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func init() {
	corruptions = append(corruptions, corruption{
		"day_positions", "default/2024-03-04", "sum to 1",
		`UPDATE day_positions SET opening = opening + 1 WHERE type = 'asset'`,
	})
}

// closeToday seals everything, and so makes it old.
func (b *books) closeToday() {
	last := pgtest.Value[calendar.Date](b.t, b.db, `SELECT max(date) FROM closed_days`)
	date := max(last.AddDays(1), calendar.DateOf(time.Now(), time.UTC))
	require.Empty(b.t, dayclosetest.Close(b.t, b.db, pgtest.Tenant, date).Violations)
}

// recentBooks is [soundBooks] without years of empty days to seal.
func recentBooks(t *testing.T) *books {
	b := newBooks(t)
	yesterday := calendar.DateOf(time.Now(), time.UTC).AddDays(-1)
	require.Empty(t, dayclosetest.Close(t, b.db, pgtest.Tenant, yesterday).Violations)
	b.writeLedger()
	b.writeOrders()
	b.writeMarketplace()
	b.writeSources()
	return b
}

// changesAfter returns what a check of the changes finds after some statements, and undoes them.
func changesAfter(t *testing.T, tx pgx.Tx, sql string) []verify.Violation {
	t.Helper()
	savepoint, err := tx.Begin(t.Context())
	require.NoError(t, err)
	defer savepoint.Rollback(t.Context())
	pgtest.Exec(t, savepoint, sql)
	report, err := verify.CheckChanges(t.Context(), savepoint, pgtest.Tenant)
	require.NoError(t, err)
	return report.Violations
}

// foundOf is [changesAfter] for a corruption, and asks its own rule first.
func (b *books) foundOf(t *testing.T, tx pgx.Tx, c corruption) []verify.Violation {
	t.Helper()
	savepoint, err := tx.Begin(t.Context())
	require.NoError(t, err)
	defer savepoint.Rollback(t.Context())
	pgtest.Exec(t, savepoint, b.expand(c.sql))
	report, err := verify.CheckChangesFor(t.Context(), savepoint, pgtest.Tenant, c.rule)
	require.NoError(t, err)
	return report.Violations
}

func (b *books) expectFound(t *testing.T, tx pgx.Tx, c corruption) {
	found := b.foundOf(t, tx, c)
	assert.Contains(t, details(found, c.rule, b.expand(c.object)), b.expand(c.says), "all that was found: %v", found)
}

var (
	ofSealedDays  = regexp.MustCompile(`^(day_|close_days|closed_through|account_totals)`)
	ofAppendOnly  = regexp.MustCompile(`(UPDATE|DELETE FROM) (transactions|entries|order_history)\b`)
	ofPlainRecord = regexp.MustCompile(`(UPDATE|FROM) (events|idempotency_keys|statement_blocks)|INTO order_history`)
)

func TestAFaultInAnythingNewIsFoundAmongTheChanges(t *testing.T) {
	t.Parallel()
	b := recentBooks(t)
	tx := unguarded(t, b)
	// These faults stand for rows that were written wrong, which no trigger would take for a rewrite.
	pgtest.Exec(t, tx, `CREATE OR REPLACE FUNCTION forget_checkpoints() RETURNS trigger LANGUAGE plpgsql
		AS 'BEGIN RETURN NULL; END'`)
	require.Empty(t, changesAfter(t, tx, `SELECT`))
	for _, c := range corruptions {
		switch {
		case ofSealedDays.MatchString(c.rule), strings.Contains(c.sql, "idempotency_keys SET tenant = 'other'"):
		case strings.Contains(c.sql, "DELETE FROM holds"): // That takes the checkpoint away, as the next test shows.
		case c.rule == "entry_transaction", c.rule == "entry_chain" && c.says == "older":
			// Entries are found through their transaction and its time, so another rule misses them.
			assert.NotEmpty(t, changesAfter(t, tx, b.expand(c.sql)), c.sql)
		default:
			t.Run(c.rule+" "+c.says, func(t *testing.T) { b.expectFound(t, tx, c) })
		}
	}
}

func TestAChangeToAnythingOldIsFoundAmongTheChanges(t *testing.T) {
	t.Parallel()
	b := recentBooks(t)
	b.closeToday()
	tx := unguarded(t, b)
	for _, c := range corruptions {
		if ofSealedDays.MatchString(c.rule) || ofAppendOnly.MatchString(c.sql) || ofPlainRecord.MatchString(c.sql) {
			continue
		}
		assert.NotEmpty(t, b.foundOf(t, tx, c), c.sql)
	}
}

func TestSoundChangesToOldBooksPass(t *testing.T) {
	t.Parallel()
	b := recentBooks(t)
	passes := func() {
		t.Helper()
		tx := pgtest.Begin(t, b.db)
		assert.Empty(t, changesAfter(t, tx, `SELECT`))
		require.NoError(t, tx.Rollback(t.Context()))
	}
	// Today's captures and adjustments stay open, and are verified a second time.
	yesterday := calendar.DateOf(time.Now(), time.UTC).AddDays(-1)
	require.Empty(t, must(verify.Changes(t.Context(), b.db, pgtest.Tenant, yesterday)).Violations)
	passes()
	// So do those of a close that fails before it has sealed them.
	require.Empty(t, must(verify.Changes(t.Context(), b.db, pgtest.Tenant, yesterday.AddDays(1))).Violations)
	passes()
	b.closeToday()
	passes()

	b.hear(b.order("paying refund"), sm.Paid, provider.Succeeded)
	b.hear(b.order("paid refund"), sm.Returned, provider.Returned)
	b.hear(b.refund("later refund", b.order("paid payment"), "1"), sm.Paid, provider.Succeeded)
	must(b.ledger.CaptureHold(b.ctx, actor, nil, b.hold("later hold", "1"), wire.Capture{}))
	b.post("repayment", b.posting("bank", "debtor", "5"))
	passes()
	b.closeToday()
	passes()
}

func TestWhatHasNotChangedIsNotRead(t *testing.T) {
	t.Parallel()
	b := recentBooks(t)
	b.closeToday()
	tx := pgtest.Begin(t, b.db)
	require.Empty(t, must(verify.CheckChanges(t.Context(), tx, pgtest.Tenant)).Violations)
	for _, table := range []string{"orders", "transactions", "entries", "statement_lines", "holds", "events"} {
		assert.Zero(t, pgtest.Value[int](t, tx, `SELECT count(*) FROM changed_`+table), table)
	}
}

func TestRewritingHistoryHasTheNextCloseVerifyEverything(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	b.closeDays()
	pgtest.Exec(t, b.db, b.expand(`BEGIN; SET LOCAL session_replication_role = replica;
		UPDATE transactions SET description = 'edited' WHERE id = '{2024-03-02}'; COMMIT`))

	assert.Equal(t, []string{"day_seal: default/2024-03-02: its transactions or entries are not those that were sealed"},
		dayclosetest.Close(t, b.db, pgtest.Tenant, "2024-03-05").Violations)
}

func TestAFaultKeepsFailingTheCloseUntilItIsMended(t *testing.T) {
	t.Parallel()
	b := recentBooks(t)
	b.closeToday()
	tomorrow := calendar.DateOf(time.Now(), time.UTC).AddDays(1)
	pgtest.Exec(t, b.db, b.expand(`UPDATE orders SET fee = fee + 1 WHERE id = '{settled payment}'`))
	for range 2 {
		require.Zero(t, must(verify.ForgetChanges(t.Context(), b.db, 100)))
		assert.Len(t, dayclosetest.Close(t, b.db, pgtest.Tenant, tomorrow).Violations, 1)
	}
	pgtest.Exec(t, b.db, b.expand(`UPDATE orders SET fee = fee - 1 WHERE id = '{settled payment}'`))
	b.closeToday()
}

func TestAChangeThatCommitsAfterACloseIsVerifiedByTheNext(t *testing.T) {
	t.Parallel()
	b := recentBooks(t)
	late := pgtest.Begin(t, b.db)
	pgtest.Exec(t, late, b.expand(`UPDATE orders SET moved = 1 WHERE id = '{transfer}';
		INSERT INTO idempotency_keys VALUES ('default', 'late', '', 'txn_gone');
		INSERT INTO events (created_at, version, tenant, id, type, transaction_id)
		VALUES (now(), 1, 'default', 'evt_1', 'transaction.posted', 'txn_gone')`))
	b.post("meanwhile", b.posting("bank", "bob", "1"))
	b.closeToday()
	require.NoError(t, late.Commit(t.Context()))

	found := changesAfter(t, pgtest.Begin(t, b.db), `SELECT`)
	for _, rule := range []string{"order_booked", "key_object", "event_transaction"} {
		assert.True(t, slices.ContainsFunc(found, func(v verify.Violation) bool { return v.Rule == rule }), rule)
	}
}

func TestASpoiledCheckpointIsMadeAnew(t *testing.T) {
	t.Parallel()
	b := recentBooks(t)
	b.closeToday()
	pgtest.Exec(t, b.db, `UPDATE checkpoint_sums SET amount = amount + 1`)
	b.closeToday()
	assert.Empty(t, changesAfter(t, pgtest.Begin(t, b.db), `SELECT`))
}

func TestBooksThatAreNeverClosedKeepNoNotes(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	b.writeLedger()
	assert.Equal(t, 2, must(verify.ForgetChanges(t.Context(), b.db, 2)))
	assert.Positive(t, must(verify.ForgetChanges(t.Context(), b.db, 1000)))
	assert.Zero(t, pgtest.Value[int](t, b.db, `SELECT count(*) FROM unverified_changes`))
}

func TestJobsShareOneSnapshotAndReportTheirProgress(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	b.writeLedger()
	pgtest.Exec(t, b.db, b.expand(`UPDATE accounts SET balance = 1 WHERE id = '{unused}'`))
	want := must(verify.Books(t.Context(), b.db))
	var checked []string
	got := must(verify.BooksWith(t.Context(), b.db, verify.Options{Jobs: 4, Progress: func(p verify.Progress) {
		if checked = append(checked, p.Rule); p.Done == 1 {
			_, err := b.db.Exec(t.Context(), `UPDATE accounts SET held = held + 1, owed = 1, deficit = 1`)
			assert.NoError(t, err)
		}
	}}))
	assert.Equal(t, want, got)
	assert.ElementsMatch(t, verify.RuleNames(), checked)
}

func TestJobsBeyondThePoolAreLeftOut(t *testing.T) {
	t.Parallel()
	db := must(postgres.Open(t.Context(), pgtest.URL(t), 1))
	defer db.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	_, err := verify.BooksWith(ctx, db, verify.Options{Jobs: 4})

	assert.NoError(t, err)
}
