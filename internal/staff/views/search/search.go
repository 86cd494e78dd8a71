// Package search owns the finding of an object by any name that it goes by, in the tables of every package.
// Each source is read by an index: a customer's name and email address by their parts, and all others whole.
package search

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// MaxHits is the most that one search returns.
const MaxHits = 50

// Hit is an object that was found.
type Hit struct {
	ID      string
	Matched string // which of its names was given
	// Orders and accounts have these too.
	Status, Title string
	Amount        *money.Money
	Email         string // of an account, which tells namesakes apart
}

// home is the table of the objects whose IDs have a prefix.
type home struct {
	table string
	shown string // the column that names what stands for the object
	scope wire.Scope
}

var homes = map[string]home{
	"pay": {table: "orders"}, "ref": {table: "orders"}, "trf": {table: "orders"}, "out": {table: "orders"},
	"acc": {table: "accounts"}, "txn": {table: "transactions"}, "hld": {table: "holds"}, "dsp": {table: "disputes"},
	"brk": {table: "breaks"}, "rec": {table: "reconciliations"}, "stm": {table: "statements"}, "cls": {table: "closes"},
	"apr": {table: "approvals"}, "dec": {table: "risk_decisions"}, "evt": {table: "events"},
	"rmt": {table: "remittances"}, "run": {table: "payout_runs"}, "pye": {table: "payees"},
	"chk": {table: "checkouts"}, "fpl": {table: "fee_plans"}, "spl": {table: "settlement_plans"}, "pmt": {table: "payment_methods"},
	"ock": {table: "order_checks"}, "imp": {table: "imports"},
	"dlv": {table: "deliveries"}, "whe": {table: "destinations"},
	"att": {table: "delivery_attempts", shown: "delivery"},
	"rul": {table: "risk_rules", scope: wire.ScopeAdmin}, "aud": {table: "audit_log", scope: wire.ScopeAdmin},
	"key": {table: "api_keys", scope: wire.ScopeAdmin}, "opr": {table: "operators", scope: wire.ScopeAdmin},
}

// selectHits takes the tenant, the text, the limit, whether the actor is an admin, the tenant's channels and
// the types of line, and what was found by its ID. Each source stops at the limit.
const selectHits = withNames + `
	SELECT hit.id, hit.matched, coalesce(o.status, a.status, ''),
		coalesce(nullif(o.description, ''), o.reference, a.name, ''),
		coalesce(o.amount, a.balance), coalesce(o.currency, a.currency, ''), coalesce(a.contact ->> 'email', '')
	FROM (
		SELECT DISTINCT ON (id) id, matched, rank FROM (
			SELECT unnest($7::text[]) COLLATE "C", 'ID', 0
			UNION ALL (SELECT id, 'reference', 1 FROM orders WHERE tenant = $1 AND reference = $2 LIMIT $3)
			UNION ALL (SELECT id, 'reference', 1 FROM checkouts WHERE tenant = $1 AND reference = $2 LIMIT $3)
			UNION ALL (SELECT id, 'reference', 1 FROM accounts WHERE tenant = $1 AND reference = $2)
			UNION ALL (SELECT id, 'reference', 1 FROM transactions WHERE tenant = $1 AND reference = $2
				AND order_id IS NULL LIMIT $3)
			UNION ALL (SELECT id, 'reference', 1 FROM holds WHERE tenant = $1 AND reference = $2
				AND order_id IS NULL LIMIT $3)
			UNION ALL (SELECT id, 'channel number', 2 FROM orders WHERE channel_ref = $2 AND channel_ref <> ''
				AND tenant = $1 LIMIT $3)
			UNION ALL (SELECT id, 'channel number', 2 FROM disputes WHERE channel_ref = $2 AND tenant = $1 LIMIT $3)
			UNION ALL (SELECT order_id, 'statement line', 3 FROM statement_lines
				WHERE channel = ANY($5) AND type = ANY($6) AND channel_ref = $2 AND tenant = $1
					AND order_id IS NOT NULL)
			UNION ALL (SELECT id, 'order number', 3 FROM breaks WHERE order_no = $2 AND order_id IS NULL
				AND tenant = $1 LIMIT $3)
			UNION ALL (SELECT order_id, 'request', 4 FROM order_history h
				WHERE request_id = $2 AND (SELECT tenant FROM orders WHERE id = h.order_id) = $1 LIMIT $3)
			UNION ALL (SELECT order_id, 'request', 4 FROM inbox WHERE request_id = $2 AND tenant = $1
				AND order_id IS NOT NULL LIMIT $3)
			UNION ALL (SELECT id, 'request', 5 FROM audit_log WHERE $4 AND request_id = $2 AND tenant = $1 LIMIT $3)
			UNION ALL (SELECT id, 'owner', 6 FROM accounts WHERE tenant = $1 AND owner = $2 ORDER BY id DESC LIMIT $3)
			UNION ALL (SELECT account_id, CASE WHEN by_name THEN 'name' ELSE 'email' END, 7 FROM same_name LIMIT $3)
			UNION ALL (SELECT account_id, CASE WHEN by_name THEN 'name' ELSE 'email' END, 8 FROM similar_name LIMIT $3)
		) AS named (id, matched, rank) ORDER BY id, rank
	) hit
	LEFT JOIN LATERAL (SELECT * FROM orders WHERE id = hit.id LIMIT 1) o ON true
	LEFT JOIN LATERAL (SELECT * FROM accounts WHERE id = hit.id LIMIT 1) a ON true
	ORDER BY hit.rank, hit.id DESC LIMIT $3`

