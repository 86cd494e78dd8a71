package reports

import (
	"slices"
	"strconv"

	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/tabular"
)

func text[S ~string](value S) tabular.Cell { return tabular.Text(value) }

func numbers(decimals ...string) tabular.Row { return slicex.Map(decimals, tabular.Number) }

func counts(values ...int) tabular.Row { return slicex.Map(values, tabular.Count[int]) }

// TrialBalanceTable lays out a trial balance, with each currency's total after all the rows.
func TrialBalanceTable(balance wire.TrialBalance) tabular.Table {
	rows := slices.Concat(balance.Rows, slicex.Map(balance.Totals, func(t wire.TrialBalanceTotal) wire.TrialBalanceRow {
		return wire.TrialBalanceRow{
			Currency: t.Currency, Type: "total", Opening: t.Opening, Debits: t.Debits, Credits: t.Credits,
			Closing: t.Closing,
		}
	}))
	return tabular.Table{
		Name: "Trial balance", Columns: []string{
			"from", "to", "currency", "gl_code", "account_type", "opening", "debits", "credits", "closing",
		},
		Rows: tabular.Each(rows, func(r wire.TrialBalanceRow) tabular.Row {
			if r.OtherCodes {
				r.GLCode = "(other codes)"
			}
			return append(tabular.Row{
				text(balance.From), text(balance.To), text(r.Currency), text(r.GLCode), text(r.Type),
			},
				numbers(r.Opening, r.Debits, r.Credits, r.Closing)...)
		}),
	}
}

// DayTables lays out a day's report.
func DayTables(report wire.DayReport) []tabular.Table {
	return []tabular.Table{TrialBalanceTable(report.TrialBalance), rollForwardTable(report.RollForward), {
		Name: "Coverage",
		Columns: []string{
			"currency", "covered", "customer_balances", "bank", "in_transit", "at_channels", "own_assets",
			"channel_liabilities",
			"cover", "surplus", "overdrawn", "advances", "debtors", "bank_confirmed_through",
		},
		Rows: tabular.Each(report.Coverage, func(c wire.Coverage) tabular.Row {
			return slices.Concat(tabular.Row{text(c.Currency), text(strconv.FormatBool(c.Covered))},
				numbers(c.CustomerBalances, c.Bank, c.InTransit, c.AtChannels, c.OwnAssets, c.ChannelLiabilities,
					c.Cover, c.Surplus, c.Overdrawn, c.Advances),
				counts(c.Debtors), tabular.Row{text(c.BankConfirmedThrough)})
		}),
	}, {
		Name: "Debtors", Columns: []string{"account", "currency", "overdrawn", "advances"},
		Rows: tabular.Each(report.Debtors, func(d wire.Debtor) tabular.Row {
			return append(tabular.Row{text(d.Account), text(d.Currency)}, numbers(d.Overdrawn, d.Advances)...)
		}),
	}, {
		Name:    "Open breaks",
		Columns: []string{"channel", "kind", "oldest", "up_to_1_day", "up_to_7_days", "up_to_30_days", "older"},
		Rows: tabular.Each(report.OpenBreaks, func(b wire.BreakAges) tabular.Row {
			return append(tabular.Row{text(b.Channel), text(b.Kind), text(b.Oldest)},
				counts(b.UpTo1Day, b.UpTo7Days, b.UpTo30Days, b.Older)...)
		}),
	}}
}

// rollForwardTable gives each account its opening balance, a row for each type of transaction, and its closing balance.
func rollForwardTable(accounts []wire.RollForward) tabular.Table {
	var rows []tabular.Row
	for _, a := range accounts {
		line := func(name, debits, credits, balance string) {
			rows = append(rows, append(tabular.Row{
				text(a.Channel), text(a.Currency), text(a.Role), text(a.Type), text(name),
			}, numbers(debits, credits, balance)...))
		}
		line("opening", "", "", a.Opening)
		for _, m := range a.Movements {
			line(string(m.Type), m.Debits, m.Credits, "")
		}
		line("closing", "", "", a.Closing)
	}
	return tabular.Table{
		Name:    "Roll-forward",
		Columns: []string{"channel", "currency", "role", "account_type", "line", "debits", "credits", "balance"},
		Rows:    tabular.Each(rows, func(row tabular.Row) tabular.Row { return row }),
	}
}

// ActivityTable lays out a report of activity.
func ActivityTable(report wire.Activity) tabular.Table {
	columns := []string{"period", "business_line", "channel", "currency", "fees"}
	for _, kind := range []string{"payments", "refunds", "payouts", "transfers"} {
		for _, figure := range []string{
			"count", "succeeded", "failed", "canceled", "returned", "pending", "volume", "success_rate",
		} {
			columns = append(columns, kind+"_"+figure)
		}
	}
	return tabular.Table{
		Name: "Activity", Columns: columns,
		Rows: tabular.Each(report.Rows, func(r wire.ActivityRow) tabular.Row {
			row := tabular.Row{
				text(r.Period), text(r.BusinessLine), text(r.Channel), text(r.Currency), tabular.Number(r.Fees),
			}
			for _, t := range []wire.OrderTally{r.Payments, r.Refunds, r.Payouts, r.Transfers} {
				row = slices.Concat(row, counts(t.Count, t.Succeeded, t.Failed, t.Canceled, t.Returned, t.Pending),
					numbers(t.Volume, wire.OrZero(t.SuccessRate)))
			}
			return row
		}),
	}
}
