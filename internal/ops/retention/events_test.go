package retention_test

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/ops/retention"
)

func daysAgo(days int) time.Time { return time.Now().AddDate(0, 0, -days) }

// withMonths has a partition for each month of a year, and events of those ages in days, at positions 1, 2 and so on.
func withMonths(t *testing.T, ages ...int) *postgres.DB {
	db := pgtest.Open(t)
	pgtest.Age(t, db, postgres.Events, daysAgo(365))
	for n, age := range ages {
		addEvent(t, db, n+1, daysAgo(age), daysAgo(age))
	}
	return db
}

func addEvent(t *testing.T, db *postgres.DB, position int, idOf, created time.Time) {
	pgtest.Exec(t, db, `
		INSERT INTO events (position, created_at, version, tenant, id, type)
		VALUES ($1, $2, 1, 'default', $3, 'account.created')`,
		position, created, postgres.Events.KeyAt(idOf)+strconv.Itoa(position))
}

func pruneKeeping(t *testing.T, db *postgres.DB, keep time.Duration, chunk int) {
	pruner, err := retention.NewPruner(db, keep)
	require.NoError(t, err)
	assert.NoError(t, pruner.InChunksOf(chunk).Prune(t.Context()))
}

func positions(t *testing.T, db *postgres.DB) string { return left(t, db, "position::text", "events") }

// expiredMonths counts the partitions, other than the first, that hold only what is older than 90 days.
func expiredMonths(t *testing.T, db *postgres.DB) int {
	return pgtest.Value[int](t, db, `
		SELECT count(*) FROM partitions WHERE parent = 'events' AND starts IS NOT NULL AND ends < current_date - 90`)
}

func TestExpiredMonthsAreDroppedByOneOfManyWorkers(t *testing.T) {
	t.Parallel()
	db := withMonths(t, 400, 300, 200, 130, 89, 0)
	require.NotZero(t, expiredMonths(t, db))

	var workers sync.WaitGroup
	for range 3 {
		workers.Go(func() { pruneKeeping(t, db, retention.DefaultKeepEvents, 100) })
	}
	workers.Wait()
	pruneKeeping(t, db, retention.DefaultKeepEvents, 100) // They may all have stepped back for each other.

	assert.Equal(t, "5 6", positions(t, db))
	assert.Zero(t, expiredMonths(t, db))
	addEvent(t, db, 7, daysAgo(200), daysAgo(200))
	assert.Equal(t, "5 6 7", positions(t, db), "a clock that is behind can still write")
}

func TestAMonthIsNotNibbledBeforeItIsDropped(t *testing.T) {
	t.Parallel()
	db := withMonths(t)
	starts := postgres.Events.BoundaryAfter(daysAgo(200))
	addEvent(t, db, 1, starts, starts)
	addEvent(t, db, 2, time.Now(), time.Now())

	pruneKeeping(t, db, time.Since(starts.AddDate(0, 0, 20)), 100)
	assert.Equal(t, "1 2", positions(t, db))
	pruneKeeping(t, db, time.Since(starts.AddDate(0, 1, 1)), 100)
	assert.Equal(t, "2", positions(t, db))
}

func TestNeededEventsOutliveTheirPartition(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		arrange func(*testing.T, *postgres.DB)
		left    string
	}{
		"the newest of an idle tenant": {func(*testing.T, *postgres.DB) {}, "4"},
		"those that an endpoint has not passed": {
			func(t *testing.T, db *postgres.DB) { follow(t, db, "slow", "disabled", 2) }, "3 4",
		},
		"one that has a delivery": {func(t *testing.T, db *postgres.DB) {
			follow(t, db, "hook", "enabled", 4)
			pgtest.Exec(t, db, `
				INSERT INTO deliveries (id, event_id, status, give_up_at, tenant, destination, medium, type, recipient,
					subject, body, last_error)
				SELECT 'd', id, 'dead', now(), tenant, 'hook', 'webhook', '', '', '', '', '' FROM events
				WHERE position = 2`)
		}, "2 4"},
		"a young one with an old ID": {func(t *testing.T, db *postgres.DB) {
			addEvent(t, db, 5, daysAgo(200), time.Now())
			addEvent(t, db, 6, time.Now(), time.Now())
		}, "5 6"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := withMonths(t, 300, 250, 200, 150)
			c.arrange(t, db)
			pruneKeeping(t, db, retention.DefaultKeepEvents, 100)

			assert.Equal(t, c.left, positions(t, db))
			assert.Zero(t, expiredMonths(t, db))
		})
	}
}

func TestMonthsThatAnEndpointIsFarBehindInLoseOnlyWhatItHasPassed(t *testing.T) {
	t.Parallel()
	db := withMonths(t, 300, 250, 200, 200, 200, 200, 0)
	follow(t, db, "slow", "disabled", 3)
	before := expiredMonths(t, db)
	pruneKeeping(t, db, retention.DefaultKeepEvents, 2)

	assert.Equal(t, "4 5 6 7", positions(t, db))
	assert.Equal(t, before, expiredMonths(t, db))
}
