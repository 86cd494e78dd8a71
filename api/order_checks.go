package api

import (
	"context"
	"io"
	"strings"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

// withOrderExport keeps the body on disk while handle checks it.
func withOrderExport(handle func(context.Context, *call, reports.OrderCheck) error) endpoint {
	return func(c *call) error {
		check, err := readQuery(c, (*parameters).orderCheck)
		if err != nil {
			return err
		}
		return c.withUpload(func(ctx context.Context, body io.Reader) error {
			var spool reconcile.Spool
			defer spool.Close()
			file, err := spool.NewFile(statement.Layout{})
			if err != nil {
				return err
			}
			if _, err := io.Copy(file, body); err != nil {
				return err
			}
			check.File = spool.Parts()[0].Content
			return handle(ctx, c, check)
		})
	}
}

func (s *Server) checkOrders(ctx context.Context, c *call, check reports.OrderCheck) error {
	check.Once = c.onceForUpload()
	result, err := s.Reports.CheckOrders(ctx, c.actor, check)
	return reply(c, result, err)
}

func (s *Server) exportOrderCheck(_ context.Context, c *call, check reports.OrderCheck) error {
	return c.download("order-check", func(ctx context.Context, format tabular.Format, w io.Writer) error {
		return s.Reports.WriteOrderCheck(ctx, c.actor, check, format, w)
	})
}

func (s *Server) exportFindings(c *call, checkID id.OrderCheck) error {
	check, err := s.Reports.GetOrderCheck(c.ctx, c.actor, checkID)
	if err != nil {
		return err
	}
	kind := wire.OrderFindingKind(c.parameters().Get("kind"))
	return c.download(reports.FindingsName(check, kind),
		func(ctx context.Context, format tabular.Format, w io.Writer) error {
			return tabular.Write(w, format, s.Reports.FindingsTable(ctx, c.actor, checkID, kind))
		})
}

func (p *parameters) orderCheck() reports.OrderCheck {
	layout := statement.ExportLayout{
		Reference: p.Get("reference_column"), Amount: p.Get("amount_column"), Currency: p.Get("currency_column"),
		Status:      p.Get("status_column"),
		DecimalMark: statement.DecimalMark(p.Get("decimal_mark")), Encoding: p.Get("encoding"), Sheet: p.Get("sheet"),
		DefaultCurrency: p.currency("default_currency"),
	}
	if p.Has("paid") {
		layout.Paid = strings.Split(p.Get("paid"), ",")
	}
	return reports.OrderCheck{
		Period: p.period(), BusinessLine: p.Get("business_line"), FileName: p.Get("file_name"), Layout: layout,
	}
}
