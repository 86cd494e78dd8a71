package reports

import (
	"context"
	"io"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/files/filename"
	"github.com/payloom/payloom/internal/files/tabular"
)

// Resolve returns a period with both its ends, so that a file can be named before it is written.
func (s *Service) Resolve(ctx context.Context, actor access.Actor, period Period) (Period, error) {
	dating, err := ledger.CalendarOf(ctx, s.db, actor.Tenant)
	if err != nil {
		return Period{}, err
	}
	return period.in(dating.Zone)
}

// FileName names a report of a resolved period.
func (p Period) FileName(report string, tenant id.Tenant) string {
	return filename.Of(report, string(tenant), filename.Days(p.From, p.To))
}

// Report is what the journal is called in that detail.
func (d Detail) Report() string {
	if d == Entries {
		return "journal-entries"
	}
	return "journal"
}

// Report is what the activity is called, with its filters.
func (q ActivityQuery) Report() string {
	return filename.Of("activity", q.BusinessLine, q.Channel, string(q.Currency))
}

// WriteTrialBalance writes what [Service.TrialBalance] returns.
func (s *Service) WriteTrialBalance(
	ctx context.Context, actor access.Actor, period Period, format tabular.Format, w io.Writer,
) error {
	balance, err := s.TrialBalance(ctx, actor, period)
	if err != nil {
		return err
	}
	return tabular.Write(w, format, TrialBalanceTable(balance))
}

// WriteActivity writes what [Service.Activity] returns.
func (s *Service) WriteActivity(
	ctx context.Context, actor access.Actor, q ActivityQuery, format tabular.Format, w io.Writer,
) error {
	report, err := s.Activity(ctx, actor, q)
	if err != nil {
		return err
	}
	return tabular.Write(w, format, ActivityTable(report))
}
