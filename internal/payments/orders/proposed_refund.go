package orders

import (
	"context"
	"time"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
)

// AcceptProposedRefund is [Service.AcceptRefund], unless the payment has had a refund that the proposer did not see.
// That is most often the same complaint, handled twice.
func (s *Service) AcceptProposedRefund(ctx context.Context, actor access.Actor, once *idempotency.Request,
	request wire.NewRefund, proposedAt time.Time,
) (Ticket, error) {
	refund, err := readRefund(actor, once, request)
	if err != nil {
		return Ticket{}, err
	}
	complete := refund.complete
	refund.complete = func(ctx context.Context, in *intake, o *Order) error {
		if err := complete(ctx, in, o); err != nil {
			return err
		}
		return in.checkUnchangedSince(ctx, request.Payment, proposedAt)
	}
	return s.accept(ctx, refund)
}

func (in *intake) checkUnchangedSince(ctx context.Context, payment id.Order, proposedAt time.Time) error {
	if err := in.write(ctx); err != nil { // The other refund may share this transaction.
		return err
	}
	var restored bool
	var unseen id.Order
	err := in.tx.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM restores WHERE began_at > $2), min(id) FROM orders
		WHERE payment_id = $1 AND created_at > $2 AND status NOT IN ('failed', 'canceled')`,
		payment, proposedAt).Scan(&restored, &unseen)
	switch {
	case restored:
		return problem.New(problem.InvalidState, "this was proposed before a restore of the database, and may have "+
			"been refunded since: if the channel has no such refund, propose it again")
	case unseen != "":
		return problem.New(problem.InvalidState,
			"the payment has changed: it has had another refund, %s. If this one is due as well, propose it again",
			unseen)
	}
	return err
}
