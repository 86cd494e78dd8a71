package telemetry

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	// Together they stay within Prometheus's usual ten seconds.
	gaugeTimeout, gaugesTimeout = 3 * time.Second, 8 * time.Second
	daysWatched                 = 7
)

// Schedule is when a channel's day is reconciled.
type Schedule struct {
	Channel string
	Tenant  id.Tenant
	Zone    *time.Location
	At      time.Time // only its hour and minute count
}

// lastDue returns the latest day whose run should have started by now.
func (s Schedule) lastDue(now time.Time) calendar.Date {
	yesterday, local := calendar.DateOf(now, s.Zone).AddDays(-1), now.In(s.Zone)
	if local.Hour()*60+local.Minute() < s.At.Hour()*60+s.At.Minute() {
		return yesterday.AddDays(-1)
	}
	return yesterday
}

// Books is the gauges that are read from the database on each scrape. Every worker reports the same values.
type Books struct {
	DB         *postgres.DB
	Schedules  []Schedule
	Transports []string // those that are configured, as tenant/medium
	Log        *zap.Logger

	oneScrape sync.Mutex // so that scrapes take one connection between them
}

var unreadable = prometheus.NewDesc("payloom_unreadable_gauges",
	"Gauges that the database did not yield in this scrape.", nil, nil)

// Describe implements [prometheus.Collector].
func (b *Books) Describe(to chan<- *prometheus.Desc) {
	to <- unreadable
	for _, g := range gauges {
		to <- g.describe()
	}
}

// Collect implements [prometheus.Collector]. A gauge that cannot be read is left out, and never shown as zero.
func (b *Books) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), gaugesTimeout)
	defer cancel()
	b.oneScrape.Lock()
	defer b.oneScrape.Unlock()
	var failed float64
	arguments := b.arguments(clock.Now())
	for _, g := range gauges {
		samples, err := b.read(ctx, g, arguments)
		if err != nil {
			b.Log.Warn("a gauge could not be read", zap.String("gauge", g.name), zap.Error(err))
			failed++
		}
		for _, sample := range samples {
			to <- sample
		}
	}
	to <- prometheus.MustNewConstMetric(unreadable, prometheus.GaugeValue, failed)
}

func (b *Books) read(ctx context.Context, g gauge, arguments pgx.NamedArgs) ([]prometheus.Metric, error) {
	ctx, cancel := context.WithTimeout(ctx, gaugeTimeout)
	defer cancel()
	return postgres.All(ctx, b.DB, func(row pgx.CollectableRow) (prometheus.Metric, error) {
		var value float64
		var fields []any
		labels := make([]string, len(g.labels))
		for n := range labels {
			fields = append(fields, &labels[n])
		}
		if err := row.Scan(append(fields, &value)...); err != nil {
			return nil, err
		}
		return prometheus.NewConstMetric(g.describe(), prometheus.GaugeValue, value, labels...)
	}, g.query, arguments)
}

func (b *Books) arguments(now time.Time) pgx.NamedArgs {
	var channels, tenants, days []string
	var ends []time.Time
	for _, s := range b.Schedules {
		for back := range daysWatched {
			day := s.lastDue(now).AddDays(-back)
			channels, tenants, days = append(channels, s.Channel), append(tenants, string(s.Tenant)),
				append(days, string(day))
			ends = append(ends, day.AddDays(1).Start(s.Zone))
		}
	}
	return pgx.NamedArgs{
		"transports": b.Transports, "channels": slicex.Map(b.Schedules, func(s Schedule) string { return s.Channel }),
		"day_channels": channels, "day_tenants": tenants, "days": days, "day_ends": ends,
		"partitioned": slicex.Map(postgres.PartitionedTables, func(t postgres.Partitioned) string { return t.Name }),
	}
}
