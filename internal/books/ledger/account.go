// Package ledger owns the books: accounts, transactions, entries and holds.
// [Post] is the only way to change a balance.
package ledger

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// AccountState is the part of an account that decides a posting. Amounts are minor units,
// on the account's normal side.
type AccountState struct {
	ID             id.Account
	Tenant         id.Tenant
	Type           wire.AccountType
	Role           wire.AccountRole // set on a channel's own accounts
	Currency       money.Currency
	Status         wire.AccountStatus
	Balance        int64
	Held           int64
	OverdraftLimit int64
	Deficit        int64     // how far forced postings have taken it past its limit
	Owed           int64     // advanced to it, and not yet repaid
	Pending        int64     // of Held, until its payments are settled and their delay has passed
	Reserved       int64     // of Held, in a rolling reserve
	Sequence       int64     // of its last entry
	PostedAt       time.Time // of its last entry
	StampedAt      time.Time // how far its orders' holds have moved its clock

	FeePlan        id.FeePlan
	SettlementPlan id.SettlementPlan

	Owner      string
	Credit     bool       // its money can be spent, and not withdrawn
	ExpiresAt  *time.Time // of its money
	LowBalance *int64
}

const stateColumns = `id, tenant, type, coalesce(role, ''), currency, status, balance, held,
	overdraft_limit, deficit, owed, sequence, posted_at, stamped_at, pending, reserved, fee_plan_id, settlement_plan_id,
	coalesce(owner, ''), NOT withdrawable, credit_expires_at, low_balance`

func (s *AccountState) fields() []any {
	return []any{
		&s.ID, (*string)(&s.Tenant), (*string)(&s.Type), (*string)(&s.Role), (*string)(&s.Currency),
		(*string)(&s.Status),
		&s.Balance, &s.Held, &s.OverdraftLimit, &s.Deficit, &s.Owed, &s.Sequence, &s.PostedAt, &s.StampedAt,
		&s.Pending, &s.Reserved, &s.FeePlan, &s.SettlementPlan, &s.Owner, &s.Credit, &s.ExpiresAt, &s.LowBalance,
	}
}

func scanAccountState(row pgx.CollectableRow) (*AccountState, error) {
	var s AccountState
	return &s, row.Scan(s.fields()...)
}

// GrowsOnDebit reports whether the account's normal side is debit.
func (s *AccountState) GrowsOnDebit() bool {
	return s.Type == wire.AccountTypeAsset || s.Type == wire.AccountTypeExpense
}

func (s *AccountState) isChannels() bool { return s.Role != "" }

// headroom is how far the account is above its floor. Only a forced posting takes it below zero.
func (s *AccountState) headroom() int64 { return s.Balance - s.Held + s.OverdraftLimit }

// spendable leaves out what the account owes, because its lenders are repaid first.
func (s *AccountState) spendable() int64 { return s.headroom() - s.Owed }

// settleDeficit follows a change of the balance or the limit. Only force raises the deficit,
// so that if anything else were to overdraw the account, the schema would refuse it.
func (s *AccountState) settleDeficit(forced bool) {
	if short := max(0, -s.headroom()); !s.isChannels() && (forced || short < s.Deficit) {
		s.Deficit = short
	}
}

// Side is an account's part in a posting.
type Side bool

// The two sides.
const (
	Source      Side = true
	Destination Side = false
)

func (s Side) field() string {
	if s == Source {
		return "from"
	}
	return "to"
}

// AccountStates holds accounts by ID.
type AccountStates map[id.Account]*AccountState

// ReadAccountStates returns the accounts that exist among those named, without locking them.
func ReadAccountStates(ctx context.Context, q postgres.Querier, accounts []id.Account) (AccountStates, error) {
	found, err := postgres.All(ctx, q, scanAccountState, `SELECT `+stateColumns+` FROM accounts WHERE id = ANY($1)`,
		accounts)
	states := make(AccountStates, len(found))
	for _, state := range found {
		states[state.ID] = state
	}
	return states, err
}

