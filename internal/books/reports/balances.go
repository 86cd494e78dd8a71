package reports

import (
	"context"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/tabular"
)

// WriteBalances writes the trial balance account by account. It keeps a connection meanwhile, so w should be a file.
func (s *Service) WriteBalances(
	ctx context.Context, actor access.Actor, period Period, format tabular.Format, w io.Writer,
) error {
	return s.export(ctx, actor, period, w, func(r reader) error {
		return tabular.Write(w, format, r.balances(ctx, format.MaxRows()))
	})
}

type accountBalance struct {
	Currency               money.Currency
	GLCode                 string
	Type                   wire.AccountType
	Account                id.Account
	Name, Owner, Reference string
	Channel                string
	Role                   wire.AccountRole
	Turnover
	Owed decimal.Decimal
}

// balances reads one row more than a file takes, which is enough to have it refused.
func (r reader) balances(ctx context.Context, maxRows int) tabular.Table {
	layOut := func(b accountBalance) tabular.Row {
		figures := slicex.Map([]decimal.Decimal{b.Opening, b.Debits, b.Credits, b.closing(), b.Owed}, b.Currency.Total)
		return append(tabular.Row{
			text(r.From), text(r.To), text(b.Currency), text(b.GLCode), text(b.Type),
			text(b.Account), text(b.Name), text(b.Owner), text(b.Reference), text(b.Channel), text(b.Role),
		}, numbers(figures...)...)
	}
	return tabular.Table{
		Name: "Balances",
		Columns: []string{
			"from", "to", "currency", "gl_code", "account_type", "account", "name", "owner", "reference",
			"channel", "role",
			"opening", "debits", "credits", "closing", "owed",
		},
		Rows: tableRows(ctx, r.tx, pgx.RowToStructByPos[accountBalance], layOut, positions+`
			SELECT p.currency, p.gl_code, p.type, id, a.name, coalesce(a.owner, ''), coalesce(a.reference, ''),
				p.channel, p.role,
				opening, debits, credits, p.owed
			FROM positions p JOIN accounts a USING (id)
			ORDER BY p.currency COLLATE "C", p.gl_code COLLATE "C", p.type, id LIMIT $5`, r.tenant, r.From, r.To,
			r.sealed, maxRows+1),
	}
}
