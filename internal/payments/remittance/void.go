package remittance

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
)

// Void withdraws a file that the bank never took. Its refunds and payouts wait for the next.
func (s *Service) Void(
	ctx context.Context, actor access.Actor, once *idempotency.Request, wanted id.Remittance, action wire.Action,
) (wire.Remittance, error) {
	var in validate.Checker
	in.Text("reason", action.Reason, validate.MaxDescription)
	if err := cmp.Or(mayRemit(actor), in.Err()); err != nil {
		return wire.Remittance{}, err
	}
	_, err := idempotency.Do(ctx, s.db, once, wanted, func(tx pgx.Tx) error {
		file, err := lock(ctx, tx, actor.Tenant, wanted)
		switch {
		case err != nil:
			return err
		case file.VoidedAt != nil:
			return nil
		case file.mayHaveLeft() && actor.IsOperator():
			return access.ErrAlone
		}
		if err := s.checkVoid(ctx, tx, file); err != nil {
			return err
		}
		return void(ctx, tx, actor, file, action.Reason, s.orders.Now())
	})
	if err != nil {
		return wire.Remittance{}, err
	}
	return s.Get(ctx, actor, wanted)
}

// CheckVoid returns a remittance, or why it cannot be voided.
func (s *Service) CheckVoid(ctx context.Context, actor access.Actor, wanted id.Remittance) (wire.Remittance, error) {
	file, err := find(ctx, s.db, actor.Tenant, wanted)
	if err != nil {
		return wire.Remittance{}, err
	}
	if file.VoidedAt != nil {
		return wire.Remittance{}, problem.New(problem.InvalidState, "the remittance is voided already")
	}
	return file.Wire(), s.checkVoid(ctx, s.db, file)
}

// paidByVoidedFile holds for the row p of a payout that was also in a voided file which the bank took.
const paidByVoidedFile = `EXISTS (
	SELECT FROM voided_payouts v JOIN remittance_files taken USING (remittance_id)
	WHERE v.order_id = p.order_id AND taken.accepted_at IS NOT NULL)`

// checkVoid is the one rule for voiding a file. One that may have left needs the bank's own evidence.
func (s *Service) checkVoid(ctx context.Context, q postgres.Querier, file stored) error {
	if !file.mayHaveLeft() {
		return nil
	}
	var restoring bool
	var toldOf *id.Order
	var smallest int64
	err := q.QueryRow(ctx, `
		SELECT (SELECT unchecked OR in_progress FROM restore_status), min(channel_amount(amount, sources)),
		min(o.id) FILTER (
			WHERE (booked_at IS NOT NULL OR failure_code = 'channel_declined'
					OR EXISTS (SELECT FROM statement_lines l WHERE l.order_id = o.id AND l.tenant = o.tenant))
				AND NOT `+paidByVoidedFile+`)
		FROM remitted_payouts p JOIN orders o ON o.id = p.order_id WHERE remittance_id = $1`,
		file.ID).Scan(&restoring, &smallest, &toldOf)
	switch {
	case err != nil:
		return err
	case restoring:
		return problem.New(problem.InvalidState, "no file is voided until the database's restore is resumed")
	case file.AcceptedAt != nil:
		return problem.New(problem.InvalidState, "the bank has taken this file, so it cannot be voided")
	case toldOf != nil:
		return problem.New(problem.InvalidState, "the bank has taken this file, so it cannot be voided: it has told of %s",
			*toldOf)
	}
	return s.checkUnpaid(ctx, q, file, smallest)
}

// checkUnpaid needs the bank's statements to show that it has not paid the file, so it refuses until the execution
// date has passed. Nobody's word is enough, since a wrong one would have the next file pay everybody again.
func (s *Service) checkUnpaid(ctx context.Context, q postgres.Querier, file stored, smallest int64) error {
	bank, err := s.bank(file.Tenant, file.Channel)
	if err != nil {
		return err
	}
	earliest := *cmp.Or(file.HandedOverAt, &file.CreatedAt)
	latest := *cmp.Or(file.RestoredAt, file.HandedOverAt)
	if file.LastTakenAt != nil && file.LastTakenAt.After(latest) {
		latest = *file.LastTakenAt // The first copy may have been lost, and this one given to the bank.
	}
	window := s.orders.PayingWindow(file.Tenant, file.Channel, earliest, latest)
	today, due := calendar.DateOf(s.orders.Now(), bank.Zone), max(file.ExecuteOn, bank.ExecutionDate(latest))
	sought := orders.SoughtDebit{
		Channel: file.Channel, From: window.From, Through: max(due, min(window.Through, bank.Days.Before(today))),
		Least: file.Currency.Of(smallest), Total: file.Total.IntPart(),
	}
	found, err := orders.SeekDebits(ctx, q, sought)
	if err != nil {
		return err
	}
	if err := found[0].CheckUnpaid(); err != nil {
		return problem.New(problem.InvalidState, "the file cannot be voided, as %s", err)
	}
	return nil
}

