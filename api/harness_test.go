package api_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc"

	"github.com/payloom/payloom/api/apitest"
	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/verify/verifytest"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/infra/events/eventstest"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	idempotencyKey = "Idempotency-Key"
	replayed       = "Idempotent-Replayed"
)

// system is the API on a database of its own, with no worker, and a Temporal that refuses every call.
// As a client it has every scope of the tenant "default".
type system struct {
	apitest.Client
	*app.Platform
	options app.Options
}

// start runs a system until the test ends, and then checks its books, and that its log shows no key.
func start(t *testing.T) *system {
	t.Helper()
	temporal, refuser := httptest.NewUnstartedServer(nil).Listener, grpc.NewServer()
	go func() { _ = refuser.Serve(temporal) }()
	t.Cleanup(refuser.Stop)
	settings, err := config.SettingsOf(map[string]string{
		"url": "http://" + temporal.Addr().String(), "secret": "only-a-worker-calls-a-channel",
	})
	require.NoError(t, err)

	var logged bytes.Buffer
	log, flush := app.NewLog(zapcore.Lock(zapcore.AddSync(&logged)), zap.InfoLevel)
	db := pgtest.Open(t)
	t.Cleanup(func() {
		flush()
		assert.Zero(t, bytes.Count(logged.Bytes(), []byte("plk_")), "keys in the log")
		verifytest.AssertSound(t, db)
		eventstest.ExpectListedTypes(t, db)
	})
	base := &system{Client: apitest.Client{T: t}, options: app.Options{
		DatabaseURL: db.Config().ConnString(), Connections: 8, TemporalAddress: temporal.Addr().String(), Log: log,
		PublicURL: "http://" + temporal.Addr().String(),
		Config: config.File{
			EncryptionKeys: []config.Secret{config.SecretOf(ordertest.EncryptionKey)},
			Channels: []config.Channel{
				{Name: channel, Type: "sandbox", Tenant: pgtest.Tenant, Settings: settings},
			},
		},
	}}
	s := base.startPeer(func(*app.Options) {})
	s.Key = s.newKey(pgtest.Tenant, access.AllScopes...).Key
	return s
}

const channel = "acme"

// startPeer runs another API on the same database, with the same key.
func (s *system) startPeer(adjust func(*app.Options)) *system {
	s.T.Helper()
	peer := *s
	adjust(&peer.options)
	var err error
	peer.Platform, err = app.Open(s.T.Context(), peer.options)
	require.NoError(s.T, err)
	s.T.Cleanup(peer.Close)
	handler, err := peer.Handler()
	require.NoError(s.T, err)
	server := httptest.NewServer(handler)
	s.T.Cleanup(server.Close)
	peer.URL = server.URL
	return &peer
}

// in returns the system for use in a subtest.
func (s *system) in(t *testing.T) *system {
	shared := *s
	shared.T = t
	return &shared
}

func (s *system) newKey(tenant id.Tenant, scopes ...wire.Scope) apitest.Client {
	require.NoError(s.T, s.Keys.EnsureTenant(s.T.Context(), tenant, ""))
	secret, err := s.Keys.Create(s.T.Context(), access.CommandLine(tenant), "", scopes)
	require.NoError(s.T, err)
	return apitest.Client{T: s.T, URL: s.URL, Key: string(secret)}
}

func (s *system) anonymous() apitest.Client { return apitest.Client{T: s.T, URL: s.URL} }

// awaitStatus repeats a call until it gets the status.
func awaitStatus(t *testing.T, status int, call func() apitest.Reply) (r apitest.Reply) {
	t.Helper()
	apitest.Eventually(t, http.StatusText(status), func() (any, bool) {
		r = call()
		return string(r.Body), r.Status == status
	})
	return r
}

func hold(from, to id.Account, amount wire.Decimal) wire.NewHold {
	return wire.NewHold{From: from, To: to, Amount: amount, Currency: "USD"}
}
