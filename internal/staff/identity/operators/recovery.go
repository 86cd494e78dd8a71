package operators

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/infra/custody"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Recovery is the removal of all of an operator's second factors, after which their password lets them add new ones.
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
	if len(o.SecondFactors) == 0 {
		return o, problem.New(problem.InvalidState, "%s has no second factor", o.Email)
	}
	return o, r.CheckDeciders(ctx, q)
}

// Recover carries a recovery out, and ends the operator's sessions. Only an approved proposal or the command line
// can. The password stays as it is, so nobody who takes part gets a way in.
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
		_, err = o.recordFactorChange(ctx, tx, actor, "operator.second_factors_reset")
		return err
	})
	return err
}
