package dayclose

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/books/reports"
)

// Transactions are hashed in blocks of this many, so that SQL can check a day of any size.
// This and the order of the fields are the format of every seal that exists: they cannot change.
const blockSize = 10_000

// seal stores a day, which nothing can join any more, with its report and its hash.
func (s *Service) seal(ctx context.Context, tx pgx.Tx, run Run, date calendar.Date) error {
	transactions, digest, err := digestOf(ctx, tx, run.Tenant, date)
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
	var previous *string
	err = tx.QueryRow(ctx, `SELECT (SELECT hash FROM closed_days WHERE tenant = $1 AND date = $2)`, run.Tenant,
		date.AddDays(-1)).Scan(&previous)
	if err != nil {
		return err
	}
	now := s.now()
	hash := hashOf(new(string(run.Tenant)), new(string(date)), new(run.ID.String()),
		new(strconv.FormatInt(now.UnixMicro(), 10)),
		new(strconv.FormatInt(transactions, 10)), &digest, new(string(report)), previous)
	_, err = tx.Exec(ctx, `
		INSERT INTO closed_days (tenant, date, close_id, closed_at, transactions, digest, report, previous_hash, hash)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		run.Tenant, date, run.ID, now, transactions, digest, report, previous, hex.EncodeToString(hash[:]))
	return err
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

// digestOf streams a day's transactions through the hash.
func digestOf(
	ctx context.Context, tx pgx.Tx, tenant id.Tenant, date calendar.Date,
) (transactions int64, digest string, err error) {
	day, block := sha256.New(), sha256.New()
	endBlock := func() {
		day.Write(block.Sum(nil))
		block.Reset()
	}
	var fields []*string
	rows, _ := tx.Query(ctx, selectFields, tenant, date)
	_, err = pgx.ForEachRow(rows, []any{&fields}, func() error {
		hash := hashOf(fields...)
		block.Write(hash[:])
		if transactions++; transactions%blockSize == 0 {
			endBlock()
		}
		return nil
	})
	if transactions%blockSize != 0 {
		endBlock()
	}
	return transactions, hex.EncodeToString(day.Sum(nil)), err
}

// hashOf writes each field after its length, so that no two lists of fields give the same bytes.
func hashOf(fields ...*string) [sha256.Size]byte {
	var text []byte
	for _, field := range fields {
		if field == nil {
			text = append(text, '-')
		} else {
			text = append(append(strconv.AppendInt(text, int64(len(*field)), 10), ':'), *field...)
		}
	}
	return sha256.Sum256(text)
}
