package ledger

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const maxCreditYears = 100

// readCredit takes the terms of a new account, which never change afterwards.
func (a *account) readCredit(in *validate.Checker, request wire.NewAccount) {
	a.Credit = request.Withdrawable != nil && !*request.Withdrawable
	if a.Credit && a.Type != wire.AccountTypeWallet {
		in.Fail("withdrawable", "can be false only for a wallet")
	}
	switch a.ExpiresTo = request.ExpiresTo; {
	case request.ExpiresAt == nil && a.ExpiresTo != "":
		in.Fail("expires_to", "goes only with expires_at")
	case request.ExpiresAt == nil:
	case a.Type != wire.AccountTypeWallet:
		in.Fail("expires_at", "goes only with a wallet")
	case a.ExpiresTo == "":
		in.Fail("expires_to", "is required with expires_at: name the account that gets back what is left")
	case request.ExpiresAt.After(a.CreatedAt.AddDate(maxCreditYears, 0, 0)):
		in.Fail("expires_at", "must be at most %d years ahead", maxCreditYears)
	default:
		in.ID("expires_to", a.ExpiresTo)
		a.ExpiresAt = new(request.ExpiresAt.UTC().Truncate(time.Microsecond))
	}
}

// checkAgainstCredit refuses the settings that would make cash of an account's credit.
func (a *account) checkAgainstCredit() error {
	switch {
	case a.OverdraftLimit > 0 && (a.Credit || a.ExpiresAt != nil):
		return problem.Invalid("overdraft_limit", "must be 0 for an account that is not withdrawable, or that expires")
	case a.Credit && a.SettlementPlan != "":
		return a.RefusesWithdrawal().At("settlement_plan")
	}
	return nil
}

// checkOwnerKept refuses to hand credit to somebody else, which would be a transfer.
func (a *account) checkOwnerKept(previous string) error {
	if a.Credit && previous != "" && a.Owner != previous {
		return a.RefusesWithdrawal().At("owner")
	}
	return nil
}

// scheduleExpiry checks a new account's expiry, and makes it due. It runs under the request's key, so that a late
// repeat gets the first answer.
func (a *account) scheduleExpiry(ctx context.Context, tx pgx.Tx) error {
	if a.ExpiresAt == nil {
		return nil
	}
	if !a.ExpiresAt.After(a.CreatedAt) {
		return problem.Invalid("expires_at", "must be in the future")
	}
	// With the lock, the issuer cannot be closed before this account is there to keep it open.
	issuer, err := findAccount(ctx, tx, a.Tenant, a.ExpiresTo, postgres.ForUpdate)
	if err != nil {
		return problem.Blame(err, "expires_to")
	}
	if refused := a.checkIssuer(&issuer.AccountState); refused != nil {
		return refused.At("expires_to")
	}
	_, err = tx.Exec(ctx, `INSERT INTO expiring_credit (id, due_at, announce) VALUES ($1, $2, true)`, a.ID, a.ExpiresAt)
	return err
}

func (a *account) checkIssuer(issuer *AccountState) *problem.Problem {
	switch {
	case issuer.isChannels():
		return problem.New(problem.InvalidRequest, "must not be a channel's own account")
	case issuer.Currency != a.Currency:
		return problem.New(problem.CurrencyMismatch, "account %s holds %s, not %s", issuer.ID, issuer.Currency,
			a.Currency)
	case issuer.ExpiresAt != nil:
		return problem.New(problem.InvalidRequest, "must be an account that does not expire itself")
	case a.Credit && !issuer.Credit && a.ownerHasMoneyIn(issuer):
		return problem.New(problem.NotWithdrawable,
			"account %s may have the same owner, so the credit would become cash when it expires", issuer.ID)
	}
	return issuer.Refuses(Destination)
}

// refuseIfIssuer keeps an account open for as long as credit may expire to it.
func refuseIfIssuer(ctx context.Context, tx pgx.Tx, issuer id.Account) error {
	var credit id.Account
	err := tx.QueryRow(ctx, `SELECT (SELECT id FROM accounts WHERE credit_expires_to = $1 AND status <> 'closed'
		LIMIT 1)`, issuer).Scan(&credit)
	if err != nil || credit == "" {
		return err
	}
	return problem.New(problem.InvalidState, "the credit of %s expires to the account: close that one first", credit)
}

// showCredit adds the account's terms to a reply. What has expired is not available, even before it has gone back.
func (a account) showCredit(reply *wire.Account) {
	reply.Withdrawable, reply.ExpiresTo = !a.Credit, a.ExpiresTo
	if a.ExpiresAt != nil {
		reply.ExpiresAt = new(a.ExpiresAt.UTC())
	}
	if a.available() > 0 && a.expiredAt(postgres.Now()) {
		reply.Available = a.Currency.Of(0).Decimal()
	}
}
