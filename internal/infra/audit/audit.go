// Package audit owns the append-only log of privileged actions.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Act is one action on an object whose form in replies is T.
type Act[T any] struct {
	ID     id.Audit // a new one, if none is given
	Action string
	Object fmt.Stringer
	Reason string
	Before *T // nil if the action created the object
	After  T
}

// Record writes the act in the transaction that performs it.
func Record[T any](ctx context.Context, tx pgx.Tx, actor access.Actor, act Act[T]) error {
	if act.ID == "" {
		act.ID = id.New[id.Audit]()
	}
	if act.Reason = cmp.Or(act.Reason, actor.Reason); actor.Approval != "" {
		act.Reason = strings.TrimSpace(act.Reason + " (approved in " + actor.Approval.String() + ")")
	}
	before, err := json.Marshal(act.Before)
	if err != nil {
		return err
	}
	after, err := json.Marshal(act.After)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `
		INSERT INTO audit_log (id, tenant, actor, request_id, action, object_id, reason, before, after, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, nullif($8, 'null')::json, $9, $10)`,
		act.ID, actor.Tenant, actor.Name, actor.Request, act.Action, act.Object.String(), act.Reason, string(before),
		after, postgres.Now())
	return err
}

type record struct {
	ID            id.Audit
	Action, Actor string
	Request       id.Request
	Object        string
	Reason        string
	Before, After []byte
	CreatedAt     time.Time
}

const selectRecords = `SELECT id, action, actor, request_id, object_id, reason, before, after, created_at
	FROM audit_log a`

var scanRecord = pgx.RowToStructByPos[record]

func (r record) Key() id.Audit { return r.ID }

func (r record) Wire() wire.AuditRecord {
	return wire.AuditRecord{
		ID: r.ID, Type: r.Action, Actor: r.Actor, RequestID: r.Request, Object: r.Object, Reason: r.Reason,
		Before: jsontext.Value(r.Before), After: jsontext.Value(r.After), CreatedAt: r.CreatedAt,
	}
}

// Log reads a tenant's privileged actions.
type Log struct{ db *postgres.DB }

// NewLog returns the log of db.
func NewLog(db *postgres.DB) *Log { return &Log{db: db} }

// Get returns one action.
func (l *Log) Get(ctx context.Context, actor access.Actor, recordID id.Audit) (wire.AuditRecord, error) {
	found, err := postgres.One(ctx, l.db, scanRecord, problem.Missing("audit record", recordID),
		selectRecords+` WHERE id = $1 AND tenant = $2`, recordID, actor.Tenant)
	return found.Wire(), err
}

// List returns a page of actions.
func (l *Log) List(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.AuditRecord], error) {
	query := listing.Select(selectRecords, "a", actor.Tenant, filter)
	listing.When(query, "action = ?", filter.Type)
	listing.When(query, "actor = ?", filter.Actor)
	listing.When(query, "object_id = ?", filter.Object)
	if err := l.narrowToNames(ctx, query, actor.Tenant, filter); err != nil {
		return wire.Page[wire.AuditRecord]{}, err
	}
	return listing.Newest(ctx, l.db, query, scanRecord)
}
