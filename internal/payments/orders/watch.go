package orders

import (
	"context"
	"time"

	"github.com/payloom/payloom/internal/base/gather"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// Watch follows an order that has just been accepted. The looks of many watches share one query.
type Watch struct {
	service *Service
	seen    *Order
	stepped chan *Order // as a step in this process has left it, if that is no longer busy
}

// Watch takes the ticket of a request that was no repeat. Stop it afterwards.
func (s *Service) Watch(ticket Ticket) *Watch {
	w := &Watch{service: s, seen: ticket.accepted, stepped: make(chan *Order, 1)}
	s.watches.Store(ticket.Order, w)
	return w
}

// Stop ends the watch.
func (w *Watch) Stop() { w.service.watches.Delete(w.seen.ID) }

// isBusy does not count a refund or payout that waits for a bank's file or statement, which takes hours or days.
func (s *Service) isBusy(o *Order, now time.Time) bool {
	waitsForBank := o.Outgoing() && o.Phase() == sm.PhasePending && !o.CancelRequested &&
		s.channels.IsBank(o.Tenant, o.Channel())
	return !waitsForBank && sm.Busy(o.State, now)
}

// tellWatches spares a caller the wait for its next look, where the API and the worker are one process.
func (u *unitOfWork) tellWatches() {
	for _, o := range u.locked {
		if w, watched := u.watches.Load(o.ID); watched && !u.isBusy(o, u.now) {
			select {
			case w.(*Watch).stepped <- o:
			default:
			}
		}
	}
}

// Busy reports whether the order is still about to change in a way that its caller would wait for, as of the moment
// when due fires or a step says that it is not.
func (w *Watch) Busy(ctx context.Context, due <-chan time.Time) (bool, error) {
	select {
	case w.seen = <-w.stepped:
		return false, nil
	case <-ctx.Done():
		return true, ctx.Err()
	case <-due:
	}
	newer, err := w.service.groups.looks.Do(ctx, look{w.seen.ID, w.seen.Version})
	if newer != nil {
		w.seen = newer
	}
	return w.service.isBusy(w.seen, w.service.clock()), err
}

// Order returns the order as it was last seen.
func (w *Watch) Order() wire.Order { return w.service.wire(w.seen) }

// look asks for an order if it is past a version.
type look struct {
	order   id.Order
	version int
}

type lookJob = gather.Job[look, *Order]

func (s *Service) lookAtAll(ctx context.Context, all []*lookJob) {
	postgres.Isolate(all, func(jobs []*lookJob) error {
		found, err := postgres.All(ctx, s.db, scanOrder, selectOrders+`
			JOIN unnest($1::text[], $2::int[]) AS seen (order_id, seen_version)
				ON id = ANY(ARRAY[order_id]) AND version > seen_version`,
			slicex.Map(jobs, func(job *lookJob) string { return job.In.order.String() }),
			slicex.Map(jobs, func(job *lookJob) int { return job.In.version }))
		if err != nil {
			return err
		}
		newer := slicex.Index(found, func(o *Order) id.Order { return o.ID })
		for _, job := range jobs {
			job.Finish(newer[job.In.order], nil)
		}
		return nil
	}, gather.Fail)
}
