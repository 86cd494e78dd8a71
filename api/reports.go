package api

import (
	"cmp"
	"context"
	"io"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/files/tabular"
)

func (s *Server) reportEndpoints() map[string]endpoint {
	day := func(p *parameters) calendar.Date { return p.date("date") }
	return map[string]endpoint{
		"getDayReport":       find(day, s.Reports.Day),
		"getTrialBalance":    find((*parameters).period, s.Reports.TrialBalance),
		"exportTrialBalance": s.exportTrialBalance,
		"getActivity":        find((*parameters).activity, s.Reports.Activity),
		"exportActivity":     s.exportActivity,
		"getBalances":        find((*parameters).balances, s.Reports.Balances),
		"getMonthEnd":        find(func(p *parameters) string { return p.Get("month") }, s.MonthEnds.Get),
		"exportBalances":     s.exportBalances,
		"exportJournal":      s.exportJournal,
		"checkOrders":        withOrderExport(s.checkOrders),
		"exportOrderCheck":   withOrderExport(s.exportOrderCheck),

		"listOrderChecks":     list(s.Reports.ListOrderChecks),
		"getOrderCheck":       get(s.Reports.GetOrderCheck),
		"listOrderFindings":   listWithin(s.Reports.ListFindings),
		"exportOrderFindings": withID(s.exportFindings),
	}
}

// sendReport replies with a report of the call's period, under a name that has both its ends.
func (s *Server) sendReport(
	c *call, report string, write func(context.Context, reports.Period, tabular.Format, io.Writer) error,
) error {
	period, err := readQuery(c, (*parameters).period)
	if err != nil {
		return err
	}
	if period, err = s.Reports.Resolve(c.ctx, c.actor, period); err != nil {
		return err
	}
	return c.download(period.FileName(report, c.actor.Tenant),
		func(ctx context.Context, format tabular.Format, w io.Writer) error {
			return write(ctx, period, format, w)
		})
}

func (s *Server) exportTrialBalance(c *call) error {
	return s.sendReport(c, "trial-balance",
		func(ctx context.Context, period reports.Period, format tabular.Format, w io.Writer) error {
			return s.Reports.WriteTrialBalance(ctx, c.actor, period, format, w)
		})
}

func (s *Server) exportActivity(c *call) error {
	query, err := readQuery(c, (*parameters).activity)
	if err != nil {
		return err
	}
	return s.sendReport(c, query.Report(),
		func(ctx context.Context, period reports.Period, format tabular.Format, w io.Writer) error {
			query.Period = period
			return s.Reports.WriteActivity(ctx, c.actor, query, format, w)
		})
}

func (s *Server) exportBalances(c *call) error {
	return s.sendReport(c, "balances",
		func(ctx context.Context, period reports.Period, format tabular.Format, w io.Writer) error {
			return s.Reports.WriteBalances(ctx, c.actor, period, format, w)
		})
}

func (s *Server) exportJournal(c *call) error {
	detail := cmp.Or(reports.Detail(c.parameters().Get("detail")), reports.Totals)
	return s.sendReport(c, detail.Report(),
		func(ctx context.Context, period reports.Period, format tabular.Format, w io.Writer) error {
			return s.Reports.WriteJournal(ctx, c.actor, period, detail, format, w)
		})
}

func (p *parameters) balances() reports.BalancesQuery {
	query := reports.BalancesQuery{
		Period: p.period(), Currency: p.currency("currency"), Type: wire.AccountType(p.Get("type")),
		GLCode: p.Get("gl_code"), Limit: p.limit(), Cursor: p.Get("cursor"),
	}
	if p.Has("has_gl_code") {
		query.HasGLCode = new(p.Get("has_gl_code") == "true")
	}
	return query
}

func (p *parameters) period() reports.Period {
	return reports.Period{From: p.date("from"), To: p.date("to")}
}

func (p *parameters) activity() reports.ActivityQuery {
	return reports.ActivityQuery{
		Period: p.period(), BusinessLine: p.Get("business_line"), Channel: p.Get("channel"),
		Currency: p.currency("currency"), GroupBy: reports.Dimensions(p.Get("group_by")),
	}
}
