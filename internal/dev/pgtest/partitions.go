package pgtest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/infra/postgres"
)

// Age gives a table that has no rows yet the partitions of an installation that began at some moment.
func Age(t testing.TB, db *postgres.DB, table postgres.Partitioned, began time.Time) {
	t.Helper()
	partitions, err := table.Partitions(t.Context(), db)
	require.NoError(t, err)
	first := partitions[0]
	require.False(t, Value[bool](t, db, `SELECT EXISTS (SELECT FROM `+first.Name+`)`), "%s has rows", table.Name)
	Exec(t, db, `DROP TABLE `+first.Name)
	for p := table.Between(time.Time{}, table.BoundaryAfter(began)); p.Starts.Before(first.Ends); {
		Exec(t, db, table.CreateSQL(p.Name)+table.AttachSQL(p))
		p = table.Between(p.Ends, table.BoundaryAfter(p.Ends))
	}
}
