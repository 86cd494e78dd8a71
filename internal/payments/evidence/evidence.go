// Package evidence owns the response to a dispute: the evidence that contests it or the acceptance that gives it up,
// its way to the channel, and the reminder of its deadline.
package evidence

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/provider"
)

const (
	awaitPatience = 3 * time.Second
	awaitPause    = 50 * time.Millisecond
)

// Channels is what responses need of the configured channels.
type Channels interface {
	// EvidenceRules returns false for a channel through which no dispute is answered.
	EvidenceRules(channel string) (provider.EvidenceRules, bool)
	// RespondToDispute returns nil once the channel has the response, and a [provider.ResponseRefusedError] if it
	// never will. Any error is fit to store.
	RespondToDispute(ctx context.Context, response provider.DisputeResponse) error
}

// Service holds the use cases and the chores.
type Service struct {
	db       *postgres.DB
	orders   *orders.Service
	channels Channels
}

// NewService returns a service on db.
func NewService(db *postgres.DB, orderService *orders.Service, channels Channels) *Service {
	return &Service{db: db, orders: orderService, channels: channels}
}

// Submit stores evidence against a dispute, for a worker to send.
func (s *Service) Submit(
	ctx context.Context, actor access.Actor, once *idempotency.Request, dispute id.Dispute, request wire.NewEvidence,
) (wire.Dispute, error) {
	return s.respond(ctx, actor, once, dispute, response{
		kind: wire.DisputeResponseTypeEvidence, action: "dispute.evidence", evidence: request,
	})
}

// Accept stores that a dispute is given up, for a worker to send. The payees lose their claim to its money, so no
// operator does that alone.
func (s *Service) Accept(
	ctx context.Context, actor access.Actor, once *idempotency.Request, dispute id.Dispute, action wire.Action,
) (wire.Dispute, error) {
	var in validate.Checker
	in.Text("reason", action.Reason, validate.MaxDescription)
	if err := cmp.Or(actor.Need(wire.ScopeWrite), actor.NotAlone(), in.Err()); err != nil {
		return wire.Dispute{}, err
	}
	return s.respond(ctx, actor, once, dispute, response{
		kind: wire.DisputeResponseTypeAcceptance, action: "dispute.accept", reason: action.Reason,
	})
}

// CheckAccept returns the dispute if it could be accepted now.
func (s *Service) CheckAccept(ctx context.Context, actor access.Actor, dispute id.Dispute) (wire.Dispute, error) {
	d, err := orders.FindDispute(ctx, s.db, actor.Tenant, dispute)
	if err != nil {
		return wire.Dispute{}, err
	}
	_, err = s.rulesFor(d, s.orders.Now())
	return d.Wire(), err
}

// response is what somebody asks to have sent.
type response struct {
	kind           wire.DisputeResponseType
	action, reason string // for the audit log
	evidence       wire.NewEvidence
}

func (s *Service) respond(
	ctx context.Context, actor access.Actor, once *idempotency.Request, dispute id.Dispute, asked response,
) (wire.Dispute, error) {
	if err := actor.Need(wire.ScopeWrite); err != nil {
		return wire.Dispute{}, err
	}
	_, err := idempotency.Do(ctx, s.db, once, dispute, func(tx pgx.Tx) error {
		var before wire.Dispute
		after, err := s.orders.ChangeDispute(ctx, tx, actor.Tenant, dispute,
			func(d *orders.Dispute, now time.Time) (string, error) {
				before = d.Wire()
				return "updated", s.begin(ctx, tx, actor, d, asked, now)
			})
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, audit.Act[wire.Dispute]{
			Action: asked.action, Object: dispute, Reason: asked.reason, Before: &before, After: after.Wire(),
		})
	})
	if err != nil {
		return wire.Dispute{}, err
	}
	return s.orders.GetDispute(ctx, actor, dispute)
}

// begin gives a locked dispute its pending response.
func (s *Service) begin(
	ctx context.Context, tx pgx.Tx, actor access.Actor, d *orders.Dispute, asked response, now time.Time,
) error {
	rules, err := s.rulesFor(d, now)
	if err != nil {
		return err
	}
	var items []provider.Evidence
	if asked.kind == wire.DisputeResponseTypeEvidence {
		if items, err = readEvidence(asked.evidence, rules); err != nil {
			return err
		}
	}
	d.Response = &orders.DisputeResponse{
		// It is no count, which a restored database would give again to other evidence.
		Key: d.ID.String() + "-" + rand.Text(),
		DisputeResponse: wire.DisputeResponse{
			Type: asked.kind, Status: wire.DisputeResponseStatusPending, Actor: actor.Name.String(), CreatedAt: now,
		},
	}
	return s.store(ctx, tx, d, items)
}

// rulesFor returns what the channel takes, or why the dispute can have no response now.
func (s *Service) rulesFor(d *orders.Dispute, now time.Time) (provider.EvidenceRules, error) {
	rules, responds := s.channels.EvidenceRules(d.Channel)
	if !responds {
		return rules, problem.New(problem.InvalidState,
			"the channel %q takes no response through Payloom: answer the dispute in its own dashboard", d.Channel)
	}
	return withinLimits(rules), checkOpen(d, now)
}

// Await returns the dispute once its response is no longer pending, or as it stands after a few seconds.
func (s *Service) Await(request context.Context, actor access.Actor, d wire.Dispute) wire.Dispute {
	ctx, cancel := context.WithTimeout(request, awaitPatience)
	defer cancel()
	for d.Response != nil && d.Response.Status == wire.DisputeResponseStatusPending {
		select {
		case <-ctx.Done():
			return d
		case <-time.After(awaitPause):
		}
		// The response is stored, so a read that fails must not fail its request.
		if current, err := s.orders.GetDispute(request, actor, d.ID); err == nil {
			d = current
		}
	}
	return d
}

// Get returns what a dispute's channel takes as evidence, and what its latest response had.
func (s *Service) Get(ctx context.Context, actor access.Actor, dispute id.Dispute) (wire.DisputeEvidence, error) {
	if err := actor.Need(wire.ScopeRead); err != nil {
		return wire.DisputeEvidence{}, err
	}
	d, err := orders.FindDispute(ctx, s.db, actor.Tenant, dispute)
	if err != nil {
		return wire.DisputeEvidence{}, err
	}
	rules, closed := s.rulesFor(d, s.orders.Now())
	shown := showRules(rules)
	shown.Dispute, shown.CanRespond = d.ID, closed == nil
	if d.Response == nil || d.Response.Type != wire.DisputeResponseTypeEvidence {
		return shown, nil
	}
	items, err := s.load(ctx, d.Response.Key)
	shown.Erased = len(items) == 0
	for _, item := range items {
		if file := item.File; file != nil {
			shown.Files = append(shown.Files, wire.EvidenceFile{
				Kind: item.Kind, Name: file.Name, MediaType: file.MediaType, Content: file.Content,
			})
		} else {
			shown.Evidence[item.Kind] = item.Text
		}
	}
	return shown, err
}

func showRules(rules provider.EvidenceRules) wire.DisputeEvidence {
	shown := wire.DisputeEvidence{
		Kinds: []wire.EvidenceKind{}, FileTypes: append([]string{}, rules.FileTypes...),
		MaxCharacters: rules.MaxText, MaxFileBytes: rules.MaxFiles,
		Evidence: map[string]string{}, Files: []wire.EvidenceFile{},
	}
	for _, kind := range rules.Kinds {
		shown.Kinds = append(shown.Kinds,
			wire.EvidenceKind{Name: kind.Name, IsFile: kind.IsFile, MaxCharacters: kind.MaxText})
	}
	return shown
}