var lineTypes = []statement.Type{
	statement.Payment, statement.Refund, statement.Payout, statement.Return, statement.Dispute, statement.DisputeWon,
}

// Finder searches one database.
type Finder struct {
	db       *postgres.DB
	channels func(id.Tenant) []string
}

// NewFinder returns a finder that knows each tenant's channels.
func NewFinder(db *postgres.DB, channels func(id.Tenant) []string) *Finder {
	return &Finder{db: db, channels: channels}
}

// Find returns what the actor may see of the objects that have text as their ID, reference, order number,
// channel's number or owner, or that a request with that ID touched, and then the accounts that have it in their
// name or email address.
func (f *Finder) Find(ctx context.Context, actor access.Actor, text string) ([]Hit, error) {
	var in validate.Checker
	text = in.Required("q", strings.TrimSpace(text), validate.MaxName)
	if err := cmp.Or(actor.Need(wire.ScopeRead), in.Err()); err != nil {
		return nil, err
	}
	// IDs are in small letters, and some channels print them in capitals.
	identified, err := f.byID(ctx, actor, strings.ToLower(text))
	if err != nil {
		return nil, fmt.Errorf("search by ID: %w", err)
	}
	// The best plan depends on the text, so it is not cached.
	return postgres.All(ctx, f.db, scanHit, selectHits, pgx.QueryExecModeDescribeExec,
		actor.Tenant, text, MaxHits, actor.Has(wire.ScopeAdmin), f.channels(actor.Tenant), lineTypes, identified)
}

func (f *Finder) byID(ctx context.Context, actor access.Actor, text string) ([]string, error) {
	if entry := id.Entry(text); entry.Valid() {
		first, last, _ := id.LocateEntry(entry)
		return postgres.All(ctx, f.db, pgx.RowTo[string],
			`SELECT id FROM transactions WHERE tenant = $1 AND id BETWEEN $2 AND $3`, actor.Tenant, first, last)
	}
	text = cmp.Or(id.OrderNo(text).Order().String(), text)
	prefix, _, _ := strings.Cut(text, "_")
	at, known := homes[prefix]
	if !known || !actor.Has(cmp.Or(at.scope, wire.ScopeRead)) {
		return nil, nil
	}
	return postgres.All(ctx, f.db, pgx.RowTo[string],
		`SELECT `+cmp.Or(at.shown, "id")+` FROM `+at.table+` WHERE tenant = $1 AND id = $2 LIMIT 1`, actor.Tenant, text)
}

func scanHit(row pgx.CollectableRow) (hit Hit, err error) {
	var minor *int64
	var currency money.Currency
	if err = row.Scan(&hit.ID, &hit.Matched, &hit.Status, &hit.Title, &minor, &currency, &hit.Email); minor != nil {
		hit.Amount = new(currency.Of(*minor))
	}
	return hit, err
}
