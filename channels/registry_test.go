package channels_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/infra/config"
)

// oneCurrency is a channel that is only ever asked whether it takes an order.
type oneCurrency struct {
	channels.Channel
	currency    money.Currency
	callbackURL string
}

func (c oneCurrency) Check(order channels.Order) error {
	if order.Amount.Currency != c.currency {
		return problem.Invalid("currency", "must be %s", c.currency)
	}
	return nil
}

func taking(currency money.Currency) channels.Adapter {
	return func(_ config.Settings, callbackURL string) (channels.Channel, error) {
		return oneCurrency{currency: currency, callbackURL: callbackURL}, nil
	}
}

var adapters = map[string]channels.Adapter{
	"dollars": taking("USD"),
	"yuan":    taking("CNY"),
	"broken":  func(config.Settings, string) (channels.Channel, error) { return nil, errors.New("no key") },
}

func registry(t *testing.T) *channels.Registry {
	t.Parallel()
	made, err := channels.NewRegistry([]config.Channel{
		{Name: "theirs", Type: "dollars", Tenant: "other"},
		{Name: "west", Type: "dollars", Tenant: "shop"},
		{
			Name: "east", Type: "yuan", Tenant: "shop", TimeZone: "Asia/Shanghai", FeePercent: "0.6",
			ReconcileAt: "10:30",
		},
		{Name: "spare", Type: "dollars", Tenant: "shop"},
	}, adapters, "https://pay.example/")
	require.NoError(t, err)
	return made
}

func TestChannelHasItsTermsOrTheDefaults(t *testing.T) {
	r := registry(t)
	west, east := r.All()[1], r.All()[2]
	assert.Equal(t, "04:00", west.ReconcileAt.Format("15:04"))
	assert.Equal(t, "10:30", east.ReconcileAt.Format("15:04"))
	assert.Nil(t, west.FeeRate)
	assert.Equal(t, oneCurrency{currency: "CNY", callbackURL: "https://pay.example/callbacks/east"}, east.Channel)

	terms, known := r.Terms("east")
	require.True(t, known)
	assert.Equal(t, new(money.Rate(6000)), terms.FeeRate)
	_, known = r.Terms("north")
	assert.False(t, known)
	_, err := r.Find("north")
	assert.True(t, problem.Is(err, problem.NotFound))
}

func TestDayIsTheChannelsOwn(t *testing.T) {
	r := registry(t)
	evening := time.Date(2024, time.March, 14, 16, 0, 0, 0, time.UTC)
	assert.Equal(t, calendar.Date("2024-03-15"), r.Day("east", evening))
	assert.Equal(t, calendar.Date("2024-03-14"), r.Day("west", evening))
	assert.Equal(t, calendar.Date("2024-03-14"), r.Day("removed", evening))
}

func TestRoute(t *testing.T) {
	r := registry(t)
	for _, c := range []struct {
		tenant   id.Tenant
		named    string
		currency money.Currency
		want     []string
		refusal  string
	}{
		{tenant: "shop", currency: "USD", want: []string{"west", "spare"}},
		{tenant: "shop", currency: "CNY", want: []string{"east"}},
		{tenant: "shop", currency: "USD", named: "spare", want: []string{"spare"}},
		{tenant: "shop", currency: "USD", named: "east", refusal: "currency: must be CNY"},
		{tenant: "shop", currency: "EUR", refusal: "currency: must be USD"},
		{tenant: "shop", currency: "USD", named: "theirs", refusal: `channel: there is no channel "theirs"`},
		{tenant: "new", currency: "USD", refusal: "channel: the tenant has no channel configured"},
	} {
		routed, err := r.Route(c.tenant, channels.Order{Channel: c.named, Amount: c.currency.Of(1)})
		if c.refusal == "" {
			assert.NoError(t, err)
			assert.Equal(t, c.want, routed)
		} else {
			assert.ErrorContains(t, err, c.refusal)
		}
	}
}

