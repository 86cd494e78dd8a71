// Package operators owns a tenant's staff: who they are, their roles, their passwords and their sessions.
package operators

import (
	"cmp"
	"context"
	"net/mail"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/access"
	"github.com/payloom/payloom/internal/audit"
	"github.com/payloom/payloom/internal/id"
	"github.com/payloom/payloom/internal/idempotency"
	"github.com/payloom/payloom/internal/input"
	"github.com/payloom/payloom/internal/listing"
	"github.com/payloom/payloom/internal/postgres"
	"github.com/payloom/payloom/internal/problem"
	"github.com/payloom/payloom/internal/throttle"
	"github.com/payloom/payloom/internal/wire"
)

type operator struct {
	ID        id.Operator
	Tenant    id.Tenant
	Email     string
	Name      string
	Role      wire.Role
	Disabled  bool
	CreatedAt time.Time
}

const selectOperators = `SELECT id, tenant, email, name, role, disabled, created_at FROM operators o`

var scanOperator = pgx.RowToStructByPos[operator]

func (o operator) Key() id.Operator { return o.ID }

func (o operator) Wire() wire.Operator {
	return wire.Operator{ID: o.ID, Email: o.Email, Name: o.Name, Role: o.Role, Disabled: o.Disabled, CreatedAt: o.CreatedAt}
}

// Service holds the use cases of operators.
type Service struct {
	db      *postgres.DB
	hashing *throttle.Gate
}

// NewService returns a service on db.
func NewService(db *postgres.DB) *Service {
	return &Service{db: db, hashing: throttle.NewGate(checksAtOnce, checksWaiting)}
}

// ActorOf returns an operator as they may act now.
func ActorOf(ctx context.Context, q postgres.Querier, operatorID id.Operator) (access.Actor, error) {
	o, err := postgres.One(ctx, q, scanOperator, problem.New(problem.Unauthorized, "the operator is disabled"),
		selectOperators+` WHERE id = $1 AND NOT disabled`, operatorID)
	return access.Operator(o.Tenant, o.ID, o.Role), err
}

// OnDuty returns the addresses of the tenant's operators who can act on what they hear, up to a hundred.
func OnDuty(ctx context.Context, q postgres.Querier, tenant id.Tenant) ([]string, error) {
	return postgres.All(ctx, q, pgx.RowTo[string], `SELECT email FROM operators WHERE tenant = $1 AND role <> 'viewer' AND NOT disabled ORDER BY id LIMIT 100`, tenant)
}

// Check returns the problem with a request for an operator, whoever makes it.
func Check(request wire.NewOperator) error {
	var in input.Checker
	if address, err := mail.ParseAddress(in.Required("email", request.Email, input.MaxName)); err != nil || address.Address != request.Email {
		in.Fail("email", "must be an address such as ada@example.com")
	}
	in.Text("name", request.Name, input.MaxName)
	return cmp.Or(in.Err(), CheckRole(request.Role))
}

// CheckRole returns a problem unless there is such a role.
func CheckRole(role wire.Role) error {
	if !role.Valid() {
		return problem.Invalid("role", "must be one of %v", access.Roles)
	}
	return nil
}

// mayEmpower keeps anybody from becoming their own second person.
func mayEmpower(actor access.Actor) error {
	return cmp.Or(actor.NotAlone(), actor.Need(wire.ScopeTreasury))
}

// Create adds an operator. Only the first reply has their password.
func (s *Service) Create(ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewOperator) (wire.Operator, error) {
	if err := cmp.Or(actor.Need(wire.ScopeAdmin), Check(request)); err != nil {
		return wire.Operator{}, err
	}
	password, hash, err := NewPassword()
	if err != nil {
		return wire.Operator{}, err
	}
	created, err := s.Enable(ctx, actor, once, request, hash)
	if err == nil && (once == nil || !once.Replayed) {
		created.Password = password
	}
	return created, err
}

