package reconcile

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
)

// Doubt says what to do with a line whose order has not moved the money, as far as we know.
// A line proves nothing by itself, and the callback may be on its way.
type Doubt string

// The ways to treat such a line.
const (
	Ask   Doubt = "ask"   // have the order's workflow query the channel
	Wait  Doubt = "wait"  // leave it for a later pass
	Raise Doubt = "raise" // give up, and raise a break
)

// Pass is one walk through a channel's unbooked lines. It is kept in workflow histories.
type Pass struct {
	Run     id.Reconciliation `json:"run"`
	OnDoubt Doubt             `json:"on_doubt"`
	After   int64             `json:"after,omitempty"` // the last line looked at
	Seen    int               `json:"seen,omitempty"`
	Total   int               `json:"total,omitempty"`
	Booked  int               `json:"booked,omitempty"`
	Doubted int               `json:"doubted,omitempty"`
	Done    bool              `json:"done,omitempty"`
}

// MatchChunk takes a pass one chunk further in each lane. Lines left from other days are booked if they now
// match, but only their own day's run raises breaks for them, unless it has carried them over or their order waits.
// A bank's file has many days, so each of its runs judges them all.
func (s *Service) MatchChunk(ctx context.Context, pass Pass) (Pass, error) {
	run, err := s.Load(ctx, pass.Run)
	if err != nil {
		return pass, err
	}
	terms, err := s.terms(run.Channel)
	if err != nil {
		return pass, err
	}
	if terms.isBank() && pass.After == 0 {
		if err := s.splitSummed(ctx, run, terms); err != nil {
			return pass, err
		}
	}
	const unbooked = ` FROM statement_lines l WHERE channel = $1 AND transaction_id IS NULL`
	var page []lineOfOrder
	err = s.db.InTx(ctx, func(tx pgx.Tx) (err error) {
		if err := allowWholeDay(ctx, tx); err != nil {
			return err
		}
		if pass.After == 0 {
			if err := tx.QueryRow(ctx, `SELECT count(*)`+unbooked, run.Channel).Scan(&pass.Total); err != nil {
				return err
			}
		}
		page, err = inIndexOrder(ctx, tx, pgx.RowToStructByPos[lineOfOrder],
			`SELECT id, order_id`+unbooked+` AND id > $2 ORDER BY id LIMIT $3`, run.Channel, pass.After,
			lanes*s.chunkSize)
		return err
	})
	if err != nil {
		return pass, err
	}
	if terms.isBank() {
		pass.OnDoubt = Raise // A bank has nothing to add to its statement.
		if err := s.confirm(ctx, run, terms, page); err != nil {
			return pass, err
		}
	}
	shares := shareOut(page, s.chunkSize)
	chunks := make([]*chunk, len(shares))
	err = inLanes(ctx, s.db, run, shares, func(tx pgx.Tx, lane int, ids []int64) (err error) {
		chunks[lane], err = s.match(ctx, tx, run, terms, ids, pass.OnDoubt)
		return err
	})
	if err != nil {
		return pass, err
	}
	for _, c := range chunks {
		pass.Booked += c.booked
		pass.Doubted += len(c.doubted)
	}
	if len(page) > 0 {
		pass.After = page[len(page)-1].Line
	}
	pass.Seen += len(page)
	pass.Total, pass.Done = max(pass.Total, pass.Seen), len(page) < lanes*s.chunkSize
	if pass.Done && pass.Doubted > 0 {
		return pass, advance(ctx, s.db, run.ID, wire.ReconciliationStageConfirming, 0, pass.Doubted)
	}
	return pass, advance(ctx, s.db, run.ID, wire.ReconciliationStageMatching, pass.Seen, pass.Total)
}

type lineOfOrder struct {
	Line  int64
	Order id.Order
}

// shareOut cuts a page into chunks. An order's lines stay together, so that no chunk waits for another.
func shareOut(page []lineOfOrder, chunkSize int) [][]int64 {
	shares := make([][]int64, (len(page)+chunkSize-1)/chunkSize)
	taken := make(map[id.Order]int, len(page))
	for n, each := range page {
		share, known := taken[each.Order]
		if !known || each.Order == "" {
			share = n / chunkSize
			taken[each.Order] = share
		}
		shares[share] = append(shares[share], each.Line)
	}
	return shares
}

