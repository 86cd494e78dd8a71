package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// An order that its channel has listed, and not yet decided, is carried over for this many days.
const carryDays = 14

// check compares a line with its day, with its order, and then with the order's entries.
func (c *chunk) check(l line, order *orders.Order) (found finding, wrong bool) {
	if found, wrong := c.unfit[l.id]; wrong {
		return found, true
	}
	if l.needsOrder() && !c.accountsFor(l, order) {
		detail, remedies := fmt.Sprintf("no order of this channel accounts for the %s line", l.Type), anyRemedy
		if c.terms.isBank() && (l.Type == statement.Credit || l.Type == statement.Debit) {
			detail = fmt.Sprintf("no payment, payout, channel or charge accounts for the bank's %s %s",
				l.Type, l.ChannelRef)
		} else if order != nil && l.contradictsImport(order) {
			detail, remedies = fmt.Sprintf("%s was imported as paid with %s, but the statement has a %s of %s",
				order.ID, order.Moved, l.Type, l.Amount), byAdjustment
		} else if _, ofAnOrder := claims[l.Type]; !ofAnOrder {
			detail, remedies = fmt.Sprintf("there is no rule for booking a line of type %.64q", l.Type), byAdjustment
		}
		return finding{
			kind: wire.BreakKindMissingInPlatform, actual: breaks.Amount(l.Amount), detail: detail, remedies: remedies,
			unconfirmed: c.hintsAtOutsideRefund(l, order) || c.askAgain[l.order],
		}, true
	}
	if l.needsOrder() && c.met[l.awaited()] {
		return secondLine(l), true
	}
	if c.day(l.date).ahead && !c.anyDate {
		return finding{
			kind: wire.BreakKindStatusMismatch, expected: breaks.Word(c.run.Date), actual: breaks.Word(l.date),
			detail: fmt.Sprintf("the line is dated %s, which has not begun: the first run after that books it", l.date),
		}, true
	}
	if !l.near(c.day(l.date)) && !c.anyDate {
		return finding{
			kind: wire.BreakKindStatusMismatch, expected: breaks.Word(l.date),
			actual: breaks.Word(calendar.DateOf(l.Time, c.terms.Zone)),
			detail: fmt.Sprintf("the line is dated %s, which is not on the statement's day",
				l.Time.In(c.terms.Zone).Format(time.RFC3339)),
		}.curedBy(wire.RemedyAccept), true
	}
	if found, wrong := c.checkAtBank(l, order); wrong {
		return found, true
	}
	if found, wrong := checkConversion(l); wrong || !l.needsOrder() {
		return found, wrong
	}
	if l.Type == statement.PaymentFailure {
		return failureAlone(l, order), true
	}
	moved, all, known := c.moved(l, order)
	if !known {
		return finding{
			kind: wire.BreakKindStatusMismatch, expected: breaks.Word(order.Status), actual: claims[l.Type],
			unconfirmed: true,
			detail: fmt.Sprintf("the statement has a %s of %s, which the channel has not confirmed",
				l.Type, l.Amount),
		}.curedBy(anyRemedy...), true
	}
	if expected := signed(moved, l.Type); l.Amount != expected {
		return mismatch(wire.BreakKindAmountMismatch, expected, l.Amount,
			fmt.Sprintf("the statement has %s for %s", l.Amount, expected)).curedBy(anyRemedy...), true
	}
	if posted, expected := c.posted(order, l.Type, all.Currency), signed(all, l.Type); posted != expected {
		return mismatch(wire.BreakKindLedgerMismatch, expected, posted,
			fmt.Sprintf("the order and the statement have %s, but the ledger has %s", expected, posted)), true
	}
	return finding{}, false
}

// accountsFor reports whether the order is one of this channel's that can have such a line.
func (c *chunk) accountsFor(l line, order *orders.Order) bool {
	return order != nil && order.Tenant == c.run.Tenant && order.Channel() == c.run.Channel &&
		slices.Contains(lineTypes[order.Kind], l.Type) && !l.contradictsImport(order)
}

func checkConversion(l line) (found finding, wrong bool) {
	settled := l.AsSettled()
	if settled == l.Amount || settled.Currency != l.Amount.Currency &&
		(settled.Minor == 0 || (settled.Minor < 0) == (l.Amount.Minor < 0)) {
		return finding{}, false
	}
	return mismatch(wire.BreakKindAmountMismatch, l.Amount, settled,
		fmt.Sprintf("%s cannot be converted to %s", l.Amount, settled)).curedBy(byAdjustment...), true
}

// counterpart finds the line that cancels this one out. A channel may take a refund or payout from our
// balance while it is pending and give it back when it fails, so that the order is never booked.
func (c *chunk) counterpart(l line, order *orders.Order) (other line, found bool) {
	cancels := func(l line) bool {
		_, unsound := checkConversion(l)
		return c.accountsFor(l, order) && l.Amount == signed(order.ChannelAmount(), l.Type) &&
			l.near(c.day(l.date)) && !unsound && !c.met[l.awaited()]
	}
	if order.Kind == sm.Payment || order.BookedAt != nil || sm.IsOpen(order.Status) || !cancels(l) {
		return line{}, false
	}
	for _, other := range c.siblings[order.ID] {
		if other.Type != l.Type && cancels(other) {
			return other, true
		}
	}
	return line{}, false
}

