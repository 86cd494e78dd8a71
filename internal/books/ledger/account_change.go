package ledger

import (
	"cmp"
	"context"
	"reflect"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/stale"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// UpdateAccount changes an account's details, its overdraft limit, its plans, its payee or its top-up.
func (s *Service) UpdateAccount(
	ctx context.Context, actor access.Actor, once *idempotency.Request, accountID id.Account, patch wire.AccountPatch,
) (wire.Account, error) {
	if patch.OverdraftLimit != "" {
		if err := cmp.Or(actor.NotAlone(), actor.Need(wire.ScopeTreasury)); err != nil {
			return wire.Account{}, problem.Blame(err, "overdraft_limit")
		}
	}
	return s.changeAccount(ctx, actor, once, accountID, "account.updated", "", func(tx pgx.Tx, a *account) error {
		if err := stale.Check("account", patch.Version, a.Version); err != nil {
			return err
		}
		was, limit := *a, a.OverdraftLimit
		var in validate.Checker
		a.apply(&in, patch)
		if a.readLowBalance(&in, actor, patch.LowBalance, patch.TopUp); in.Err() != nil {
			return in.Err()
		}
		if a.Owner != was.Owner && actor.IsOperator() {
			return errOwnerByStaff
		}
		if err := a.choosePlans(ctx, tx, actor, patch.FeePlan, patch.SettlementPlan); err != nil {
			return err
		}
		if err := s.choosePayee(ctx, tx, actor, a, patch.Payee); err != nil {
			return problem.Blame(err, "payee")
		}
		if err := cmp.Or(a.checkAgainstCredit(), a.checkOwnerKept(was.Owner)); err != nil {
			return err
		}
		if err := s.checkTopUp(ctx, tx, actor, a, &was); err != nil {
			return err
		}
		switch {
		case a.isChannels() && a.OverdraftLimit != limit:
			return errChannelAccount
		case a.isChannels() && actor.IsOperator() && a.onlyRecoded(was):
			return nil // Staff keep the chart of accounts, and that moves no money.
		case a.isChannels():
			return actor.Need(wire.ScopeTreasury)
		case a.OverdraftLimit < limit && a.headroom() < 0:
			return problem.New(problem.InvalidState, "the account uses %s of its overdraft",
				a.Currency.Of(a.Held-a.Balance)).At("overdraft_limit")
		}
		return nil
	})
}

// The owner decides whose payments may draw on an account, which limits and blocks hold for it, and whether credit may
// be paid into it.
var errOwnerByStaff = problem.New(problem.Forbidden,
	"only an application's key changes an account's owner, since that decides who may spend its money").At("owner")

// onlyRecoded reports whether nothing but the GL code and the description have changed.
func (a *account) onlyRecoded(was account) bool {
	was.GLCode, was.Description = a.GLCode, a.Description
	return reflect.DeepEqual(was, *a)
}

func (a *account) apply(in *validate.Checker, patch wire.AccountPatch) {
	set := func(stored *string, field string, given *string, limit int) {
		if given != nil {
			*stored = in.Text(field, *given, limit)
		}
	}
	set(&a.Name, "name", patch.Name, validate.MaxName)
	set(&a.Owner, "owner", patch.Owner, validate.MaxName)
	set(&a.GLCode, "gl_code", patch.GLCode, validate.MaxName)
	set(&a.Description, "description", patch.Description, validate.MaxDescription)
	if contact := patch.Contact; contact != nil {
		a.Contact = wire.Nullable(wire.Contact{
			Email:     in.Text("contact.email", contact.Email, validate.MaxName),
			Phone:     in.Text("contact.phone", contact.Phone, validate.MaxName),
			PushToken: in.Text("contact.push_token", contact.PushToken, validate.MaxName),
		})
	}
	if patch.Metadata != nil {
		a.Metadata = in.Pairs("metadata", patch.Metadata)
	}
	if patch.OverdraftLimit != "" {
		a.OverdraftLimit = in.AmountOrZero("overdraft_limit", patch.OverdraftLimit, a.Currency).Minor
	}
}

// FreezeAccount stops an account from sending money. It can still receive.
func (s *Service) FreezeAccount(
	ctx context.Context, actor access.Actor, once *idempotency.Request, accountID id.Account, action wire.Action,
) (wire.Account, error) {
	return s.changeAccount(ctx, actor, once, accountID, "account.frozen", action.Reason,
		func(_ pgx.Tx, a *account) error {
			return a.become(wire.AccountStatusFrozen)
		})
}

// UnfreezeAccount lets a frozen account send again.
func (s *Service) UnfreezeAccount(
	ctx context.Context, actor access.Actor, once *idempotency.Request, accountID id.Account, action wire.Action,
) (wire.Account, error) {
	return s.LiftFreeze(ctx, actor, once, accountID, Lifting{Reason: action.Reason})
}

// Lifting is a request to end one freeze, and not a later one that has another cause.
type Lifting struct {
	Reason  string
	Version *int
}

// LiftFreeze is [Service.UnfreezeAccount] for somebody who has seen the account at a version.
func (s *Service) LiftFreeze(ctx context.Context, actor access.Actor, once *idempotency.Request,
	accountID id.Account, lifting Lifting,
) (wire.Account, error) {
	return s.changeAccount(ctx, actor, once, accountID, "account.unfrozen", lifting.Reason,
		func(_ pgx.Tx, a *account) error {
			return cmp.Or(stale.Check("account", lifting.Version, a.Version), a.become(wire.AccountStatusNormal))
		})
}

// CloseAccount closes an empty account with nothing pending, for good.
func (s *Service) CloseAccount(
	ctx context.Context, actor access.Actor, once *idempotency.Request, accountID id.Account, action wire.Action,
) (wire.Account, error) {
	return s.changeAccount(ctx, actor, once, accountID, "account.closed", action.Reason,
		func(tx pgx.Tx, a *account) error {
			if err := a.become(wire.AccountStatusClosed); err != nil {
				return err
			}
			if a.Balance != 0 || a.Held != 0 {
				return problem.New(problem.InvalidState, "the account is not empty: its balance is %s, with %s held",
					a.Currency.Of(a.Balance), a.Currency.Of(a.Held))
			}
			if err := refuseIfInDebt(ctx, tx, a.ID); err != nil {
				return err
			}
			if err := refuseIfGetsFees(ctx, tx, a); err != nil {
				return err
			}
			if err := refuseIfIssuer(ctx, tx, a.ID); err != nil {
				return err
			}
			var hold id.Hold
			if err := tx.QueryRow(ctx, `SELECT min(id) FROM holds WHERE to_account = $1 AND status = 'held'`,
				a.ID).Scan(&hold); err != nil {
				return err
			}
			order, err := s.openOrder(ctx, tx, a.ID)
			if err != nil {
				return err
			}
			if pending := cmp.Or(hold.String(), order.String()); pending != "" {
				return problem.New(problem.InvalidState, "%s is still open and names the account", pending)
			}
			return nil
		})
}

var errChannelAccount = problem.New(problem.Forbidden,
	"a channel's own account has no limit and cannot be frozen or closed")

func (a *account) become(status wire.AccountStatus) error {
	if a.isChannels() {
		return errChannelAccount
	}
	if a.Status == status {
		return problem.New(problem.InvalidState, "the account is %s already", status)
	}
	a.Status, a.Freeze = status, nil
	return nil
}

// changeAccount edits an account under its lock, with an event and an audit row.
func (s *Service) changeAccount(ctx context.Context, actor access.Actor, once *idempotency.Request,
	accountID id.Account, what events.Type, reason string, edit func(pgx.Tx, *account) error,
) (wire.Account, error) {
	var in validate.Checker
	in.Text("reason", reason, validate.MaxDescription)
	if err := cmp.Or(actor.Need(wire.ScopeWrite), in.Err()); err != nil {
		return wire.Account{}, err
	}
	_, err := idempotency.Do(ctx, s.db, once, accountID, func(tx pgx.Tx) error {
		a, err := findAccount(ctx, tx, actor.Tenant, accountID, postgres.ForUpdate)
		if err != nil {
			return err
		}
		if a.Status == wire.AccountStatusClosed {
			return problem.New(problem.InvalidState, "the account is closed")
		}
		before, rule := a.Wire(), a.TopUp
		if err := edit(tx, &a); err != nil {
			return err
		}
		a.Version++
		a.settleDeficit(false)
		if err := audit.Record(ctx, tx, actor, audit.Act[wire.Account]{
			Action: string(what), Object: a.ID, Reason: reason, Before: &before, After: a.Wire(),
		}); err != nil {
			return err
		}
		if err := a.readFreeze(ctx, tx); err != nil {
			return err
		}
		var batch pgx.Batch
		batch.Queue(`
			UPDATE accounts SET status = $2, overdraft_limit = $3, deficit = $4, name = $5, owner = nullif($6, ''),
				contact = $7, gl_code = $8, description = $9, metadata = $10, version = $11,
				fee_plan_id = nullif($12, ''), settlement_plan_id = nullif($13, ''), payee_id = nullif($14, ''),
				low_balance = $15, top_up = $16
			WHERE id = $1`,
			a.ID, a.Status, a.OverdraftLimit, a.Deficit, a.Name, a.Owner, a.Contact, a.GLCode, a.Description,
			a.Metadata, a.Version, a.FeePlan, a.SettlementPlan, a.Payee, a.LowBalance, a.TopUp)
		a.queueTopUp(&batch, rule)
		events.Queue(&batch, events.New(a.Tenant, what, a.Version, a.Wire()))
		return tx.SendBatch(ctx, &batch).Close()
	})
	if err != nil {
		return wire.Account{}, err
	}
	return s.GetAccount(ctx, actor, accountID)
}
