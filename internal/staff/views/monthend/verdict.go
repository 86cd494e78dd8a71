package monthend

import (
	"fmt"
	"strings"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/wire"
)

// facts is a report that still lacks its tasks and its verdict.
type facts struct {
	wire.MonthEnd
	today   calendar.Date
	breaks  []openBreaks
	uploads int
}

func (f facts) judge() wire.MonthEnd {
	f.Tasks = f.tasks()
	name := calendar.Date(f.From).Start(time.UTC).Format("January 2006")
	closed, left := f.ClosedThrough >= f.To, counted(len(f.Tasks), "thing is", "things are")+" left to do."
	switch {
	case len(f.Tasks) > 0 && closed:
		f.Verdict, f.Summary = wire.MonthVerdictUnfinished, name+" is closed, but "+left+
			" What is booked now goes to the first open day."
	case len(f.Tasks) > 0:
		f.Verdict, f.Summary = wire.MonthVerdictUnfinished, name+" is not finished: "+left
	case !f.isOver():
		f.Verdict, f.Summary = wire.MonthVerdictUpToDate, name+" has days that are not over. Nothing is missing so far."
	case closed:
		f.Verdict, f.Summary = wire.MonthVerdictFinished, name+" is finished: it is closed, and nothing is left to do."
	default:
		f.Verdict, f.Summary = wire.MonthVerdictReady, name+" is ready to be closed: nothing else is left to do."
	}
	return f.MonthEnd
}

// isOver waits for every channel, whose last day may end after the tenant's.
func (f facts) isOver() bool {
	for _, channel := range f.Channels {
		if channel.Days[len(channel.Days)-1].Status == wire.ChannelDayStatusNotOver {
			return false
		}
	}
	return string(f.today) > f.To
}

func (f facts) tasks() (tasks []wire.MonthTask) {
	add := func(kind wire.MonthTaskKind, channel string, count int, detail string) {
		if count > 0 {
			tasks = append(tasks, wire.MonthTask{Kind: kind, Channel: channel, Count: count, Detail: detail})
		}
	}
	for _, channel := range f.Channels {
		count, detail := unreconciled(channel)
		add(wire.MonthTaskKindReconcileDays, channel.Channel, count, detail)
	}
	add(wire.MonthTaskKindRunUploads, "", f.uploads,
		counted(f.uploads, "uploaded statement waits", "uploaded statements wait")+" for someone.")
	for _, open := range f.breaks {
		add(wire.MonthTaskKindResolveBreaks, open.Channel, open.InMonth+open.Earlier, open.describe())
	}
	for _, b := range f.BankBalances {
		if b.Bank != "" && !b.Confirmed {
			add(wire.MonthTaskKindConfirmBank, b.Channel, 1, fmt.Sprintf(
				"The balance of %s on %s is not confirmed: the bank has %s %s, and the books have %s %[4]s.",
				b.Channel, b.Date, b.Bank, b.Currency, b.Books))
		}
	}
	if n := len(f.Closes); n > 0 && f.ClosedThrough < f.To && f.Closes[n-1].Status == wire.DayCloseStatusFailed {
		add(wire.MonthTaskKindMendClose, "", 1, "The close through "+f.Closes[n-1].Date+" has failed.")
	}
	return tasks
}

// lacks has the statuses that keep a month from being finished, with the words for them.
var lacks = []struct {
	status wire.ChannelDayStatus
	words  string
}{
	{wire.ChannelDayStatusMissing, "with no statement"},
	{wire.ChannelDayStatusPartial, "with a statement that may not be whole"},
	{wire.ChannelDayStatusFailed, "whose run has failed"},
	{wire.ChannelDayStatusAwaitingApproval, "waiting for a second person"},
	{wire.ChannelDayStatusRunning, "being run now"},
}

func unreconciled(channel wire.ChannelMonth) (total int, detail string) {
	days := map[wire.ChannelDayStatus]int{}
	for _, day := range channel.Days {
		days[day.Status]++
	}
	var parts []string
	for _, lack := range lacks {
		if count := days[lack.status]; count > 0 {
			total, parts = total+count, append(parts, fmt.Sprintf("%d %s", count, lack.words))
		}
	}
	detail = fmt.Sprintf("%s not reconciled at %s: %s.", counted(total, "day is", "days are"), channel.Channel,
		strings.Join(parts, ", "))
	if channel.Removed {
		detail += " Put the channel back into the configuration first."
	}
	return total, detail
}

func (b openBreaks) describe() string {
	detail := counted(b.InMonth+b.Earlier, "break is", "breaks are") + " open"
	if b.Channel != "" {
		detail += " at " + b.Channel
	}
	if b.Earlier > 0 {
		detail += fmt.Sprintf(", with %d from before this month", b.Earlier)
	}
	return detail + "."
}

func counted(count int, one, many string) string {
	if count == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", count, many)
}
