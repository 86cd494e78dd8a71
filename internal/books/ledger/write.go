package ledger

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/events"
)

// write stores what the book has decided, with one statement a table, in one round trip.
func (b *book) write(ctx context.Context, tx pgx.Tx) error {
	if err := b.announceCrossings(ctx, tx); err != nil {
		return err
	}
	var batch pgx.Batch
	if b.queueWrites(&batch); batch.Len() == 0 {
		return nil
	}
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("write postings: %w", err)
	}
	return nil
}

// queueWrites leaves the book ready for further changes.
func (b *book) queueWrites(batch *pgx.Batch) {
	for _, screening := range b.screenings {
		screening.QueueWrites(batch)
	}
	if len(b.changed) == 0 {
		return
	}
	queueAccountStates(batch, slices.Collect(maps.Values(b.changed)))
	if len(b.transactions) > 0 {
		queueTransactions(batch, b.transactions)
		queueEntries(batch, b.transactions)
	}
	if len(b.placed) > 0 {
		queuePlacedHolds(batch, b.placed)
	}
	if len(b.ended) > 0 {
		queueEndedHolds(batch, b.ended)
	}
	b.queueDebts(batch)
	b.queueRefilled(batch)
	b.queueTopUps(batch)
	events.Queue(batch, b.events...)
	clear(b.changed)
	b.transactions, b.placed, b.ended, b.events = nil, nil, nil, nil
}

func queueAccountStates(batch *pgx.Batch, accounts []*AccountState) {
	batch.Queue(`
		UPDATE accounts a SET balance = s.balance, held = s.held, deficit = s.deficit, owed = s.owed,
			sequence = s.sequence, posted_at = s.posted_at, pending = s.pending, reserved = s.reserved,
			stamped_at = s.stamped_at
		FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[], $7::timestamptz[],
			$8::bigint[], $9::bigint[], $10::timestamptz[])
			AS s (id, balance, held, deficit, owed, sequence, posted_at, pending, reserved, stamped_at)
		WHERE a.id = s.id`,
		slicex.Map(accounts, func(s *AccountState) string { return string(s.ID) }),
		slicex.Map(accounts, func(s *AccountState) int64 { return s.Balance }),
		slicex.Map(accounts, func(s *AccountState) int64 { return s.Held }),
		slicex.Map(accounts, func(s *AccountState) int64 { return s.Deficit }),
		slicex.Map(accounts, func(s *AccountState) int64 { return s.Owed }),
		slicex.Map(accounts, func(s *AccountState) int64 { return s.Sequence }),
		slicex.Map(accounts, func(s *AccountState) time.Time { return s.PostedAt }),
		slicex.Map(accounts, func(s *AccountState) int64 { return s.Pending }),
		slicex.Map(accounts, func(s *AccountState) int64 { return s.Reserved }),
		slicex.Map(accounts, func(s *AccountState) time.Time { return s.StampedAt }))
}

func queueTransactions(batch *pgx.Batch, transactions []*Transaction) {
	text := func(field func(*Transaction) string) []string { return slicex.Map(transactions, field) }
	batch.Queue(`
		INSERT INTO transactions (id, tenant, type, actor, business_line, description, order_id, reverses, reference,
			metadata, accounting_date, created_at)
		SELECT id, tenant, type, actor, business_line, description, nullif(order_id, ''), nullif(reverses, ''),
			nullif(reference, ''), metadata, accounting_date, created_at
		FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[],
			$9::text[], $10::jsonb[], $11::date[], $12::timestamptz[])
			AS t (id, tenant, type, actor, business_line, description, order_id, reverses, reference, metadata,
				accounting_date, created_at)`,
		text(func(t *Transaction) string { return string(t.ID) }),
		text(func(t *Transaction) string { return string(t.Tenant) }),
		text(func(t *Transaction) string { return string(t.Type) }),
		text(func(t *Transaction) string { return string(t.Actor) }),
		text(func(t *Transaction) string { return t.BusinessLine }),
		text(func(t *Transaction) string { return t.Description }),
		text(func(t *Transaction) string { return string(t.Order) }),
		text(func(t *Transaction) string { return string(t.Reverses) }),
		text(func(t *Transaction) string { return t.Reference }),
		slicex.Map(transactions, func(t *Transaction) wire.Pairs { return t.Metadata }),
		slicex.Map(transactions, func(t *Transaction) calendar.Date { return t.AccountingDate }),
		slicex.Map(transactions, func(t *Transaction) time.Time { return t.CreatedAt }))
}

