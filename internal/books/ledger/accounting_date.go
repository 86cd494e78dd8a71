package ledger

import (
	"context"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Until the first close every past day is open. That close seals each day from the earliest transaction on, so a
// mistyped year must not give it centuries.
const maxDaysBeforeBooks = 366

// refusesDate returns why a caller cannot choose that day for a transaction, or nil.
func (c Calendar) refusesDate(date calendar.Date, now time.Time) *problem.Problem {
	const field = "accounting_date"
	today, earliest := calendar.DateOf(now, c.Zone), calendar.DateOf(c.began, c.Zone).AddDays(-maxDaysBeforeBooks)
	switch {
	case date > today:
		return problem.Invalid(field, "must not be in the future: today is %s in %s", today, c.Zone)
	case date <= c.ClosedThrough:
		return problem.New(problem.InvalidState, "the books are closed through %s, so the first open day is %s",
			c.ClosedThrough, c.ClosedThrough.AddDays(1)).At(field)
	case c.ClosedThrough == "" && date < earliest:
		return problem.Invalid(field, "is more than a year before the books began: check the year, or choose %s or a "+
			"later day", earliest)
	}
	return nil
}

// CheckAccountingDate returns why a transaction could not be given that date now, or nil. Its posting checks again.
func CheckAccountingDate(ctx context.Context, q postgres.Querier, tenant id.Tenant, date calendar.Date) error {
	dating, err := CalendarOf(ctx, q, tenant)
	if err != nil {
		return err
	}
	if refused := dating.refusesDate(date, postgres.Now()); refused != nil {
		return refused
	}
	return nil
}
