package reconcile

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
	sm "github.com/payloom/payloom/statemachine"
)

func (t Terms) isBank() bool { return t.Layout.Bank != nil }

// mayBring keeps ordinary keys from uploading or running a bank's statement: nothing else stands behind the money that
// it credits. For the same reason an operator's run of one waits for a second person.
func (t Terms) mayBring(actor access.Actor) error {
	if !t.isBank() || actor.IsOperator() {
		return nil
	}
	return actor.Need(wire.ScopeTreasury)
}

// awaitUploads keeps a run that has no file, as none of a bank's scheduled runs has, from overtaking one that has.
func (r Run) awaitUploads(ctx context.Context, tx pgx.Tx) error {
	var behind bool
	err := tx.QueryRow(ctx, `
		SELECT NOT has_day AND EXISTS (
			SELECT FROM reconciliations WHERE channel = r.channel AND date = r.date AND id < r.id AND status = 'running'
				AND statement_id IS NOT NULL
		) FROM reconciliations r WHERE id = $1`, r.ID).Scan(&behind)
	if behind {
		return ErrDayTaken
	}
	return err
}

// account returns the account that one of a flow's roles stands for.
func (f flow) account(ctx context.Context, tx pgx.Tx, run Run, terms Terms, role wire.AccountRole) (id.Account, error) {
	channel := run.Channel
	if role == wire.AccountRoleInTransit && f.sender != "" {
		channel = f.sender
	}
	return ledger.AccountInRole(ctx, tx, run.Tenant, channel, f.currency, terms.roleFor(role))
}

// roleFor has a bank keep in bank what any other channel keeps in balance.
func (t Terms) roleFor(role wire.AccountRole) wire.AccountRole {
	if role == wire.AccountRoleBalance && t.isBank() {
		return wire.AccountRoleBank
	}
	return role
}

// confirm tells a page's orders what the bank's statement says of them.
// A payout comes before its return, wherever their lines stand, and a whole return before a short one.
func (s *Service) confirm(ctx context.Context, run Run, terms Terms, page []lineOfOrder) error {
	var told []orders.BankLine
	err := s.inTurn(ctx, run, func(tx pgx.Tx) error {
		lines, err := postgres.All(ctx, tx, scanLine, `
			SELECT `+lineColumns+` FROM statement_lines l
			WHERE order_id = ANY($1) AND (channel = $2 AND transaction_id IS NULL
				AND type IN ('payment', 'payout', 'refund', 'return')) IS TRUE
				AND EXISTS (SELECT FROM orders WHERE id = l.order_id)
			ORDER BY type = 'return', CASE type WHEN 'return' THEN amount END DESC, date, id`,
			slicex.Map(page, func(l lineOfOrder) id.Order { return l.Order }), run.Channel)
		if err != nil {
			return err
		}
		if err := linkDuplicates(ctx, tx, run.Channel, lines); err != nil {
			return err
		}
		told, err = run.toOrders(ctx, tx, slices.DeleteFunc(lines, func(l line) bool {
			ofOtherKind := (l.Type == statement.Payment) != (orders.KindOf(l.order) == sm.Payment)
			return ofOtherKind || !l.near(terms.span(l.date))
		}))
		return err
	})
	if err != nil {
		return err
	}
	return s.orders.ConfirmByBank(ctx, run.ID, told...)
}

func (l line) toOrder(tenant id.Tenant, channel string, order id.Order) orders.BankLine {
	return orders.BankLine{
		Tenant: tenant, Channel: channel, Order: order, Ref: l.ChannelRef, Amount: signed(l.Amount, l.Type),
		Returned: l.Type == statement.Return, Date: l.date,
	}
}

// checkAtBank finds the arrival that has no withdrawal, and the line that has not confirmed its order because of its
// amount.
func (c *chunk) checkAtBank(l line, order *orders.Order) (found finding, wrong bool) {
	if found, wrong = c.unpaired[l.id]; wrong || !c.terms.isBank() || !l.needsOrder() {
		return found, wrong
	}
	if _, _, known := c.moved(l, order); known {
		return finding{}, false
	}
	expected := signed(order.ChannelAmount(), l.Type)
	if order.FailureCode == sm.ChannelDeclined && l.Amount == expected && l.Amount.Minor < 0 {
		return awaitsCredit(l, order), true
	}
	detail := fmt.Sprintf("the bank has %s for %s, which confirms nothing", l.Amount, expected)
	if l.Type == statement.Return && order.BookedAt != nil && order.IsShortReturn(l.Amount, true) {
		detail += ": if it is the payout coming back, match it to the payout"
	}
	return mismatch(wire.BreakKindAmountMismatch, expected, l.Amount, detail).curedBy(anyRemedy...),
		l.Amount != expected
}
