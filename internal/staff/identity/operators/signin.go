package operators

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/staff/identity/invitations"
)

const (
	// Hashing is slow on purpose, and a flood of sign-ins must leave the cores to the API.
	checksAtOnce, checksWaiting = 1, 32
	// Somebody who works for more tenants than this names the one that they want.
	maxTenantsTried = 5
)

var errWrongPassword = problem.New(problem.Unauthorized, "the address or the password is wrong")

// Credentials are what somebody types to sign in. The tenant is needed only where the rest fits several.
type Credentials struct {
	Email, Password string
	Tenant          id.Tenant
	Browser         BrowserMark // if it has one
}

// Pass is what a session remembers of its operator.
type Pass struct {
	Operator id.Operator
	Epoch    int
	Proof    Proof `db:"-"`
}

type login struct {
	Pass
	Tenant id.Tenant
	Role   wire.Role
	Hash   []byte
}

const selectLogins = `SELECT id, epoch, tenant, role, password_hash FROM operators`

// decoy is checked for an unknown address, so that the time taken does not tell who is on the staff.
var decoy = sync.OnceValue(func() passwordHash {
	_, hash, _ := newPassword() // It fails only for a password that is too long.
	return hash
})

// SignIn checks a password. [Service.Resume] tells whether a second step must follow.
func (s *Service) SignIn(ctx context.Context, request id.Request, given Credentials) (Pass, error) {
	found, err := s.checkPassword(ctx, given)
	if err != nil {
		return Pass{}, err
	}
	return s.admit(ctx, request, found, "by password")
}

// SignInVouched admits the operator whose address an identity provider has verified. It adds nobody.
func (s *Service) SignInVouched(
	ctx context.Context, request id.Request, tenant id.Tenant, email, provider string,
) (Pass, error) {
	found, err := s.logins(ctx, tenant, email)
	if err != nil {
		return Pass{}, err
	}
	if len(found) == 0 || found[0].Tenant != tenant {
		return Pass{}, problem.New(problem.Unauthorized, "%.255q is not an operator here: ask an admin to add you",
			email)
	}
	found[0].Proof.Vouched = true
	return s.admit(ctx, request, found[0], "through "+provider)
}

func (s *Service) admit(ctx context.Context, request id.Request, who login, how string) (Pass, error) {
	actor := access.Operator(who.Tenant, who.Operator, who.Role)
	actor.Request = request
	who.Proof.At = clock.Real()
	return who.Pass, s.db.InTx(ctx, func(tx pgx.Tx) error {
		b, err := s.findBearer(ctx, tx, who.Pass, postgres.Unlocked)
		if err != nil {
			return err
		}
		// They have joined with no password. Left in their mailbox, the link would be a way round the provider.
		if b.Invited && who.Proof.Vouched {
			if err := invitations.CancelFor(ctx, tx, actor.Name, invitations.ChoosePassword); err != nil {
				return err
			}
		}
		if err := MarkJoined(ctx, tx, who.Operator); err != nil {
			return err
		}
		if b.step != SignedIn {
			return recordSignIn(ctx, tx, actor, "operator.password_accepted", "a second step must follow")
		}
		return recordSignIn(ctx, tx, actor, "operator.signed_in", how)
	})
}

func recordSignIn(ctx context.Context, tx pgx.Tx, actor access.Actor, action, how string) error {
	o, err := find(ctx, tx, actor.Tenant, id.Operator(actor.Name), postgres.Unlocked)
	if err != nil {
		return err
	}
	actor.Reason = how
	return o.record(ctx, tx, actor, action)
}

func (s *Service) logins(ctx context.Context, tenant id.Tenant, email string) ([]login, error) {
	var in validate.Checker
	in.Text("tenant", string(tenant), validate.MaxName)
	if in.Required("email", email, validate.MaxName); in.Err() != nil {
		return nil, in.Err()
	}
	return postgres.All(ctx, s.db, pgx.RowToStructByPos[login], selectLogins+`
		WHERE email = $1 AND $2 IN ('', tenant) AND NOT disabled ORDER BY tenant LIMIT $3`, strings.ToLower(email),
		tenant, maxTenantsTried)
}

func (s *Service) checkPassword(ctx context.Context, given Credentials) (login, error) {
	turn, admitted := s.hashing.Enter(ctx)
	defer turn.Leave()
	if !admitted {
		return login{}, problem.New(problem.Unavailable, "too many people are signing in: try again in a moment")
	}
	found, err := s.logins(ctx, given.Tenant, given.Email)
	if err != nil {
		return login{}, err
	}
	tries, found, err := s.takeAttempt(ctx, given, found)
	if err != nil {
		return login{}, err
	}
	if len(found) == 0 {
		decoy().matches(given.Password)
	}
	switch found = slices.DeleteFunc(found, func(l login) bool {
		return !passwordHash(l.Hash).matches(given.Password)
	}); len(found) {
	case 0:
		return login{}, errWrongPassword
	case 1:
		return found[0], s.returnAttempt(ctx, tries)
	}
	return login{}, problem.Invalid("tenant", "is needed, because you have this password in several")
}

// purge deletes some expired rows. It runs whenever one may be added, so they cannot pile up.
func (s *Service) purge(ctx context.Context, table string) error {
	_, err := s.db.Exec(ctx, `
		DELETE FROM `+table+` WHERE ctid = ANY(ARRAY(SELECT ctid FROM `+table+
		` WHERE expires_at < now() LIMIT 100 FOR UPDATE SKIP LOCKED))`)
	return err
}
