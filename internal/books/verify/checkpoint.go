package verify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const timeLayout = time.RFC3339Nano

// checkpoint tells a tenant's verified transactions, events and keys from later ones.
// Changes to anything else are noted by triggers.
type checkpoint struct {
	Through       calendar.Date
	EventPosition int64
	KeysBefore    time.Time
	WrittenBefore uint32 // a transaction ID of PostgreSQL's
	Reopened      bool   // days that it had verified, and that were never sealed
}

var (
	errNoCheckpoint = errors.New("the books have no checkpoint")
	errUnsound      = errors.New("the books break a rule") // It rolls the new checkpoint back.
)

// Changes checks what has changed in a tenant's books since they were last found sound, or all of them if they never
// were. If they are sound, the next call starts from here. The days up to shut must take no more postings.
func Changes(ctx context.Context, db *postgres.DB, tenant id.Tenant, shut calendar.Date) (Report, error) {
	report, err := advance(ctx, db, tenant, shut, checkChanges)
	switch {
	case errors.Is(err, errNoCheckpoint):
	case err != nil:
		return Report{}, err
	case !blamesOnlySums(report):
		return report, nil
	}
	return advance(ctx, db, tenant, shut, checkAfresh)
}

// blamesOnlySums reports whether the fault may lie in the sums or positions that closes carry, and not in the books.
// It would then fail every close, so the whole books decide.
func blamesOnlySums(report Report) bool {
	for _, violation := range report.Violations {
		ofBooks := func(r rule) bool { return r.name == violation.Rule && r.sums == nil && !r.carried }
		if slices.ContainsFunc(rulesForChanges, ofBooks) {
			return false
		}
	}
	return len(report.Violations) > 0
}

// A check returns the scope that it has read.
type check func(context.Context, pgx.Tx, id.Tenant) (Report, scope, error)

