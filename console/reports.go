package console

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"strings"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/stream"
)

const activityRowsShown = 400

// report is a list that covers a period, with both its ends.
type report[T any] struct {
	reports.Period
	List     list[T]
	Unsummed bool // its figures would take long, and are made on request
}

// browseReport is [browse] for a report. If a file is asked for, it has that sent, and reads no page.
// Read may return [errUnsummed].
func browseReport[T any](
	v *visit, read func(reports.Period, listing.Filter) (wire.Page[T], error),
	send func(reports.Period, listing.Filter) error, filters ...field,
) (shown report[T], err error) {
	shown.List, err = browse(v, func(
		ctx context.Context, actor access.Actor, filter listing.Filter,
	) (none wire.Page[T], err error) {
		if shown.Period, err = v.console.Reports.Resolve(ctx, actor, v.period(filter)); err != nil {
			return none, err
		}
		if v.wantsFile() {
			return none, send(shown.Period, filter)
		}
		found, err := read(shown.Period, filter)
		if shown.Unsummed = errors.Is(err, errUnsummed); shown.Unsummed {
			return none, nil
		}
		return found, err
	}, append([]field{fromFilter, toFilter}, filters...)...)
	return shown, err
}

func (v *visit) period(filter listing.Filter) (period reports.Period) {
	if !filter.Since.IsZero() {
		period.From = calendar.DateOf(filter.Since, v.Zone)
	}
	if !filter.Before.IsZero() {
		period.To = calendar.DateOf(filter.Before, v.Zone).AddDays(-1)
	}
	return period
}

// sendReport makes the whole file before any of it is sent, since a report keeps a connection while it is written.
func (v *visit) sendReport(name string, write func(context.Context, tabular.Format, io.Writer) error) error {
	format, err := v.tableFormat()
	if err != nil {
		return err
	}
	return v.transfer(func(ctx context.Context) error {
		fill := func(w io.Writer) error { return write(ctx, format, w) }
		return stream.Whole(fill, func(file *io.SectionReader) error {
			_, err := io.Copy(v.attachment(name+"."+string(format), format.ContentType()), file)
			return err
		})
	})
}

func (c *Console) trialBalance(v *visit) (page, error) {
	shown, err := browseReport(v, func(period reports.Period, _ listing.Filter) (wire.Page[wire.TrialBalance], error) {
		if err := v.affordBalances(period); err != nil {
			return wire.Page[wire.TrialBalance]{}, err
		}
		balance, err := c.Reports.TrialBalance(v.ctx, v.Actor, period)
		if err != nil {
			return wire.Page[wire.TrialBalance]{}, err
		}
		return wire.Page[wire.TrialBalance]{Data: []wire.TrialBalance{balance}}, nil
	}, func(period reports.Period, _ listing.Filter) error {
		return v.sendReport(period.FileName("trial-balance", v.Actor.Tenant),
			func(ctx context.Context, format tabular.Format, w io.Writer) error {
				return c.Reports.WriteTrialBalance(ctx, v.Actor, period, format, w)
			})
	})
	return page{template: "trial-balance", Title: "Trial balance", Data: shown}, err
}

// behind returns the address of the accounts that a row of a trial balance sums.
func behind(balance wire.TrialBalance, row wire.TrialBalanceRow) string {
	query := url.Values{
		"from": {balance.From}, "to": {balance.To}, "currency": {string(row.Currency)}, "type": {string(row.Type)},
	}
	if row.GLCode != "" {
		query.Set("gl_code", row.GLCode)
	} else if !row.OtherCodes {
		query.Set("has_gl_code", "no")
	}
	return Root + "/balances?" + query.Encode()
}

func (c *Console) balances(v *visit) (page, error) {
	shown, err := browseReport(v, func(period reports.Period, f listing.Filter) (wire.Page[wire.PeriodBalance], error) {
		query := reports.BalancesQuery{
			Period: period, Currency: f.Currency, Type: wire.AccountType(f.Type), Limit: f.Limit, Cursor: f.Cursor,
		}
		// A code may have spaces around it, so the filter keeps them.
		var in validate.Checker
		if query.GLCode = in.Text("gl_code", v.Param("gl_code"), validate.MaxName); in.Err() != nil {
			return wire.Page[wire.PeriodBalance]{}, in.Err()
		}
		if has := strings.TrimSpace(v.Param("has_gl_code")); has != "" {
			query.HasGLCode = new(has == "yes")
		}
		if err := v.affordBalances(period); err != nil {
			return wire.Page[wire.PeriodBalance]{}, err
		}
		found, err := c.Reports.Balances(v.ctx, v.Actor, query)
		return wire.Page[wire.PeriodBalance]{Data: found.Rows, NextCursor: found.NextCursor}, err
	}, func(period reports.Period, _ listing.Filter) error {
		return v.sendReport(period.FileName("balances", v.Actor.Tenant),
			func(ctx context.Context, format tabular.Format, w io.Writer) error {
				return c.Reports.WriteBalances(ctx, v.Actor, period, format, w)
			})
	}, textFilter("currency", "Currency"), choiceFilter("type", "Type", accountTypes...),
		textFilter("gl_code", "GL code"), choiceFilter("has_gl_code", "Has a code", "yes", "no"))
	return page{template: "account-balances", Title: "Account balances", Data: shown}, err
}

