package console

import (
	"context"
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/notify"
)

// failedDeliveries is offered beside the statuses. It has the dead letters, and what waits for a retry.
const failedDeliveries = "failed"

func deliveryFilters(destinations []choice) []field {
	return []field{
		choiceFilter("status", "Status", failedDeliveries, "pending", "delivered", "dead"),
		textFilter("type", "Event"), withChoices(destinations, textFilter("destination", "To")), fromFilter, toFilter,
	}
}

func (c *Console) webhooks(v *visit) (_ page, err error) {
	var s struct {
		Endpoints  []wire.WebhookEndpoint
		Transports []namedTransport
		List       list[wire.Delivery]
	}
	if s.Endpoints, err = c.endpoints(v); err != nil {
		return page{}, err
	}
	if s.Transports, err = c.transports(v); err != nil {
		return page{}, err
	}
	choices, chosen := []choice{{"", "Any"}}, id.Destination(strings.TrimSpace(v.Param("destination")))
	for _, endpoint := range s.Endpoints {
		choices = append(choices, choice{endpoint.ID.String(), endpoint.URL})
		v.names[endpoint.ID.String()] = endpoint.URL
	}
	for _, transport := range s.Transports {
		choices = append(choices, choice{transport.ID.String(), transport.Name})
	}
	if !slices.ContainsFunc(choices, func(each choice) bool { return each.Value == chosen.String() }) {
		choices = append(choices, choice{chosen.String(), chosen.String()}) // It may be deleted.
	}
	s.List, err = browse(v,
		func(ctx context.Context, actor access.Actor, filter listing.Filter) (wire.Page[wire.Delivery], error) {
			if chosen != "" && !chosen.Valid() {
				return wire.Page[wire.Delivery]{}, problem.Invalid("destination", "must be the ID of an endpoint")
			}
			narrowed := notify.Filter{Filter: filter, Destination: chosen}
			if filter.Status == failedDeliveries {
				narrowed.Status, narrowed.Failed = "", new(true)
			}
			return c.Notify.ListDeliveries(ctx, actor, narrowed)
		}, deliveryFilters(choices)...)
	return page{template: "webhooks", Title: "Webhooks", Data: s}, err
}

// addressed is a delivery with where it goes.
type addressed struct {
	wire.Delivery
	Receiver link
}

// Addressed names each delivery's endpoint, or the medium of a notice.
func (v *visit) Addressed(deliveries []wire.Delivery) (all []addressed, err error) {
	for _, d := range deliveries {
		receiver, err := v.Named(d.Destination.String())
		if err != nil {
			return nil, err
		}
		if d.Medium != wire.MediumWebhook {
			receiver.Text = mediumName(d.Medium)
		}
		all = append(all, addressed{d, receiver})
	}
	return all, nil
}

func (c *Console) delivery(v *visit) (_ page, err error) {
	var s struct {
		wire.Delivery
		Tries    wire.Page[wire.DeliveryAttempt]
		Endpoint wire.WebhookEndpoint
		Payload  wire.Event
	}
	if s.Delivery, err = get(v, c.Notify.GetDelivery); err != nil {
		return page{}, err
	}
	if s.Tries, err = c.Notify.ListAttempts(v.ctx, v.Actor, notify.Filter{Delivery: s.ID}); err != nil {
		return page{}, err
	}
	if s.Medium == wire.MediumWebhook {
		if s.Endpoint, err = c.Notify.GetEndpoint(v.ctx, v.Actor, s.Destination); err != nil &&
			!problem.Is(err, problem.NotFound) {
			return page{}, err
		}
		s.Payload, err = c.Events.Get(v.ctx, v.Actor, s.Event)
	}
	return page{
		template: "delivery", Title: mediumName(s.Medium) + " of " + s.Type, Status: string(s.Status),
		Of: s.ID.String(), Data: s,
	}, err
}

func (c *Console) resend(v *visit) (outcome, error) {
	_, err := act(v, c.Notify.Resend, v.reason())
	return outcome{notice: "It is due now, with all of its retries before it."}, err
}

// resendDead resends what the page's filters match, on all of the list's pages.
func (c *Console) resendDead(v *visit) (outcome, error) {
	filter, err := v.filter(deliveryFilters(nil))
	if err != nil {
		return outcome{}, err
	}
	if !slices.Contains([]string{"", failedDeliveries, "dead"}, filter.Status) {
		return outcome{}, problem.Invalid("status", "must be failed or dead, to resend many at once")
	}
	result, err := c.Notify.ResendDead(v.ctx, v.Actor, v.once, wire.Resend{
		Destination: id.Destination(strings.TrimSpace(v.Param("destination"))), Type: filter.Type,
		Failed: filter.Status == failedDeliveries,
		Since:  wire.Nullable(filter.Since), Before: wire.Nullable(filter.Before), Reason: v.text("reason"),
	})
	notice := "Deliveries that are due again: " + count(result.Resent) + "."
	if result.HasMore {
		notice += " More are left: resend again."
	}
	return outcome{notice: notice}, err
}
