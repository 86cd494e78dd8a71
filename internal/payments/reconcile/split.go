package reconcile

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// A bank may book many transactions as one entry. Once they are known, the entry's line gives way to a line for each,
// and those are booked, corrected and verified as any other. An entry and its parts are never both stored.

// part is one of the transactions that a line sums.
type part struct {
	Type   statement.Type
	Order  id.Order    // empty for what is left over, which is then a break of its own
	Amount money.Money // signed, as a line's is
}

// restSuffix ends the reference of what is left of an entry, which may be split in its turn.
const restSuffix = "#rest"

// entryRef returns the bank's reference of a line, whatever its words have made of it.
func (l line) entryRef() string {
	if l.Type == statement.Arrival {
		return strings.TrimPrefix(l.ChannelRef, l.Sender()+":")
	}
	return strings.TrimSuffix(l.ChannelRef, restSuffix)
}

func partRef(whole line, order id.Order) string {
	if order == "" {
		return whole.entryRef() + restSuffix
	}
	return whole.entryRef() + "#" + string(id.NumberOf(order))
}

// splitSummed replaces those of a bank's unbooked lines whose parts are known by now.
func (s *Service) splitSummed(ctx context.Context, run Run, terms Terms) error {
	return s.inTurn(ctx, run, func(tx pgx.Tx) error {
		if err := s.splitFileDebits(ctx, tx, run, terms); err != nil {
			return err
		}
		return s.splitReturned(ctx, tx, run, terms)
	})
}

// splitLine replaces an unbooked line by its parts, which are left to be matched. It closes the line's breaks, and
// takes back a resolution that stood in for it. The caller has the channel's turn.
// It does nothing while a file with the line's day is being imported: that file's run comes back to the line.
func (s *Service) splitLine(
	ctx context.Context, tx pgx.Tx, run Run, terms Terms, whole line, parts []part,
) (done bool, err error) {
	if err := checkParts(whole, parts); err != nil {
		return false, err
	}
	refs := slicex.Map(parts, func(p part) string { return partRef(whole, p.Order) })
	types := slicex.Map(parts, func(p part) string { return string(p.Type) })
	var blocked bool
	err = tx.QueryRow(ctx, `
		SELECT EXISTS (
			SELECT FROM reconciliations WHERE channel = $1 AND due_at IS NOT NULL AND status = 'running' AND has_day
				AND NOT imported AND $2 BETWEEN coalesce(first_day, date) AND coalesce(last_day, date)
		) OR EXISTS (
			SELECT FROM unnest($3::text[], $4::text[]) AS given (type, ref)
			JOIN statement_lines l ON (l.channel, l.type, l.channel_ref) = ($1, given.type, given.ref)
			WHERE l.id <> $5
		)`, planAnew, run.Channel, whole.date, types, refs, whole.id).Scan(&blocked)
	if err != nil {
		return false, err
	}
	if blocked {
		return false, nil
	}
	c, err := loadChunk(ctx, tx, run, terms, []line{whole})
	if err != nil {
		return false, err
	}
	c.outdate(lineSubject(whole.Line), passingKinds...)
	c.retract(lineSubject(whole.Line), "")
	if s.rehearsal != nil && whole.id <= s.rehearsal.lastOld {
		s.rehearsal.effect.UnverifiedLines++ // Its parts would pass for lines that the run has counted as new.
	}
	var batch pgx.Batch
	batch.Queue(`
		WITH whole AS (DELETE FROM statement_lines WHERE id = $1 AND transaction_id IS NULL RETURNING *)
		INSERT INTO statement_lines (tenant, channel, date, created_at, part_of, `+fileColumns+`)
		SELECT tenant, channel, date, $3, $2, part.type, part.ref, part.order_no, part.order_id, part.amount, currency,
			part.amount, currency, 0, occurred_at, statement_id, position
		FROM whole, unnest($4::text[], $5::text[], $6::text[], $7::text[], $8::bigint[]) WITH ORDINALITY
			AS part (type, ref, order_no, order_id, amount, n)
		ORDER BY n`,
		whole.id, whole.entryRef(), postgres.Now(), types, refs,
		slicex.Map(parts, func(p part) string { return string(id.NumberOf(p.Order)) }),
		slicex.Map(parts, func(p part) id.Order { return p.Order }),
		slicex.Map(parts, func(p part) int64 { return p.Amount.Minor }))
	batch.Queue(`
		INSERT INTO bank_entries (channel, date, ref, tenant, amount, currency) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (channel, date, ref) DO UPDATE SET amount = excluded.amount, currency = excluded.currency
			WHERE NOT $7`,
		run.Channel, whole.date, whole.entryRef(), run.Tenant, whole.Amount.Minor, whole.Amount.Currency,
		strings.HasSuffix(whole.ChannelRef, restSuffix))
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return false, err
	}
	return true, s.conclude(ctx, tx, c)
}

// checkParts keeps a split from making or losing money.
func checkParts(whole line, parts []part) (err error) {
	sum := whole.Amount.Currency.Of(0)
	for _, p := range parts {
		if sum, err = sum.Add(p.Amount); err != nil {
			return fmt.Errorf("add up the parts of %s: %w", lineSubject(whole.Line), err)
		}
	}
	if whole.booked() || !whole.isPlain() || sum != whole.Amount || len(parts) == 0 {
		return fmt.Errorf("%s of %s cannot be split into parts of %s", lineSubject(whole.Line), whole.Amount, sum)
	}
	return nil
}

// isPlain reports whether the line moves its amount and nothing else.
func (l line) isPlain() bool { return l.Fee.Minor == 0 && l.AsSettled() == l.Amount }
