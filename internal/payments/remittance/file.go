package remittance

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// FileName returns the name of a remittance's file.
func FileName(of wire.Remittance) string {
	return of.ID.String() + "." + payfile.Format(of.Format).Extension()
}

// ContentType returns the media type of a remittance's file.
func ContentType(of wire.Remittance) string { return payfile.Format(of.Format).ContentType() }

// File returns a remittance's file, which is the same each time. Taking it for the first time hands it over.
func (s *Service) File(ctx context.Context, actor access.Actor, wanted id.Remittance) ([]byte, error) {
	return s.read(ctx, actor, wanted, true)
}

// FirstFile is [Service.File] for somebody who believes that nobody has taken the file. It refuses if anybody has.
func (s *Service) FirstFile(ctx context.Context, actor access.Actor, wanted id.Remittance) ([]byte, error) {
	return s.read(ctx, actor, wanted, false)
}

func (s *Service) read(
	ctx context.Context, actor access.Actor, wanted id.Remittance, mayRepeat bool,
) (file []byte, err error) {
	err = s.take(ctx, actor, wanted, mayRepeat, func(_ pgx.Tx, _ string, content []byte) error {
		file = content
		return nil
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Deliver puts a file where the bank will get it. The hand-over commits with tx, which may be tried again.
type Deliver func(tx pgx.Tx, name string, content []byte) error

// HandOver delivers a ready file. It refuses one that anybody has taken before.
func (s *Service) HandOver(ctx context.Context, actor access.Actor, wanted id.Remittance, deliver Deliver) error {
	return s.take(ctx, actor, wanted, false, deliver)
}

// staleError is why a ready file can never be handed over.
type staleError string

func (e staleError) Error() string { return string(e) }

func (s *Service) take(
	ctx context.Context, actor access.Actor, wanted id.Remittance, mayRepeat bool, deliver Deliver,
) error {
	if err := mayRemit(actor); err != nil {
		return err
	}
	found, err := find(ctx, s.db, actor.Tenant, wanted)
	if err != nil {
		return err
	}
	if err := s.beforeOutflow(ctx); err != nil {
		return err
	}
	err = s.db.InTx(ctx, func(tx pgx.Tx) error { return s.takeIn(ctx, tx, actor, wanted, mayRepeat, deliver) })
	stale, isStale := errors.AsType[staleError](err)
	if !isStale {
		return err
	}
	if err := s.voidIf(ctx, found, func(stored) string { return stale.Error() }); err != nil {
		return err
	}
	return problem.New(problem.InvalidState, "the file has been voided, because %s: gather its payouts again", stale)
}

func (s *Service) takeIn(
	ctx context.Context, tx pgx.Tx, actor access.Actor, wanted id.Remittance, mayRepeat bool, deliver Deliver,
) error {
	file, err := lock(ctx, tx, actor.Tenant, wanted)
	if err != nil {
		return err
	}
	now, taken := s.orders.Now(), change{action: "remittance.downloaded", before: new(file.Wire())}
	switch {
	case file.VoidedAt != nil:
		err = problem.New(problem.InvalidState, "the file was voided by %s at %s, and must not go to the bank",
			file.VoidedBy, file.VoidedAt.UTC().Format(time.RFC3339))
	case !file.mayHaveLeft():
		taken.event, err = "remittance.handed_over", s.release(ctx, tx, file, now)
	case !mayRepeat:
		err = problem.New(problem.InvalidState, "the file may have been handed over already")
	default:
		err = checkRepeat(ctx, tx, file)
	}
	if err != nil {
		return err
	}
	content, err := s.content(ctx, tx, file)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `
		UPDATE remittance_files SET downloads = downloads + 1, version = version + 1, last_taken_at = $2,
			handed_over_at = coalesce(handed_over_at, $2), handed_over_by = coalesce(handed_over_by, $3)
		WHERE remittance_id = $1`, wanted, now, actor.Name); err != nil {
		return err
	}
	if err := taken.record(ctx, tx, actor, wanted); err != nil {
		return err
	}
	return deliver(tx, FileName(file.Wire()), content)
}

// release asks each order of a ready file whether it may still go out.
func (s *Service) release(ctx context.Context, tx pgx.Tx, file stored, now time.Time) error {
	bank, err := s.bank(file.Tenant, file.Channel)
	if err != nil {
		return err
	}
	if why := file.whyStale(calendar.DateOf(now, bank.Zone)); why != "" {
		return staleError(why)
	}
	inFile, err := postgres.All(ctx, tx, pgx.RowTo[id.Order],
		`SELECT order_id FROM remitted_payouts WHERE remittance_id = $1 ORDER BY 1`, file.ID)
	if err != nil {
		return err
	}
	err = s.orders.HandOver(ctx, tx, inFile)
	if errors.Is(err, sm.ErrNoLongerDue) {
		return staleError(noLongerDue)
	}
	return err
}

// checkRepeat refuses a further copy of a file that would pay somebody twice if the bank has never had the first.
// Once the bank has, its own check for duplicates knows the file, unless it went on to pay none of it.
// A CSV file has no message ID for that check to know it by.
func checkRepeat(ctx context.Context, q postgres.Querier, file stored) error {
	var failed, paid *id.Order
	var rejected, freed int
	var debited, debitedBeforeRestore bool
	err := q.QueryRow(ctx, `
		SELECT min(o.id) FILTER (WHERE failure_code = $3),
			min(o.id) FILTER (WHERE `+paidByVoidedFile+`),
			count(*) FILTER (WHERE failure_code = $4), count(*) FILTER (WHERE failure_code IN ($3, $4)),
			count(booked_at) > 0,
			coalesce(min(booked_at) <= (SELECT min(backup_at) FROM restores WHERE began_at > $2), false)
		FROM remitted_payouts p JOIN orders o ON o.id = p.order_id WHERE remittance_id = $1`,
		file.ID, file.CreatedAt, sm.FailedByOperator, sm.ChannelDeclined,
	).Scan(&failed, &paid, &rejected, &freed, &debited, &debitedBeforeRestore)
	// After a restore, the debit that fits the file may be that of a forgotten one which replaced it.
	knownToBank := file.AcceptedAt != nil && (file.RestoredAt == nil || file.AcceptedAt.Before(*file.RestoredAt))
	switch {
	case err != nil:
		return err
	case knownToBank && freed < file.Payouts && file.Format != payfile.CSV:
		return nil
	case rejected > 0:
		return problem.New(problem.InvalidState, "the bank has rejected %d of the file's transfers, whose funds are "+
			"free, and might pay them from another copy: make them again as new orders", rejected)
	case failed != nil:
		return problem.New(problem.InvalidState, "the file would pay %s, which has been failed by hand and whose "+
			"funds are free: void the file if the bank never took it", *failed)
	case paid != nil:
		return problem.New(problem.InvalidState, "the file would pay %s a second time, as the bank has taken a "+
			"voided file with it: withdraw this one at the bank, and void it", *paid)
	case file.RestoredAt != nil && !debitedBeforeRestore && !knownToBank:
		return problem.New(problem.InvalidState, "the file is from before a restore, which may have forgotten that "+
			"it was handed over or replaced: reconcile the bank's statements, and void it if they do not have it")
	case file.Format == payfile.CSV && (debited || file.AcceptedAt != nil):
		return problem.New(problem.InvalidState, "the bank has taken the file, and would pay another copy too, "+
			"since a CSV file has no message ID: its payouts are listed with the remittance")
	}
	return nil
}
