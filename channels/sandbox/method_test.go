package sandbox_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	adapter "github.com/payloom/payloom/channels/sandbox"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/payments/provider"
)

func TestAMethodThatDoesNotExistIsRefused(t *testing.T) {
	_, channel := open(t, secret)
	order := payment
	for _, order.Method = range []string{"", "card", "qr"} {
		assert.NoError(t, channel.Check(order))
	}
	order.Method = "banana"
	assert.ErrorContains(t, channel.Check(order), "method: must be one of: card, ")
}

func TestARouteThatItsChannelCannotServeIsRefused(t *testing.T) {
	t.Parallel()
	settings, err := config.SettingsOf(map[string]string{"url": "https://sandbox.example", "secret": secret})
	require.NoError(t, err)
	configure := func(methods ...string) error {
		_, err := channels.NewRegistry([]config.Channel{
			{Name: "test", Type: "sandbox", Tenant: "shop", Settings: settings, Routes: []config.Route{
				{}, {Methods: methods},
			}},
		}, map[string]channels.Adapter{"sandbox": adapter.New}, "")
		return err
	}
	assert.NoError(t, configure("card", "wallet"))
	assert.ErrorContains(t, configure("card", "crad"), `routes[1]: the channel does not take "crad"`)
}

func TestNewsOfASavedMethodNamesIt(t *testing.T) {
	t.Parallel()
	channel := connect(t, "https://sandbox.example", secret, "")
	for order, want := range map[string]provider.MethodHint{
		`{"type": "setup", "order_no": "pmt_1"}`:                                  {ID: "pmt_1"},
		`{"type": "payment", "order_no": "pay1", "saved_method": {"token": "t"}}`: {Token: "t"},
	} {
		news := signed([]byte(`{"id": "e", "merchant": "payloom", "topic": "saved_method", "order": `+order+`}`),
			time.Now())
		callback, err := channel.ReadCallback(t.Context(), news.Header, news.Body)
		require.NoError(t, err)
		assert.Equal(t, channels.Callback{EventID: "e", Method: &want}, callback)
	}
}
