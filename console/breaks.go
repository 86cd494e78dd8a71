package console

import (
	"slices"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/staff/views"
)

var breakKinds = texts(
	wire.BreakKindMissingInStatement, wire.BreakKindMissingInPlatform, wire.BreakKindAmountMismatch,
	wire.BreakKindStatusMismatch,
	wire.BreakKindFeeMismatch, wire.BreakKindDuplicateLine, wire.BreakKindLedgerMismatch,
	wire.BreakKindBalanceMismatch, wire.BreakKindNegativeSuspense, wire.BreakKindBrokenSeal,
)

func (c *Console) breaks(v *visit) (page, error) {
	filters := append([]field{choiceFilter("status", "Status", "open", "resolved")}, causeFilters(v)...)
	if v.wantsFile() {
		return page{}, export(v, c.Breaks.List, filters, layout[wire.Break]{
			"breaks",
			[]string{
				"id", "created_at", "status", "kind", "channel", "date", "order", "order_no", "expected", "currency",
				"actual", "actual_currency", "detail", "age_days", "assignee", "remedy", "resolved_at", "channel_ref",
			},
			func(b wire.Break) tabular.Row {
				return tabular.Row{
					tabular.Text(b.ID), v.stamp(&b.CreatedAt), tabular.Text(b.Status), tabular.Text(b.Kind),
					tabular.Text(b.Channel), tabular.Text(b.Date),
					tabular.Text(b.Order), tabular.Text(b.OrderNo), sideCell(b.Expected, b.Currency),
					tabular.Text(b.Currency),
					sideCell(b.Actual, b.ActualCurrency), tabular.Text(b.ActualCurrency), tabular.Text(b.Detail),
					tabular.Count(b.AgeDays), tabular.Text(b.Assignee), tabular.Text(wire.OrZero(b.Resolution).Remedy),
					v.stamp(b.ResolvedAt), tabular.Text(b.ChannelRef),
				}
			},
		})
	}
	found, err := browse(v, c.Reconcile.ListBreaks, filters...)
	return page{template: "breaks", Title: "Breaks", Data: offerBulk(v, found)}, err
}

// One side of a break is an amount if it has a currency, and else a status or nothing.

func sideCell(figure *string, currency money.Currency) tabular.Cell {
	if currency == "" {
		return tabular.Text(wire.OrZero(figure))
	}
	return tabular.Number(wire.OrZero(figure))
}

func side(figure *string, currency money.Currency) string {
	switch {
	case figure == nil:
		return "Nothing"
	case currency == "":
		return label(*figure)
	}
	return amount(*figure, currency)
}

// breakStory is a break with what the order, the ledger and the statement each say.
type breakStory struct {
	wire.Break
	Ordered      *orders.Explanation
	Transactions []wire.Transaction
	Lines        []views.Line
	Proposals    []wire.Approval
}

func (c *Console) discrepancy(v *visit) (_ page, err error) {
	var s breakStory
	if s.Break, err = get(v, c.Reconcile.GetBreak); err != nil {
		return page{}, err
	}
	sources := []listing.Filter{{Reference: s.ID.String(), Type: string(wire.TransactionTypeAdjustment)}}
	if s.Order != "" {
		standing, err := c.Orders.Explain(v.ctx, v.Actor, s.Order)
		if err != nil {
			return page{}, err
		}
		s.Ordered, sources = &standing, append(sources, listing.Filter{Order: s.Order})
	}
	for _, source := range sources {
		posted, err := c.Ledger.ListTransactions(v.ctx, v.Actor, source)
		if err != nil {
			return page{}, err
		}
		s.Transactions = append(s.Transactions, posted.Data...)
	}
	slices.Reverse(s.Transactions)
	if s.Lines, err = c.Oversight.LinesOf(v.ctx, v.Actor, s.ID); err != nil {
		return page{}, err
	}
	s.Proposals, err = c.pendingFor(v, s.ID.String())
	shown := page{template: "break", Title: label(string(s.Kind)), Status: string(s.Status), Of: s.ID.String(), Data: s}
	if s.Ordered != nil {
		shown.About = nameOrder(s.Ordered.Order)
	}
	return shown, err
}

// proposeResolution is one form for each remedy, which is its target.
func proposeResolution(v *visit) (outcome, error) {
	request := wire.BreakResolution{
		Break: id.Break(v.subject()), Remedy: wire.Remedy(v.text(targetField)), Order: id.Order(v.text("order")),
		Account: id.Account(v.text("account")),
	}
	if file := id.Remittance(request.Order); file.Valid() {
		request.Order, request.Remittance = "", file
	}
	return propose(v, wire.ApprovalKindBreakResolution, request)
}

func (c *Console) assign(v *visit) (outcome, error) {
	var assignee wire.Operator
	notice := "It is assigned to nobody."
	if email := v.text("assignee"); email != "" {
		var err error
		if assignee, err = c.Operators.Find(v.ctx, v.Actor, email); err != nil {
			return outcome{}, problem.Blame(err, "assignee")
		}
		notice = "It is assigned to " + assignee.Email + "."
	}
	_, err := act(v, c.Breaks.Assign, wire.BreakPatch{Assignee: &assignee.ID, Version: v.seen})
	return outcome{notice: notice}, err
}

func (c *Console) addNote(v *visit) (outcome, error) {
	_, err := act(v, c.Breaks.AddNote, wire.NewBreakNote{Text: v.text("text")})
	return outcome{notice: "Your note is added."}, err
}

func (c *Console) reopen(v *visit) (outcome, error) {
	_, err := act(v, c.Breaks.Reopen, v.reason())
	return outcome{notice: "It is open again."}, err
}
