package api_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/api/apitest"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
)

func stamp(moment time.Time) string { return moment.UTC().Format(time.RFC3339Nano) }

func between(since, before time.Time) string {
	return "since=" + stamp(since) + "&before=" + stamp(before)
}

func (s *system) statement(account id.Account, query string) wire.Statement {
	s.T.Helper()
	return apitest.OK[wire.Statement](s.Get("/v1/accounts/" + account.String() + "/statement?" + query))
}

// export returns the rows of a statement's CSV, each by the names of its columns.
func (s *system) export(account id.Account, query string) []map[string]string {
	s.T.Helper()
	r := s.Get("/v1/accounts/" + account.String() + "/statement.csv?" + query)
	require.Equal(s.T, http.StatusOK, r.Status, "%s", r.Body)
	rows, err := csv.NewReader(bytes.NewReader(r.Body)).ReadAll()
	require.NoError(s.T, err)
	return slicex.Map(rows[1:], func(cells []string) map[string]string {
		row := map[string]string{}
		for n, name := range rows[0] {
			row[name] = cells[n]
		}
		return row
	})
}

func column(rows []map[string]string, name string) []string {
	return slicex.Map(rows, func(row map[string]string) string { return row[name] })
}

// runningBalances is the opening balance, the one after each entry, and the closing one.
func runningBalances(statement wire.Statement) []string {
	after := slicex.Map(statement.Entries, func(e wire.Entry) string { return e.BalanceAfter })
	return slices.Concat([]string{statement.Opening}, after, []string{statement.Closing})
}

func TestPastBalancesAndStatements(t *testing.T) {
	t.Parallel()
	s := start(t)
	other, wallet := s.WalletWith("100.00"), s.Wallet()
	at := func(r apitest.Reply) time.Time { return apitest.Created[wire.Transaction](r).CreatedAt }
	first, second, third := at(s.Move(other, wallet, "10")), at(s.Move(wallet, other, "3")),
		at(s.Move(other, wallet, "0.50"))
	// This is in the year 10000 in UTC, which JSON cannot hold.
	const endOfTime = "9999-12-31T23:59:59-01:00"

	t.Run("a balance counts the entries up to and including its moment", func(t *testing.T) {
		for query, want := range map[string]string{
			"at=1970-01-01T00:00:00Z": "0.00 after 0", "at=" + stamp(first.Add(-time.Nanosecond)): "0.00 after 0",
			"at=" + stamp(first): "10.00 after 1", "at=" + stamp(second.Add(-time.Nanosecond)): "10.00 after 1",
			"at=" + second.In(time.FixedZone("", -5*3600)).Format(time.RFC3339Nano): "7.00 after 2",
			"at=" + endOfTime: "7.50 after 3", "": "7.50 after 3",
		} {
			balance := apitest.OK[wire.Balance](s.in(t).Get("/v1/accounts/" + wallet.String() + "/balance?" + query))
			assert.Equal(t, want, fmt.Sprintf("%s after %d", balance.Balance, balance.Sequence), query)
		}
	})

	t.Run("a period has its start and not its end", func(t *testing.T) {
		s := s.in(t)
		for query, want := range map[string][]string{
			"":                      {"0.00", "10.00", "7.00", "7.50", "7.50"},
			between(first, third):   {"0.00", "10.00", "7.00", "7.00"},
			between(second, second): {"10.00", "10.00"},
			between(first.Add(time.Nanosecond), third.Add(time.Nanosecond)): {"10.00", "7.00", "7.50", "7.50"},
			"since=" + stamp(third) + "&before=" + endOfTime:                {"7.00", "7.50", "7.50"},
			"before=2001-01-01T00:00:00Z":                                   {"0.00", "0.00"},
		} {
			assert.Equal(t, want, column(s.export(wallet, query), "balance"), query)
			assert.Equal(t, want, runningBalances(s.statement(wallet, query)), query)
			assert.Len(t, s.IDs("/v1/accounts/"+wallet.String()+"/entries?"+query), len(want)-2, query)
		}
		for _, form := range []string{"statement", "statement.csv"} {
			s.Get("/v1/accounts/"+wallet.String()+"/"+form+"?"+between(third, first)).ExpectInvalid("since",
				"after before")
		}
	})

	t.Run("the file has debits and credits apart", func(t *testing.T) {
		rows := s.in(t).export(wallet, "")
		assert.Equal(t, []string{"opening", "direct", "direct", "direct", "closing"}, column(rows, "type"))
		assert.Equal(t, []string{"", "10.00", "", "0.50", ""}, column(rows, "credit"))
		assert.Equal(t, []string{"", "", "3.00", "", ""}, column(rows, "debit"))
	})

	t.Run("a cursor must be of the account and the period", func(t *testing.T) {
		s := s.in(t)
		path := "/v1/accounts/" + wallet.String() + "/statement?since=" + stamp(third) + "&cursor="
		s.Get(path+s.Entries(other)[0].ID.String()).ExpectInvalid("cursor", "another account's")
		s.Get(path+s.Entries(wallet)[2].ID.String()).ExpectInvalid("cursor", "an earlier period's")
	})
}

