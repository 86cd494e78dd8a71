package reconcile

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
	sm "github.com/payloom/payloom/statemachine"
)

// confirmByHand makes a bank's line what it would have been with the order's number in it, and lets it confirm that
// order.
func (s *Service) confirmByHand(
	ctx context.Context, tx pgx.Tx, broken breaks.Break, request wire.BreakResolution, l line,
) (line, error) {
	locked, err := orders.Lock(ctx, tx, []id.Order{request.Order})
	if err != nil {
		return l, err
	}
	order := locked[request.Order]
	if order == nil || order.Tenant != broken.Tenant {
		return l, problem.Missing("order", request.Order).At("order")
	}
	lineType := statement.Type(order.Kind)
	if order.Outgoing() && l.Amount.Minor > 0 {
		lineType = statement.Return
	}
	// A payer may send another amount. That goes to suspense, as it would with the payment's number.
	fits := l.Amount == signed(order.ChannelAmount(), lineType) ||
		order.Kind == sm.Payment && order.Status == sm.Paying && l.Amount.Minor > 0 &&
			l.Amount.Currency == order.Amount.Currency
	short := lineType == statement.Return && order.BookedAt != nil && order.ReturnedAt == nil &&
		order.IsShortReturn(l.Amount, true)
	switch read := l.Type == statement.Credit || l.Type == statement.Debit; {
	case order.Channel() != broken.Channel || !read && l.Type != lineType || !fits && !short:
		return l, problem.Invalid("order", "must be an order of %s that has the line's %s: accept the line "+
			"otherwise", broken.Channel, l.Amount)
	case order.Status != sm.Paying && order.BookedAt == nil:
		return l, problem.New(problem.InvalidState, "the order is %s: accept the line for its account instead",
			order.Status).At("order")
	case order.BookedAt == nil && s.orders.CameLate(order, l.date):
		return l, problem.New(problem.InvalidState, "the payment had expired before the bank booked the line on %s: "+
			"accept the line for its account instead", l.date).At("order")
	}
	l.Type = lineType
	_, err = tx.Exec(ctx, `UPDATE statement_lines SET type = $2 WHERE id = $1`, l.id, l.Type)
	if postgres.Violates(err, "statement_lines_channel_type_channel_ref_key") {
		return l, problem.New(problem.InvalidState, "the bank has a %s under this line's reference already", l.Type)
	} else if err != nil {
		return l, err
	}
	told := l.toOrder(broken.Tenant, broken.Channel, order.ID)
	if told.Reason, err = reasonFor(ctx, tx, l, order.ID); err != nil {
		return l, err
	}
	told.Vouched = true
	return l, s.orders.ConfirmByHand(ctx, tx, request.Break, told)
}

// keepMatchesByHand gives a file's credits and debits the types that [Service.confirmByHand] gave them, so that they
// are known again.
func (im importer) keepMatchesByHand(ctx context.Context, lines []line) error {
	if !im.agreed.isBank() {
		return nil
	}
	matched, err := postgres.All(ctx, im.db, scanLine, `
		SELECT `+lineColumns+` FROM statement_lines l
		WHERE channel = $1 AND type IN ('payment', 'payout', 'refund', 'return')
			AND channel_ref = ANY($2)`,
		planAnew, im.run.Channel, slicex.Map(lines, func(l line) string { return l.ChannelRef }))
	byRef := map[string][]line{}
	for _, l := range matched {
		byRef[l.ChannelRef] = append(byRef[l.ChannelRef], l)
	}
	for n, l := range lines {
		for _, was := range byRef[l.ChannelRef] {
			if (l.Type == statement.Credit || l.Type == statement.Debit) && sameOrder(was, l) &&
				was.Amount == l.Amount {
				lines[n].Type = was.Type
			}
		}
	}
	return err
}
