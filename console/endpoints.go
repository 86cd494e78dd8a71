package console

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/notify"
)

// endpoints returns all that are not deleted. A tenant may have too few of each status to fill a page.
func (c *Console) endpoints(v *visit) (all []wire.WebhookEndpoint, err error) {
	for _, status := range texts(wire.DestinationStatusEnabled, wire.DestinationStatusPaused) {
		found, err := c.Notify.ListEndpoints(v.ctx, v.Actor, listing.Filter{Status: status})
		if err != nil {
			return nil, err
		}
		all = append(all, found.Data...)
	}
	return all, nil
}

func (c *Console) endpoint(v *visit) (page, error) {
	endpoint, err := get(v, c.Notify.GetEndpoint)
	if err != nil {
		return page{}, err
	}
	pairs, err := json.Marshal(endpoint.Metadata, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return page{}, err
	}
	latest, err := c.Notify.ListDeliveries(v.ctx, v.Actor,
		notify.Filter{Destination: endpoint.ID, Filter: listing.Filter{Limit: pageSize}})
	return page{
		template: "endpoint", Title: "Webhook endpoint", Status: string(endpoint.Status), Of: endpoint.ID.String(),
		Data: struct {
			wire.WebhookEndpoint
			Patterns   string
			Pairs      string
			Deliveries []wire.Delivery
		}{endpoint, strings.Join(endpoint.Events, "\n"), string(pairs), latest.Data},
	}, err
}

func (c *Console) addEndpoint(v *visit) (outcome, error) {
	patterns := v.eventPatterns()
	added, err := c.Notify.CreateEndpoint(v.ctx, v.Actor, v.once,
		wire.NewWebhookEndpoint{URL: v.text("url"), Events: patterns, Description: v.lines("description")})
	return outcome{
		notice: "The endpoint is added, and gets the events from now on. They are signed with this secret.",
		secret: added.Secret, next: href(added.ID.String()),
	}, blamePattern(err, patterns)
}

func (c *Console) editEndpoint(v *visit) (outcome, error) {
	policy, err := v.deliveryPolicy()
	if err != nil {
		return outcome{}, err
	}
	metadata, err := v.metadata()
	if err != nil {
		return outcome{}, err
	}
	patterns := v.eventPatterns()
	_, err = act(v, c.Notify.UpdateEndpoint, wire.WebhookEndpointPatch{
		URL: new(v.text("url")), Events: &patterns, Description: new(v.lines("description")), Policy: policy,
		Metadata: metadata, Version: v.seen,
	})
	return outcome{notice: "The endpoint is saved."}, blamePattern(err, patterns)
}

func (c *Console) switchEndpoint(to wire.DestinationStatus) func(*visit) (outcome, error) {
	return func(v *visit) (outcome, error) {
		changed, err := act(v, c.Notify.UpdateEndpoint, wire.WebhookEndpointPatch{Status: &to, Version: v.seen})
		return outcome{notice: "The endpoint is " + string(changed.Status) + "."}, err
	}
}

// Overlap returns the choice of how long an endpoint's earlier secret signs too.
func (f *form) Overlap() field {
	hours := func(count int) string { return strconv.Itoa(count * int(time.Hour/time.Second)) }
	return withChoices([]choice{
		{hours(24), "For a day"},
		{hours(1), "For an hour"},
		{hours(7 * 24), "For a week"},
		{hours(0), "No longer, as it has leaked"},
	}, f.Field("", "overlap", "The present secret signs too"))
}

func (c *Console) rotateSecret(v *visit) (outcome, error) {
	overlap, err := v.optionalInt("overlap")
	if err != nil {
		return outcome{}, err
	}
	rotated, err := act(v, c.Notify.RotateSecret, wire.SecretRotation{Overlap: overlap})
	return outcome{notice: "Webhooks to this endpoint are now signed with this secret.", secret: rotated.Secret}, err
}

func (c *Console) deleteEndpoint(v *visit) (outcome, error) {
	_, err := act(v, c.Notify.DeleteEndpoint, v.reason())
	return outcome{notice: "The endpoint is deleted, and its secrets are erased."}, err
}

// metadata is typed as JSON, because a key or a value may hold any character. An empty field removes it all.
func (v *visit) metadata() (wire.Pairs, error) {
	if !v.posted.Has("metadata") {
		return nil, nil
	}
	var pairs wire.Pairs
	if json.Unmarshal([]byte(cmp.Or(v.text("metadata"), "{}")), &pairs) != nil || pairs == nil {
		return nil, problem.Invalid("metadata", `must be a JSON object of texts, such as {"team": "billing"}`)
	}
	return pairs, nil
}

// eventPatterns reads types that lines, spaces or commas keep apart.
func (v *visit) eventPatterns() []string {
	return strings.Fields(strings.ReplaceAll(v.text("events"), ",", " "))
}

// blamePattern turns a problem with events[n] into one with the field that has them all.
func blamePattern(err error, patterns []string) error {
	if refusal := problem.From(err); refusal != nil {
		for n, pattern := range patterns {
			if refusal.Field == "events["+strconv.Itoa(n)+"]" {
				return problem.Invalid("events", "%.100q: %s", pattern, refusal.Detail)
			}
		}
	}
	return err
}

// deliveryPolicy reads what endpoints and transports share. An empty field leaves its setting as it is.
func (v *visit) deliveryPolicy() (policy wire.DeliveryPolicyPatch, err error) {
	read := func(name string) *int {
		number, fault := v.optionalInt(name)
		err = cmp.Or(err, fault)
		return number
	}
	policy = wire.DeliveryPolicyPatch{
		Concurrency: read("concurrency"), Timeout: read("timeout"),
		BreakerFailures: read("breaker_failures"), BreakerCooldown: read("breaker_cooldown"),
	}
	return policy, err
}

// Policy returns the inputs for a delivery policy.
func (f *form) Policy(stored wire.DeliveryPolicy) []field {
	input := func(name, label string, value int) field {
		return preset(strconv.Itoa(value), f.Field("number", name, label))
	}
	return []field{
		input("concurrency", "Attempts at once", stored.Concurrency),
		input("timeout", "Seconds for an attempt", stored.Timeout),
		input("breaker_failures", "Failures before a rest", stored.BreakerFailures),
		input("breaker_cooldown", "Seconds of rest", stored.BreakerCooldown),
	}
}

func (v *visit) optionalInt(name string) (*int, error) {
	number, err := v.whole(name)
	if number == nil {
		return nil, err
	}
	return new(int(*number)), nil
}

// lines returns a text area's text without the carriage returns that a browser adds.
func (v *visit) lines(name string) string { return strings.ReplaceAll(v.text(name), "\r\n", "\n") }
