package api_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/api/apitest"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
)

// openAccounts takes keys and bodies in turn, and tells each result as its status and code.
func openAccounts(c apitest.Client, keysAndBodies ...string) (results []wire.AccountBatchResult, told []string) {
	var batch wire.NewAccountBatch
	for n := 0; n < len(keysAndBodies); n += 2 {
		batch.Items = append(batch.Items,
			wire.NewAccountBatchItem{IdempotencyKey: keysAndBodies[n], Account: jsontext.Value(keysAndBodies[n+1])})
	}
	results = apitest.OK[wire.AccountBatch](c.Do(http.MethodPost, "/v1/accounts/batch", batch)).Results
	return results, slicex.Map(results, func(result wire.AccountBatchResult) string {
		outcome := "opened"
		if result.Account == nil {
			outcome = result.Problem.Code
		}
		if result.Replayed {
			outcome += " again"
		}
		return outcome
	})
}

func TestABatchOfAccounts(t *testing.T) {
	t.Parallel()
	s := start(t)
	const ada = `{"currency": "USD", "reference": "ada",
		"contact": {"email": "ada@example.com"}, "metadata": {"a": "b"}}`
	expiring := fmt.Sprintf(`{"currency": "USD", "expires_at": %q, "expires_to": %q}`,
		time.Now().AddDate(1, 0, 0).Format(time.RFC3339), s.Wallet())
	items := []string{
		"a", ada, "b", `{"currency": "EUR", "reference": "ada"}`, "c", `{"currency": "XXY"}`, "a", ada,
		"a", `{"currency": "EUR"}`, "", ada, "d", `{"currency": "USD", "fee_plan": "fpl_01kd7w3c9xe8tb5n2r6v4h0mqz"}`,
		"e", expiring, "f", `{"currency": "USD"}`,
	}

	first, told := openAccounts(s.Client, items...)
	require.Equal(t, []string{
		"opened", "reference_in_use", "invalid_request", "opened again", "idempotency_key_reused",
		"idempotency_key_missing", "not_found", "opened", "opened",
	}, told)
	assert.Equal(t, s.Account(first[0].Account.ID), *first[0].Account)
	assert.Len(t, s.IDs("/v1/events?type=account.created"), 4)

	_, told = openAccounts(s.Client, items...)
	assert.Equal(t, []string{"opened again", "reference_in_use again", "invalid_request"}, told[:3])
	alone := apitest.Created[wire.Account](s.Do(http.MethodPost, "/v1/accounts", ada, idempotencyKey, "a"))
	assert.Equal(t, first[0].Account.ID, alone.ID)

	_, told = openAccounts(s.newKey(pgtest.Tenant, wire.ScopeWrite),
		"d", `{"currency": "USD"}`, "g", `{"currency": "USD", "type": "asset"}`)
	assert.Equal(t, []string{"opened", "forbidden"}, told)

	raced := apitest.AtOnce(4, func(n int) string {
		_, told := openAccounts(s.Client, fmt.Sprint("race-", n), `{"currency": "USD", "reference": "raced"}`)
		return told[0]
	})
	assert.ElementsMatch(t, []string{"opened", "reference_in_use", "reference_in_use", "reference_in_use"}, raced)
	assert.Len(t, s.IDs("/v1/accounts"), 6)
	s.Do(http.MethodPost, "/v1/accounts/batch", `{"items": []}`).ExpectInvalid("items", "none")
}
