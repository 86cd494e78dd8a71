// Package up owns `payloom up`: the whole platform on one machine, with its data in one folder.
package up

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"

	"go.uber.org/zap/zapcore"

	"github.com/payloom/payloom/cmd/payloom/demo"
	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/infra/config"
)

// Command is `payloom up`.
type Command struct {
	Data      string        `placeholder:"DIR" help:"Where everything is kept. By default, payloom in your data folder."`
	Port      uint16        `default:"8080" help:"The API's port. The others are the usual ones if free, else any."`
	Demo      bool          `help:"Once ready, take some orders through."`
	Config    string        `type:"existingfile" placeholder:"FILE" help:"A YAML configuration, to which the channels sandbox and sandbox-bank are added."`
	PublicURL string        `placeholder:"URL" help:"Where real channels can call back, such as a tunnel to the API's port."`
	LogLevel  zapcore.Level `default:"info" help:"debug, info, warn or error."`
}

// Run starts everything, and stops it again when ctx ends.
func (c *Command) Run(ctx context.Context) error {
	err := c.run(ctx)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (c *Command) run(ctx context.Context) (err error) {
	file, err := config.Load(c.Config)
	if err != nil {
		return err
	}
	if c.Data == "" {
		if c.Data, err = devstack.DefaultDir(); err != nil {
			return err
		}
	}
	say := func(message string) { fmt.Println(message) }
	stack, err := devstack.Open(c.Data, say)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stack.Close()) }()
	if err := removeEnv(stack.Dir()); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(int(c.Port)))
	if err != nil {
		return fmt.Errorf("--port: %w", err)
	}

	local, err := Start(ctx, stack, listener, Options{
		Config: file, PublicURL: c.PublicURL, LogLevel: c.LogLevel, UsualPorts: true, Progress: say, TestClock: true,
	})
	if err != nil {
		return err
	}
	defer local.Stop()
	signIn, err := local.ensureStaff(ctx)
	if err != nil {
		return err
	}
	if err := writeEnv(stack.Dir(), local.Env); err != nil {
		return err
	}
	if c.Demo {
		fmt.Println()
		walk := demo.Command{
			URL: local.URL, APIKey: string(local.APIKey), OperatorKey: string(local.OperatorKey),
			SandboxURL: local.SandboxURL,
		}
		if err := walk.Walk(ctx, os.Stdout); err != nil {
			return fmt.Errorf("the demo failed: %w; see %s, or start without --demo", err, logPath(stack.Dir()))
		}
	}
	printWelcome(stack.Dir(), local.Env, signIn)
	tellOfClock()
	if err := local.tellOfRestore(ctx, c.Config); err != nil {
		return err
	}
	err = local.Wait(ctx)
	say("Stopping.")
	return err
}
