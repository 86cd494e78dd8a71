package client_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/client"
)

func TestAPlatformFeeIsAnAmountOrAnObject(t *testing.T) {
	for text, want := range map[string]client.PlatformFee{
		`"10.00"`:                        {Amount: "10.00"},
		`{"to":"acc_1","amount":"0.50"}`: {To: "acc_1", Amount: "0.50"},
	} {
		var order client.Order
		require.NoError(t, json.Unmarshal([]byte(`{"platform_fee": `+text+`}`), &order))
		assert.Equal(t, &want, order.PlatformFee)
		written, err := json.Marshal(order.PlatformFee)
		require.NoError(t, err)
		assert.JSONEq(t, text, string(written))
	}
}
