package api_test

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/api/apitest"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
)

const batchPath = "/v1/transactions/batch"

func (s *system) item(key string, transaction wire.NewTransaction) wire.NewBatchItem {
	text, err := json.Marshal(transaction)
	require.NoError(s.T, err)
	return wire.NewBatchItem{IdempotencyKey: key, Transaction: text}
}

// items gives each transaction a new key.
func (s *system) items(transactions ...wire.NewTransaction) []wire.NewBatchItem {
	return slicex.Map(transactions, func(transaction wire.NewTransaction) wire.NewBatchItem {
		return s.item(rand.Text(), transaction)
	})
}

// batch expects a result for each item, under its key and in its place.
func (s *system) batch(items ...wire.NewBatchItem) []wire.BatchResult {
	s.T.Helper()
	results := apitest.OK[wire.Batch](s.Do(http.MethodPost, batchPath, wire.NewBatch{Items: items})).Results
	require.Equal(s.T,
		slicex.Map(items, func(item wire.NewBatchItem) string { return item.IdempotencyKey }),
		slicex.Map(results, func(result wire.BatchResult) string { return result.IdempotencyKey }))
	return results
}

// outcomes tells each result as "posted" or its problem's code, and whether it is a replay.
func outcomes(results []wire.BatchResult) []string {
	return slicex.Map(results, func(result wire.BatchResult) string {
		outcome := "posted"
		if result.Transaction == nil {
			outcome = result.Problem.Code
		}
		if result.Replayed {
			outcome += " again"
		}
		return outcome
	})
}

func TestBatches(t *testing.T) {
	t.Parallel()
	s := start(t)

	t.Run("items are decided in order", func(t *testing.T) {
		s := s.in(t)
		a, b, c := s.WalletWith("5.00"), s.Wallet(), s.Wallet()
		items := s.items(apitest.Posting(b, c, "5"), apitest.Posting(a, b, "5"),
			apitest.Posting(b, c, "5"), apitest.Posting(a, c, "5"))
		assert.Equal(t, []string{"insufficient_funds", "posted", "posted", "insufficient_funds"},
			outcomes(s.batch(items...)))
		assert.Equal(t, []string{
			"insufficient_funds again", "posted again", "posted again", "insufficient_funds again",
		}, outcomes(s.batch(items...)))
		assert.Equal(t, []string{"0.00", "0.00", "5.00"}, s.Balances(a, b, c))
	})

	t.Run("a bad item leaves the good ones alone", func(t *testing.T) {
		s := s.in(t)
		from, to, bank := s.WalletWith("5.00"), s.Wallet(),
			s.OpenAccount(wire.NewAccount{Currency: "USD", Type: "asset"})
		clerk, good := *s, apitest.Posting(from, to, "1")
		clerk.Client = s.newKey(pgtest.Tenant, "write")
		results := clerk.batch(
			s.item("first", good), s.item("", good), s.item(strings.Repeat("k", 256), good),
			s.item("zero", apitest.Posting(from, to, "0")),
			wire.NewBatchItem{IdempotencyKey: "null", Transaction: []byte(`null`)},
			wire.NewBatchItem{IdempotencyKey: "odd", Transaction: []byte(`{"surprise": 1}`)},
			s.item("unknown", apitest.Posting(from, id.New[id.Account](), "1")),
			s.item("minted", apitest.Posting(bank, to, "1")),
			s.item("foreign", apitest.Posting(s.newKey("other", "write", "treasury").WalletWith("1"), to, "1")),
			s.item("last", good))
		assert.Equal(t, []int{201, 400, 400, 400, 400, 400, 404, 403, 404, 201},
			slicex.Map(results, func(r wire.BatchResult) int { return r.Status }))
		assert.Equal(t, []string{"idempotency_key", "idempotency_key", "postings[0].amount", "", "surprise"},
			slicex.Map(results[1:6], func(r wire.BatchResult) string { return wire.OrZero(r.Problem).Field }))
		s.ExpectBalance(to, "2.00")
		assert.Equal(t, []string{"posted", "posted"}, outcomes(s.batch(s.item("zero", good), s.item("unknown", good))),
			"their keys are still free")
	})

	t.Run("twins are posted once", func(t *testing.T) {
		s := s.in(t)
		from, to := s.WalletWith("5.00"), s.Wallet()
		twin := s.item("twin", apitest.Posting(from, to, "1"))
		results := s.batch(twin, twin, s.item("twin", apitest.Posting(from, to, "2")), twin)
		require.Equal(t, []string{"posted", "posted again", "idempotency_key_reused", "posted again"},
			outcomes(results))
		assert.Equal(t, results[0].Transaction, results[1].Transaction)
		s.ExpectBalance(to, "1.00")
	})

	t.Run("an item and a single request repeat each other", func(t *testing.T) {
		s := s.in(t)
		to := s.Wallet()
		request := apitest.Posting(s.WalletWith("5.00"), to, "1")
		single := apitest.Created[wire.Transaction](s.Post("/v1/transactions", request, idempotencyKey, "single first"))
		results := s.batch(s.item("single first", request), s.item("batch first", request))
		require.Equal(t, []string{"posted again", "posted"}, outcomes(results))
		assert.Equal(t, single, *results[0].Transaction)

		repeat := s.Post("/v1/transactions", request, idempotencyKey, "batch first")
		assert.Equal(t, *results[1].Transaction, apitest.Created[wire.Transaction](repeat))
		assert.Equal(t, "true", repeat.Header.Get(replayed))
		s.ExpectBalance(to, "2.00")
	})

	t.Run("a batch has at most 1,000 items and 5,000 postings", func(t *testing.T) {
		s := s.in(t)
		from, to := s.WalletWith("100.00"), s.Wallet()
		cent := apitest.Posting(from, to, "0.01")
		hundred := wire.NewTransaction{Postings: slices.Repeat(cent.Postings, 100)}
		s.Post(batchPath, wire.NewBatch{Items: s.items(slices.Repeat([]wire.NewTransaction{cent}, 1001)...)}).
			ExpectInvalid("items", "1,001 items")
		fullest := s.items(slices.Repeat([]wire.NewTransaction{hundred}, 50)...)
		s.Post(batchPath, wire.NewBatch{Items: slices.Concat(fullest, s.items(cent))}).ExpectInvalid("items",
			"5,001 postings")
		s.ExpectBalance(to, "0.00")

		s.postInBulk(fullest)
		s.postInBulk(s.items(slices.Repeat([]wire.NewTransaction{cent}, 1000)...))
		s.ExpectBalance(to, "60.00")
	})
}

