// Package operators owns a tenant's staff: who they are, their roles, passwords, second factors and sessions.
package operators

import (
	"cmp"
	"context"
	"net/mail"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/stale"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/custody"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/limits"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/staff/identity/invitations"
)

type operator struct {
	ID        id.Operator
	Tenant    id.Tenant
	Email     string
	Name      string
	Role      wire.Role
	Disabled  bool
	Invited   bool
	Version   int
	CreatedAt time.Time

	// AwaitsFactorLink holds from a [Recovery] until they add a factor.
	AwaitsFactorLink bool
	SecondFactors    []wire.SecondFactor
}

const selectOperators = `
	SELECT id, tenant, email, name, role, disabled, invited, version, created_at, awaits_factor_link, (
		SELECT json_agg(json_build_object('id', f.id, 'kind', f.kind, 'name', f.name, 'created_at', f.created_at)
			ORDER BY f.id)
		FROM second_factors f WHERE f.operator = o.id) AS second_factors
	FROM operators o`

var scanOperator = pgx.RowToStructByPos[operator]

func (o operator) Key() id.Operator { return o.ID }

func (o operator) awaitsLink() bool { return o.AwaitsFactorLink && len(o.SecondFactors) == 0 }

func (o operator) Wire() wire.Operator {
	enrolled := make([]wire.SecondFactor, len(o.SecondFactors))
	for n, f := range o.SecondFactors {
		f.CreatedAt = f.CreatedAt.UTC()
		enrolled[n] = f
	}
	return wire.Operator{
		ID: o.ID, Email: o.Email, Name: o.Name, Role: o.Role, Disabled: o.Disabled, Invited: o.Invited,
		Version: o.Version, CreatedAt: o.CreatedAt, SecondFactors: enrolled, AwaitsFactorLink: o.awaitsLink(),
	}
}

// Service holds the use cases of operators.
type Service struct {
	db      *postgres.DB
	hashing *limits.Gate
	factors FactorSettings
}

// NewService returns a service on db.
func NewService(db *postgres.DB) *Service {
	return &Service{db: db, hashing: limits.NewGate(checksAtOnce, checksWaiting)}
}

// ActorOf returns an operator as they may act now.
func ActorOf(ctx context.Context, q postgres.Querier, operatorID id.Operator) (access.Actor, error) {
	o, err := postgres.One(ctx, q, scanOperator, problem.New(problem.Unauthorized, "the operator is disabled"),
		selectOperators+` WHERE id = $1 AND NOT disabled`, operatorID)
	return access.Operator(o.Tenant, o.ID, o.Role), err
}

// AtMailbox returns the tenant's operators, disabled ones too, whose mail arrives where that address's does.
func AtMailbox(ctx context.Context, q postgres.Querier, tenant id.Tenant, address string) ([]access.Name, error) {
	staff, err := postgres.All(ctx, q, scanOperator, selectOperators+` WHERE tenant = $1`, tenant)
	var readers []access.Name
	for _, o := range staff {
		if custody.Mailbox(tenant, o.Email) == custody.Mailbox(tenant, address) {
			readers = append(readers, access.Name(o.ID))
		}
	}
	return readers, err
}

// Check returns the problem with a request for an operator, whoever makes it.
func Check(request wire.NewOperator) error {
	var in validate.Checker
	CheckAddress(&in, "email", request.Email)
	in.Text("name", request.Name, validate.MaxName)
	return cmp.Or(in.Err(), CheckRole(request.Role))
}

// CheckAddress notes a fault unless the text is one bare email address.
func CheckAddress(in *validate.Checker, field, text string) {
	address, _ := mail.ParseAddress(in.Required(field, text, validate.MaxName)) // It is nil for what is no address.
	if address == nil || address.Address != text {
		in.Fail(field, "must be an address such as ada@example.com")
	}
}

// CheckRole returns a problem unless there is such a role.
func CheckRole(role wire.Role) error {
	if !role.Valid() {
		return problem.Invalid("role", "must be one of %v", access.Roles)
	}
	return nil
}

