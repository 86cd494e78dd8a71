package reconcile

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
)

// chunk is some lines, with their locked orders and what the ledger has on those, and what is decided about them.
type chunk struct {
	run         Run
	terms       Terms
	actor       access.Actor
	cause       fmt.Stringer // the run, or the break that people resolve
	anyDate     bool         // people vouch for the lines' day
	lines       []line
	named       []id.Order
	orders      map[id.Order]*orders.Order
	disputes    map[id.Order][]*orders.Dispute
	debits      map[ledger.StepInCurrency]int64
	siblings    map[id.Order][]line // the orders' lines, in this chunk or not
	provisional map[breaks.Subject]*provisionalAdjustment
	askAgain    map[id.Order]bool // payments that were sent to this channel, and have failed over from it
	days        map[calendar.Date]span
	unpaired    map[int64]finding // arrivals that no withdrawal accounts for
	unfit       map[int64]finding // debits that may be a payment file's, and confirm none
	nearest     map[int64]transit // the withdrawals that some of those come close to

	met         map[breaks.Subject]bool // awaited lines that are booked
	parted      map[id.Order]bool       // orders whose netted lines no longer cancel out
	changed     map[int64]line          // lines that are now booked or carried, or carried no longer
	booked      int
	settlements settlements
	adjustments []ledger.Change
	settled     []orders.Match
	waived      []*orders.Order // payments whose lines staff have given up
	doubted     []*orders.Order
	breaks      []breaks.Break
	outdated    map[breaks.Subject][]wire.BreakKind // what earlier passes may have raised, and is no longer so
}

func loadChunk(ctx context.Context, tx pgx.Tx, run Run, terms Terms, lines []line) (*chunk, error) {
	c, err := lockChunk(ctx, tx, run, terms, lines)
	if err != nil {
		return nil, err
	}
	anyFailure := slices.ContainsFunc(lines, func(l line) bool { return l.Type == statement.PaymentFailure })
	return c, c.loadSiblings(ctx, tx, anyFailure)
}

// lockChunk locks the lines' orders, and reads all that is known of them but their other lines.
func lockChunk(ctx context.Context, tx pgx.Tx, run Run, terms Terms, lines []line) (c *chunk, err error) {
	c = &chunk{
		run: run, terms: terms, actor: access.System(run.Tenant), cause: run.ID,
		lines: lines, named: slicex.Map(lines, func(l line) id.Order { return l.order }),
		disputes: map[id.Order][]*orders.Dispute{}, days: map[calendar.Date]span{},
		met: make(map[breaks.Subject]bool, len(lines)), parted: map[id.Order]bool{},
		changed:     make(map[int64]line, len(lines)),
		settlements: settlements{}, outdated: make(map[breaks.Subject][]wire.BreakKind, 2*len(lines)),
	}
	if c.orders, err = orders.Lock(ctx, tx, c.named); err != nil {
		return nil, err
	}
	if c.debits, err = ledger.ChannelDebits(ctx, tx, c.named); err != nil {
		return nil, err
	}
	disputes, err := orders.DisputesOf(ctx, tx, c.named...)
	if err != nil {
		return nil, err
	}
	for _, d := range disputes {
		c.disputes[d.Payment] = append(c.disputes[d.Payment], d)
	}
	if err := c.findFailedOver(ctx, tx); err != nil {
		return nil, err
	}
	return c, c.loadProvisional(ctx, tx)
}

// loadSiblings reads the orders' lines. Unbooked payments are most of them, and only a correction
// or a failed debit needs those.
func (c *chunk) loadSiblings(ctx context.Context, tx pgx.Tx, all bool) error {
	// IS TRUE keeps the channel's own indexes, which would read all of its lines, out of the plan.
	found, err := postgres.All(ctx, tx, scanLine, `
		SELECT `+lineColumns+` FROM statement_lines l
		WHERE order_id = ANY($1) AND (channel = $2 AND ($3 OR transaction_id IS NOT NULL
			OR type <> 'payment')) IS TRUE`, c.named, c.run.Channel, all)
	c.siblings = map[id.Order][]line{}
	for _, l := range found {
		c.siblings[l.order] = append(c.siblings[l.order], l)
		if l.booked() && !l.ofFailedDebit() {
			c.met[l.awaited()] = true
		}
	}
	return err
}

func (c *chunk) day(date calendar.Date) span {
	day, known := c.days[date]
	if !known {
		day = c.terms.span(date)
		c.days[date] = day
	}
	return day
}

// outdate notes that a subject's breaks of those kinds, if it has any, are explained.
func (c *chunk) outdate(subject breaks.Subject, kinds ...wire.BreakKind) {
	c.outdated[subject] = append(c.outdated[subject], kinds...)
}

func (c *chunk) resolveOutdated(ctx context.Context, tx pgx.Tx) error {
	// Nearly all subjects have no break, which one statement tells.
	open, err := postgres.All(ctx, tx, pgx.RowTo[breaks.Subject], `
		SELECT given FROM unnest($2::text[]) AS given
		CROSS JOIN LATERAL (SELECT FROM breaks WHERE channel = $1 AND subject = given AND current LIMIT 1) found
		WHERE EXISTS (SELECT FROM breaks WHERE channel = $1 AND current)`,
		c.run.Channel,
		slicex.Map(slices.Collect(maps.Keys(c.outdated)), func(s breaks.Subject) string { return string(s) }))
	if err != nil {
		return err
	}
	explained := map[wire.BreakKind][]breaks.Subject{}
	for _, subject := range open {
		for _, kind := range c.outdated[subject] {
			explained[kind] = append(explained[kind], subject)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(explained)) {
		if err := breaks.Resolve(ctx, tx, c.run.Channel, explained[kind], kind); err != nil {
			return err
		}
	}
	return nil
}
