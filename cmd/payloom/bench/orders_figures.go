package bench

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// orderFigures is one measurement of orders: a scenario's, or its baseline's.
type orderFigures struct {
	Succeeded int     `json:"succeeded"`
	Seconds   float64 `json:"seconds"` // until the last one had
	// These are of the time until an order succeeds, but in at_once until its reply.
	MeanMS    float64 `json:"mean_ms,omitzero"`
	MedianMS  float64 `json:"median_ms,omitzero"`
	P99MS     float64 `json:"p99_ms,omitzero"`
	SlowestMS float64 `json:"slowest_ms,omitzero"`
	CPUMS     cpu     `json:"cpu_ms,omitzero"` // for each order

	Replies *replyFigures `json:"replies,omitzero"`
	Waiting *waitFigures  `json:"waiting,omitzero"`
	// FirstAfter is the seconds from Temporal's return until the first order had succeeded.
	FirstAfter float64 `json:"first_after,omitzero"`
}

// replyFigures says how payments that were sent at once were answered.
type replyFigures struct {
	Sent        int `json:"sent"`
	WithPayPage int `json:"with_pay_page"`
	Shed        int `json:"shed"`
}

// waitFigures is what the platform does while no request comes.
type waitFigures struct {
	Checkouts int     `json:"checkouts"`
	Cores     cpu     `json:"cores"`
	QueryRate float64 `json:"query_rate"` // status queries to the channel
}

func figuresOf(measured sample, used cpu) orderFigures {
	f := totalsOf(len(measured.latencies), measured.elapsed, used)
	f.setLatencies(measured.latencies)
	return f
}

func totalsOf(succeeded int, elapsed time.Duration, used cpu) orderFigures {
	return orderFigures{Succeeded: succeeded, Seconds: elapsed.Seconds(), CPUMS: used.times(1000 / float64(succeeded))}
}

func (f *orderFigures) setLatencies(latencies []time.Duration) {
	sorted := slices.Sorted(slices.Values(latencies))
	mean, p99 := sample{latencies: sorted}.milliseconds()
	f.MeanMS, f.P99MS = rounded(mean), rounded(p99)
	f.MedianMS = rounded(sorted[len(sorted)/2].Seconds() * 1000)
	f.SlowestMS = rounded(sorted[len(sorted)-1].Seconds() * 1000)
}

func (f orderFigures) rate() float64 { return float64(f.Succeeded) / f.Seconds }

// beside makes a scenario of the figures and their baseline, which is empty if it was left out.
func (f orderFigures) beside(name string, baseline orderFigures, against string) scenario {
	s := scenario{
		Name: name, Rate: rounded(f.rate()), MeanMS: f.MeanMS, P99MS: f.P99MS, Orders: &f, Baseline: "left out",
	}
	if baseline.Succeeded > 0 {
		s.Baseline, s.BaselineOrders = against, &baseline
		s.BaselineRate, s.Ratio = rounded(baseline.rate()), rounded(f.rate()/baseline.rate())
	}
	return s
}

func (f orderFigures) String() string {
	parts := []string{fmt.Sprintf("%d succeeded in %.1f s, %.0f a second", f.Succeeded, f.Seconds, f.rate())}
	if r := f.Replies; r != nil {
		parts = append(parts,
			fmt.Sprintf("of %d replies, %d had a pay page and %d were shed", r.Sent, r.WithPayPage, r.Shed))
	}
	if f.SlowestMS > 0 {
		parts = append(parts,
			fmt.Sprintf("median %.0f ms, p99 %.0f ms, slowest %.0f ms", f.MedianMS, f.P99MS, f.SlowestMS))
	}
	if f.FirstAfter > 0 {
		parts = append(parts, fmt.Sprintf("the first after %.1f s", f.FirstAfter))
	}
	if f.CPUMS.total() > 0 {
		parts = append(parts, fmt.Sprintf("CPU ms for each %s", f.CPUMS))
	}
	if w := f.Waiting; w != nil {
		parts = append(parts, fmt.Sprintf("idle with %d open checkouts, %.0f status queries a second and cores %s",
			w.Checkouts, w.QueryRate, w.Cores))
	}
	return strings.Join(parts, "; ")
}
