package starter

import (
	"context"
	"slices"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/payloom/payloom/internal/payments/orders"
	sm "github.com/payloom/payloom/statemachine"
	"github.com/payloom/payloom/workflows"
)

// Nearly every poll of a checkout finds it unpaid, so they get a small budget, however many there are.
const (
	pollsAtOnce  = 50
	pausePerPoll = 40 * time.Millisecond
	pausePerRun  = time.Second
)

// PollCheckouts asks channels about some of the payments that await their buyers, and then pauses for what that has
// cost. If one had ended, callbacks are being lost, and it goes on with no pause.
func (s *Starter) PollCheckouts(ctx context.Context) error {
	for began := time.Now(); time.Since(began) < sweeperTimeout; {
		due, err := s.Orders.ClaimPolls(ctx, pollsAtOnce)
		if err != nil {
			return err
		}
		news, err := s.poll(ctx, due)
		if err != nil {
			return err
		}
		if !news {
			break
		}
	}
	return nil
}

// PollAtOnce is [Starter.PollCheckouts] for a test clock: it waits for the answers, and does not pause.
func (s *Starter) PollAtOnce(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sweeperTimeout)
	defer cancel()
	due, err := s.Orders.ClaimPolls(ctx, pollsAtOnce)
	if err != nil {
		return err
	}
	for _, slice := range s.Dispatcher.slicesOf(due) {
		run, err := s.Dispatcher.share(ctx, slice, true)
		if err != nil {
			return err
		}
		if err := run.Get(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}

// poll returns as soon as it learns that a payment has ended, and else after the pause.
func (s *Starter) poll(ctx context.Context, due []orders.Ticket) (news bool, err error) {
	if len(due) == 0 {
		return false, nil
	}
	starting, cancel := context.WithTimeout(ctx, sweeperTimeout)
	defer cancel()
	var runs []client.WorkflowRun
	for _, slice := range s.Dispatcher.slicesOf(due) {
		run, err := s.Dispatcher.share(starting, slice, true)
		if isOutage(err) {
			return false, errTemporalAway
		}
		if err == nil {
			runs = append(runs, run)
		}
	}
	pause, cancel := context.WithTimeout(ctx, time.Duration(len(runs))*pausePerRun+time.Duration(len(due))*pausePerPoll)
	defer cancel()
	ended := func(standing orders.Standing) bool { return standing.Error == "" && !sm.IsOpen(standing.Status) }
	for _, run := range runs {
		var standings []orders.Standing
		if run.Get(pause, &standings) == nil && slices.ContainsFunc(standings, ended) {
			return true, nil
		}
	}
	<-pause.Done()
	return false, nil
}

func (d *Dispatcher) slicesOf(tickets []orders.Ticket) (all [][]orders.Ticket) {
	type open struct{ index, size int }
	last := map[line]*open{}
	for _, ticket := range tickets {
		l, size := departure{Ticket: ticket}.line(), workflows.ListSize(ticket)
		if last[l] == nil || last[l].size+size > d.AttributeSize {
			last[l], all = &open{index: len(all)}, append(all, nil)
		}
		last[l].size += size
		all[last[l].index] = append(all[last[l].index], ticket)
	}
	return all
}
