package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/payloom/payloom/internal/base/id"
)

// Partitioned is a table that is split by time.
type Partitioned struct {
	Name   string
	key    string
	prefix string // of the key, if that is an ID and not a time
	months int    // in one partition
}

// The tables that other packages name.
var (
	Entries = Partitioned{Name: "entries", key: "created_at", months: 1}
	Events  = Partitioned{Name: "events", key: "id", prefix: "evt_", months: 1}
)

// PartitionedTables lists them all. Those that are read without a time have few partitions, of a year each.
var PartitionedTables = []Partitioned{
	Entries,
	Events,
	{Name: "risk_decisions", key: "id", prefix: "dec_", months: 12},
	{Name: "audit_log", key: "id", prefix: "aud_", months: 12},
	{Name: "statement_blocks", key: "statement_id", prefix: "stm_", months: 12},
}

// Partition holds a table's rows from Starts up to Ends. The first has no start, and the last has no end.
type Partition struct {
	Name         string
	Starts, Ends time.Time
}

// Partitions returns the table's partitions, oldest first.
func (t Partitioned) Partitions(ctx context.Context, q Querier) ([]Partition, error) {
	found, err := All(ctx, q, scanPartition, `
		SELECT name, starts::timestamp, ends::timestamp FROM partitions WHERE parent = $1 ORDER BY starts NULLS FIRST`,
		t.Name)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s has no partitions", t.Name)
	}
	return found, nil
}

func scanPartition(row pgx.CollectableRow) (p Partition, err error) {
	err = row.Scan(&p.Name, (*zeronull.Timestamp)(&p.Starts), (*zeronull.Timestamp)(&p.Ends))
	return p, err
}

// KeyAt returns the lowest key of a moment. Keys in this form sort as text.
func (t Partitioned) KeyAt(moment time.Time) string {
	if t.prefix == "" {
		return moment.UTC().Format("2006-01-02 15:04:05-07")
	}
	return t.prefix + id.Floor(moment)
}

// BoundaryAfter returns the first start of a month, or of a year, that is later than a moment.
func (t Partitioned) BoundaryAfter(moment time.Time) time.Time {
	year, month, _ := moment.UTC().Date()
	passed := (int(month) - 1) / t.months * t.months
	return time.Date(year, time.Month(passed+t.months+1), 1, 0, 0, 0, 0, time.UTC)
}

// Between names the partition of a span of time.
func (t Partitioned) Between(starts, ends time.Time) Partition {
	if starts.IsZero() {
		return Partition{Name: t.Name + "_first", Ends: ends}
	}
	return Partition{Name: t.Name + starts.Format("_2006_01"), Starts: starts, Ends: ends}
}

// CreateSQL makes a table that is fit to be attached. It blocks no traffic.
func (t Partitioned) CreateSQL(name string) string {
	return fmt.Sprintf(`CREATE TABLE %[1]s (LIKE %[2]s INCLUDING ALL); SELECT copy_table_guards('%[2]s', '%[1]s');`,
		name, t.Name)
}

// AttachSQL makes a table a partition. It reads the table, unless a constraint vouches for its rows.
func (t Partitioned) AttachSQL(p Partition) string {
	bound := func(moment time.Time, open string) string {
		if moment.IsZero() {
			return open
		}
		return "'" + t.KeyAt(moment) + "'"
	}
	return fmt.Sprintf(`ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%s) TO (%s);`,
		t.Name, p.Name, bound(p.Starts, "MINVALUE"), bound(p.Ends, "MAXVALUE"))
}

// renameSQL renames a partition's indexes too, so that a query plan shows whose they are.
func renameSQL(from, to string) string {
	return fmt.Sprintf(`
		ALTER TABLE %[1]s RENAME TO %[2]s;
		DO $$ DECLARE old text; BEGIN
			FOR old IN SELECT indexrelid::regclass FROM pg_index WHERE indrelid = '%[2]s'::regclass LOOP
				EXECUTE format('ALTER INDEX %%s RENAME TO %%s', old, replace(old, '%[1]s', '%[2]s'));
			END LOOP;
		END $$;`, from, to)
}
