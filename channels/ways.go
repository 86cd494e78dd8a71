package channels

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/checkouts"
	"github.com/payloom/payloom/internal/payments/provider"
)

// shortLife is given to a payment whose method cannot last as long as its checkout. The buyer can then begin another.
const shortLife = time.Hour

// AddressAsker is an [Offerer] with a method that must be told the buyer's network address.
type AddressAsker interface {
	// AddressOption returns the option that takes it, or nothing if the method needs none.
	AddressOption(method string) string
}

// Ways returns those in which a buyer can make a checkout's payment, or a problem that says why there is none.
// They are the offers of the channel that the payment names, or else of those with a route for them, best first.
func (r *Registry) Ways(tenant id.Tenant, payment Order, buyer checkouts.Buyer) ([]checkouts.Way, error) {
	if payment.Channel != "" && !slices.Contains(r.Names(tenant), payment.Channel) {
		return nil, problem.Invalid("channel", "there is no channel %q: the tenant has %q", payment.Channel,
			r.Names(tenant))
	}
	type ranked struct {
		checkouts.Way
		priority int
	}
	var found []ranked
	var refusal error
	for _, channel := range r.all {
		if channel.Tenant != tenant || cmp.Or(payment.Channel, channel.Name) != channel.Name {
			continue
		}
		for _, offer := range channel.offersFor(payment.Method, buyer.Device) {
			priority, routed := channel.priorityFor(payment, offer.Method)
			if !routed && payment.Channel == "" {
				continue
			}
			if way, err := channel.wayOf(offer, payment, buyer); err != nil {
				refusal = cmp.Or(refusal, err)
			} else {
				found = append(found, ranked{way, priority})
			}
		}
	}
	if len(found) == 0 {
		return nil, cmp.Or(refusal, noWay(payment))
	}
	slices.SortStableFunc(found, func(a, b ranked) int { return cmp.Compare(b.priority, a.priority) })
	ways := make([]checkouts.Way, len(found))
	for n, each := range found {
		ways[n] = each.Way
	}
	return ways, nil
}

func noWay(payment Order) error {
	switch {
	case payment.Method != "":
		return problem.Invalid("method", "no channel offers %q on a checkout for %s", payment.Method, payment.Amount)
	case payment.Channel != "":
		return problem.Invalid("channel", "%q has no method that a checkout can show", payment.Channel)
	}
	return problem.Invalid("channel", "no channel has a route for %s and a method that a checkout can show: name one, "+
		"or add a route", payment.Amount)
}

// offersFor takes an empty method or device for any.
func (c *Configured) offersFor(method string, device provider.Device) []provider.Offer {
	offerer, offers := c.Channel.(Offerer)
	if !offers {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(offerer.Offers()), func(offer provider.Offer) bool {
		unsuited := device != "" && len(offer.Devices) > 0 && !slices.Contains(offer.Devices, device)
		return unsuited || cmp.Or(method, offer.Method) != offer.Method
	})
}

func (c *Configured) priorityFor(payment Order, method string) (priority int, routed bool) {
	payment.Method = method
	for _, each := range c.routes {
		if each.matches(payment) && (!routed || each.priority > priority) {
			priority, routed = each.priority, true
		}
	}
	return priority, routed
}

func (c *Configured) wayOf(offer provider.Offer, payment Order, buyer checkouts.Buyer) (checkouts.Way, error) {
	payment.Channel, payment.Method = c.Name, offer.Method
	if asker, asks := c.Channel.(AddressAsker); asks && asker.AddressOption(offer.Method) != "" {
		options := wire.Pairs{asker.AddressOption(offer.Method): buyer.Address}
		maps.Copy(options, payment.Options)
		payment.Options = options
	}
	err := c.Check(payment)
	if refused := problem.From(err); refused != nil && refused.Field == "expires_in" {
		if sooner := clock.Now().UTC().Add(shortLife).Truncate(time.Second); sooner.Before(*payment.ExpiresAt) {
			payment.ExpiresAt = &sooner
			err = c.Check(payment)
		}
	}
	return checkouts.Way{
		Brand: offer.Brand, Channel: c.Name, Method: offer.Method, Options: payment.Options,
		ExpiresAt: *payment.ExpiresAt,
	}, err
}
