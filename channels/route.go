package channels

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/infra/config"
	sm "github.com/payloom/payloom/statemachine"
)

// route is a kind of payment that may use a channel without naming it.
type route struct {
	currency    money.Currency
	methods     []string
	least, most int64
	priority    int
}

func readRoutes(given []config.Route) (routes []route, err error) {
	if given == nil {
		given = []config.Route{{}}
	}
	for n, each := range given {
		r, err := readRoute(each)
		if err != nil {
			return nil, fmt.Errorf("routes[%d]: %w", n, err)
		}
		routes = append(routes, r)
	}
	return routes, nil
}

func readRoute(given config.Route) (r route, err error) {
	r = route{methods: given.Methods, most: math.MaxInt64, priority: given.Priority}
	if given.Currency == "" {
		if given.MinAmount != "" || given.MaxAmount != "" {
			return r, errors.New("min_amount and max_amount need a currency")
		}
		return r, nil
	}
	if r.currency, err = money.ParseCurrency(given.Currency); err != nil {
		return r, fmt.Errorf("currency: %w", err)
	}
	bound := func(setting, text string, minor *int64) error {
		if text == "" {
			return nil
		}
		amount, err := money.Parse(text, r.currency)
		if *minor = amount.Minor; err != nil {
			return fmt.Errorf("%s: %w", setting, err)
		}
		return nil
	}
	if err = cmp.Or(bound("min_amount", given.MinAmount, &r.least),
		bound("max_amount", given.MaxAmount, &r.most)); err == nil && r.least > r.most {
		err = errors.New("min_amount is above max_amount")
	}
	return r, err
}

// checkRoutes refuses a route for a currency or a method that the channel does not take, as no payment would use it.
func (c *Configured) checkRoutes() error {
	for n, r := range c.routes {
		if r.currency != "" && c.objectsTo(r.currency, "") == "currency" {
			return fmt.Errorf("routes[%d]: the channel does not take %s", n, r.currency)
		}
		// A channel checks the method only if it takes the currency, and every provider takes one of these.
		currencies := []money.Currency{cmp.Or(r.currency, "USD"), cmp.Or(r.currency, "EUR"), cmp.Or(r.currency, "CNY")}
		for _, method := range r.methods {
			if slices.ContainsFunc(currencies, func(in money.Currency) bool {
				return c.objectsTo(in, method) == "method"
			}) {
				return fmt.Errorf("routes[%d]: the channel does not take %.64q as a method", n, method)
			}
		}
	}
	return nil
}

// objectsTo returns the field for which the channel would refuse an ordinary payment, if any.
func (c *Configured) objectsTo(currency money.Currency, method string) (field string) {
	refused := problem.From(c.Check(Order{
		Channel: c.Name, Kind: sm.Payment, Amount: currency.Of(1000), Method: method,
		ExpiresAt: new(clock.Now().Add(time.Hour)),
	}))
	if refused == nil {
		return ""
	}
	return refused.Field
}

func (r route) matches(order Order) bool {
	return cmp.Or(r.currency, order.Amount.Currency) == order.Amount.Currency &&
		(len(r.methods) == 0 || slices.Contains(r.methods, order.Method)) &&
		order.Amount.Minor >= r.least && order.Amount.Minor <= r.most
}

// Route implements [orders.Channels]: the channel that the order names, or else those of the tenant
// that have a route for it and can carry it, by priority and then in the configuration's order.
func (r *Registry) Route(tenant id.Tenant, order Order) (names []string, err error) {
	if order.Channel != "" {
		channel, err := r.Find(order.Channel)
		if err == nil && channel.Tenant == tenant {
			return []string{channel.Name}, channel.Check(order)
		}
		return nil, problem.Invalid("channel", "there is no channel %q: the tenant has %q", order.Channel,
			r.Names(tenant))
	}
	var refusal error
	for _, channel := range r.routedTo(tenant, order) {
		if err := channel.Check(order); err != nil {
			refusal = cmp.Or(refusal, err)
		} else {
			names = append(names, channel.Name)
		}
	}
	switch {
	case len(names) > 0:
		return names, nil
	case refusal != nil:
		return nil, refusal
	case len(r.Names(tenant)) == 0:
		return nil, problem.Invalid("channel", "the tenant has no channel configured; to pay from a balance, give from")
	}
	return nil, problem.Invalid("channel", "no channel has a route for %s by the method %q: name one, or add a route",
		order.Amount, order.Method)
}

func (r *Registry) routedTo(tenant id.Tenant, order Order) (routed []*Configured) {
	priorities := map[*Configured]int{}
	for _, channel := range r.all {
		matching := slices.DeleteFunc(slices.Clone(channel.routes), func(each route) bool {
			return !each.matches(order)
		})
		if channel.Tenant == tenant && len(matching) > 0 {
			routed = append(routed, channel)
			priorities[channel] = slices.MaxFunc(matching, func(a, b route) int {
				return cmp.Compare(a.priority, b.priority)
			}).priority
		}
	}
	slices.SortStableFunc(routed, func(a, b *Configured) int { return cmp.Compare(priorities[b], priorities[a]) })
	return routed
}

// TakesMethod reports whether a channel takes payments in a currency by a method.
func (r *Registry) TakesMethod(name string, currency money.Currency, method string) bool {
	channel, err := r.Find(name)
	return err == nil && !slices.Contains([]string{"currency", "method"}, channel.objectsTo(currency, method))
}

// DefaultMethod implements [orders.Channels].
func (r *Registry) DefaultMethod(name string) string {
	if channel, err := r.Find(name); err == nil {
		if defaulter, has := channel.Channel.(MethodDefaulter); has {
			return defaulter.DefaultMethod()
		}
	}
	return ""
}