// Enable adds the operator whose password was made earlier.
func (s *Service) Enable(ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewOperator, hash PasswordHash) (wire.Operator, error) {
	err := cmp.Or(actor.Need(wire.ScopeAdmin), Check(request))
	if request.Role != wire.RoleViewer {
		err = cmp.Or(err, mayEmpower(actor))
	}
	if err != nil {
		return wire.Operator{}, err
	}
	o := operator{ID: id.New[id.Operator](), Email: strings.ToLower(request.Email), Name: request.Name, Role: request.Role, CreatedAt: postgres.Now()}
	stored, err := idempotency.Do(ctx, s.db, once, o.ID, func(tx pgx.Tx) error {
		_, err := postgres.One(ctx, tx, pgx.RowTo[id.Operator], problem.New(problem.InvalidState, "another operator has that address").At("email"), `
			INSERT INTO operators (id, tenant, email, name, role, disabled, password_hash, created_at) VALUES ($1, $2, $3, $4, $5, false, $6, $7)
			ON CONFLICT DO NOTHING RETURNING id`, o.ID, actor.Tenant, o.Email, o.Name, o.Role, []byte(hash), o.CreatedAt)
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, audit.Act[wire.Operator]{Action: "operator.created", Object: o.ID, After: o.Wire()})
	})
	if err != nil {
		return wire.Operator{}, err
	}
	return s.Get(ctx, actor, stored)
}

// Update changes an operator's role, or disables or enables them. Their keys follow within a second.
func (s *Service) Update(ctx context.Context, actor access.Actor, once *idempotency.Request, operatorID id.Operator, patch wire.OperatorPatch) (wire.Operator, error) {
	var in input.Checker
	in.Text("reason", patch.Reason, input.MaxDescription)
	if err := cmp.Or(actor.Need(wire.ScopeAdmin), in.Err(), CheckRole(cmp.Or(patch.Role, wire.RoleViewer))); err != nil {
		return wire.Operator{}, err
	}
	_, err := idempotency.Do(ctx, s.db, once, operatorID, func(tx pgx.Tx) error {
		o, err := find(ctx, tx, actor.Tenant, operatorID, postgres.ForUpdate)
		if err != nil {
			return err
		}
		before := o.Wire()
		o.Role, o.Disabled = cmp.Or(patch.Role, o.Role), *cmp.Or(patch.Disabled, &o.Disabled)
		if access.Outranks(o.Role, before.Role) || (before.Disabled && !o.Disabled) {
			if err := mayEmpower(actor); err != nil {
				return err
			}
		}
		if _, err := tx.Exec(ctx, `UPDATE operators SET role = $2, disabled = $3, epoch = epoch + $3::boolean::integer WHERE id = $1`, o.ID, o.Role, o.Disabled); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, audit.Act[wire.Operator]{Action: "operator.updated", Object: o.ID, Reason: patch.Reason, Before: &before, After: o.Wire()})
	})
	if err != nil {
		return wire.Operator{}, err
	}
	return s.Get(ctx, actor, operatorID)
}

// Get returns an operator.
func (s *Service) Get(ctx context.Context, actor access.Actor, operatorID id.Operator) (wire.Operator, error) {
	o, err := find(ctx, s.db, actor.Tenant, operatorID, postgres.Unlocked)
	return o.Wire(), err
}

// Find returns the tenant's operator who has that address.
func (s *Service) Find(ctx context.Context, actor access.Actor, email string) (wire.Operator, error) {
	o, err := postgres.One(ctx, s.db, scanOperator, problem.Missing("operator", email),
		selectOperators+` WHERE email = $1 AND tenant = $2`, strings.ToLower(input.Clip(email)), actor.Tenant)
	return o.Wire(), err
}

// List returns a page of the tenant's operators.
func (s *Service) List(ctx context.Context, actor access.Actor, filter listing.Filter) (wire.Page[wire.Operator], error) {
	return listing.Newest(ctx, s.db, listing.Select(selectOperators, "o", actor.Tenant, filter), scanOperator)
}

func find(ctx context.Context, q postgres.Querier, tenant id.Tenant, operatorID id.Operator, lock postgres.RowLock) (operator, error) {
	return postgres.One(ctx, q, scanOperator, problem.Missing("operator", operatorID), selectOperators+` WHERE id = $1 AND tenant = $2`+string(lock), operatorID, tenant)
}