func (c *Console) setGLCode(v *visit) (outcome, error) {
	_, err := act(v, c.Ledger.UpdateAccount, wire.AccountPatch{GLCode: new(v.text("gl_code")), Version: v.seen})
	return outcome{notice: "The GL code is saved. Reports of days that are sealed keep the codes that they had."}, err
}

// journal offers a period's files. No page could hold its entries, which each account's statement shows.
func (c *Console) journal(v *visit) (page, error) {
	shown, err := browseReport(v, func(reports.Period, listing.Filter) (none wire.Page[struct{}], _ error) {
		return none, nil
	}, func(period reports.Period, _ listing.Filter) error {
		detail := cmp.Or(reports.Detail(v.Param("detail")), reports.Totals)
		if detail != reports.Totals && detail != reports.Entries {
			return problem.Invalid("detail", "must be totals or entries")
		}
		return v.sendReport(period.FileName(detail.Report(), v.Actor.Tenant),
			func(ctx context.Context, format tabular.Format, w io.Writer) error {
				return c.Reports.WriteJournal(ctx, v.Actor, period, detail, format, w)
			})
	})
	return page{template: "journal", Title: "Journal", Data: shown}, err
}

// periodFile is a download of the books of some days.
type periodFile struct{ Name, Holds, CSV, XLSX string }

func periodFiles(from, to string) []periodFile {
	file := func(name, holds, address string) periodFile {
		address = Root + address + url.Values{"from": {from}, "to": {to}}.Encode()
		return periodFile{name, holds, address + "&format=csv", address + "&format=xlsx"}
	}
	return []periodFile{
		file("Journal", "A row for each day, type of transaction and GL code, for your general ledger", "/journal?"),
		file("Journal entries", "Every entry, with its account, order and reference", "/journal?detail=entries&"),
		file("Trial balance", "Opening, debits, credits and closing for each GL code", "/trial-balance?"),
		file("Account balances", "The same for each account, with its owner", "/balances?"),
	}
}

var groupings = []string{
	"day", "hour", "currency", "channel", "business_line", "day,channel", "day,business_line", "hour,channel",
	"channel,business_line", "day,channel,business_line",
}

func (v *visit) activityQuery(period reports.Period, filter listing.Filter) reports.ActivityQuery {
	return reports.ActivityQuery{
		Period: period, GroupBy: reports.Dimensions(v.Param("group_by")), Channel: filter.Channel,
		Currency: filter.Currency, BusinessLine: strings.TrimSpace(v.Param("business_line")),
	}
}

func (c *Console) activity(v *visit) (page, error) {
	var omitted int
	grouping := choiceFilter("group_by", "A row for each", groupings...)
	grouping.Required = true
	shown, err := browseReport(v, func(period reports.Period, f listing.Filter) (wire.Page[wire.ActivityRow], error) {
		query := v.activityQuery(period, f)
		if err := v.affordActivity(query); err != nil {
			return wire.Page[wire.ActivityRow]{}, err
		}
		found, err := c.Reports.Activity(v.ctx, v.Actor, query)
		omitted = max(0, len(found.Rows)-activityRowsShown)
		return wire.Page[wire.ActivityRow]{Data: found.Rows[:len(found.Rows)-omitted]}, err
	}, func(period reports.Period, f listing.Filter) error {
		query := v.activityQuery(period, f)
		return v.sendReport(period.FileName(query.Report(), v.Actor.Tenant),
			func(ctx context.Context, format tabular.Format, w io.Writer) error {
				return c.Reports.WriteActivity(ctx, v.Actor, query, format, w)
			})
	}, grouping, textFilter("channel", "Channel"), textFilter("currency", "Currency"),
		textFilter("business_line", "Business line"))
	return page{template: "activity", Title: "Activity", Data: struct {
		report[wire.ActivityRow]
		Omitted int
	}{shown, omitted}}, err
}