func TestALongStatement(t *testing.T) {
	t.Parallel()
	// The entries of one transaction share their time, and pages end in the middle of one.
	const transactions, postingsEach, entries = 30, 70, 30 * 70
	s := start(t)
	wallet, shop := s.WalletWith("50.00"), s.Wallet()
	since := s.Entries(wallet)[0].CreatedAt.Add(time.Microsecond)
	cents := wire.NewTransaction{Postings: slices.Repeat(apitest.Posting(wallet, shop, "0.01").Postings, postingsEach)}
	s.postInBulk(s.items(slices.Repeat([]wire.NewTransaction{cents}, transactions)...))

	var want, sequences []string
	for n := range entries + 1 {
		want, sequences = append(want, fmt.Sprintf("%d.%02d", (5000-n)/100, (5000-n)%100)), append(sequences,
			strconv.Itoa(n+1))
	}
	want = append(want, "29.00")
	rows := s.export(wallet, "since="+stamp(since))
	require.Equal(t, want, column(rows, "balance"))
	assert.Equal(t, sequences[1:], column(rows[1:entries+1], "sequence"))

	whole := s.statement(wallet, "limit=700&since="+stamp(since))
	apitest.Created[wire.Transaction](s.Move(wallet, shop, "1.00")) // It comes too late for the period.
	for range 2 {
		require.True(t, whole.HasMore)
		page := s.statement(wallet, "limit=700&"+between(whole.Since, whole.Before)+"&cursor="+*whole.NextCursor)
		page.Entries = slices.Concat(whole.Entries, page.Entries)
		whole = page
	}
	assert.False(t, whole.HasMore)
	assert.Nil(t, whole.NextCursor)
	assert.Equal(t, want, runningBalances(whole))
}

func TestAStatementsTextIsSafeInASpreadsheet(t *testing.T) {
	t.Parallel()
	s := start(t)
	wallet, shop := s.WalletWith("1.00"), s.Wallet()
	formulas := []string{"=1+1", "+1", "-1", "@SUM(A1)", "  =1", "\n=1", "\tx", "\rx", `="a,b"`}
	plain := []string{"a=b", `she said "no", twice`, "two\nlines", "x\",=1", "żółć"}
	for _, text := range slices.Concat(formulas, plain) {
		apitest.Created[wire.Transaction](s.Post("/v1/transactions", wire.NewTransaction{
			Postings: apitest.Posting(wallet, shop, "0.01").Postings, Reference: text, Description: text,
		}))
	}

	want := slices.Concat([]string{""}, slicex.Map(formulas, func(text string) string { return "'" + text }),
		plain, []string{""})
	rows := s.export(shop, "")
	assert.Equal(t, want, column(rows, "description"))
	assert.Equal(t, want, column(rows, "reference"))
}
