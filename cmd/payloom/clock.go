package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/payloom/payloom/client"
	"github.com/payloom/payloom/cmd/payloom/remote"
	"github.com/payloom/payloom/internal/base/clock"
)

const (
	advancePoll = 200 * time.Millisecond
	clockLayout = "2006-01-02 15:04:05 UTC"
)

type clockCommand struct {
	URL    string `default:"http://127.0.0.1:8080" help:"The API of a running 'payloom up'."`
	APIKey string `required:"" name:"api-key" placeholder:"KEY" help:"A key with the read scope, and with admin to advance the clock."`

	Show    clockShowCommand    `cmd:"" default:"1" help:"Print the business time, and how far it is ahead. This is the default."`
	Advance clockAdvanceCommand `cmd:"" help:"Move the whole business forward, and print what happens on the way. It never goes back."`
}

type clockShowCommand struct{}

func (clockShowCommand) Run(ctx context.Context, flags *clockCommand) error {
	api, err := remote.Connect(flags.URL, flags.APIKey)
	if err != nil {
		return err
	}
	return printClock(ctx, api)
}

func printClock(ctx context.Context, api *client.Client) error {
	shown, err := api.GetTestClock(ctx)
	if err != nil {
		return err
	}
	distance := "which is the real time"
	if shown.Ahead > 0 {
		distance = clock.Describe(time.Duration(shown.Ahead)*time.Second) + " ahead of the real time"
	}
	fmt.Printf("The clock shows %s, %s.\n", shown.Now.UTC().Format(clockLayout), distance)
	if shown.Advance != nil && shown.Advance.Status == client.ClockAdvanceStatusRunning {
		fmt.Printf("It is being advanced to %s.\n", shown.Advance.To.UTC().Format(clockLayout))
	}
	return nil
}

type clockAdvanceCommand struct {
	By string `arg:"" optional:"" name:"length" help:"How far, in days, hours, minutes or seconds: 3d, 12h, 1d6h. At most 366d."`
	To string `placeholder:"TIME" help:"The time to go to instead: 2027-03-31T09:00:00+02:00, or 2027-03-31 for that day's start in UTC."`
}

func (c *clockAdvanceCommand) request() (client.NewClockAdvance, error) {
	if (c.By == "") == (c.To == "") {
		return client.NewClockAdvance{}, errors.New("give either a length of time, such as 3d, or --to")
	}
	if c.By != "" {
		span, err := clock.ParseSpan(c.By)
		return client.NewClockAdvance{By: new(int64(span / time.Second))}, err
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if to, err := time.Parse(layout, c.To); err == nil {
			return client.NewClockAdvance{To: &to}, nil
		}
	}
	return client.NewClockAdvance{}, fmt.Errorf(
		"--to: %.40q is neither a day such as 2027-03-31 nor a time such as 2027-03-31T09:00:00Z", c.To)
}

func (c *clockAdvanceCommand) Run(ctx context.Context, flags *clockCommand) error {
	request, err := c.request()
	if err != nil {
		return err
	}
	api, err := remote.Connect(flags.URL, flags.APIKey)
	if err != nil {
		return err
	}
	// A repeat under the same key moves nothing, and tells how the advance stands.
	key, printed := client.NewIdempotencyKey(), 0
	advance, err := api.AdvanceTestClock(ctx, key, request, client.Async())
	if refusal, refused := errors.AsType[*client.Problem](err); refused && refusal.Field == "to" {
		return errors.New("--to " + strings.TrimPrefix(refusal.Detail, "to: "))
	} else if refused && refusal.Field == "by" {
		return fmt.Errorf("%s is too far: one advance goes at most 366d", c.By)
	} else if err != nil {
		return err
	}
	for advance.Status == client.ClockAdvanceStatusRunning {
		time.Sleep(advancePoll)
		if advance, err = api.AdvanceTestClock(ctx, key, request, client.Async()); err != nil {
			return fmt.Errorf("the advance goes on, even after a restart, but can no longer be followed: %w; "+
				"`payloom clock` tells when it has ended", err)
		}
		printed += printHappenings(advance.Happened[printed:])
	}
	printed += printHappenings(advance.Happened[printed:])
	if advance.Unlisted > 0 {
		fmt.Printf("%d later events are not listed here. GET /v1/events has them.\n", advance.Unlisted)
	}
	if advance.Status == client.ClockAdvanceStatusFailed {
		return errors.New(advance.FailureDetail)
	}
	if printed == 0 {
		fmt.Println("Nothing fell due.")
	}
	return printClock(ctx, api)
}

func printHappenings(happened []client.Happening) (lines int) {
	for _, each := range happened {
		fmt.Println(strings.TrimSpace(fmt.Sprintf("%s  %-26s %s  %s",
			each.At.UTC().Format(time.DateTime), each.Type, each.Object, each.Detail)))
	}
	return len(happened)
}
