package console

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

// HasDestination reports whether a proposal's summary may have a destination masked.
func (v *visit) HasDestination(kind wire.ApprovalKind) bool {
	return v.console.Approvals.HasDestination(kind)
}

// reveal puts the destination into this reply alone: after a redirect it would have to be stored in the session.
func (c *Console) reveal(v *visit) (outcome, error) {
	revealed, err := get(v,
		func(ctx context.Context, actor access.Actor, proposal id.Approval) (wire.RevealedDestination, error) {
			return c.Approvals.Reveal(ctx, actor, proposal, v.reason())
		})
	v.Revealed = revealed.Destination
	return outcome{stay: true}, err
}
