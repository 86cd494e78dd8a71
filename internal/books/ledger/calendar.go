package ledger

import (
	"context"
	"sync"
	"time"
	_ "time/tzdata" // Accounting dates must not depend on what the host has installed.

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Calendar is what dates a tenant's transactions.
type Calendar struct {
	Tenant        id.Tenant
	Zone          *time.Location
	ClosedThrough calendar.Date // the last day that takes no more postings, if there is one

	began time.Time
}

const selectCalendars = `SELECT name, time_zone, closed_through, created_at FROM tenants`

// zones spares each commit the parsing of a time zone's file. It has one item for each zone in use.
var zones sync.Map // name → *time.Location

func scanCalendar(row pgx.CollectableRow) (c Calendar, err error) {
	var name string
	if err := row.Scan(&c.Tenant, &name, &c.ClosedThrough, &c.began); err != nil {
		return c, err
	}
	if known, ok := zones.Load(name); ok {
		c.Zone = known.(*time.Location)
		return c, nil
	}
	if c.Zone, err = time.LoadLocation(name); err == nil {
		zones.Store(name, c.Zone)
	}
	return c, err
}

// CalendarOf returns a tenant's calendar.
func CalendarOf(ctx context.Context, q postgres.Querier, tenant id.Tenant) (Calendar, error) {
	return postgres.One(ctx, q, scanCalendar, problem.Missing("tenant", tenant),
		selectCalendars+` WHERE name = $1`, tenant)
}

func (c Calendar) dateFor(wanted calendar.Date, posted time.Time) calendar.Date {
	if wanted == "" {
		wanted = calendar.DateOf(posted, c.Zone)
	}
	if wanted <= c.ClosedThrough {
		return c.ClosedThrough.AddDays(1)
	}
	return wanted
}

// CloseThrough dates every later posting after that day, or lifts the limit if the day is empty.
// Postings in flight may still join the day until tx has committed and [AwaitPostings] has returned.
func CloseThrough(ctx context.Context, tx pgx.Tx, tenant id.Tenant, day calendar.Date) error {
	_, err := tx.Exec(ctx, `UPDATE tenants SET closed_through = $2 WHERE name = $1`, tenant, day)
	return err
}

// postingLock is the key of the advisory lock that a posting shares, from before it reads the calendar until it
// commits.
const postingLock = `hashtext('posting'), hashtext(tenant)`

// New postings queue behind a wait for the exclusive lock, so it ends well before a batch of them would give up.
var briefly = pgx.TxOptions{BeginQuery: `BEGIN; SET LOCAL lock_timeout = '150ms'`}

const pauseBetweenWaits = 500 * time.Millisecond

// AwaitPostings returns once the tenant's postings that were in flight have ended, or ctx has.
func AwaitPostings(ctx context.Context, db *postgres.DB, tenant id.Tenant) error {
	for {
		err := db.InTxWith(ctx, briefly, func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(`+postingLock+`) FROM CAST($1 AS text) AS tenant`,
				tenant)
			return err
		})
		if !postgres.IsLockTimeout(err) {
			return err
		}
		select {
		case <-time.After(pauseBetweenWaits):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
