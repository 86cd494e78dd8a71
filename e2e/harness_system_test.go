package e2e

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/verify/verifytest"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/infra/events/eventstest"
	"github.com/payloom/payloom/internal/payments/orders"
)

// system is one test's platform and sandbox. As a client it has every scope of the tenant "default".
type system struct {
	client
	*app.Platform
	options app.Options
	channel string        // its sandbox's name, which is unique because a schedule is named after it
	day     calendar.Date // of its sandbox's statement
	sandbox provider
	inbound *road // to the API
	log     *transcript
}

// setup is what a test may choose about its system.
type setup struct {
	app.Options
	noWorker     bool
	statementDay time.Time
	// arrange may change the channels, of which the sandbox is the first, once the system has its address.
	arrange func(s *system, channels []config.Channel) []config.Channel
}

type option func(*setup)

// queryingSoon has workflows ask the channel about pending orders. Without it, only a callback tells them.
func queryingSoon(s *setup) { s.Timing.FirstQuery = 200 * time.Millisecond }

func withoutWorker(s *setup) { s.noWorker = true }

func withChannels(arrange func(*system, []config.Channel) []config.Channel) option {
	return func(s *setup) { s.arrange = arrange }
}

func withStatementOf(day time.Time) option { return func(s *setup) { s.statementDay = day } }

func onTemporal(address string) option { return func(s *setup) { s.TemporalAddress = address } }

const encryptionKey = "an-encryption-key-of-32-letters-or-more"

var systems atomic.Int64

func defaultSetup(t *testing.T) setup {
	temporal, err := sharedTemporal()
	require.NoError(t, err, "start Temporal")
	timing := orders.DefaultTiming
	timing.FirstQuery, timing.FirstRetry = timing.LongestWait, 200*time.Millisecond
	timing.SweepGrace, timing.OrphanGrace = 2*time.Second, time.Second
	database := pgtest.OpenWarm(t)
	return setup{statementDay: time.Now(), Options: app.Options{
		DatabaseURL: database.URL, Pools: database.Pool, Connections: 8,
		TemporalAddress: temporal.Address, TemporalUIURL: temporal.UIURL, Timing: timing,
		Config: config.File{
			EncryptionKeys: []config.Secret{config.SecretOf(encryptionKey)},
			Console:        config.Console{RequireSecondFactor: "none"},
		},
	}}
}

// start runs a system until the test ends, and then checks its books and its log.
func start(t *testing.T, options ...option) *system {
	t.Helper()
	chosen := defaultSetup(t)
	for _, choose := range options {
		choose(&chosen)
	}
	name := fmt.Sprintf("sandbox-%d", systems.Add(1))
	s := &system{
		client: client{t: t}, channel: name, day: calendar.DateOf(chosen.statementDay, time.UTC), inbound: &road{},
		log: &transcript{},
	}
	log, flush := app.NewLog(s.log, zap.InfoLevel)
	t.Cleanup(func() {
		flush()
		s.checkLog()
	})

	server := httptest.NewUnstartedServer(s.inbound)
	s.url = "http://" + server.Listener.Addr().String()
	s.sandbox = startProvider(t, chosen.statementDay, log)
	s.options = chosen.Options
	s.options.TaskQueue, s.options.PublicURL, s.options.Log = name, s.url, log
	s.options.Config.Channels = []config.Channel{s.sandbox.asChannel(name)}
	if chosen.arrange != nil {
		s.options.Config.Channels = chosen.arrange(s, s.options.Config.Channels)
	}
	s.open()
	s.key = s.newKey(pgtest.Tenant, access.AllScopes...).key

	var err error
	s.inbound.destination, err = s.Handler()
	require.NoError(t, err)
	server.Start()
	t.Cleanup(server.Close)
	if !chosen.noWorker {
		s.startWorker()
	}
	return s
}

func (s *system) open() {
	// One session of its own plans the many rules once.
	db, release, err := s.options.Pools(s.t.Context(), s.options.DatabaseURL, "verify", 1)
	require.NoError(s.t, err)
	s.t.Cleanup(release)
	pgtest.Exec(s.t, db, `INSERT INTO tenants (name, time_zone) VALUES ($1, 'UTC') ON CONFLICT DO NOTHING`,
		pgtest.Tenant)

	s.Platform, err = app.Open(s.t.Context(), s.options)
	require.NoError(s.t, err)
	s.t.Cleanup(func() {
		defer s.Close()
		verifytest.AssertSound(s.t, db)
		eventstest.ExpectListedTypes(s.t, db)
	})
}

func (s *system) startWorker() {
	stop, err := s.StartWorker(s.t.Context())
	require.NoError(s.t, err)
	s.t.Cleanup(stop)
}

// in returns the system for use in a subtest.
func (s *system) in(t *testing.T) *system {
	shared := *s
	shared.t, shared.sandbox.t = t, t
	return &shared
}

// newKey returns a client with a new key, and creates the tenant if need be.
func (s *system) newKey(tenant id.Tenant, scopes ...wire.Scope) client {
	require.NoError(s.t, s.Keys.EnsureTenant(s.t.Context(), tenant, ""))
	secret, err := s.Keys.Create(s.t.Context(), access.CommandLine(tenant), "", scopes)
	require.NoError(s.t, err)
	return client{t: s.t, url: s.url, key: string(secret)}
}

func (s *system) checkLog() {
	log := s.log.String()
	for _, secret := range []string{keyPrefix, sandboxSecret, encryptionKey, payeeAccount, s.options.DatabaseURL} {
		assert.False(s.t, strings.Contains(log, secret), "the log shows %q", secret) //nolint:testifylint // NotContains would print the whole log.
	}
	if s.t.Failed() {
		for line := range strings.Lines(log) {
			if !strings.HasPrefix(line, `{"level":"info"`) {
				s.t.Log(strings.TrimSpace(line))
			}
		}
	}
}

// transcript is output that can be read while it is being written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *transcript) Write(text []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(text)
}

func (l *transcript) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// awaitLine returns the first whole line that has all the words.
func (l *transcript) awaitLine(t *testing.T, words ...string) (found string) {
	t.Helper()
	eventually(t, fmt.Sprintf("a line with %q", words), func() (any, bool) {
		text := l.String()
		for found = range strings.Lines(text) {
			if strings.HasSuffix(found, "\n") && hasAll(found, words) {
				return nil, true
			}
		}
		return text, false
	})
	return found
}

func hasAll(text string, words []string) bool {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}
