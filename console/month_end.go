package console

import (
	"net/url"
	"slices"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/staff/views/monthend"
)

type monthEnd struct {
	wire.MonthEnd
	Name, Earlier, Later string
}

func (c *Console) monthEnd(v *visit) (page, error) {
	found, err := c.MonthEnds.Get(v.ctx, v.Actor, v.Param("month"))
	if err != nil {
		return page{}, err
	}
	first := calendar.Date(found.From).Start(time.UTC)
	return page{template: "month-end", Title: "Month-end", Data: monthEnd{
		MonthEnd: found, Name: first.Format("January 2006"),
		Earlier: first.AddDate(0, -1, 0).Format(monthend.Layout), Later: first.AddDate(0, 1, 0).Format(monthend.Layout),
	}}, nil
}

// Tone is green only when nothing is left, the close included.
func (m monthEnd) Tone() string {
	switch m.Verdict {
	case wire.MonthVerdictFinished:
		return "good"
	case wire.MonthVerdictUnfinished:
		return "wait"
	default:
		return "info"
	}
}

// Where returns the place at which a task is done.
func (m monthEnd) Where(task wire.MonthTask) link {
	openBreaks := url.Values{"status": {"open"}, "channel": {task.Channel}}
	switch task.Kind {
	case wire.MonthTaskKindReconcileDays:
		return link{Text: "See the days", Href: "#channel-" + task.Channel}
	case wire.MonthTaskKindResolveBreaks:
		return link{Text: "Resolve", Href: Root + "/breaks?" + openBreaks.Encode()}
	case wire.MonthTaskKindConfirmBank:
		return link{Text: "See the balance", Href: "#banks"}
	case wire.MonthTaskKindRunUploads:
		return link{Text: "See the uploads", Href: "#uploads"}
	case wire.MonthTaskKindMendClose:
		return link{Text: "See why", Href: href(m.Closes[len(m.Closes)-1].Close.String())}
	}
	return link{}
}

// Days leaves out those of a channel of which there is nothing to tell.
func (monthEnd) Days(channel wire.ChannelMonth) []wire.ChannelDay {
	return slices.DeleteFunc(slices.Clone(channel.Days), func(d wire.ChannelDay) bool {
		idle := d.Status == wire.ChannelDayStatusNotNeeded || d.Status == wire.ChannelDayStatusNotOver
		return idle && d.Run == "" && d.OpenBreaks == 0
	})
}

// DayTone is green only for a day that is reconciled and has no open break.
func (monthEnd) DayTone(day wire.ChannelDay) string {
	switch day.Status {
	case wire.ChannelDayStatusReconciled:
		if day.OpenBreaks > 0 {
			return "plain"
		}
		return "good"
	case wire.ChannelDayStatusMissing, wire.ChannelDayStatusFailed:
		return "bad"
	case wire.ChannelDayStatusPartial, wire.ChannelDayStatusAwaitingApproval:
		return "wait"
	case wire.ChannelDayStatusRunning:
		return "info"
	default:
		return "plain"
	}
}
