package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/books/verify"
	"github.com/payloom/payloom/internal/ops/restore"
)

type restoreCommand struct {
	Check   restoreCheck   `cmd:"" help:"Ask the channels what the backup has missed, and list what is in the way. Exits 0 once it is safe to resume."`
	Release restoreRelease `cmd:"" help:"Let orders that a restore holds go out, once you know that they have not been paid."`
	Payees  restorePayees  `cmd:"" help:"List the payees that may have been changed since the backup, a line of JSON each, or confirm them."`
	Resume  restoreResume  `cmd:"" help:"Let money go out again, if that is safe."`
	Begin   restoreBegin   `cmd:"" help:"Treat the database as restored although Payloom has not noticed it, or date its backup earlier."`
}

// restoreFlags are those of a worker.
type restoreFlags struct{ platformFlags }

func (f restoreFlags) with(ctx context.Context, work func(*app.Platform) error) error {
	if f.Config == "" {
		return errors.New(
			"--config is required: without the channels, there is nobody to ask what the backup has missed",
		)
	}
	return f.run(ctx, "restore", func(p *app.Platform, _ *zap.Logger) error {
		if _, err := p.CheckForRestore(ctx); err != nil {
			return err
		}
		return work(p)
	})
}

type restoreBegin struct {
	restoreFlags
	BackupTime time.Time `placeholder:"TIME" help:"When the backup began, as 2026-03-31T02:00:00Z. By default, the time of its last event."`
}

func (c *restoreBegin) Run(ctx context.Context) error {
	return c.with(ctx, func(p *app.Platform) error {
		gap, err := p.Restore().Begin(ctx, c.BackupTime)
		if err != nil {
			return err
		}
		if _, err := p.CheckForRestore(ctx); err != nil {
			return err
		}
		if _, err := carryOn(ctx, p, gap); err != nil {
			return err
		}
		fmt.Println("With a worker running, run `payloom restore check`.")
		return nil
	})
}

type restoreCheck struct{ restoreFlags }

var errNotSafe = errors.New(
	"it is not safe to resume yet: see to what is listed above, then run `payloom restore check`",
)

func (c *restoreCheck) Run(ctx context.Context) error {
	return c.with(ctx, func(p *app.Platform) error {
		gap, err := p.Restore().Gap(ctx)
		if errors.Is(err, restore.ErrNone) {
			return queryStragglers(ctx, p)
		} else if err != nil {
			return err
		}
		obstacles, err := carryOn(ctx, p, gap)
		if err != nil {
			return err
		}
		if obstacles > 0 {
			return errNotSafe
		}
		fmt.Println("It is safe to resume: run `payloom restore resume`.")
		return nil
	})
}

// queryStragglers is for the orders that were still stopped when a restore was resumed in spite of them.
func queryStragglers(ctx context.Context, p *app.Platform) error {
	fmt.Println("No restore is in progress.")
	missing, err := queryOrders(ctx, p.Restore())
	if err != nil {
		return err
	}
	held, err := heldOrders(ctx, p.Restore())
	if err != nil {
		return err
	}
	unconfirmed, err := p.Restore().UnconfirmedPayees(ctx)
	if err != nil {
		return err
	}
	if stopped := slices.Concat(missing, held, unconfirmed); len(stopped) > 0 {
		return fmt.Errorf("orders or payees of an earlier one are still stopped:\n%s", strings.Join(stopped, "\n"))
	}
	return nil
}

func heldOrders(ctx context.Context, service *restore.Service) ([]string, error) {
	held, err := service.HeldOrders(ctx)
	return slicex.Map(held, restore.HeldOrder.String), err
}

type restoreRelease struct {
	restoreFlags
	Reason string     `required:"" env:"-" help:"How you know that they have not been paid. It goes into the audit log."`
	Orders []id.Order `arg:"" name:"order" help:"The IDs of up to 10,000 refunds, payouts and charges of saved methods."`
}

const mostReleased = 10_000

