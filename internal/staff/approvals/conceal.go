package approvals

import (
	"bytes"
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
)

// SealedPayloads is where an open proposal keeps a payload that has secrets.
var SealedPayloads = secrets.Column{Table: "approvals", Name: "sealed_payload"}

// WithKeyring returns a service that can store the kinds whose payloads have secrets.
func (s *Service) WithKeyring(keyring secrets.Keyring) *Service {
	other := *s
	other.keyring = keyring
	return &other
}

// masked returns nil for a kind that has no secrets.
func (k Kind[P]) masked(raw jsontext.Value) (jsontext.Value, error) {
	if k.Mask == nil {
		return nil, nil
	}
	var payload P
	if err := validate.Decode(raw, &payload); err != nil {
		return nil, err
	}
	return json.Marshal(k.Mask(payload), json.Deterministic(true))
}

// conceal encrypts a new proposal's payload if it has secrets. Replies, events and the audit log get it masked.
func (s *Service) conceal(a *approval, subject Subject) error {
	masked, err := subject.masked(a.Payload)
	if err != nil {
		return err
	}
	if masked == nil {
		return nil
	}
	sealed, err := s.keyring.Seal(a.ID.String(), a.Payload)
	a.Payload, a.SealedPayload = masked, &sealed
	return err
}

func (s *Service) fullPayload(a *approval) (jsontext.Value, error) {
	if a.SealedPayload == nil {
		return a.Payload, nil
	}
	return s.keyring.Open(a.ID.String(), *a.SealedPayload)
}

// answerRepeat returns the first request's proposal. A key's fingerprint leaves out a payload that has secrets, so that
// is compared here: in full while the proposal is open, and masked after it has ended.
func (s *Service) answerRepeat(
	ctx context.Context, actor access.Actor, once *idempotency.Request, first id.Approval, subject Subject,
	given jsontext.Value,
) (wire.Approval, error) {
	a, err := s.find(ctx, s.db, actor.Tenant, first, postgres.Unlocked)
	if err != nil {
		return wire.Approval{}, err
	}
	masked, err := subject.masked(given)
	if err != nil {
		return wire.Approval{}, err
	}
	if masked == nil {
		return a.Wire(), nil
	}
	if a.SealedPayload == nil {
		given = masked
	}
	stored, err := s.fullPayload(a)
	if err != nil {
		return wire.Approval{}, err
	}
	given, stored = given.Clone(), stored.Clone()
	if err := errors.Join(given.Canonicalize(), stored.Canonicalize()); err != nil {
		return wire.Approval{}, err
	}
	if !bytes.Equal(given, stored) {
		once.Replayed = false
		return wire.Approval{}, idempotency.ErrReused
	}
	return a.Wire(), nil
}
