package reconcile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/orders"
)

// namedAccount stands, among a channel's roles, for the account that a resolution names.
const namedAccount wire.AccountRole = "named"

// bearer returns who gets or bears the difference.
func (r *resolver) bearer() wire.AccountRole {
	switch {
	case r.request.Remedy == wire.RemedyWriteOff:
		return wire.AccountRoleWriteOff
	case r.request.Account != "":
		return namedAccount
	}
	return wire.AccountRoleSuspense
}

// clearing returns the leg that takes the order's own amount out of receivable or payable, if it is still there.
func (r *resolver) clearing() (cleared leg, open bool) {
	l, order := r.line, r.orders[r.line.order]
	if !r.waitsFor(l) {
		return leg{}, false
	}
	moved, _, known := r.moved(l, order)
	return leg{flow{moved.Currency, otherSide(l.Type), r.bearer(), ""}, -signed(moved, l.Type).Minor}, known
}

// giveUpLine stops waiting for a line that no statement has.
func (r *resolver) giveUpLine(ctx context.Context, tx pgx.Tx) error {
	cleared, open := r.clearing()
	if !open {
		return problem.New(problem.InvalidState, "the order no longer waits for this line: dismiss the break")
	}
	if r.line.Type == statement.Payment {
		r.waived = append(r.waived, r.orders[r.line.order])
	}
	adjustment := provisionalAdjustment{order: r.line.order, clears: r.line.awaited(), currency: cleared.currency}
	return r.adjust(ctx, tx, adjustment, cleared)
}

// takeLine books a line as the channel has it. What its order does not account for goes to the bearer.
func (r *resolver) takeLine(ctx context.Context, tx pgx.Tx) error {
	l := r.line
	legs := legsOf(l)
	own := legs[0]
	s := provisionalAdjustment{line: l.id, currency: own.currency}
	if r.accountsFor(l, r.orders[l.order]) {
		s.order = l.order
	}
	named, err := r.withdrawalNamed(ctx, tx)
	if err != nil {
		return err
	}
	if named != "" {
		s.clears, legs[0].credit = named, r.bearer()
		return r.adjust(ctx, tx, s, legs...)
	}
	if w, near := r.nearest[l.id]; near {
		return r.clearTransit(ctx, tx, s, w,
			append(legs, leg{flow{own.currency, own.credit, r.bearer(), own.sender}, own.minor})...)
	}
	cleared, open := r.clearing()
	if !open {
		legs[0].credit = r.bearer()
		return r.adjust(ctx, tx, s, legs...)
	}
	s.clears = l.awaited()
	if s.settles = l.Type != statement.Return && !ofDispute(l.Type); s.settles {
		s.fee = l.Fee
		r.settled = append(r.settled, orders.Match{Order: r.orders[l.order], Fee: l.Fee, Charge: l.charge()})
	}
	return r.adjust(ctx, tx, s,
		append(legs, leg{flow{own.currency, own.credit, r.bearer(), ""}, own.minor}, cleared)...)
}

// keepFee leaves a fee as it was charged, or moves what is above the contract out of fees.
func (r *resolver) keepFee(ctx context.Context, tx pgx.Tx) error {
	l := r.line
	if r.bearer() == wire.AccountRoleSuspense {
		r.outcome.summary = fmt.Sprintf("Keep the fee of %s, with no entries", l.Fee)
		return nil
	}
	agreed, err := money.ParseSigned(r.broken.Expected.Text, l.Fee.Currency)
	if err != nil {
		return err
	}
	return r.adjust(ctx, tx, provisionalAdjustment{line: l.id, currency: l.Fee.Currency},
		leg{flow{l.Fee.Currency, r.bearer(), wire.AccountRoleFees, ""}, l.Fee.Minor - agreed.Minor})
}

// adjust posts the legs, netted, as a provisional adjustment.
func (r *resolver) adjust(ctx context.Context, tx pgx.Tx, s provisionalAdjustment, legs ...leg) error {
	net := flows{}
	if net.replace(nil, legs); len(net) == 0 {
		r.outcome.summary = "There is nothing to post"
		return nil
	}
	postings, err := net.postings(ctx, tx, r.run, r.terms, r.request.Account)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(postings, func(p ledger.Posting) bool { return p.From == p.To }) {
		return problem.Invalid("account", "is the account that the difference is in: name another")
	}
	s.breakID, s.kind, s.subject, s.transaction = r.request.Break, r.broken.Kind, r.broken.Subject,
		id.New[id.Transaction]()
	r.adjustments = append(r.adjustments, ledger.Change{Actor: r.actor, Post: &ledger.Draft{
		ID: s.transaction, Type: wire.TransactionTypeAdjustment, Postings: postings, AccountingDate: r.run.Date,
		Notes: validate.Notes{
			Reference: s.breakID.String(), Metadata: wire.Pairs{"approval": r.approval.String()},
			Description: validate.Clip(fmt.Sprintf("Resolves a %s (%s): %s", s.kind, r.request.Remedy,
				r.broken.Detail)),
		},
	}})
	r.outcome = outcome{transaction: s.transaction, summary: r.inWords(net)}
	return s.save(ctx, tx, r.run.Tenant)
}

func (r *resolver) inWords(net flows) string {
	name := func(role wire.AccountRole) string {
		if role == namedAccount {
			return r.request.Account.String()
		}
		return string(r.terms.roleFor(role))
	}
	var entries []string
	for _, each := range net.sorted() {
		entries = append(entries,
			fmt.Sprintf("%s (debit %s, credit %s)", each.currency.Of(net[each]), name(each.debit), name(each.credit)))
	}
	return "Post " + strings.Join(entries, " and ")
}
