package orders

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// DisputeResponse is the latest response that was made to a dispute through Payloom.
type DisputeResponse struct {
	wire.DisputeResponse
	// Key names the response to its channel, and its row in dispute_responses.
	Key string `json:"key"`
}

// FindDispute returns one of a tenant's disputes as it stands.
func FindDispute(ctx context.Context, q postgres.Querier, tenant id.Tenant, dispute id.Dispute) (*Dispute, error) {
	return postgres.One(ctx, q, scanDispute, problem.Missing("dispute", dispute),
		selectDisputes+` WHERE id = $1 AND tenant = $2`, dispute, tenant)
}

// ChangeDispute runs a change that moves no money, under the lock of the dispute's payment. If the change names an
// event, the dispute is stored as a new version with it.
func (s *Service) ChangeDispute(ctx context.Context, tx pgx.Tx, tenant id.Tenant, dispute id.Dispute,
	change func(d *Dispute, now time.Time) (event string, err error),
) (*Dispute, error) {
	_, err := tx.Exec(ctx,
		`SELECT FROM orders WHERE id = (SELECT payment_id FROM disputes WHERE id = $1 AND tenant = $2)`+
			string(postgres.ForUpdate), dispute, tenant)
	if err != nil {
		return nil, err
	}
	d, err := FindDispute(ctx, tx, tenant, dispute)
	if err != nil {
		return nil, err
	}
	u := s.newUnitOfWork(tx)
	event, err := change(d, u.now)
	if err != nil {
		return nil, err
	}
	if event == "" {
		return d, nil
	}
	u.storeDispute(d, event)
	return d, u.write(ctx)
}

// DisputedPayment returns a dispute's payment as its channel knows it.
func (s *Service) DisputedPayment(ctx context.Context, d *Dispute) (provider.Instruction, error) {
	payment, err := find(ctx, s.db, d.Tenant, sm.Payment, d.Payment, postgres.Unlocked)
	if err != nil {
		return provider.Instruction{}, err
	}
	return payment.instruction(), nil
}

// AwaitsEvidence is [sm.Dispute.AwaitsEvidence] in SQL, as the index disputes_awaiting_evidence has it.
const AwaitsEvidence = `status = 'open' AND evidence_due_by IS NOT NULL AND evidence_submitted_at IS NULL`

// DisputesDue returns the disputes that can still be contested, and have not been, with the most urgent first.
func (s *Service) DisputesDue(ctx context.Context, actor access.Actor, limit int) ([]wire.Dispute, error) {
	if err := actor.Need(wire.ScopeRead); err != nil {
		return nil, err
	}
	due, err := postgres.All(ctx, s.db, scanDispute, selectDisputes+` WHERE `+AwaitsEvidence+`
		AND evidence_due_by > $2 AND (tenant = $1) IS TRUE ORDER BY evidence_due_by LIMIT $3`,
		actor.Tenant, s.clock(), limit)
	return slicex.Map(due, (*Dispute).Wire), err
}
