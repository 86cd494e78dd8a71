package dayclose

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/books/verify"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	// RecheckEvery is how often one of a tenant's closed days is held against its seal.
	RecheckEvery = 3 * time.Hour
	// A day that has failed goes before the others this often, so that its break closes soon after it is mended.
	recheckFailedEvery = 24 * time.Hour
	violationsInABreak = 3
)

// Recheck holds one closed day against its seal, for each tenant whose turn has come.
// A day that fails raises a break, and has the tenant's next close verify everything.
func (s *Service) Recheck(ctx context.Context) error {
	tenants, err := postgres.All(ctx, s.db, pgx.RowTo[id.Tenant],
		`SELECT name FROM tenants WHERE closed_through IS NOT NULL`)
	for _, tenant := range tenants {
		failure := s.db.InTxWith(ctx, longWork, func(tx pgx.Tx) error { return s.recheckNext(ctx, tx, tenant) })
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("recheck a day of %s: %w", tenant, failure))
		}
	}
	return err
}

func (s *Service) recheckNext(ctx context.Context, tx pgx.Tx, tenant id.Tenant) error {
	var ours bool
	err := tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock(hashtext('recheck'), hashtext($1))`, tenant).Scan(&ours)
	if err != nil {
		return err
	}
	if !ours {
		return nil
	}
	// New seals come first, the latest of them first, and then the one that has waited longest.
	var date calendar.Date
	now := s.now()
	err = tx.QueryRow(ctx, `SELECT (
		SELECT date FROM closed_days LEFT JOIN seal_checks USING (tenant, date)
		WHERE tenant = $1 AND NOT EXISTS (SELECT FROM seal_checks WHERE tenant = $1 AND checked_at > $2)
		ORDER BY (NOT sound AND checked_at <= $3) IS TRUE DESC, checked_at NULLS FIRST, date DESC LIMIT 1)`,
		tenant, now.Add(-RecheckEvery), now.Add(-recheckFailedEvery)).Scan(&date)
	if err != nil {
		return err
	}
	if date == "" {
		return nil
	}
	report, err := checkSeal(ctx, tx, tenant, date)
	if err != nil {
		return err
	}
	found, err := s.checkKey(ctx, tx)
	if err != nil {
		return err
	}
	found = append(found, report.Violations...)
	_, err = tx.Exec(ctx, `
		INSERT INTO seal_checks VALUES ($1, $2, $3, $4)
		ON CONFLICT (tenant, date) DO UPDATE SET checked_at = $3, sound = $4`,
		tenant, date, now, len(found) == 0)
	if err != nil {
		return err
	}
	return tellOf(ctx, tx, tenant, date, found)
}

// checkSeal counts a day that cannot be read as broken, so that it is reported and the other days get their turn.
func checkSeal(ctx context.Context, tx pgx.Tx, tenant id.Tenant, date calendar.Date) (report verify.Report, err error) {
	err = pgx.BeginFunc(ctx, tx, func(savepoint pgx.Tx) (err error) {
		report, err = verify.Seal(ctx, savepoint, tenant, date)
		return err
	})
	const damaged = "XX" // The class of SQLSTATE that has corrupted data and indexes.
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && strings.HasPrefix(failure.Code, damaged) {
		return verify.Report{Violations: []verify.Violation{
			{Rule: "day_seal", Detail: "the day cannot be read: " + failure.Message},
		}}, nil
	}
	return report, err
}

// tellOf raises or resolves a day's break. It concerns no channel.
func tellOf(ctx context.Context, tx pgx.Tx, tenant id.Tenant, date calendar.Date, found []verify.Violation) error {
	subject := breaks.Subject(fmt.Sprintf("day/%s/%s", tenant, date))
	if len(found) == 0 {
		return breaks.Resolve(ctx, tx, "", []breaks.Subject{subject}, wire.BreakKindBrokenSeal)
	}
	if err := verify.Distrust(ctx, tx, tenant); err != nil {
		return err
	}
	first := slicex.Map(found[:min(len(found), violationsInABreak)], verify.Violation.String)
	return breaks.Raise(ctx, tx, breaks.Break{
		Tenant: tenant, Kind: wire.BreakKindBrokenSeal, Subject: subject, Date: date,
		Expected: breaks.Word("sealed"), Actual: breaks.Word("changed"),
		Detail: fmt.Sprintf("the closed day %s has changed since it was sealed, and no further day can close: %s", date,
			strings.Join(first, "; ")),
	})
}
