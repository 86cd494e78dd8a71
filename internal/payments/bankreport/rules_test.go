package bankreport

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/files/statement"
)

const usd money.Currency = "USD"

func TestANACHAReturnFindsItsTransfer(t *testing.T) {
	t.Parallel()
	first := transfer{order: id.NewOrder("out"), trace: 1, amount: usd.Of(3000), account: "0044-55"}
	twin := transfer{order: id.NewOrder("out"), trace: 2, amount: usd.Of(3000), account: "0044-55"}
	resent := transfer{order: id.NewOrder("out"), trace: 3, amount: usd.Of(3000), account: "4455", inOtherFile: true}
	known := index([]transfer{resent, twin, first})
	for name, each := range map[string]struct {
		change  func(*statement.Notice)
		bounces id.Order
		kind    wire.BreakKind
	}{
		"by its trace": {func(*statement.Notice) {}, first.order, ""},
		"by its identification, where the bank's trace is another transfer's": {
			func(n *statement.Notice) { n.Identification = payfile.Identification(twin.order) }, twin.order, "",
		},
		"not at all":           {func(n *statement.Notice) { n.Trace = "091000010000009" }, "", "missing_in_platform"},
		"with no trace":        {func(n *statement.Notice) { n.Trace = "" }, "", "missing_in_platform"},
		"with another account": {func(n *statement.Notice) { n.Account = "4456" }, "", "missing_in_platform"},
		"with another amount":  {func(n *statement.Notice) { n.Amount.Minor-- }, "", "amount_mismatch"},
		"of a debit":           {func(n *statement.Notice) { n.Amount = n.Amount.Neg() }, "", "amount_mismatch"},
		"of a second copy":     {func(n *statement.Notice) { n.Kind = statement.Duplicate }, "", "status_mismatch"},
		"as a change":          {func(n *statement.Notice) { n.Kind = statement.Changed }, "", "status_mismatch"},
		"in a voided file":     {func(n *statement.Notice) { n.Trace = "091000010000003" }, "", "status_mismatch"},
	} {
		n := statement.Notice{Kind: statement.Returned, Trace: "091000010000001", Amount: usd.Of(3000), Account: "4455"}
		each.change(&n)
		ruled := judgeTransfer(n, known.meantBy(n, ""))
		assert.Equal(t, each.kind, ruled.finding.kind, name)
		if assert.Equal(t, each.bounces != "", ruled.bounces, name) && ruled.bounces {
			assert.Equal(t, each.bounces, ruled.transfer.order, name)
		}
	}
}

func TestAWholeFileIsFailedOnlyIfItIsTheOneThatTheBankCounted(t *testing.T) {
	t.Parallel()
	of := file{ID: id.New[id.Remittance](), Count: 2, Total: 6050, Currency: usd}
	rejection := func(count int, total string) ruling {
		return judgeWhole(statement.Notice{Kind: statement.Rejected, Whole: true, Count: count, Total: total}, of)
	}
	assert.True(t, rejection(0, "").bounces)
	assert.True(t, rejection(2, "060.5").bounces)
	assert.False(t, rejection(1, "60.50").bounces)
	assert.Equal(t, wire.BreakKindAmountMismatch, rejection(2, "605").finding.kind)
}

func TestACreditIsExplainedByWhatReportsOwe(t *testing.T) {
	t.Parallel()
	const day calendar.Date = "2026-03-10"
	owe := func(order id.Order, cents int64, report id.Statement, days int) Owed {
		return Owed{Order: order, Amount: usd.Of(cents), Report: report, ReportedOn: day.AddDays(days), Date: day}
	}
	owed := []Owed{owe("a", 100, "r1", 0), owe("b", 200, "r1", 0), owe("c", 400, "r2", 0), owe("d", 800, "r3", 1)}
	for name, each := range map[string]struct {
		credits []int64
		days    int
		want    [][]id.Order
	}{
		"a report's sum":         {[]int64{300}, 0, [][]id.Order{{"a", "b"}}},
		"a day's sum":            {[]int64{700}, 1, [][]id.Order{{"a", "b", "c"}}},
		"one by one":             {[]int64{200, 100}, -1, [][]id.Order{{"b"}, {"a"}}},
		"all together":           {[]int64{1500}, 2, [][]id.Order{{"a", "b", "c", "d"}}},
		"nothing twice":          {[]int64{300, 100}, 0, [][]id.Order{{"a", "b"}, {}}},
		"another amount":         {[]int64{299}, 0, [][]id.Order{{}}},
		"two that could be it":   {[]int64{400, 400}, 0, [][]id.Order{{}, {}}},
		"long before the report": {[]int64{400}, -8, [][]id.Order{{}}},
		"long after it":          {[]int64{400}, 15, [][]id.Order{{}}},
	} {
		credits := make([]Credit, len(each.credits))
		for n, cents := range each.credits {
			credits[n] = Credit{Line: int64(n), Amount: usd.Of(cents), Date: day.AddDays(each.days)}
		}
		explained := Explain(credits, owed)
		for n, want := range each.want {
			got := slicex.Map(explained[int64(n)], func(o Owed) id.Order { return o.Order })
			assert.ElementsMatch(t, want, got, name)
		}
	}
}
