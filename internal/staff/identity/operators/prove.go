package operators

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/staff/identity/alerts"
	"github.com/payloom/payloom/internal/staff/identity/factors"
)

var (
	errNoCode    = problem.Invalid("code", "must be the six digits that your app shows")
	errWrongCode = problem.Invalid("code", "is wrong: check that the time on your device is right")
	errSpentCode = problem.Invalid("code", "has been used: wait for your app to show the next")
	errNoSite    = problem.New(problem.InvalidState,
		"passkeys need the console's URL to be https with a host name: ask whoever runs the server")
)

var means = map[wire.SecondFactorKind]string{
	wire.SecondFactorKindAuthenticatorApp: "a one-time code", wire.SecondFactorKindPasskey: "a passkey",
}

// verdict is what a try at a second factor came to. A refusal is no error here, because it is stored too.
type verdict struct {
	kind    wire.SecondFactorKind
	refusal error
}

// prove makes one try at a time for an operator, so that of two with the same code only one succeeds.
func (s *Service) prove(
	ctx context.Context, request id.Request, pass Pass, try func(pgx.Tx, bearer) (verdict, error),
) (Pass, error) {
	var found verdict
	err := s.db.InTx(ctx, func(tx pgx.Tx) error {
		b, err := s.findBearer(ctx, tx, pass, postgres.ForUpdate)
		if err != nil {
			return err
		}
		if found, err = try(tx, b); err != nil {
			return err
		}
		actor, action := b.actor(request), "operator.second_factor_confirmed"
		actor.Reason = "by " + means[found.kind]
		switch {
		case found.refusal != nil:
			action, actor.Reason = "operator.second_factor_refused", means[found.kind]
		case b.step == ProveFactor:
			action, actor.Reason = "operator.signed_in", "by password and "+means[found.kind]
		}
		return b.record(ctx, tx, actor, action)
	})
	if err != nil {
		return Pass{}, err
	}
	if found.refusal != nil {
		return Pass{}, found.refusal
	}
	pass.Proof.Factor, pass.Proof.At = true, clock.Real()
	return pass, nil
}

// ProveByCode checks a code from the operator's authenticator app, and returns the pass for a new session.
func (s *Service) ProveByCode(ctx context.Context, request id.Request, pass Pass, typed string) (Pass, error) {
	code, ok := factors.ParseCode(typed)
	if !ok {
		return Pass{}, errNoCode
	}
	return s.prove(ctx, request, pass, func(tx pgx.Tx, b bearer) (verdict, error) {
		app, ok := b.app()
		if !ok {
			return verdict{}, problem.New(problem.InvalidState, "you have no authenticator app")
		}
		now := clock.Real()
		if left := app.RestingUntil.Sub(now); left > 0 {
			return verdict{}, problem.New(problem.RateLimited, "too many wrong codes: try again in %.0f min. "+
				"If they were not yours, somebody has your password: tell an admin", math.Ceil(left.Minutes()))
		}
		key, err := s.factors.Keyring.Open(app.ID.String(), *app.SealedSecret)
		if err != nil {
			return verdict{}, err
		}
		period, err := factors.AppKey(key).Match(code, now)
		if err != nil {
			return verdict{}, err
		}
		refusal := app.spend(period, now)
		if app.RestingUntil.After(now) {
			if err := b.alert(ctx, tx, alerts.WrongCodes); err != nil {
				return verdict{}, err
			}
		}
		return verdict{app.Kind, refusal}, app.save(ctx, tx, b.ID)
	})
}

// spend uses up the code of a period and all earlier ones, or else counts a wrong try.
func (f *factor) spend(period, now time.Time) error {
	if period.After(f.SpentUntil) {
		f.SpentUntil, f.WrongCodes = period, 0
		return nil
	}
	f.WrongCodes++
	if rest := factors.RestAfter(f.WrongCodes); rest > 0 {
		f.RestingUntil = now.Add(rest)
	}
	if period.IsZero() {
		return errWrongCode
	}
	return errSpentCode
}

// ProveByPasskey checks a browser's answer to a challenge from [Service.Factors], and returns the pass for a new
// session.
func (s *Service) ProveByPasskey(
	ctx context.Context, request id.Request, pass Pass, asked factors.Challenge, answer string,
) (Pass, error) {
	if s.factors.Site == nil {
		return Pass{}, errNoSite
	}
	return s.prove(ctx, request, pass, func(tx pgx.Tx, b bearer) (verdict, error) {
		found := verdict{kind: wire.SecondFactorKindPasskey}
		used, err := s.factors.Site.Check(b.holder(), asked, answer, clock.Real())
		if found.refusal = err; problem.From(err) != nil {
			return found, nil
		} else if err != nil {
			return found, err
		}
		passkey := b.factors[slices.IndexFunc(b.factors, hasCredential(used))]
		if !asked.IssuedAt.After(passkey.SpentUntil) {
			found.refusal = factors.ErrStaleChallenge
			return found, nil
		}
		passkey.Credential, passkey.SpentUntil = used, asked.IssuedAt
		return found, passkey.save(ctx, tx, b.ID)
	})
}

func hasCredential(wanted *factors.Credential) func(factor) bool {
	return func(f factor) bool { return f.Credential != nil && bytes.Equal(f.Credential.ID, wanted.ID) }
}

// ProveByPassword gives a fresh proof to an operator who has no second factor, so that they can add their first.
func (s *Service) ProveByPassword(ctx context.Context, request id.Request, pass Pass, password string) (Pass, error) {
	b, err := s.findBearer(ctx, s.db, pass, postgres.Unlocked)
	if err != nil {
		return Pass{}, err
	}
	if len(b.factors) > 0 {
		return Pass{}, problem.New(problem.InvalidState, "you have a second factor: confirm with that")
	}
	if b.awaitsLink() && !pass.Proof.Vouched {
		return Pass{}, problem.New(problem.Forbidden, "your factors were reset: open the link that you were sent")
	}
	if err := s.confirmPassword(ctx, request, b.operator, password, "to add a first second factor"); err != nil {
		return Pass{}, err
	}
	pass.Proof.At = clock.Real()
	return pass, nil
}

// confirmPassword records a wrong password too, since it came from somebody who has a session or a link.
func (s *Service) confirmPassword(ctx context.Context, request id.Request, o operator, password, why string) error {
	action, refusal := "operator.password_confirmed", s.checkOwnPassword(ctx, o, password)
	if problem.Is(refusal, problem.InvalidRequest) {
		action = "operator.password_refused"
	} else if refusal != nil {
		return refusal
	}
	actor := access.Operator(o.Tenant, o.ID, o.Role)
	actor.Request, actor.Reason = request, why
	return cmp.Or(s.db.InTx(ctx, func(tx pgx.Tx) error { return o.record(ctx, tx, actor, action) }), refusal)
}