// advance runs a check on one snapshot, and moves the checkpoint to that snapshot if it passes.
func advance(
	ctx context.Context, db *postgres.DB, tenant id.Tenant, shut calendar.Date, check check,
) (report Report, err error) {
	// These are read before the snapshot, and stop short of any transaction that is still open.
	next := checkpoint{Through: shut}
	if err := db.QueryRow(ctx, `SELECT last_event_position()`).Scan(&next.EventPosition); err != nil {
		return report, err
	}
	err = db.QueryRow(ctx, `
		SELECT least($1, lowest_event_announcement()), least(now(), min(xact_start)) FROM pg_stat_activity
		WHERE datname = current_database() AND backend_type = 'client backend'`,
		next.EventPosition).Scan(&next.EventPosition, &next.KeysBefore)
	if err != nil {
		return report, err
	}
	begin := pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL REPEATABLE READ;` + settings}
	err = db.InTxWith(ctx, begin, func(tx pgx.Tx) (err error) {
		var checked scope
		if report, checked, err = check(ctx, tx, tenant); err != nil {
			return err
		}
		if len(report.Violations) > 0 {
			return errUnsound
		}
		return next.store(ctx, tx, tenant, checked)
	})
	if errors.Is(err, errUnsound) {
		return report, nil
	}
	return report, err
}

func (c checkpoint) store(ctx context.Context, tx pgx.Tx, tenant id.Tenant, checked scope) error {
	_, err := tx.Exec(ctx, `
		WITH verified AS (DELETE FROM unverified_changes WHERE tenant = $1)
		INSERT INTO checkpoints VALUES ($1, $2, $3, $4, pg_snapshot_xmin(pg_current_snapshot())::xid)
		ON CONFLICT (tenant) DO UPDATE
		SET through = $2, event_position = $3, keys_before = $4, written_before = excluded.written_before`,
		tenant, c.Through, c.EventPosition, c.KeysBefore)
	if err != nil {
		return err
	}
	// A capture of an open day is verified again, and cannot find its hold by itself.
	_, err = tx.Exec(ctx, checked.with(`
		INSERT INTO unverified_changes (tenant, kind, keys)
		SELECT h.tenant, 'hold', ARRAY[h.id] FROM holds h JOIN transactions t ON t.id = h.transaction_id
		WHERE t.type = 'capture' AND t.accounting_date > `+quoted(c.Through)), pgx.QueryExecModeExec)
	return err
}

// checkAfresh checks all of a tenant's books, and works out the checkpoint's sums anew.
// The next seal does the same for the day's positions, and for the days' turnover.
func checkAfresh(ctx context.Context, tx pgx.Tx, tenant id.Tenant) (Report, scope, error) {
	own, err := tenantScope(ctx, tx, tenant)
	if err != nil {
		return Report{}, own, err
	}
	_, err = tx.Exec(ctx, `SET LOCAL payloom.closing = 'on'; DELETE FROM day_positions WHERE tenant = `+quoted(tenant))
	if err != nil {
		return Report{}, own, err
	}
	report, err := own.check(ctx, tx, rules)
	if err != nil {
		return report, own, err
	}
	if len(report.Violations) > 0 {
		return report, own, nil
	}
	_, err = tx.Exec(ctx, `WITH items AS (DELETE FROM checkpoint_items WHERE tenant = $1)
		DELETE FROM checkpoint_sums WHERE tenant = $1`, tenant)
	if err != nil {
		return report, own, err
	}
	return report, own, addItems(ctx, tx, own, own)
}

// A closed day never changes, so [Seal] rechecks those at leisure.
var rulesForChanges = append(slices.DeleteFunc(slices.Clone(rules), func(r rule) bool {
	return slices.Contains([]string{daySeal.name, accountTotals.name, dayPositions.name, dayTurnover.name}, r.name)
}), positionsBalance)

// checkChanges checks what has changed since the checkpoint, and brings the checkpoint's sums up to date.
func checkChanges(ctx context.Context, tx pgx.Tx, tenant id.Tenant) (Report, scope, error) {
	changes, err := sinceCheckpoint(ctx, tx, tenant)
	if err != nil {
		return Report{}, changes, err
	}
	report, err := changes.check(ctx, tx, rulesForChanges)
	if err != nil {
		return Report{}, changes, err
	}
	if len(report.Violations) == 0 { // Otherwise it would mostly repeat a fault that has been named.
		report.Violations, err = strayEntries.check(ctx, tx, changes)
	}
	return report, changes, err
}

// sinceCheckpoint returns the scope of what has changed, with sums that take the changes in.
func sinceCheckpoint(ctx context.Context, tx pgx.Tx, tenant id.Tenant) (scope, error) {
	// A close that failed while sealing has opened its days again, and postings may have joined them.
	since, err := postgres.One(ctx, tx, pgx.RowToStructByPos[checkpoint], errNoCheckpoint, `
		SELECT least(through, sealed), event_position, keys_before, written_before, sealed < through
		FROM checkpoints, (SELECT max(date) FROM closed_days WHERE tenant = $1) AS last (sealed)
		WHERE tenant = $1 AND sealed IS NOT NULL
			AND NOT EXISTS (SELECT FROM unverified_changes WHERE tenant = $1 AND kind = 'everything')`, tenant)
	if err != nil {
		return scope{}, err
	}
	changes, err := changesScope(ctx, tx, tenant, since)
	if err != nil {
		return changes, err
	}
	days := changes
	days.narrowed = maps.Clone(changes.narrowed)
	days.narrowed["statement_lines"] = `SELECT * FROM changed_days_lines`
	days.narrowed["corrected_lines"] = `SELECT * FROM changed_days_corrections`
	if err := takeBackItems(ctx, tx, tenant); err != nil {
		return changes, err
	}
	if err := addItems(ctx, tx, changes, days); err != nil {
		return changes, err
	}
	changes.storedSums = func(r rule) string {
		stored := `tenant = ` + quoted(tenant) + ` AND rule = ` + quoted(r.name) + ` AND items > 0`
		if r.sums.objects == "" {
			return `SELECT * FROM checkpoint_sums WHERE ` + stored
		}
		return lookUp("checkpoint_sums", r.sums.objects, stored+` AND object = key`)
	}
	return changes, nil
}

// addToSums adds the rows of `moved` to the checkpoint's sums, with a sign.
func addToSums(sign string) string {
	return `INSERT INTO checkpoint_sums AS s
		SELECT tenant, rule, object, part, ` + sign + `sum(amount), ` + sign + `sum(items) FROM moved GROUP BY 1, 2, 3, 4
		ON CONFLICT (tenant, rule, object, part) DO UPDATE
		SET amount = s.amount + excluded.amount, items = s.items + excluded.items`
}

// takeBackItems removes what the changed sources had added to the sums.
func takeBackItems(ctx context.Context, tx pgx.Tx, tenant id.Tenant) error {
	return byLookup(ctx, tx, func() error {
		_, err := tx.Exec(ctx, `
			WITH moved AS (
				DELETE FROM checkpoint_items WHERE tenant = $1
					AND source IN (SELECT key FROM changed_keys WHERE kind IN ('order', 'lines', 'source'))
				RETURNING *
			) `+addToSums("-"), pgx.QueryExecModeExec, string(tenant))
		return err
	})
}

// addItems stores the items of every rule with sums, and adds them to those.
func addItems(ctx context.Context, tx pgx.Tx, byOrder, byDay scope) error {
	for _, r := range rules {
		if r.sums == nil {
			continue
		}
		within := byOrder
		if r.sums.ofLines {
			within = byDay
		}
		_, err := tx.Exec(ctx, within.with(addToSums("+"), `moved AS (
			INSERT INTO checkpoint_items
			SELECT tenant, source, `+quoted(r.name)+`, object, part, sum(amount), count(*) FROM `+r.sums.rows()+`
			GROUP BY 1, 2, 4, 5 RETURNING *)`), pgx.QueryExecModeExec)
		if err != nil {
			return fmt.Errorf("sum %s: %w", r.name, err)
		}
	}
	return nil
}

// Distrust has the tenant's next close verify everything.
// A close that is under way puts its checkpoint back, but leaves the note.
func Distrust(ctx context.Context, tx pgx.Tx, tenant id.Tenant) error {
	_, err := tx.Exec(ctx, `WITH forgotten AS (DELETE FROM checkpoints WHERE tenant = $1)
		INSERT INTO unverified_changes (tenant, kind, keys) VALUES ($1, 'everything', '{}')`, tenant)
	return err
}

// ForgetChanges deletes up to limit notes that no close will read, since their tenants have no checkpoint.
// While a close runs it may be making one, and needs the notes that are written meanwhile.
// The note of a rewrite stays while there are positions, because it keeps reports from building on them.
func ForgetChanges(ctx context.Context, db *postgres.DB, limit int) (int, error) {
	// A tenant that has stopped closing would gather notes for ever. One that closes monthly keeps its checkpoint.
	_, err := db.Exec(ctx, `DELETE FROM checkpoints c WHERE keys_before < now() - interval '40 days'
		AND NOT EXISTS (SELECT FROM closes WHERE tenant = c.tenant AND status = 'running')`)
	if err != nil {
		return 0, err
	}
	deleted, err := db.Exec(ctx, `
		DELETE FROM unverified_changes WHERE ctid = ANY (ARRAY(
			SELECT noted.ctid FROM tenants t, LATERAL (
				SELECT ctid FROM unverified_changes WHERE tenant = t.name
					AND (kind <> 'everything' OR NOT EXISTS (SELECT FROM day_positions WHERE tenant = t.name))
				LIMIT $1 FOR UPDATE SKIP LOCKED) noted
			WHERE NOT EXISTS (SELECT FROM checkpoints WHERE tenant = t.name)
				AND NOT EXISTS (SELECT FROM closes WHERE tenant = t.name AND status = 'running')
			LIMIT $1))`, limit)
	return int(deleted.RowsAffected()), err
}
