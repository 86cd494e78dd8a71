package verify_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/books/dayclose/dayclosetest"
	"github.com/payloom/payloom/internal/books/verify"
	"github.com/payloom/payloom/internal/dev/pgtest"
)

func oldBooks(t *testing.T) *books {
	b := newBooks(t)
	b.closeDays()
	return b
}

func (b *books) nextClose() string {
	return strings.Join(dayclosetest.Close(b.t, b.db, pgtest.Tenant, "2024-03-05").Violations, "\n")
}

// strayPair looks like a posting to both accounts, but has no transaction of its own.
const strayPair = `
	WITH moved AS (
		UPDATE accounts SET balance = balance + 7, sequence = sequence + 1, posted_at = posted_at + '1 ms'
		WHERE id IN ('{old bank}', '{old wallet}') RETURNING *, (type = 'wallet')::int AS side)
	INSERT INTO entries (transaction_id, currency, amount, account_id, created_at, sequence, balance_before,
		balance_after, position, tenant)
	SELECT $1, currency, 7 - 14 * side, id, posted_at, sequence, balance - 7, balance, 2 + side, tenant FROM moved`

func TestHandEditedEntriesFailTheClose(t *testing.T) {
	t.Parallel()
	for _, transaction := range []string{"txn_none", "{2024-03-04}"} {
		b := oldBooks(t)
		pgtest.Exec(t, b.db, b.expand(strayPair), b.expand(transaction))
		assert.Contains(t, b.nextClose(), "entry_transaction", transaction)
		b.post("later", b.posting("old bank", "old wallet", "1"))
		assert.Contains(t, b.nextClose(), "entry_transaction", transaction)
	}
}

func TestHandEditedPositionsAreFoundAndMadeAnew(t *testing.T) {
	t.Parallel()
	for _, edit := range []string{
		`UPDATE accounts SET type = 'revenue' WHERE id = '{old wallet}'`,
		`UPDATE day_positions SET opening = opening + CASE type WHEN 'asset' THEN 1 ELSE -1 END`,
		`DELETE FROM day_positions WHERE type = 'asset'`,
	} {
		b := oldBooks(t)
		pgtest.Exec(t, b.db, b.expand(edit))
		found := must(verify.Books(t.Context(), b.db)).Violations
		assert.NotEmpty(t, details(found, "day_positions", "default/2024-03-04"), edit)
		assert.Empty(t, b.nextClose(), edit)
		assert.Empty(t, must(verify.Books(t.Context(), b.db)).Violations, edit)
		assert.Equal(t, 30, pgtest.Value[int](t, b.db, `SELECT sum(abs(opening))::int FROM day_positions`), edit)
	}
}

func TestHandEditedTotalsFailTheClose(t *testing.T) {
	t.Parallel()
	b := oldBooks(t)
	pgtest.Exec(t, b.db, b.expand(`INSERT INTO account_totals VALUES ('default', '{old bank}', '2024-03-03', 1, 1, 0)`))
	assert.Contains(t, b.nextClose(), "account_totals")
}

func TestHandEditedApprovalsTakeTheCheckpointAway(t *testing.T) {
	t.Parallel()
	b := oldBooks(t)
	pgtest.Exec(t, b.db, `DELETE FROM approvals`)
	assert.Zero(t, pgtest.Value[int](t, b.db, `SELECT count(*) FROM checkpoints`))
}

func TestDistrustOutlastsACloseThatWasUnderWay(t *testing.T) {
	t.Parallel()
	b := oldBooks(t)
	// The last statement stands for a close that took its snapshot before the rewrite.
	pgtest.Exec(t, b.db, b.expand(`BEGIN; SET LOCAL session_replication_role = replica;
		CREATE TEMPORARY TABLE seen ON COMMIT DROP AS TABLE checkpoints;
		UPDATE transactions SET description = 'edited' WHERE id = '{2024-03-02}';
		INSERT INTO checkpoints TABLE seen; COMMIT`))
	assert.Contains(t, b.nextClose(), "day_seal")
}

func TestBooksThatAreNoLongerClosedKeepNoNotes(t *testing.T) {
	t.Parallel()
	b := oldBooks(t)
	b.writeLedger()
	require.Zero(t, must(verify.ForgetChanges(t.Context(), b.db, 1000)))
	pgtest.Exec(t, b.db, `UPDATE checkpoints SET keys_before = now() - interval '41 days'`)
	assert.Positive(t, must(verify.ForgetChanges(t.Context(), b.db, 1000)))
	assert.Empty(t, b.nextClose())
}
