package reports

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// carried is what a day's seal has left to build on.
type carried struct {
	Positions, Turnover bool
	Groups              int // of the positions
}

// carriedBy finds nothing after a rewrite, which may have outdated what the close verified.
func carriedBy(ctx context.Context, tx pgx.Tx, tenant id.Tenant, date calendar.Date) (carried, error) {
	return postgres.One(ctx, tx, pgx.RowToStructByPos[carried], nil, `
		SELECT count(*) > 0, coalesce(bool_and(has_turnover), false), count(*) FILTER (WHERE account_id IS NULL)
		FROM day_positions WHERE tenant = $1 AND date = $2
			AND NOT EXISTS (SELECT FROM unverified_changes WHERE tenant = $1 AND kind = 'everything')`, tenant, date)
}

// summedPositions returns the cheapest WITH clause for a reader that needs the IDs only of accounts in debt.
func (r reader) summedPositions(ctx context.Context) (string, error) {
	if r.sealed == "" || r.From <= r.sealed {
		return r.positions, nil
	}
	if left, err := carriedBy(ctx, r.tx, r.tenant, r.sealed); err != nil || !left.Positions {
		return r.positions, err
	}
	return openPositions, nil
}

// formerCodes has the accounts of tenant $1 that have changed their code since the last seal, with the code they had.
const formerCodes = `SELECT DISTINCT ON (account_id) account_id, gl_code FROM former_gl_codes WHERE tenant = $1
	ORDER BY account_id, id`

// openPositions is [dayPositions] for a period after the last sealed day $4. Like [carryForward], it reads only the
// accounts that have moved since, changed their code or are in debt.
const openPositions = `
	WITH ` + unsealed + `, former AS (` + formerCodes + `), carried AS (
		SELECT * FROM day_positions WHERE tenant = $1 AND date = $4
	), touched AS (
		SELECT a.id, a.currency, a.gl_code, coalesce(former.gl_code, a.gl_code) AS former_code, a.type,
			coalesce(a.channel, '') AS channel, coalesce(a.role, '') AS role,
			coalesce(before.debits - before.credits, 0) AS sealed, coalesce(before.owed, 0) AS owed_before,
			coalesce(before.debits - before.credits, 0) + coalesce(unsealed.opening, 0) AS opening,
			coalesce(unsealed.debits, 0) AS debits, coalesce(unsealed.credits, 0) AS credits,
			coalesce(before.owed, 0) + coalesce(unsealed.owed, 0) AS owed
		FROM (unsealed FULL JOIN former USING (account_id)
			FULL JOIN (SELECT account_id FROM carried WHERE account_id IS NOT NULL) debtors USING (account_id) AS named)
		CROSS JOIN LATERAL (SELECT * FROM accounts WHERE id = named.account_id OFFSET 0) a
		LEFT JOIN LATERAL (
			SELECT * FROM account_totals WHERE account_id = a.id ORDER BY date DESC LIMIT 1
		) before ON true
	), parts (id, currency, gl_code, type, channel, role, opening, debits, credits, owed, listed) AS (
		SELECT NULL, currency, gl_code, type, channel, role, opening + debits - credits, 0, 0, 0, accounts
		FROM carried WHERE account_id IS NULL
		UNION ALL
		SELECT NULL, currency, former_code, type, channel, role, -sealed, 0, 0, 0, -1
		FROM touched WHERE sealed <> 0 AND owed_before = 0 AND NOT (type = 'wallet' AND sealed > 0)
		UNION ALL
		SELECT CASE WHEN owed <> 0 OR type = 'wallet' AND opening + debits > credits THEN id END,
			currency, gl_code, type, channel, role, opening, debits, credits, owed, 1
		FROM touched WHERE (opening, debits, credits, owed) <> (0, 0, 0, 0)
	), positions AS (
		SELECT id, currency, gl_code, type, channel, role,
			sum(opening) AS opening, sum(debits) AS debits, sum(credits) AS credits, sum(owed) AS owed,
			CASE type WHEN 'wallet' THEN greatest(0, sum(opening + debits - credits)) ELSE 0 END AS overdrawn
		FROM parts GROUP BY id, currency, gl_code, type, channel, role HAVING sum(listed) > 0
	)`
