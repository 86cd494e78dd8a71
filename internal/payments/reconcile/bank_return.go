package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/bankreport"
	"github.com/payloom/payloom/internal/payments/orders"
	sm "github.com/payloom/payloom/statemachine"
)

// noteReturns keeps which of a file's credits the bank calls returns, and why. An order that another file has
// returned already gets its reason now.
func (im importer) noteReturns(ctx context.Context, lines []line) error {
	codes := map[string]string{}
	for _, l := range lines {
		if l.Bank != nil && l.Bank.Returned && l.Amount.Minor > 0 {
			codes[l.ChannelRef] = l.Bank.Reason.PlainCode()
		}
	}
	if len(codes) == 0 || !im.agreed.isBank() {
		return nil
	}
	refs := slices.Sorted(maps.Keys(codes))
	var booked []orders.BankLine
	err := im.inTurn(ctx, im.run, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			INSERT INTO bank_returns (channel, tenant, channel_ref, code)
			SELECT $1, $2, * FROM unnest($3::text[], $4::text[])
			ON CONFLICT (channel, channel_ref) DO UPDATE SET code = excluded.code WHERE excluded.code <> ''`,
			im.run.Channel, im.run.Tenant, refs, slicex.Map(refs, func(ref string) string { return codes[ref] }))
		if err != nil {
			return err
		}
		stored, err := postgres.All(ctx, tx, scanLine, `
			SELECT `+lineColumns+` FROM statement_lines l
			WHERE channel = $1 AND type = 'return' AND channel_ref = ANY($2)
				AND transaction_id IS NOT NULL AND NOT netted`,
			planAnew, im.run.Channel, refs)
		if err != nil {
			return err
		}
		booked, err = im.run.toOrders(ctx, tx, stored)
		return err
	})
	if err != nil {
		return err
	}
	return im.orders.ConfirmByBank(ctx, im.run.ID, booked...)
}

// returnDetails is what is known of a credit that may be a return.
type returnDetails struct {
	Line    int64
	Code    *string // nil unless a statement calls it a return, or a report has announced it
	Decided bool    // people have booked it as something else
	// Cancels means that it gives back the debit of a rejected order, so that the two lines leave the order alone.
	Cancels bool
}

func detailsOfReturns(ctx context.Context, tx pgx.Tx, lines []line) (map[int64]returnDetails, error) {
	returns := slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return l.Type != statement.Return })
	if len(returns) == 0 {
		return nil, nil
	}
	found, err := postgres.All(ctx, tx, pgx.RowToStructByPos[returnDetails], `
		SELECT id, (
				SELECT code FROM (
					SELECT code, 1 FROM bank_returns WHERE channel = l.channel AND channel_ref = l.channel_ref
					UNION ALL
					SELECT code, 2 FROM bank_notices
					WHERE order_id = given.order_id AND kind IN ('rejection', 'return')
				) AS told (code, rank) ORDER BY code = '', rank, code LIMIT 1
			), EXISTS (SELECT FROM stand_ins WHERE line_id = l.id AND reversed_by IS NULL),
			EXISTS (SELECT FROM orders WHERE id = given.order_id AND failure_code = 'channel_declined'
				AND booked_at IS NULL AND (amount, currency) = (l.amount, l.currency))
		FROM unnest($1::bigint[], $2::text[]) AS given (id, order_id) JOIN statement_lines l USING (id)`,
		lineIDs(returns), slicex.Map(returns, func(l line) id.Order { return l.order }))
	details := make(map[int64]returnDetails, len(found))
	for _, each := range found {
		details[each.Line] = each
	}
	return details, err
}

func (d returnDetails) reason() sm.BankReason {
	return bankreport.ReasonOf(statement.Reason{Code: wire.OrZero(d.Code)})
}

// reasonFor returns why an order has come back, if the line is its return and the bank has said.
func reasonFor(ctx context.Context, tx pgx.Tx, l line, order id.Order) (sm.BankReason, error) {
	l.order = order
	details, err := detailsOfReturns(ctx, tx, []line{l})
	return details[l.id].reason(), err
}

// toOrders returns what a bank's lines tell their orders.
func (r Run) toOrders(ctx context.Context, tx pgx.Tx, lines []line) ([]orders.BankLine, error) {
	details, err := detailsOfReturns(ctx, tx, lines)
	if err != nil {
		return nil, err
	}
	leftAlone, err := r.rejectedInGrossDebits(ctx, tx, lines)
	if err != nil {
		return nil, err
	}
	for _, l := range lines {
		if l.Type == statement.Return {
			delete(leftAlone, l.order) // A credit that is short returns its payout, which must go out for that.
		}
	}
	for _, l := range lines {
		leftAlone[l.order] = leftAlone[l.order] || details[l.id].Cancels
	}
	lines = slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return leftAlone[l.order] })
	return slicex.Map(lines, func(l line) orders.BankLine {
		told, known := l.toOrder(r.Tenant, r.Channel, l.order), details[l.id]
		told.OnlyWhole, told.Vouched, told.Reason = known.Decided, known.Code != nil, known.reason()
		return told
	}), nil
}

// rejectedInGrossDebits returns the rejected orders among lines that a bank has debited with the rest of their file.
// It will credit them again, so their accounts are not debited by force. A debit of nothing but rejected orders is
// different: the bank may have been given the file again, and paid it.
func (r Run) rejectedInGrossDebits(ctx context.Context, tx pgx.Tx, lines []line) (map[id.Order]bool, error) {
	found, err := postgres.All(ctx, tx, pgx.RowTo[id.Order], `
		SELECT unnest(orders) FROM (
			SELECT date, part_of, array_agg(order_id) AS orders FROM statement_lines l JOIN orders o ON o.id = order_id
			WHERE l.id = ANY($2) AND part_of IS NOT NULL AND failure_code = $3 AND booked_at IS NULL GROUP BY 1, 2
		) entry WHERE EXISTS (
			SELECT FROM statement_lines l JOIN orders o ON o.id = order_id
			WHERE (l.channel, l.date, l.part_of) = ($1, entry.date, entry.part_of)
				AND failure_code IS DISTINCT FROM $3 OFFSET 0)`,
		planAnew, r.Channel, lineIDs(lines), sm.ChannelDeclined)
	rejected := make(map[id.Order]bool, len(found))
	for _, order := range found {
		rejected[order] = true
	}
	return rejected, err
}

// awaitsCredit is the finding on the debit of a transfer that the bank has rejected.
func awaitsCredit(l line, order *orders.Order) finding {
	return finding{
		kind: wire.BreakKindStatusMismatch, expected: breaks.Word(order.Status), actual: claims[l.Type],
		unconfirmed: true,
		detail: fmt.Sprintf("the bank has debited %s for a %s that it rejected. This closes when the credit comes. "+
			"If the bank has paid it after all, accept the line for the order's account", l.Amount.Neg(), l.Type),
	}.curedBy(anyRemedy...)
}

// maxCredits is how many unexplained credits, from the newest on, are compared with what the bank owes.
const maxCredits = 10_000

// splitReturned gives the credits that name no order to the transfers that reports have returned or rejected.
// One that could be an open payment is left to staff, unless the bank calls it a return.
func (s *Service) splitReturned(ctx context.Context, tx pgx.Tx, run Run, terms Terms) error {
	first, _ := run.days()
	owed, err := bankreport.OwedAround(ctx, tx, run.Channel, first)
	if err != nil {
		return err
	}
	if len(owed) == 0 {
		return nil
	}
	credits, err := postgres.All(ctx, tx, scanLine, `
		SELECT `+lineColumns+` FROM statement_lines l
		WHERE channel = $1 AND transaction_id IS NULL AND type = 'credit' AND order_id IS NULL
			AND NOT EXISTS (SELECT FROM stand_ins WHERE line_id = l.id AND reversed_by IS NULL)
			AND (EXISTS (SELECT FROM bank_returns WHERE channel = $1 AND channel_ref = l.channel_ref)
				OR (amount, currency) NOT IN (
					SELECT channel_amount(amount, sources), currency FROM orders
					WHERE tenant = $3 AND kind = 'payment' AND status = 'paying' AND channel = $1))
		ORDER BY id DESC LIMIT $2`, run.Channel, maxCredits, run.Tenant)
	if err != nil {
		return err
	}
	slices.SortFunc(credits, func(a, b line) int {
		return cmp.Or(cmp.Compare(a.date, b.date), cmp.Compare(a.id, b.id))
	})
	explained := bankreport.Explain(slicex.Map(credits, func(l line) bankreport.Credit {
		return bankreport.Credit{Line: l.id, Amount: l.Amount, Date: l.date}
	}), owed)
	for _, credit := range credits {
		parts := slicex.Map(explained[credit.id], func(o bankreport.Owed) part {
			return part{Type: statement.Return, Order: o.Order, Amount: o.Amount}
		})
		if len(parts) == 0 {
			continue
		}
		if _, err := s.splitLine(ctx, tx, run, terms, credit, parts); err != nil {
			return err
		}
	}
	return nil
}

const uncreditedPrefix = "uncredited/"

// findUncredited raises a break for what the bank has reported as returned or rejected, and has not credited in all
// the days that it has for that. A rejected file may have thousands of orders, so they share their report's.
func (s *Service) findUncredited(ctx context.Context, run Run, terms Terms) error {
	return s.inTurn(ctx, run, func(tx pgx.Tx) error {
		owed, err := bankreport.OwedAround(ctx, tx, run.Channel, run.Date)
		if err != nil {
			return err
		}
		byReport := map[breaks.Subject][]bankreport.Owed{}
		for _, o := range owed {
			subject := breaks.Subject(uncreditedPrefix + o.Report.String() + "/" + string(o.Amount.Currency))
			byReport[subject] = append(byReport[subject], o)
		}
		if err := run.closeCredited(ctx, tx, byReport); err != nil {
			return err
		}
		for _, subject := range slices.Sorted(maps.Keys(byReport)) {
			if err := run.raiseIfOverdue(ctx, tx, terms, subject, byReport[subject]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r Run) closeCredited(ctx context.Context, tx pgx.Tx, owed map[breaks.Subject][]bankreport.Owed) error {
	current, err := postgres.All(ctx, tx, pgx.RowTo[breaks.Subject], `
		SELECT subject FROM breaks WHERE channel = $1 AND current AND subject ^@ $2 AND date >= $3`,
		r.Channel, uncreditedPrefix, bankreport.RememberedSince(r.Date))
	if err != nil {
		return err
	}
	credited := slices.DeleteFunc(current, func(subject breaks.Subject) bool { return owed[subject] != nil })
	if len(credited) == 0 {
		return nil
	}
	return breaks.Resolve(ctx, tx, r.Channel, credited, wire.BreakKindStatusMismatch)
}

func (r Run) raiseIfOverdue(
	ctx context.Context, tx pgx.Tx, terms Terms, subject breaks.Subject, owed []bankreport.Owed,
) error {
	first := owed[0]
	var overdue bool
	err := tx.QueryRow(ctx, `SELECT bank_has_stated($1, $2, $3, $4)`, r.Channel, first.Amount.Currency, first.Date,
		first.Date.AddDays(terms.TransitDays)).Scan(&overdue)
	if err != nil {
		return err
	}
	if !overdue {
		return nil
	}
	var found []breaks.Break
	var rejected []id.Order
	total := first.Amount.Currency.Of(0)
	for _, o := range owed {
		if o.Returned {
			found = append(found, r.on(o.Date).breakForMissing(awaited{
				Order: o.Order, Type: statement.Return, Minor: o.Amount.Minor, Currency: o.Amount.Currency,
			}))
		} else {
			rejected, total.Minor = append(rejected, o.Order), total.Minor+o.Amount.Minor
		}
	}
	if len(rejected) > 0 {
		named := slicex.Map(rejected[:min(len(rejected), maxNamed)], id.Order.String)
		found = append(found, breaks.Break{
			Tenant: r.Tenant, Channel: r.Channel, Kind: wire.BreakKindStatusMismatch, Subject: subject,
			Date: first.Date, Order: rejected[0], OrderNo: id.NumberOf(rejected[0]), Expected: breaks.Amount(total),
			Detail: fmt.Sprintf("the bank has debited %s for transfers that it rejects in %s, and has not credited it "+
				"again: ask it whether they were paid. They are %d, among them %s", total, first.Report, len(rejected),
				strings.Join(named, ", ")),
		})
	}
	return breaks.Raise(ctx, tx, found...)
}