// void frees a locked file's orders for the next. It locks none of them: that only allows what was refused before.
func void(ctx context.Context, tx pgx.Tx, actor access.Actor, file stored, reason string, now time.Time) error {
	var batch pgx.Batch
	batch.Queue(`
		UPDATE remittance_files SET voided_at = $2, voided_by = $3, void_reason = $4, version = version + 1
		WHERE remittance_id = $1`, file.ID, now, actor.Name, reason)
	batch.Queue(`
		INSERT INTO voided_payouts (remittance_id, order_id, tenant, sequence)
		SELECT remittance_id, order_id, tenant, sequence FROM remitted_payouts WHERE remittance_id = $1`, file.ID)
	batch.Queue(`DELETE FROM remitted_payouts WHERE remittance_id = $1`, file.ID)
	batch.Queue(`DELETE FROM remittance_contents WHERE id = $1`, file.ID)
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	voided := change{action: "remittance.voided", event: "remittance.voided", reason: reason, before: new(file.Wire())}
	return voided.record(ctx, tx, actor, file.ID)
}

// whyStale says why a file that has never left can no longer go to the bank, if it cannot. Its bytes never change.
func (r stored) whyStale(today calendar.Date) string {
	switch {
	case r.mayHaveLeft() || r.VoidedAt != nil:
		return ""
	case r.Outstanding < r.Payouts:
		return noLongerDue
	case r.Format != payfile.CSV && r.ExecuteOn < today:
		return fmt.Sprintf("its execution date, %s, has passed", r.ExecuteOn)
	}
	return ""
}

const noLongerDue = "one of its payouts is no longer to be paid"

// voidIf voids a file that has never left, if why gives a reason for that under the file's lock.
func (s *Service) voidIf(ctx context.Context, file stored, why func(stored) string) error {
	return s.db.InTx(ctx, func(tx pgx.Tx) error {
		return voidUnsent(ctx, tx, file.Tenant, file.ID, why, s.orders.Now())
	})
}

func voidUnsent(
	ctx context.Context, tx pgx.Tx, tenant id.Tenant, wanted id.Remittance, why func(stored) string, now time.Time,
) error {
	file, err := lock(ctx, tx, tenant, wanted)
	if err != nil {
		return err
	}
	if reason := why(file); reason != "" && !file.mayHaveLeft() && file.VoidedAt == nil {
		return void(ctx, tx, access.System(tenant), file, reason, now)
	}
	return nil
}

// voidStale frees the orders of a channel's stale files, so that the next file has them.
func (s *Service) voidStale(ctx context.Context, tenant id.Tenant, channel string, today calendar.Date) error {
	files, err := unsent(ctx, s.db, tenant, channel)
	if err != nil {
		return err
	}
	why := func(file stored) string { return file.whyStale(today) }
	for _, file := range files {
		if why(file) == "" {
			continue
		}
		if err := s.voidIf(ctx, file, why); err != nil {
			return err
		}
	}
	return nil
}

// NoteAccepted records that the bank is known to have taken a file, which can then never be voided. If it was voided
// already, its orders go into no other file, and any that has them and has not left is voided.
func NoteAccepted(ctx context.Context, tx pgx.Tx, accepted id.Remittance) error {
	tenant, err := postgres.One(ctx, tx, pgx.RowTo[id.Tenant], problem.Missing("remittance", accepted),
		`SELECT tenant FROM remittances WHERE id = $1`, accepted)
	if err != nil {
		return err
	}
	file, err := lock(ctx, tx, tenant, accepted)
	if err != nil {
		return err
	}
	if file.AcceptedAt != nil {
		return nil
	}
	system, now := access.System(tenant), postgres.Now()
	// A restore may have forgotten the hand-over.
	if _, err := tx.Exec(ctx, `
		UPDATE remittance_files SET accepted_at = $2, handed_over_at = coalesce(handed_over_at, $3),
			version = version + 1
		WHERE remittance_id = $1`, accepted, now, file.CreatedAt); err != nil {
		return err
	}
	taken := change{action: "remittance.accepted", event: "remittance.accepted", before: new(file.Wire())}
	if err := taken.record(ctx, tx, system, accepted); err != nil {
		return err
	}
	successors, err := postgres.All(ctx, tx, pgx.RowTo[id.Remittance], `
		SELECT DISTINCT p.remittance_id FROM voided_payouts v JOIN remitted_payouts p USING (order_id)
		WHERE v.remittance_id = $1 ORDER BY 1`, accepted)
	if err != nil {
		return err
	}
	why := func(stored) string { return "the bank took " + accepted.String() + ", which has some of its payouts" }
	for _, successor := range successors {
		if err := voidUnsent(ctx, tx, tenant, successor, why, now); err != nil {
			return err
		}
	}
	return nil
}
