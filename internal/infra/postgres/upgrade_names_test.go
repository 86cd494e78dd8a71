package postgres_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/dev/pgtest"
)

func TestAnUpgradeIndexesTheNamesOfAccounts(t *testing.T) {
	t.Parallel()
	db, released := pgtest.Connect(t, pgtest.BlankURL(t)), fstest.MapFS{}
	paths, err := filepath.Glob("migrations/*.sql")
	require.NoError(t, err)
	for _, path := range paths[:14] {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		released[filepath.Base(path)] = &fstest.MapFile{Data: content}
	}
	_, err = db.MigrateTo(t.Context(), released)
	require.NoError(t, err)
	pgtest.Exec(t, db, `
		INSERT INTO tenants VALUES ('default', 'UTC');
		INSERT INTO accounts (id, tenant, type, currency, status, posted_at, name, gl_code, description, version,
			created_at)
		SELECT 'acc_' || lpad(n::text, 26, '0'), 'default', 'wallet', 'USD', 'normal', now(),
			CASE WHEN n % 100 = 0 THEN 'Zoë' ELSE '' END, '', '', 1, now()
		FROM generate_series(1, 4100) n`)
	_, err = db.Migrate(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []int{41, 41}, pgtest.Value[[]int](t, db,
		`SELECT ARRAY[count(*), count(*) FILTER (WHERE keys @> '{zoe,"tenant default"}')] FROM account_names`))
}
