package reports

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/tabular"
)

// Detail says what a row of the journal stands for.
type Detail string

// The two journals.
const (
	Totals  Detail = "totals" // a day, a type of transaction, a currency, a gl_code and a type of account
	Entries Detail = "entries"
)

// WriteJournal writes a period's journal. It keeps a connection meanwhile, so w should be a file, not a slow reader.
func (s *Service) WriteJournal(
	ctx context.Context, actor access.Actor, period Period, detail Detail, format tabular.Format, w io.Writer,
) error {
	return s.export(ctx, actor, period, w, func(r reader) error {
		if err := r.limitTo(MaxDays); err != nil {
			return err
		}
		if detail == Entries {
			return tabular.Write(w, format, r.journalEntries(ctx, format.MaxRows()))
		}
		return tabular.Write(w, format, r.journalTotals(ctx))
	})
}

const journalLines = withEntries + ` JOIN accounts a ON a.id = e.account_id
	WHERE t.tenant = $1 AND accounting_date BETWEEN $2 AND $3`

// Posted is what both journals have in a row.
type Posted struct {
	Date          calendar.Date
	Type          wire.TransactionType
	Currency      money.Currency
	GLCode        string
	AccountType   wire.AccountType
	Debit, Credit decimal.Decimal
}

var postedColumns = []string{"date", "transaction_type", "currency", "gl_code", "account_type", "debit", "credit"}

func (p Posted) row() tabular.Row {
	side := func(minor decimal.Decimal) tabular.Cell {
		if minor.IsZero() {
			return tabular.Cell{}
		}
		return tabular.Number(p.Currency.Total(minor))
	}
	return tabular.Row{
		text(p.Date), text(p.Type), text(p.Currency), text(p.GLCode), text(p.AccountType), side(p.Debit),
		side(p.Credit),
	}
}

func (r reader) journalTotals(ctx context.Context) tabular.Table {
	return tabular.Table{
		Name: "Journal", Columns: postedColumns,
		Rows: tableRows(ctx, r.tx, pgx.RowToStructByPos[Posted], Posted.row, `
		SELECT accounting_date, t.type, e.currency, a.gl_code COLLATE "C", a.type, sum(greatest(e.amount, 0)),
			-sum(least(e.amount, 0))
		FROM `+journalLines+` GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5`, r.tenant, r.From, r.To),
	}
}

type journalEntry struct {
	Posted
	Account     id.Account
	AccountName string
	Transaction id.Transaction
	Position    int
	Order       id.Order
	PostedAt    time.Time

	BusinessLine, Reference, Description string
}

func (e journalEntry) row() tabular.Row {
	return append(e.Posted.row(), text(e.Account), text(e.AccountName), text(id.EntryOf(e.Transaction, e.Position)),
		text(e.Transaction), text(e.Order),
		text(e.PostedAt.Format(time.RFC3339Nano)), text(e.BusinessLine), text(e.Reference), text(e.Description))
}

// journalEntries reads one row more than a file takes, which is enough to have it refused.
func (r reader) journalEntries(ctx context.Context, maxRows int) tabular.Table {
	columns := []string{
		"account", "account_name", "entry", "transaction", "order", "posted_at", "business_line", "reference",
		"description",
	}
	return tabular.Table{
		Name: "Journal", Columns: slices.Concat(postedColumns, columns),
		Rows: tableRows(ctx, r.tx, pgx.RowToStructByPos[journalEntry], journalEntry.row, `
		SELECT accounting_date, t.type, e.currency, a.gl_code, a.type, greatest(e.amount, 0)::numeric,
			-least(e.amount, 0)::numeric,
			a.id, a.name, t.id, e.position, t.order_id, t.created_at, t.business_line, coalesce(t.reference, ''),
				t.description
		FROM `+journalLines+` ORDER BY accounting_date, t.id, e.position LIMIT $4`, r.tenant, r.From, r.To, maxRows+1),
	}
}
