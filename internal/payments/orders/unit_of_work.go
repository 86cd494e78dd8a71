package orders

import (
	"context"
	"reflect"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/payments/methods"
	"github.com/payloom/payloom/internal/payments/payees"
	sm "github.com/payloom/payloom/statemachine"
)

// unitOfWork gathers what one database transaction does to locked orders, and writes it together:
// their rows, their history, their events and any breaks.
type unitOfWork struct {
	*Service
	tx      pgx.Tx
	now     time.Time
	request id.Request

	pending

	// These outlast a write.
	locked       []*Order // the step's own
	mayCall      bool     // each of them may end the step with the call that it has due
	ledger       ledger.Session
	accounts     map[channelPurse]ledger.ChannelAccounts
	terms        holdingTerms
	screenings   map[id.Tenant]Screening
	claimsLifted map[*Order]bool // payments whose payees have money again
	disputes     map[id.Dispute]*Dispute
	contests     map[id.Checkout]*contest
	calls        []channelCall
	remitted     []id.Order
	refundOpened *Order // from suspense
}

// pending is what is still to be written: one statement a table for what every order does, and a batch for the rest.
type pending struct {
	opened   []opening
	changed  []*Order
	touched  map[*Order]bool
	history  []historyRow
	begun    []channelCall
	answered []storedAnswer
	applied  []int64 // rows of the inbox
	retimed  ledger.ReleaseTimes
	events   []events.Event
	breaks   []breaks.Break
	bounces  []payees.Bounce
	refusals []payees.Bounce // of runs' payouts, which block only when they repeat
	retired  map[id.PaymentMethod]string
	batch    pgx.Batch
}

type historyRow struct {
	order    id.Order
	version  int
	from, to sm.Status
	cause    string
	request  id.Request
}

func (s *Service) newUnitOfWork(tx pgx.Tx) *unitOfWork {
	u := &unitOfWork{
		Service: s, tx: tx, now: s.clock(), pending: pending{touched: map[*Order]bool{}},
		accounts:     map[channelPurse]ledger.ChannelAccounts{},
		claimsLifted: map[*Order]bool{}, disputes: map[id.Dispute]*Dispute{},
	}
	u.ledger = ledger.Session{Tx: tx, Expect: u.expectPostings}
	return u
}

// decide is the one way to change a stored order.
func (u *unitOfWork) decide(ctx context.Context, o *Order, input sm.Input) error {
	if err := u.readStanding(ctx, o); err != nil {
		return err
	}
	before := o.State
	effects, err := u.advance(o, input)
	if err != nil {
		return err
	}
	before.Timing = o.Timing
	if o.Version != before.Version || !u.touched[o] && !reflect.DeepEqual(o.State, before) {
		u.touch(o)
	}
	u.noteBounce(o, before)
	return u.performAll(ctx, o, effects)
}

func (u *unitOfWork) advance(o *Order, input sm.Input) (effects []sm.Effect, err error) {
	o.Timing = u.timing.Timing
	o.State, effects, err = sm.Decide(o.State, input, u.now)
	return effects, err
}

// open stores a new order. Unless its workflow has acted by then, the sweeper starts it after the grace.
func (u *unitOfWork) open(ctx context.Context, o *Order, cause string, grace time.Duration) error {
	effects, err := u.advance(o, sm.Accepted{Cause: cause})
	if err != nil {
		return err
	}
	o.storedStatus, o.storedVersion = o.Status, o.Version
	u.opened = append(u.opened, opening{rowOf(new(*o)), u.now.Add(grace)})
	return u.performAll(ctx, o, effects)
}

// theOne returns the step's own copy of an order that has been read again, so that neither overwrites the other.
func (u *unitOfWork) theOne(read *Order) *Order {
	for _, o := range u.locked {
		for _, held := range []*Order{o, o.ofPayment()} {
			if read != nil && held.ID == read.ID {
				return held
			}
		}
	}
	return read
}

// touch marks an order to be written.
func (u *unitOfWork) touch(o *Order) {
	if !u.touched[o] {
		u.touched[o], u.changed = true, append(u.changed, o)
	}
}

func (u *unitOfWork) publish(o *Order, e sm.Publish) {
	shown := *o
	shown.State = e.Order
	u.events = append(u.events,
		events.New(o.Tenant, events.Type(string(o.Kind)+"."+e.Event), shown.Version, u.wire(&shown)))
	if e.Cause != "" {
		u.history = append(u.history, historyRow{o.ID, shown.Version, e.From, shown.Status, e.Cause, u.request})
	}
}

// write stores what has been gathered, and leaves room for more.
func (u *unitOfWork) write(ctx context.Context) error {
	gathered := u.pending
	u.pending = pending{touched: map[*Order]bool{}}
	var batch pgx.Batch
	queueInserts(&batch, gathered.opened)
	u.ledger.QueueWrites(&batch)
	gathered.retimed.Queue(&batch)
	for _, screening := range u.screenings {
		screening.QueueWrites(&batch)
	}
	queueCalls(&batch, gathered.begun)
	queueAnswers(&batch, gathered.answered)
	if len(gathered.applied) > 0 {
		batch.Queue(`UPDATE inbox SET applied_at = $2, due_at = NULL WHERE id = ANY($1)`, gathered.applied, u.now)
	}
	batch.QueuedQueries = append(batch.QueuedQueries, gathered.batch.QueuedQueries...)
	u.queueUpdates(&batch, gathered.changed)
	u.queueHistory(&batch, gathered.history)
	events.Queue(&batch, gathered.events...)
	if batch.Len() > 0 {
		if err := u.tx.SendBatch(ctx, &batch).Close(); err != nil {
			return err
		}
	}
	if err := u.blockPayees(ctx, gathered.bounces, gathered.refusals); err != nil {
		return err
	}
	if err := methods.Retire(ctx, u.tx, u.now, gathered.retired); err != nil {
		return err
	}
	if len(gathered.breaks) == 0 {
		return nil
	}
	return breaks.Raise(ctx, u.tx, gathered.breaks...)
}

// writeInBulk is [unitOfWork.write] for very many orders, whose events it copies in.
func (u *unitOfWork) writeInBulk(ctx context.Context) error {
	published := u.events
	u.events = nil
	if err := u.write(ctx); err != nil {
		return err
	}
	return events.Copy(ctx, u.tx, published)
}

func (u *unitOfWork) queueHistory(batch *pgx.Batch, history []historyRow) {
	if len(history) == 0 {
		return
	}
	batch.Queue(`
		INSERT INTO order_history (order_id, version, from_status, to_status, cause, request_id, created_at)
		SELECT order_id, version, nullif(from_status, ''), to_status, cause, nullif(request_id, ''), $7
		FROM unnest($1::text[], $2::int[], $3::text[], $4::text[], $5::text[], $6::text[])
			AS moves (order_id, version, from_status, to_status, cause, request_id)`,
		slicex.Map(history, func(h historyRow) string { return string(h.order) }),
		slicex.Map(history, func(h historyRow) int { return h.version }),
		slicex.Map(history, func(h historyRow) string { return string(h.from) }),
		slicex.Map(history, func(h historyRow) string { return string(h.to) }),
		slicex.Map(history, func(h historyRow) string { return h.cause }),
		slicex.Map(history, func(h historyRow) string { return string(h.request) }), u.now)
}
