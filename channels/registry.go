package channels

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

var channelName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)

// Configured is a channel with what the configuration says of it.
type Configured struct {
	Channel
	reconcile.Terms
	Name        string
	ReconcileAt time.Time // only its hour and minute count, in the channel's zone
	CallbackURL string

	routes      []route
	guard       *guard
	hideSecrets func(string) string
}

// Registry holds the configured channels, in the configuration's order.
type Registry struct{ all []*Configured }

// NewRegistry makes each configured channel with the adapter for its type.
func NewRegistry(configs []config.Channel, adapters map[string]Adapter, publicURL string) (*Registry, error) {
	registry := &Registry{}
	for _, each := range configs {
		if _, err := registry.Find(each.Name); err == nil {
			return nil, fmt.Errorf("channel %q is configured twice", each.Name)
		}
		channel, err := configure(each, adapters, publicURL)
		if err == nil {
			err = channel.checkRoutes()
		}
		if err != nil {
			return nil, fmt.Errorf("channel %q: %w", each.Name, err)
		}
		registry.all = append(registry.all, channel)
	}
	if err := registry.checkFolders(); err != nil {
		return nil, err
	}
	registry.linkBanks()
	return registry, nil
}

func configure(given config.Channel, adapters map[string]Adapter, publicURL string) (c *Configured, err error) {
	if !channelName.MatchString(given.Name) || given.Name == orders.BalanceChannel {
		return nil, fmt.Errorf("name must be 1 to 63 small letters, digits, hyphens or underscores, and not %q",
			orders.BalanceChannel)
	}
	if given.Tenant == "" {
		return nil, errors.New("tenant is required")
	}
	c = &Configured{Name: given.Name, Terms: reconcile.Terms{Tenant: given.Tenant}}
	if c.Layout, err = given.Layout(); err != nil {
		return nil, err
	}
	c.Zone = c.Layout.Zone
	if c.ReconcileAt, err = time.Parse("15:04", cmp.Or(given.ReconcileAt, "04:00")); err != nil {
		return nil, fmt.Errorf("reconcile_at %q is not a time of day such as 04:00", given.ReconcileAt)
	}
	if given.ReconcileFrom != "" {
		unfit := fmt.Errorf("reconcile_from %q is not a day since 1970, such as 2026-03-31", given.ReconcileFrom)
		if c.From, err = calendar.ParseDate(given.ReconcileFrom); err != nil {
			return nil, unfit
		}
		if c.From < "1970-01-01" {
			return nil, unfit
		}
	}
	if given.FeePercent != "" {
		rate, err := money.ParsePercent(given.FeePercent)
		if err != nil {
			return nil, fmt.Errorf("fee_percent: %w", err)
		}
		c.FeeRate = &rate
	}
	adapter, known := adapters[given.Type]
	if !known {
		return nil, fmt.Errorf("type %q is not one of: %s", given.Type,
			strings.Join(slices.Sorted(maps.Keys(adapters)), ", "))
	}
	if c.routes, err = readRoutes(given.Routes); err != nil {
		return nil, err
	}
	if c.guard, err = newGuard(given); err != nil {
		return nil, err
	}
	given.Settings, c.hideSecrets = given.Settings.Redacting()
	c.CallbackURL = strings.TrimSuffix(publicURL, "/") + "/callbacks/" + given.Name
	c.Channel, err = adapter(given.Settings, c.CallbackURL)
	_, c.EarlyRefunds = c.Channel.(EarlyRefunder)
	_, c.EarlyPayments = c.Channel.(EarlyPayer)
	if bank, isBank := c.Channel.(Bank); isBank {
		c.Layout.Bank, c.TransitDays, c.CallbackURL = bank.Lines(), bank.TransitDays(), ""
		c.Currencies, c.BusinessDays = bank.HeldCurrencies(), bank.Paying().Days
	}
	return c, err
}

// All returns every channel.
func (r *Registry) All() []*Configured { return r.all }

// Names returns the names of a tenant's channels.
func (r *Registry) Names(tenant id.Tenant) (names []string) {
	for _, channel := range r.all {
		if channel.Tenant == tenant {
			names = append(names, channel.Name)
		}
	}
	return names
}

// Find returns the channel of that name.
func (r *Registry) Find(name string) (*Configured, error) {
	for _, channel := range r.all {
		if channel.Name == name {
			return channel, nil
		}
	}
	return nil, problem.Missing("channel", name)
}

// Day implements [orders.Channels].
func (r *Registry) Day(name string, moment time.Time) calendar.Date {
	terms, _ := r.Terms(name)
	return calendar.DateOf(moment, cmp.Or(terms.Zone, time.UTC))
}

// RefundGap returns the time that a channel wants between two refunds of one payment, or zero.
func (r *Registry) RefundGap(name string) time.Duration {
	if channel, err := r.Find(name); err == nil {
		if spacer, spaces := channel.Channel.(RefundSpacer); spaces {
			return spacer.RefundGap()
		}
	}
	return 0
}

// AsksByRepeating implements [orders.Channels].
func (r *Registry) AsksByRepeating(name string) bool {
	channel, err := r.Find(name)
	if err != nil {
		return false
	}
	_, repeats := channel.Channel.(Repeater)
	return repeats
}

// Terms implements [reconcile.Channels].
func (r *Registry) Terms(name string) (reconcile.Terms, bool) {
	channel, err := r.Find(name)
	if err != nil {
		return reconcile.Terms{}, false
	}
	return channel.Terms, true
}
