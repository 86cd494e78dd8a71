package ledger

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// TopUp is the rule by which a saved method is charged while an account is low. The ledger keeps the rule and says
// when it is due, and charges nothing itself.
type TopUp struct {
	Method       id.PaymentMethod `json:"payment_method"`
	Minor        int64            `json:"minor"`
	DailyCap     int64            `json:"daily_cap"`
	BusinessLine string           `json:"business_line,omitempty"` // of whoever gave the rule
}

// TopUpChecker returns why the rule's method cannot top up the account, or nil.
type TopUpChecker func(ctx context.Context, q postgres.Querier, account *AccountState, rule TopUp) error

// topUpProgress is what replies show of the work on a rule.
type topUpProgress struct {
	Payment id.Order          `json:"payment"`
	Skipped wire.TopUpSkipped `json:"skipped"`
}

const selectTopUpProgress = `CASE WHEN top_up IS NOT NULL THEN (
	SELECT json_build_object('payment', coalesce(payment_id, ''), 'skipped', skipped) FROM top_ups t WHERE t.id = a.id
) END`

// readLowBalance leaves a setting as it is for nil, and takes it off if it is empty.
func (a *account) readLowBalance(in *validate.Checker, actor access.Actor, low *string, topUp *wire.NewTopUp) {
	switch {
	case low == nil:
	case *low == "":
		a.LowBalance = nil
	default:
		a.LowBalance = new(in.AmountOrZero("low_balance", wire.Decimal(*low), a.Currency).Minor)
	}
	switch {
	case topUp == nil:
	case *topUp == wire.NewTopUp{}:
		a.TopUp, a.Progress = nil, nil
	default:
		in.ID("top_up.payment_method", topUp.PaymentMethod)
		line := actor.BusinessLine
		if actor.Approval != "" { // Staff have no business line, and only change the application's rule.
			line = wire.OrZero(a.TopUp).BusinessLine
		}
		a.TopUp, a.Progress = &TopUp{
			Method: topUp.PaymentMethod, BusinessLine: line,
			Minor:    in.Amount("top_up.amount", topUp.Amount, a.Currency).Minor,
			DailyCap: in.Amount("top_up.daily_cap", topUp.DailyCap, a.Currency).Minor,
		}, &topUpProgress{Payment: wire.OrZero(a.Progress).Payment}
	}
}

// checkTopUp refuses a rule that could not do what it says. The method is looked at only if the rule or the owner
// is new, so that one which has been removed since blocks no other change.
func (s *Service) checkTopUp(ctx context.Context, q postgres.Querier, actor access.Actor, a, was *account) error {
	switch {
	case a.TopUp == nil:
		return nil
	case a.TopUp.DailyCap < a.TopUp.Minor:
		return problem.Invalid("top_up.daily_cap", "must be at least top_up.amount")
	case a.LowBalance == nil:
		return problem.Invalid("low_balance", "is required with top_up, which starts below it")
	case *a.LowBalance == 0 && a.OverdraftLimit == 0:
		return problem.Invalid("low_balance", "must be above 0 for top_up, unless the account has an overdraft")
	case a.Owner == "":
		return problem.Invalid("owner", "is required with top_up, which charges a method of that owner")
	case a.Type != wire.AccountTypeWallet:
		return problem.Invalid("top_up", "goes only with a wallet")
	case a.ExpiresAt != nil:
		return problem.Invalid("top_up", "does not go with expires_at, as its owner could lose what was just charged")
	case a.SettlementPlan != "":
		return problem.Invalid("top_up", "does not go with a settlement plan, which would keep each top-up pending")
	case a.TopUp == was.TopUp && a.Owner == was.Owner:
		if *a.LowBalance > wire.OrZero(was.LowBalance) { // That can start a charge.
			return problem.Blame(actor.NotAlone(), "low_balance")
		}
		return nil
	}
	if err := actor.NotAlone(); err != nil {
		return problem.Blame(err, "top_up")
	}
	return s.CheckTopUp(ctx, q, &a.AccountState, *a.TopUp)
}

// queueTopUp follows a change to the account's settings or status, any of which may let a top-up go ahead.
// A rule that is given again starts afresh, but for the payment that may be open and for the day's cap.
func (a *account) queueTopUp(batch *pgx.Batch, was *TopUp) {
	switch {
	case a.TopUp != nil && a.TopUp != was:
		batch.Queue(`
			INSERT INTO top_ups (id, tenant, due_at) VALUES ($1, $2, $3)
			ON CONFLICT (id) DO UPDATE
			SET revision = top_ups.revision + 1, due_at = $3, failures = 0, not_before = NULL, stopped = '',
				skipped = ''`,
			a.ID, a.Tenant, postgres.Now())
	case was != nil:
		batch.Queue(`UPDATE top_ups SET due_at = $2 WHERE id = $1`, a.ID, postgres.Now())
	}
}

func (a account) showLowBalance(reply *wire.Account) {
	if a.LowBalance != nil {
		reply.LowBalance = a.Currency.Of(*a.LowBalance).Decimal()
	}
	if rule := a.TopUp; rule != nil {
		progress := wire.OrZero(a.Progress)
		reply.TopUp = &wire.TopUp{
			PaymentMethod: rule.Method, Amount: a.Currency.Of(rule.Minor).Decimal(),
			DailyCap: a.Currency.Of(rule.DailyCap).Decimal(), Payment: progress.Payment, Skipped: progress.Skipped,
		}
	}
}

// Watched is an account as its top-up sees it.
type Watched struct {
	AccountState
	Rule  *TopUp // nil if it has been taken off
	Low   bool
	Shown wire.Account
}

// ReadWatched returns an account with its rule, without locking it.
func ReadWatched(ctx context.Context, q postgres.Querier, tenant id.Tenant, account id.Account) (Watched, error) {
	a, err := findAccount(ctx, q, tenant, account, postgres.Unlocked)
	return Watched{AccountState: a.AccountState, Rule: a.TopUp, Low: a.isLow(), Shown: a.Wire()}, err
}
