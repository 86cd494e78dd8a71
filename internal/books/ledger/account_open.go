package ledger

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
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
	given, err := ReadUnopened(actor, request)
	if err != nil {
		return wire.Account{}, err
	}
	accountID, err := idempotency.Do(ctx, s.db, once, given.ID(), func(tx pgx.Tx) error {
		if err := s.checkTerms(ctx, tx, actor, given.account); err != nil {
			return err
		}
		inserted, err := insertAccount(ctx, tx, given.account)
		switch {
		case err != nil:
			return err
		case !inserted:
			return ReferenceInUse("account", given.account.Reference)
		}
		return given.account.auditOpening(ctx, tx, actor)
	})
	if err != nil {
		return wire.Account{}, err
	}
	return s.GetAccount(ctx, actor, accountID)
}

// Unopened is an account as a request describes it, which has passed the checks that need no database.
type Unopened struct{ account account }

// ID returns the ID that the account will have.
func (u Unopened) ID() id.Account { return u.account.ID }

// ReadUnopened checks a request for an account, and the actor's right to make it.
func ReadUnopened(actor access.Actor, request wire.NewAccount) (Unopened, error) {
	opened, err := readNewAccount(actor, request)
	if err := cmp.Or(actor.Need(wire.ScopeWrite), err); err != nil {
		return Unopened{}, err
	}
	if opened.isPrivileged() && !actor.Has(wire.ScopeTreasury) {
		return Unopened{}, problem.New(problem.Forbidden,
			"opening anything but a wallet with no overdraft needs a key with the treasury scope")
	}
	opened.FeePlan, opened.SettlementPlan = request.FeePlan, request.SettlementPlan
	return Unopened{opened}, nil
}

func (a *account) isPrivileged() bool { return NeedsTreasury(a.Type) || a.OverdraftLimit > 0 }

// checkTerms holds a new account against what it names. It writes only if the account passes.
func (s *Service) checkTerms(ctx context.Context, tx pgx.Tx, actor access.Actor, opened account) error {
	if err := opened.checkNewPlans(ctx, tx, actor); err != nil {
		return err
	}
	if err := opened.checkAgainstCredit(); err != nil {
		return err
	}
	if err := s.checkTopUp(ctx, tx, actor, &opened, &account{}); err != nil {
		return err
	}
	return opened.scheduleExpiry(ctx, tx)
}

func (a account) checkNewPlans(ctx context.Context, q postgres.Querier, actor access.Actor) error {
	fee, settlement := a.FeePlan, a.SettlementPlan
	a.FeePlan, a.SettlementPlan = "", ""
	return a.choosePlans(ctx, q, actor, &fee, &settlement)
}

func (a *account) auditOpening(ctx context.Context, tx pgx.Tx, actor access.Actor) error {
	if !a.isPrivileged() && !actor.IsOperator() {
		return nil
	}
	return audit.Record(ctx, tx, actor,
		audit.Act[wire.Account]{Action: "account.created", Object: a.ID, After: a.Wire()})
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
	opened := []account{a}
	if inserted, err := insertAccounts(ctx, tx, opened); !inserted {
		return false, err
	}
	return true, announceAccounts(ctx, tx, opened)
}

// insertAccounts reports whether it has stored them all.
func insertAccounts(ctx context.Context, tx pgx.Tx, accounts []account) (bool, error) {
	text := func(field func(account) string) []string { return slicex.Map(accounts, field) }
	tag, err := tx.Exec(ctx, `
		INSERT INTO accounts (id, tenant, type, currency, status, overdraft_limit, posted_at, channel, role,
			name, owner, contact, gl_code, reference, description, metadata, version, created_at,
			fee_plan_id, settlement_plan_id, withdrawable, credit_expires_at, credit_expires_to, low_balance, top_up)
		SELECT id, tenant, type, currency, 'normal', overdraft_limit, created_at, nullif(channel, ''), nullif(role, ''),
			name, nullif(owner, ''), contact, gl_code, nullif(reference, ''), description, metadata, 1, created_at,
			nullif(fee_plan, ''), nullif(settlement_plan, ''), NOT credit, expires_at, nullif(expires_to, ''),
			low_balance, top_up
		FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[],
			$9::text[], $10::text[], $11::text[], $12::text[], $13::text[], $14::text[], $15::bigint[], $16::jsonb[],
			$17::jsonb[], $18::timestamptz[], $19::boolean[], $20::timestamptz[], $21::bigint[], $22::jsonb[])
			AS a (id, tenant, type, currency, channel, role, name, owner, gl_code, reference, description, fee_plan,
				settlement_plan, expires_to, overdraft_limit, contact, metadata, created_at, credit, expires_at,
				low_balance, top_up)
		ON CONFLICT DO NOTHING`,
		text(func(a account) string { return string(a.ID) }),
		text(func(a account) string { return string(a.Tenant) }),
		text(func(a account) string { return string(a.Type) }),
		text(func(a account) string { return string(a.Currency) }),
		text(func(a account) string { return a.Channel }),
		text(func(a account) string { return string(a.Role) }),
		text(func(a account) string { return a.Name }),
		text(func(a account) string { return a.Owner }),
		text(func(a account) string { return a.GLCode }),
		text(func(a account) string { return a.Reference }),
		text(func(a account) string { return a.Description }),
		text(func(a account) string { return string(a.FeePlan) }),
		text(func(a account) string { return string(a.SettlementPlan) }),
		text(func(a account) string { return string(a.ExpiresTo) }),
		slicex.Map(accounts, func(a account) int64 { return a.OverdraftLimit }),
		slicex.Map(accounts, func(a account) *wire.Contact { return a.Contact }),
		slicex.Map(accounts, func(a account) wire.Pairs { return a.Metadata }),
		slicex.Map(accounts, func(a account) time.Time { return a.CreatedAt }),
		slicex.Map(accounts, func(a account) bool { return a.Credit }),
		slicex.Map(accounts, func(a account) *time.Time { return a.ExpiresAt }),
		slicex.Map(accounts, func(a account) *int64 { return a.LowBalance }),
		slicex.Map(accounts, func(a account) *TopUp { return a.TopUp }))
	return err == nil && int(tag.RowsAffected()) == len(accounts), err
}

// announceAccounts writes new accounts' events, and starts their top-ups.
func announceAccounts(ctx context.Context, tx pgx.Tx, accounts []account) error {
	var batch pgx.Batch
	created := make([]events.Event, len(accounts))
	for n, a := range accounts {
		a.queueTopUp(&batch, nil)
		created[n] = events.New(a.Tenant, "account.created", a.Version, a.Wire())
	}
	events.Queue(&batch, created...)
	return tx.SendBatch(ctx, &batch).Close()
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
