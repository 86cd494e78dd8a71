package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/payloom/payloom/cmd/payloom/up"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/dayclose"
	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	// A day of close_grown has this share of --lines, and its history is this many such days.
	linesPerDayOrder, historyDays = 100, 10
	ordersPerNewWallet            = 10
)

// closeSuite closes one day after another, ahead of the clock: once today is closed, postings join tomorrow.
type closeSuite struct {
	reconcileSuite
	closing   *dayclose.Service
	open      calendar.Date // the first day that takes postings
	statement calendar.Date // the day of the next statement, which must really be over
}

func (c *Command) measureReconciliationAndClose(ctx context.Context, stack *devstack.Stack) ([]scenario, error) {
	reconciled, err := c.measureReconciliation(ctx, stack)
	if err != nil {
		return nil, err
	}
	closed, err := c.measureClose(ctx)
	return append(reconciled, closed...), err
}

// measureClose compares the close of a day on an empty history with that of a like day on a long one.
func (c *Command) measureClose(ctx context.Context) (_ []scenario, err error) {
	if !c.wants("close_grown") {
		return nil, nil
	}
	// The other scenarios' orders would be history.
	stack, err := devstack.OpenTemp(nil)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stack.Close()) }()
	o, err := c.startPlatform(ctx, stack)
	if err != nil {
		return nil, err
	}
	defer o.stop()
	db, today := o.local.Platform.DB, calendar.DateOf(time.Now(), time.UTC)
	ahead := func() time.Time { return postgres.Now().AddDate(0, 1, 0) }
	s := closeSuite{
		reconcileSuite: reconcileSuite{orderSuite: o, db: db, dir: stack.Dir()},
		closing:        o.local.Platform.Closing().WithClock(ahead), open: today, statement: today.AddDays(-5),
	}
	if s.model, err = s.payModel(ctx); err != nil {
		return nil, err
	}
	// A first close works in another way, so it is left out of both measurements.
	if err := s.closeDay(ctx); err != nil {
		return nil, err
	}
	orders := max(10, c.Lines/linesPerDayOrder)
	var took [3]time.Duration
	for n, size := range []int{orders, orders * (historyDays - 1), orders} {
		say("close_grown: storing and reconciling %d payments first.", size)
		if err := s.fillDay(ctx, size); err != nil {
			return nil, err
		}
		if took[n], _, err = s.timed(ctx, func() error { return s.closeDay(ctx) }); err != nil {
			return nil, err
		}
		say("  closing takes %.2f s", took[n].Seconds())
	}
	empty, grown := took[0].Seconds(), took[2].Seconds()
	return []scenario{{
		Name: "close_grown", Rate: rounded(float64(orders) / grown), BaselineRate: rounded(float64(orders) / empty),
		Ratio: rounded(empty / grown), Baseline: "the same day's close on an empty history", Seconds: rounded(grown),
	}}, verifyBooks(ctx, db)
}

// fillDay gives the open day some settled payments, and new wallets in proportion.
func (s *closeSuite) fillDay(ctx context.Context, orders int) error {
	if _, err := openWallets(ctx, s.db, orders/ordersPerNewWallet); err != nil {
		return err
	}
	file, err := os.CreateTemp(s.dir, "statement-")
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // The file is removed with the throwaway folder.
	s.statement = s.statement.AddDays(1)
	if err := s.seed(ctx, file, day{date: s.statement, lines: orders, payments: orders}); err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	return s.reconcile(ctx, io.NewSectionReader(file, 0, size), s.statement, orders)
}

// closeDay takes the open day through the steps that its workflow would.
func (s *closeSuite) closeDay(ctx context.Context) error {
	run, err := s.closing.Accept(ctx, access.CommandLine(up.Tenant), nil, wire.NewDayClose{Date: string(s.open)})
	if err != nil {
		return err
	}
	if _, err := s.closing.Shut(ctx, run.ID); err != nil {
		return err
	}
	for run, err = s.closing.Verify(ctx, run.ID); err == nil && run.Running(); {
		run, err = s.closing.SealNext(ctx, run.ID)
	}
	if err != nil {
		return err
	}
	if run.Status != wire.DayCloseStatusCompleted {
		return fmt.Errorf("the close of %s is %s: %s %v", s.open, run.Status, run.FailureDetail, run.Violations)
	}
	s.open = s.open.AddDays(1)
	return nil
}
