package reconcile

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/remittance"
)

// matchFile resolves a break by giving its debit to a remittance, whose transfers it confirms.
func (s *Service) matchFile(
	ctx context.Context, tx pgx.Tx, actor access.Actor, request wire.BreakResolution, broken breaks.Break,
	resolution wire.Resolution,
) (summary string, err error) {
	terms, err := s.terms(broken.Channel)
	if err != nil {
		return "", err
	}
	run := Run{Tenant: broken.Tenant, Channel: broken.Channel, Date: broken.Date}
	whole, err := debitOf(ctx, tx, terms, broken)
	if err != nil {
		return "", err
	}
	file, err := s.sentFiles(tx, run, terms).findByHand(ctx, request.Remittance, whole.Amount.Currency)
	if err != nil {
		return "", err
	}
	parts, summary, err := file.partsByHand(whole)
	if err != nil {
		return "", err
	}
	if err := breaks.Settle(ctx, tx, actor, request.Break, resolution, false); err != nil {
		return "", err
	}
	done, err := s.splitLine(ctx, tx, run, terms, whole, parts)
	if err != nil {
		return "", err
	}
	if !done {
		return "", problem.New(problem.InvalidState, "a statement of that day is being read: try again once it has run")
	}
	if !file.forgotten {
		if err := remittance.NoteAccepted(ctx, tx, file.id); err != nil {
			return "", err
		}
	}
	if err := s.bookParts(ctx, tx, actor, request.Break, run, terms, whole, parts); err != nil {
		return "", err
	}
	return "Resolve " + titleOf(request.Break, broken) + ". " + summary, nil
}

// findByHand returns the file that people name. Only their word tells that a debit is for a forgotten one, since the
// books know neither that it went to the bank nor its total.
func (fs sentFiles) findByHand(ctx context.Context, named id.Remittance, in money.Currency) (*sentFile, error) {
	file, err := fs.find(ctx, named)
	if err != nil {
		return nil, err
	}
	if file != nil {
		return file, nil
	}
	forgotten := remittance.Forgotten{ID: named, Tenant: fs.run.Tenant, Channel: fs.run.Channel, Currency: in}
	inAGap, err := forgotten.WasMadeInAGap(ctx, fs.tx)
	if err != nil {
		return nil, err
	}
	if !inAGap {
		return nil, problem.Invalid("remittance", "%s has no remittance %s", fs.run.Channel, named)
	}
	transfers, err := forgotten.Transfers(ctx, fs.tx)
	return &sentFile{
		id: named, currency: in, forgotten: true,
		transfers: slicex.Map(transfers, func(t remittance.Transfer) sentTransfer {
			return sentTransfer{order: t.Order, minor: t.Minor}
		}),
	}, err
}

// debitOf returns a break's line, if that can be a file's debit.
func debitOf(ctx context.Context, tx pgx.Tx, terms Terms, broken breaks.Break) (line, error) {
	l, stored := lineOfSubject(broken.Subject)
	if !stored || !terms.isBank() || l.Type != statement.Debit {
		return l, problem.Invalid("remittance", "goes only with a bank's debit that names no order")
	}
	l, err := postgres.One(ctx, tx, scanLine, errLineGone,
		`SELECT `+lineColumns+` FROM statement_lines l WHERE channel = $1 AND type = $2 AND channel_ref = $3`,
		broken.Channel, l.Type, l.ChannelRef)
	switch {
	case err != nil:
		return l, err
	case !l.isPlain():
		return l, problem.Invalid("remittance", "cannot take a line that has a fee or was converted")
	case terms.span(l.date).ahead:
		return l, problem.New(problem.InvalidState, "the line is dated %s, which has not begun", l.date)
	}
	return l, nil
}

// partsByHand shares out a debit that people say is the file's. It may be for more than the file, as when the bank
// adds its fee or sums two files. It cannot be for less, since nothing tells which transfers were left out.
func (f *sentFile) partsByHand(whole line) (parts []part, summary string, err error) {
	paid, fits := f.paidBy(fileDebit{line: whole}, true)
	if !fits {
		paid = f.outstanding()
	}
	due := paid.debit(f.currency)
	switch {
	case whole.Amount.Currency != f.currency:
		return nil, "", problem.Invalid("remittance", "is in %s, and the debit in %s", f.currency,
			whole.Amount.Currency)
	case len(paid) == 0:
		return nil, "", problem.Invalid("remittance", "has no transfer that waits for its debit")
	case whole.Amount.Minor > due.Minor:
		return nil, "", problem.Invalid("remittance", "has transfers of %s outstanding, and the debit is of only %s: "+
			"bring the bank's report of those that it rejected, or a camt.054 that lists those that it paid",
			due.Neg(), whole.Amount.Neg())
	}
	parts = paid.parts(f.currency)
	summary = fmt.Sprintf("Confirm and book %d of the %d transfers of %s, which come to %s", len(paid),
		len(f.transfers), f.id, due.Neg())
	if f.forgotten {
		summary = fmt.Sprintf("Confirm and book the %d transfers of %s that waited when %s was gathered, which a "+
			"restore has forgotten", len(paid), due.Neg(), f.id)
	}
	if rest := f.currency.Of(whole.Amount.Minor - due.Minor); rest.Minor != 0 {
		parts = append(parts, part{Type: statement.Debit, Amount: rest})
		summary += fmt.Sprintf(", and open a break for the other %s", rest.Neg())
	}
	return parts, summary, nil
}

// bookParts does for a line's new parts what a run would.
func (s *Service) bookParts(
	ctx context.Context, tx pgx.Tx, actor access.Actor, resolved id.Break, run Run, terms Terms, whole line,
	parts []part,
) error {
	lines, err := postgres.All(ctx, tx, scanLine, `
		SELECT `+lineColumns+` FROM statement_lines l
		WHERE channel = $1 AND type IN ('payout', 'refund', 'debit') AND channel_ref = ANY($2) ORDER BY id`,
		planAnew, run.Channel, slicex.Map(parts, func(p part) string { return partRef(whole, p.Order) }))
	if err != nil {
		return err
	}
	ofOrders := slices.DeleteFunc(slices.Clone(lines), line.isUnexplained)
	// All orders are locked before any account is, as in every other transaction.
	if _, err := orders.Lock(ctx, tx, slicex.Map(ofOrders, func(l line) id.Order { return l.order })); err != nil {
		return err
	}
	told, err := run.toOrders(ctx, tx, ofOrders)
	if err != nil {
		return err
	}
	if err := s.orders.ConfirmByHand(ctx, tx, resolved, told...); err != nil {
		return err
	}
	for share := range slices.Chunk(lines, s.chunkSize) {
		c, err := loadChunk(ctx, tx, run, terms, share)
		if err != nil {
			return err
		}
		c.actor, c.cause = c.actor.For(actor.Name), resolved
		c.judge(Raise)
		if err := c.markLines(ctx, tx); err != nil {
			return err
		}
		if err := s.conclude(ctx, tx, c); err != nil {
			return err
		}
	}
	return nil
}
