package reconcile_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

func TestDayIsCutInTheChannelsZoneWithAMarginBeforeMidnight(t *testing.T) {
	d := openDesk(t)
	d.terms.Zone = time.FixedZone("UTC+8", 8*60*60)
	midnight := time.Date(2024, time.March, 14, 16, 0, 0, 0, time.UTC)
	for n, fromMidnight := range []time.Duration{
		-25 * time.Hour, -23 * time.Hour, -11 * time.Minute, -9 * time.Minute, time.Hour,
	} {
		d.SetClock(midnight.Add(fromMidnight))
		d.Payment(d.wallet, wire.Decimal(rune('1'+n)), provider.Succeeded)
	}
	missing := func(date calendar.Date) []string {
		d.reconcile(date)
		return ordertest.Column[string](d.Books, `SELECT expected FROM breaks WHERE date = $1 ORDER BY 1`, date)
	}

	assert.Equal(t, []string{"2.00", "3.00"}, missing(today))
	assert.Equal(t, []string{"4.00", "5.00"}, missing(tomorrow))
}

func TestOrderBookedAfterTheDownloadBeganIsNotMissing(t *testing.T) {
	d := openDesk(t)
	run := d.accept(today)
	require.NoError(t, d.download(run, header))
	d.paid()

	_, err := d.conclude(run)
	require.NoError(t, err)
	assert.Empty(t, d.OpenBreaks())
}

func TestFaultyFileStoresNothingAndNamesRowAndColumn(t *testing.T) {
	d := openDesk(t)
	d.service = d.service.WithSmallChunks()
	var lines []line
	for range reconcile.SmallChunk + 1 {
		lines = append(lines, line{order: d.paid()})
	}
	whole := csv(lines...)
	var run reconcile.Run
	for column, text := range map[string]string{
		"time":     whole[:len(whole)-5],
		"currency": whole[:strings.LastIndex(whole, "0,USD")],
		"amount":   csv(append(lines[:3:3], line{order: lines[3].order, amount: "1x2"})...),
	} {
		run = d.accept(today)
		assert.ErrorContains(t, d.download(run, text), "row 5, column "+column)
	}
	assert.Equal(t, 3, pgtest.Value[int](t, d.DB, `SELECT count(*) FROM statements WHERE fault LIKE 'row 5%'`),
		"the originals are kept")
	assert.Zero(t, pgtest.Value[int](t, d.DB, `SELECT count(*) FROM statement_lines`))

	failed, err := d.service.Finish(t.Context(), run.ID, "row 5 is cut short")
	require.NoError(t, err)
	assert.Equal(t, wire.ReconciliationStatusFailed, failed.Status)
	assert.Equal(t, "row 5 is cut short", failed.FailureDetail)

	again, err := d.conclude(run)
	require.NoError(t, err)
	assert.Equal(t, failed, again, "a run ends once")
	assert.Empty(t, d.OpenBreaks(), "with no file, nothing is missing from it")
}

func TestFaultyRequestNamesItsField(t *testing.T) {
	d := openDesk(t)
	for _, c := range []struct {
		actor                access.Actor
		channel, date, field string
	}{
		{ordertest.Actor, ordertest.Channel, "14.03.2024", "date"},
		{ordertest.Actor, ordertest.Channel, "2999-01-01", "date"},
		{ordertest.Actor, "other", string(today), "channel"},
		{access.CommandLine("stranger"), ordertest.Channel, string(today), "channel"},
	} {
		_, err := d.service.Accept(t.Context(), c.actor, nil, wire.NewReconciliation{Channel: c.channel, Date: c.date})
		require.True(t, problem.Is(err, problem.InvalidRequest), err)
		assert.Equal(t, c.field, problem.From(err).Field)
	}
}

func TestScheduleOpensTheChannelsYesterdayOnce(t *testing.T) {
	d := openDesk(t)
	d.terms.Zone = time.FixedZone("UTC+8", 8*60*60)
	for range 2 {
		_, err := d.service.AcceptScheduled(t.Context(), ordertest.Channel, ordertest.Noon.Add(8*time.Hour))
		require.NoError(t, err)
	}

	page, err := d.service.List(t.Context(), ordertest.Actor,
		listing.Filter{Channel: ordertest.Channel, Status: "running"})
	require.NoError(t, err)
	require.Len(t, page.Data, 1)
	assert.Equal(t, string(today), page.Data[0].Date)
	_, err = d.service.Get(t.Context(), access.CommandLine("stranger"), page.Data[0].ID)
	assert.True(t, problem.Is(err, problem.NotFound), err)
}

func TestSweeperClaimsOnlyRunsThatAreRunning(t *testing.T) {
	d := openDesk(t)
	d.reconcile(today)
	running := d.accept(today)
	pgtest.Exec(t, d.DB, `UPDATE reconciliations SET due_at = due_at - interval '1 hour'`)

	due, err := d.service.ClaimDue(t.Context(), 10)
	require.NoError(t, err)
	assert.Equal(t, []reconcile.Run{running}, due)
	assert.True(t, pgtest.Value[bool](t, d.DB, `SELECT due_at > created_at FROM reconciliations WHERE id = $1`,
		running.ID), "it comes due again later")
}
