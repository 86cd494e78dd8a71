package worker

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/starter"
)

func TestNoQueuedChoreIsDueOnEmptyBooks(t *testing.T) {
	t.Parallel()
	a := &agenda{db: pgtest.Open(t)}
	for _, chore := range (&Worker{Starter: &starter.Starter{}}).queuedChores() {
		a.whenDue(chore.work, chore.queues...)
	}

	due, err := a.read(t.Context())

	require.NoError(t, err)
	assert.Equal(t, make([]bool, len(a.queues)), due)
}

func TestAChoreIsSkippedOnlyWhileNothingOfItsOwnIsKnownToBeDue(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	pgtest.Exec(t, db, `
		CREATE TABLE letters (due_at timestamptz);
		CREATE TABLE parcels (due_at timestamptz, held bool)`)
	a := &agenda{db: db}
	var ran []string
	noting := func(name string) round {
		return func(context.Context) error {
			ran = append(ran, name)
			return nil
		}
	}
	parcels := queue{table: "parcels", column: "due_at", only: "held"}
	rounds := []round{
		a.whenDue(noting("letters"), dueAt("letters")), a.whenDue(noting("both"), dueAt("letters"), parcels),
	}
	nextTick := func() []string {
		ran, a.readAt = nil, time.Time{}
		for _, work := range rounds {
			require.NoError(t, work(t.Context()))
		}
		return ran
	}

	pgtest.Exec(t, db, `
		INSERT INTO letters VALUES (NULL), (now() + interval '1 hour');
		INSERT INTO parcels VALUES (now() - interval '1 hour', false)`)
	assert.Empty(t, nextTick())

	pgtest.Exec(t, db, `UPDATE parcels SET held = true`)
	assert.Equal(t, []string{"both"}, nextTick())

	pgtest.Exec(t, pgtest.Begin(t, db), `LOCK TABLE parcels`)
	assert.Equal(t, []string{"letters", "both"}, nextTick(), "the agenda cannot be read")
}
