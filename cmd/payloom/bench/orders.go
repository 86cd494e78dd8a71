package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/payloom/payloom/cmd/payloom/cpuprofile"
	"github.com/payloom/payloom/cmd/payloom/up"
	"github.com/payloom/payloom/internal/dev/devstack"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	defaultBurstClients = 500
	warmUpClients       = 4
	workflowEach        = "a workflow for each order"
)

// orderFlags are the flags that only the orders suite has.
type orderFlags struct {
	AtOnce        int           `default:"1000" help:"Payments in the at_once scenario."`
	Backlog       int           `default:"5000" help:"Payments that wait for Temporal in the recovery scenario. Its baseline has at most 1000."`
	Checkouts     int           `default:"50000" help:"Unpaid payments in the checkouts scenario."`
	AttributeSize int           `placeholder:"BYTES" help:"Bound shared workflows as on a Temporal with this limit on a search attribute. Its own default is 2048."`
	CheckoutAge   time.Duration `default:"1m" help:"How long the last of them has waited when they are measured, up to 20m."`
}

func (f orderFlags) check() error {
	switch {
	case f.AtOnce < 1 || f.AtOnce > 5000:
		return errors.New("--at-once must be from 1 to 5000")
	case f.Backlog < 1 || f.Backlog > 100_000:
		return errors.New("--backlog must be from 1 to 100000")
	case f.Checkouts < 1 || f.Checkouts > 500_000:
		return errors.New("--checkouts must be from 1 to 500000")
	case f.AttributeSize < 0 || f.AttributeSize > devstack.AttributeSize:
		return fmt.Errorf("--attribute-size must be from 1 to %d", devstack.AttributeSize)
	case f.CheckoutAge < 0 || f.CheckoutAge > 20*time.Minute:
		return errors.New("--checkout-age must be from 0s to 20m")
	}
	return nil
}

type orderScenario struct {
	name    string
	measure func(orderSuite, context.Context, string) (orderFigures, error)
}

// These are compared with the same load on a second platform, which gives each order a workflow.
var comparedScenarios = []orderScenario{
	{"payment", orderSuite.lonePayments},
	{"transfer", orderSuite.loneTransfers},
	{"payment_burst", orderSuite.paymentBurst},
	{"transfer_burst", orderSuite.transferBurst},
	{"at_once", orderSuite.atOnce},
	{"recovery", orderSuite.recovery},
}

// measureOrders gives the baselines servers of their own, because Temporal slows down as its database grows.
func (c *Command) measureOrders(ctx context.Context, stack *devstack.Stack) ([]scenario, error) {
	wanted := slices.DeleteFunc(slices.Clone(comparedScenarios), func(s orderScenario) bool { return !c.wants(s.name) })
	var measured []orderFigures
	var checkouts []scenario
	err := c.withPlatform(ctx, stack, up.Options{AttributeSize: c.AttributeSize}, func(o orderSuite) (err error) {
		if measured, err = o.measureEach(ctx, wanted); err != nil {
			return err
		}
		if c.wants("checkouts") {
			checkouts = make([]scenario, 1)
			checkouts[0], err = o.checkouts(ctx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	baselines, err := c.measureBaselines(ctx, wanted)
	if err != nil {
		return nil, err
	}
	scenarios := make([]scenario, len(wanted))
	for n, each := range wanted {
		scenarios[n] = measured[n].beside(each.name, baselines[n], workflowEach)
	}
	return slices.Concat(scenarios, checkouts), nil
}

func (c *Command) measureBaselines(ctx context.Context, wanted []orderScenario) ([]orderFigures, error) {
	baselines := make([]orderFigures, len(wanted))
	if c.NoBaseline || len(wanted) == 0 {
		return baselines, nil
	}
	say("The baselines, with %s.", workflowEach)
	stack, err := devstack.OpenTemp(nil)
	if err != nil {
		return nil, err
	}
	err = c.withPlatform(ctx, stack, up.Options{WorkflowPerOrder: true}, func(o orderSuite) (err error) {
		baselines, err = o.measureEach(ctx, wanted)
		return err
	})
	return baselines, err
}

// withPlatform runs work on a warm platform, verifies its books, and closes the stack.
func (c *Command) withPlatform(
	ctx context.Context, stack *devstack.Stack, options up.Options, work func(orderSuite) error,
) (err error) {
	defer func() { err = errors.Join(err, stack.Close()) }()
	o, err := c.startPlatformWith(ctx, stack, options)
	if err != nil {
		return err
	}
	defer o.stop()
	if _, err := runClients(ctx, slices.Repeat([]operation{o.pay, o.transfer}, warmUpClients), c.warmUp()); err != nil {
		return err
	}
	if err := work(o); err != nil {
		return err
	}
	return verifyBooks(ctx, o.local.Platform.DB)
}

func (o orderSuite) measureEach(ctx context.Context, scenarios []orderScenario) ([]orderFigures, error) {
	all := make([]orderFigures, len(scenarios))
	for n, each := range scenarios {
		say("%s:", each.name)
		figures, err := each.measure(o, ctx, each.name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", each.name, err)
		}
		say("  %s", figures)
		all[n] = figures
	}
	return all, nil
}

// profiled is cpuOf, with a profile if one was asked for.
func (o orderSuite) profiled(name string, work func() error) (used cpu, elapsed time.Duration, err error) {
	if o.isBaseline {
		name += "-baseline"
	}
	path := ""
	if o.Profiles != "" {
		path = filepath.Join(o.Profiles, name+".prof")
	}
	err = cpuprofile.Record(path, func() (err error) {
		used, elapsed, err = cpuOf(work)
		return err
	})
	return used, elapsed, err
}

func (o orderSuite) burstClients() int { return cmp.Or(o.Clients, defaultBurstClients) }

func (o orderSuite) lonePayments(ctx context.Context, name string) (orderFigures, error) {
	return o.repeat(ctx, name, sm.Payment, o.pay, 1)
}

func (o orderSuite) loneTransfers(ctx context.Context, name string) (orderFigures, error) {
	return o.repeat(ctx, name, sm.Transfer, o.transfer, 1)
}

func (o orderSuite) paymentBurst(ctx context.Context, name string) (orderFigures, error) {
	return o.repeat(ctx, name, sm.Payment, o.async().pay, o.burstClients())
}

func (o orderSuite) transferBurst(ctx context.Context, name string) (orderFigures, error) {
	return o.repeat(ctx, name, sm.Transfer, o.async().transfer, o.burstClients())
}

// repeat has each client create an order as soon as its last one has succeeded.
func (o orderSuite) repeat(
	ctx context.Context, name string, kind sm.Kind, operate operation, clients int,
) (orderFigures, error) {
	since := time.Now()
	var measured sample
	used, _, err := o.profiled(name, func() (err error) {
		measured, err = runClients(ctx, slices.Repeat([]operation{operate}, clients), o.Duration)
		return err
	})
	if err != nil {
		return orderFigures{}, err
	}
	return figuresOf(measured, used), o.confirm(ctx, kind, since, len(measured.latencies))
}

// confirm refuses a measurement unless the database has exactly one success for each that was counted.
func (o orderSuite) confirm(ctx context.Context, kind sm.Kind, since time.Time, counted int) error {
	var stored int
	err := o.watcher.db.QueryRow(ctx, `
		SELECT count(*) FROM orders
		WHERE tenant = $1 AND kind = $2 AND status IN ('paid', 'settled') AND created_at >= $3`,
		up.Tenant, kind, since).Scan(&stored)
	if err == nil && stored != counted {
		err = fmt.Errorf("%d orders were counted, but %d have succeeded", counted, stored)
	}
	return err
}
