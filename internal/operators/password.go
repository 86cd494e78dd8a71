package operators

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"golang.org/x/crypto/bcrypt"

	"github.com/payloom/payloom/internal/access"
	"github.com/payloom/payloom/internal/audit"
	"github.com/payloom/payloom/internal/id"
	"github.com/payloom/payloom/internal/postgres"
	"github.com/payloom/payloom/internal/problem"
	"github.com/payloom/payloom/internal/wire"
)

// The length of a password that somebody chooses.
const (
	MinPasswordLength = 12
	maxPasswordBytes  = 72 // bcrypt reads no further
)

// PasswordHash is all that is kept of a password.
type PasswordHash []byte

// NewPassword returns a random password and its hash.
func NewPassword() (string, PasswordHash, error) {
	password := rand.Text()
	hash, err := hashOf(password)
	return password, hash, err
}

func hashOf(password string) (PasswordHash, error) {
	cost := bcrypt.DefaultCost
	if testing.Testing() {
		cost = bcrypt.MinCost // Under the race detector one hash takes seconds, which is a request's whole time.
	}
	return bcrypt.GenerateFromPassword([]byte(password), cost)
}

func (h PasswordHash) matches(password string) bool {
	return len(password) <= maxPasswordBytes && bcrypt.CompareHashAndPassword(h, []byte(password)) == nil
}

// ChangePassword replaces the actor's own password. It ends all their sessions, and returns the pass for a new one.
func (s *Service) ChangePassword(ctx context.Context, actor access.Actor, current, chosen string) (Pass, error) {
	o, err := find(ctx, s.db, actor.Tenant, id.Operator(actor.Name), postgres.Unlocked)
	switch {
	case err != nil:
		return Pass{}, err
	case utf8.RuneCountInString(chosen) < MinPasswordLength || len(chosen) > maxPasswordBytes:
		return Pass{}, problem.Invalid("new_password", "must have at least %d characters, and at most %d bytes", MinPasswordLength, maxPasswordBytes)
	case chosen == current || strings.EqualFold(chosen, o.Email):
		return Pass{}, problem.Invalid("new_password", "must differ from your address and from your current password")
	}
	_, err = s.checkPassword(ctx, Credentials{Email: o.Email, Password: current, Tenant: o.Tenant})
	if problem.Is(err, problem.Unauthorized) {
		return Pass{}, problem.Invalid("current_password", "is wrong")
	} else if err != nil {
		return Pass{}, err
	}
	hash, err := hashOf(chosen)
	if err != nil {
		return Pass{}, err
	}
	return s.setPassword(ctx, actor, o, hash, "operator.password_changed")
}

// ResetPassword gives an operator a new random password, ends their sessions and lets them try again at once.
// No operator may: with another's password they would be their own second person.
func (s *Service) ResetPassword(ctx context.Context, actor access.Actor, operatorID id.Operator) (string, error) {
	if err := cmp.Or(actor.Need(wire.ScopeAdmin), mayEmpower(actor)); err != nil {
		return "", err
	}
	o, err := find(ctx, s.db, actor.Tenant, operatorID, postgres.Unlocked)
	if err != nil {
		return "", err
	}
	password, hash, err := NewPassword()
	if err == nil {
		_, err = s.setPassword(ctx, actor, o, hash, "operator.password_reset")
	}
	return password, err
}

func (s *Service) setPassword(ctx context.Context, actor access.Actor, o operator, hash PasswordHash, action string) (pass Pass, err error) {
	err = s.db.InTx(ctx, func(tx pgx.Tx) (err error) {
		pass, err = postgres.One(ctx, tx, pgx.RowToStructByPos[Pass], nil,
			`UPDATE operators SET password_hash = $2, epoch = epoch + 1 WHERE id = $1 RETURNING id, epoch`, o.ID, []byte(hash))
		if err != nil {
			return err
		}
		if err := forgetAttempts(ctx, tx, o.Email); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, audit.Act[wire.Operator]{Action: action, Object: o.ID, After: o.Wire()})
	})
	return pass, err
}
