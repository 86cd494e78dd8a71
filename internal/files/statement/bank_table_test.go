package statement_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/files/statement"
)

func bankMapped(t *testing.T, settings string) statement.Layout {
	layout := mapped(t, settings)
	layout.OfBank = true
	return layout
}

func detected(t *testing.T, text string) statement.Format {
	t.Helper()
	format, err := statement.Detect(strings.NewReader(text))
	require.NoError(t, err)
	return format
}

func rowsOf(rows ...string) string { return strings.Join(rows, "\n") + "\n" }

func TestABanksTableNeedsNoTypeAndNoReference(t *testing.T) {
	t.Parallel()
	const (
		settings = `{columns: {time: Day, amount: Sum, text: A, party_name: Who, party_account: IBAN, party_bank: BIC},
			more_text: [B], currency: EUR}`
		head = "Day,Type,Sum,A,B,Who,IBAN,BIC"
		rent = "2026-03-31,Payment,-5.00,Rent,,,,"
		paid = "2026-03-31,ATM,7.00,Thanks,,Erika Beispiel,gb82 WEST 1234 5698 7654 32,WESTGB2L"
	)
	split := "2026-04-01,,1.00," + string(ourOrder[:9]) + "," + string(ourOrder[9:]) + ",,,"
	linesOf := func(rows ...string) []statement.Line {
		return statementsOf(t, rowsOf(rows...), bankMapped(t, settings))[0].Lines
	}
	lines := linesOf(head, rent, rent, paid, split, "Closing balance,,-2.00")
	assert.Equal(t, []string{
		"debit||-5.00|2026-03-31 00:00|Rent", "debit||-5.00|2026-03-31 00:00|Rent",
		"credit||7.00|2026-03-31 00:00|Thanks",
		"credit|" + string(ourOrder) + "|1.00|2026-04-01 00:00|" + string(ourOrder[:9]+" "+ourOrder[9:]),
	}, movements(lines))
	assert.Equal(t, lines[0].ChannelRef+"/2", lines[1].ChannelRef)
	assert.Equal(t, erika, lines[2].Bank.Party)
	assert.Subset(t, linesOf(head, changed(paid, "Erika", "Max"), paid, rent, rent), lines[:3], "in another export")

	_, err := readWith(rowsOf(head, rent), mapped(t, settings))
	assert.ErrorContains(t, err, "column channel_ref: the header has no such column", "a provider's table needs one")
}

func TestColumnsAreGivenByNumber(t *testing.T) {
	t.Parallel()
	layout := bankMapped(t, `{columns: {time: 1, text: 2, amount: 3}, currency: EUR}`)
	const rows = "30.03.2026;Rent, May;-5,50\n31.03.2026;Thanks;7\n"
	book := excelize.NewFile()
	require.NoError(t, book.SetSheetRow("Sheet1", "A1", &[]any{46111, "Rent, May", -5.5}))
	require.NoError(t, book.SetSheetRow("Sheet1", "A2", &[]any{46112, "Thanks", 7}))
	saved, err := book.WriteToBuffer()
	require.NoError(t, err)
	for _, text := range []string{rows, "Account;12345\n\nDay;Text;Amount\n" + rows, saved.String()} {
		lines, err := readWith(text, layout)
		require.NoError(t, err)
		assert.Equal(t, []string{"debit||-5.50|2026-03-30 00:00|Rent, May", "credit||7.00|2026-03-31 00:00|Thanks"},
			movements(lines))
	}
	for want, text := range map[string]string{
		"row 1, column 1: ":                  changed(rows, "30.03.2026", "soon"),
		"row 1, column 3: \"x\"":             changed(rows, "-5,50", "x"),
		"row 2, column 3: the row has 2":     changed(rows, ";7", ""),
		"column 3: the row has only 1 cells": "Nothing to see\n",
	} {
		_, err := readWith(text, layout)
		assert.ErrorContains(t, err, want)
	}
	assert.Empty(t, statementsOf(t, "Day;Text;Amount\n", layout)[0].Lines)
	_, err = readWith(rows, bankMapped(t, `columns: {time: 0}`))
	assert.ErrorContains(t, err, "columns are numbered from 1")
}

