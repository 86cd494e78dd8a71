package up

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"slices"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/sync/errgroup"
	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/notify/send"
	"github.com/payloom/payloom/internal/staff/identity/operators"
	"github.com/payloom/payloom/sandbox"
)

// What a local platform comes with.
const (
	Tenant  id.Tenant = "default"
	Channel string    = "sandbox"
)

const database = "payloom"

type ports struct{ postgres, temporal, temporalUI, sandbox int }

var usualPorts = ports{postgres: 5432, temporal: 7233, temporalUI: 8233, sandbox: 8090}

// Options shapes a local platform.
type Options struct {
	Config     config.File
	LogLevel   zapcore.Level
	PublicURL  string // where channels call back, if not at the listener
	UsualPorts bool
	TestClock  bool
	Progress   devstack.Progress

	AttributeSize    int  // if it is to be less than Temporal takes
	WorkflowPerOrder bool // the baseline of the benchmarks
}

// Local is the API, a worker and the sandbox running in this process, on a stack's servers.
type Local struct {
	Env
	Platform *app.Platform
	Log      *zap.Logger

	stack        *devstack.Stack
	options      Options
	ports        ports
	temporal     *devstack.Temporal
	api, sandbox *app.Server
	provider     *sandbox.Provider
	stopWorker   func() // nil while none runs
	stops        []func()
}

// Start brings a local platform up, with its API on listener, which it takes over.
func Start(ctx context.Context, stack *devstack.Stack, listener net.Listener, options Options) (_ *Local, err error) {
	l := &Local{stack: stack, options: options, Env: Env{URL: "http://" + listener.Addr().String()}}
	l.onStop(func() { _ = listener.Close() }) // Once served, it is closed already.
	defer func() {
		if err != nil {
			l.Stop()
		}
	}()
	if options.UsualPorts {
		l.ports = usualPorts
	}
	l.openLog()
	if err := l.startServers(ctx); err != nil {
		return nil, err
	}
	if options.Progress != nil {
		options.Progress("Starting the sandbox channel, the worker and the API.")
	}
	channel, err := l.startSandbox()
	if err != nil {
		return nil, err
	}
	return l, l.startPlatform(ctx, listener, channel)
}

func logPath(dir string) string { return filepath.Join(dir, "logs", "payloom.log") }

func (l *Local) openLog() {
	const megabytes = 100
	file := &lumberjack.Logger{Filename: logPath(l.stack.Dir()), MaxSize: megabytes, MaxBackups: 1}
	log, flush := app.NewLog(file, l.options.LogLevel)
	l.Log = log
	l.onStop(func() {
		flush()
		_ = file.Close() // There is nowhere left to report it.
	})
}

func (l *Local) startServers(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		postgres, err := l.stack.StartPostgres(ctx, l.ports.postgres)
		if err != nil {
			return err
		}
		if err := postgres.EnsureDatabase(ctx, database); err != nil {
			return err
		}
		l.DatabaseURL = postgres.URL(database)
		if _, err := app.Migrate(ctx, l.DatabaseURL); err != nil {
			return err
		}
		l.APIKey, err = ensureKey(ctx, l.stack.Dir(), l.DatabaseURL)
		return err
	})
	group.Go(func() error {
		temporal, err := l.stack.StartTemporal(ctx, l.ports.temporal, l.ports.temporalUI)
		if err == nil {
			l.temporal, l.TemporalAddress, l.TemporalUIURL = temporal, temporal.Address, temporal.UIURL
		}
		return err
	})
	return group.Wait()
}

func (l *Local) startSandbox() (config.Channel, error) {
	secret, err := ensureSecret(l.stack.Dir(), "sandbox-secret")
	if err != nil {
		return config.Channel{}, err
	}
	listener, err := l.listenForSandbox()
	if err != nil {
		return config.Channel{}, err
	}
	l.SandboxURL = "http://" + listener.Addr().String()
	log := l.Log.Named(Channel)
	provider, err := sandbox.Open(sandbox.Config{
		Dir: filepath.Join(l.stack.Dir(), Channel), Secret: secret, PublicURL: l.SandboxURL, Logger: log,
		Forward: l.forward, Clock: l.sandboxClock(),
	})
	if err != nil {
		return config.Channel{}, errors.Join(err, listener.Close())
	}
	l.provider, l.sandbox = provider, app.Serve(listener, provider, log)
	l.onStop(func() {
		l.sandbox.Stop()
		if err := provider.Close(); err != nil {
			log.Error("the sandbox did not close cleanly", zap.Error(err))
		}
	})
	settings, err := config.SettingsOf(map[string]string{"url": l.SandboxURL, "secret": secret})
	channel := config.Channel{Name: Channel, Type: "sandbox", Tenant: Tenant, FeePercent: "0.6", Settings: settings}
	channel.Breaker.Failures = 1000 // Its scenarios fail on purpose.
	if slices.ContainsFunc(l.options.Config.Channels, func(other config.Channel) bool {
		return other.Tenant == Tenant
	}) {
		channel.Routes = []config.Route{} // A real payment must never fail over to pretend money.
	}
	return channel, err
}

