package console

import (
	"time"

	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
)

// clockReading is what every page says once the test clock has been advanced.
type clockReading struct {
	Now   time.Time
	Ahead string
}

// MovedClock returns nil while business time is real time.
func (v *visit) MovedClock() *clockReading {
	if clock.Ahead() == 0 {
		return nil
	}
	return &clockReading{clock.Now(), clock.Describe(clock.Ahead())}
}

func (c *Console) testClock(v *visit) (page, error) {
	if c.TestClock == nil {
		return page{template: "no-test-clock", Title: "Test clock"}, nil
	}
	shown, err := c.TestClock.Get(v.ctx, v.Actor)
	v.refreshSoon(shown.Advance != nil && shown.Advance.Status == wire.ClockAdvanceStatusRunning)
	return page{template: "test-clock", Title: "Test clock", Data: shown}, err
}

func (c *Console) advanceClock(v *visit) (outcome, error) {
	if _, err := c.TestClock.Get(v.ctx, v.Actor); err != nil {
		return outcome{}, err
	}
	span, err := clock.ParseSpan(v.text("by"))
	if err != nil {
		return outcome{}, problem.Invalid("by", "%v", err)
	}
	advance, err := c.TestClock.Advance(v.ctx, v.Actor, v.once, wire.NewClockAdvance{By: new(int64(span.Seconds()))})
	if err == nil {
		_, err = c.TestClock.Await(v.ctx, advance)
	}
	return outcome{}, err
}
