package reports

import (
	"context"

	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
)

// withEntries joins transactions t to their entries e. OFFSET 0 keeps it a lookup for each, never a scan of all
// entries.
const withEntries = `transactions t CROSS JOIN LATERAL (
	SELECT * FROM entries WHERE transaction_id = t.id AND created_at = t.created_at OFFSET 0) e`

// lent is what an entry e adds to what its account owes.
const lent = `CASE WHEN t.type = 'advance' AND e.amount < 0 OR t.type = 'repayment' AND e.amount > 0
	THEN -e.amount ELSE 0 END`

// unsealed has each account's entries after the day $4, as they bear on the days $2 to $3.
const unsealed = `unsealed AS (
		SELECT e.account_id,
			sum(e.amount) FILTER (WHERE accounting_date < $2) AS opening,
			sum(e.amount) FILTER (WHERE accounting_date >= $2 AND e.amount > 0) AS debits,
			-sum(e.amount) FILTER (WHERE accounting_date >= $2 AND e.amount < 0) AS credits,
			sum(` + lent + `) AS owed
		FROM ` + withEntries + `
		WHERE t.tenant = $1 AND accounting_date > coalesce($4::date, '-infinity') AND accounting_date <= $3 GROUP BY 1
	)`

// positions has a row for each account of tenant $1, over the days $2 to $3, with debit balances positive.
// Days up to $4 come from their totals, and only later ones from their entries.
// An account that did not move in the period costs one lookup, and any other two.
const positions = `
	WITH ` + unsealed + `, moved AS (
		SELECT a.id, a.currency, a.gl_code, a.type, coalesce(a.channel, '') AS channel, coalesce(a.role, '') AS role,
			coalesce(before.debits - before.credits, 0) + coalesce(unsealed.opening, 0) AS opening,
			coalesce(after.debits, 0) - coalesce(before.debits, 0) + coalesce(unsealed.debits, 0) AS debits,
			coalesce(after.credits, 0) - coalesce(before.credits, 0) + coalesce(unsealed.credits, 0) AS credits,
			coalesce(after.owed, 0) + coalesce(unsealed.owed, 0) AS owed
		FROM accounts a
		LEFT JOIN LATERAL (SELECT * FROM account_totals WHERE account_id = a.id AND date <= $3 ORDER BY date DESC
			LIMIT 1) after ON true
		LEFT JOIN LATERAL (SELECT * FROM account_totals WHERE after.date >= $2 AND account_id = a.id AND date < $2
			ORDER BY date DESC LIMIT 1) earlier ON true
		CROSS JOIN LATERAL (SELECT CASE WHEN after.date < $2 THEN after.debits ELSE earlier.debits END,
			CASE WHEN after.date < $2 THEN after.credits ELSE earlier.credits END) before (debits, credits)
		LEFT JOIN unsealed ON unsealed.account_id = a.id
		WHERE a.tenant = $1
	), positions AS (
		SELECT *, CASE type WHEN 'wallet' THEN greatest(0, opening + debits - credits) ELSE 0 END AS overdrawn
		FROM moved WHERE (opening, debits, credits, owed) <> (0, 0, 0, 0)
	)`

// Turnover is a period's movement in minor units, with debit balances positive.
type Turnover struct{ Opening, Debits, Credits decimal.Decimal }

func (t Turnover) closing() decimal.Decimal { return t.Opening.Add(t.Debits).Sub(t.Credits) }

func (t Turnover) plus(other Turnover) Turnover {
	return Turnover{t.Opening.Add(other.Opening), t.Debits.Add(other.Debits), t.Credits.Add(other.Credits)}
}

// group is the accounts that no report needs to tell apart.
type group struct {
	Currency money.Currency
	GLCode   string
	Type     wire.AccountType
	Channel  string
	Role     wire.AccountRole
	IsMoney  bool
	Turnover
	Overdrawn, Owed decimal.Decimal
	Debtors         int
}

// groups goes through the accounts once, by currency, code and type.
func (r reader) groups(ctx context.Context, use func(group)) error {
	summed, err := r.summedPositions(ctx)
	if err != nil {
		return err
	}
	return forEach(ctx, r.tx, use, summed+`
		SELECT currency, gl_code, type, channel, role, currency NOT IN (SELECT code FROM units),
			sum(opening), sum(debits), sum(credits), sum(overdrawn), sum(owed),
				count(*) FILTER (WHERE overdrawn > 0 OR owed > 0)
		FROM positions GROUP BY 1, 2, 3, 4, 5 ORDER BY currency COLLATE "C", gl_code COLLATE "C", type`,
		r.tenant, r.From, r.To, r.sealed)
}
