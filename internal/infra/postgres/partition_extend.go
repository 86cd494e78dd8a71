package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/payloom/payloom/internal/base/clock"
)

const (
	// The last partition, which has no end, starts at least this far ahead. So it is empty when it is given one.
	partitionsAhead = 31 * 24 * time.Hour
	// A partition of up to this many bytes is read in a few milliseconds, which traffic can wait for.
	smallPartition = 1 << 20
	lastYear       = 9999
	// A reader locks each partition of entries, and its two indexes.
	locksPerPartition = 3
)

var (
	errFenceStands = errors.New("its constraint `fence` could not be dropped, and will refuse writes in a month")
	errFewLocks    = errors.New("a report could not lock more of them: raise max_locks_per_transaction")
	errLarge       = errors.New("it is too large to split without a fence")
)

// ExtendPartitions makes the partitions of the coming month. Any number of processes may call it at once.
// A table that is busy is left for the next call: no write depends on this.
func (db *DB) ExtendPartitions(ctx context.Context) error {
	return db.extendAll(ctx, true, ErrBusy)
}

// extendSmallPartitions is for migrating. It puts up no fence, since no worker that knows of fences may ever follow.
func (db *DB) extendSmallPartitions(ctx context.Context) error {
	return db.extendAll(ctx, false, ErrBusy, errLarge, errFewLocks)
}

