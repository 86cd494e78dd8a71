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

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/infra/custody"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/staff/identity/invitations"
)

// The length of a password that somebody chooses.
const (
	MinPasswordLength = 12
	maxPasswordBytes  = 72 // bcrypt reads no further
)

// passwordHash is all that is kept of a password.
type passwordHash []byte

// newPassword returns a random password and its hash.
func newPassword() (string, passwordHash, error) {
	password := rand.Text()
	hash, err := hashOf(password)
	return password, hash, err
}

func hashOf(password string) (passwordHash, error) {
	cost := bcrypt.DefaultCost
	if testing.Testing() {
		cost = bcrypt.MinCost // Under the race detector one hash takes seconds, which is a request's whole time.
	}
	return bcrypt.GenerateFromPassword([]byte(password), cost)
}

func (h passwordHash) matches(password string) bool {
	return len(password) <= maxPasswordBytes && bcrypt.CompareHashAndPassword(h, []byte(password)) == nil
}

// hashChosen returns the hash of a password that somebody has chosen, or refuses a weak one.
func hashChosen(chosen, email string) (passwordHash, error) {
	switch {
	case utf8.RuneCountInString(chosen) < MinPasswordLength || len(chosen) > maxPasswordBytes:
		return nil, problem.Invalid("new_password",
			"must have at least %d characters, and at most %d bytes", MinPasswordLength, maxPasswordBytes)
	case strings.EqualFold(chosen, email):
		return nil, problem.Invalid("new_password", "must differ from your address")
	}
	return hashOf(chosen)
}

// ChangePassword replaces the password of whoever is signed in. It ends all their sessions, and returns the pass for
// a new one, which has proved what the old one had.
func (s *Service) ChangePassword(
	ctx context.Context, request id.Request, pass Pass, current, chosen string,
) (Pass, error) {
	b, err := s.findBearer(ctx, s.db, pass, postgres.Unlocked)
	if err != nil {
		return Pass{}, err
	}
	if b.step != SignedIn {
		return Pass{}, ErrSecondStep
	}
	if chosen == current {
		return Pass{}, problem.Invalid("new_password", "must differ from your current password")
	}
	if err := s.checkOwnPassword(ctx, b.operator, current); err != nil {
		return Pass{}, err
	}
	hash, err := hashChosen(chosen, b.Email)
	if err != nil {
		return Pass{}, err
	}
	var renewed Pass
	err = s.db.InTx(ctx, func(tx pgx.Tx) error {
		// Hashing is slow, and a session that has been ended meanwhile must not get a new pass.
		locked, err := s.findBearer(ctx, tx, pass, postgres.ForUpdate)
		if err != nil {
			return err
		}
		renewed, err = locked.setPassword(ctx, tx, locked.actor(request), hash, "operator.password_changed")
		return err
	})
	if err != nil {
		return Pass{}, err
	}
	renewed.Proof = pass.Proof
	return renewed, nil
}

func (s *Service) checkOwnPassword(ctx context.Context, o operator, password string) error {
	mark, err := s.MarkFor(ctx, o.ID) // They are signed in, so strangers' guesses do not count against them.
	if err != nil {
		return err
	}
	_, err = s.checkPassword(ctx, Credentials{Email: o.Email, Password: password, Tenant: o.Tenant, Browser: mark})
	if problem.Is(err, problem.Unauthorized) {
		return problem.Invalid("current_password", "is wrong")
	}
	return err
}

// ResetPassword gives an operator a new random password at the command line, ends their sessions and lets them
// try again at once. No colleague has a hand in this one, so it unties them from those who had in the last.
// It is handed over as a link is, so it also stands in for the link after a reset of their factors.
func (s *Service) ResetPassword(ctx context.Context, actor access.Actor, operatorID id.Operator) (string, error) {
	if actor.Name != access.CommandLineName {
		return "", access.ErrAlone
	}
	password, hash, err := newPassword()
	if err != nil {
		return "", err
	}
	return password, s.db.InTx(ctx, func(tx pgx.Tx) error {
		o, err := find(ctx, tx, actor.Tenant, operatorID, postgres.ForUpdate)
		if err != nil {
			return err
		}
		if _, err := o.setPassword(ctx, tx, actor, hash, "operator.password_reset"); err != nil {
			return err
		}
		return cmp.Or(o.endRecovery(ctx, tx), custody.End(ctx, tx, access.Name(o.ID)))
	})
}

// setPassword also ends the old password's sessions, invitations and counts of wrong tries.
// Second factors stay, as does the link to add one after a reset. The pass that it returns has proved neither.
func (o operator) setPassword(ctx context.Context, tx pgx.Tx, actor access.Actor, hash passwordHash,
	action string,
) (Pass, error) {
	pass, err := postgres.One(ctx, tx, pgx.RowToStructByPos[Pass], nil, `
		UPDATE operators SET password_hash = $2, epoch = epoch + 1, invited = false WHERE id = $1 RETURNING id, epoch`,
		o.ID, []byte(hash))
	if err != nil {
		return Pass{}, err
	}
	err = invitations.CancelFor(ctx, tx, access.Name(o.ID), invitations.ChoosePassword, invitations.TrustBrowser)
	if err := cmp.Or(err, o.forgetAttempts(ctx, tx)); err != nil {
		return Pass{}, err
	}
	o.Invited, pass.Proof.At = false, clock.Real()
	return pass, o.record(ctx, tx, actor, action)
}
