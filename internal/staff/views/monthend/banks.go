package monthend

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/bankdays"
)

type bankAccount struct {
	ID               id.Account
	Channel          string
	Currency         money.Currency
	ConfirmedThrough calendar.Date
}

func (m month) bankBalances(ctx context.Context) (balances []wire.BankBalance, err error) {
	accounts, err := postgres.All(ctx, m.tx, pgx.RowToStructByPos[bankAccount], `
		SELECT id, a.channel, currency, confirmed_through FROM accounts a LEFT JOIN bank_proofs ON account_id = id
		WHERE a.tenant = $1 AND a.channel IS NOT NULL AND role = 'bank' ORDER BY 2, 3`, m.tenant)
	if err != nil {
		return nil, err
	}
	for _, account := range accounts {
		stated, err := bankdays.LastClosing(ctx, m.tx, account.Channel, account.Currency, m.to)
		if err != nil {
			return nil, err
		}
		date := cmp.Or(stated.Date, m.to)
		books, err := m.balanceAfter(ctx, account.ID, date)
		if err != nil {
			return nil, err
		}
		balance := wire.BankBalance{
			Channel: account.Channel, Account: account.ID, Currency: account.Currency, Date: string(date),
			Books: account.Currency.Total(books),
		}
		if stated.Date != "" {
			bank := decimal.NewFromInt(stated.Minor)
			balance.Bank, balance.Difference = account.Currency.Total(bank), account.Currency.Total(bank.Sub(books))
			balance.Confirmed = account.ConfirmedThrough >= date
		}
		balances = append(balances, balance)
	}
	return balances, nil
}

// balanceAfter returns an asset account's closing balance of an accounting date, as the trial balance has it.
// An open day's is found by going back from today's, since only recent entries can be dated after it.
func (m month) balanceAfter(ctx context.Context, account id.Account, date calendar.Date) (decimal.Decimal, error) {
	if date <= m.sealed {
		return postgres.One(ctx, m.tx, pgx.RowTo[decimal.Decimal], nil, `
			SELECT debits - credits FROM account_totals WHERE account_id = $1 AND date <= $2
			ORDER BY date DESC LIMIT 1`, account, date)
	}
	// A bank's day may begin more than a day before the tenant's.
	earliest := date.AddDays(-1).Start(m.zone)
	return postgres.One(ctx, m.tx, pgx.RowTo[decimal.Decimal], nil, `
		SELECT (SELECT balance FROM accounts WHERE id = $1) - coalesce(sum(e.amount), 0)
		FROM entries e CROSS JOIN LATERAL (
			SELECT accounting_date FROM transactions
			WHERE tenant = e.tenant AND id = e.transaction_id AND created_at = e.created_at OFFSET 0
		) t
		WHERE e.account_id = $1 AND e.created_at >= $3 AND t.accounting_date > $2`, account, date, earliest)
}
