package api

import (
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/idempotency"
)

// itemKind is what a batch is made of. An item is the same request as one to the operation, so that either may repeat
// the other.
type itemKind struct{ operation, field string }

var transactionItems = itemKind{operation: http.MethodPost + " /v1/transactions", field: "transaction"}

func (s *Server) postTransactionBatch(c *call) error {
	batch, err := readRequest[wire.NewBatch](c)
	if err != nil {
		return err
	}
	keys := slicex.Map(batch.Items, func(item wire.NewBatchItem) string { return item.IdempotencyKey })
	if err := c.checkBatch(keys); err != nil {
		return err
	}
	items := make([]ledger.BatchItem, len(keys))
	for i, given := range batch.Items {
		item := &items[i]
		item.Once, item.Err = readItem(c, transactionItems, keys[i], given.Transaction, &item.Request)
		if item.Err == nil {
			item.Err = s.limitDebits(c, item.Request)
		}
	}
	if err := s.Ledger.PostBatch(c.ctx, c.actor, c.once, items); err != nil {
		return err
	}

	results := make([]wire.BatchResult, len(items))
	for i := range items {
		item, result := &items[i], &results[i]
		result.IdempotencyKey, result.Replayed = keys[i], item.Once != nil && item.Once.Replayed
		if result.Status, result.Problem = c.outcomeOfItem(item.Err); item.Err == nil {
			result.Transaction = &item.Transaction
		}
	}
	return reply(c, wire.Batch{Results: results}, nil)
}

// checkBatch takes the keys of a batch's items.
func (c *call) checkBatch(keys []string) error {
	if len(keys) == 0 || len(keys) > ledger.MaxBatch {
		return problem.Invalid("items", "must have from 1 to %d items", ledger.MaxBatch)
	}
	for i, key := range keys {
		if c.once != nil && c.once.Key.Name == key {
			return problem.Invalid(idempotency.Header,
				"is also the key of items[%d]: give the batch its own, or none", i)
		}
	}
	return nil
}

func readItem[R any](c *call, kind itemKind, key string, body jsontext.Value, into *R) (*idempotency.Request, error) {
	if key == "" {
		return nil, problem.New(problem.IdempotencyKeyMissing, "each item needs a key of its own").At("idempotency_key")
	}
	if len(body) == 0 {
		return nil, problem.Invalid(kind.field, "is required")
	}
	if err := validate.Decode(body, into); err != nil {
		return nil, err
	}
	once, err := idempotency.NewRequest(idempotency.Key{Tenant: c.actor.Tenant, Name: key}, kind.operation, body)
	return once, problem.Blame(err, "idempotency_key")
}

// outcomeOfItem returns the status and the problem that an item would have got as a request of its own.
func (c *call) outcomeOfItem(err error) (int, *wire.Problem) {
	if err == nil {
		return http.StatusCreated, nil
	}
	if problem.From(err) == nil {
		c.fault = err
	}
	refusal := c.problemFor(err)
	return refusal.Status, &refusal
}
