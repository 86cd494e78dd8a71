package risk

import (
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Other processes' clocks may be ahead of ours, and their orders count all the same.
var farFuture = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// viewpoint is the place in time from which history is read.
type viewpoint struct {
	now   time.Time // windows reach back from here
	until time.Time
	own   string // the ID of what is measured, if it may be stored already
}

// question is a measure of one account, device or other value.
type question struct {
	measure
	viewpoint
	value    string
	currency money.Currency // for a sum
}

func (m measure) about(seen *facts, from viewpoint) question {
	q := question{measure: m, viewpoint: from, value: seen.valueOf(m.by)}
	if m.aggregate == sumOf {
		q.currency = seen.Currency
	}
	return q
}

// tally is the answer to a question.
type tally struct {
	total  int64
	values map[string]bool // what distinct has seen
}

// history holds the questions that have been asked. An unread or too large question has no tally.
type history map[question]*tally

func (h history) ask(measures []measure, seen *facts, from viewpoint) {
	for _, m := range measures {
		if q := m.about(seen, from); q.value != "" {
			h[q] = nil
		}
	}
}

// measure fills in the facts' measures, from history and from the subject: an order, or all postings of a movement.
func (h history) measure(measures []measure, seen *facts, subject []*facts, from viewpoint) {
	seen.Measures = make(map[string]int64, len(measures))
	for _, m := range measures {
		q := m.about(seen, from)
		if q.value == "" { // Having no device is not sharing one.
			seen.Measures[m.name], _ = new(tally).plus(q, []*facts{seen})
		} else if earlier := h[q]; earlier != nil {
			seen.Measures[m.name], _ = earlier.plus(q, subject)
		}
	}
}

// add counts a movement that is not stored yet, so that those after it in the same commit see it.
func (h history) add(measures []measure, postings []*facts, refused bool, from viewpoint) {
	for _, m := range measures {
		if refused && (m.aggregate == countOf || m.aggregate == sumOf) {
			continue
		}
		var counted []*tally
		for _, seen := range postings {
			q := m.about(seen, from)
			t := h[q]
			if t == nil || slices.Contains(counted, t) {
				continue
			}
			counted = append(counted, t)
			var news []string
			t.total, news = t.plus(q, postings)
			for _, value := range news {
				t.values[value] = true
			}
		}
	}
}

// plus returns the total with the subject's share in it, and the distinct values that the subject brings.
// A transaction counts once, however many of its postings the question is about.
func (t *tally) plus(q question, subject []*facts) (total int64, news []string) {
	total = t.total
	for _, seen := range subject {
		if !q.counts(seen.Kind) || q.about(seen, q.viewpoint) != q {
			continue
		}
		switch q.aggregate {
		case sumOf:
			total = min(total+seen.AmountMinor, money.MaxTotal)
		case distinctOf:
			value := seen.valueOf(wire.RiskDimension(q.of))
			if value != "" && !t.values[value] && !slices.Contains(news, value) {
				total, news = total+1, append(news, value)
			}
		case countOf, attemptsOf:
			return total + 1, nil
		}
	}
	return total, news
}

func (m measure) eventType() string {
	if m.aggregate == distinctOf {
		return anyType
	}
	return m.of
}

// counts reports whether an order or a movement of that kind adds to the measure.
func (m measure) counts(kind string) bool {
	return m.aggregate == distinctOf || m.of == kind || (m.of == anyType && !slices.Contains(ledgerKinds, kind))
}

// ofLedger reports whether the measure counts transactions or holds, and nothing else.
func (m measure) ofLedger() bool { return slices.Contains(ledgerKinds, m.eventType()) }

// byContext reports whether the measure is by something that the books do not store.
func (m measure) byContext() bool { return slices.Contains(contextDimensions, m.by) }

// pastEvent is an order, or something that a caller has reported, as the history keeps it.
type pastEvent struct {
	id string
	*facts
	forBacktests *facts // an order's
}

const eventColumns postgres.Columns = `id text, tenant text, type text, account text, owner text, device text, ip text,
	"user" text, amount bigint, currency text, facts json, created_at timestamptz`

var insertEvents = `INSERT INTO risk_events (` + eventColumns.Names("") + `)
	SELECT id, tenant, type, account, nullif(owner, ''), nullif(device, ''), nullif(ip, ''), nullif("user", ''),
		amount, currency, facts, created_at
	FROM ` + eventColumns.Unnest("e") + ` ON CONFLICT DO NOTHING`

func queueEvents(batch *pgx.Batch, tenant id.Tenant, events ...pastEvent) {
	if len(events) == 0 {
		return
	}
	batch.Queue(insertEvents, postgres.Arrays(events, func(e pastEvent) []any {
		return []any{
			&e.id, &tenant, &e.Kind, &e.Account.ID,
			new(e.valueOf(wire.RiskDimensionOwner)), new(e.valueOf(wire.RiskDimensionDevice)),
			new(e.valueOf(wire.RiskDimensionIP)), new(e.valueOf(wire.RiskDimensionUser)),
			&e.AmountMinor, &e.Currency, &e.forBacktests, &e.Now,
		}
	})...)
}
