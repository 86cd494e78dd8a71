package risk

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// A measure that would have to read more events than this is not taken, and its rule errs.
const maxCounted = 100_000

// Each source yields the rows that a question q is about: an ID, a time, an amount with its currency, whether it
// still stands, and the value that distinct counts.
const (
	fromEvents = `
		SELECT id, created_at, amount, currency,
			NOT EXISTS (SELECT FROM orders WHERE id = e.id AND status IN ('failed', 'canceled')), %s
		FROM risk_events e WHERE tenant = asked.tenant AND %q = q.value AND asked.type IN (type, 'any')`
	fromLog = `
		SELECT id, created_at, amount, currency, NOT refused AND (type <> 'hold' OR NOT EXISTS (
			SELECT FROM holds WHERE id = m.id AND status IN ('released', 'expired'))), %s
		FROM risk_movements m WHERE tenant = asked.tenant AND %q = q.value AND asked.type IN (type, 'any')`
	fromEntries = `
		SELECT transaction_id, created_at, amount, currency, true, NULL FROM entries e
		WHERE account_id = %s AND created_at > $9 AND amount > 0
			AND (SELECT type FROM transactions WHERE tenant = e.tenant AND id = e.transaction_id) = 'direct'`
	fromHolds = `
		SELECT id, created_at, amount, currency, status IN ('held', 'captured'), NULL FROM holds
		WHERE from_account = %s AND id >= 'hld_' || q.lowest_id AND order_id IS NULL`
)

// What shares a moment with the subject, as a commit's transactions do, comes before it only by its ID.
const inWindow = `
	SELECT * FROM (%s) source (id, created_at, amount, currency, stands, what)
	WHERE created_at > q.since AND created_at <= q.until AND id <> q.own AND (created_at < q.until OR id < q.own)`

// No window begins before $9. As a parameter, it rules out partitions before any is opened.
const readTallies = `
	SELECT q.n, tally.*
	FROM (SELECT $1::text, $2::text, $9::timestamptz) AS asked (tenant, type, earliest),
		unnest($3::text[], $4::text[], $5::timestamptz[], $6::timestamptz[], $7::text[], $8::text[])
			WITH ORDINALITY AS q (value, currency, since, until, own, lowest_id, n),
		LATERAL (SELECT %s FROM (%s LIMIT %d + 1) e HAVING count(*) <= %[3]d) tally`

// sources returns where the measure's history is. Transactions and holds are read from the books wherever those
// can tell, so that a posting writes nothing more for them, and a new rule knows what came before it.
func (m measure) sources() []string {
	switch {
	case m.aggregate == distinctOf:
		what := pgx.Identifier{m.of}.Sanitize()
		return []string{fmt.Sprintf(fromEvents, what, m.by), fmt.Sprintf(fromLog, what, m.by)}
	case !m.ofLedger():
		return []string{fmt.Sprintf(fromEvents, "NULL", m.by)}
	case m.byContext():
		return []string{fmt.Sprintf(fromLog, "NULL", m.by)}
	}
	books, accounts := fromEntries, `q.value`
	if m.of == string(ledger.HoldMovement) {
		books = fromHolds
	}
	if m.by == wire.RiskDimensionOwner {
		accounts = `ANY(ARRAY(SELECT id FROM accounts WHERE tenant = asked.tenant AND owner = q.value))`
	}
	sources := []string{fmt.Sprintf(books, accounts)}
	if m.aggregate == attemptsOf {
		sources = append(sources, fmt.Sprintf(fromLog, "NULL", m.by)+` AND refused`)
	}
	return sources
}

// aggregation returns the SQL for a tally's total and its distinct values.
func (m measure) aggregation() string {
	switch m.aggregate {
	case sumOf:
		amount := `amount`
		if m.of == string(ledger.HoldMovement) { // A capture frees what it does not take.
			amount = `coalesce((SELECT nullif(captured, 0) FROM holds WHERE id = e.id), amount)`
		}
		return fmt.Sprintf(`least(coalesce(sum(%s) FILTER (WHERE currency = q.currency AND stands), 0), %d)::bigint,
			NULL::text[]`, amount, money.MaxTotal)
	case distinctOf:
		return `count(DISTINCT what), array_agg(DISTINCT what) FILTER (WHERE what IS NOT NULL)`
	case countOf:
		return `count(DISTINCT id) FILTER (WHERE stands), NULL::text[]`
	default:
		return `count(DISTINCT id), NULL::text[]`
	}
}

func (m measure) sql() string {
	sources := slicex.Map(m.sources(), func(source string) string { return fmt.Sprintf(inWindow, source) })
	return fmt.Sprintf(readTallies, m.aggregation(), strings.Join(sources, " UNION ALL "), maxCounted)
}

func (q question) since() time.Time { return q.now.Add(-q.window) }

type storedTally struct {
	Position int
	Total    int64
	Values   []string
}

// queueReads answers the questions, with one statement a measure.
func (h history) queueReads(batch *pgx.Batch, tenant id.Tenant) {
	byMeasure := map[measure][]question{}
	for q := range h {
		byMeasure[q.measure] = append(byMeasure[q.measure], q)
	}
	for m, questions := range byMeasure {
		query := batch.Queue(m.sql(), tenant, m.eventType(),
			slicex.Map(questions, func(q question) string { return q.value }),
			slicex.Map(questions, func(q question) string { return string(q.currency) }),
			slicex.Map(questions, question.since),
			slicex.Map(questions, func(q question) time.Time { return q.until }),
			slicex.Map(questions, func(q question) string { return q.own }),
			slicex.Map(questions, func(q question) string { return id.Floor(q.since().Add(-id.OrderSlack)) }),
			slices.MinFunc(slicex.Map(questions, question.since), time.Time.Compare))
		postgres.Each(query, pgx.RowToStructByPos[storedTally], func(stored storedTally) {
			t := &tally{total: stored.Total, values: make(map[string]bool, len(stored.Values))}
			for _, value := range stored.Values {
				t.values[value] = true
			}
			h[questions[stored.Position-1]] = t
		})
	}
}
