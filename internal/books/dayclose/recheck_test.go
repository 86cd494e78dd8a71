package dayclose_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/dayclose"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
)

// rechecker returns a function that lets some time pass, rechecks, and returns the day that was last rechecked.
func (b books) rechecker() func(time.Duration) calendar.Date {
	now := postgres.Now()
	service := b.service.WithClock(func() time.Time { return now })
	return func(wait time.Duration) calendar.Date {
		now = now.Add(wait)
		require.NoError(b.t, service.Recheck(b.t.Context()))
		return pgtest.Value[calendar.Date](b.t, b.DB, `SELECT date FROM seal_checks ORDER BY checked_at DESC LIMIT 1`)
	}
}

// unseen changes a table as a failing disk would: no trigger fires.
func (b books) unseen(table, change string) {
	pgtest.Exec(b.t, b.DB, `ALTER TABLE `+table+` DISABLE TRIGGER USER; UPDATE `+table+` SET `+change+`;
		ALTER TABLE `+table+` ENABLE TRIGGER USER`)
}

func (b books) sealBreaks() []string {
	return ordertest.Column[string](b.Books,
		`SELECT date || ' ' || status FROM breaks WHERE kind = 'broken_seal' ORDER BY id`)
}

func TestSealsAreRecheckedInTurn(t *testing.T) {
	b := open(t)
	b.post("2024-03-01")
	b.post("2024-03-02")
	b.close("2024-03-02")
	recheck, turn := b.rechecker(), dayclose.RecheckEvery
	assert.Equal(t, []calendar.Date{"2024-03-02", "2024-03-02", "2024-03-01", "2024-03-02"},
		[]calendar.Date{recheck(0), recheck(turn - time.Second), recheck(time.Second), recheck(turn)})
	b.close("2024-03-03")
	assert.Equal(t, []calendar.Date{"2024-03-03", "2024-03-01"}, []calendar.Date{recheck(turn), recheck(turn)})
	assert.Empty(t, b.sealBreaks())
}

func TestABrokenSealRaisesABreakAndStopsClosesUntilItIsMended(t *testing.T) {
	for rule, fault := range map[string]struct{ table, spoil, mend string }{
		"day_seal":       {"transactions", `description = 'edited'`, `description = ''`},
		"day_chain":      {"closed_days", `closed_at = closed_at + '1s'`, `closed_at = closed_at - interval '1s'`},
		"account_totals": {"account_totals", `owed = 1`, `owed = 0`},
	} {
		t.Run(rule, func(t *testing.T) {
			b := open(t)
			b.post("2024-03-01")
			b.close("2024-03-01")
			recheck := b.rechecker()
			b.unseen(fault.table, fault.spoil)

			recheck(0)
			recheck(dayclose.RecheckEvery)
			assert.Equal(t, []string{"2024-03-01 open"}, b.sealBreaks())
			assert.Contains(t, pgtest.Value[string](t, b.DB,
				`SELECT data ->> 'detail' FROM events WHERE type = 'break.opened'`), rule)
			assert.Equal(t, wire.DayCloseStatusFailed, b.close("2024-03-02").Status)

			b.unseen(fault.table, fault.mend)
			recheck(dayclose.RecheckEvery)
			assert.Equal(t, []string{"2024-03-01 resolved"}, b.sealBreaks())
			assert.Equal(t, wire.DayCloseStatusCompleted, b.close("2024-03-02").Status)
		})
	}
}

func TestAnUnreadableDayRaisesABreakAndTheOthersAreRechecked(t *testing.T) {
	b := open(t)
	b.post("2024-03-01")
	b.close("2024-03-02")
	pgtest.Exec(t, b.DB, `
		CREATE FUNCTION damaged() RETURNS SETOF entries LANGUAGE plpgsql
			AS $$ BEGIN RAISE data_corrupted USING MESSAGE = 'invalid page'; END $$;
		ALTER TABLE entries RENAME TO stored_entries;
		CREATE VIEW entries AS SELECT * FROM damaged()`)
	defer pgtest.Exec(t, b.DB, `DROP FUNCTION damaged CASCADE; ALTER TABLE stored_entries RENAME TO entries`)
	recheck := b.rechecker()

	assert.Equal(t, []calendar.Date{"2024-03-02", "2024-03-01"},
		[]calendar.Date{recheck(0), recheck(dayclose.RecheckEvery)})
	assert.Contains(t, b.sealBreaks(), "2024-03-01 open")
}
