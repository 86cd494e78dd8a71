package bench

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// sample is what some clients completed in some time.
type sample struct {
	latencies []time.Duration // one for each completed operation
	elapsed   time.Duration
}

func (s sample) rate() float64 { return float64(len(s.latencies)) / s.elapsed.Seconds() }

func (s sample) milliseconds() (mean, p99 float64) {
	if len(s.latencies) == 0 {
		return 0, 0
	}
	sorted := slices.Sorted(slices.Values(s.latencies))
	var total time.Duration
	for _, latency := range sorted {
		total += latency
	}
	return total.Seconds() * 1000 / float64(len(sorted)), sorted[len(sorted)*99/100].Seconds() * 1000
}

func (s sample) String() string {
	mean, p99 := s.milliseconds()
	return fmt.Sprintf("%.0f a second, mean %.1f ms, p99 %.1f ms", s.rate(), mean, p99)
}

type scenario struct {
	Name         string  `json:"name"`
	Rate         float64 `json:"rate"`
	BaselineRate float64 `json:"baseline_rate"`
	Ratio        float64 `json:"ratio"`
	MeanMS       float64 `json:"mean_ms,omitzero"`
	P99MS        float64 `json:"p99_ms,omitzero"`
	Baseline     string  `json:"baseline"`

	OfUniform           float64 `json:"of_uniform,omitzero"`
	PeakMB              int     `json:"peak_mb,omitzero"`
	BytesPerTransaction int     `json:"bytes_per_transaction,omitzero"`
	OfferedRate         float64 `json:"offered_rate,omitzero"`
	ShedRate            float64 `json:"shed_rate,omitzero"`
	RecoveredRate       float64 `json:"recovered_rate,omitzero"`
	SlowestHealthMS     float64 `json:"slowest_health_ms,omitzero"`
	SlowestCallbackMS   float64 `json:"slowest_callback_ms,omitzero"`

	Lines         int     `json:"lines,omitzero"`
	Sellers       int     `json:"sellers,omitzero"`
	Accounts      int     `json:"accounts,omitzero"`
	ImportPeakMB  int     `json:"import_peak_mb,omitzero"`
	Seconds       float64 `json:"seconds,omitzero"`
	OfTenth       float64 `json:"of_tenth,omitzero"` // its time, divided by that at a tenth of the size
	Payments      int     `json:"payments,omitzero"` // completed meanwhile
	PaymentMeanMS float64 `json:"payment_mean_ms,omitzero"`
	PaymentP99MS  float64 `json:"payment_p99_ms,omitzero"`

	Orders         *orderFigures `json:"orders,omitzero"`
	BaselineOrders *orderFigures `json:"baseline_orders,omitzero"`
}

func compare(name string, measured, baseline sample, against string) scenario {
	mean, p99 := measured.milliseconds()
	return scenario{
		Name: name, Rate: rounded(measured.rate()), BaselineRate: rounded(baseline.rate()),
		Ratio:  rounded(measured.rate() / baseline.rate()),
		MeanMS: rounded(mean), P99MS: rounded(p99), Baseline: against,
	}
}

func rounded(figure float64) float64 { return math.Round(figure*100) / 100 }

func printJSON(out io.Writer, scenarios []scenario) error {
	return json.MarshalEncode(jsontext.NewEncoder(out, jsontext.WithIndent("  ")),
		map[string][]scenario{"scenarios": scenarios})
}

func printTable(out io.Writer, scenarios []scenario) error {
	var rows, notes strings.Builder
	rows.WriteString("\nSCENARIO\tA SECOND\tMEAN MS\tP99 MS\tBASELINE\tRATIO\tTHE BASELINE IS\n")
	for _, s := range scenarios {
		fmt.Fprintf(&rows, "%s\t%.0f\t%.1f\t%.1f\t%.0f\t%.2f\t%s\n", s.Name, s.Rate, s.MeanMS, s.P99MS, s.BaselineRate,
			s.Ratio, s.Baseline)
		if s.Orders != nil {
			fmt.Fprintf(&notes, "%s: %s.\n", s.Name, s.Orders)
		}
		if s.BaselineOrders != nil {
			fmt.Fprintf(&notes, "%s, the baseline: %s.\n", s.Name, s.BaselineOrders)
		}
		if s.OfUniform > 0 {
			fmt.Fprintf(&notes, "%s: %.2f of the rate of uniform.\n", s.Name, s.OfUniform)
		}
		if s.OfferedRate > 0 {
			fmt.Fprintf(&notes, "%s: offered %.0f a second and shed %.0f; the slowest health check took %.0f ms, and "+
				"callback %.0f ms; %.0f a second afterwards.\n",
				s.Name, s.OfferedRate, s.ShedRate, s.SlowestHealthMS, s.SlowestCallbackMS, s.RecoveredRate)
		}
		size, unit := s.Lines, "lines"
		if s.Sellers > 0 {
			size, unit = s.Sellers, "sellers"
		} else if s.Accounts > 0 {
			size, unit = s.Accounts, "accounts"
		}
		if size > 0 {
			fmt.Fprintf(&notes, "%s: %d %s in %.1f s, while %d payments completed (mean %.0f ms, p99 %.0f ms).\n",
				s.Name, size, unit, s.Seconds, s.Payments, s.PaymentMeanMS, s.PaymentP99MS)
		}
		if s.OfTenth > 0 {
			fmt.Fprintf(&notes, "%s: %.1f times as long as a tenth of the %s.\n", s.Name, s.OfTenth, unit)
		}
		if s.PeakMB > 0 && size > 0 {
			fmt.Fprintf(&notes, "%s: the memory of API, worker and benchmark together peaked at %d MB.\n",
				s.Name, s.PeakMB)
		} else if s.PeakMB > 0 {
			fmt.Fprintf(&notes, "%s: the API's memory peaked at %d MB.\n", s.Name, s.PeakMB)
		}
		if s.ImportPeakMB > 0 {
			fmt.Fprintf(&notes, "%s: the command's memory peaked at %d MB.\n", s.Name, s.ImportPeakMB)
		}
		if s.BytesPerTransaction > 0 {
			fmt.Fprintf(&notes, "%s: %d bytes stored for each transaction, with its key, entries, event and indexes.\n",
				s.Name, s.BytesPerTransaction)
		}
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, rows.String()+"\n"+notes.String()); err != nil {
		return err
	}
	return table.Flush()
}
