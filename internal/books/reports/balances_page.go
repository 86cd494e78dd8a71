package reports

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// BalancesQuery chooses a page of accounts. An empty filter matches everything.
type BalancesQuery struct {
	Period
	Currency  money.Currency
	Type      wire.AccountType
	GLCode    string
	HasGLCode *bool
	Limit     int
	Cursor    string
}

// The page is cut from a finished result. With the limit in sight, the planner may go through the open days'
// sums once for each account.
const selectBalances = positions + `, chosen AS MATERIALIZED (
		SELECT * FROM positions WHERE id > $5 AND $6 IN ('', currency) AND $7 IN ('', type) AND $8 IN ('', gl_code)
			AND coalesce((gl_code <> '') = $9, true) AND ($11 = '' OR id <= $11)
	)
	SELECT id, a.name, coalesce(a.owner, ''), p.currency, p.type, p.gl_code, a.version, opening, debits, credits
	FROM (SELECT * FROM chosen ORDER BY id LIMIT $10) p JOIN accounts a USING (id) ORDER BY id`

// A page is looked for among this many accounts first. Only if too many of those are blank are all the rest read.
const nearAccounts = 2 * listing.MaxLimit

const selectLastNear = `
	SELECT coalesce((
		SELECT id FROM accounts WHERE tenant = $1 AND id > $2 AND $3 IN ('', currency) AND $4 IN ('', type)
			AND $5 IN ('', gl_code) AND coalesce((gl_code <> '') = $6, true)
		ORDER BY id OFFSET $7 LIMIT 1), '')`

func scanBalance(row pgx.CollectableRow) (b wire.PeriodBalance, err error) {
	var opening, debits, credits decimal.Decimal
	err = row.Scan(&b.Account, &b.Name, &b.Owner, &b.Currency, &b.Type, &b.GLCode, &b.AccountVersion,
		&opening, &debits, &credits)
	sum := Turnover{opening, debits, credits}.wire(b.Currency)
	b.Opening, b.Debits, b.Credits, b.Closing = sum.Opening, sum.Debits, sum.Credits, sum.Closing
	return b, err
}

// Balances returns a page of the trial balance account by account, oldest account first.
func (s *Service) Balances(
	ctx context.Context, actor access.Actor, q BalancesQuery,
) (page wire.PeriodBalances, err error) {
	after, err := listing.CursorAs[id.Account](listing.Filter{Cursor: q.Cursor})
	if err != nil {
		return page, err
	}
	limit := cmp.Or(q.Limit, listing.DefaultLimit)
	err = s.read(ctx, actor, q.Period, func(r reader) (err error) {
		page.From, page.To = string(r.From), string(r.To)
		readThrough := func(last string) (err error) {
			page.Rows, err = postgres.All(ctx, r.tx, scanBalance, selectBalances, r.tenant, r.From, r.To, r.sealed,
				string(after), string(q.Currency), string(q.Type), q.GLCode, q.HasGLCode, limit+1, last)
			return err
		}
		lastNear, err := postgres.One(ctx, r.tx, pgx.RowTo[string], nil, selectLastNear, r.tenant,
			string(after), string(q.Currency), string(q.Type), q.GLCode, q.HasGLCode, nearAccounts)
		if err != nil {
			return err
		}
		if err := readThrough(lastNear); err != nil || lastNear == "" || len(page.Rows) > limit {
			return err
		}
		return readThrough("")
	})
	if page.HasMore = len(page.Rows) > limit; page.HasMore {
		page.Rows, page.NextCursor = page.Rows[:limit], new(page.Rows[limit-1].Account.String())
	}
	return page, err
}
