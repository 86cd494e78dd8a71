package operators

import (
	"context"
	"crypto/sha256"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/access"
	"github.com/payloom/payloom/internal/audit"
	"github.com/payloom/payloom/internal/id"
	"github.com/payloom/payloom/internal/input"
	"github.com/payloom/payloom/internal/postgres"
	"github.com/payloom/payloom/internal/problem"
	"github.com/payloom/payloom/internal/wire"
)

// An address gets MaxAttempts tries at its password in each window, counted across all processes.
const (
	MaxAttempts   = 10
	attemptWindow = 15 * time.Minute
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
}

// Pass is what a session remembers of its operator.
type Pass struct {
	Operator id.Operator
	Epoch    int
}

type login struct {
	Pass
	Tenant id.Tenant
	Role   wire.Role
	Hash   []byte
}

// decoy is checked for an unknown address, so that the time taken does not tell who is on the staff.
var decoy = sync.OnceValue(func() PasswordHash {
	_, hash, _ := NewPassword() // It fails only for a password that is too long.
	return hash
})

// SignIn checks a password.
func (s *Service) SignIn(ctx context.Context, request id.Request, given Credentials) (Pass, error) {
	found, err := s.checkPassword(ctx, given)
	if err != nil {
		return Pass{}, err
	}
	return s.admit(ctx, request, found, "by password")
}

// SignInVouched admits the operator whose address an identity provider has verified. It adds nobody.
func (s *Service) SignInVouched(ctx context.Context, request id.Request, tenant id.Tenant, email, provider string) (Pass, error) {
	found, err := s.logins(ctx, tenant, email)
	if err != nil {
		return Pass{}, err
	}
	if len(found) == 0 || found[0].Tenant != tenant {
		return Pass{}, problem.New(problem.Unauthorized, "%.255q is not an operator here: ask an admin to add you", email)
	}
	return s.admit(ctx, request, found[0], "through "+provider)
}

func (s *Service) admit(ctx context.Context, request id.Request, who login, how string) (Pass, error) {
	actor := access.Operator(who.Tenant, who.Operator, who.Role)
	actor.Request = request
	return who.Pass, s.db.InTx(ctx, func(tx pgx.Tx) error {
		o, err := find(ctx, tx, who.Tenant, who.Operator, postgres.Unlocked)
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, audit.Act[wire.Operator]{Action: "operator.signed_in", Object: o.ID, Reason: how, After: o.Wire()})
	})
}

func (s *Service) logins(ctx context.Context, tenant id.Tenant, email string) ([]login, error) {
	var in input.Checker
	in.Text("tenant", string(tenant), input.MaxName)
	if in.Required("email", email, input.MaxName); in.Err() != nil {
		return nil, in.Err()
	}
	return postgres.All(ctx, s.db, pgx.RowToStructByPos[login], `
		SELECT id, epoch, tenant, role, password_hash FROM operators
		WHERE email = $1 AND $2 IN ('', tenant) AND NOT disabled ORDER BY tenant LIMIT $3`, strings.ToLower(email), tenant, maxTenantsTried)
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
	if err := s.countAttempt(ctx, given.Email); err != nil {
		return login{}, err
	}
	if len(found) == 0 {
		decoy().matches(given.Password)
	}
	switch found = slices.DeleteFunc(found, func(l login) bool { return !PasswordHash(l.Hash).matches(given.Password) }); len(found) {
	case 0:
		return login{}, errWrongPassword
	case 1:
		// Only this try is taken back. Were all, a password for the address in one tenant would buy endless tries in another.
		_, err := s.db.Exec(ctx, `UPDATE password_attempts SET attempts = greatest(attempts - 1, 0) WHERE email_digest = $1`, digest(given.Email))
		return found[0], err
	}
	return login{}, problem.Invalid("tenant", "is needed, because you have this password in several")
}

// countAttempt counts before the check, so that tries which race are bounded too.
func (s *Service) countAttempt(ctx context.Context, email string) error {
	if err := s.purge(ctx, "password_attempts"); err != nil {
		return err
	}
	var attempts int
	var left time.Duration
	err := s.db.QueryRow(ctx, `
		INSERT INTO password_attempts AS a (email_digest, attempts, expires_at) VALUES ($1, 1, now() + $2::interval)
		ON CONFLICT (email_digest) DO UPDATE SET
			attempts = CASE WHEN a.expires_at > now() THEN least(a.attempts, $3) + 1 ELSE 1 END,
			expires_at = CASE WHEN a.expires_at > now() THEN a.expires_at ELSE excluded.expires_at END
		RETURNING attempts, expires_at - now()`, digest(email), attemptWindow, MaxAttempts).Scan(&attempts, &left)
	if err == nil && attempts > MaxAttempts {
		return problem.New(problem.RateLimited, "too many wrong passwords for this address: try again in %.0f min", math.Ceil(left.Minutes()))
	}
	return err
}

func forgetAttempts(ctx context.Context, tx pgx.Tx, email string) error {
	_, err := tx.Exec(ctx, `DELETE FROM password_attempts WHERE email_digest = $1`, digest(email))
	return err
}

// digest keeps out of the database a password that was typed where the address goes.
func digest(email string) []byte {
	sum := sha256.Sum256([]byte(strings.ToLower(email)))
	return sum[:]
}

// purge deletes some expired rows. It runs whenever one may be added, so they cannot pile up.
func (s *Service) purge(ctx context.Context, table string) error {
	_, err := s.db.Exec(ctx, `
		DELETE FROM `+table+` WHERE ctid = ANY(ARRAY(SELECT ctid FROM `+table+` WHERE expires_at < now() LIMIT 100 FOR UPDATE SKIP LOCKED))`)
	return err
}
