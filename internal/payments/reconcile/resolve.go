package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

var (
	errLineGone = problem.New(problem.InvalidState,
		"a corrected statement has replaced the break's line: run its day again")
	errDryRun = errors.New("only a dry run")
)

// CheckResolution says in words what a resolution would do now, or why it cannot be done. It changes nothing.
func (s *Service) CheckResolution(
	ctx context.Context, actor access.Actor, request wire.BreakResolution,
) (summary string, err error) {
	err = s.db.InTx(ctx, func(tx pgx.Tx) (err error) {
		if summary, err = s.resolve(ctx, tx, actor, request, ""); err != nil {
			return err
		}
		return errDryRun
	})
	if errors.Is(err, errDryRun) {
		return summary, nil
	}
	return "", err
}

// Resolve closes a break as two operators have agreed, and posts what its remedy calls for.
// What they agreed to is the summary from [Service.CheckResolution], so it refuses to do anything else.
func (s *Service) Resolve(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.BreakResolution,
	agreed, reason string,
) error {
	if actor.Approval == "" {
		return access.ErrAlone
	}
	_, err := idempotency.Do(ctx, s.db, once, request.Break, func(tx pgx.Tx) error {
		summary, err := s.resolve(ctx, tx, actor, request, reason)
		if err == nil && summary != agreed {
			return problem.New(problem.InvalidState, "the facts have changed, so propose it again. It would now be: %s",
				summary)
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.proveChanged(ctx, request.Break)
}

func checkResolution(request wire.BreakResolution) error {
	var in validate.Checker
	in.ID("break", request.Break)
	switch {
	case request.Remittance != "":
		if in.ID("remittance", request.Remittance); request.Remedy != wire.RemedyMatch || request.Order != "" {
			in.Fail("remittance", "goes only with the remedy match, in place of order")
		}
	case request.Remedy == wire.RemedyMatch:
		in.Required("order", string(request.Order), validate.MaxName)
	case request.Order != "":
		in.Fail("order", "goes only with the remedy match")
	}
	if request.Account != "" {
		if in.ID("account", request.Account); request.Remedy != wire.RemedyAccept {
			in.Fail("account", "goes only with the remedy accept")
		}
	}
	return in.Err()
}

// resolver is the work on one break: a chunk of the one line that it is about.
type resolver struct {
	*chunk
	request  wire.BreakResolution
	approval id.Approval
	broken   breaks.Break
	line     line // only its type, order and reference, if it is awaited
	awaited  bool
	outcome  outcome
}

type outcome struct {
	summary     string
	transaction id.Transaction
	cured       bool // the break's cause is gone
}

func (s *Service) resolve(
	ctx context.Context, tx pgx.Tx, actor access.Actor, request wire.BreakResolution, reason string,
) (summary string, err error) {
	if err := checkResolution(request); err != nil {
		return "", err
	}
	// The lock comes first, because a run that holds it may explain the break.
	if err := takeTurnFor(ctx, tx, actor.Tenant, request.Break); err != nil {
		return "", err
	}
	broken, err := breaks.Find(ctx, tx, actor.Tenant, request.Break, request.Remedy)
	if err != nil {
		return "", err
	}
	if request.Order != "" {
		if request.Order, err = namedOrder(ctx, tx, broken, string(request.Order)); err != nil {
			return "", err
		}
	}
	title := titleOf(request.Break, broken)
	resolution := wire.Resolution{Remedy: request.Remedy, Approval: actor.Approval, Reason: reason}
	if request.Remedy == wire.RemedyDismiss {
		summary = "Dismiss " + title + ", with no entries"
		if slices.Contains(broken.Remedies, wire.RemedyWriteOff) {
			summary += ". The difference stays in the books, and is not raised again: to move it, accept it or " +
				"write it off instead"
		} else if slices.Contains(broken.Remedies, wire.RemedyRefund) {
			summary += ". What is left of the payment stays in suspense"
		}
		return summary, breaks.Settle(ctx, tx, actor, request.Break, resolution, true)
	}
	if request.Remittance != "" {
		return s.matchFile(ctx, tx, actor, request, broken, resolution)
	}
	if slices.Contains(broken.Remedies, wire.RemedyRefund) {
		return s.resolveSuspense(ctx, tx, actor, request, broken, resolution)
	}
	if short, err := s.isOfShortReturn(ctx, tx, broken); err != nil {
		return "", err
	} else if short && request.Remedy != wire.RemedyMatch {
		return s.resolveShortReturn(ctx, tx, actor, request, broken, resolution)
	}
	r, err := s.loadResolver(ctx, tx, actor, request, broken)
	if err != nil {
		return "", err
	}
	if err := r.decide(ctx, tx); err != nil {
		return "", err
	}
	resolution.Transaction = r.outcome.transaction
	if err := breaks.Settle(ctx, tx, actor, request.Break, resolution, !r.outcome.cured); err != nil {
		return "", err
	}
	if err := s.conclude(ctx, tx, r.chunk); err != nil {
		if request.Account != "" {
			err = problem.Blame(err, "account")
		}
		return "", err
	}
	return "Resolve " + title + ". " + r.outcome.summary, nil
}

func titleOf(breakID id.Break, broken breaks.Break) string {
	place := cmp.Or(broken.Channel, "the books")
	if channelRef := broken.Subject.ChannelRef(); channelRef != "" {
		place += fmt.Sprintf(", line %q", channelRef)
	}
	return fmt.Sprintf("%s (%s at %s: %s)", breakID, broken.Kind, place, broken.Detail)
}

func (s *Service) loadResolver(
	ctx context.Context, tx pgx.Tx, actor access.Actor, request wire.BreakResolution, broken breaks.Break,
) (*resolver, error) {
	terms, err := s.terms(broken.Channel)
	if err != nil {
		return nil, err
	}
	l, stored := lineOfSubject(broken.Subject)
	if stored {
		l, err = postgres.One(ctx, tx, scanLine, errLineGone,
			`SELECT `+lineColumns+` FROM statement_lines l WHERE channel = $1 AND type = $2 AND channel_ref = $3`,
			broken.Channel, l.Type, l.ChannelRef)
		if err != nil {
			return nil, err
		}
	}
	if stored && terms.isBank() && request.Remedy == wire.RemedyMatch {
		if l, err = s.confirmByHand(ctx, tx, broken, request, l); err != nil {
			return nil, err
		}
	}
	// The second line is a placeholder, so that the order which a match names is locked and read too.
	c, err := loadChunk(ctx, tx, Run{Tenant: broken.Tenant, Channel: broken.Channel, Date: broken.Date}, terms,
		[]line{l, {order: request.Order}})
	if err != nil {
		return nil, err
	}
	c.actor, c.cause, c.anyDate = c.actor.For(actor.Name), request.Break, true
	r := &resolver{chunk: c, request: request, approval: actor.Approval, broken: broken, line: l, awaited: !stored}
	return r, s.bulk.postIfRead(ctx, tx, r)
}

func (r *resolver) decide(ctx context.Context, tx pgx.Tx) error {
	if err := r.pairArrivals(ctx, tx); err != nil {
		return err
	}
	switch {
	case r.broken.Kind == wire.BreakKindBalanceMismatch:
		return r.takeBalance(ctx, tx)
	case strings.HasPrefix(string(r.broken.Subject), transitPrefix):
		return r.giveUpWithdrawal(ctx, tx)
	case r.awaited:
		return r.giveUpLine(ctx, tx)
	case r.broken.Kind == wire.BreakKindFeeMismatch:
		return r.keepFee(ctx, tx)
	case r.line.booked():
		return problem.New(problem.InvalidState,
			"the line has been booked meanwhile: dismiss the break, or run its day again")
	case r.provisional[r.broken.Subject] != nil:
		return problem.New(problem.InvalidState, "break %s has booked this line already: dismiss this one",
			r.provisional[r.broken.Subject].breakID)
	case r.request.Remedy == wire.RemedyMatch:
		return r.rematch(ctx, tx)
	}
	if _, wrong := r.check(r.line, r.orders[r.line.order]); wrong {
		return r.takeLine(ctx, tx)
	}
	if r.request.Remedy != wire.RemedyAccept || r.request.Account != "" {
		return problem.New(problem.InvalidState,
			"the line agrees with its order, so there is no difference to book: accept it with no account")
	}
	return r.bookAsUsual(ctx, tx, r.line)
}

func (r *resolver) bookAsUsual(ctx context.Context, tx pgx.Tx, l line) error {
	r.book(l)
	r.outcome = outcome{
		transaction: r.changed[l.id].transaction, cured: true,
		summary: fmt.Sprintf("Book the %s line of %s", l.Type, l.Amount),
	}
	if l.needsOrder() {
		r.outcome.summary += " for " + l.order.String()
	}
	return r.markLines(ctx, tx)
}

// rematch gives the line to another order. If their amounts differ, that is the next break to resolve.
func (r *resolver) rematch(ctx context.Context, tx pgx.Tx) error {
	l, order := r.line, r.orders[r.request.Order]
	switch l.order = r.request.Order; {
	case order == nil || order.Tenant != r.run.Tenant:
		return problem.Missing("order", l.order).At("order")
	case l.order == r.line.order && !r.returnsShort(l):
		return problem.Invalid("order", "is the order that the line has already")
	}
	found, wrong := r.check(l, order)
	if wrong && found.kind != wire.BreakKindAmountMismatch {
		return problem.New(problem.InvalidState, "the line cannot be matched to that order: %s",
			found.detail).At("order")
	}
	if _, err := tx.Exec(ctx, `UPDATE statement_lines SET order_id = $2 WHERE id = $1`, l.id, l.order); err != nil {
		return err
	}
	if wrong {
		r.breaks = append(r.breaks, r.run.breakFor(l, found))
		r.supersede(l, found.kind)
		r.outcome = outcome{
			cured:   true,
			summary: fmt.Sprintf("Give the line to %s, which opens an amount_mismatch: %s", l.order, found.detail),
		}
	} else if err := r.bookAsUsual(ctx, tx, l); err != nil {
		return err
	}
	if !wrong && order.FailureCode == sm.AmountMismatch {
		r.outcome.summary += fmt.Sprintf(", which asked for %s: it fails, and the money is in suspense until it is "+
			"accepted or refunded", order.ChannelAmount())
	}
	return r.missAbandoned(ctx, tx, []revision{{was: r.line}})
}
