package reconcile

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
)

// bulkPostings gathers what the breaks of a bulk resolution post. It is posted once, at the end, because every new
// payment waits for the channel's accounts from the first posting until the commit.
type bulkPostings struct {
	resolving    id.Break // the one whose turn it is
	namesAccount bool
	waiting      []bulkPosting
}

type bulkPosting struct {
	ledger.Change
	of  id.Break
	run Run
}

func (b *bulkPostings) add(run Run, changes []ledger.Change) {
	for _, change := range changes {
		b.waiting = append(b.waiting, bulkPosting{change, b.resolving, run})
	}
}

// post posts what waits, each change against the balances that those before it leave.
// Outside a bulk resolution it does nothing.
func (b *bulkPostings) post(ctx context.Context, tx pgx.Tx) error {
	if b == nil {
		return nil
	}
	posted := b.waiting
	b.waiting = nil
	results, err := ledger.Post(ctx, tx, slicex.Map(posted, func(p bulkPosting) ledger.Change { return p.Change }))
	if err != nil {
		return err
	}
	for n, result := range results {
		if result.Refused != nil {
			return b.blame(posted[n].of, result.Refused)
		}
		if err := raiseDiverted(ctx, tx, posted[n].run, posted[n].Post, result); err != nil {
			return err
		}
	}
	channels := slicex.Map(posted, func(p bulkPosting) string { return p.run.Channel })
	slices.Sort(channels)
	for _, channel := range slices.Compact(channels) {
		if err := watchSuspense(ctx, tx, channel); err != nil {
			return err
		}
	}
	return nil
}

func (b *bulkPostings) blame(of id.Break, refusal error) error {
	if b.namesAccount {
		refusal = problem.Blame(refusal, "account")
	}
	return becauseOf(of, refusal)
}

// postIfRead posts early for a break that reads what waits: a bank's balance, or an adjustment that it may reverse.
func (b *bulkPostings) postIfRead(ctx context.Context, tx pgx.Tx, r *resolver) error {
	if b == nil {
		return nil
	}
	reads := r.broken.Kind == wire.BreakKindBalanceMismatch
	for _, s := range r.provisional {
		reads = reads || slices.ContainsFunc(b.waiting, func(p bulkPosting) bool { return p.Post.ID == s.transaction })
	}
	if !reads {
		return nil
	}
	return b.post(ctx, tx)
}

// becauseOf names the break that has stopped a bulk resolution, unless an earlier one is named already.
func becauseOf(breakID id.Break, err error) error {
	const opening = "no break is resolved, because of "
	refusal := problem.From(err)
	if refusal == nil || strings.HasPrefix(refusal.Detail, opening) {
		return err
	}
	return problem.New(refusal.Code, opening+"%s: %s", breakID, refusal.Detail).At(refusal.Field)
}