func (db *DB) extendAll(ctx context.Context, mayFence bool, canWait ...error) (failures error) {
	for _, table := range PartitionedTables {
		err := db.extend(ctx, table, mayFence)
		waits := slices.ContainsFunc(canWait, func(cause error) bool { return errors.Is(err, cause) })
		if !waits || errors.Is(err, errFenceStands) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// extend goes by the database's clock, so that one process with a wrong clock cannot misplace a boundary.
func (db *DB) extend(ctx context.Context, table Partitioned, mayFence bool) error {
	var now time.Time
	if err := db.QueryRow(ctx, `SELECT now()`).Scan(&now); err != nil {
		return err
	}
	return db.extendAt(ctx, table, clock.FromReal(now), mayFence)
}

func (db *DB) extendAt(ctx context.Context, table Partitioned, now time.Time, mayFence bool) error {
	_, due, err := table.dueForSplit(ctx, db, now)
	if err != nil {
		return err
	}
	if !due {
		return nil
	}
	err = db.withUpkeep(ctx, table, func(u upkeep) error {
		// Attaching a partition would build any index that it lacks, while traffic waits.
		if err := u.completeIndexes(ctx); err != nil {
			return err
		}
		for { // Each split moves the last partition's start past now, or on by a month.
			last, due, err := table.dueForSplit(ctx, u, now)
			if err != nil {
				return err
			}
			if !due {
				return nil
			}
			if err := u.split(ctx, last, now, mayFence); err != nil {
				return err
			}
		}
	})
	if err != nil {
		return fmt.Errorf("make partitions of %s: %w", table.Name, err)
	}
	return nil
}

func (t Partitioned) dueForSplit(ctx context.Context, q Querier, now time.Time) (last Partition, due bool, err error) {
	all, err := t.Partitions(ctx, q)
	if err != nil {
		return last, false, err
	}
	last = all[len(all)-1]
	return last, last.Starts.Before(now.Add(partitionsAhead)), nil
}

// split divides the last partition's time in two. Its rows stay where they are, so one part is empty.
func (u upkeep) split(ctx context.Context, last Partition, now time.Time, mayFence bool) error {
	if err := u.removeFence(ctx, last); err != nil {
		return err
	}
	var large, lockable bool
	if err := u.QueryRow(ctx, `
		SELECT pg_relation_size($1) > $2, (count(*) + 1) * $3 <= current_setting('max_locks_per_transaction')::int
		FROM partitions WHERE parent = $4`,
		last.Name, smallPartition, locksPerPartition, u.table.Name).Scan(&large, &lockable); err != nil {
		return err
	}
	if !lockable {
		return errFewLocks
	}
	if large && !mayFence {
		return errLarge
	}
	// Finding the keys may read the whole partition, which would be in vain.
	if err := u.checkNoLongTransaction(ctx); err != nil {
		return err
	}
	var lowest, highest string
	if err := u.QueryRow(ctx, fmt.Sprintf(`
		SELECT coalesce(min(%[1]s)::text, ''), coalesce(max(%[1]s)::text, '') FROM %[2]s`,
		u.table.key, last.Name)).Scan(&lowest, &highest); err != nil {
		return err
	}
	if large {
		now = now.Add(partitionsAhead) // The fence must lie beyond whatever is written while it stands.
	}
	at := u.table.BoundaryAfter(now)
	if !at.After(last.Starts) {
		at = u.table.BoundaryAfter(last.Starts)
	}
	if !large && lowest >= u.table.KeyAt(at) {
		return u.alter(ctx, u.table.startLater(last, at))
	}
	for ; highest >= u.table.KeyAt(at); at = u.table.BoundaryAfter(at) {
		if at.Year() >= lastYear {
			return fmt.Errorf("the key %.64q in %s is of no time", highest, last.Name)
		}
	}
	if large {
		return u.endBehindFence(ctx, last, at)
	}
	return u.alter(ctx, u.table.end(last, at))
}

// end gives the last partition an end, and puts an empty one after it.
func (t Partitioned) end(last Partition, at time.Time) alteration {
	next := t.Between(at, time.Time{})
	last.Ends = at
	return alteration{
		partitions: []string{last.Name},
		prepare:    t.CreateSQL(next.Name),
		exclusive:  t.detachSQL(last) + t.AttachSQL(last) + t.AttachSQL(next),
	}
}

// startLater puts an empty partition before the last, whose only rows come from a clock that was ahead.
func (t Partitioned) startLater(last Partition, at time.Time) alteration {
	before, after := t.Between(last.Starts, at), t.Between(at, time.Time{})
	return alteration{
		partitions: []string{last.Name},
		prepare:    t.CreateSQL(t.draftName()),
		exclusive: t.detachSQL(last) + renameSQL(last.Name, after.Name) + renameSQL(t.draftName(), before.Name) +
			t.AttachSQL(before) + t.AttachSQL(after),
	}
}

func (t Partitioned) draftName() string { return t.Name + "_draft" }

func (t Partitioned) detachSQL(p Partition) string {
	return fmt.Sprintf(`ALTER TABLE %s DETACH PARTITION %s;`, t.Name, p.Name)
}

// endBehindFence ends a partition that is too large to read while traffic waits. The fence is a constraint that
// says the same as the new bounds. It is validated while traffic flows, and then spares PostgreSQL the reading.
func (u upkeep) endBehindFence(ctx context.Context, last Partition, at time.Time) error {
	within := fmt.Sprintf(`%s < '%s'`, u.table.key, u.table.KeyAt(at))
	if !last.Starts.IsZero() {
		within += fmt.Sprintf(` AND %s >= '%s'`, u.table.key, u.table.KeyAt(last.Starts))
	}
	if err := u.alter(ctx, alteration{
		partitions: []string{last.Name},
		exclusive:  fmt.Sprintf(`ALTER TABLE %s ADD CONSTRAINT fence CHECK (%s) NOT VALID;`, last.Name, within),
	}); err != nil {
		return err
	}
	_, err := u.Exec(ctx, `ALTER TABLE `+last.Name+` VALIDATE CONSTRAINT fence`)
	if err == nil {
		change := u.table.end(last, at)
		change.exclusive += dropFenceSQL(last)
		// The reading may have taken hours, so it is not given up at the first obstacle.
		err = whileBusy(ctx, func() error { return u.alter(ctx, change) })
	}
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), unlockTimeout)
		defer cancel()
		return errors.Join(err, whileBusy(ctx, func() error { return u.removeFence(ctx, last) }))
	}
	return nil
}

// removeFence clears up after a split that was cut off.
func (u upkeep) removeFence(ctx context.Context, p Partition) error {
	var stands bool
	const find = `SELECT EXISTS (SELECT FROM pg_constraint WHERE conrelid = $1::regclass AND conname = 'fence')`
	if err := u.QueryRow(ctx, find, p.Name).Scan(&stands); err != nil {
		return err
	}
	if !stands {
		return nil
	}
	if err := u.alter(ctx, alteration{partitions: []string{p.Name}, exclusive: dropFenceSQL(p)}); err != nil {
		return fmt.Errorf("%s: %w: %w", p.Name, errFenceStands, err)
	}
	return nil
}

func dropFenceSQL(p Partition) string { return `ALTER TABLE ` + p.Name + ` DROP CONSTRAINT fence;` }
