package ledger

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
)

// Limits of one batch.
const (
	MaxBatch         = 1000
	maxBatchPostings = 5000
)

// BatchItem is one request of a batch, and what became of it.
// An item that has an error already is left as it is.
type BatchItem struct {
	Once    *idempotency.Request
	Request wire.NewTransaction

	Transaction wire.Transaction
	Err         error
}

// PostBatch posts independent transactions in order, in a commit of their own, and fills in each item's result.
// The batch's own key only binds it to these items. What each of them got is remembered under its key.
func (s *Service) PostBatch(
	ctx context.Context, actor access.Actor, once *idempotency.Request, items []BatchItem,
) error {
	if err := actor.Need(wire.ScopeWrite); err != nil {
		return err
	}
	var jobs []*job
	var pending []*BatchItem
	postings := 0
	for i := range items {
		item := &items[i]
		if item.Err != nil {
			continue
		}
		var draft *Draft
		if draft, item.Err = readNewTransaction(item.Request); item.Err == nil {
			change := s.guarded(Change{Actor: actor, Post: draft}, item.Request.Context)
			jobs, pending = append(jobs, s.committer.newJob(ctx, item.Once, draft.ID.String(), change)),
				append(pending, item)
			postings += len(draft.Postings)
		}
	}
	if postings > maxBatchPostings {
		return problem.Invalid("items", "must have at most %d postings in all", maxBatchPostings)
	}
	if err := s.bindBatch(ctx, once); err != nil {
		return err
	}
	s.committer.commitInOrder(jobs)
	for i, item := range pending {
		item.Transaction, item.Err = s.awaitTransaction(ctx, actor, jobs[i])
	}
	return nil
}

// bindBatch stores a batch's own key, if it has one.
func (s *Service) bindBatch(ctx context.Context, once *idempotency.Request) error {
	if once == nil {
		return nil
	}
	_, err := idempotency.Do(ctx, s.db, once, id.New[id.Request](), func(pgx.Tx) error { return nil })
	return err
}
