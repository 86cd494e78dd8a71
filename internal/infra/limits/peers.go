package limits

import (
	"context"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/infra/postgres"
)

// A process keeps this many reports, so that a peer which reads late misses none.
const reportsKept = 64

// report is what a process tells the others.
type report struct {
	Spent  map[string]spending `json:"spent,omitempty"`
	Claims map[string]claim    `json:"claims,omitempty"`
	Left   bool                `json:"left,omitempty"`
}

type received struct {
	Process  string
	Sequence int64
	Age      time.Duration
	Report   report
}

// publish commits a report. A process's first also clears away those of processes that are long gone.
func (l *Limiter) publish(ctx context.Context, r report) error {
	if l.sequence++; l.sequence == 1 {
		const tidy = `DELETE FROM limit_reports WHERE scope = $1 AND reported_at < now() - interval '1 minute'`
		if _, err := l.db.Exec(ctx, tidy, l.scope); err != nil {
			return err
		}
	}
	// A report whose sender gave up on it may still arrive, and must not replace a later one.
	_, err := l.db.Exec(ctx, `
		INSERT INTO limit_reports AS r (scope, process, position, sequence, reported_at, report)
		VALUES ($1, $2, $3, $4, now(), $5)
		ON CONFLICT (scope, process, position) DO UPDATE
		SET sequence = excluded.sequence, reported_at = excluded.reported_at, report = excluded.report
		WHERE r.sequence < excluded.sequence`,
		l.scope, l.process, l.sequence%reportsKept, l.sequence, r)
	return err
}

// receive returns the others' reports that are new to this process, each one's in order.
func (l *Limiter) receive(ctx context.Context) ([]received, error) {
	known := map[string]int64{}
	for process, p := range l.peers {
		known[process] = p.sequence
	}
	return postgres.All(ctx, l.db, pgx.RowToStructByPos[received], `
		SELECT process, sequence, now() - reported_at, report FROM limit_reports
		WHERE scope = $1 AND process <> $2 AND reported_at > now() - $3::interval
			AND sequence > coalesce(($4::jsonb ->> process)::bigint, 0)
		ORDER BY sequence`,
		l.scope, l.process, lease, known)
}

// peers is what was last heard from each of the other processes.
type peers map[string]*peer

type peer struct {
	sequence int64
	claims   map[string]claim
	left     bool
	silent   time.Duration
}

// update takes in new reports, and forgets the processes that have been silent for a lease. Time in which this
// process heard nothing at all hardly counts, or the first one back after an outage would take the others for dead.
func (ps peers) update(reports []received, elapsed time.Duration) {
	for _, p := range ps {
		p.silent += min(elapsed, reportAloneEvery)
	}
	for _, r := range reports {
		ps[r.Process] = &peer{sequence: r.Sequence, claims: r.Report.Claims, left: r.Report.Left, silent: r.Age}
	}
	maps.DeleteFunc(ps, func(_ string, p *peer) bool { return p.silent > lease })
}

func (ps peers) count() (running int) {
	for _, p := range ps {
		if !p.left {
			running++
		}
	}
	return running
}

func (ps peers) claimsOn(slots string) (claims []claim) {
	for process, p := range ps {
		if c, found := p.claims[slots]; found {
			c.process = process
			claims = append(claims, c)
		}
	}
	return claims
}
