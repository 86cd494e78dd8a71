package up

import (
	"context"
	"fmt"
	"time"

	"github.com/payloom/payloom/cmd/payloom/demo"
	"github.com/payloom/payloom/cmd/payloom/remote"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/ops/testclock"
)

// ownDatabaseURL names this process's sessions, so that the test clock can tell when another process is connected.
func (l *Local) ownDatabaseURL() string {
	if !l.options.TestClock {
		return l.DatabaseURL
	}
	return l.DatabaseURL + "&application_name=" + testclock.ApplicationName
}

func (l *Local) sandboxClock() func() time.Time {
	if !l.options.TestClock {
		return nil
	}
	return clock.Now
}

// addTestClock returns the function that starts the clock, once the worker runs.
func (l *Local) addTestClock() (start func(context.Context), err error) {
	if !l.options.TestClock {
		return func(context.Context) {}, nil
	}
	service, err := l.Platform.AddTestClock(l.provider, Channel, demo.BankChannel)
	if err != nil {
		return nil, err
	}
	api, err := remote.Connect(l.URL, string(l.APIKey))
	service.EndBankDay = (&pretendBank{db: l.Platform.DB, api: api, log: l.Log}).endDay
	return func(ctx context.Context) { l.onStop(service.Start(ctx)) }, err
}

func tellOfClock() {
	if clock.Ahead() > 0 {
		fmt.Printf("The test clock is %s ahead: for this platform it is %s.\n\n", clock.Describe(clock.Ahead()),
			clock.Now().Format("2006-01-02 15:04 UTC"))
	}
}
