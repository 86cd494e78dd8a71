package reports

import (
	"context"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
)

// With more groups than this, such as a code for each wallet, a row for each group and day would be slower to read
// than the accounts' own totals. No turnover is stored then.
const maxTurnoverGroups = 1000

// pastOfRecounted is what day_turnover gains from the closed days of the accounts in `recounted`. A row there counts
// an account under a code with the sign 1, or takes it out of one with -1.
const pastOfRecounted = `
	SELECT past.date, currency, gl_code, type, sign * past.debits, sign * past.credits, sign * past.accounts
	FROM recounted CROSS JOIN LATERAL (
		SELECT date, debits - coalesce(lag(debits) OVER days, 0), credits - coalesce(lag(credits) OVER days, 0),
			counts - coalesce(lag(counts) OVER days, 0)
		FROM account_totals, LATERAL (SELECT (debits <> credits OR owed <> 0)::int) AS its (counts)
		WHERE account_id = recounted.id WINDOW days AS (ORDER BY date)
	) past (date, debits, credits, accounts)`

// carryTurnover is the part of [carryForward] that adds the day to day_turnover, if $4 is true. An account that has
// changed its code takes its past along. If $5 is true the table is empty, and gets the past of every account.
const carryTurnover = `recounted (id, currency, gl_code, type, sign) AS (
		SELECT id, currency, code, type, sign
		FROM touched, LATERAL (VALUES (gl_code, 1), (former_code, -1)) AS sides (code, sign)
		WHERE $4 AND NOT $5 AND gl_code <> former_code
		UNION ALL
		SELECT id, currency, gl_code, type, 1 FROM accounts WHERE $5 AND tenant = $1
	), turnover AS (
		INSERT INTO day_turnover AS stored
		SELECT $1, date, currency, gl_code, type, sum(debits), sum(credits), sum(accounts) FROM (` + pastOfRecounted + `
			UNION ALL
			SELECT $2, currency, gl_code, type, debits, credits,
				(opening + debits <> credits OR owed <> 0)::int - (opening <> 0 OR owed_before <> 0)::int
			FROM touched WHERE $4 AND moved
		) AS gained (date, currency, gl_code, type, debits, credits, accounts)
		GROUP BY date, currency, gl_code, type
		ON CONFLICT (tenant, date, currency, gl_code, type) DO UPDATE SET debits = stored.debits + excluded.debits,
			credits = stored.credits + excluded.credits, accounts = stored.accounts + excluded.accounts
	)`

// selectTurnover is the trial balance of tenant $1 over the days $2 to $3, which begin no later than the last sealed
// day $4. Of the accounts, it reads only those that have moved or changed their code since.
const selectTurnover = `
	WITH ` + unsealed + `, recounted (id, currency, gl_code, type, sign) AS (
		SELECT a.id, a.currency, code, a.type, sign FROM (` + formerCodes + `) former
		CROSS JOIN LATERAL (SELECT * FROM accounts WHERE id = former.account_id OFFSET 0) a
		CROSS JOIN LATERAL (VALUES (a.gl_code, 1), (former.gl_code, -1)) AS sides (code, sign)
	), days AS (
		SELECT date, currency, gl_code, type, debits, credits, accounts FROM day_turnover WHERE tenant = $1
		UNION ALL ` + pastOfRecounted + `
		UNION ALL
		SELECT $3, currency, gl_code, type, coalesce(debits, 0), coalesce(credits, 0), 0
		FROM unsealed CROSS JOIN LATERAL (SELECT * FROM accounts WHERE id = account_id OFFSET 0) a
	)
	SELECT currency, gl_code, type, coalesce(sum(debits - credits) FILTER (WHERE date < $2), 0),
		coalesce(sum(debits) FILTER (WHERE date >= $2), 0), coalesce(sum(credits) FILTER (WHERE date >= $2), 0)
	FROM days WHERE date <= $3 GROUP BY 1, 2, 3
	HAVING sum(CASE WHEN date < $2 THEN accounts ELSE debits + credits END) > 0
	ORDER BY currency COLLATE "C", gl_code COLLATE "C", type`

type codeTurnover struct {
	Currency money.Currency
	GLCode   string
	Type     wire.AccountType
	Turnover
}

// codes is [reader.groups] for a reader that needs only the turnover by currency, code and type.
func (r reader) codes(ctx context.Context, use func(group)) error {
	if r.From > r.sealed {
		return r.groups(ctx, use)
	}
	carried, err := carriedBy(ctx, r.tx, r.tenant, r.sealed)
	if err != nil {
		return err
	}
	if !carried.Turnover {
		return r.groups(ctx, use)
	}
	return forEach(ctx, r.tx, func(c codeTurnover) {
		use(group{Currency: c.Currency, GLCode: c.GLCode, Type: c.Type, Turnover: c.Turnover})
	}, selectTurnover, r.tenant, r.From, r.To, r.sealed)
}
