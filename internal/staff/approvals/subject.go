package approvals

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Subjects holds what can be proposed.
type Subjects map[wire.ApprovalKind]Subject

// Subject is a [Kind], whatever its payload.
type Subject interface {
	role() wire.Role
	draft(ctx context.Context, actor access.Actor, payload jsontext.Value) (Draft, error)
	masked(payload jsontext.Value) (jsontext.Value, error)
	hasDestination() bool
	destination(ctx context.Context, actor access.Actor, payload jsontext.Value) (wire.Pairs, error)
	version(ctx context.Context, actor access.Actor, payload jsontext.Value) (*Version, error)
	checkApprover(ctx context.Context, q postgres.Querier, order Order, payload jsontext.Value) error
	apply(ctx context.Context, order Order, payload jsontext.Value) (result string, err error)
}

// Kind is one thing that can be proposed, with a payload of type P.
type Kind[P any] struct {
	// Role is the least that its proposer must have.
	Role wire.Role
	// Draft checks a payload as far as can be done now, for an actor who has the approval. It changes nothing.
	Draft func(ctx context.Context, actor access.Actor, payload P) (Draft, error)
	// Version reads the version of the object to be changed. It is nil for a kind that only makes something new.
	Version func(ctx context.Context, actor access.Actor, payload P) (Version, error)
	// Mask hides the secrets of a payload, if the kind has any. Apply gets them, and Version does not.
	Mask func(payload P) P
	// Destination returns in full where the proposal would have money sent, if the summary has that masked.
	Destination func(ctx context.Context, actor access.Actor, payload P) (wire.Pairs, error)
	// CheckApprover refuses an approver whom the kind rules out. It is nil where any second person will do.
	CheckApprover func(ctx context.Context, q postgres.Querier, order Order, payload P) error
	// Apply carries the proposal out under the order's key, and returns the ID of what it made or changed.
	Apply func(ctx context.Context, order Order, payload P) (result string, err error)
}

// Draft is what is known of a proposal before it is approved.
type Draft struct {
	Summary string // for its approver
	// Items says what is done to each object, if there are many.
	Items []wire.ApprovalItem
}

// Order is an approved proposal's warrant.
type Order struct {
	Actor   access.Actor
	Once    *idempotency.Request
	Summary string              // as its approver saw it
	Items   []wire.ApprovalItem // likewise
	Reason  string
	// Version is the subject's when it was proposed, for a use case that can check it again under its lock.
	Version    *int
	ProposedAt time.Time
	Approver   id.Operator
}

func (k Kind[P]) role() wire.Role { return k.Role }

func (k Kind[P]) draft(ctx context.Context, actor access.Actor, raw jsontext.Value) (draft Draft, err error) {
	var payload P
	if raw.Kind() != jsontext.KindBeginObject {
		return Draft{}, problem.Invalid("payload", "must be a JSON object")
	}
	if err = validate.Decode(raw, &payload); err == nil {
		draft, err = k.Draft(ctx, actor, payload)
	}
	if found := problem.From(err); found != nil && found.Field != "" {
		err = found.At("payload." + found.Field)
	}
	return draft, err
}

func (k Kind[P]) apply(ctx context.Context, order Order, raw jsontext.Value) (string, error) {
	var payload P
	if err := validate.Decode(raw, &payload); err != nil {
		return "", err
	}
	return k.Apply(ctx, order, payload)
}
