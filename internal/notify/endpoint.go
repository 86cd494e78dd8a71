package notify

import (
	"cmp"
	"context"
	"fmt"
	"regexp"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/stale"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/listing"
)

const (
	maxEndpoints  = 50
	maxURL        = 2000
	maxPatterns   = 100
	maxTypeLength = 100

	// Seconds.
	usualOverlap = 24 * 60 * 60
	maxOverlap   = 7 * usualOverlap
)

// A star stands for a whole word.
var typePattern = regexp.MustCompile(`^(\*|([a-z][a-z0-9_]*|\*)(\.([a-z][a-z0-9_]*|\*))+)$`)

var endpoints = collection[wire.WebhookEndpoint]{
	noun: "webhook endpoint", webhooks: true,
	wire: func(d destination) wire.WebhookEndpoint {
		return wire.WebhookEndpoint{
			ID: d.ID, URL: d.URL, Events: d.Events, Status: d.Status, Policy: d.Policy,
			CircuitOpenUntil: d.CircuitOpenUntil,
			Description:      d.Description, Metadata: d.Metadata, Version: d.Version, CreatedAt: d.CreatedAt,
		}
	},
}

// mayChangeEndpoints lets only an admin, of all operators, send events elsewhere, silence them or learn their secret.
func mayChangeEndpoints(actor access.Actor) error {
	if actor.IsOperator() {
		return actor.NeedRole(wire.RoleAdmin)
	}
	return actor.Need(wire.ScopeWrite)
}

// Whoever chooses where events go can read them.
func mayDirectEvents(actor access.Actor) error {
	return cmp.Or(mayChangeEndpoints(actor), actor.Need(wire.ScopeRead))
}

// CreateEndpoint sends the events that are committed from now on to a URL. The reply has the signing secret.
func (s *Service) CreateEndpoint(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewWebhookEndpoint,
) (wire.WebhookEndpoint, error) {
	d := newDestination(id.New[id.Destination](), route{actor.Tenant, wire.MediumWebhook})
	err := cmp.Or(mayDirectEvents(actor), s.patchEndpoint(&d, wire.WebhookEndpointPatch{
		URL: &request.URL, Events: &request.Events, Policy: request.Policy, Description: &request.Description,
		Metadata: request.Metadata,
	}))
	if err != nil {
		return wire.WebhookEndpoint{}, err
	}
	created, err := idempotency.Do(ctx, s.db, once, d.ID, func(tx pgx.Tx) error {
		if err := checkRoom(ctx, tx, actor.Tenant); err != nil {
			return err
		}
		if err := d.insert(ctx, tx); err != nil {
			return err
		}
		if err := s.addSecret(ctx, tx, d.ID); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor,
			audit.Act[wire.WebhookEndpoint]{Action: "webhook_endpoint.created", Object: d.ID, After: endpoints.wire(d)})
	})
	if err != nil {
		return wire.WebhookEndpoint{}, err
	}
	return s.withSecret(ctx, actor, created)
}

func checkRoom(ctx context.Context, tx pgx.Tx, tenant id.Tenant) error {
	// Creations take turns, so that they cannot pass the limit together.
	if _, err := tx.Exec(ctx, `SELECT FROM tenants WHERE name = $1 FOR NO KEY UPDATE`, tenant); err != nil {
		return err
	}
	var count int
	err := tx.QueryRow(ctx, `SELECT count(*) FROM destinations WHERE tenant = $1 AND medium = 'webhook'
		AND status <> 'deleted'`, tenant).Scan(&count)
	if err == nil && count >= maxEndpoints {
		return problem.New(problem.InvalidState, "a tenant may have %d webhook endpoints: delete one first",
			maxEndpoints)
	}
	return err
}

func (s *Service) patchEndpoint(d *destination, patch wire.WebhookEndpointPatch) error {
	var in validate.Checker
	if patch.URL != nil {
		d.URL = in.Text("url", *patch.URL, maxURL)
		if err := s.webhooks.CheckURL(d.URL); err != nil {
			in.Fail("url", "%v", err)
		}
	}
	if patch.Events != nil {
		d.Events = *patch.Events
		checkPatterns(&in, d.Events)
	}
	d.Description = in.Text("description", *cmp.Or(patch.Description, &d.Description), validate.MaxDescription)
	if patch.Metadata != nil {
		d.Metadata = in.Pairs("metadata", patch.Metadata)
	}
	d.tune(&in, patch.Status, patch.Policy)
	return in.Err()
}

