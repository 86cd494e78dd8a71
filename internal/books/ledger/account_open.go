package ledger

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// OpenAccount creates an account.
func (s *Service) OpenAccount(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewAccount,
) (wire.Account, error) {
	opened, err := readNewAccount(actor, request)
	if err := cmp.Or(actor.Need(wire.ScopeWrite), err); err != nil {
		return wire.Account{}, err
	}
	privileged := NeedsTreasury(opened.Type) || opened.OverdraftLimit > 0
	if privileged && !actor.Has(wire.ScopeTreasury) {
		return wire.Account{}, problem.New(problem.Forbidden,
			"opening anything but a wallet with no overdraft needs a key with the treasury scope")
	}
	accountID, err := idempotency.Do(ctx, s.db, once, opened.ID, func(tx pgx.Tx) error {
		// A copy, so that a transaction that is tried again checks the plans again.
		opened := opened
		if err := opened.choosePlans(ctx, tx, actor, &request.FeePlan, &request.SettlementPlan); err != nil {
			return err
		}
		if err := opened.checkAgainstCredit(); err != nil {
			return err
		}
		if err := s.checkTopUp(ctx, tx, actor, &opened, &account{}); err != nil {
			return err
		}
		if err := opened.scheduleExpiry(ctx, tx); err != nil {
			return err
		}
		inserted, err := insertAccount(ctx, tx, opened)
		switch {
		case err != nil:
			return err
		case !inserted:
			return ReferenceInUse("account", opened.Reference)
		case privileged || actor.IsOperator():
			return audit.Record(ctx, tx, actor,
				audit.Act[wire.Account]{Action: "account.created", Object: opened.ID, After: opened.Wire()})
		}
		return nil
	})
	if err != nil {
		return wire.Account{}, err
	}
	return s.GetAccount(ctx, actor, accountID)
}

func newAccount(state AccountState) account {
	now := postgres.Now()
	state.ID, state.Status, state.PostedAt = id.New[id.Account](), wire.AccountStatusNormal, now
	return account{AccountState: state, Version: 1, CreatedAt: now}
}

func readNewAccount(actor access.Actor, request wire.NewAccount) (account, error) {
	var in validate.Checker
	opened := newAccount(AccountState{
		Tenant:   actor.Tenant,
		Type:     cmp.Or(request.Type, wire.AccountTypeWallet),
		Currency: in.Currency("currency", request.Currency),
	})
	if !opened.Type.Valid() {
		in.Fail("type", "must be wallet, asset, liability, revenue, expense or equity")
	}
	opened.Reference = in.Text("reference", request.Reference, validate.MaxName)
	opened.apply(&in, wire.AccountPatch{
		Name: &request.Name, Owner: &request.Owner, Contact: &request.Contact, GLCode: &request.GLCode,
		OverdraftLimit: request.OverdraftLimit, Description: &request.Description, Metadata: request.Metadata,
	})
	opened.readCredit(&in, request)
	opened.readLowBalance(&in, actor, wire.Nullable(string(request.LowBalance)), request.TopUp)
	return opened, in.Err()
}

// insertAccount reports false if another account has its reference, or its role in a channel.
func insertAccount(ctx context.Context, tx pgx.Tx, a account) (bool, error) {
	tag, err := tx.Exec(ctx, `
		INSERT INTO accounts (id, tenant, type, currency, status, overdraft_limit, posted_at, channel, role,
			name, owner, contact, gl_code, reference, description, metadata, version, created_at,
			fee_plan_id, settlement_plan_id, withdrawable, credit_expires_at, credit_expires_to, low_balance, top_up)
		VALUES ($1, $2, $3, $4, $5, $6, $7, nullif($8, ''), nullif($9, ''),
			$10, nullif($11, ''), $12, $13, nullif($14, ''), $15, $16, $17, $18,
			nullif($19, ''), nullif($20, ''), $21, $22, $23, $24, $25)
		ON CONFLICT DO NOTHING`,
		a.ID, a.Tenant, a.Type, a.Currency, a.Status, a.OverdraftLimit, a.PostedAt, a.Channel, a.Role,
		a.Name, a.Owner, a.Contact, a.GLCode, a.Reference, a.Description, a.Metadata, a.Version, a.CreatedAt,
		a.FeePlan, a.SettlementPlan, !a.Credit, a.ExpiresAt, wire.Nullable(a.ExpiresTo), a.LowBalance, a.TopUp)
	if err != nil {
		return false, err
	}
	if tag.RowsAffected() == 0 {
		return false, nil
	}
	var batch pgx.Batch
	a.queueTopUp(&batch, nil)
	events.Queue(&batch, events.New(a.Tenant, "account.created", a.Version, a.Wire()))
	return true, tx.SendBatch(ctx, &batch).Close()
}

// GetAccount returns an account with its balance.
func (s *Service) GetAccount(ctx context.Context, actor access.Actor, accountID id.Account) (wire.Account, error) {
	found, err := findAccount(ctx, s.db, actor.Tenant, accountID, postgres.Unlocked)
	return found.Wire(), err
}

// ListAccounts returns a page of accounts.
func (s *Service) ListAccounts(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.Account], error) {
	query := listing.Select(selectAccounts, "a", actor.Tenant, filter)
	listing.When(query, "status = ?", filter.Status)
	listing.When(query, "type = ?", filter.Type)
	listing.When(query, "currency = ?", filter.Currency)
	listing.When(query, "owner = ?", filter.Owner)
	listing.When(query, "reference = ?", filter.Reference)
	listing.When(query, "channel = ?", filter.Channel)
	listing.When(query, "fee_plan_id = ?", filter.FeePlan)
	listing.When(query, "settlement_plan_id = ?", filter.SettlementPlan)
	page, err := listing.Newest(ctx, s.db, query, scanAccount)
	if err != nil {
		return page, err
	}
	return page, addFreezes(ctx, s.db, page.Data)
}
