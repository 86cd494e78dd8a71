package reports

import (
	"context"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// OrderCheck asks for a caller's own orders to be held against payments and deductions, by reference.
type OrderCheck struct {
	Period              // in which money with no order is looked for
	BusinessLine string // whose money that is; empty for all
	File         statement.File
	FileName     string
	Layout       statement.ExportLayout
	// Once returns the request's idempotency key, given what stands for its body. It is nil if there is none.
	Once func(summary []byte) (*idempotency.Request, error)
}

// Not read-only, for the sake of a temporary table.
var scratchSnapshot = pgx.TxOptions{
	BeginQuery: `BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL enable_seqscan = on;` + Settings,
}

// takings has what each payment, and each deduction that stands, has taken: the latter from wallets alone.
// An imported payment is of no period. Its parameters are the tenant, the period and the business line.
const takings = `
	WITH takings AS NOT MATERIALIZED (
		SELECT t.reference, coalesce(t.order_id, t.id) AS object, taken.currency, taken.amount,
			t.accounting_date BETWEEN $2 AND $3 AND $4 IN ('', t.business_line) AS in_period
		FROM transactions t CROSS JOIN LATERAL (
			SELECT currency, amount::numeric FROM orders WHERE id = t.order_id
			UNION ALL
			SELECT e.currency, sum(e.amount) FROM entries e JOIN accounts a ON a.id = e.account_id
			WHERE t.order_id IS NULL AND e.transaction_id = t.id AND e.created_at = t.created_at
				AND e.amount > 0 AND a.type = 'wallet' GROUP BY 1
		) taken
		WHERE t.tenant = $1 AND t.type IN ('payment', 'direct', 'capture') AND NOT EXISTS (SELECT FROM transactions
			WHERE reverses = t.id)
		UNION ALL
		SELECT reference, id, currency, amount, false FROM orders WHERE tenant = $1 AND imported IS NOT NULL
	)`

// An order's money counts whenever it came, so that one near the period's edge is not reported.
const compareOrders = `CREATE TEMPORARY TABLE compared ON COMMIT DROP AS ` + takings + `, listed AS (
		SELECT reference, currency, min(number) AS number, count(*) AS repeats,
			sum(amount) FILTER (WHERE paid) AS amount FROM exported GROUP BY 1, 2
	), taken AS (
		SELECT reference, currency, sum(amount) AS amount, (array_agg(object ORDER BY object))[:10] AS objects FROM (
			SELECT * FROM takings WHERE reference IN (SELECT reference FROM exported)
			UNION
			SELECT * FROM takings WHERE in_period AND reference IS NOT NULL
		) found GROUP BY 1, 2
	)
	SELECT CASE
		WHEN repeats > 1 THEN 'duplicate_order'
		WHEN coalesce(listed.amount, 0) = coalesce(taken.amount, 0) THEN NULL
		WHEN taken.amount IS NULL THEN 'order_without_money'
		WHEN listed.amount IS NULL THEN 'money_without_order'
		ELSE 'amount_mismatch'
	END AS kind, reference, currency, coalesce(number, 0) AS number, listed.amount AS ordered, taken.amount AS taken,
		coalesce(objects, '{}') AS objects
	FROM listed FULL JOIN taken USING (reference, currency)`

// findDifferences returns a check that is not stored yet, and the findings to keep of it.
func (s *Service) findDifferences(
	ctx context.Context, actor access.Actor, check OrderCheck,
) (result storedCheck, findings []wire.OrderFinding, err error) {
	err = s.compare(ctx, actor, check, func(r reader) error {
		result = storedCheck{
			ID: id.New[id.OrderCheck](), From: string(r.From), To: string(r.To), BusinessLine: check.BusinessLine,
			FileName: check.FileName, Actor: string(actor.Name), CreatedAt: postgres.Now(),
		}
		err := r.tx.QueryRow(ctx, takings+`
			SELECT (SELECT count(*) FROM exported), count(*) FILTER (WHERE kind IS NULL), count(kind),
				(SELECT count(DISTINCT object) FROM takings WHERE in_period AND reference IS NULL)
			FROM compared`, r.tenant, r.From, r.To, check.BusinessLine).Scan(&result.Orders, &result.Matched,
			&result.Total, &result.Unreferenced)
		if err != nil {
			return err
		}
		findings, err = postgres.All(ctx, r.tx, scanFinding, selectFindings, r.tenant, KeptFindings)
		return err
	})
	result.Kept = len(findings)
	return result, findings, err
}

// WriteOrderCheck writes every finding of [Service.CheckOrders] as a file, and stores nothing.
func (s *Service) WriteOrderCheck(
	ctx context.Context, actor access.Actor, check OrderCheck, format tabular.Format, w io.Writer,
) error {
	return s.compare(ctx, actor, check, func(r reader) error {
		rows := tableRows(ctx, r.tx, scanFinding, findingRow, selectFindings, r.tenant, format.MaxRows()+1)
		return tabular.Write(w, format, findingsTable(rows))
	})
}

func findingsTable(rows iter.Seq2[tabular.Row, error]) tabular.Table {
	columns := []string{"kind", "reference", "row", "currency", "ordered", "taken", "objects", "payment_status"}
	return tabular.Table{Name: "Findings", Columns: columns, Rows: rows}
}

// compare fills the temporary tables exported and compared, for use to read.
func (s *Service) compare(ctx context.Context, actor access.Actor, check OrderCheck, use func(reader) error) error {
	if err := check.Layout.Validate(); err != nil {
		return problem.New(problem.InvalidRequest, "%s", validate.Clip(err.Error()))
	}
	return s.readIn(ctx, scratchSnapshot, actor, check.Period, func(r reader) error {
		if err := r.limitTo(MaxDays); err != nil {
			return err
		}
		if err := r.loadExport(ctx, check); err != nil {
			return err
		}
		if _, err := r.tx.Exec(ctx, compareOrders, r.tenant, r.From, r.To, check.BusinessLine); err != nil {
			return err
		}
		return use(r)
	})
}

func (r reader) loadExport(ctx context.Context, check OrderCheck) error {
	_, err := r.tx.Exec(ctx, `
		CREATE TEMPORARY TABLE exported (number integer, reference text, amount bigint, currency text, paid boolean)
		ON COMMIT DROP`)
	if err != nil {
		return err
	}
	next, stop := iter.Pull2(statement.ExportedOrders(check.File, check.Layout))
	defer stop()
	var unread error // COPY returns only the text of this error, so it is kept here.
	_, err = r.tx.CopyFrom(ctx, pgx.Identifier{"exported"},
		[]string{"number", "reference", "amount", "currency", "paid"}, pgx.CopyFromFunc(func() ([]any, error) {
			order, err, more := next()
			if unread = err; err != nil {
				return nil, err
			}
			if !more {
				return nil, nil
			}
			return []any{order.Row, order.Reference, order.Amount.Minor, string(order.Amount.Currency), order.Paid}, nil
		}))
	if _, faulty := errors.AsType[*statement.Error](unread); faulty {
		return problem.New(problem.InvalidRequest, "%s", validate.Clip(unread.Error())).At("file")
	} else if err != nil {
		return err
	}
	_, err = r.tx.Exec(ctx, `ANALYZE exported`)
	return err
}

// selectFindings gives them in the file's order, and then the money that has no row.
const selectFindings = `
	SELECT kind, reference, number, currency, ordered, taken, objects, coalesce((
		SELECT status FROM orders WHERE tenant = $1 AND reference = c.reference AND kind = 'payment' ORDER BY id DESC
			LIMIT 1), '')
	FROM compared c WHERE kind IS NOT NULL ORDER BY number = 0, number, reference, currency LIMIT $2`

func scanFinding(row pgx.CollectableRow) (f wire.OrderFinding, err error) {
	var ordered, taken decimal.NullDecimal
	err = row.Scan(&f.Kind, &f.Reference, &f.Row, &f.Currency, &ordered, &taken, &f.Objects, &f.PaymentStatus)
	f.Ordered, f.Taken = totalIfAny(f.Currency, ordered), totalIfAny(f.Currency, taken)
	return f, err
}

func findingRow(f wire.OrderFinding) tabular.Row {
	var number tabular.Cell
	if f.Row > 0 {
		number = tabular.Count(f.Row)
	}
	return tabular.Row{
		text(f.Kind), text(f.Reference), number, text(f.Currency), tabular.Number(f.Ordered), tabular.Number(f.Taken),
		text(strings.Join(f.Objects, " ")), text(f.PaymentStatus),
	}
}

func totalIfAny(currency money.Currency, minor decimal.NullDecimal) string {
	if !minor.Valid {
		return ""
	}
	return currency.Total(minor.Decimal)
}
