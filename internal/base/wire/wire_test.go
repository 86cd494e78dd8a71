package wire_test

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

func TestADecimalKeepsEveryDigit(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]wire.Decimal{
		`"12.50"`: "12.50", `12.50`: "12.50", `19.99`: "19.99", `9007199254740993.01`: "9007199254740993.01",
	} {
		var read wire.Decimal
		require.NoError(t, json.Unmarshal([]byte(given), &read))
		assert.Equal(t, want, read)
	}
}

func TestAnEmptyAmountDoesNotMeanARefundInFull(t *testing.T) {
	t.Parallel()
	for _, given := range []string{`""`, `null`, `false`, `[]`, `{}`} {
		err := json.Unmarshal([]byte(`{"amount": `+given+`}`), new(wire.NewRefund))
		assert.ErrorContains(t, err, "must be a decimal", given)
	}
}

func TestAPatchTellsLeftOutFromCleared(t *testing.T) {
	t.Parallel()
	type patch struct {
		Limit wire.Clearable `json:"limit,omitempty"`
	}
	for given, want := range map[string]wire.Clearable{
		`{}`:              {},
		`{"limit": null}`: {Given: true},
		`{"limit": 0}`:    {Given: true},
		`{"limit": 7}`:    {Given: true, Value: 7},
	} {
		var read, reread patch
		require.NoError(t, json.Unmarshal([]byte(given), &read))
		assert.Equal(t, want, read.Limit, given)
		written, err := json.Marshal(read)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(written, &reread))
		assert.Equal(t, read, reread, given)
	}
}

func TestARequestNamesTheAccountsThatItTakesFrom(t *testing.T) {
	t.Parallel()
	for _, request := range []wire.Debiting{
		wire.NewHold{From: "a", To: "b"},
		wire.NewTransfer{From: "a", To: "b"},
		wire.NewPayment{From: "a", To: "b"},
		wire.NewPayout{From: "a"},
	} {
		assert.Equal(t, []id.Account{"a"}, request.Debits(), "%T", request)
	}
	transaction := wire.NewTransaction{Postings: []wire.NewPosting{{From: "a", To: "b"}, {From: "c", To: "d"}}}
	assert.Equal(t, []id.Account{"a", "c"}, transaction.Debits())
}

func TestLinksAreEscaped(t *testing.T) {
	t.Parallel()
	links, order := wire.Links{TemporalUI: "https://ui.example/", Namespace: "a/b"}, id.Order("pay_1")
	const workflows = "https://ui.example/namespaces/a%2Fb/workflows"
	assert.Equal(t, workflows+"/pay_1", links.Workflow(order))
	assert.Equal(t, workflows+"?query=WorkflowId%3D%22pay_1%22+OR+PayloomOrders%3D%22pay_1%22", links.Runs(order))
}
