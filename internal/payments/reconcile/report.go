package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/bankreport"
)

// isReport reports whether the file is a bank's report on payment files. It has no lines, and stands for no day.
func (k keptStatement) isReport() bool { return len(k.Files) == 1 && k.Files[0].Format.IsReport() }

// dateReport gives an uploaded report its own date, if it was given none.
func (k *keptStatement) dateReport(ctx context.Context, terms Terms, part statement.Part) error {
	if !terms.isBank() {
		return problem.Invalid("file", "is a bank's report on payment files (%s), and the channel %q is no bank",
			part.Format, k.Channel)
	}
	if k.Date != "" {
		return nil
	}
	report, err := statement.ReadReport(ctx, part)
	today := calendar.DateOf(k.CreatedAt, terms.Zone)
	k.Date = max(terms.From, min(cmp.Or(report.Date, today), today))
	return err
}

func (s *Service) readReport(ctx context.Context, kept keptStatement, terms Terms) (statement.Report, error) {
	var files Spool
	defer files.Close()
	if err := s.unpack(ctx, kept, terms.Zone, &files); err != nil {
		return statement.Report{}, err
	}
	return statement.ReadReport(ctx, files.Parts()[0])
}

// applyReport takes the place of an import, and goes on from where an earlier call stopped.
func (s *Service) applyReport(
	ctx context.Context, run Run, terms Terms, kept keptStatement, progress func(lines int),
) (lines int, err error) {
	report, err := s.readReport(ctx, kept, terms)
	if err != nil {
		return 0, err
	}
	application := bankreport.Application{
		Orders: s.orders, Tenant: run.Tenant, Channel: run.Channel, Date: run.Date, Statement: kept.ID, Report: report,
	}
	lines = len(report.Notices)
	for done, more := run.Stored, true; more; progress(done) {
		notices := report.Notices[done:min(done+s.chunkSize, lines)]
		more = done+len(notices) < lines
		err := s.inTurn(ctx, run, func(tx pgx.Tx) error {
			tally, err := application.Apply(ctx, tx, notices)
			if err != nil {
				return err
			}
			tag, err := tx.Exec(ctx, `
				UPDATE reconciliations SET stored = $3::int, done = $3::int, lines = $4::int, total = $4::int,
					stage = 'matching', imported = $3::int = $4::int, matched = matched + $5,
					breaks = breaks + $6
				WHERE id = $1 AND status = 'running' AND NOT imported AND stored = $2`,
				run.ID, done, done+len(notices), lines, tally.Matched, tally.Breaks)
			if err == nil && tag.RowsAffected() == 0 {
				return errRunEnded
			}
			return err
		})
		if errors.Is(err, errRunEnded) {
			return lines, ErrDayTaken // A twin of this call is ahead. The next attempt starts where that one is.
		} else if err != nil {
			return 0, err
		}
		done += len(notices)
	}
	s.rehearsal.noteNotices(lines)
	return lines, nil
}

// noteNotices has a report wait for a second person, as nothing but the file stands behind the funds that it frees.
// Outside a rehearsal it does nothing.
func (r *rehearsal) noteNotices(count int) {
	if r != nil {
		r.effect.NewLines += count
		r.effect.UnverifiedLines += count
	}
}

// describeReport tells an approver what a run's file does to orders, if it is a report. The ledger does not show it.
func (s *Service) describeReport(ctx context.Context, run Run) (string, error) {
	kept, err := findStatement(ctx, s.db, run.Tenant, run.Statement)
	if err != nil {
		return "", err
	}
	if !kept.isReport() {
		return "", nil
	}
	terms, err := s.terms(run.Channel)
	if err != nil {
		return "", err
	}
	report, err := s.readReport(ctx, kept, terms)
	var says []string
	for _, n := range report.Notices[:min(len(report.Notices), maxNamed)] {
		subject := report.Ref(n)
		if n.Whole {
			subject = "all of " + subject
		}
		says = append(says, strings.TrimSpace(fmt.Sprintf("%s of %q %s", n.Kind, subject, n.Reason.PlainCode())))
	}
	if len(report.Notices) > maxNamed {
		says = append(says, fmt.Sprintf("and %d more", len(report.Notices)-maxNamed))
	}
	if slices.ContainsFunc(report.Notices, func(n statement.Notice) bool { return n.Kind == statement.Rejected }) {
		says[len(says)-1] += ". What it rejects fails, and its funds are freed"
	}
	return ". It is the bank's report: " + strings.Join(says, ", "), err
}
