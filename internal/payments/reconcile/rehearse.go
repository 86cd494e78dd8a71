package reconcile

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// ErrNeedsApproval means that an operator's run has booked nothing, and has stored its effect to be proposed.
var ErrNeedsApproval = errors.New("the run does more than match lines to known orders")

// rehearsal gathers what a run does within the one database transaction that may yet undo it all.
type rehearsal struct {
	effect  wire.ReconciliationEffect
	lastOld int64 // any line with a higher ID is new
	// The postings wait until the end, because every new payment needs the channel's accounts.
	postings []ledger.Change
}

// noteRevisions counts the stored lines that the statement changes or drops. Outside a rehearsal it does nothing.
func (r *rehearsal) noteRevisions(revisions []revision) {
	if r == nil {
		return
	}
	for _, each := range revisions {
		if each.gone {
			r.effect.DroppedLines++
		} else {
			r.effect.ChangedLines++
		}
	}
}

// postLater takes a chunk's postings, and counts the unverified lines of earlier statements that it books.
func (r *rehearsal) postLater(c *chunk, changes []ledger.Change) {
	r.postings = append(r.postings, changes...)
	for _, l := range c.changed {
		if l.booked() && l.id <= r.lastOld && c.terms.unverified(l) {
			r.effect.UnverifiedLines++
		}
	}
}

// noteDoubts counts as reversed the resolutions of lines in doubt, which a later pass takes back if their channel
// confirms them. Outside a rehearsal it does nothing.
func (r *rehearsal) noteDoubts(c *chunk) {
	if r == nil {
		return
	}
	doubted := map[id.Order]bool{}
	for _, order := range c.doubted {
		doubted[order.ID] = true
	}
	ofDoubted := map[int64]bool{}
	for _, l := range c.lines {
		ofDoubted[l.id] = doubted[l.order]
	}
	for _, s := range c.provisional {
		if s.line != 0 && (ofDoubted[s.line] || doubted[s.order]) {
			r.effect.ReversedDecisions = append(r.effect.ReversedDecisions, s.breakID)
		}
	}
}

// importForOperator does all of a run's booking in one transaction, which it commits only if the effect is one that an
// operator may have alone, or the very one that a second person has approved.
func (s *Service) importForOperator(
	ctx context.Context, run Run, terms Terms, progress func(lines int),
) (lines int, err error) {
	if err := advance(ctx, s.db, run.ID, wire.ReconciliationStageMatching, 0, 0); err != nil {
		return 0, err
	}
	var effect *wire.ReconciliationEffect
	err = s.inTurn(ctx, run, func(tx pgx.Tx) error {
		// The feed waits for a transaction from its first event on, so the run's events wait for its postings.
		quiet, err := events.Postpone(ctx, tx)
		if err != nil {
			return err
		}
		within := *s
		within.db, within.orders, within.rehearsal = s.db.Within(quiet), s.orders.Within(quiet), &rehearsal{}
		run, err := within.Load(ctx, run.ID)
		switch lines = run.Lines; {
		case err != nil:
			return err
		case !run.Running(), run.Imported:
			return nil
		case run.Effect != nil && run.Approval == "":
			effect = run.Effect
			return ErrNeedsApproval
		}
		if lines, err = within.rehearse(ctx, quiet, run, terms, progress); err != nil {
			return err
		}
		effect = &within.rehearsal.effect
		return run.mayHave(*effect)
	})
	if !errors.Is(err, ErrNeedsApproval) {
		return lines, err
	}
	_, err = s.db.Exec(ctx, `
		UPDATE reconciliations SET effect = $2, lines = $3 WHERE id = $1 AND status = 'running' AND effect IS NULL`,
		run.ID, effect, lines)
	if err != nil {
		return lines, err
	}
	return lines, ErrNeedsApproval
}

// mayHave refuses an effect that an operator's run is not allowed to have.
func (r Run) mayHave(effect wire.ReconciliationEffect) error {
	switch approved := r.Approval != ""; {
	case approved && effect.Digest != r.Effect.Digest:
		return problem.New(problem.InvalidState,
			"nothing was booked, because the facts have changed since it was proposed: run the statement again. "+
				"It would now be: %s", describe(effect))
	case !approved && needsSecondPerson(effect):
		return ErrNeedsApproval
	}
	return nil
}

// rehearse takes the steps of any run, and notes their effect. Orders in doubt are left to the run's later passes.
func (s *Service) rehearse(
	ctx context.Context, tx *events.PostponingTx, run Run, terms Terms, progress func(lines int),
) (lines int, err error) {
	began := postgres.Now()
	if err := allowWholeDay(ctx, tx); err != nil {
		return 0, err
	}
	// A large workbook's shared strings take minutes to read, before its first line.
	if _, err := tx.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = '10min'`); err != nil {
		return 0, err
	}
	if err := tx.QueryRow(ctx, `SELECT nextval('statement_lines_id_seq')`).Scan(&s.rehearsal.lastOld); err != nil {
		return 0, err
	}
	if lines, err = s.importLines(ctx, run, terms, progress); err != nil {
		return 0, err
	}
	if run, err = s.Load(ctx, run.ID); err != nil {
		return 0, err
	}
	if err := s.rehearsal.noteNewLines(ctx, tx, run, terms); err != nil {
		return 0, err
	}
	for pass := (Pass{Run: run.ID, OnDoubt: Wait}); !pass.Done; {
		if pass, err = s.MatchChunk(ctx, pass); err != nil {
			return 0, err
		}
	}
	if err := s.FindMissing(ctx, run, func() {}); err != nil {
		return 0, err
	}
	for n, change := range s.rehearsal.postings {
		s.rehearsal.postings[n].Actor = change.Actor.For(run.Actor)
	}
	// The events go first, so that the channel's accounts are not locked meanwhile.
	if err := tx.Publish(ctx); err != nil {
		return 0, err
	}
	if err := postAll(ctx, tx, run, s.rehearsal.postings); err != nil {
		return 0, err
	}
	return lines, readPosted(ctx, tx, run.Tenant, began, &s.rehearsal.effect)
}

// noteNewLines counts the lines that the import has added, whether or not they can be booked yet.
func (r *rehearsal) noteNewLines(ctx context.Context, tx pgx.Tx, run Run, terms Terms) error {
	kept, err := findStatement(ctx, tx, run.Tenant, run.Statement)
	if err != nil {
		return err
	}
	uploaded := kept.Source == wire.StatementSourceUpload
	var batch pgx.Batch
	first, last := run.days()
	added := batch.Queue(`
		SELECT `+lineColumns+` FROM statement_lines l
		WHERE channel = $1 AND date BETWEEN $2 AND $3 AND statement_id = $4 AND id > $5`,
		run.Channel, first, last, run.Statement, r.lastOld)
	postgres.Each(added, scanLine, func(l line) {
		if r.effect.NewLines++; terms.unverified(l) || uploaded && terms.setsItsOwnPrice(l) {
			r.effect.UnverifiedLines++
		}
	})
	return tx.SendBatch(ctx, &batch).Close()
}