// match decides on those of the lines that are still unbooked.
func (s *Service) match(
	ctx context.Context, tx pgx.Tx, run Run, terms Terms, ids []int64, onDoubt Doubt,
) (*chunk, error) {
	lines, err := postgres.All(ctx, tx, scanLine,
		`SELECT `+lineColumns+` FROM statement_lines l WHERE id = ANY($1) AND (transaction_id IS NULL) IS TRUE
			ORDER BY id FOR NO KEY UPDATE`, ids)
	if err != nil {
		return nil, err
	}
	if err := linkOutsideRefunds(ctx, tx, lines); err != nil {
		return nil, err
	}
	if err := linkDuplicates(ctx, tx, run.Channel, lines); err != nil {
		return nil, err
	}
	if !terms.isBank() {
		if err := linkImported(ctx, tx, run, lines); err != nil {
			return nil, err
		}
	}
	c, err := loadChunk(ctx, tx, run, terms, lines)
	if err != nil {
		return nil, err
	}
	if err := s.passOverImported(ctx, tx, c); err != nil {
		return nil, err
	}
	if err := c.pairArrivals(ctx, tx); err != nil {
		return nil, err
	}
	if err := s.explainDebits(ctx, tx, c); err != nil {
		return nil, err
	}
	c.judge(onDoubt)
	s.rehearsal.noteDoubts(c)
	if onDoubt == Ask {
		if err := s.orders.Recheck(ctx, tx, run.Channel, c.doubted); err != nil {
			return nil, err
		}
	}
	if err := c.markLines(ctx, tx); err != nil {
		return nil, err
	}
	return c, s.conclude(ctx, tx, c)
}

func (c *chunk) markLines(ctx context.Context, tx pgx.Tx) error {
	lines := slices.SortedFunc(maps.Values(c.changed), func(a, b line) int { return cmp.Compare(a.id, b.id) })
	_, err := tx.Exec(ctx, `
		UPDATE statement_lines l SET transaction_id = nullif(now.transaction_id, ''), netted = now.netted,
			carried = now.carried
		FROM unnest($1::bigint[], $2::text[], $3::boolean[], $4::boolean[]) AS now (id, transaction_id, netted, carried)
			WHERE l.id = now.id`,
		lineIDs(lines), slicex.Map(lines, func(l line) string { return string(l.transaction) }),
		slicex.Map(lines, func(l line) bool { return l.netted }),
		slicex.Map(lines, func(l line) bool { return l.carried }))
	return err
}

// judge parts the lines into those to book, those to ask about, those to carry over, and breaks.
func (c *chunk) judge(onDoubt Doubt) {
	for _, l := range c.lines {
		if c.changed[l.id].booked() {
			continue // With its counterpart.
		}
		order := c.orders[l.order]
		if other, failed := c.otherHalfOfDebit(l, order); failed {
			c.net(l, other)
			continue
		}
		found, wrong := c.check(l, order)
		if !wrong {
			c.book(l)
			continue
		}
		if found.unconfirmed {
			if other, nets := c.counterpart(l, order); nets {
				c.net(l, other)
				continue
			}
		}
		inFlight := found.unconfirmed && c.inFlight(l, order)
		waits := c.waitsFor(l)
		if waits {
			c.retract(lineSubject(l.Line), "") // It was decided on while the order had no money to clear.
		}
		switch {
		case l.date != c.run.Date && !l.carried && !waits && !c.terms.isBank():
		case l.carried && inFlight:
		case found.unconfirmed && onDoubt != Raise:
			c.doubted = append(c.doubted, order)
		case inFlight:
			c.carry(l, true)
			c.supersede(l, "")
		default:
			c.carry(l, false)
			c.breaks = append(c.breaks, c.run.breakFor(l, found))
			c.supersede(l, found.kind)
		}
	}
}

// net books two lines that cancel each other out.
func (c *chunk) net(l, other line) {
	l.netted, other.netted = true, true
	c.book(l)
	c.book(other)
}

func (c *chunk) book(l line) {
	settlement := c.settlements.of(l)
	settlement.add(legsOf(l)...)
	l.transaction, l.carried = settlement.transaction, false
	c.changed[l.id] = l
	c.booked++
	c.supersede(l, "")
	if !l.needsOrder() {
		return
	}
	if !l.ofFailedDebit() {
		c.met[l.awaited()] = true
	}
	c.settled = append(c.settled, orders.Match{
		Order: c.orders[l.order], Fee: l.Fee, Charge: l.charge(), FeeOnly: l.netted || l.Type == statement.Return,
		Dispute: c.disputeOf(l),
	})
	c.checkFee(l)
}

func (c *chunk) carry(l line, carried bool) {
	if l.carried != carried {
		l.carried = carried
		c.changed[l.id] = l
	}
}

// Why a line may be left unbooked, until its order changes or the line is corrected.
var passingKinds = []wire.BreakKind{
	wire.BreakKindMissingInPlatform, wire.BreakKindStatusMismatch, wire.BreakKindAmountMismatch,
	wire.BreakKindLedgerMismatch,
	wire.BreakKindDuplicateLine,
}

// supersede notes that a line has nothing wrong with it but what was just found, if that.
func (c *chunk) supersede(l line, found wire.BreakKind) {
	subject := lineSubject(l.Line)
	c.outdate(subject,
		slices.DeleteFunc(slices.Clone(passingKinds), func(kind wire.BreakKind) bool { return kind == found })...)
	c.retract(subject, found)
	if found != wire.BreakKindMissingInPlatform && !l.ofFailedDebit() {
		c.outdate(l.awaited(), wire.BreakKindMissingInStatement)
		c.retract(l.awaited(), "")
	}
}
