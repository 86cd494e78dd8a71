package testclock

import (
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
)

// No test here moves this process's clock. The end-to-end test does that, in a process of its own.
func TestMain(m *testing.M) { pgtest.Main(m) }

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func TestTheClockOnlyGoesForwardAndNotTooFar(t *testing.T) {
	by := func(span time.Duration) *int64 { return new(int64(span.Seconds())) }
	for want, request := range map[string]wire.NewClockAdvance{
		"either by or to":    {},
		"give either":        {By: by(time.Hour), To: new(noon.Add(time.Hour))},
		"must be from 1":     {By: by(-time.Hour)},
		"to 31622400":        {By: by(367 * clock.Day)},
		"it never goes back": {To: &noon},
		"within 366 days":    {To: new(noon.AddDate(500, 0, 0))},
		"at most 3660 days":  {By: by(61 * clock.Day)},
	} {
		_, err := destination(request, noon, 3600*clock.Day)
		assert.ErrorContains(t, err, want)
	}
	to, err := destination(wire.NewClockAdvance{By: by(clock.Day)}, noon, 0)
	require.NoError(t, err)
	assert.Equal(t, noon.AddDate(0, 0, 1), to)
}

func TestStopsComeInOrderAndShareASecond(t *testing.T) {
	end, hour := noon.Add(clock.Day), noon.Add(time.Hour)
	assert.Equal(t, end, itinerary{}.next(noon, end, []appointment{{"late", end.Add(time.Millisecond)}}))
	assert.Equal(t, hour.Add(time.Second), itinerary{}.next(noon, end, []appointment{
		{"c", hour.Add(2 * time.Second)}, {"a", hour}, {"b", hour.Add(time.Second)},
	}))
}

func TestRepeatsAreThinnedOutAndDeadlinesAreKept(t *testing.T) {
	route, end := itinerary{}, noon.Add(10*clock.Day)
	deadline, question := noon.Add(100*time.Hour+time.Minute), noon
	var stops []time.Time
	for now := noon; now.Before(end); {
		if !question.After(now) {
			question = now.Add(10 * time.Minute)
		}
		appointments := []appointment{{"question", question}}
		if deadline.After(now) {
			appointments = append(appointments, appointment{"hold", deadline})
		}
		now = route.next(now, end, appointments)
		stops = append(stops, now)
	}
	assert.Equal(t, noon.Add(30*time.Minute), stops[exactRepeats-1])
	assert.Contains(t, stops, deadline)
	assert.Less(t, len(stops), 20)
}

func TestEveryDueTimeInTheSchemaIsOnTheAgenda(t *testing.T) {
	t.Parallel()
	tables, err := postgres.All(t.Context(), pgtest.Open(t), pgx.RowTo[string], `
		SELECT table_name::text FROM information_schema.columns
		WHERE table_schema = 'public' AND column_name = 'due_at'`)
	require.NoError(t, err)
	require.NotEmpty(t, tables)
	// Orders are asked about their own steps and inboxes. Deliveries go to real servers, in real time.
	elsewhere := []string{"orders", "inbox", "deliveries"}
	for _, table := range tables {
		listed := slices.ContainsFunc(slices.Concat(queues, runs), func(q queue) bool { return q.table == table })
		assert.True(t, listed || slices.Contains(elsewhere, table), "an advance would jump over %s.due_at", table)
	}
}

func TestBooksThatMayBeRealAreNotMoved(t *testing.T) {
	t.Parallel()
	books := ordertest.OpenUnverified(t)
	s := &Service{DB: books.DB, Pretend: []string{"sandbox"}, Configured: []string{"sandbox", "cards"}}
	advance := func(s *Service) error {
		_, err := s.Advance(t.Context(), access.System(pgtest.Tenant), nil, wire.NewClockAdvance{By: new(int64(60))})
		return err
	}
	assert.True(t, problem.Is(advance(nil), problem.NotFound), "production has no clock")
	assert.ErrorContains(t, advance(s), `the channel "cards" keeps real time`)

	s.Configured = s.Pretend
	require.NoError(t, advance(s))
	assert.ErrorContains(t, advance(s), "being advanced already")

	pgtest.Exec(t, books.DB, `UPDATE accounts SET channel = 'cards', role = 'receivable' WHERE id = $1`, books.Wallet())
	assert.ErrorContains(t, advance(s), `have used the channel "cards"`)
}
