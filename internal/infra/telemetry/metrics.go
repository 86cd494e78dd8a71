// Package telemetry owns what Payloom tells its operators: Prometheus metrics and OpenTelemetry traces.
//
// Counters belong to the process. No label takes its value from a request, so their number is bounded.
package telemetry

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// 0.1 and 0.5 are bounds, because alerts ask about exactly those.
var seconds = []float64{.001, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}

// Process holds the metrics that every process has.
var Process = prometheus.NewRegistry()

func init() {
	Process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
}

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	return promauto.With(Process).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
}

func histogram(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
	return promauto.With(Process).NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets},
		labels)
}

var (
	requests    = counter("payloom_requests_total", "Requests to the API, by how they ended.", "operation", "outcome")
	requestTime = histogram("payloom_request_seconds", "Time to answer a request.", seconds, "operation")

	lockWait = histogram("payloom_ledger_lock_wait_seconds", "Time that a commit took to lock its accounts, or that "+
		"a request was set aside for one.", seconds).WithLabelValues()
	batchSize = histogram("payloom_ledger_batch_size", "Requests that shared one commit.",
		[]float64{1, 2, 5, 10, 25, 50, 100, 250, 500, 1000}).WithLabelValues()

	orderMoves = counter("payloom_orders_total", "Orders that a workflow's step left in a new status.", "kind",
		"channel", "status", "failure_code")
	sliceSize = histogram("payloom_shared_workflow_orders", "Orders that shared one workflow.",
		[]float64{1, 2, 5, 10, 25, 50, 100}).WithLabelValues()
	temporalCalls = counter("payloom_temporal_calls_total", "Attempts to start or wake a workflow.", "outcome")
	channelCalls  = counter("payloom_channel_calls_total",
		"Calls to a channel, by its answer. Unknown and unsent are none.", "channel", "operation", "answer")
	channelTime = histogram("payloom_channel_call_seconds",
		"Time of a call to a channel, with the wait for its turn.", seconds, "channel")
	choreFailures = counter("payloom_chore_failures_total", "Rounds of a worker's chores that failed.", "chore")
	prunedRows    = counter("payloom_pruned_rows_total", "Rows that were deleted for their age.", "table")
)

// Outcome is how a request ended.
type Outcome uint8

// Only the last two are Payloom's fault.
const (
	OK        Outcome = iota
	Declined          // by the books or by risk
	Rejected          // as malformed, unauthorized or over a rate limit
	Abandoned         // by its caller
	Shed              // for lack of room or of a database
	Fault
)

var outcomes = [...]string{
	OK: "ok", Declined: "declined", Rejected: "rejected", Abandoned: "abandoned", Shed: "shed", Fault: "fault",
}

// Route is one operation's metrics, looked up once so that a request pays only for a few atomic adds.
type Route struct {
	ended [len(outcomes)]prometheus.Counter
	took  prometheus.Observer
}

// NewRoute starts each of the operation's counters at zero, so that its first fault shows as an increase.
func NewRoute(operation string) *Route {
	r := &Route{took: requestTime.WithLabelValues(operation)}
	for outcome, name := range outcomes {
		r.ended[outcome] = requests.WithLabelValues(operation, name)
	}
	return r
}

// Answered counts a request.
func (r *Route) Answered(outcome Outcome, took time.Duration) {
	r.ended[outcome].Inc()
	r.took.Observe(took.Seconds())
}

// WaitedForLocks records a wait for accounts that began at that moment.
func WaitedForLocks(since time.Time) { lockWait.Observe(time.Since(since).Seconds()) }

// Committed records a group commit.
func Committed(requests int) { batchSize.Observe(float64(requests)) }

// SharedWorkflow records the start of one.
func SharedWorkflow(orders int) { sliceSize.Observe(float64(orders)) }

// OrderMoved counts an order's new status, once that is committed.
func OrderMoved(kind, channel, status, failureCode string) {
	orderMoves.WithLabelValues(kind, channel, status, failureCode).Inc()
}

// ToldTemporal counts an attempt to start or wake a workflow.
func ToldTemporal(err error) {
	outcome := OK
	if err != nil {
		outcome = Fault
	}
	temporalCalls.WithLabelValues(outcomes[outcome]).Inc()
}

// CalledChannel counts a call to a channel.
func CalledChannel(channel, operation, answer string, took time.Duration) {
	channelCalls.WithLabelValues(channel, operation, answer).Inc()
	channelTime.WithLabelValues(channel).Observe(took.Seconds())
}

// ChoreFailures returns the counter of a chore's failed rounds.
func ChoreFailures(chore string) prometheus.Counter { return choreFailures.WithLabelValues(chore) }

// Pruned counts rows that were deleted for their age.
func Pruned(table string, rows int64) { prunedRows.WithLabelValues(table).Add(float64(rows)) }