// postInBulk posts a batch whose reply is too long to be worth checking against the OpenAPI file.
func (s *system) postInBulk(items []wire.NewBatchItem) {
	s.T.Helper()
	r := s.Send(http.MethodPost, batchPath, wire.NewBatch{Items: items})
	require.Equal(s.T, slices.Repeat([]string{"posted"}, len(items)), outcomes(apitest.OK[wire.Batch](r).Results))
}

func TestATransactionsEventIsItsReplyForGood(t *testing.T) {
	t.Parallel()
	s := start(t)
	from, to := s.WalletWith("5.00"), s.Wallet()
	request := wire.NewTransaction{
		Postings:  slices.Concat(apitest.Posting(from, to, "3").Postings, apitest.Posting(to, from, "1").Postings),
		Reference: "r", Description: `"é" <&>`, Metadata: wire.Pairs{"b": "1", "a": "2"},
	}
	expectEventOf := func(posted apitest.Reply, status int) {
		t.Helper()
		subject := apitest.Decode[wire.Transaction](posted, status).ID.String()
		var found wire.Event
		apitest.Eventually(t, "the event of "+subject, func() (any, bool) {
			for _, found = range apitest.Listed[wire.Event](s.Get("/v1/events?type=transaction.posted")) {
				if apitest.SubjectOf(t, found) == subject {
					return nil, true
				}
			}
			return nil, false
		})
		assert.JSONEq(t, string(posted.Body), string(found.Data), "in the feed")
		assert.JSONEq(t, string(posted.Body),
			string(apitest.OK[wire.Event](s.Get("/v1/events/"+found.ID.String())).Data), "by itself")
	}

	original := s.Post("/v1/transactions", request)
	expectEventOf(original, http.StatusCreated)
	expectEventOf(s.Post("/v1/transactions/"+apitest.Created[wire.Transaction](original).ID.String()+"/reverse", nil),
		http.StatusOK)
	expectEventOf(original, http.StatusCreated)
}

func TestABatchKeepsToItsKey(t *testing.T) {
	t.Parallel()
	s := start(t)
	from, to := s.WalletWith("5.00"), s.Wallet()
	send := func(key string, items ...wire.NewBatchItem) apitest.Reply {
		return s.Post(batchPath, wire.NewBatch{Items: items}, idempotencyKey, key)
	}
	item := s.item("first", apitest.Posting(from, to, "1"))
	send("run").ExpectInvalid("items", "no items")
	assert.Equal(t, []string{"posted"}, outcomes(apitest.OK[wire.Batch](send("run", item)).Results))

	repeat := send("run", item)
	assert.Equal(t, []string{"posted again"}, outcomes(apitest.OK[wire.Batch](repeat).Results))
	assert.Equal(t, "true", repeat.Header.Get(replayed))

	// This is a caller who repeats a batch, and makes new keys for its items each time.
	item.IdempotencyKey = "second"
	send("run", item).Refused(http.StatusUnprocessableEntity, "idempotency_key_reused")
	send("second", item).ExpectInvalid(idempotencyKey, "an item's key")
	s.ExpectBalance(to, "1.00")
}