// inFlight reports whether the line is of an order that was accepted, and still undecided when the run's day ended.
func (c *chunk) inFlight(l line, order *orders.Order) bool {
	early := c.terms.EarlyRefunds && l.Type == statement.Refund || c.terms.EarlyPayments && l.Type == statement.Payment
	if !early || !c.accountsFor(l, order) {
		return false
	}
	sent := cmp.Or(order.ChannelCapture(), order.ChannelAmount())
	if l.Amount != signed(sent, l.Type) || c.run.Date > l.date.AddDays(carryDays) {
		return false
	}
	if order.Status == sm.Paying {
		return order.Phase() == provider.Pending
	}
	// If it has failed since, the line that gives the money back is on a later statement.
	gaveUp := order.Status == sm.Failed || order.Status == sm.Canceled
	return gaveUp && !order.UpdatedAt.Before(c.day(c.run.Date).end.Add(-cutOffMargin))
}

// lineTypes is what an order of each kind may have on a statement.
var lineTypes = map[sm.Kind][]statement.Type{
	sm.Payment: {statement.Payment, statement.PaymentFailure, statement.Dispute, statement.DisputeWon},
	sm.Refund:  {statement.Refund, statement.Return},
	sm.Payout:  {statement.Payout, statement.Return},
}

// claims is what a line of each type says of its order.
var claims = map[statement.Type]breaks.Figure{
	statement.Payment: breaks.Word(provider.Succeeded), statement.Refund: breaks.Word(provider.Succeeded),
	statement.Payout: breaks.Word(provider.Succeeded),
	statement.Return: breaks.Word(provider.Returned), statement.Dispute: breaks.Word("disputed"),
	statement.DisputeWon:     breaks.Word(sm.DisputeWon),
	statement.PaymentFailure: breaks.Word(provider.Failed),
}

// moved returns what we have booked for the line, and for all of the order's lines of that type.
func (c *chunk) moved(l line, order *orders.Order) (moved, all money.Money, known bool) {
	if l.Type == statement.PaymentFailure {
		return moved, all, false // No order books a debit that fails.
	}
	if l.Type == statement.Return {
		return order.CameBack(), order.CameBack(), order.BookedAt != nil && order.ReturnedAt != nil
	}
	if !ofDispute(l.Type) {
		return order.Moved, order.Moved, order.BookedAt != nil
	}
	all.Currency = l.Amount.Currency
	for _, d := range c.disputes[order.ID] {
		for n, minor := range stepsOf(d, l.Type) {
			if d.Amount.Currency == all.Currency {
				all.Minor += minor
			}
			if stepRef(d.ChannelRef, n) == l.ChannelRef {
				moved, known = d.Amount.Currency.Of(minor), true
			}
		}
	}
	return moved, all, known
}

// disputeOf returns the dispute that a line is of, if any.
func (c *chunk) disputeOf(l line) *orders.Dispute {
	for _, d := range c.disputes[l.order] {
		if ofDispute(l.Type) && (d.ChannelRef == l.ChannelRef || d.ChannelRef == disputeRef(l.ChannelRef)) {
			return d
		}
	}
	return nil
}

// signed returns an amount as a line of that type shows it.
func signed(moved money.Money, lineType statement.Type) money.Money {
	if lineType == statement.Refund || lineType == statement.Payout || lineType == statement.Dispute {
		return moved.Neg()
	}
	return moved
}

// posted returns what the ledger has on the channel's accounts for the order's lines of that type.
func (c *chunk) posted(order *orders.Order, lineType statement.Type, currency money.Currency) money.Money {
	debited := func(as wire.TransactionType) int64 {
		step := ledger.OrderStep{Order: order.ID, Type: as}
		return c.debits[ledger.StepInCurrency{OrderStep: step, Currency: currency}]
	}
	minor := debited(wire.TransactionType(lineType))
	if lineType == statement.Payment {
		minor += debited(wire.TransactionTypeUnexpected) // It may have come by way of suspense.
	}
	return currency.Of(minor)
}

// agreedFee returns the contract's fee for a line. Only payments have a rate, and not at every channel.
func (t Terms) agreedFee(l line) (fee money.Money, hasRate bool) {
	if t.FeeRate == nil || l.Type != statement.Payment {
		return fee, false
	}
	return t.FeeRate.Of(l.AsSettled()), true
}

// checkFee compares a payment's fee with the contract. The fee is booked as given either way.
func (c *chunk) checkFee(l line) {
	if agreed, hasRate := c.terms.agreedFee(l); hasRate && !l.netted && agreed.Minor != l.Fee.Minor {
		detail := fmt.Sprintf("the channel charged %s where the contract gives %s", l.Fee, agreed)
		c.breaks = append(c.breaks,
			c.run.breakFor(l, mismatch(wire.BreakKindFeeMismatch, agreed, l.Fee, detail).curedBy(byAdjustment...)))
	}
}
