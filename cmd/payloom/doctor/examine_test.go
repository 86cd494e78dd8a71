package doctor

import (
	"context"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/alipay/alipaytest"
	"github.com/payloom/payloom/channels/wechatpay/wechatpaytest"
	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/dayclose/dayclosetest"
	"github.com/payloom/payloom/internal/books/seals"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/ops/restore"
	"github.com/payloom/payloom/internal/staff/identity/keys"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

const (
	firstKey  = "the-first-encryption-key-of-these-tests"
	secondKey = "the-second-encryption-key-of-these-tests"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// temporal knows of one worker that polls, twice, and of one that has stopped.
type temporal struct {
	workflowservice.UnimplementedWorkflowServiceServer
}

func (temporal) DescribeTaskQueue(
	context.Context, *workflowservice.DescribeTaskQueueRequest,
) (*workflowservice.DescribeTaskQueueResponse, error) {
	return &workflowservice.DescribeTaskQueueResponse{Pollers: []*taskqueue.PollerInfo{
		{Identity: "live", LastAccessTime: timestamppb.Now()},
		{Identity: "live", LastAccessTime: timestamppb.Now()},
		{Identity: "gone", LastAccessTime: timestamppb.New(time.Now().Add(-4 * time.Minute))},
	}}, nil
}

// install returns an installation whose every address is a server of the test's own.
func install(t *testing.T, databaseURL string) Installation {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	workflowservice.RegisterWorkflowServiceServer(server, temporal{})
	go func() { _ = server.Serve(listener) }() // It ends with the test.
	t.Cleanup(server.Stop)
	site := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(site.Close)
	authorities := x509.NewCertPool()
	authorities.AddCert(site.Certificate())
	return Installation{
		Options: app.Options{
			DatabaseURL: databaseURL, TemporalAddress: listener.Addr().String(), TaskQueue: "payloom",
			PublicURL: site.URL, Log: zap.NewNop(),
		},
		ConfigPath: writeFile(t, "encryption_keys: ["+firstKey+"]"), Processes: 4, Authorities: authorities,
	}
}

func writeFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "payloom.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func expect(t *testing.T, installation Installation, want map[string]Status) Report {
	t.Helper()
	report := Examine(t.Context(), installation)
	for check, status := range want {
		assert.Equal(t, status, report.of(check).Status, "%+v", report.of(check))
	}
	return report
}

func TestAnInstallationIsExaminedAsItIsPutRight(t *testing.T) {
	db, ctx, actor := pgtest.Open(t), t.Context(), access.CommandLine(pgtest.Tenant)
	installation, staff := install(t, db.Config().ConnString()), operators.NewService(db)
	hire := func(email string, role wire.Role) {
		_, err := staff.Create(ctx, actor, wire.NewOperator{Email: email, Role: role})
		require.NoError(t, err)
	}
	issue := func(scopes ...wire.Scope) {
		_, err := keys.NewService(db).Create(ctx, actor, "", scopes)
		require.NoError(t, err)
	}
	issue(wire.ScopeRead, wire.ScopeWrite)
	expect(t, installation, map[string]Status{
		"configuration": Pass, "database": Pass, "schema": Pass, "restore": Pass, "clock-skew": Pass,
		"own-database": Pass, "test-clock": Pass, "public-tls": Pass, "key-scopes": Pass, "second-factors": Pass,
		"encryption-keys": Pass, "connections": Pass, "seal-key": Warn, "standby": Warn, "wal-archive": Warn,
		"workers": Fail, "two-people": Fail, "database-role": Fail, "durable-commits": Fail,
	})
	assert.Zero(t, pgtest.Value[int](t, db,
		`SELECT (SELECT count(*) FROM seal_key) + (SELECT count(*) FROM database_identity)`), "it makes nothing")

	hire("ana@example.com", wire.RoleAdmin)
	hire("ben@example.com", wire.RoleApprover)
	issue(wire.ScopeWrite, wire.ScopeAdmin)
	shown, err := dayclosetest.ServiceWith(db, firstKey).Key(ctx)
	require.NoError(t, err)
	kept, err := seals.ParsePublicKey([]byte(shown.PublicKey))
	require.NoError(t, err)
	installation.KeptSealKey = &kept
	report := expect(t, installation, map[string]Status{
		"two-people": Pass, "seal-key": Pass, "encryption-keys": Pass, "key-scopes": Warn, "second-factors": Warn,
	})
	assert.Contains(t, report.of("second-factors").Detail, "ana@example.com, ben@example.com")

	installation.ConfigPath = writeFile(t, "encryption_keys: ["+secondKey+", "+firstKey+"]")
	expect(t, installation, map[string]Status{"encryption-keys": Warn, "seal-key": Pass})

	installation.ConfigPath = writeFile(t, "encryption_keys: ["+secondKey+"]")
	hire("viewer@payloom.localhost", wire.RoleViewer)
	_, err = (&restore.Service{DB: db}).Begin(ctx, postgres.Now().Add(-time.Hour))
	require.NoError(t, err)
	tx := pgtest.Begin(t, db)
	require.NoError(t, postgres.StoreClockAhead(ctx, tx, time.Hour))
	require.NoError(t, tx.Commit(ctx))
	report = expect(t, installation, map[string]Status{
		"encryption-keys": Fail, "seal-key": Fail, "own-database": Fail, "restore": Fail, "test-clock": Fail,
	})
	assert.Contains(t, report.of("workers").Detail, "Only one worker")
}

func TestAnOrdinaryRoleExaminesAnEmptyDatabaseAndLeavesItEmpty(t *testing.T) {
	address, err := url.Parse(pgtest.BlankURL(t))
	require.NoError(t, err)
	db := pgtest.Connect(t, address.String())
	role := "owner_of_" + address.Path[1:]
	pgtest.Exec(t, db, fmt.Sprintf(`CREATE ROLE %[1]s LOGIN PASSWORD 'a-password' CONNECTION LIMIT 40;
		ALTER DATABASE %[2]s OWNER TO %[1]s; ALTER ROLE %[1]s SET synchronous_commit = off`, role, address.Path[1:]))
	address.User = url.UserPassword(role, "a-password")

	report := expect(t, install(t, address.String()), map[string]Status{
		"database": Pass, "database-role": Pass, "schema": Fail, "connections": Fail, "two-people": Unchecked,
	})

	assert.Contains(t, report.of("connections").Detail, "allows 40")
	assert.Contains(t, report.of("durable-commits").Detail, "synchronous_commit")
	assert.Zero(t, pgtest.Value[int](t, db, `SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`))
}

func TestEveryPoolOfAProcessIsCounted(t *testing.T) {
	db := pgtest.Open(t)
	options, opened := install(t, db.Config().ConnString()).Options, 0
	options.Pools = func(_ context.Context, _, _ string, connections int32) (*postgres.DB, func(), error) {
		opened += int(connections)
		return db, func() {}, nil
	}
	platform, err := app.Open(t.Context(), options)
	require.NoError(t, err)
	platform.Close()
	assert.Equal(t, opened, options.MostConnections())
}

func TestNoSecretIsPrinted(t *testing.T) {
	const secret = "hunter2-hunter2"
	refused, err := url.Parse(pgtest.Server(t).URL("postgres"))
	require.NoError(t, err)
	refused.User = url.UserPassword(refused.User.Username(), secret)
	for _, databaseURL := range []string{refused.String(), "postgres://payloom:" + secret + "%zz@/x", secret} {
		installation := install(t, databaseURL)
		installation.ConfigPath = writeFile(t, "encryption_keys: ["+secret+"]")
		var text strings.Builder
		report := expect(t, installation, map[string]Status{"database": Fail, "configuration": Fail})
		require.NoError(t, report.WriteJSON(&text))
		assert.NotContains(t, text.String(), "hunter2")
	}
}

func TestThePublicURLIsVerifiedAndNoRedirectIsFollowed(t *testing.T) {
	var strays atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer other.Close()
	site := httptest.NewTLSServer(http.RedirectHandler(other.URL, http.StatusFound))
	defer site.Close()
	trusted := x509.NewCertPool()
	trusted.AddCert(site.Certificate())
	visit := func(address string, authorities *x509.CertPool) Status {
		f := sound(t)
		f.PublicURL, f.Authorities = address, authorities
		f.site, f.siteErr = visitSite(t.Context(), f.Installation)
		return judgePublicTLS(f).Status
	}

	assert.Equal(t, Warn, visit(site.URL, trusted))
	assert.Equal(t, Fail, visit(site.URL, x509.NewCertPool()))
	assert.Equal(t, Fail, visit(other.URL, trusted))
	assert.Equal(t, Fail, visit(strings.Replace(other.URL, "http", "https", 1), trusted))
	assert.Zero(t, strays.Load())
}

func modeOf[T any](t *testing.T, kind string, values T) channels.Mode {
	t.Helper()
	settings, err := config.SettingsOf(values)
	require.NoError(t, err)
	registry, err := app.NewRegistry([]config.Channel{{Name: kind, Type: kind, Tenant: "shop", Settings: settings}},
		"https://pay.example")
	require.NoError(t, err)
	return registry.All()[0].Channel.(channels.ModeTeller).Mode()
}

// Making a channel calls nobody.
func TestChannelsTellTheirModeFromTheirSettings(t *testing.T) {
	const elsewhere = "https://proxy.example"
	f, err := readFile(Installation{ConfigPath: writeFile(t, `
channels:
  - {name: s-live, type: stripe, tenant: a, settings: {secret_key: sk_live_a, webhook_secrets: [whsec_a]}}
  - {name: s-test, type: stripe, tenant: a, settings: {secret_key: rk_test_a, webhook_secrets: [whsec_a]}}
  - name: s-else
    type: stripe
    tenant: a
    settings: {secret_key: sk_live_a, webhook_secrets: [whsec_a], url: "`+elsewhere+`"}`)})
	require.NoError(t, err)
	assert.Equal(t, map[channels.Mode][]string{
		channels.ModeLive: {"s-live"}, channels.ModeTest: {"s-test"}, channels.ModeUnknown: {"s-else"},
	}, f.modes)

	paypal := wire.Pairs{"client_id": "a", "client_secret": "b", "merchant_id": "ABCDEFGHJKLMN", "webhook_id": "W1"}
	alipay, wechat := alipaytest.Start(t, "").Account(), wechatpaytest.Start(t, "").Values()
	for address, want := range map[string]channels.Mode{"": channels.ModeLive, elsewhere: channels.ModeUnknown} {
		paypal["url"], alipay.URL, wechat.URL = address, address, address
		assert.Equal(t, []channels.Mode{want, want, want},
			[]channels.Mode{modeOf(t, "paypal", paypal), modeOf(t, "alipay", alipay), modeOf(t, "wechatpay", wechat)})
	}
	paypal["url"] = "https://api-m.sandbox.paypal.com"
	alipay.URL = "https://openapi-sandbox.dl.alipaydev.com/gateway.do"
	assert.Equal(t, channels.ModeTest, modeOf(t, "paypal", paypal))
	assert.Equal(t, channels.ModeTest, modeOf(t, "alipay", alipay))
}
