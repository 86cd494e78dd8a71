package dayclose

import (
	"context"
	"fmt"
	"time"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
)

// Daily has a tenant's books closed each day, through the day before.
type Daily struct {
	Tenant id.Tenant
	at     string // HH:MM, which sorts as the times do
}

const clockLayout = "15:04"

// NewDaily reads a time of day in the tenant's zone, written HH:MM.
func NewDaily(tenant id.Tenant, at string) (Daily, error) {
	clock, err := time.Parse(clockLayout, at)
	if err != nil {
		return Daily{}, fmt.Errorf("%.20q is not a time of day such as 06:00", at)
	}
	return Daily{Tenant: tenant, at: clock.Format(clockLayout)}, nil
}

// NextDaily returns when the next daily close is due.
func (s *Service) NextDaily(ctx context.Context, daily Daily) (time.Time, error) {
	dating, err := ledger.CalendarOf(ctx, s.db, daily.Tenant)
	if err != nil {
		return time.Time{}, err
	}
	timeOfDay, err := time.Parse(clockLayout, daily.at)
	_, next := calendar.DailyAround(s.now(), timeOfDay, dating.Zone)
	return next, err
}

// AcceptDaily stores the latest close that has come due, unless it has been tried, or its day is closed.
// The sweeper starts it. A close that was missed or has failed is made up for by the next.
func (s *Service) AcceptDaily(ctx context.Context, daily Daily) error {
	dating, err := ledger.CalendarOf(ctx, s.db, daily.Tenant)
	if err != nil {
		return err
	}
	now := s.now().In(dating.Zone)
	date := calendar.DateOf(now, dating.Zone).AddDays(-1)
	if now.Format(clockLayout) < daily.at {
		date = date.AddDays(-1)
	}
	if date <= dating.ClosedThrough {
		return nil
	}
	var tried bool
	err = s.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM closes WHERE tenant = $1 AND date = $2 AND actor = $3)`,
		daily.Tenant, date, access.SystemName).Scan(&tried)
	if err != nil {
		return err
	}
	if tried {
		return nil
	}
	_, err = s.Accept(ctx, access.System(daily.Tenant), nil,
		wire.NewDayClose{Date: string(date), Description: "Scheduled"})
	if problem.Is(err, problem.InvalidState) {
		return nil // Another close is running, or was quicker.
	}
	return err
}
