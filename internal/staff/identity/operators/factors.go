package operators

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/staff/identity/alerts"
	"github.com/payloom/payloom/internal/staff/identity/factors"
)

// SealedAppKeys is where the keys of authenticator apps are kept.
var SealedAppKeys = secrets.Column{Table: "second_factors", Name: "sealed_secret"}

// FactorSettings says who needs a second factor, and which kinds this server can offer.
type FactorSettings struct {
	Policy  Policy
	Keyring secrets.Keyring // without a key, there are no authenticator apps
	Site    *factors.Site   // if it is nil, there are no passkeys
}

// WithFactors returns a service with those settings.
func (s *Service) WithFactors(settings FactorSettings) *Service {
	other := *s
	other.factors = settings
	return &other
}

type factor struct {
	ID           id.SecondFactor
	Kind         wire.SecondFactorKind
	Name         string
	SealedSecret *secrets.Sealed
	Credential   *factors.Credential
	SpentUntil   time.Time
	WrongCodes   int
	RestingUntil time.Time
	CreatedAt    time.Time
}

func (f factor) isApp() bool { return f.Kind == wire.SecondFactorKindAuthenticatorApp }

func (f factor) save(ctx context.Context, tx pgx.Tx, owner id.Operator) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO second_factors (id, operator, kind, name, sealed_secret, credential, spent_until, wrong_codes,
			resting_until, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
		ON CONFLICT (id) DO UPDATE SET (credential, spent_until, wrong_codes, resting_until) = ($6, $7, $8, $9)`,
		f.ID, owner, f.Kind, f.Name, f.SealedSecret, f.Credential, f.SpentUntil, f.WrongCodes, f.RestingUntil,
		f.CreatedAt)
	return err
}

// bearer is the operator whom a pass names, with their second factors, whether or not they have finished signing in.
type bearer struct {
	operator
	pass    Pass
	step    Step
	factors []factor
}

// findBearer reads the factors after it has any lock, so that it sees what the lock's last holder did to them.
func (s *Service) findBearer(
	ctx context.Context, q postgres.Querier, pass Pass, lock postgres.RowLock,
) (bearer, error) {
	o, err := postgres.One(ctx, q, scanOperator, errSessionEnded,
		selectOperators+` WHERE id = $1 AND epoch = $2 AND NOT disabled`+string(lock), pass.Operator, pass.Epoch)
	if err != nil {
		return bearer{}, err
	}
	b := bearer{operator: o, pass: pass}
	b.factors, err = postgres.All(ctx, q, pgx.RowToStructByPos[factor], `
		SELECT id, kind, name, sealed_secret, credential, spent_until, wrong_codes, resting_until, created_at
		FROM second_factors WHERE operator = $1 ORDER BY id`, o.ID)
	if err != nil {
		return bearer{}, err
	}
	b.step, err = s.factors.Policy.nextStep(o, pass.Proof, clock.Real())
	return b, err
}

func (b bearer) actor(request id.Request) access.Actor {
	actor := access.Operator(b.Tenant, b.ID, b.Role)
	actor.Request = request
	return actor
}

func (b bearer) isFresh() bool {
	return b.step != OpenLink && b.pass.Proof.isFresh(len(b.factors) > 0, clock.Real())
}

// account tells apart the factors of somebody who works for several tenants.
func (b bearer) account() string { return b.Email + " (" + b.Tenant.String() + ")" }

func (b bearer) app() (found factor, ok bool) {
	if at := slices.IndexFunc(b.factors, factor.isApp); at >= 0 {
		return b.factors[at], true
	}
	return factor{}, false
}

func (b bearer) holder() factors.Holder {
	holder := factors.Holder{ID: b.ID, Account: b.account()}
	for _, f := range b.factors {
		if f.Credential != nil {
			holder.Credentials = append(holder.Credentials, *f.Credential)
		}
	}
	return holder
}

// recordFactorChange ends the operator's sessions, as any change of their factors does, and returns the new epoch.
func (o operator) recordFactorChange(ctx context.Context, tx pgx.Tx, actor access.Actor, action string) (int, error) {
	epoch, err := postgres.One(ctx, tx, pgx.RowTo[int], nil,
		`UPDATE operators SET epoch = epoch + 1 WHERE id = $1 RETURNING epoch`, o.ID)
	if err != nil {
		return 0, err
	}
	after, err := find(ctx, tx, o.Tenant, o.ID, postgres.Unlocked)
	if err != nil {
		return 0, err
	}
	return epoch, audit.Record(ctx, tx, actor,
		audit.Act[wire.Operator]{Action: action, Object: o.ID, Before: new(o.Wire()), After: after.Wire()})
}

func (o operator) alert(ctx context.Context, tx pgx.Tx, kind alerts.Kind) error {
	return alerts.Raise(ctx, tx,
		alerts.Alert{Operator: o.ID, Kind: kind, Tenant: o.Tenant, Recipient: o.Email, HappenedAt: clock.Real()})
}

// FactorState is where a session stands with its operator's second factors, and what it is asked or offered next.
type FactorState struct {
	wire.Operator
	Step Step
	// Required tells whether their role must keep a factor, and Fresh whether the session may change factors now.
	Required, Fresh bool
	// AsksForCode and Challenge are the ways to a fresh proof, for an operator who has factors.
	AsksForCode bool
	// Challenge asks for one of their passkeys, or in a fresh session for a new one. It is nil if none can be used.
	Challenge *factors.Challenge
	// App is on offer in a fresh session, unless the server has no encryption key.
	App *AppOffer
}

// Factors returns the state of a pass that [Service.Resume] may still refuse. Given an earlier offer's draft, it
// offers the same app key again, so that a page can be reloaded after its QR code was scanned.
func (s *Service) Factors(ctx context.Context, pass Pass, draft AppDraft) (FactorState, error) {
	b, err := s.findBearer(ctx, s.db, pass, postgres.Unlocked)
	if err != nil {
		return FactorState{}, err
	}
	state := FactorState{
		Operator: b.Wire(), Step: b.step, Required: s.factors.Policy.requires(b.Role), Fresh: b.isFresh(),
	}
	_, state.AsksForCode = b.app()
	if state.Fresh && !s.factors.Keyring.IsEmpty() {
		if state.App, err = s.offerApp(b, draft); err != nil {
			return FactorState{}, err
		}
	}
	site, holder := s.factors.Site, b.holder()
	if site == nil || (!state.Fresh && len(holder.Credentials) == 0) {
		return state, nil
	}
	ask := site.Ask
	if state.Fresh {
		ask = site.AskForNew
	}
	challenge, err := ask(holder, clock.Real())
	state.Challenge = &challenge
	return state, err
}
