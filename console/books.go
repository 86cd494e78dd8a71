package console

import (
	"context"
	"errors"

	"github.com/gorilla/mux"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/dayclose"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/books/seals"
	"github.com/payloom/payloom/internal/files/filename"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/infra/listing"
)

const closesShown = 5

func (c *Console) days(v *visit) (page, error) {
	closes, err := c.Closing.List(v.ctx, v.Actor, listing.Filter{Limit: closesShown})
	if err != nil {
		return page{}, err
	}
	// A key that is missing or unsound is explained on the page, which still lists the days.
	var whyNoKey string
	key, err := c.Closing.Key(v.ctx)
	if problem.Is(err, problem.NotFound) || problem.Is(err, problem.InvalidState) {
		whyNoKey = err.Error()
	} else if err != nil {
		return page{}, err
	}
	found, err := browse(v, c.Closing.Days)
	return page{template: "days", Title: "Day close", Data: struct {
		Closes   []wire.DayClose
		List     list[wire.ClosedDay]
		Key      wire.SealKey
		WhyNoKey string
	}{closes.Data, found, key, whyNoKey}}, err
}

// day shows the report that was sealed, or for an open day the one that would be.
func (c *Console) day(v *visit) (page, error) {
	date, err := calendar.ParseDate(mux.Vars(v.r)["date"])
	if err != nil {
		return page{}, problem.New(problem.NotFound, "%v", err)
	}
	name := func(what string) string { return filename.Of(what, string(v.Actor.Tenant), string(date)) }
	if v.wantsFile() && v.Param("format") == seals.Extension {
		return page{}, v.transfer(func(ctx context.Context) error {
			file := v.attachment(name("close")+"."+seals.Extension, seals.ContentType)
			return c.Closing.Export(ctx, v.Actor, date, file)
		})
	}
	day, err := c.Closing.Day(v.ctx, v.Actor, date)
	status, tables := "closed", func(context.Context) []tabular.Table { return dayclose.Tables(v.Actor.Tenant, day) }
	if problem.Is(err, problem.NotFound) {
		var report wire.DayReport
		day = wire.ClosedDay{Date: string(date)}
		if err = v.affordBalances(reports.Period{To: date}); err == nil {
			report, err = c.Reports.Day(v.ctx, v.Actor, date)
			day.Report = &report
		} else if errors.Is(err, errUnsummed) {
			err = nil
		}
		status, tables = "open", func(context.Context) []tabular.Table { return reports.DayTables(report) }
	}
	if err == nil && v.wantsFile() {
		return page{}, v.sendTables(name(status+"-day"), tables)
	}
	return page{template: "day", Title: "Books of " + string(date), Status: status, Data: day}, err
}

func (c *Console) closeDays(v *visit) (outcome, error) {
	run, err := c.Closing.Accept(v.ctx, v.Actor, v.once,
		wire.NewDayClose{Date: v.text("date"), Description: v.text("description")})
	if err == nil {
		err = c.Workflows.StartClose(v.ctx, v.Actor, run)
	}
	return outcome{next: href(run.ID.String())}, err
}

func (c *Console) close(v *visit) (page, error) {
	run, err := get(v, c.Closing.Get)
	v.refreshSoon(run.Status == wire.DayCloseStatusRunning)
	return page{
		template: "close", Title: "Close through " + run.Date, Status: string(run.Status),
		Of: run.ID.String(), Data: run,
	}, err
}
