package doctor

import (
	"crypto/tls"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/books/seals"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/infra/secrets"
)

var (
	errBroken = errors.New("broken")
	onlyByEye = []string{"private-ports", "gateway-limits", "keys-on-servers"}
)

// sound returns the facts of an installation that does everything right. Judging them contacts nothing.
func sound(t *testing.T) facts {
	keyring, err := secrets.NewKeyring(firstKey)
	require.NoError(t, err)
	now, sealKey := time.Now(), seals.NewPrivateKey().Public()
	return facts{
		Installation: Installation{
			Options: app.Options{
				DatabaseURL:     "postgres://payloom@db.example/payloom?sslmode=verify-full",
				PublicURL:       "https://pay.example",
				TemporalAddress: "temporal.example:7233", TemporalAccess: app.TemporalAccess{TLS: true},
			},
			ConfigPath: "payloom.yaml", Processes: 4, KeptSealKey: &sealKey,
		},
		now:  now,
		file: fileFacts{keyring: keyring, modes: map[channels.Mode][]string{channels.ModeLive: {"cards"}}},
		server: serverFacts{
			Fsync: true, FullPageWrites: true, SynchronousCommit: "on", NamesStandbys: true, Synchronous: 1,
			Archives: true, HasArchived: true, MayUseTemporary: true, OwnsTables: true, Connections: 6 * 33,
		},
		books:   bookFacts{markedAt: now, tenants: 1, sealKey: sealKey},
		site:    siteFacts{status: 200, expires: now.AddDate(0, 2, 0)},
		workers: 2,
	}
}

func (r Report) of(check string) Finding {
	for _, finding := range r.Findings {
		if finding.Check == check {
			return finding
		}
	}
	return Finding{}
}

func withDatabase(url string) func(*facts) { return func(f *facts) { f.DatabaseURL = url } }

func withoutFactor(f *facts) {
	f.books.passwordOnly = map[id.Tenant][]string{"shop": {"a@example.com"}}
}

