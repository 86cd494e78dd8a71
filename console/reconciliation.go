package console

import (
	"context"
	"io"
	"strconv"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/reconcile"
	"github.com/payloom/payloom/internal/staff/views"
)

var errBadMonth = problem.Invalid("month", "must be written as YYYY-MM")

const monthLayout = "2006-01"

type month struct {
	Name, Earlier, Later string
	Blanks               int // before the first day, in a week that begins on Monday
	Channels             []views.Month
	Formats              []string
	MaxSize              int64
}

func (c *Console) calendar(v *visit) (page, error) {
	wanted := clock.Now().In(v.Zone).Format(monthLayout)
	if v.query.Has("month") {
		wanted = v.Param("month")
	}
	first, err := time.Parse(monthLayout, wanted)
	if err != nil {
		return page{}, errBadMonth
	}
	if first.Year() < 1 {
		return page{}, errBadMonth
	}
	m := month{
		Name: first.Format("January 2006"), Earlier: first.AddDate(0, -1, 0).Format(monthLayout),
		Later:  first.AddDate(0, 1, 0).Format(monthLayout),
		Blanks: int(first.Weekday()+6) % 7, Formats: texts(statement.Formats...), MaxSize: statement.MaxSize,
	}
	m.Channels, err = c.Oversight.Calendar(v.ctx, v.Actor, calendar.DateOf(first, time.UTC))
	for n := range m.Channels {
		m.Channels[n].IsBank = c.Reconcile.IsBank(m.Channels[n].Channel)
	}
	return page{template: "calendar", Title: "Reconciliation", Data: m}, err
}

// upload keeps a statement, and reconciles its day against it.
func (c *Console) upload(v *visit) (outcome, error) {
	var kept wire.ChannelStatement
	err := v.receive(func(ctx context.Context, file io.Reader) (err error) {
		kept, err = c.Reconcile.Upload(ctx, v.Actor, reconcile.Upload{
			Channel: v.text("channel"), Date: v.text("date"), Format: statement.Format(v.text("format")), Content: file,
			Once: v.identify,
		})
		return err
	})
	if err != nil {
		return outcome{}, err
	}
	return c.reconcile(v, against(kept))
}

func against(kept wire.ChannelStatement) wire.NewReconciliation {
	return wire.NewReconciliation{Channel: kept.Channel, Date: kept.Date, Statement: kept.ID}
}

func (c *Console) runStatement(v *visit) (outcome, error) {
	kept, err := get(v, c.Reconcile.GetStatement)
	if err != nil {
		return outcome{}, err
	}
	return c.reconcile(v, against(kept))
}

func (c *Console) download(v *visit) (outcome, error) {
	return c.reconcile(v, wire.NewReconciliation{Channel: v.text("channel"), Date: v.text("date")})
}

func (c *Console) reconcile(v *visit, request wire.NewReconciliation) (outcome, error) {
	request.Description, request.ConfirmReplacement = v.text("reason"), v.text("confirm_replacement") == "yes"
	run, err := c.Reconcile.Accept(v.ctx, v.Actor, v.once, request)
	if err == nil {
		err = c.Workflows.StartReconciliation(v.ctx, v.Actor, run)
	}
	return outcome{next: href(run.ID.String())}, err
}

func (c *Console) runs(v *visit) (page, error) {
	found, err := browse(v, c.Reconcile.List,
		choiceFilter("channel", "Channel", v.Channels()...),
		choiceFilter("status", "Status", "running", "completed", "failed", "proposed"), dateFilter("date", "Day"))
	return page{template: "runs", Title: "Runs", Data: found}, err
}

func (c *Console) run(v *visit) (page, error) {
	run, err := get(v, c.Reconcile.Get)
	v.refreshSoon(run.Status == wire.ReconciliationStatusRunning)
	return page{
		template: "run", Title: run.Channel + ", " + run.Date, Status: string(run.Status),
		Of: run.ID.String(), Data: run,
	}, err
}

func (c *Console) statements(v *visit) (page, error) {
	found, err := browse(v, c.Reconcile.ListStatements, choiceFilter("channel", "Channel", v.Channels()...),
		dateFilter("date", "Day"))
	return page{template: "statements", Title: "Statements", Data: found}, err
}

func (c *Console) statement(v *visit) (page, error) {
	kept, err := get(v, c.Reconcile.GetStatement)
	if err != nil {
		return page{}, err
	}
	if !v.query.Has("file") {
		return page{
			template: "statement", Title: "Statement of " + kept.Channel + ", " + kept.Date,
			Of: kept.ID.String(), Data: kept,
		}, nil
	}
	index, err := strconv.Atoi(v.Param("file"))
	if err != nil {
		return page{}, problem.Missing("file", v.Param("file"))
	}
	if index < 0 || index >= len(kept.Files) {
		return page{}, problem.Missing("file", v.Param("file"))
	}
	return page{}, v.transfer(func(ctx context.Context) error {
		return c.Reconcile.WriteOriginal(ctx, v.Actor, kept.ID, index+1, func(wire.StatementFile) io.Writer {
			return v.attachment(reconcile.OriginalName(kept, index+1), "application/octet-stream")
		})
	})
}
