package api

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/files/tabular"
)

func (s *Server) reportEndpoints() map[string]endpoint {
	day := func(p *parameters) calendar.Date { return p.date("date") }
	return map[string]endpoint{
		"getDayReport":    find(day, s.Reports.Day),
		"getTrialBalance": find((*parameters).period, s.Reports.TrialBalance),
		"exportTrialBalance": reportFile("trial-balance", (*parameters).period, s.Reports.TrialBalance,
			reports.TrialBalanceTable),
		"getActivity":      find((*parameters).activity, s.Reports.Activity),
		"exportActivity":   reportFile("activity", (*parameters).activity, s.Reports.Activity, reports.ActivityTable),
		"exportBalances":   s.exportBalances,
		"exportJournal":    s.exportJournal,
		"checkOrders":      withOrderExport(s.checkOrders),
		"exportOrderCheck": withOrderExport(s.exportOrderCheck),

		"listOrderChecks":     list(s.Reports.ListOrderChecks),
		"getOrderCheck":       get(s.Reports.GetOrderCheck),
		"listOrderFindings":   listWithin(s.Reports.ListFindings),
		"exportOrderFindings": withID(s.exportFindings),
	}
}

func reportFile[Query, Result any](name string, read func(*parameters) Query,
	use func(context.Context, access.Actor, Query) (Result, error), layOut func(Result) tabular.Table,
) endpoint {
	return func(c *call) error {
		query, err := readQuery(c, read)
		if err != nil {
			return err
		}
		return c.download(name, func(ctx context.Context, format tabular.Format, w io.Writer) error {
			result, err := use(ctx, c.actor, query)
			if err != nil {
				return err
			}
			return tabular.Write(w, format, layOut(result))
		})
	}
}

func (s *Server) exportBalances(c *call) error {
	period, err := readQuery(c, (*parameters).period)
	if err != nil {
		return err
	}
	return c.download("balances", func(ctx context.Context, format tabular.Format, w io.Writer) error {
		return s.Reports.WriteBalances(ctx, c.actor, period, format, w)
	})
}

func (s *Server) exportJournal(c *call) error {
	period, err := readQuery(c, (*parameters).period)
	if err != nil {
		return err
	}
	detail := cmp.Or(reports.Detail(c.parameters().Get("detail")), reports.Totals)
	return c.download("journal", func(ctx context.Context, format tabular.Format, w io.Writer) error {
		return s.Reports.WriteJournal(ctx, c.actor, period, detail, format, w)
	})
}

func (p *parameters) period() reports.Period {
	return reports.Period{From: p.date("from"), To: p.date("to")}
}

func (p *parameters) activity() reports.ActivityQuery {
	query := reports.ActivityQuery{
		Period: p.period(), BusinessLine: p.Get("business_line"), Channel: p.Get("channel"),
		Currency: p.currency("currency"),
	}
	for name := range strings.SplitSeq(cmp.Or(p.Get("group_by"), string(reports.ByDay)), ",") {
		query.GroupBy = append(query.GroupBy, reports.Dimension(strings.TrimSpace(name)))
	}
	return query
}
