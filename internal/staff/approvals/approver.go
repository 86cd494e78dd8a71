package approvals

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// checkApprover asks a proposal's kind whether this second person will do.
func (s *Service) checkApprover(ctx context.Context, q postgres.Querier, a *approval, approver id.Operator) error {
	subject, known := s.subjects[a.Kind]
	if !known {
		return nil
	}
	order := Order{Actor: a.actor(), Approver: approver, ProposedAt: a.CreatedAt}
	return subject.checkApprover(ctx, q, order, a.Payload)
}

func (k Kind[P]) checkApprover(ctx context.Context, q postgres.Querier, order Order, raw jsontext.Value) error {
	if k.CheckApprover == nil {
		return nil
	}
	var payload P
	if err := validate.Decode(raw, &payload); err != nil {
		return err
	}
	return k.CheckApprover(ctx, q, order, payload)
}