var flaws = []struct {
	check  string
	want   Status
	says   string
	change func(*facts)
}{
	{"configuration", Fail, "broken", func(f *facts) { f.fileErr = errBroken }},
	{"configuration", Warn, "No configuration", func(f *facts) { f.ConfigPath = "" }},
	{"database", Fail, "broken", func(f *facts) { f.serverErr = errBroken }},
	{"database", Fail, "read-only", func(f *facts) { f.server.ReadOnly = true }},
	{"schema", Fail, "broken", func(f *facts) { f.booksErr = errBroken }},
	{"schema", Unchecked, "check database", func(f *facts) { f.serverErr = errBroken }},
	{"workers", Fail, "broken", func(f *facts) { f.temporalErr = errBroken }},
	{"workers", Fail, "No worker", func(f *facts) { f.workers = 0 }},
	{"workers", Fail, "this database", func(f *facts) { f.books.markedAt = f.now.Add(-time.Hour) }},
	{"workers", Warn, "Only one", func(f *facts) { f.workers = 1 }},
	{"restore", Fail, "in progress", func(f *facts) { f.books.restoring = true }},
	{"restore", Warn, "restarted", func(f *facts) { f.books.uncompared = true }},
	{"restore", Unchecked, "check schema", func(f *facts) { f.booksErr = errBroken }},
	{"clock-skew", Warn, "5s", func(f *facts) { f.server.Skew = 5 * time.Second }},
	{"clock-skew", Fail, "1m0s", func(f *facts) { f.server.Skew = time.Minute }},
	{"own-database", Fail, "payloom up", func(f *facts) { f.books.madeByUp = true }},
	{"test-clock", Fail, "72h", func(f *facts) { f.books.clockAhead = 72 * time.Hour }},
	{"sandbox", Fail, "toy", func(f *facts) { f.file.Channels = []config.Channel{{Name: "toy", Type: "sandbox"}} }},
	{"sandbox", Warn, "accepted", func(f *facts) { f.AllowSandbox = true }},
	{"sandbox", Unchecked, "check configuration", func(f *facts) { f.fileErr = errBroken }},
	{"live-channels", Fail, "trial", func(f *facts) { f.file.modes[channels.ModeTest] = []string{"trial"} }},
	{"live-channels", Warn, "proxied", func(f *facts) { f.file.modes[channels.ModeUnknown] = []string{"proxied"} }},
	{"public-tls", Fail, "--public-url", func(f *facts) { f.PublicURL = "http://pay.example" }},
	{"public-tls", Fail, "console.url", func(f *facts) { f.file.Console.URL = "http://staff.example" }},
	{"public-tls", Fail, "checkout.url", func(f *facts) { f.file.Checkout.URL = "http://buy.example" }},
	{"public-tls", Fail, "trust", func(f *facts) { f.siteErr = &tls.CertificateVerificationError{Err: errBroken} }},
	{"public-tls", Unchecked, "from here", func(f *facts) { f.siteErr = errBroken }},
	{"public-tls", Warn, "expires", func(f *facts) { f.site.expires = f.now.Add(time.Hour) }},
	{"public-tls", Warn, "502", func(f *facts) { f.site.status = 502 }},
	{"database-tls", Fail, "proved", withDatabase("postgres://db.example/payloom?sslmode=prefer")},
	{"database-tls", Fail, "proved", withDatabase("postgres://db.example/payloom?sslmode=require")},
	{"database-tls", Fail, "proved", withDatabase("postgres://db.example/payloom?sslmode=verify-ca")},
	{"database-tls", Fail, "proved", withDatabase("host=localhost,db.example sslmode=disable")},
	{"database-tls", Warn, "same machine", withDatabase("postgres://127.0.0.1/payloom?sslmode=disable")},
	{"database-tls", Pass, "socket", withDatabase("host=/run/postgresql")},
	{"database-tls", Fail, "--standby-url", func(f *facts) { f.StandbyURL = "host=standby.example sslmode=disable" }},
	{"temporal-tls", Fail, "without TLS", func(f *facts) { f.TemporalAccess.TLS = false }},
	{"temporal-tls", Warn, "same", func(f *facts) { f.TemporalAccess.TLS, f.TemporalAddress = false, "[::1]:7233" }},
	{"key-scopes", Warn, "e and 2 more", func(f *facts) { f.books.broadKeys = strings.Split("abcdefg", "") }},
	{"second-factors", Fail, "alone", func(f *facts) { f.file.Console.RequireSecondFactor = "none" }},
	{"second-factors", Fail, "alone", func(f *facts) { f.file.Console.RequireSecondFactor = "admin" }},
	{"second-factors", Pass, "has one", func(f *facts) { f.file.Console.RequireSecondFactor = "viewer" }},
	{"second-factors", Warn, "a@example.com", withoutFactor},
	{"second-factors", Unchecked, "OpenID", func(f *facts) {
		withoutFactor(f)
		f.file.Console.OIDC = []config.IdentityProvider{{Tenant: "shop"}}
	}},
	{"two-people", Fail, "no tenant", func(f *facts) { f.books.tenants = 0 }},
	{"two-people", Fail, "shop", func(f *facts) { f.books.unpaired = []id.Tenant{"shop"} }},
	{"database-role", Fail, "superuser", func(f *facts) { f.server.Superuser = true }},
	{"database-role", Fail, "own", func(f *facts) { f.server.OwnsTables = false }},
	{"database-role", Fail, "temporary", func(f *facts) { f.server.MayUseTemporary = false }},
	{"encryption-keys", Fail, "has no", func(f *facts) { f.file.keyring = secrets.Keyring{} }},
	{"encryption-keys", Fail, "payees", func(f *facts) { f.books.unreadable = []string{"payees"} }},
	{"encryption-keys", Warn, "payees", func(f *facts) { f.books.underOlderKey = []string{"payees"} }},
	{"seal-key", Fail, "does not have", func(f *facts) { f.books.sealKey = seals.NewPrivateKey().Public() }},
	{"seal-key", Fail, "closed", func(f *facts) { f.books.sealKeyProblem = problem.New(problem.InvalidState, "bad") }},
	{"seal-key", Unchecked, "no copy", func(f *facts) { f.KeptSealKey = nil }},
	{"durable-commits", Fail, "fsync", func(f *facts) { f.server.Fsync = false }},
	{"durable-commits", Fail, "synchronous_commit", func(f *facts) { f.server.SynchronousCommit = "off" }},
	{"durable-commits", Warn, "full_page_writes", func(f *facts) { f.server.FullPageWrites = false }},
	{"standby", Warn, "no standby", func(f *facts) { f.server.NamesStandbys = false }},
	{"standby", Fail, "local", func(f *facts) { f.server.SynchronousCommit = "local" }},
	{"standby", Fail, "hangs", func(f *facts) { f.server.Synchronous = 0 }},
	{"standby", Warn, "remote_write", func(f *facts) { f.server.SynchronousCommit = "remote_write" }},
	{"standby", Unchecked, "may not see", func(f *facts) { f.server.Synchronous, f.server.Hidden = 0, 1 }},
	{"wal-archive", Warn, "not archived", func(f *facts) { f.server.Archives = false }},
	{"wal-archive", Warn, "yet", func(f *facts) { f.server.HasArchived = false }},
	{"wal-archive", Fail, "failed", func(f *facts) { f.server.ArchiveFails = true }},
	{"connections", Fail, "33 connections each", func(f *facts) { f.server.Connections = 4*33 - 1 }},
	{"connections", Warn, "upgrade", func(f *facts) { f.server.Connections = 4 * 33 }},
}