func TestRoutesChooseByCurrencyMethodAmountAndPriority(t *testing.T) {
	t.Parallel()
	channel := func(name string, routes ...config.Route) config.Channel {
		return config.Channel{Name: name, Type: "dollars", Tenant: "shop", Routes: append([]config.Route{}, routes...)}
	}
	r, err := channels.NewRegistry([]config.Channel{
		channel("unrouted"),
		channel("cards", config.Route{Methods: []string{"card", "wallet"}}),
		channel("small", config.Route{Currency: "usd", MaxAmount: "10", Priority: 2}),
		channel("large", config.Route{Currency: "USD", MinAmount: "10", MaxAmount: "99", Priority: 1},
			config.Route{Methods: []string{"wallet"}, Priority: 3}),
		{Name: "yuan", Type: "yuan", Tenant: "shop", Routes: []config.Route{{Currency: "CNY", Priority: 9}}},
	}, adapters, "")
	require.NoError(t, err)
	route := func(method string, cents int64) ([]string, error) {
		return r.Route("shop", channels.Order{Method: method, Amount: money.Currency("USD").Of(cents)})
	}
	for _, c := range []struct {
		method string
		cents  int64
		want   []string
	}{
		{"", 9_99, []string{"small"}},
		{"", 10_00, []string{"small", "large"}},
		{"card", 10_01, []string{"large", "cards"}},
		{"wallet", 1_00, []string{"large", "small", "cards"}},
	} {
		routed, err := route(c.method, c.cents)
		require.NoError(t, err)
		assert.Equal(t, c.want, routed, c)
	}
	_, err = route("cash", 99_01)
	assert.ErrorContains(t, err, `no channel has a route for 99.01 USD by the method "cash"`)
}

func TestFaultyConfigurationNamesChannelAndSetting(t *testing.T) {
	t.Parallel()
	type channel = *config.Channel
	for want, change := range map[string]func(channel){
		`channel "first" is configured twice`:   func(c channel) { c.Name = "first" },
		`channel "My/Bank": name must be`:       func(c channel) { c.Name = "My/Bank" },
		`channel "balance": name must be`:       func(c channel) { c.Name = "balance" },
		`channel "bank": tenant is required`:    func(c channel) { c.Tenant = "" },
		`channel "bank": time_zone "Mars/Base"`: func(c channel) { c.TimeZone = "Mars/Base" },
		`channel "bank": time_zone "Local"`:     func(c channel) { c.TimeZone = "Local" },
		`channel "bank": reconcile_at "4am"`:    func(c channel) { c.ReconcileAt = "4am" },
		`channel "bank": reconcile_from "March"`: func(c channel) {
			c.ReconcileFrom = "March"
		},
		`channel "bank": fee_percent: "0.6%"`:                             func(c channel) { c.FeePercent = "0.6%" },
		`channel "bank": type "yen" is not one of: broken, dollars, yuan`: func(c channel) { c.Type = "yen" },
		`channel "bank": concurrency must be from 1 to 1000`:              func(c channel) { c.Concurrency = -1 },
		`channel "bank": breaker.open_for must be`: func(c channel) {
			c.Breaker.OpenFor = 2 * time.Hour
		},
		`routes[0]: min_amount and max_amount need a currency`: func(c channel) {
			c.Routes = []config.Route{{MinAmount: "1"}}
		},
		`routes[0]: max_amount: `: func(c channel) {
			c.Routes = []config.Route{{Currency: "JPY", MaxAmount: "1.5"}}
		},
		`routes[1]: min_amount is above max_amount`: func(c channel) {
			c.Routes = []config.Route{{}, {Currency: "USD", MinAmount: "2", MaxAmount: "1"}}
		},
		`routes[0]: the channel does not take EUR`: func(c channel) {
			c.Routes = []config.Route{{Currency: "EUR"}}
		},
		`channel "bank": no key`: func(c channel) { c.Type = "broken" },
	} {
		faulty := config.Channel{Name: "bank", Type: "dollars", Tenant: "shop"}
		change(&faulty)
		_, err := channels.NewRegistry([]config.Channel{{Name: "first", Type: "dollars", Tenant: "shop"}, faulty},
			adapters, "")
		assert.ErrorContains(t, err, want)
	}
}

func TestAChannelTakesAMethodOnlyInItsCurrencies(t *testing.T) {
	r := registry(t)
	assert.True(t, r.TakesMethod("east", "CNY", "qr"))
	assert.False(t, r.TakesMethod("east", "USD", "qr"))
	assert.False(t, r.TakesMethod("balance", "CNY", "qr"))
}
