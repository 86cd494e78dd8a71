package channels_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/payments/checkouts"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// offering has a code for desktops that lasts two hours, and a page for phones that wants the buyer's address.
type offering struct{ channels.Channel }

func (offering) Offers() []provider.Offer {
	return []provider.Offer{
		{Method: "code", Brand: provider.Wallet, Devices: []provider.Device{provider.Desktop}},
		{Method: "page", Brand: provider.Wallet, Devices: []provider.Device{provider.Phone}},
	}
}

func (offering) AddressOption(method string) string { return map[string]string{"page": "ip"}[method] }

func (offering) Check(order channels.Order) error {
	if order.Method == "code" && time.Until(*order.ExpiresAt) > 2*time.Hour {
		return problem.Invalid("expires_in", "is too long")
	}
	return nil
}

func TestWaysFollowRoutesAndTheDevice(t *testing.T) {
	t.Parallel()
	registry, err := channels.NewRegistry([]config.Channel{
		{Name: "any", Type: "offering", Tenant: "shop"},
		{Name: "best", Type: "offering", Tenant: "shop", Routes: []config.Route{{Currency: "EUR", Priority: 1}}},
		{Name: "named", Type: "offering", Tenant: "shop", Routes: []config.Route{}},
		{Name: "theirs", Type: "offering", Tenant: "other"},
	}, map[string]channels.Adapter{
		"offering": func(config.Settings, string) (channels.Channel, error) { return offering{}, nil },
	}, "")
	require.NoError(t, err)
	tomorrow := time.Now().Add(24 * time.Hour)
	ways := func(currency money.Currency, order channels.Order, device provider.Device) ([]checkouts.Way, error) {
		order.Kind, order.Amount, order.ExpiresAt = sm.Payment, currency.Of(100), &tomorrow
		return registry.Ways("shop", order, checkouts.Buyer{Device: device, Address: "192.0.2.1"})
	}
	for _, c := range []struct {
		currency money.Currency
		order    channels.Order
		device   provider.Device
		want     []string
		refused  string
	}{
		{"USD", channels.Order{}, "", []string{"any code", "any page"}, ""},
		{"EUR", channels.Order{}, provider.Phone, []string{"best page", "any page"}, ""},
		{"USD", channels.Order{Channel: "named", Method: "code"}, "", []string{"named code"}, ""},
		{"USD", channels.Order{}, provider.InWeChat, []string{}, "channel"},
		{"USD", channels.Order{Channel: "theirs"}, "", []string{}, "channel"},
		{"USD", channels.Order{Method: "sdk"}, "", []string{}, "method"},
		{"USD", channels.Order{ManualCapture: true}, "", []string{}, "capture"},
	} {
		found, err := ways(c.currency, c.order, c.device)
		assert.Equal(t, c.want, slicex.Map(found, func(w checkouts.Way) string { return w.Channel + " " + w.Method }))
		assert.Equal(t, c.refused, wire.OrZero(problem.From(err)).Field)
	}

	both, err := ways("USD", channels.Order{}, "")
	require.NoError(t, err)
	assert.True(t, both[0].ExpiresAt.Before(tomorrow), "a code cannot last as long as the checkout")
	assert.Equal(t, tomorrow, both[1].ExpiresAt)
	assert.Equal(t, wire.Pairs{"ip": "192.0.2.1"}, both[1].Options)
}
