// Package doctor owns `payloom doctor`, which checks an installation against the list in the security page.
// It first gathers facts, changing nothing, and then judges them with pure functions.
package doctor

import (
	"context"
	"crypto/x509"
	"fmt"
	"slices"

	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/books/seals"
)

// Installation is what the API and the worker are started with, and what only its owner knows.
type Installation struct {
	app.Options  // but for Config, which is read from ConfigPath
	ConfigPath   string
	LocalData    string // the folder of the `payloom up` whose env file is loaded, if any
	StandbyURL   string
	AllowSandbox bool

	Processes   int              // the APIs and workers that may run at once
	KeptSealKey *seals.PublicKey // the owner's copy, if it was given
	Authorities *x509.CertPool   // that sign the public URL's certificate; nil is the system's
}

// Status is how a check came out.
type Status string

// The statuses.
const (
	Pass      Status = "pass"
	Warn      Status = "warn"
	Fail      Status = "fail"
	Unchecked Status = "unchecked" // it cannot be told from here
)

// Finding is the result of one check.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Advice string `json:"advice,omitempty"`
}

func found(status Status, format string, args ...any) Finding {
	return Finding{Status: status, Detail: fmt.Sprintf(format, args...)}
}

func (f Finding) advise(advice string) Finding {
	f.Advice = advice
	return f
}

// The checks on which others depend.
const (
	configurationCheck = "configuration"
	databaseCheck      = "database"
	schemaCheck        = "schema"
)

type check struct {
	name  string
	judge func(facts) Finding
	needs []string // earlier checks that must not have failed
}

var (
	needsFile   = []string{configurationCheck}
	needsServer = []string{databaseCheck}
	needsBooks  = []string{databaseCheck, schemaCheck}
	needsAll    = []string{configurationCheck, databaseCheck, schemaCheck}
)

// checks is the list of docs/reference/security.md, in its order. A test holds the two together.
var checks = []check{
	{configurationCheck, judgeConfiguration, nil},
	{databaseCheck, judgeDatabase, nil},
	{schemaCheck, judgeSchema, needsServer},
	{"workers", judgeWorkers, nil},
	{"restore", judgeRestore, needsBooks},
	{"clock-skew", judgeSkew, needsServer},

	{"own-database", judgeOrigin, needsBooks},
	{"test-clock", judgeTestClock, needsBooks},
	{"sandbox", judgeSandbox, needsFile},
	{"live-channels", judgeModes, needsFile},

	{"public-tls", judgePublicTLS, nil},
	{"database-tls", judgeDatabaseTLS, nil},
	{"temporal-tls", judgeTemporalTLS, nil},
	{"private-ports", byHand("See from outside your network that PostgreSQL, Temporal, its UI and the metrics " +
		"ports do not answer."), nil},
	{"gateway-limits", byHand("See that your gateway limits the requests of each address."), nil},

	{"key-scopes", judgeScopes, needsBooks},
	{"keys-on-servers", byHand("See that no API key is in a web page or an app."), nil},
	{"second-factors", judgeFactors, needsAll},
	{"two-people", judgePairs, needsBooks},
	{"database-role", judgeRole, needsServer},

	{"encryption-keys", judgeEncryption, needsAll},
	{"seal-key", judgeSealKey, needsAll},
	{"durable-commits", judgeDurability, needsServer},
	{"standby", judgeStandby, needsServer},
	{"wal-archive", judgeArchive, needsServer},
	{"connections", judgeConnections, needsServer},
}

func byHand(advice string) func(facts) Finding {
	return func(facts) Finding { return found(Unchecked, "Payloom cannot see this.").advise(advice) }
}

// Examine runs every check. It contacts only the database, Temporal and the public URL.
func Examine(ctx context.Context, installation Installation) Report {
	return judge(gather(ctx, installation))
}

func judge(f facts) Report {
	var report Report
	var failed []string
	for _, c := range checks {
		var finding Finding
		if n := slices.IndexFunc(c.needs, func(need string) bool { return slices.Contains(failed, need) }); n >= 0 {
			finding = found(Unchecked, "It depends on the check %s, which failed.", c.needs[n]).
				advise("Correct that first.")
		} else {
			finding = c.judge(f)
		}
		if finding.Check = c.name; finding.Status == Fail {
			failed = append(failed, c.name)
		}
		report.Findings = append(report.Findings, finding)
	}
	return report
}
