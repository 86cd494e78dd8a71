package channels

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/payloom/payloom/internal/config"
	"github.com/payloom/payloom/internal/id"
	"github.com/payloom/payloom/internal/money"
	"github.com/payloom/payloom/internal/problem"
)

// route is a kind of payment that may take a channel unasked.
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
	if err = cmp.Or(bound("min_amount", given.MinAmount, &r.least), bound("max_amount", given.MaxAmount, &r.most)); err == nil && r.least > r.most {
		err = errors.New("min_amount is above max_amount")
	}
	return r, err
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
		if err != nil || channel.Tenant != tenant {
			return nil, problem.Invalid("channel", "there is no channel %q: the tenant has %q", order.Channel, r.Names(tenant))
		}
		return []string{channel.Name}, channel.Check(order)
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
	return nil, problem.Invalid("channel", "no channel has a route for %s by the method %q: name one, or add a route", order.Amount, order.Method)
}

func (r *Registry) routedTo(tenant id.Tenant, order Order) (routed []*Configured) {
	priorities := map[*Configured]int{}
	for _, channel := range r.all {
		matching := slices.DeleteFunc(slices.Clone(channel.routes), func(each route) bool { return !each.matches(order) })
		if channel.Tenant == tenant && len(matching) > 0 {
			routed = append(routed, channel)
			priorities[channel] = slices.MaxFunc(matching, func(a, b route) int { return cmp.Compare(a.priority, b.priority) }).priority
		}
	}
	slices.SortStableFunc(routed, func(a, b *Configured) int { return cmp.Compare(priorities[b], priorities[a]) })
	return routed
}
