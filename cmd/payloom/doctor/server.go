package doctor

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	noticeableSkew = 2 * time.Second
	harmfulSkew    = 30 * time.Second
	// A rolling upgrade starts a new API and a new worker before it stops the old ones.
	surgeProcesses = 2
)

// serverFacts is what any role can learn of PostgreSQL, with no schema.
type serverFacts struct {
	Version           string
	ReadOnly          bool
	Fsync             bool
	FullPageWrites    bool
	SynchronousCommit string
	NamesStandbys     bool
	Synchronous       int // standbys that commits wait for
	Hidden            int // standbys whose state the role may not see
	Archives          bool
	HasArchived       bool
	ArchiveFails      bool
	Superuser         bool
	MayUseTemporary   bool
	OwnsTables        bool
	Connections       int // that the role may open

	Skew time.Duration `db:"-"` // the least by which its clock differs from ours
}

const selectServer = `
	SELECT split_part(current_setting('server_version'), ' ', 1),
		current_setting('transaction_read_only')::boolean,
		current_setting('fsync')::boolean, current_setting('full_page_writes')::boolean,
		current_setting('synchronous_commit'), current_setting('synchronous_standby_names') <> '',
		(SELECT count(*) FROM pg_stat_replication WHERE sync_state IN ('sync', 'quorum')),
		(SELECT count(*) FROM pg_stat_replication WHERE sync_state IS NULL),
		current_setting('archive_mode') <> 'off', a.last_archived_time IS NOT NULL,
		coalesce(a.last_failed_time > coalesce(a.last_archived_time, '-infinity'), false),
		r.rolsuper, has_database_privilege(d.oid, 'TEMPORARY'),
		coalesce((SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = to_regclass('entries')), true),
		least(current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int
				- coalesce(current_setting('reserved_connections', true)::int, 0),
			nullif(r.rolconnlimit, -1), nullif(d.datconnlimit, -1))
	FROM pg_stat_archiver a, pg_roles r, pg_database d
	WHERE r.rolname = session_user AND d.datname = current_database()`

func readServer(ctx context.Context, db *postgres.DB) (serverFacts, error) {
	server, err := postgres.One(ctx, db, pgx.RowToStructByPos[serverFacts], pgx.ErrNoRows, selectServer)
	if err != nil {
		return server, err
	}
	var theirs time.Time
	asked := time.Now()
	err = db.QueryRow(ctx, `SELECT clock_timestamp()`).Scan(&theirs)
	server.Skew = max(asked.Sub(theirs), time.Until(theirs), 0) // A slow answer is no skew.
	return server, err
}

func judgeDatabase(f facts) Finding {
	switch {
	case f.serverErr != nil:
		return found(Fail, "The database cannot be reached: %v.", f.serverErr).
			advise("See that PostgreSQL runs, and that --database-url is right.")
	case f.server.ReadOnly:
		return found(Fail, "The database is read-only, as a standby is.").
			advise("Name the primary, or name every server and add target_session_attrs=read-write.")
	}
	return found(Pass, "PostgreSQL %s answers, and is the primary.", f.server.Version)
}

func judgeSkew(f facts) Finding {
	status := Warn
	switch {
	case f.server.Skew < noticeableSkew:
		return found(Pass, "This machine's clock is within %s of the database's.", noticeableSkew)
	case f.server.Skew >= harmfulSkew:
		status = Fail
	}
	return found(status, "This machine's clock is %s from the database's.", f.server.Skew.Round(time.Second)).
		advise("Keep every machine's clock right with NTP.")
}

func judgeRole(f facts) Finding {
	switch {
	case f.server.Superuser:
		return found(Fail, "Payloom connects as a superuser, who can switch off the guards of the books and run "+
			"programs on the server.").advise("Connect as an ordinary role that owns the database.")
	case !f.server.OwnsTables:
		return found(Fail, "The role does not own the tables, so workers cannot make their partitions.").
			advise("Connect as the role that ran 'payloom migrate'.")
	case !f.server.MayUseTemporary:
		return found(Fail, "The role may not make temporary tables, so no day can be closed.").
			advise("Grant it TEMPORARY on the database.")
	}
	return found(Pass, "The role is no superuser, and has the privileges that Payloom needs.")
}

func judgeDurability(f facts) Finding {
	var off []string
	if !f.server.Fsync {
		off = append(off, "fsync")
	}
	if f.server.SynchronousCommit == "off" {
		off = append(off, "synchronous_commit")
	}
	switch {
	case len(off) > 0:
		return found(Fail, "A crash can lose payments that were acknowledged, because these are off: %s.", list(off)).
			advise("Turn them on, for the server and for Payloom's role and database.")
	case !f.server.FullPageWrites:
		return found(Warn, "full_page_writes is off, so a power cut can leave a page half written.").
			advise("Turn it on, unless your storage writes whole pages or none.")
	}
	return found(Pass, "A commit is on the disk before it is acknowledged.")
}

func judgeStandby(f facts) Finding {
	const turnOn = "Set synchronous_commit to on."
	switch s := f.server; {
	case !s.NamesStandbys:
		return found(Warn, "Commits wait for no standby, so losing this server can lose acknowledged payments.").
			advise("Name a standby in synchronous_standby_names, unless your provider copies the disk synchronously.")
	case s.SynchronousCommit == "off" || s.SynchronousCommit == "local":
		return found(Fail, "A standby is named, but commits do not wait for it: synchronous_commit is %s.",
			s.SynchronousCommit).advise(turnOn)
	case s.Synchronous+s.Hidden == 0:
		return found(Fail, "No synchronous standby is connected, so every commit hangs.").
			advise("Start the standby, with the application_name that synchronous_standby_names has.")
	case s.SynchronousCommit == "remote_write":
		return found(Warn, "Commits do not wait for the standby's disk: synchronous_commit is remote_write.").
			advise(turnOn)
	case s.Synchronous == 0:
		return found(Unchecked, "A standby is connected, but this role may not see whether it is the one named.").
			advise("Grant the role pg_read_all_stats, or read sync_state in pg_stat_replication yourself.")
	}
	return found(Pass, "A commit is on a standby's disk before it is acknowledged.")
}

func judgeArchive(f facts) Finding {
	switch {
	case !f.server.Archives:
		return found(Warn, "The write-ahead log is not archived, so a restore loses all that followed the backup.").
			advise("Set archive_mode and archive_command, unless your provider or pg_receivewal keeps the log.")
	case f.server.ArchiveFails:
		return found(Fail, "The last attempt to archive the write-ahead log failed, and the disk will fill.").
			advise("Read the cause in PostgreSQL's log.")
	case !f.server.HasArchived:
		return found(Warn, "Archiving is on, but nothing has been archived yet.").
			advise("See that archive_command is set, and try it with SELECT pg_switch_wal().")
	}
	return found(Pass, "The write-ahead log is archived.")
}

func judgeConnections(f facts) Finding {
	const advice = "Raise max_connections and any limit on the role or database, or lower --database-connections."
	each := f.MostConnections()
	finding := found(Pass, "%d processes may open %d connections each, and PostgreSQL allows %d.",
		f.Processes, each, f.server.Connections)
	switch room := f.server.Connections / each; {
	case room < f.Processes:
		return found(Fail, "%s", finding.Detail).advise(advice)
	case room < f.Processes+surgeProcesses:
		return found(Warn, "%s That leaves no room for two more during an upgrade.", finding.Detail).advise(advice)
	}
	return finding
}
