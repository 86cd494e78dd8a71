// Package eventstest keeps the list of event types true to the events that are written.
package eventstest

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// ExpectListedTypes fails a test that has written an event to which nobody could subscribe. A cleanup may call it.
func ExpectListedTypes(t testing.TB, db *postgres.DB) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	written, err := postgres.All(ctx, db, pgx.RowTo[string], `SELECT DISTINCT type FROM events`)
	assert.NoError(t, err)
	for _, name := range written {
		assert.NoError(t, events.CheckFilter(name), "list it in internal/infra/events/types.go and docs/reference/api.md")
	}
}
