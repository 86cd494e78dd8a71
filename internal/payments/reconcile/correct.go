package reconcile

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
)

// revision is a stored line that a later statement changes or drops.
type revision struct {
	was, now line
	gone     bool
}

// staysBooked reports whether the line matches as before, so that only the difference is to be posted.
func (r revision) staysBooked() bool {
	if _, unsound := checkConversion(r.now); r.gone || unsound || !r.was.booked() {
		return false
	}
	if slices.Equal(legsOf(r.was), legsOf(r.now)) {
		return false // With no difference to post, no transaction could stand for the change.
	}
	if !r.was.needsOrder() && r.was.Type != statement.Arrival {
		return r.was.Amount.Currency == r.now.Amount.Currency
	}
	return sameOrder(r.was, r.now) && r.was.Amount == r.now.Amount &&
		(r.was.needsOrder() || r.was.AsSettled() == r.now.AsSettled())
}

// revise leaves the accounts as if the later statement had come first. A booked line that still matches posts
// its difference. Any other has its booking reversed, and is then matched afresh or dropped.
func (s *Service) revise(ctx context.Context, tx pgx.Tx, run Run, terms Terms, revisions []revision) error {
	if len(revisions) == 0 {
		return nil
	}
	s.rehearsal.noteRevisions(revisions)
	c, err := loadChunk(ctx, tx, run, terms, slicex.Map(revisions, func(r revision) line { return r.was }))
	if err != nil {
		return err
	}
	var kept, dropped, corrected []line
	for _, r := range c.withCounterparts(revisions) {
		c.outdate(lineSubject(r.was.Line), wire.BreakKindFeeMismatch)
		c.outdate(lineSubject(r.was.Line), passingKinds...)
		c.retract(lineSubject(r.was.Line), "")
		if r.was.booked() {
			corrected = append(corrected, r.was)
			r.now = c.correct(r)
		}
		if r.gone {
			dropped = append(dropped, r.was)
		} else {
			kept = append(kept, r.now)
		}
	}

	var batch pgx.Batch
	batch.Queue(`
		INSERT INTO corrected_lines (tenant, channel, type, channel_ref, order_id, amount, currency, settled,
			settled_currency, fee, date,
			statement_id, booked_by, corrected_by, created_at, order_followed)
		SELECT tenant, channel, type, channel_ref, order_id, amount, currency, settled, settled_currency, fee, date,
			statement_id, transaction_id, by, $3, true
		FROM unnest($1::bigint[], $2::text[]) AS correction (id, by) JOIN statement_lines USING (id)`,
		lineIDs(corrected), slicex.Map(corrected, func(l line) id.Transaction {
			return c.settlements.of(l).transaction
		}), postgres.Now())
	batch.Queue(`DELETE FROM statement_lines WHERE id = ANY($1)`, lineIDs(dropped))
	batch.Queue(`
		UPDATE statement_lines l SET (`+fileColumns+`, date, transaction_id, netted, carried) = (
			now.type, now.channel_ref, now.order_no, now.order_id, now.amount, now.currency, now.settled,
				now.settled_currency, now.fee, now.occurred_at,
			now.statement_id, now.position, now.date, now.transaction_id, now.netted, now.carried)
		FROM unnest(`+fileArrays+`, $13::bigint[], $14::text[]::date[], $15::text[], $16::boolean[], $17::boolean[])
			AS now (`+fileColumns+`, id, date, transaction_id, netted, carried)
		WHERE l.id = now.id`,
		withFileArrays(kept, lineIDs(kept),
			slicex.Map(kept, func(l line) string { return string(l.date) }),
			slicex.Map(kept, func(l line) id.Transaction { return l.transaction }),
			slicex.Map(kept, func(l line) bool { return l.netted }),
			slicex.Map(kept, func(l line) bool { return l.carried }))...)
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	if err := c.missAbandoned(ctx, tx, revisions); err != nil {
		return err
	}
	return s.conclude(ctx, tx, c)
}

// withCounterparts adds the other half of each netted pair that comes apart, whichever day has it.
func (c *chunk) withCounterparts(revisions []revision) []revision {
	all := slices.Clone(revisions)
	for _, r := range revisions {
		if !r.was.netted || r.staysBooked() {
			continue
		}
		c.parted[r.was.order] = true
		for _, other := range c.siblings[r.was.order] {
			if other.netted && !slices.ContainsFunc(all, func(r revision) bool { return r.was.id == other.id }) {
				alone := other
				alone.transaction, alone.netted, alone.carried = "", false, true
				all = append(all, revision{was: other, now: alone})
			}
		}
	}
	return all
}

// correct notes the postings and the change of fee for a booked line, and returns the line as it then stands.
func (c *chunk) correct(r revision) line {
	settlement, fee := c.settlements.of(r.was), r.was.Fee.Neg()
	if !r.staysBooked() || r.was.netted && c.parted[r.was.order] {
		settlement.replace(legsOf(r.was), nil)
		if r.was.settles() {
			c.settled = append(c.settled,
				orders.Match{Order: c.orders[r.was.order], Fee: fee, FeeOnly: true, TakenBack: true})
		} else {
			c.changeFee(r.was, fee)
		}
		return r.now
	}
	settlement.replace(legsOf(r.was), legsOf(r.now))
	if r.now.Fee.Currency == fee.Currency {
		fee.Minor += r.now.Fee.Minor
	} else {
		c.changeFee(r.was, r.now.Fee)
	}
	c.changeFee(r.was, fee)
	r.now.transaction, r.now.netted = settlement.transaction, r.was.netted
	c.changeCharge(r)
	c.checkFee(r.now)
	return r.now
}

func (c *chunk) changeFee(l line, by money.Money) {
	if l.needsOrder() && by.Minor != 0 {
		c.settled = append(c.settled,
			orders.Match{Order: c.orders[l.order], Dispute: c.disputeOf(l), Fee: by, FeeOnly: true})
	}
}

// changeCharge tells a payment of its line's new fee or rate, if its payees bear that fee.
func (c *chunk) changeCharge(r revision) {
	if charge := r.now.charge(); charge != r.was.charge() && c.orders[r.was.order].PassesChannelFee() {
		c.settled = append(c.settled, orders.Match{
			Order: c.orders[r.was.order], Fee: charge.Fee.Currency.Of(0), Charge: charge, FeeOnly: true,
		})
	}
}

// missAbandoned raises a break for each order that the revisions, now stored, have left without its line.
func (c *chunk) missAbandoned(ctx context.Context, tx pgx.Tx, revisions []revision) error {
	if err := c.loadSiblings(ctx, tx, true); err != nil {
		return err
	}
	for _, r := range revisions {
		l, order := r.was, c.orders[r.was.order]
		takesItsPlace := func(other line) bool { return other.awaited() == l.awaited() && !other.ofFailedDebit() }
		if !c.accountsFor(l, order) || slices.ContainsFunc(c.siblings[l.order], takesItsPlace) {
			continue
		}
		if moved, _, known := c.moved(l, order); known {
			c.breaks = append(c.breaks, c.run.breakForMissing(awaited{
				Order: l.order, Type: l.Type, Dispute: l.ChannelRef, Minor: moved.Minor, Currency: moved.Currency,
			}))
		}
	}
	return nil
}
