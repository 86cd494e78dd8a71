package reconcile

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
)

// isOfShortReturn reports whether a break is about what banks have kept of a payout that came back. If an earlier
// release raised it, it is the break of a line that has not returned its payout yet.
func (s *Service) isOfShortReturn(ctx context.Context, tx pgx.Tx, broken breaks.Break) (bool, error) {
	if broken.Subject == orders.ShortReturnSubject(broken.Order) {
		return true, nil
	}
	lineType, channelRef, _ := broken.Subject.Line()
	if statement.Type(lineType) != statement.Return || broken.Kind != wire.BreakKindAmountMismatch ||
		!s.IsBank(broken.Channel) {
		return false, nil
	}
	l, err := postgres.One(ctx, tx, scanLine, errLineGone,
		`SELECT `+lineColumns+` FROM statement_lines l WHERE channel = $1 AND type = 'return' AND channel_ref = $2`,
		broken.Channel, channelRef)
	if err != nil {
		return false, err
	}
	locked, err := orders.Lock(ctx, tx, []id.Order{l.order})
	if err != nil {
		return false, err
	}
	payout := locked[l.order]
	stillOut := payout != nil && payout.BookedAt != nil && payout.ReturnedAt == nil
	return stillOut && payout.IsShortReturn(l.Amount, false), nil
}

// resolveShortReturn says who bears what banks have kept. Until then it is the payee, whose account has only what
// came back.
func (s *Service) resolveShortReturn(
	ctx context.Context, tx pgx.Tx, actor access.Actor, request wire.BreakResolution, broken breaks.Break,
	resolution wire.Resolution,
) (summary string, err error) {
	r, settled, err := s.bookShortReturn(ctx, tx, actor, request, broken)
	if err != nil {
		return "", err
	}
	if summary, resolution.Transaction, err = r.bearLoss(ctx, tx, request); err != nil {
		return "", err
	}
	for _, each := range settled {
		if err := breaks.Settle(ctx, tx, actor, each, resolution, false); err != nil {
			return "", err
		}
	}
	if err := s.conclude(ctx, tx, r.chunk); err != nil {
		if request.Account != "" {
			err = problem.Blame(err, "account")
		}
		return "", err
	}
	return "Resolve " + titleOf(request.Break, broken) + ". " + summary, nil
}

// bookShortReturn returns the payout and books its line, unless a run has. It gives the breaks for the difference.
func (s *Service) bookShortReturn(
	ctx context.Context, tx pgx.Tx, actor access.Actor, request wire.BreakResolution, broken breaks.Break,
) (r *resolver, toSettle []id.Break, err error) {
	own := orders.ShortReturnSubject(broken.Order)
	if broken.Subject == own {
		broken.Subject = awaitedSubject(broken.Order, statement.Return, "")
		r, err = s.loadResolver(ctx, tx, actor, request, broken)
		return r, []id.Break{request.Break}, err
	}
	match := wire.BreakResolution{Break: request.Break, Remedy: wire.RemedyMatch, Order: broken.Order}
	if r, err = s.loadResolver(ctx, tx, actor, match, broken); err != nil {
		return nil, nil, err
	}
	if err := r.decide(ctx, tx); err != nil {
		return nil, nil, err
	}
	r.outcome.summary += ", which returns it. "
	raised, err := postgres.All(ctx, tx, pgx.RowTo[id.Break],
		`SELECT id FROM breaks WHERE channel = $1 AND subject = $2 AND current AND status = 'open'`,
		broken.Channel, own)
	return r, append(raised, request.Break), err
}

// returnsShort reports whether a line is what came back of its payout, less a part.
func (c *chunk) returnsShort(l line) bool {
	payout := c.orders[l.order]
	return l.Type == statement.Return && payout != nil && payout.ReturnedShort > 0 && l.Amount == payout.CameBack()
}

// bearLoss makes the payout's account whole at the bearer's cost, unless that is the account itself.
func (r *resolver) bearLoss(
	ctx context.Context, tx pgx.Tx, request wire.BreakResolution,
) (summary string, posted id.Transaction, err error) {
	payout := r.orders[r.broken.Order]
	loss := payout.Moved.Currency.Of(payout.ReturnedShort)
	posting := ledger.Posting{From: request.Account, To: payout.From, Amount: loss}
	bearer := request.Account.String()
	if request.Remedy == wire.RemedyWriteOff {
		bearer = string(wire.AccountRoleWriteOff)
		posting.From, err = ledger.AccountInRole(ctx, tx, r.run.Tenant, r.run.Channel, posting.Amount.Currency,
			wire.AccountRoleWriteOff)
		if err != nil {
			return "", "", err
		}
	}
	if posting.From == "" || posting.From == posting.To {
		return fmt.Sprintf("%sLeave the loss of %s with %s, with no entries", r.outcome.summary, posting.Amount,
			posting.To), "", nil
	}
	posted = id.New[id.Transaction]()
	r.adjustments = append(r.adjustments, ledger.Change{Actor: r.actor, Post: &ledger.Draft{
		ID: posted, Type: wire.TransactionTypeAdjustment, Postings: []ledger.Posting{posting},
		AccountingDate: r.run.Date,
		Notes: validate.Notes{
			Reference: request.Break.String(), Metadata: wire.Pairs{"approval": r.approval.String()},
			Description: fmt.Sprintf("Makes up what banks kept of %s, which came back (%s)", payout.ID, request.Remedy),
		},
	}})
	return fmt.Sprintf("%sPost %s (debit %s, credit %s)", r.outcome.summary, posting.Amount, bearer, posting.To),
		posted, nil
}
