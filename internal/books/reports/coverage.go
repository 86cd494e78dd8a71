package reports

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// MaxDebtors is how many accounts in debt a day's report names in each currency.
const MaxDebtors = 100

// coverage sets what customers are owed in one currency against the money that there is.
type coverage struct {
	customers, channelLiabilities          decimal.Decimal
	bank, inTransit, atChannels, ownAssets decimal.Decimal
	overdrawn, advances                    decimal.Decimal
	debtors                                int
	confirmedThrough                       calendar.Date
}

func (c *coverage) add(g group) {
	c.overdrawn, c.advances, c.debtors = c.overdrawn.Add(g.Overdrawn), c.advances.Add(g.Owed), c.debtors+g.Debtors
	switch debit := g.closing(); {
	case g.Role == wire.AccountRoleBank:
		c.bank = c.bank.Add(debit)
	case g.Role == wire.AccountRoleInTransit:
		c.inTransit = c.inTransit.Add(debit)
	case g.Type == wire.AccountTypeAsset && g.Role != "":
		c.atChannels = c.atChannels.Add(debit)
	case g.Type == wire.AccountTypeAsset:
		c.ownAssets = c.ownAssets.Add(debit)
	case g.Role == wire.AccountRoleSuspense && debit.IsPositive():
		// Suspense below zero is a loss that nobody bears yet, and no money that we have.
	case g.Type == wire.AccountTypeLiability && g.Role != "":
		c.channelLiabilities = c.channelLiabilities.Sub(debit)
	case g.Type == wire.AccountTypeWallet:
		// One customer's debt does not lessen what another is owed.
		c.customers = c.customers.Sub(debit).Add(g.Overdrawn)
	}
}

func (c *coverage) wire(currency money.Currency) wire.Coverage {
	cover := decimal.Sum(c.bank, c.inTransit, c.atChannels, c.ownAssets).Sub(c.channelLiabilities)
	surplus, total := cover.Sub(c.customers), currency.Total
	return wire.Coverage{
		Currency: currency, CustomerBalances: total(c.customers), Cover: total(cover), Surplus: total(surplus),
		Covered: !surplus.IsNegative(),
		Bank:    total(c.bank), InTransit: total(c.inTransit), AtChannels: total(c.atChannels),
		OwnAssets:          total(c.ownAssets),
		ChannelLiabilities: total(c.channelLiabilities), Overdrawn: total(c.overdrawn), Advances: total(c.advances),
		Debtors: c.debtors, BankConfirmedThrough: string(c.confirmedThrough),
	}
}

type confirmation struct {
	Currency money.Currency
	Through  calendar.Date
}

// confirmBanks notes, for each currency, the last day whose balance all of its banks have confirmed.
func (r reader) confirmBanks(ctx context.Context, covers *ordered[money.Currency, coverage]) error {
	return forEach(ctx, r.tx, func(confirmed confirmation) {
		if slices.Contains(covers.keys, confirmed.Currency) {
			covers.at(confirmed.Currency).confirmedThrough = confirmed.Through
		}
	}, `
		SELECT currency, least(min(confirmed_through), $2) FROM accounts a LEFT JOIN bank_proofs ON account_id = a.id
		WHERE a.tenant = $1 AND a.channel IS NOT NULL AND role = 'bank'
		GROUP BY 1 HAVING count(confirmed_through) = count(*)`, r.tenant, r.To)
}

type lending struct {
	Currency money.Currency
	Unpaid   decimal.Decimal
}

// discountLending takes unpaid advances out of the asset accounts that made them, which they raised with no money
// behind it. It goes back from today's debts, so that it reads no earlier day.
func (r reader) discountLending(ctx context.Context, covers *ordered[money.Currency, coverage]) error {
	return forEach(ctx, r.tx, func(lent lending) {
		cover := covers.at(lent.Currency)
		cover.ownAssets = cover.ownAssets.Sub(lent.Unpaid)
	}, `
		SELECT a.currency, sum(lent.amount) FROM (
			SELECT lender_id, amount::numeric FROM debts
			UNION ALL
			SELECT e.account_id, -e.amount::numeric FROM `+withEntries+`
			WHERE t.tenant = $1 AND accounting_date > $2 AND t.type IN ('advance', 'repayment')
				AND (t.type = 'advance') = (e.amount > 0)
		) lent, LATERAL (SELECT * FROM accounts WHERE id = lender_id OFFSET 0) a
		WHERE a.tenant = $1 AND a.type = 'asset' AND a.currency NOT IN (SELECT code FROM units)
		GROUP BY 1 HAVING sum(lent.amount) <> 0`, r.tenant, r.To)
}

func (r reader) debtors(ctx context.Context) ([]wire.Debtor, error) {
	summed, err := r.summedPositions(ctx)
	if err != nil {
		return nil, err
	}
	return postgres.All(ctx, r.tx, func(row pgx.CollectableRow) (d wire.Debtor, err error) {
		var overdrawn, owed decimal.Decimal
		err = row.Scan(&d.Account, &d.Currency, &overdrawn, &owed)
		d.Overdrawn, d.Advances = d.Currency.Total(overdrawn), d.Currency.Total(owed)
		return d, err
	}, summed+`
		SELECT id, currency, overdrawn, owed FROM (
			SELECT *, row_number() OVER (PARTITION BY currency ORDER BY overdrawn + owed DESC, id) AS place
			FROM positions WHERE (overdrawn > 0 OR owed > 0) AND currency NOT IN (SELECT code FROM units)
		) ranked WHERE place <= $5 ORDER BY currency COLLATE "C", place`, r.tenant, r.From, r.To, r.sealed, MaxDebtors)
}
