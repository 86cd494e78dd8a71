package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"time"

	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/sandbox"
)

func listenOn(ctx context.Context, host string, port uint16) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(int(port))))
}

const longestShutdownDelay = 5 * time.Minute

type apiCommand struct {
	platformFlags
	metricsFlag
	Host          string        `default:"127.0.0.1" help:"The address to listen on."`
	Port          uint16        `default:"8080" help:"The port to listen on."`
	ShutdownDelay time.Duration `default:"0s" help:"How long to go on serving after SIGTERM, with /readyz failing, so that a load balancer can move away."`
}

func (c *apiCommand) Run(ctx context.Context) error {
	if c.ShutdownDelay < 0 || c.ShutdownDelay > longestShutdownDelay {
		return fmt.Errorf("--shutdown-delay must be from 0s to %s", longestShutdownDelay)
	}
	tuneMemory(apiSoftLimit)
	return c.run(ctx, "api", func(p *app.Platform, log *zap.Logger) error {
		handler, err := p.Handler()
		if err != nil {
			return err
		}
		listener, err := listenOn(ctx, c.Host, c.Port)
		if err != nil {
			return err
		}
		metrics, err := c.serveMetrics(ctx, p.APIMetrics(), log)
		if err != nil {
			return errors.Join(err, listener.Close())
		}
		defer metrics.Stop()
		log.Info("the API is listening", zap.Stringer("address", listener.Addr()))
		server := app.Serve(listener, handler, log)
		defer server.Stop()
		select {
		case err = <-server.Failed():
		case err = <-metrics.Failed():
		case <-ctx.Done():
			p.Drain()
			log.Info("the API is stopping")
			time.Sleep(c.ShutdownDelay)
		}
		return err
	})
}

type workerCommand struct {
	platformFlags
	metricsFlag
}

func (c *workerCommand) Run(ctx context.Context) error {
	return c.run(ctx, "worker", func(p *app.Platform, log *zap.Logger) error {
		metrics, err := c.serveMetrics(ctx, p.WorkerMetrics(), log)
		if err != nil {
			return err
		}
		defer metrics.Stop()
		stop, err := p.StartWorker(ctx)
		if err != nil {
			return err
		}
		defer stop()
		log.Info("the worker is running")
		select {
		case err = <-metrics.Failed():
		case <-ctx.Done():
			log.Info("the worker is stopping")
		}
		return err
	})
}

type migrateCommand struct{ databaseFlag }

func (c *migrateCommand) Run(ctx context.Context) error {
	applied, err := app.Migrate(ctx, c.DatabaseURL)
	if err == nil {
		fmt.Printf("The schema is up to date: %d migrations were applied.\n", applied)
	}
	return err
}

type sandboxCommand struct {
	logFlag
	Data   string `required:"" placeholder:"DIR" help:"Where it keeps its orders."`
	Secret string `required:"" env:"PAYLOOM_SANDBOX_SECRET" help:"Shared with the platform: it admits its calls and signs callbacks."`
	Host   string `default:"127.0.0.1" help:"The address to listen on."`
	Port   uint16 `default:"8090" env:"PAYLOOM_SANDBOX_PORT" help:"The port to listen on."`
	URL    string `env:"PAYLOOM_SANDBOX_URL" help:"Where buyers reach its pay page, if not at the address it listens on."`
}

func (c *sandboxCommand) Run(ctx context.Context) error {
	log, flush := app.NewLog(os.Stderr, c.LogLevel)
	defer flush()
	listener, err := listenOn(ctx, c.Host, c.Port)
	if err != nil {
		return err
	}
	provider, err := sandbox.Open(sandbox.Config{
		Dir: c.Data, Secret: c.Secret, PublicURL: cmp.Or(c.URL, "http://"+listener.Addr().String()), Logger: log,
	})
	if err != nil {
		return err
	}
	log.Info("the sandbox is listening", zap.Stringer("address", listener.Addr()))
	return cmp.Or(app.Serve(listener, provider, log).Run(ctx), provider.Close())
}
