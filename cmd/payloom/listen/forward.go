package listen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/payloom/payloom/client"
	"github.com/payloom/payloom/internal/notify/send"
)

const (
	attempts     = 6
	longestPause = 30 * time.Second
)

// pace holds the waits, which tests shorten.
type pace struct {
	poll       time.Duration // between two reads of a feed that has nothing new
	firstPause time.Duration // before an event's second attempt; it then doubles
	timeout    time.Duration // for the handler's answer
	outage     time.Duration // for an API that is away
}

var usualPace = pace{
	poll: 500 * time.Millisecond, firstPause: 500 * time.Millisecond, timeout: 15 * time.Second, outage: 10 * time.Minute,
}

// forwarder sends events one at a time, in the feed's order.
type forwarder struct {
	api      *client.Client
	webhooks *send.Webhooks
	to       string
	secret   []byte
	patterns []string
	pace     pace
	out      io.Writer

	// cursor is the last event that has been dealt with. It is empty before the first.
	cursor string
}

func (f *forwarder) resumeFlag() string { return "--after " + cmp.Or(f.cursor, beginning) }

// startAfter also finds a wrong URL or key, before the command says that it is forwarding.
func (f *forwarder) startAfter(ctx context.Context, after string) error {
	newest, err := f.api.ListEventsPage(ctx, client.ListEventsParams{Limit: 1})
	if err != nil {
		return err
	}
	switch {
	case after == "" && len(newest.Data) > 0:
		f.cursor = newest.Data[0].ID
	case after != "" && after != beginning:
		// The feed takes any ID as a cursor, so a mistyped one would start it somewhere else.
		if _, err := f.api.GetEvent(ctx, after); err != nil {
			return fmt.Errorf("--after must be an event's ID or '%s': %w", beginning, err)
		}
		f.cursor = after
	}
	return nil
}

// follow returns only with an error, which is the context's when that ends.
func (f *forwarder) follow(ctx context.Context) error {
	for {
		page, err := f.nextPage(ctx)
		if err != nil {
			return err
		}
		for _, event := range page.Data {
			if f.wants(event) {
				if err := f.forward(ctx, event); err != nil {
					return err
				}
			}
			f.cursor = event.ID
		}
		if !page.HasMore {
			if err := sleep(ctx, f.pace.poll); err != nil {
				return err
			}
		}
	}
}

// nextPage waits out an API that is away. The cursor stays where it is meanwhile, so nothing is skipped.
func (f *forwarder) nextPage(ctx context.Context) (client.Page[client.Event], error) {
	var awaySince time.Time
	for {
		page, err := f.api.ListEventsPage(ctx, client.ListEventsParams{Sort: "oldest", Cursor: f.cursor})
		switch {
		case err == nil && !awaySince.IsZero():
			fmt.Fprintln(f.out, "The API is back.")
			return page, nil
		case err == nil || ctx.Err() != nil || isRefusal(err):
			return page, err
		case awaySince.IsZero():
			awaySince = time.Now()
			fmt.Fprintf(f.out, "Waiting for the API, which does not answer (%v).\n", err)
		case time.Since(awaySince) > f.pace.outage:
			return page, err
		}
		if err := sleep(ctx, f.pace.poll); err != nil {
			return page, err
		}
	}
}

// isRefusal tells Payloom's own refusal from a rate limit, and from the page of a proxy whose server is away.
func isRefusal(err error) bool {
	problem, ok := errors.AsType[*client.Problem](err)
	return ok && problem.Code != "" && problem.Status != http.StatusTooManyRequests
}

func (f *forwarder) wants(event client.Event) bool {
	return len(f.patterns) == 0 || slices.ContainsFunc(f.patterns, func(pattern string) bool {
		fits, _ := path.Match(pattern, event.Type) // The patterns have been checked.
		return fits
	})
}

// forward passes over an event that the handler keeps refusing. If the handler does not answer at all, it fails
// instead, because every later event would be lost as well.
func (f *forwarder) forward(ctx context.Context, event client.Event) error {
	body, err := json.Marshal(&event, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	hook := send.Webhook{ID: event.ID, URL: f.to, Body: body, Secrets: [][]byte{f.secret}}
	for attempt, pause := 1, f.pace.firstPause; ; attempt, pause = attempt+1, 2*pause {
		result := f.attempt(ctx, hook)
		switch {
		case result.Err == nil:
			f.report(event, fmt.Sprint(result.Code))
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case attempt == attempts && result.Code == 0:
			return fmt.Errorf("%s did not answer %d attempts (%w): start your program, or correct --forward-to",
				f.to, attempts, result.Err)
		case attempt == attempts:
			f.report(event, fmt.Sprintf("given up: %q; to send it again, use %s", result.Err, f.resumeFlag()))
			return nil
		}
		wait := min(max(pause, result.RetryAfter), longestPause)
		f.report(event, fmt.Sprintf("failed: %q; trying again in %s", result.Err, wait))
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
}

func (f *forwarder) attempt(ctx context.Context, hook send.Webhook) send.Result {
	ctx, cancel := context.WithTimeout(ctx, f.pace.timeout)
	defer cancel()
	return f.webhooks.Send(ctx, hook)
}

func (f *forwarder) report(event client.Event, outcome string) {
	fmt.Fprintf(f.out, "%s  %s  %s  %s\n", time.Now().Format(time.TimeOnly), event.ID, event.Type, outcome)
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}
