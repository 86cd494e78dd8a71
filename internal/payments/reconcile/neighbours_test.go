package reconcile_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

func TestAnOperatorsRunLeavesTheEventFeedFreeWhileItMatches(t *testing.T) {
	d := openDesk(t)
	d.service = d.service.WithSmallChunks()
	var lines []line
	for range reconcile.SmallChunk + 1 {
		lines = append(lines, line{order: d.paid()})
	}
	operator := d.pair().alone
	run, err := d.service.Accept(t.Context(), operator, nil, d.bring(operator, lines...))
	require.NoError(t, err)
	before := pgtest.Value[int64](t, d.DB, `SELECT last_event_position()`)

	// The run settles its first chunk, and waits in the second.
	blocker := pgtest.Begin(t, d.DB)
	pgtest.Exec(t, blocker, `SELECT FROM orders WHERE id = $1 FOR NO KEY UPDATE`, lines[reconcile.SmallChunk].order)
	ended := make(chan error, 1)
	go func() { ended <- d.download(run, "") }()
	pgtest.AwaitBlocked(t, d.DB, 1)
	d.Wallet()
	drawn := pgtest.Value[int64](t, d.DB, `SELECT last_event_position()`)
	require.Greater(t, drawn, before)
	horizon, err := events.NewFeed(d.DB, ledger.AsPosted).Horizon(t.Context())
	require.NoError(t, err)
	assert.Equal(t, drawn, horizon)

	require.NoError(t, blocker.Rollback(t.Context()))
	require.NoError(t, <-ended)
	assert.Equal(t, ordertest.Column[string](d.Books, `SELECT id FROM orders ORDER BY id`),
		ordertest.Column[string](d.Books, `
			SELECT data->>'id' FROM events WHERE type = 'payment.settled' ORDER BY position`))
}

func TestGuessingAFilesChannelReadsOnlyItsOrders(t *testing.T) {
	pgtest.WantUnused(t)
	d := openDesk(t)
	file := strings.ReplaceAll(csv(line{order: d.paid()}), theDay, string(today))
	run, tx := d.accept(today), pgtest.Begin(t, d.DB)
	service := reconcile.NewService(d.DB.Within(tx), d.Orders, d, wire.Links{})
	reads := func() int {
		const soFar = `
			SELECT sum(pg_stat_get_xact_blocks_fetched(oid) + pg_stat_get_xact_tuples_returned(oid))::int FROM pg_class
			WHERE relnamespace = 'public'::regnamespace`
		before := pgtest.Value[int](t, tx, soFar)
		misfit, err := service.Misfit(t.Context(), run, statement.Part{Content: strings.NewReader(file)})
		require.NoError(t, err)
		require.Empty(t, misfit)
		return pgtest.Value[int](t, tx, soFar) - before
	}
	pgtest.Exec(t, tx, `SET plan_cache_mode = force_generic_plan`)
	reads()
	pgtest.Exec(t, tx, `
		INSERT INTO orders SELECT copy.* FROM orders o, generate_series(1, 2000) n,
			jsonb_populate_record(o, jsonb_build_object('id', o.id || n)) copy`)
	assert.Less(t, reads(), 50)
}
