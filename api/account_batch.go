package api

import (
	"net/http"

	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
)

var accountItems = itemKind{operation: http.MethodPost + " /v1/accounts", field: "account"}

func (s *Server) openAccountBatch(c *call) error {
	batch, err := readRequest[wire.NewAccountBatch](c)
	if err != nil {
		return err
	}
	keys := slicex.Map(batch.Items, func(item wire.NewAccountBatchItem) string { return item.IdempotencyKey })
	if err := c.checkBatch(keys); err != nil {
		return err
	}
	items := make([]ledger.AccountItem, len(keys))
	for i, given := range batch.Items {
		items[i].Once, items[i].Err = readItem(c, accountItems, keys[i], given.Account, &items[i].Request)
	}
	if err := s.Ledger.OpenAccounts(c.ctx, c.actor, c.once, items); err != nil {
		return err
	}

	results := make([]wire.AccountBatchResult, len(items))
	for i := range items {
		item, result := &items[i], &results[i]
		result.IdempotencyKey, result.Replayed = keys[i], item.Once != nil && item.Once.Replayed
		if result.Status, result.Problem = c.outcomeOfItem(item.Err); item.Err == nil {
			result.Account = &item.Account
		}
	}
	return reply(c, wire.AccountBatch{Results: results}, nil)
}