func TestARunningBalanceGivesBothBalancesInEitherOrder(t *testing.T) {
	t.Parallel()
	layout := bankMapped(t, `{columns: {time: 1, amount: 2, balance: 3}, currency: EUR}`)
	rows := []string{"2026-03-29,5,15", "2026-03-30,-1,", "2026-03-30,-2,12", "2026-03-31,8,20"}
	for range 2 {
		all := statementsOf(t, rowsOf(rows...), layout)
		assert.Equal(t, []string{" 2026-03-29..2026-03-31 10.00 EUR..20.00 EUR, 4 lines"}, outlines(all))
		assert.True(t, all[0].Checked && all[0].Export && all[0].Imbalance == nil)
		_, err := readWith(changed(rowsOf(rows...), "2026-03-30,-1,\n", ""), layout)
		assert.ErrorContains(t, err, "so one is missing or out of order")
		slices.Reverse(rows)
	}
	eitherOrder := rowsOf("2026-03-31,5,15", "2026-03-31,-5,10")
	assert.Nil(t, statementsOf(t, eitherOrder, layout)[0].Opening)
}

func TestABanksTableHasAStatementForEachAccountAndCurrency(t *testing.T) {
	t.Parallel()
	layout := bankMapped(t, `columns: {account: 1, time: 2, amount: 3, currency: 4, balance: 5}`)
	text := rowsOf("11,2026-03-30,5,EUR,15", "11,2026-03-30,1,USD,1", "11,2026-03-31,1,EUR,16", "12,2026-03-31,2,EUR,2")
	want := []string{
		"11 2026-03-30..2026-03-31 10.00 EUR..16.00 EUR, 2 lines",
		"11 2026-03-30..2026-03-30 0.00 USD..1.00 USD, 1 lines",
		"12 2026-03-31..2026-03-31 0.00 EUR..2.00 EUR, 1 lines",
	}
	assert.Equal(t, want, outlines(statementsOf(t, text, layout)))
	layout.Bank = &statement.Bank{Account: "11"}
	assert.Equal(t, want[:2], outlines(statementsOf(t, text, layout)))
	layout.Bank.Account = "13"
	_, err := readWith(text, layout)
	assert.ErrorContains(t, err, `the statement is of the account "11"`)
}

func TestTheOtherRowsOrTheStatementsDaySettleADate(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		dates string
		day   calendar.Date
		want  string // the first date, or nothing if it is refused
	}{
		{"12/29/26", "", "2026-12-29"},
		{"05.12.26", "", "2026-12-05"},
		{"12/5/2026 12/29/2026", "", "2026-12-05"},
		{"12/5/2026 13/5/2026", "2026-12-05", "2026-05-12"},
		{"12/5/26 12/13/26", "", "2026-12-05"},
		{"14/03/24 15/03/24", "", "2024-03-14"},
		{"24/03/14 24/03/15", "2024-03-15", "2024-03-14"},
		{"14/03/24", "2024-05-01", "2024-03-14"},
		{"12/5/2026", "2026-12-05", "2026-12-05"},
		{"12/5/26", "2026-05-13", "2026-05-12"},
		{"3/1/2026 3/12/2026", "2026-03-05", "2026-03-01"},
		{"3/4/2026 3/12/2026", "2026-04-03", ""},
		{"12/5/2026", "2026-08-01", ""},
		{"12/5/2026 12/6/2026", "", ""},
	} {
		var rows [][3]string
		for date := range strings.FieldsSeq(c.dates) {
			rows = append(rows, [3]string{"1", "EUR", date})
		}
		lines, err := readWith(tabbed(rows...), statement.Layout{Day: c.day})
		if c.want == "" {
			assert.ErrorContains(t, err, "set date_layout", c)
		} else if assert.NoError(t, err, c) {
			assert.Equal(t, c.want, lines[0].Time.Format(time.DateOnly), c)
		}
	}
}

func TestAnExponentIsReadWhereNoDigitWasLost(t *testing.T) {
	t.Parallel()
	for text, cents := range map[string]int64{
		"1.23456E+03": 1234_56, "-1,990E+01": -19_90, "1.5e3": 1500_00, "1E+06": 1_000_000_00, "6.0E-01": 60,
		"1.00E+02": 100_00, "1.2345678901234E+11": 123_456_789_012_34,
	} {
		lines, err := readText(tabbed([3]string{text, "EUR", "2024-03-14"}))
		require.NoError(t, err, text)
		assert.Equal(t, cents, lines[0].Amount.Minor, text)
	}
	for text, want := range map[string]string{
		"1.23E+04": "may have lost digits", "1.23457E+07": "may have lost digits", "1.2E+11": "may have lost digits",
		"1E-03": "is finer than EUR allows",
	} {
		_, err := readText(tabbed([3]string{text, "EUR", "2024-03-14"}))
		assert.ErrorContains(t, err, want, text)
	}
}