func checkPatterns(in *validate.Checker, patterns []string) {
	if len(patterns) > maxPatterns {
		in.Fail("events", "must have at most %d types", maxPatterns)
		return
	}
	for n, pattern := range patterns {
		field := fmt.Sprintf("events[%d]", n)
		if len(pattern) > maxTypeLength || !typePattern.MatchString(pattern) {
			in.Fail(field, "must be a type such as payment.paid, payment.* or *.failed, of at most %d characters",
				maxTypeLength)
		} else if err := events.CheckPattern(pattern); err != nil {
			in.Fail(field, "%v", err)
		}
	}
}

// UpdateEndpoint changes the fields that the patch names. Deliveries that are waiting go to the new URL.
func (s *Service) UpdateEndpoint(
	ctx context.Context, actor access.Actor, once *idempotency.Request, endpoint id.Destination,
	patch wire.WebhookEndpointPatch,
) (wire.WebhookEndpoint, error) {
	if err := mayDirectEvents(actor); err != nil {
		return wire.WebhookEndpoint{}, err
	}
	return endpoints.change(ctx, s.db, actor, once,
		change{endpoint, "webhook_endpoint.updated", patch.Reason, func(_ pgx.Tx, d *destination) error {
			return cmp.Or(stale.Check("endpoint", patch.Version, d.Version), s.patchEndpoint(d, patch))
		}})
}

// DeleteEndpoint ends an endpoint for good, and erases its secrets.
func (s *Service) DeleteEndpoint(
	ctx context.Context, actor access.Actor, once *idempotency.Request, endpoint id.Destination, action wire.Action,
) (wire.WebhookEndpoint, error) {
	if err := mayChangeEndpoints(actor); err != nil {
		return wire.WebhookEndpoint{}, err
	}
	return endpoints.change(ctx, s.db, actor, once,
		change{endpoint, "webhook_endpoint.deleted", action.Reason, func(tx pgx.Tx, d *destination) error {
			d.Status = wire.DestinationStatusDeleted
			return retireSecrets(ctx, tx, d.ID, 0)
		}})
}

// RotateSecret gives an endpoint a new secret, which the reply has. Earlier ones sign too until the overlap ends.
func (s *Service) RotateSecret(
	ctx context.Context, actor access.Actor, once *idempotency.Request, endpoint id.Destination,
	rotation wire.SecretRotation,
) (wire.WebhookEndpoint, error) {
	if err := mayChangeEndpoints(actor); err != nil {
		return wire.WebhookEndpoint{}, err
	}
	overlap := *cmp.Or(rotation.Overlap, new(usualOverlap))
	if overlap < 0 || overlap > maxOverlap {
		return wire.WebhookEndpoint{}, problem.Invalid("overlap", "must be from 0 to %d seconds", maxOverlap)
	}
	_, err := endpoints.change(ctx, s.db, actor, once,
		change{endpoint, "webhook_endpoint.secret_rotated", rotation.Reason, func(tx pgx.Tx, d *destination) error {
			if err := retireSecrets(ctx, tx, d.ID, seconds(overlap)); err != nil {
				return err
			}
			return s.addSecret(ctx, tx, d.ID)
		}})
	if err != nil {
		return wire.WebhookEndpoint{}, err
	}
	return s.withSecret(ctx, actor, endpoint)
}

func (s *Service) withSecret(
	ctx context.Context, actor access.Actor, endpoint id.Destination,
) (wire.WebhookEndpoint, error) {
	reply, err := s.GetEndpoint(ctx, actor, endpoint)
	if err != nil {
		return reply, err
	}
	secrets, err := readSecrets(ctx, s.db, endpoint)
	if err != nil {
		return reply, err
	}
	if len(secrets) == 0 {
		return reply, nil
	}
	current, err := s.openSecrets(secrets[:1])
	if err != nil {
		return reply, err
	}
	reply.Secret = showSecret(current[0])
	return reply, nil
}

// GetEndpoint returns one endpoint, without its secret.
func (s *Service) GetEndpoint(
	ctx context.Context, actor access.Actor, endpoint id.Destination,
) (wire.WebhookEndpoint, error) {
	return endpoints.get(ctx, s.db, actor.Tenant, endpoint)
}

// ListEndpoints returns a page of endpoints, without their secrets.
func (s *Service) ListEndpoints(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.WebhookEndpoint], error) {
	return endpoints.list(ctx, s.db, actor.Tenant, filter)
}