func (c *restoreRelease) Run(ctx context.Context) error {
	var in validate.Checker
	if strings.TrimSpace(in.Text("--reason", c.Reason, validate.MaxDescription)) == "" {
		in.Fail("--reason", "is required")
	}
	if len(c.Orders) > mostReleased {
		in.Fail("order", "at most %d can be released at once", mostReleased)
	}
	if err := in.Err(); err != nil {
		return err
	}
	return c.with(ctx, func(p *app.Platform) error {
		if err := p.Restore().Release(ctx, c.Orders, c.Reason); err != nil {
			return err
		}
		fmt.Printf("Orders that were released: %d.\n", len(c.Orders))
		return nil
	})
}

type restoreResume struct {
	restoreFlags
	Override string `env:"-" placeholder:"REASON" help:"Resume although it is not safe, for this reason, which goes into the audit log."`
}

func (c *restoreResume) Run(ctx context.Context) error {
	var in validate.Checker
	if in.Text("--override", c.Override, validate.MaxDescription); in.Err() != nil {
		return in.Err()
	}
	return c.with(ctx, func(p *app.Platform) error {
		gap, err := p.Restore().Gap(ctx)
		if err != nil {
			return err
		}
		obstacles, err := carryOn(ctx, p, gap)
		if err != nil {
			return err
		}
		if obstacles > 0 && strings.TrimSpace(c.Override) == "" {
			return errNotSafe
		}
		if err := p.Restore().Resume(ctx, gap, c.Override); err != nil {
			return err
		}
		fmt.Println("Refunds and payouts go out again, within 30 seconds, except any that are listed above.")
		return nil
	})
}

// carryOn queries the unanswered orders and starts the reconciliations that the gap lacks. It prints and counts what
// still blocks the restore.
func carryOn(ctx context.Context, p *app.Platform, gap restore.Gap) (int, error) {
	fmt.Printf("Refunds and payouts are paused. The books have forgotten what happened from %s to %s.\n",
		gap.From.Format(time.RFC3339), gap.To.Format(time.RFC3339))
	ended, err := p.EndWorkflows(ctx, gap.To)
	if err != nil {
		return 0, fmt.Errorf("%w; money stays paused, and this command may be repeated", err)
	}
	fmt.Printf("Workflows that were ended: %d.\n", ended)
	service := p.Restore()
	obstacles, err := queryOrders(ctx, service)
	if err != nil {
		return 0, err
	}
	days, err := service.Unreconciled(ctx, gap)
	if err != nil {
		return 0, err
	}
	if len(obstacles) == 0 { // A run could not book the lines of orders that are still stopped.
		runs, err := service.AcceptRuns(ctx, days)
		if err := cmp.Or(err, p.StartReconciliations(ctx, runs)); err != nil {
			return 0, err
		}
	}
	for _, day := range days {
		obstacles = append(obstacles, day.String())
	}
	open, err := service.OpenBreaks(ctx, gap)
	if err != nil {
		return 0, err
	}
	if obstacles = append(obstacles, open...); len(obstacles) == 0 { // Last, because it reads all the books.
		report, err := verify.Books(ctx, p.DB)
		if err != nil {
			return 0, err
		}
		for _, violation := range report.Violations {
			obstacles = append(obstacles, fmt.Sprint(violation))
		}
	}
	held, err := heldOrders(ctx, service)
	if err != nil {
		return 0, err
	}
	unconfirmed, err := service.UnconfirmedPayees(ctx)
	if err != nil {
		return 0, err
	}
	obstacles = slices.Concat(obstacles, held, unconfirmed)
	for _, obstacle := range obstacles {
		fmt.Println("In the way:", obstacle)
	}
	return len(obstacles), nil
}

func queryOrders(ctx context.Context, service *restore.Service) (missing []string, err error) {
	answers, err := service.QueryOrders(ctx)
	for _, state := range slices.Sorted(maps.Keys(answers.Counts)) {
		fmt.Printf("Open orders that are %s at their channels: %d.\n", state, answers.Counts[state])
	}
	return answers.Missing, err
}
