package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/workflows"
)

// defaults gives the flags the platform's own defaults.
var defaults = kong.Vars{
	"connections":    strconv.Itoa(app.DefaultConnections),
	"namespace":      app.DefaultNamespace,
	"task_queue":     app.DefaultTaskQueue,
	"commit_lanes":   strconv.Itoa(ledger.DefaultBatching.Lanes),
	"attribute_size": strconv.Itoa(workflows.DefaultAttributeSize),
	"commit_size":    strconv.Itoa(ledger.DefaultBatching.Size),
}

type databaseFlag struct {
	DatabaseURL string `required:"" placeholder:"URL" help:"PostgreSQL 15 or newer, as postgres://user:password@host/database."`
}

// open connects for a short command.
func (f databaseFlag) open(ctx context.Context) (*postgres.DB, error) {
	return app.OpenDatabase(ctx, f.DatabaseURL, 2)
}

type standbyFlag struct {
	StandbyURL string `placeholder:"URL" help:"A streaming standby of the database, for reports, exports and verify."`
}

type configFlag struct {
	Config string `required:"" type:"existingfile" placeholder:"FILE" help:"The YAML configuration."`
}

type logFlag struct {
	LogLevel zapcore.Level `default:"info" help:"debug, info, warn or error."`
}

type publicURLFlag struct {
	PublicURL string `default:"http://127.0.0.1:8080" help:"Where channels reach the API."`
}

type platformFlags struct {
	databaseFlag
	standbyFlag
	logFlag
	publicURLFlag
	DatabaseConnections   int32  `default:"${connections}" help:"Size of the main connection pool."`
	TemporalAddress       string `default:"127.0.0.1:7233" help:"Temporal's frontend."`
	TemporalNamespace     string `default:"${namespace}" help:"Temporal's namespace."`
	TemporalUIURL         string `name:"temporal-ui-url" default:"http://127.0.0.1:8233" help:"Where workflow_url points."`
	TemporalAttributeSize int    `default:"${attribute_size}" help:"Temporal's limit on a search attribute, in bytes, which bounds the orders that share a workflow."`
	TaskQueue             string `default:"${task_queue}" help:"Temporal's task queue."`
	CommitLanes           int    `default:"${commit_lanes}" help:"Ledger commits in flight, 1 to 64."`
	CommitSize            int    `default:"${commit_size}" help:"Requests that may share one ledger commit, 1 to 1000."`
	Config                string `type:"existingfile" placeholder:"FILE" help:"The YAML configuration."`
	AllowSandbox          bool   `help:"Accept a channel of type sandbox, whose money is not real."`

	TemporalAccess app.TemporalAccess `embed:""`
	traceFlags
}

// Validate is called by kong.
func (f platformFlags) Validate() error {
	within := func(flag string, value, most int) error {
		if value < 1 || value > most {
			return fmt.Errorf("%s must be from 1 to %d", flag, most)
		}
		return nil
	}
	return cmp.Or(
		within("--database-connections", int(f.DatabaseConnections), 1000),
		within("--commit-lanes", f.CommitLanes, 64),
		within("--temporal-attribute-size", f.TemporalAttributeSize, 16<<10),
		within("--commit-size", f.CommitSize, 1000),
		checkURL("--public-url", f.PublicURL),
		checkURL("--temporal-ui-url", f.TemporalUIURL),
		checkAddress("--temporal-address", f.TemporalAddress),
		checkName("--temporal-namespace", f.TemporalNamespace),
		checkName("--task-queue", f.TaskQueue),
		f.checkTracing())
}

func (f platformFlags) options(log *zap.Logger) app.Options {
	return app.Options{
		DatabaseURL: f.DatabaseURL, Connections: f.DatabaseConnections,
		TemporalAddress: f.TemporalAddress, Namespace: f.TemporalNamespace, TemporalUIURL: f.TemporalUIURL,
		TaskQueue: f.TaskQueue, AttributeSize: f.TemporalAttributeSize,
		PublicURL: f.PublicURL, Log: log, TemporalAccess: f.TemporalAccess,
		Batching: ledger.Batching{Lanes: f.CommitLanes, Size: f.CommitSize, Queue: ledger.DefaultBatching.Queue},
	}
}

// run opens the platform for as long as work takes.
func (f platformFlags) run(ctx context.Context, part string, work func(*app.Platform, *zap.Logger) error) error {
	file, err := config.Load(f.Config)
	if err != nil {
		return err
	}
	for _, channel := range file.Channels {
		if channel.Type == "sandbox" && !f.AllowSandbox {
			return fmt.Errorf("channel %q is a sandbox, which fills wallets with money that is not real: remove it, "+
				"or pass --allow-sandbox", channel.Name)
		}
	}
	log, flush := app.NewLog(os.Stderr, f.LogLevel)
	defer flush()
	tracer, flushTraces, err := f.openTracer(ctx, part, log)
	if err != nil {
		return err
	}
	defer flushTraces()
	options := f.options(log)
	options.Config, options.Tracer = file, tracer
	// A restore serves nobody, and must work on the data of `payloom up` too.
	options.FollowsTestClock = part == "restore"
	p, err := app.Open(ctx, options)
	if err != nil {
		return err
	}
	defer p.Close()
	if f.StandbyURL != "" {
		if err := p.UseStandby(ctx, f.StandbyURL); err != nil {
			return err
		}
	}
	return work(p, log)
}

// checkURL does not quote the value, which may hold a password.
func checkURL(flag, value string) error {
	unfit := fmt.Errorf("%s must be an http or https URL, with no user, query or fragment", flag)
	parsed, err := url.Parse(value)
	if err != nil {
		return unfit
	}
	if parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.User != nil ||
		strings.ContainsAny(value, "?#") {
		return unfit
	}
	return nil
}

func checkAddress(flag, value string) error {
	_, port, err := net.SplitHostPort(value)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf("%s must be HOST:PORT, with no scheme", flag)
	}
	return nil
}

var temporalName = regexp.MustCompile(`^[^\s"'\\]{1,200}$`)

func checkName(flag, value string) error {
	if !temporalName.MatchString(value) {
		return fmt.Errorf("%s must be 1 to 200 characters, with no space, quotation mark or backslash", flag)
	}
	return nil
}