func TestEveryCheckPassesASoundInstallationAndFindsItsFlaws(t *testing.T) {
	objected := map[string]bool{}
	for _, flaw := range flaws {
		f := sound(t)
		flaw.change(&f)
		finding := judge(f).of(flaw.check)
		assert.Equal(t, flaw.want, finding.Status, "%+v", finding)
		assert.Contains(t, finding.Detail, flaw.says)
		assert.Equal(t, flaw.want == Pass, finding.Advice == "", "only a pass needs no advice: %+v", finding)
		objected[flaw.check] = objected[flaw.check] || finding.Status == Warn || finding.Status == Fail
	}
	var unchecked []string
	for _, finding := range judge(sound(t)).Findings {
		if finding.Status == Unchecked {
			unchecked = append(unchecked, finding.Check)
			continue
		}
		assert.Equal(t, Pass, finding.Status, "%+v", finding)
		assert.True(t, objected[finding.Check], "%s is never seen to object", finding.Check)
	}
	assert.Equal(t, onlyByEye, unchecked)
}

func TestTheChecksAreTheListOfTheSecurityPage(t *testing.T) {
	page, err := os.ReadFile("../../../docs/reference/security.md")
	require.NoError(t, err)
	_, section, _ := strings.Cut(string(page), "\n## Before real money\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var listed, made []string
	for _, row := range regexp.MustCompile(`(?m)^\| (.*?) \|`).FindAllStringSubmatch(section, -1) {
		if row[1] != "Check" {
			listed = append(listed, strings.Trim(row[1], "`"))
		}
	}
	for _, c := range checks {
		made = append(made, c.name)
	}
	assert.Equal(t, listed, made)
}

func TestAReportIsWrittenForPeopleAndForPrograms(t *testing.T) {
	report := Report{Findings: []Finding{
		{Check: "schema", Status: Pass, Detail: "Good."},
		{Check: "workers", Status: Fail, Detail: "Two\n\tlines.", Advice: "Start one."},
	}}
	var text, data strings.Builder
	require.NoError(t, report.WriteText(&text))
	assert.Equal(t, `pass       schema           Good.
FAIL       workers          Two lines.
                            Start one.

Of 2 checks, 1 passed, 0 warned, 1 failed and 0 could not be made from here.
`, text.String())
	require.NoError(t, report.WriteJSON(&data))
	assert.Contains(t, data.String(), `"advice": "Start one."`)
	assert.Equal(t, 1, strings.Count(data.String(), "advice"))
}
