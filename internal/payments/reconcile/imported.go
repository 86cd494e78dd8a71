package reconcile

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/orders"
	sm "github.com/payloom/payloom/statemachine"
)

// foreignName returns what a line calls its payment. Alipay lists a refund under its trade's reference and a slash.
func (l line) foreignName() orders.ForeignName {
	name := orders.ForeignName{OrderNo: l.OrderNo, ChannelRef: l.ChannelRef}
	if l.Type == statement.Refund {
		name.ChannelRef, _, _ = strings.Cut(l.ChannelRef, "/")
	}
	return name
}

// mayBeOfImported reports whether the line names no order of ours, and is of a type that follows from a payment.
func (l line) mayBeOfImported() bool {
	return l.order == "" &&
		(l.mayBeOutsideRefund() || l.Type == statement.AlipayOtherFee || slices.Contains(lineTypes[sm.Payment], l.Type))
}

// linkImported gives each such locked line the imported payment that it names, if there is one.
func linkImported(ctx context.Context, tx pgx.Tx, run Run, lines []line) error {
	var names []orders.ForeignName
	for _, l := range lines {
		if l.mayBeOfImported() {
			names = append(names, l.foreignName())
		}
	}
	found, err := orders.FindImported(ctx, tx, run.Tenant, run.Channel, names)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return nil
	}
	var linked []line
	for n, l := range lines {
		if payment := found[l.foreignName()]; l.mayBeOfImported() && payment != "" {
			lines[n].order = payment
			linked = append(linked, lines[n])
		}
	}
	_, err = tx.Exec(ctx, `
		UPDATE statement_lines l SET order_id = linked.order_id
		FROM unnest($1::bigint[], $2::text[]) AS linked (id, order_id) WHERE l.id = linked.id`,
		lineIDs(linked), slicex.Map(linked, func(l line) id.Order { return l.order }))
	return err
}

// inOpeningBalances reports whether a line only repeats what its imported payment came with: the payment itself,
// or a refund or a dispute from before the import.
func (l line) inOpeningBalances(payment *orders.Order) bool {
	switch {
	case payment == nil || !payment.IsImported() || l.Amount.Currency != payment.Moved.Currency:
		return false
	case l.Type == statement.AlipayOtherFee:
		return true // The line of the payment, or of its refund, has this fee as well.
	case l.Type == statement.Payment:
		return l.Amount == payment.Moved
	case l.Type == statement.Refund || l.Type == statement.Dispute:
		taken := -l.Amount.Minor
		return payment.PrecedesImport(l.Time) && taken > 0 && taken <= sm.Total(payment.RefundedBeforeImport())
	}
	return false
}

// overRefunded returns the imported payments whose earlier refunds each fit what was imported, and together exceed it.
func (c *chunk) overRefunded() map[id.Order]bool {
	taken, over := map[id.Order]int64{}, map[id.Order]bool{}
	for _, l := range c.lines {
		if payment := c.orders[l.order]; l.Type == statement.Refund && l.inOpeningBalances(payment) {
			if taken[l.order] -= l.Amount.Minor; taken[l.order] > sm.Total(payment.RefundedBeforeImport()) {
				over[l.order] = true
			}
		}
	}
	return over
}

// passOverImported drops such lines, as if they were from before the channel's first day. Refunds on other statements
// may add up to more than was imported, which only a channel that lists a payment's refunds can show.
func (s *Service) passOverImported(ctx context.Context, tx pgx.Tx, c *chunk) error {
	var dropped []line
	var toAsk []*orders.Order
	over := c.overRefunded()
	c.lines = slices.DeleteFunc(slices.Clone(c.lines), func(l line) bool {
		payment := c.orders[l.order]
		if !l.inOpeningBalances(payment) || payment.Channel() != c.run.Channel ||
			l.Type == statement.Refund && over[l.order] {
			return false
		}
		dropped = append(dropped, l)
		if (l.Type == statement.Refund || l.Type == statement.Dispute) && !slices.Contains(toAsk, payment) {
			toAsk = append(toAsk, payment)
		}
		c.outdate(lineSubject(l.Line), passingKinds...)
		c.retract(lineSubject(l.Line), "")
		return true
	})
	if len(dropped) == 0 {
		return nil
	}
	if _, err := tx.Exec(ctx, `DELETE FROM statement_lines WHERE id = ANY($1)`, lineIDs(dropped)); err != nil {
		return err
	}
	return s.orders.Recheck(ctx, tx, c.run.Channel, toAsk)
}

// contradictsImport reports whether a line that was not passed over speaks of an imported payment's own money.
// Nothing waits for that in receivable, so the line can never be booked against the payment.
func (l line) contradictsImport(order *orders.Order) bool {
	return order.IsImported() && (l.Type == statement.Payment || l.Type == statement.PaymentFailure)
}
