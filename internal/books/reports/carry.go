package reports

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

// CarryForward stores the totals of a day that is being sealed, and returns its report.
// Every earlier day that has transactions must be sealed already.
func CarryForward(ctx context.Context, tx pgx.Tx, tenant id.Tenant, date calendar.Date) (wire.DayReport, error) {
	// Triggers take any other writer of these figures for a person.
	if _, err := tx.Exec(ctx, `SET LOCAL payloom.closing = 'on'`); err != nil {
		return wire.DayReport{}, err
	}
	before, err := carriedBy(ctx, tx, tenant, date.AddDays(-1))
	if err != nil {
		return wire.DayReport{}, err
	}
	storesTurnover := before.Groups <= maxTurnoverGroups
	if !storesTurnover || !before.Turnover {
		if _, err := tx.Exec(ctx, `DELETE FROM day_turnover WHERE tenant = $1`, tenant); err != nil {
			return wire.DayReport{}, err
		}
	}
	_, err = tx.Exec(ctx, carryForward, tenant, date, before.Positions, storesTurnover,
		storesTurnover && !before.Turnover)
	if err != nil {
		return wire.DayReport{}, err
	}
	return reader{Period: Period{date, date}, tx: tx, tenant: tenant, sealed: date, positions: dayPositions}.day(ctx)
}

// dayPositions is [positions] for the day that was last carried forward. Only an account in debt has its ID.
const dayPositions = `
	WITH positions AS (
		SELECT account_id AS id, *,
			CASE type WHEN 'wallet' THEN greatest(0, opening + debits - credits) ELSE 0 END AS overdrawn
		FROM day_positions WHERE tenant = $1 AND date BETWEEN $2 AND $3 AND date = $4
	)`

// carryForward stores the totals and the positions of tenant $1 on day $2. If $3 is true, the day before has positions.
// It then reads only the accounts that moved, changed their code or are in debt: each leaves the group that it was
// counted in, and joins its present one. It is one statement, so that all of this sees the same codes.
const carryForward = `
	WITH day AS (
		SELECT e.account_id, sum(greatest(e.amount, 0)) AS debits, -sum(least(e.amount, 0)) AS credits,
			sum(` + lent + `) AS owed
		FROM ` + withEntries + ` WHERE t.tenant = $1 AND accounting_date = $2 GROUP BY 1
	), recodings AS (
		DELETE FROM former_gl_codes WHERE tenant = $1 RETURNING *
	), former AS (
		SELECT DISTINCT ON (account_id) account_id, gl_code FROM recodings ORDER BY account_id, id
	), carried AS (
		DELETE FROM day_positions WHERE tenant = $1 RETURNING *
	), others AS (
		SELECT account_id FROM carried WHERE $3 AND account_id IS NOT NULL
		UNION SELECT id FROM accounts WHERE NOT $3 AND tenant = $1
	), touched AS (
		SELECT a.id, a.currency, a.gl_code, coalesce(former.gl_code, a.gl_code) AS former_code, a.type,
			coalesce(a.channel, '') AS channel, coalesce(a.role, '') AS role, day.debits IS NOT NULL AS moved,
			coalesce(before.debits, 0) AS debits_before, coalesce(before.credits, 0) AS credits_before,
			coalesce(before.debits - before.credits, 0) AS opening, coalesce(before.owed, 0) AS owed_before,
			coalesce(day.debits, 0) AS debits, coalesce(day.credits, 0) AS credits,
			coalesce(before.owed, 0) + coalesce(day.owed, 0) AS owed
		FROM (day FULL JOIN former USING (account_id) FULL JOIN others USING (account_id) AS named)
		CROSS JOIN LATERAL (SELECT * FROM accounts WHERE id = named.account_id OFFSET 0) a
		LEFT JOIN LATERAL (
			SELECT * FROM account_totals WHERE account_id = a.id ORDER BY date DESC LIMIT 1
		) before ON true
	), totals AS (
		INSERT INTO account_totals (tenant, account_id, date, debits, credits, owed)
		SELECT $1, id, $2, debits_before + debits, credits_before + credits, owed FROM touched WHERE moved
	), ` + carryTurnover + `,
	parts (account_id, currency, gl_code, type, channel, role, opening, debits, credits, owed, listed, accounts) AS (
		SELECT NULL, currency, gl_code, type, channel, role, opening + debits - credits, 0, 0, 0, accounts, accounts
		FROM carried WHERE $3 AND account_id IS NULL
		UNION ALL
		SELECT NULL, currency, former_code, type, channel, role, -opening, 0, 0, 0, -1, -1
		FROM touched WHERE $3 AND opening <> 0 AND owed_before = 0 AND NOT (type = 'wallet' AND opening > 0)
		UNION ALL
		SELECT CASE WHEN owed <> 0 OR type = 'wallet' AND opening + debits > credits THEN id END,
			currency, gl_code, type, channel, role, opening, debits, credits, owed, 1,
			(opening + debits <> credits)::int
		FROM touched WHERE (opening, debits, credits, owed) <> (0, 0, 0, 0)
	)
	INSERT INTO day_positions
	SELECT $1, $2, account_id, currency, gl_code, type, channel, role, sum(opening), sum(debits), sum(credits),
		sum(owed), sum(accounts), $4
	FROM parts GROUP BY account_id, currency, gl_code, type, channel, role HAVING sum(listed) > 0`
