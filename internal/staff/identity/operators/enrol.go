package operators

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/staff/identity/alerts"
	"github.com/payloom/payloom/internal/staff/identity/factors"
)

const maxPasskeys = 10

// AppDraft is the key of an authenticator app that has yet to give its first code. It is encrypted, so a session can
// keep it.
type AppDraft secrets.Sealed

// AppOffer is a key that an operator may put into their authenticator app.
type AppOffer struct {
	Key   factors.AppKey
	Draft AppDraft
}

// draftOwner makes a draft useless to another operator, and once this one's password or factors have changed.
func (b bearer) draftOwner() string { return fmt.Sprintf("app of %s in epoch %d", b.ID, b.pass.Epoch) }

func (s *Service) offerApp(b bearer, earlier AppDraft) (*AppOffer, error) {
	if key, err := s.factors.Keyring.Open(b.draftOwner(), secrets.Sealed(earlier)); err == nil {
		return &AppOffer{factors.AppKey(key), earlier}, nil
	}
	key, err := factors.NewAppKey(b.account())
	if err != nil {
		return nil, err
	}
	draft, err := s.factors.Keyring.Seal(b.draftOwner(), []byte(key))
	return &AppOffer{key, AppDraft(draft)}, err
}

var factorActions = map[alerts.Kind]string{
	alerts.FactorAdded: "operator.second_factor_added", alerts.FactorRemoved: "operator.second_factor_removed",
}

// changeFactors is the one way in which operators change their own factors. It takes a fresh proof, so that a session
// which was left open or stolen cannot. It ends all their sessions, and returns the pass for a new one.
func (s *Service) changeFactors(
	ctx context.Context, request id.Request, pass Pass, kind alerts.Kind, change func(pgx.Tx, bearer) error,
) (Pass, error) {
	renewed := pass
	renewed.Proof.Factor = true // They have proved one that they had, or the first that they add.
	err := s.db.InTx(ctx, func(tx pgx.Tx) error {
		b, err := s.findBearer(ctx, tx, pass, postgres.ForUpdate)
		if err != nil {
			return err
		}
		if !b.isFresh() {
			return problem.New(problem.Forbidden, "nothing was changed: first confirm that it is you")
		}
		if err := change(tx, b); err != nil {
			return err
		}
		if err := cmp.Or(b.endRecovery(ctx, tx), b.alert(ctx, tx, kind)); err != nil {
			return err
		}
		actor := b.actor(request)
		if renewed.Epoch, err = b.recordFactorChange(ctx, tx, actor, factorActions[kind]); err != nil {
			return err
		}
		if b.step != AddFactor {
			return nil
		}
		return recordSignIn(ctx, tx, actor, "operator.signed_in", "by password and a new second factor")
	})
	if err != nil {
		return Pass{}, err
	}
	return renewed, nil
}

// AddApp adds the authenticator app that was offered, once it has given a right code. It replaces any earlier app.
func (s *Service) AddApp(
	ctx context.Context, request id.Request, pass Pass, draft AppDraft, typed string,
) (Pass, error) {
	code, ok := factors.ParseCode(typed)
	if !ok {
		return Pass{}, errNoCode
	}
	return s.changeFactors(ctx, request, pass, alerts.FactorAdded, func(tx pgx.Tx, b bearer) error {
		key, err := s.factors.Keyring.Open(b.draftOwner(), secrets.Sealed(draft))
		if err != nil {
			return problem.New(problem.InvalidState, "that QR code is out of date: scan the one that is shown now")
		}
		app := factor{
			ID: id.New[id.SecondFactor](), Kind: wire.SecondFactorKindAuthenticatorApp, CreatedAt: clock.Real(),
		}
		if app.SpentUntil, err = factors.AppKey(key).Match(code, app.CreatedAt); err != nil {
			return err
		}
		if app.SpentUntil.IsZero() {
			return errWrongCode
		}
		sealed, err := s.factors.Keyring.Seal(app.ID.String(), key)
		if err != nil {
			return err
		}
		app.SealedSecret = &sealed
		_, err = tx.Exec(ctx, `DELETE FROM second_factors WHERE operator = $1 AND kind = $2`, b.ID, app.Kind)
		if err != nil {
			return err
		}
		return app.save(ctx, tx, b.ID)
	})
}

// NewPasskey is a browser's answer to a challenge from [Service.Factors], and what its owner calls the passkey.
type NewPasskey struct {
	Name, Answer string
	Asked        factors.Challenge
}

// AddPasskey adds a passkey that the operator's browser has made.
func (s *Service) AddPasskey(ctx context.Context, request id.Request, pass Pass, given NewPasskey) (Pass, error) {
	var in validate.Checker
	if in.Text("name", given.Name, validate.MaxName); in.Err() != nil {
		return Pass{}, in.Err()
	}
	if s.factors.Site == nil {
		return Pass{}, errNoSite
	}
	return s.changeFactors(ctx, request, pass, alerts.FactorAdded, func(tx pgx.Tx, b bearer) error {
		holder, now := b.holder(), clock.Real()
		if len(holder.Credentials) >= maxPasskeys {
			return problem.New(problem.InvalidState, "you can have at most %d passkeys: remove one first", maxPasskeys)
		}
		made, err := s.factors.Site.CheckNew(holder, given.Asked, given.Answer, now)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(b.factors, hasCredential(made)) {
			return problem.New(problem.InvalidState, "you have added that passkey already")
		}
		return factor{
			ID: id.New[id.SecondFactor](), Kind: wire.SecondFactorKindPasskey, Name: given.Name, Credential: made,
			SpentUntil: given.Asked.IssuedAt, CreatedAt: now,
		}.save(ctx, tx, b.ID)
	})
}

// RemoveFactor removes one of the operator's own factors, unless it is the last and their role needs one.
func (s *Service) RemoveFactor(
	ctx context.Context, request id.Request, pass Pass, factorID id.SecondFactor,
) (Pass, error) {
	return s.changeFactors(ctx, request, pass, alerts.FactorRemoved, func(tx pgx.Tx, b bearer) error {
		if !slices.ContainsFunc(b.factors, func(f factor) bool { return f.ID == factorID }) {
			return problem.Missing("second factor", factorID)
		}
		if len(b.factors) == 1 && s.factors.Policy.requires(b.Role) {
			return problem.New(problem.InvalidState, "the role %s needs a second factor: add another first", b.Role)
		}
		_, err := tx.Exec(ctx, `DELETE FROM second_factors WHERE id = $1`, factorID)
		return err
	})
}
