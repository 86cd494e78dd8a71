package listen

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/client"
)

const secret = "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIz"

var quickPace = pace{poll: time.Millisecond, firstPause: time.Microsecond, timeout: time.Minute, outage: time.Minute}

// scene is an API with a feed of events called evt_1, evt_2 and so on, and a handler that checks their signatures.
type scene struct {
	Command
	pace pace

	mutex    sync.Mutex
	feed     []string // the events' types
	failures []int    // how the API answers its next requests
	answers  map[string]int
	received []string
	printed  strings.Builder
}

func newScene(t *testing.T, feed ...string) *scene {
	s := &scene{feed: feed, pace: quickPace}
	api := httptest.NewServer(http.HandlerFunc(s.serveAPI))
	t.Cleanup(api.Close)
	handler := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		event, err := client.ReadWebhook(r, secret)
		assert.NoError(t, err)
		assert.Equal(t, `{"amount":"1.10","note":"<é>"}`, string(event.Data)) //nolint:testifylint // The bytes matter.
		assert.Equal(t, event.ID, r.Header.Get("Webhook-Id"))
		s.with(func() {
			s.received = append(s.received, event.ID)
			if status := s.answers[event.ID]; status != 0 {
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(status)
			}
		})
	}))
	t.Cleanup(handler.Close)
	s.Command = Command{URL: api.URL, APIKey: "key", ForwardTo: handler.URL, Secret: secret}
	return s
}

func (s *scene) with(work func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	work()
}

func (s *scene) Write(text []byte) (n int, err error) {
	s.with(func() { n, err = s.printed.Write(text) })
	return n, err
}

// serveAPI gives one event a page.
func (s *scene) serveAPI(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.failures) > 0 {
		w.WriteHeader(s.failures[0])
		if s.failures[0] == http.StatusUnauthorized {
			fmt.Fprint(w, `{"code": "unauthorized", "detail": "the key was revoked"}`)
		}
		s.failures = s.failures[1:]
		return
	}
	number := len(s.feed)
	if id, one := strings.CutPrefix(r.URL.Path, "/v1/events/evt_"); one {
		if wanted, _ := strconv.Atoi(id); wanted > number {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, `{}`)
		return
	}
	if r.FormValue("sort") == "oldest" {
		cursor, _ := strconv.Atoi(strings.TrimPrefix(r.FormValue("cursor"), "evt_"))
		number = cursor + 1
	}
	event := ""
	if number >= 1 && number <= len(s.feed) {
		event = fmt.Sprintf(`{"id":"evt_%d","type":%q,"data":{"amount":"1.10","note":"<é>"}}`, number, s.feed[number-1])
	}
	fmt.Fprintf(w, `{"data": [%s], "has_more": %t}`, event, number < len(s.feed))
}

// start runs the command. What it returns interrupts the command, if asked to, and waits for its error.
func (s *scene) start(t *testing.T) (end func(interrupt bool) error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	done := make(chan error, 1)
	go func() { done <- s.run(ctx, s, s.pace) }()
	s.await(t, "Forwarding")
	return func(interrupt bool) error {
		if interrupt {
			cancel()
		}
		return <-done
	}
}

func (s *scene) await(t *testing.T, text string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		s.with(func() { assert.Contains(t, s.printed.String(), text) })
	}, time.Minute, time.Millisecond)
}

func TestItForwardsTheChosenEventsInOrderFromWhereItIsTold(t *testing.T) {
	t.Parallel()
	for after, want := range map[string][]string{
		"": {"evt_4", "evt_5"}, "evt_1": {"evt_2", "evt_4", "evt_5"}, beginning: {"evt_1", "evt_2", "evt_4", "evt_5"},
	} {
		s := newScene(t, "payment.paid", "payment.paid")
		s.After, s.Events = after, []string{"payment.paid", "refund.*"}
		end := s.start(t)
		s.with(func() { s.feed = append(s.feed, "payment.created", "refund.failed", "payment.paid") })
		s.await(t, "evt_5  payment.paid  200")

		require.NoError(t, end(true))
		assert.Equal(t, want, s.received)
		assert.Contains(t, s.printed.String(), "Stopped. To go on from here, add --after evt_5")
	}
}

func TestItSkipsNothingWhileTheAPIIsAway(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	end := s.start(t)
	s.with(func() { s.feed, s.failures = []string{"hold.held", "hold.released"}, []int{502, 404, 404} })
	s.await(t, "evt_2  hold.released  200")

	require.NoError(t, end(true))
	assert.Equal(t, []string{"evt_1", "evt_2"}, s.received)
	assert.Regexp(t, `Waiting for the API.*\nThe API is back`, s.printed.String())
}

func TestItEndsWhenTheAPIRefusesOrStaysAway(t *testing.T) {
	t.Parallel()
	for want, failures := range map[string][]int{"the key was revoked": {401}, "not Payloom's": {404, 404}} {
		s := newScene(t, "hold.held")
		s.pace.outage = 0
		end := s.start(t)
		s.with(func() { s.failures = failures })
		assert.ErrorContains(t, end(false), want)
	}
}

func TestAnEventThatIsRefusedOrRedirectedIsTriedSixTimesAndPassedOver(t *testing.T) {
	t.Parallel()
	s := newScene(t, "hold.held", "hold.held", "hold.held")
	s.After, s.answers = beginning, map[string]int{"evt_1": 500, "evt_2": 307}
	end := s.start(t)
	s.await(t, "evt_3  hold.held  200")

	require.NoError(t, end(true))
	assert.Equal(t, strings.Fields(strings.Repeat("evt_1 ", 6)+strings.Repeat("evt_2 ", 6)+"evt_3"), s.received)
	assert.Contains(t, s.printed.String(), `given up: "the answer was 307"; to send it again, use --after evt_1`)
}

func TestItEndsBeforeAnEventThatNobodyAnswers(t *testing.T) {
	t.Parallel()
	s := newScene(t, "hold.held", "hold.held")
	broken := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer broken.Close()
	s.After, s.ForwardTo = "evt_1", broken.URL
	assert.Regexp(t, "did not answer 6 attempts.*add --after evt_1$", s.start(t)(false))
}

func TestTheDefaultSecretDependsOnTheKeyAlone(t *testing.T) {
	t.Parallel()
	secretOf := func(key string) string {
		var printed strings.Builder
		require.NoError(t, (&Command{APIKey: key, PrintSecret: true}).run(t.Context(), &printed, quickPace))
		return printed.String()
	}
	assert.Regexp(t, `^whsec_\S{44}\n$`, secretOf("one"))
	assert.Equal(t, secretOf("one"), secretOf("one\n"))
	assert.NotEqual(t, secretOf("one"), secretOf("two"))
}

func TestABadFlagIsNamed(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*Command){
		"--forward-to is needed":           func(c *Command) { c.ForwardTo = "" },
		"--forward-to must be an http":     func(c *Command) { c.ForwardTo = "localhost:3000" },
		"--events: no event has the type":  func(c *Command) { c.Events = []string{"payment.payed"} },
		"--secret must be whsec_ and then": func(c *Command) { c.Secret = "whsec_c2hvcnQ=" },
		"--after must be an event's ID":    func(c *Command) { c.After = "evt_9" },
	} {
		s := newScene(t)
		spoil(&s.Command)
		assert.ErrorContains(t, s.run(t.Context(), s, quickPace), want)
	}
}
