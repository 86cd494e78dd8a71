package e2e

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/slicex"
)

// benchScenario has the fields that readers of the report rely on.
type benchScenario struct {
	Name         string  `json:"name"`
	Rate         float64 `json:"rate"`
	BaselineRate float64 `json:"baseline_rate"`
	Ratio        float64 `json:"ratio"`
}

func TestBenchReportsEachScenarioBesideItsBaseline(t *testing.T) {
	t.Parallel()
	for suite, names := range map[string][]string{
		"ledger":    {"uniform", "hot", "guarded", "counted", "overload", "grown"},
		"orders":    {"payment", "transfer", "payment_burst", "transfer_burst", "at_once", "recovery", "checkouts"},
		"reconcile": {"million", "tenth", "close_grown"},

		"notifications": {"fast", "history", "distant", "steady"},
	} {
		t.Run(suite, func(t *testing.T) {
			t.Parallel()
			printed := environment{}.run(t, "bench", suite, "--json", "--duration=200ms", "--accounts=100",
				"--entries=2000", "--clients=4", "--lines=200", "--at-once=10", "--backlog=4", "--checkouts=10",
				"--checkout-age=0s", "--history=100")
			var report struct {
				Scenarios []benchScenario `json:"scenarios"`
			}
			require.NoError(t, json.Unmarshal([]byte(printed), &report), printed)
			require.ElementsMatch(t, names,
				slicex.Map(report.Scenarios, func(s benchScenario) string { return s.Name }))

			rates := map[string]float64{}
			for _, s := range report.Scenarios {
				require.Positive(t, s.Rate, s.Name)
				require.Positive(t, s.BaselineRate, s.Name)
				const rounding = 0.005 // of each of the three figures
				assert.GreaterOrEqual(t, s.Ratio+rounding, (s.Rate-rounding)/(s.BaselineRate+rounding), s.Name)
				assert.LessOrEqual(t, s.Ratio-rounding, (s.Rate+rounding)/(s.BaselineRate-rounding), s.Name)
				rates[s.Name] = s.Rate
				if s.Name == "overload" || s.Name == "grown" {
					assert.InDelta(t, rates["uniform"], s.BaselineRate, rounding, s.Name)
				}
			}
		})
	}
}

// The benchmark closes its days, so it also fails if the books that it seeds break a rule.
func TestBenchTimesTheConsoleOnSeededBooks(t *testing.T) {
	if !*slow {
		t.Skip("this runs with -slow")
	}
	t.Parallel()
	type page struct {
		Page     string  `json:"page"`
		MedianMS float64 `json:"median_ms"`
	}
	var report struct {
		Orders int    `json:"orders"`
		Pages  []page `json:"pages"`
	}
	printed := environment{}.run(t, "bench", "console", "--json", "--orders=500")
	require.NoError(t, json.Unmarshal([]byte(printed), &report), printed)
	assert.GreaterOrEqual(t, report.Orders, 500)
	assert.Subset(t, slicex.Map(report.Pages, func(p page) string { return p.Page }),
		[]string{"/", "/orders", "/orders/pay…", "/accounts/acc…", "/trial-balance", "/days/…", "/audit"})
	assert.Positive(t, report.Pages[0].MedianMS)
}