// Usable returns the account if the actor may name it on that side of a posting in that currency.
// It looks only at what never changes, so it needs no lock.
func (all AccountStates) Usable(
	actor access.Actor, account id.Account, side Side, currency money.Currency,
) (*AccountState, *problem.Problem) {
	s := all[account]
	switch {
	case s == nil || s.Tenant != actor.Tenant:
		return nil, problem.Missing("account", account)
	case s.isChannels() && !actor.IsSystem():
		return nil, problem.New(problem.Forbidden,
			"account %s belongs to a channel, and only its orders and approved adjustments move it", account)
	case side == Source && s.Type != wire.AccountTypeWallet && !actor.Has(wire.ScopeTreasury):
		return nil, problem.New(problem.Forbidden,
			"taking money from %s account %s needs a key with the treasury scope", s.Type, account)
	case s.Currency != currency:
		return nil, problem.New(problem.CurrencyMismatch, "account %s holds %s, not %s", account, s.Currency, currency)
	}
	return s, nil
}

// Refuses returns why the account's status keeps it from that side of a posting, or nil.
func (s *AccountState) Refuses(side Side) *problem.Problem {
	switch {
	case s.Status == wire.AccountStatusClosed:
		return problem.New(problem.AccountClosed, "account %s is closed", s.ID)
	case s.Status == wire.AccountStatusFrozen && side == Source:
		return problem.New(problem.AccountFrozen, "account %s is frozen", s.ID)
	}
	return nil
}

type account struct {
	AccountState
	validate.Notes
	Channel   string
	Name      string
	Contact   *wire.Contact
	GLCode    string
	Payee     id.Payee
	ExpiresTo id.Account
	TopUp     *TopUp
	Progress  *topUpProgress
	Freeze    *wire.Freeze
	Version   int
	CreatedAt time.Time
}

const selectAccounts = `SELECT ` +
	stateColumns + `, coalesce(channel, ''), name, contact, gl_code, payee_id, credit_expires_to, top_up,
	` + selectTopUpProgress + `,
	coalesce(reference, ''), description, metadata, version, created_at FROM accounts a`

func scanAccount(row pgx.CollectableRow) (a account, err error) {
	err = row.Scan(append(a.fields(), &a.Channel, &a.Name, &a.Contact, &a.GLCode, &a.Payee,
		&a.ExpiresTo, &a.TopUp, &a.Progress,
		&a.Reference, &a.Description, &a.Metadata, &a.Version, &a.CreatedAt)...)
	return a, err
}

func findAccount(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, accountID id.Account, lock postgres.RowLock,
) (account, error) {
	a, err := postgres.One(ctx, q, scanAccount, problem.Missing("account", accountID),
		selectAccounts+` WHERE id = $1 AND tenant = $2`+string(lock), accountID, tenant)
	if err == nil {
		err = a.readFreeze(ctx, q)
	}
	return a, err
}

func (a account) Key() id.Account { return a.ID }

func (a account) Wire() wire.Account {
	amount := func(minor int64) string { return a.Currency.Of(minor).Decimal() }
	reply := wire.Account{
		ID: a.ID, Type: a.Type, Currency: a.Currency, Status: a.Status, Freeze: a.Freeze,
		Balance: amount(a.Balance), Held: amount(a.Held), Available: amount(a.Balance - a.Held),
		Pending: amount(a.Pending), Reserved: amount(a.Reserved),
		FeePlan: a.FeePlan, SettlementPlan: a.SettlementPlan, Payee: a.Payee,
		OverdraftLimit: amount(a.OverdraftLimit), Deficit: amount(a.Deficit), Owed: amount(a.Owed),
		Name: a.Name, Owner: a.Owner, GLCode: a.GLCode, Channel: a.Channel, Role: a.Role,
		Reference: a.Reference, Description: a.Description, Metadata: a.Metadata,
		Version: a.Version, CreatedAt: a.CreatedAt,
	}
	if a.Contact != nil {
		reply.Contact = *a.Contact
	}
	a.showCredit(&reply)
	a.showLowBalance(&reply)
	return reply
}
