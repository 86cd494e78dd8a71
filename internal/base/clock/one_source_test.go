package clock_test

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// business has the folders in which a time is business time, unless its file is in keepsRealTime. The others deal with
// the outside world (providers' adapters, sign-in, deliveries, limits) or only measure how long work takes.
var business = []string{
	"activities", "api", "channels/bank", "cmd/payloom/demo", "cmd/payloom/up", "console", "internal/app",
	"internal/base", "internal/books", "internal/files", "internal/infra/audit", "internal/infra/custody",
	"internal/infra/events", "internal/infra/idempotency", "internal/infra/listing", "internal/infra/telemetry",
	"internal/ops/imports", "internal/ops/restore", "internal/ops/retention", "internal/payments",
	"internal/staff/approvals", "internal/staff/views", "sandbox", "statemachine", "worker",
}

const timesWork = "it bounds or measures how long work takes"

var keepsRealTime = map[string]string{
	"activities/closing.go":                      timesWork,
	"activities/reconciliation.go":               timesWork,
	"api/api.go":                                 timesWork,
	"api/observe.go":                             timesWork,
	"console/console.go":                         timesWork,
	"internal/base/clock/clock.go":               "it is the source",
	"internal/books/ledger/book.go":              timesWork,
	"internal/books/ledger/committer_order.go":   timesWork,
	"internal/books/ledger/committer_parking.go": timesWork,
	"internal/books/verify/checkpoint.go":        "it compares with the times at which transactions began",
	"internal/books/verify/verify.go":            timesWork,
	"internal/files/statement/paypal_table.go":   "it looks up the abbreviations of a time zone",
	"internal/infra/events/feed.go":              timesWork,
	"internal/infra/telemetry/metrics.go":        timesWork,
	"internal/ops/retention/retention.go":        timesWork,
	"internal/payments/methods/sweep.go":         timesWork,
	"internal/payments/payoutruns/pay.go":        timesWork,
	"internal/payments/reconcile/propose.go":     timesWork,
	"sandbox/callback.go":                        "it dates a signature",
	"sandbox/provider.go":                        "it is the sandbox's source, where no test clock is given",
	"worker/agenda.go":                           timesWork,
	"worker/folders.go":                          "a bank with folders is a real one, which stops the test clock",
	"worker/rounds.go":                           timesWork,
	"worker/setup.go":                            "Temporal's schedules keep real time",
	"worker/terminate.go":                        timesWork,
}

var (
	readsRealTime = regexp.MustCompile(
		`\btime\.(Now|Since|Until)\b|[^\w.]now\(\)|\b(clock_timestamp|current_date|current_timestamp)\b`)
	commentOrSignature = regexp.MustCompile(`(?m)//.*$|^func \(.*?\) now\(\)`)
)

func TestBusinessTimeHasOneSource(t *testing.T) {
	repository := os.DirFS("../../..")
	for _, folder := range business {
		require.NoError(t, fs.WalkDir(repository, folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.IsDir() && strings.HasSuffix(path, "test") {
				return fs.SkipDir
			}
			if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return nil
			}
			code, err := fs.ReadFile(repository, path)
			found := readsRealTime.Find(commentOrSignature.ReplaceAll(code, nil))
			if _, listed := keepsRealTime[path]; listed {
				assert.NotNil(t, found, "%s no longer reads real time: take it out of keepsRealTime", path)
			} else {
				assert.Empty(t, string(found), "%s reads real time, which a test clock does not move: use clock.Now "+
					"or business_now(), or give the reason in keepsRealTime", path)
			}
			return err
		}))
	}
	for path := range keepsRealTime {
		assert.True(t, slices.ContainsFunc(business, func(folder string) bool {
			return strings.HasPrefix(path, folder+"/")
		}), path)
	}
}
