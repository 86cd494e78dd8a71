package ledger

import (
	"context"
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Entries are partitioned by month, and a statement opens every partition that its times allow.
// So the weeks next to where a page starts are read first, and the rest only if they do not fill it.
const nearby = 31 * 24 * time.Hour

// span is a stretch of an account's entries. They must all be committed, so that reading it in parts misses none.
type span struct {
	account       id.Account
	since, before time.Time
	first, last   int64 // sequences
	newestFirst   bool
}

// parts divides the span's time, in the order in which it is read.
func (s span) parts() []span {
	if s.before.Sub(s.since) <= nearby {
		return []span{s}
	}
	near, far := s, s
	if s.newestFirst {
		near.since = s.before.Add(-nearby)
		far.before = near.since
	} else {
		near.before = s.since.Add(nearby)
		far.since = near.before
	}
	return []span{near, far}
}

// read returns up to limit entries. Unlike other lists it has one good plan, which is cached.
func (s span) read(ctx context.Context, q postgres.Querier, limit int) (lines []line, err error) {
	order := "e.created_at, e.sequence"
	if s.newestFirst {
		order = "e.created_at DESC, e.sequence DESC"
	}
	limit = int(min(int64(limit), s.last-s.first+1))
	for _, part := range s.parts() {
		if len(lines) >= limit {
			break
		}
		found, err := postgres.All(ctx, q, scanLine, selectLines+`
			WHERE e.account_id = $1 AND e.created_at >= $2 AND e.created_at < $3 AND e.sequence BETWEEN $4 AND $5
			ORDER BY `+order+` LIMIT $6`, s.account, part.since, part.before, s.first, s.last, limit-len(lines))
		if err != nil {
			return nil, err
		}
		lines = append(lines, found...)
	}
	return lines, nil
}
