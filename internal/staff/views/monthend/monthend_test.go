package monthend

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

func TestADayIsReconciledOnlyByAWholeStatement(t *testing.T) {
	zone := time.FixedZone("", -8*3600)
	const monday, sunday = "2026-03-09", "2026-03-08"
	end := calendar.Date("2026-03-10").Start(zone)
	early := end.Add(-time.Second)
	card := channel{Terms: reconcile.Terms{Zone: zone}, first: "2026-03-02"}
	bank, unused := card, card
	bank.isBank, unused.first = true, ""
	removed := card
	removed.last = sunday
	for n, c := range []struct {
		of   channel
		day  day
		want wire.ChannelDayStatus
	}{
		{card, day{Date: monday, RunStatus: "completed", AsOf: &end}, "reconciled"},
		{card, day{Date: monday, RunStatus: "completed", AsOf: &early}, "partial"},
		{card, day{Date: monday, RunStatus: "failed", AsOf: &end}, "failed"},
		{card, day{Date: monday, RunStatus: "proposed", AsOf: &end}, "awaiting_approval"},
		{card, day{Date: monday, RunStatus: "running"}, "running"},
		{card, day{Date: sunday}, "missing"},
		{card, day{Date: "2026-03-10", RunStatus: "completed", AsOf: &end}, "not_over"},
		{card, day{Date: "2026-03-01"}, "not_needed"},
		{removed, day{Date: sunday}, "missing"},
		{removed, day{Date: monday}, "not_needed"},
		{removed, day{Date: monday, RunStatus: "completed", AsOf: &early, Scheduled: true}, "reconciled"},
		{unused, day{Date: monday}, "not_needed"},
		{bank, day{Date: monday, Complete: true}, "reconciled"},
		{bank, day{Date: monday, RunStatus: "completed", AsOf: &end, Stated: true}, "partial"},
		{bank, day{Date: monday, RunStatus: "completed", AsOf: &end}, "missing"},
		{bank, day{Date: sunday}, "not_needed"},
	} {
		assert.Equal(t, c.want, c.of.statusOf(c.day, end), "case %d", n)
	}
}

func TestAnythingLeftKeepsAMonthUnfinished(t *testing.T) {
	march := func(change func(*facts)) wire.MonthEnd {
		f := facts{today: "2026-04-01", MonthEnd: wire.MonthEnd{
			From: "2026-03-01", To: "2026-03-31",
			Channels:     []wire.ChannelMonth{{Channel: "card", Days: []wire.ChannelDay{{Status: "reconciled"}}}},
			BankBalances: []wire.BankBalance{{Channel: "bank", Bank: "5.00", Books: "4.00", Confirmed: true}},
		}}
		change(&f)
		return f.judge()
	}
	assert.Equal(t, wire.MonthVerdictReady, march(func(*facts) {}).Verdict)
	assert.Equal(t, wire.MonthVerdictFinished, march(func(f *facts) { f.ClosedThrough = f.To }).Verdict)
	assert.Equal(t, wire.MonthVerdictUpToDate, march(func(f *facts) { f.today = "2026-03-31" }).Verdict)
	assert.Equal(t, wire.MonthVerdictUpToDate,
		march(func(f *facts) { f.Channels[0].Days[0].Status = "not_over" }).Verdict)

	left := map[string]func(*facts){
		"1 break is open, with 1 from before this month.": func(f *facts) { f.breaks = []openBreaks{{Earlier: 1}} },
		"2 uploaded statements wait for someone.":         func(f *facts) { f.uploads = 2 },
		"the bank has 5.00":                               func(f *facts) { f.BankBalances[0].Confirmed = false },
	}
	for _, lack := range lacks {
		left["1 day is not reconciled at card: 1 "+lack.words] = func(f *facts) {
			f.Channels[0].Days[0].Status = lack.status
		}
	}
	for detail, leave := range left {
		for _, closedThrough := range []string{"", "2026-03-31"} {
			report := march(func(f *facts) { f.ClosedThrough = closedThrough; leave(f) })
			if assert.Equal(t, wire.MonthVerdictUnfinished, report.Verdict, detail) {
				assert.Contains(t, report.Tasks[0].Detail, detail)
			}
		}
	}
	failed := march(func(f *facts) { f.Closes = []wire.MonthClose{{Status: "failed"}} })
	assert.Equal(t, "March 2026 is not finished: 1 thing is left to do.", failed.Summary)
}

func TestTheDefaultMonthIsTheOneToFinish(t *testing.T) {
	assert.Equal(t, "2025-12", defaultMonth("2026-01-03", "2025-12-30", "2025-12-31"))
	assert.Equal(t, "2026-01", defaultMonth("2026-01-03", "2025-12-31", "2025-06-01"))
	assert.Equal(t, "2026-01", defaultMonth("2026-01-03", "", "2026-01-01"))
}