func queueEntries(batch *pgx.Batch, transactions []*Transaction) {
	lines := make([]line, 0, 2*len(transactions))
	for _, txn := range transactions {
		for position, entry := range txn.Entries {
			lines = append(lines, line{Entry: entry, transaction: txn, position: position})
		}
	}
	batch.Queue(`
		INSERT INTO entries (tenant, transaction_id, position, account_id, sequence, amount, currency, balance_before,
			balance_after, created_at)
		SELECT * FROM unnest($1::text[], $2::text[], $3::smallint[], $4::text[], $5::bigint[], $6::bigint[], $7::text[],
			$8::bigint[], $9::bigint[], $10::timestamptz[])`,
		slicex.Map(lines, func(l line) string { return string(l.transaction.Tenant) }),
		slicex.Map(lines, func(l line) string { return string(l.transaction.ID) }),
		slicex.Map(lines, func(l line) int16 { return int16(l.position) }),
		slicex.Map(lines, func(l line) string { return string(l.Account) }),
		slicex.Map(lines, func(l line) int64 { return l.Sequence }),
		slicex.Map(lines, func(l line) int64 { return l.Debit.Minor }),
		slicex.Map(lines, func(l line) string { return string(l.Debit.Currency) }),
		slicex.Map(lines, func(l line) int64 { return l.BalanceBefore }),
		slicex.Map(lines, func(l line) int64 { return l.BalanceAfter }),
		slicex.Map(lines, func(l line) time.Time { return l.transaction.CreatedAt }))
}

func queuePlacedHolds(batch *pgx.Batch, holds []Hold) {
	text := func(field func(Hold) string) []string { return slicex.Map(holds, field) }
	batch.Queue(`
		INSERT INTO holds (id, tenant, from_account, to_account, currency, description, order_id, reference, amount,
			metadata, expires_at, created_at, status, captured, purpose, release_at, cut_sequence)
		SELECT id, tenant, from_account, to_account, currency, description, nullif(order_id, ''), nullif(reference, ''),
			amount, metadata, expires_at, created_at, 'held', 0, nullif(purpose, ''), release_at, cut_sequence
		FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[],
			$9::bigint[], $10::jsonb[], $11::timestamptz[], $12::timestamptz[], $13::text[], $14::timestamptz[],
			$15::bigint[])
			AS h (id, tenant, from_account, to_account, currency, description, order_id, reference, amount, metadata,
				expires_at, created_at, purpose, release_at, cut_sequence)`,
		text(func(h Hold) string { return string(h.ID) }),
		text(func(h Hold) string { return string(h.Tenant) }),
		text(func(h Hold) string { return string(h.From) }),
		text(func(h Hold) string { return string(h.To) }),
		text(func(h Hold) string { return string(h.Amount.Currency) }),
		text(func(h Hold) string { return h.Description }),
		text(func(h Hold) string { return string(h.Order) }),
		text(func(h Hold) string { return h.Reference }),
		slicex.Map(holds, func(h Hold) int64 { return h.Amount.Minor }),
		slicex.Map(holds, func(h Hold) wire.Pairs { return h.Metadata }),
		slicex.Map(holds, func(h Hold) *time.Time { return h.ExpiresAt }),
		slicex.Map(holds, func(h Hold) time.Time { return h.CreatedAt }),
		text(func(h Hold) string { return string(h.Purpose) }),
		slicex.Map(holds, func(h Hold) *time.Time { return h.ReleaseAt }),
		slicex.Map(holds, func(h Hold) *int64 { return h.cutSequence }))
}

func queueEndedHolds(batch *pgx.Batch, holds []Hold) {
	batch.Queue(`
		UPDATE holds h SET status = e.status, captured = e.captured, transaction_id = nullif(e.transaction_id, ''),
			ended_at = e.ended_at
		FROM unnest($1::text[], $2::text[], $3::bigint[], $4::text[], $5::timestamptz[])
			AS e (id, status, captured, transaction_id, ended_at)
		WHERE h.id = e.id`,
		slicex.Map(holds, func(h Hold) string { return string(h.ID) }),
		slicex.Map(holds, func(h Hold) string { return string(h.Status) }),
		slicex.Map(holds, func(h Hold) int64 { return h.Captured }),
		slicex.Map(holds, func(h Hold) string { return string(h.Transaction) }),
		slicex.Map(holds, func(h Hold) *time.Time { return h.endedAt }))
}
