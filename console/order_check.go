package console

import (
	"context"
	"io"
	"strings"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

var findingKinds = texts(
	wire.OrderFindingKindOrderWithoutMoney, wire.OrderFindingKindMoneyWithoutOrder, wire.OrderFindingKindAmountMismatch,
	wire.OrderFindingKindDuplicateOrder,
)

func (c *Console) orderChecks(v *visit) (page, error) {
	found, err := browse(v, c.Reports.ListOrderChecks, dateFilter("from", "Checked from"), toFilter)
	return page{template: "order-checks", Title: "Check your own orders", Data: found}, err
}

type orderCheckStory struct {
	wire.OrderCheckSummary
	Findings list[wire.OrderFinding]
}

func (c *Console) orderCheck(v *visit) (page, error) {
	check, err := get(v, c.Reports.GetOrderCheck)
	if err != nil {
		return page{}, err
	}
	byKind := choiceFilter("kind", "Finding", findingKinds...)
	if v.wantsFile() {
		return page{}, c.sendFindings(v, check, byKind)
	}
	findings, err := browse(v,
		func(ctx context.Context, actor access.Actor, filter listing.Filter) (wire.Page[wire.OrderFinding], error) {
			return c.Reports.ListFindings(ctx, actor, check.ID, filter)
		}, byKind)
	return page{
		template: "order-check", Title: "Order check", Of: check.ID.String(), Data: orderCheckStory{check, findings},
	}, err
}

func (c *Console) sendFindings(v *visit, check wire.OrderCheckSummary, byKind field) error {
	filter, err := v.filter([]field{byKind})
	if err != nil {
		return err
	}
	kind := wire.OrderFindingKind(filter.Kind)
	return v.sendTables(reports.FindingsName(check, kind), func(ctx context.Context) []tabular.Table {
		return []tabular.Table{c.Reports.FindingsTable(ctx, v.Actor, check.ID, kind)}
	})
}

func (c *Console) checkOrders(v *visit) (outcome, error) {
	var in validate.Checker
	check := reports.OrderCheck{
		Period:       reports.Period{From: in.Date("from", v.text("from")), To: in.Date("to", v.text("to"))},
		BusinessLine: v.text("business_line"), Once: v.identify,
		Layout: statement.ExportLayout{
			Reference: v.text("reference_column"), Amount: v.text("amount_column"), Currency: v.text("currency_column"),
			Status:      v.text("status_column"),
			DecimalMark: statement.DecimalMark(v.text("decimal_mark")), Encoding: v.text("encoding"),
			Sheet: v.text("sheet"),
		},
	}
	if v.text("paid") != "" {
		for status := range strings.SplitSeq(v.text("paid"), ",") {
			check.Layout.Paid = append(check.Layout.Paid, strings.TrimSpace(status))
		}
	}
	if code := v.text("default_currency"); code != "" {
		check.Layout.DefaultCurrency = in.Currency("default_currency", code)
	}
	if err := in.Err(); err != nil {
		return outcome{}, err
	}
	var result wire.OrderCheck
	err := v.receive(func(ctx context.Context, upload io.Reader) error {
		var spool reconcile.Spool
		defer spool.Close()
		file, err := spool.NewFile(statement.Layout{})
		if err != nil {
			return err
		}
		if _, err := io.Copy(file, upload); err != nil {
			return err
		}
		check.File, check.FileName = spool.Parts()[0].Content, v.file.FileName()
		result, err = c.Reports.CheckOrders(ctx, v.Actor, check)
		return err
	})
	return outcome{next: href(result.ID.String())}, err
}
