// Package listing owns filters and cursor paging, which every collection shares.
package listing

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Sizes of a page.
const (
	DefaultLimit = 100
	MaxLimit     = 1000
	// A page of large transactions ends early, which bounds its memory.
	maxEntries = 4000
)

// Filter narrows a list. Empty fields match everything, and a collection reads those that concern it.
type Filter struct {
	Limit       int
	Cursor      string
	OldestFirst bool

	Status, Type, Kind string
	Owner, Reference   string
	Channel            string
	Date               calendar.Date
	Currency           money.Currency
	Account            id.Account
	Order, Payment     id.Order
	Since, Before      time.Time
	Metadata           wire.Pairs
	NeedsAttention     *bool
	AwaitsCapture      *bool
	HeldByPause        *bool
	AwaitsEvidence     *bool
	Review             wire.Review
	Actor, Object      string
	TypeContains       string
	ActorContains      string
	List, Value        string
	Rule               id.RiskRule
	Assignee           id.Operator
	Payee              id.Payee
	FeePlan            id.FeePlan
	SettlementPlan     id.SettlementPlan
	PayoutRun          id.PayoutRun
	Skipped            wire.SkipReason
}

// ErrBadCursor refuses a cursor that did not come from the list.
var ErrBadCursor = problem.Invalid("cursor", "is not a next_cursor of this list")

// CursorAs returns the cursor, which is the ID of the last object on the page before.
func CursorAs[I id.ID[K], K id.Kind](f Filter) (I, error) {
	if f.Cursor != "" && !id.ID[K](f.Cursor).Valid() {
		return "", ErrBadCursor
	}
	return I(f.Cursor), nil
}

// Query is a SELECT over one tenant's rows, to which conditions are added.
type Query struct {
	filter Filter
	alias  string
	prefix string // of the IDs, if the rows' kind has several
	sql    strings.Builder
	args   []any

	branches []string // conditions, each of which gets a page of its own
}

// Select starts a query whose main table goes by alias, with the filters on time and metadata.
func Select(selectFrom, alias string, tenant id.Tenant, filter Filter) *Query {
	q := &Query{filter: filter, alias: alias, args: []any{tenant}}
	q.sql.WriteString(selectFrom + " WHERE " + alias + ".tenant = $1")
	When(q, alias+".created_at >= ?", filter.Since)
	When(q, alias+".created_at < ?", filter.Before)
	if len(filter.Metadata) > 0 {
		Always(q, alias+".metadata @> ?", filter.Metadata)
	}
	return q
}

// Where adds a condition that has no value.
func Where(q *Query, condition string) { q.sql.WriteString(" AND " + condition) }

// Always adds a condition in which each ? stands for the value.
func Always[V any](q *Query, condition string, value V) {
	q.args = append(q.args, value)
	Where(q, strings.ReplaceAll(condition, "?", "$"+strconv.Itoa(len(q.args))))
}

// When adds the condition unless the value is empty.
func When[V comparable](q *Query, condition string, value V) {
	var empty V
	if value != empty {
		Always(q, condition, value)
	}
}

// OfPrefix tells that all the rows' IDs have a prefix, where their kind of ID has several.
func OfPrefix(q *Query, prefix string) { q.prefix = prefix }

// Item is a stored object that has an ID and a form for replies.
type Item[W any, K id.Kind] interface {
	Key() id.ID[K]
	Wire() W
}

// Bulky is an item that brings ledger entries along.
type Bulky interface{ EntryCount() int }

// Newest returns the page after the cursor, newest first by ID unless the filter asks for the oldest.
func Newest[T Item[W, K], W any, K id.Kind](
	ctx context.Context, db postgres.Querier, q *Query, scan pgx.RowToFunc[T],
) (wire.Page[W], error) {
	order, err := afterCursor[K](ctx, db, q)
	if err != nil {
		return wire.Page[W]{}, err
	}
	return Ordered(ctx, db, q, order, scan)
}

// afterCursor narrows a query to the IDs of its period that follow the cursor, and returns their order.
func afterCursor[K id.Kind](ctx context.Context, db postgres.Querier, q *Query) (order string, err error) {
	cursor, err := CursorAs[id.ID[K]](q.filter)
	if err != nil {
		return "", err
	}
	if err := narrowToPeriod(ctx, db, q, cmp.Or(q.prefix, id.New[id.ID[K]]().Prefix())); err != nil {
		return "", err
	}
	Where(q, q.alias+".id <> ''") // It admits the indexes that are kept for lists alone.
	if q.filter.OldestFirst {
		When(q, q.alias+".id > ?", cursor)
		return q.alias + ".id", nil
	}
	When(q, q.alias+".id < ?", cursor)
	return q.alias + ".id DESC", nil
}

// Ordered returns one page in the given order. The caller has added the cursor's condition.
func Ordered[T Item[W, K], W any, K id.Kind](
	ctx context.Context, db postgres.Querier, q *Query, order string, scan pgx.RowToFunc[T],
) (wire.Page[W], error) {
	limit := cmp.Or(q.filter.Limit, DefaultLimit)
	// The best plan depends on the values, so it is not cached.
	rows, _ := db.Query(ctx, q.statement(order, limit+1), append([]any{pgx.QueryExecModeDescribeExec}, q.args...)...)
	defer rows.Close()
	page := wire.Page[W]{Data: []W{}}
	var last T
	for entries := 0; rows.Next(); {
		if page.HasMore = len(page.Data) == limit || entries >= maxEntries; page.HasMore {
			page.NextCursor = new(last.Key().String())
			break
		}
		var err error
		if last, err = scan(rows); err != nil {
			return wire.Page[W]{}, err
		}
		if bulky, ok := any(last).(Bulky); ok {
			entries += bulky.EntryCount()
		}
		page.Data = append(page.Data, last.Wire())
	}
	return page, rows.Err()
}