func (l *Local) startPlatform(ctx context.Context, listener net.Listener, sandbox config.Channel) error {
	file, err := withOwnChannels(l.stack.Dir(), l.options.Config, sandbox)
	if err != nil {
		return err
	}
	file.Console.URL = cmp.Or(file.Console.URL, l.URL)
	file.Console.RequireSecondFactor = cmp.Or(file.Console.RequireSecondFactor, string(operators.OptionalForAll))
	file.Notifications.AllowNetworks = slices.Concat(file.Notifications.AllowNetworks, send.Loopback)
	l.Platform, err = app.Open(ctx, app.Options{
		DatabaseURL: l.ownDatabaseURL(), FollowsTestClock: l.options.TestClock,
		TemporalAddress: l.TemporalAddress, TemporalUIURL: l.TemporalUIURL,
		PublicURL: cmp.Or(l.options.PublicURL, l.URL), Config: file, Log: l.Log,
		AttributeSize: cmp.Or(l.options.AttributeSize, devstack.AttributeSize), WorkflowPerOrder: l.options.WorkflowPerOrder,
	})
	if err != nil {
		return err
	}
	l.onStop(l.Platform.Close)
	if err := l.moveLinks(ctx); err != nil {
		return err
	}
	startClock, err := l.addTestClock()
	if err != nil {
		return err
	}
	handler, err := l.Platform.Handler()
	if err != nil {
		return err
	}
	if l.stopWorker, err = l.Platform.StartWorker(ctx); err != nil {
		return err
	}
	l.onStop(l.endWorker)
	startClock(ctx)
	l.api = app.Serve(listener, handler, l.Log)
	l.onStop(l.api.Stop)
	metrics, err := devstack.Listen(0)
	if err != nil {
		return err
	}
	l.MetricsURL = "http://" + metrics.Addr().String() + "/metrics"
	l.onStop(app.Serve(metrics, l.Platform.WorkerMetrics(), l.Log).Stop)
	return nil
}

func (l *Local) endWorker() {
	if l.stopWorker != nil {
		l.stopWorker()
		l.stopWorker = nil
	}
}

// WithoutWorker stops the worker, runs work, and starts the worker again.
func (l *Local) WithoutWorker(ctx context.Context, work func() error) (err error) {
	l.endWorker()
	if err := work(); err != nil {
		return err
	}
	l.stopWorker, err = l.Platform.StartWorker(ctx)
	return err
}

// WithoutTemporal kills Temporal, runs work, and starts Temporal again at the same address.
func (l *Local) WithoutTemporal(ctx context.Context, work func() error) error {
	address, err := netip.ParseAddrPort(l.TemporalAddress)
	if err != nil {
		return err
	}
	if err := l.temporal.Kill(); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	temporal, err := l.stack.StartTemporal(ctx, int(address.Port()), l.ports.temporalUI)
	if err != nil {
		return err
	}
	if l.temporal = temporal; temporal.Address != l.TemporalAddress {
		return fmt.Errorf("another program took %s while Temporal was down", l.TemporalAddress)
	}
	return nil
}

// Wait returns when ctx ends, or with the error of a part that has failed.
func (l *Local) Wait(ctx context.Context) (err error) {
	select {
	case <-ctx.Done():
	case err = <-l.stack.Failed():
	case err = <-l.api.Failed():
	case err = <-l.sandbox.Failed():
	}
	return err
}

func (l *Local) onStop(stop func()) { l.stops = append(l.stops, stop) }

// Stop stops the parts in the reverse of the order in which they started. The caller closes the stack.
func (l *Local) Stop() {
	for _, stop := range slices.Backward(l.stops) {
		stop()
	}
	l.stops = nil
}
