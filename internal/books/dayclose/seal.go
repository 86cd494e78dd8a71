package dayclose

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/books/seals"
)

// seal stores a day, which nothing can join any more, with its report, its hash and its signature.
func (s *Service) seal(ctx context.Context, tx pgx.Tx, run Run, date calendar.Date) error {
	digest := seals.NewDigest()
	err := eachTransaction(ctx, tx, run.Tenant, date, func(fields seals.Fields) error {
		digest.Add(fields)
		return nil
	})
	if err != nil {
		return err
	}
	figures, err := reports.CarryForward(ctx, tx, run.Tenant, date)
	if err != nil {
		return err
	}
	report, err := json.Marshal(figures)
	if err != nil {
		return err
	}
	now := s.now()
	seal := seals.Seal{
		Tenant: run.Tenant, Date: date, Close: run.ID.String(), ClosedAt: now.UnixMicro(), Report: string(report),
	}
	err = tx.QueryRow(ctx, `SELECT (SELECT hash FROM closed_days WHERE tenant = $1 AND date = $2)`, run.Tenant,
		date.AddDays(-1)).Scan(&seal.PreviousHash)
	if err != nil {
		return err
	}
	seal.Transactions, seal.Digest = digest.Finish()
	seal.Hash = seal.Sum()
	_, err = tx.Exec(ctx, `
		INSERT INTO closed_days (tenant, date, close_id, closed_at, transactions, digest, report, previous_hash, hash)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		run.Tenant, date, run.ID, now, seal.Transactions, seal.Digest, report, seal.PreviousHash, seal.Hash)
	if err != nil {
		return err
	}
	return s.sign(ctx, tx, seal)
}

// selectFields gives every column of each of a day's transactions, and then of each of its entries.
const selectFields = `
	SELECT ARRAY[t.tenant, t.id, (extract(epoch FROM t.created_at) * 1000000)::bigint::text,
		to_char(t.accounting_date, 'YYYY-MM-DD'),
			t.type, t.actor, t.business_line, t.description, t.order_id, t.reverses, t.reference, t.metadata::text]
		|| ARRAY(
			SELECT field FROM entries e, unnest(ARRAY[
				e.tenant, e.position::text, e.account_id, (extract(epoch FROM e.created_at) * 1000000)::bigint::text,
					e.sequence::text,
				e.amount::text, e.currency, e.balance_before::text,
					e.balance_after::text]) WITH ORDINALITY AS fields (field, n)
			WHERE e.transaction_id = t.id AND e.created_at = t.created_at ORDER BY e.position, n)
	FROM transactions t WHERE t.tenant = $1 AND t.accounting_date = $2 ORDER BY t.id`

// eachTransaction streams a day's transactions, as its seal covers them.
func eachTransaction(
	ctx context.Context, tx pgx.Tx, tenant id.Tenant, date calendar.Date, use func(seals.Fields) error,
) error {
	var fields []*string
	rows, _ := tx.Query(ctx, selectFields, tenant, date)
	_, err := pgx.ForEachRow(rows, []any{&fields}, func() error { return use(fields) })
	return err
}
