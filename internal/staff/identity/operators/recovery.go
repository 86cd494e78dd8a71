package operators

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/custody"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/staff/identity/invitations"
)

// Recovery is the removal of all of an operator's second factors. To add a new one they then need their password and
// a link that is sent to them, because whoever asks for a reset may be a thief who has the password.
type Recovery struct {
	Operator   id.Operator
	Deciders   []access.Name // who have proposed and approved it so far
	ProposedAt time.Time
}

// CheckDeciders refuses the operator, and anybody who may have their password. Either would otherwise need only one
// colleague's click to have the account to themselves.
func (r Recovery) CheckDeciders(ctx context.Context, q postgres.Querier) error {
	shared, err := custody.ShareHolder(ctx, q, []access.Name{access.Name(r.Operator)}, r.Deciders, r.ProposedAt)
	if err == nil && shared {
		return problem.New(problem.Forbidden, "this takes two people who are not that operator and have never held "+
			"their password: ask others, or have `payloom operators reset-second-factor` run on the server")
	}
	return err
}

// CheckRecovery returns the problem with a recovery as things stand.
func (s *Service) CheckRecovery(ctx context.Context, actor access.Actor, recovery Recovery) error {
	_, err := recovery.check(ctx, s.db, actor.Tenant, postgres.Unlocked)
	return err
}

func (r Recovery) check(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, lock postgres.RowLock,
) (operator, error) {
	o, err := find(ctx, q, tenant, r.Operator, lock)
	if err != nil {
		return o, err
	}
	if len(o.SecondFactors) == 0 && !o.AwaitsFactorLink { // Another reset replaces a link that has expired.
		return o, problem.New(problem.InvalidState, "%s has no second factor", o.Email)
	}
	return o, r.CheckDeciders(ctx, q)
}

// Recover carries a recovery out, and ends the operator's sessions and own API keys. Only an approved proposal or
// the command line can. The password stays as it is, so nobody who takes part gets a way in.
func (s *Service) Recover(ctx context.Context, actor access.Actor, once *idempotency.Request, recovery Recovery) error {
	if actor.Approval == "" && actor.Name != access.CommandLineName {
		return access.ErrAlone
	}
	_, err := idempotency.Do(ctx, s.db, once, recovery.Operator, func(tx pgx.Tx) error {
		o, err := recovery.check(ctx, tx, actor.Tenant, postgres.ForUpdate)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM second_factors WHERE operator = $1`, o.ID); err != nil {
			return err
		}
		if err := cmp.Or(o.awaitFactorLink(ctx, tx), o.revokeKeys(ctx, tx, actor)); err != nil {
			return err
		}
		_, err = o.recordFactorChange(ctx, tx, actor, "operator.second_factors_reset")
		return err
	})
	return err
}

func (o operator) awaitFactorLink(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, `UPDATE operators SET awaits_factor_link = true WHERE id = $1`, o.ID); err != nil {
		return err
	}
	return invitations.Send(ctx, tx, invitations.Invitation{
		Tenant: o.Tenant, Purpose: invitations.AddFactor, Credential: access.Name(o.ID), Recipient: o.Email,
	})
}

// revokeKeys ends the keys that act as the operator. They are asked for no factor, and may be on the lost device.
func (o operator) revokeKeys(ctx context.Context, tx pgx.Tx, actor access.Actor) error {
	revoked, err := postgres.All(ctx, tx, func(row pgx.CollectableRow) (k wire.Key, err error) {
		err = row.Scan(&k.ID, &k.Label, &k.Scopes, &k.Operator, &k.Hint, &k.CreatedAt, &k.RevokedAt)
		return k, err
	}, `
		UPDATE api_keys SET revoked_at = $3 WHERE tenant = $1 AND operator = $2 AND revoked_at IS NULL
		RETURNING id, label, scopes, operator, hint, created_at, revoked_at`, o.Tenant, o.ID, postgres.Now())
	if err != nil {
		return err
	}
	for _, after := range revoked {
		before := after
		before.RevokedAt = nil
		err := audit.Record(ctx, tx, actor, audit.Act[wire.Key]{
			Action: "key.revoked", Object: after.ID, Reason: "its operator's second factors were reset",
			Before: &before, After: after,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// OpenFactorLink takes the link of a recovery with the operator's password, and returns a pass that can only add a
// factor. Adding one spends the link, so somebody who is interrupted does not need two colleagues again.
func (s *Service) OpenFactorLink(
	ctx context.Context, request id.Request, code invitations.Code, password string,
) (Pass, error) {
	link, err := invitations.Find(ctx, s.db, code)
	if err != nil {
		return Pass{}, err
	}
	// The epoch is read with the link, and before the password is checked, so whatever replaces either ends the pass.
	pass, err := postgres.One(ctx, s.db, pgx.RowToStructByPos[Pass], invitations.ErrGone, `
		SELECT o.id, epoch FROM invitations i JOIN operators o ON o.id = credential WHERE i.id = $1 AND purpose = $2`,
		link.ID, invitations.AddFactor)
	if err != nil {
		return Pass{}, err
	}
	o, err := find(ctx, s.db, link.Tenant, pass.Operator, postgres.Unlocked)
	if err != nil {
		return Pass{}, err
	}
	if err := s.confirmPassword(ctx, request, o, password, "with the link of a reset"); err != nil {
		return Pass{}, err
	}
	pass.Proof = Proof{Link: true, At: clock.Real()}
	return pass, nil
}

func (o operator) endRecovery(ctx context.Context, tx pgx.Tx) error {
	if !o.AwaitsFactorLink {
		return nil
	}
	if _, err := tx.Exec(ctx, `UPDATE operators SET awaits_factor_link = false WHERE id = $1`, o.ID); err != nil {
		return err
	}
	return invitations.CancelFor(ctx, tx, access.Name(o.ID), invitations.AddFactor)
}
