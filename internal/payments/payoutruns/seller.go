package payoutruns

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/payees"
	"github.com/payloom/payloom/internal/payments/plans"
)

// seller is an account of a plan, as a run finds it. Amounts are minor units.
type seller struct {
	account   id.Account
	plan      id.SettlementPlan
	currency  money.Currency
	status    wire.AccountStatus
	available int64 // its balance less its holds
	owed      int64
	asked     int64 // by payouts that have no hold yet, such as those in review
	payeeID   id.Payee
	payee     *payees.Payee
}

// One statement reads the holds and the payouts that have none, so a payout that is being screened counts once.
const selectSellers = `
	SELECT id, settlement_plan_id, currency, status, balance - held, owed, (
		SELECT least(coalesce(sum(share.minor), 0), 4e18)::bigint
		FROM orders o, jsonb_to_recordset(o.shares) AS share (minor bigint)
		WHERE (o.kind = 'payout' AND o.status = 'created') IS TRUE AND o.from_account = a.id), payee_id
	FROM accounts a`

func scanSeller(row pgx.CollectableRow) (s seller, err error) {
	err = row.Scan(&s.account, &s.plan, &s.currency, &s.status, &s.available, &s.owed, &s.asked, &s.payeeID)
	return s, err
}

// readSlice returns a plan's next sellers after an account. Fewer than [sellersAtOnce] are its last.
func readSlice(ctx context.Context, q postgres.Querier, plan id.SettlementPlan, after id.Account) ([]seller, error) {
	return readSellers(ctx, q, ` WHERE settlement_plan_id = $1 AND id > $2 ORDER BY id LIMIT $3`,
		plan, after.String(), sellersAtOnce)
}

func readSellers(ctx context.Context, q postgres.Querier, condition string, args ...any) ([]seller, error) {
	sellers, err := postgres.All(ctx, q, scanSeller, selectSellers+condition, args...)
	if err != nil {
		return nil, err
	}
	var wanted []id.Payee
	for _, s := range sellers {
		if s.payeeID != "" && s.listed() {
			wanted = append(wanted, s.payeeID)
		}
	}
	if len(wanted) == 0 {
		return sellers, nil
	}
	found, err := payees.Read(ctx, q, wanted)
	for n, s := range sellers {
		sellers[n].payee = found[s.payeeID]
	}
	return sellers, err
}

// due is what a run would pay the seller.
func (s seller) due() money.Money { return s.currency.Of(max(0, s.available-s.asked)) }

func (s seller) indebted() bool { return s.owed > 0 || s.available < 0 }

// listed leaves out a seller who has nothing to be paid, and owes nothing.
func (s seller) listed() bool { return s.due().Minor > 0 || s.indebted() }

// obstacle returns what of its own keeps a seller from being paid now, if anything does.
func (s seller) obstacle(plan plans.Settlement, now time.Time) (reason wire.SkipReason, detail string) {
	switch minimum := plan.MinimumIn(s.currency); {
	case s.status == wire.AccountStatusClosed:
		return wire.SkipReasonClosed, "the account is closed"
	case s.status == wire.AccountStatusFrozen:
		return wire.SkipReasonFrozen, "the account is frozen"
	case s.indebted():
		return wire.SkipReasonIndebted, fmt.Sprintf("the account owes %s", s.currency.Of(s.owed-min(0, s.available)))
	case s.payee == nil || s.payee.Status == wire.PayeeStatusRemoved:
		return wire.SkipReasonNoPayee, "the account has no payee"
	case s.payee.Status == wire.PayeeStatusBlocked:
		return wire.SkipReasonPayeeBlocked, s.payee.CheckActive().Error()
	case s.payee.DelayedAt(now):
		return wire.SkipReasonPayeeChanged,
			"its payee has changed, and is payable from " + s.payee.PayableFrom.UTC().Format(time.RFC3339)
	case s.due().Minor < minimum.Minor:
		return wire.SkipReasonBelowMinimum, fmt.Sprintf("the plan's minimum is %s", minimum)
	}
	return "", ""
}

// outcome is what a run does for one seller.
type outcome struct {
	account id.Account
	amount  money.Money
	payeeID id.Payee
	payout  id.Order
	skipped wire.SkipReason
	detail  string

	// These are not stored, and are known once the seller has come as far as the cash.
	payee      *payees.Payee
	purse      purse
	cashBefore int64
}

const outcomeColumns postgres.Columns = `account_id text, amount bigint, currency text, payee_id text, payout_id text,
	skipped text, detail text`

func (o *outcome) fields() []any {
	return []any{&o.account, &o.amount.Minor, &o.amount.Currency, &o.payeeID, &o.payout, &o.skipped, &o.detail}
}

func scanOutcome(row pgx.CollectableRow) (o outcome, err error) {
	err = row.Scan(o.fields()...)
	return o, err
}

func (o outcome) Key() id.Account { return o.account }

func (o outcome) Wire() wire.SellerOutcome {
	return wire.SellerOutcome{
		Account: o.account, Amount: o.amount.Decimal(), Currency: o.amount.Currency, Payee: o.payeeID,
		Payout: o.payout, Skipped: o.skipped, Detail: o.detail,
	}
}