// mayEmpower keeps anybody from becoming their own second person. Two operators can do what any scope allows,
// so a key needs them all.
func mayEmpower(actor access.Actor) error {
	return cmp.Or(actor.NotAlone(),
		actor.Need(wire.ScopeTreasury), actor.Need(wire.ScopeWrite), actor.Need(wire.ScopeRead))
}

// Update changes an operator's role, or disables or enables them. Their keys follow within a second.
func (s *Service) Update(
	ctx context.Context, actor access.Actor, once *idempotency.Request, operatorID id.Operator,
	patch wire.OperatorPatch,
) (wire.Operator, error) {
	var in validate.Checker
	in.Text("reason", patch.Reason, validate.MaxDescription)
	if err := cmp.Or(actor.Need(wire.ScopeAdmin), in.Err(),
		CheckRole(cmp.Or(patch.Role, wire.RoleViewer))); err != nil {
		return wire.Operator{}, err
	}
	_, err := idempotency.Do(ctx, s.db, once, operatorID, func(tx pgx.Tx) error {
		if err := takeTurn(ctx, tx, actor.Tenant); err != nil {
			return err
		}
		before, err := find(ctx, tx, actor.Tenant, operatorID, postgres.ForUpdate)
		if err != nil {
			return err
		}
		after, err := before.patched(actor, patch)
		if err != nil {
			return err
		}
		if err := checkQuorum(ctx, tx, before, after); err != nil {
			return err
		}
		save := func() error { return after.saveRights(ctx, tx) }
		if err := keepPair(ctx, tx, actor.Tenant, errLastPairLeaves, save); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, audit.Act[wire.Operator]{
			Action: "operator.updated", Object: after.ID, Reason: patch.Reason, Before: new(before.Wire()),
			After: after.Wire(),
		})
	})
	if err != nil {
		return wire.Operator{}, err
	}
	return s.Get(ctx, actor, operatorID)
}

func (o operator) patched(actor access.Actor, patch wire.OperatorPatch) (operator, error) {
	after := o
	after.Role, after.Disabled = cmp.Or(patch.Role, o.Role), *cmp.Or(patch.Disabled, &o.Disabled)
	after.Version++
	if err := stale.Check("operator", patch.Version, o.Version); err != nil {
		return after, err
	}
	if access.Outranks(after.Role, o.Role) || (o.Disabled && !after.Disabled) {
		return after, mayEmpower(actor)
	}
	return after, nil
}

// saveRights also ends the sessions and invitations of an operator who is disabled.
func (o operator) saveRights(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `
		UPDATE operators SET role = $2, disabled = $3, version = $4, epoch = epoch + $3::boolean::integer
			WHERE id = $1`,
		o.ID, o.Role, o.Disabled, o.Version)
	if err == nil && o.Disabled {
		return invitations.Cancel(ctx, tx, access.Name(o.ID))
	}
	return err
}

// Get returns an operator.
func (s *Service) Get(ctx context.Context, actor access.Actor, operatorID id.Operator) (wire.Operator, error) {
	o, err := find(ctx, s.db, actor.Tenant, operatorID, postgres.Unlocked)
	return o.Wire(), err
}

// Find returns the tenant's operator who has that address.
func (s *Service) Find(ctx context.Context, actor access.Actor, email string) (wire.Operator, error) {
	o, err := postgres.One(ctx, s.db, scanOperator, problem.Missing("operator", email),
		selectOperators+` WHERE email = $1 AND tenant = $2`, strings.ToLower(validate.Clip(email)), actor.Tenant)
	return o.Wire(), err
}

// List returns a page of the tenant's operators.
func (s *Service) List(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.Operator], error) {
	return listing.Newest(ctx, s.db, listing.Select(selectOperators, "o", actor.Tenant, filter), scanOperator)
}

func find(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, operatorID id.Operator, lock postgres.RowLock,
) (operator, error) {
	return postgres.One(ctx, q, scanOperator, problem.Missing("operator", operatorID),
		selectOperators+` WHERE id = $1 AND tenant = $2`+string(lock), operatorID, tenant)
}
