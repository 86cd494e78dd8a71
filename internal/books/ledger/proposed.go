package ledger

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// These tell what a proposal would do, and lock nothing. The change is decided again when it is carried out.

// CheckReversal returns the postings that would undo a transaction, or what refuses that whatever the balances.
func (s *Service) CheckReversal(
	ctx context.Context, actor access.Actor, transaction id.Transaction,
) ([]Posting, error) {
	var in validate.Checker
	if in.ID("transaction", transaction); in.Err() != nil {
		return nil, in.Err()
	}
	original, err := s.findTransaction(ctx, actor.Tenant, transaction)
	if err != nil {
		return nil, problem.Blame(err, "transaction")
	}
	if original.ReversedBy != "" {
		return nil, reversedAlready(original.ID.String())
	}
	return original.undoing(), checkReversible(original.Type)
}

// CheckHoldCapture returns the hold and what a capture would take of it, or why it cannot be captured.
func (s *Service) CheckHoldCapture(
	ctx context.Context, actor access.Actor, holdID id.Hold, request wire.Capture,
) (Hold, money.Money, error) {
	hold, err := s.CheckHoldRelease(ctx, actor, holdID)
	if err != nil {
		return Hold{}, money.Money{}, err
	}
	amount, err := hold.readCapture(request)
	if err != nil {
		return Hold{}, money.Money{}, err
	}
	return hold, amount, hold.checkEnding(actor, Ending{As: wire.HoldStatusCaptured, Captured: amount.Minor})
}

// CheckHoldRelease returns the hold, or why it cannot be released.
func (s *Service) CheckHoldRelease(ctx context.Context, actor access.Actor, holdID id.Hold) (Hold, error) {
	var in validate.Checker
	if in.ID("hold", holdID); in.Err() != nil {
		return Hold{}, in.Err()
	}
	hold, err := s.findHold(ctx, actor.Tenant, holdID)
	if err != nil {
		return Hold{}, problem.Blame(err, "hold")
	}
	return hold, hold.checkEnding(actor, Ending{As: wire.HoldStatusReleased})
}

// checkEnding passes over the hold's expiry, which a restore may extend.
func (h Hold) checkEnding(actor access.Actor, ending Ending) error {
	ending.Extended = true
	if refused := h.refusesEnding(actor, ending, postgres.Now()); refused != nil {
		return refused
	}
	return nil
}

// CheckTopUpChange returns the account as it would be with the rule, or why it cannot have it.
func (s *Service) CheckTopUpChange(
	ctx context.Context, actor access.Actor, change wire.TopUpChange,
) (wire.Account, error) {
	var in validate.Checker
	if in.ID("account", change.Account); change.TopUp == (wire.NewTopUp{}) {
		in.Fail("top_up", "is required: stopping top-ups needs no proposal")
	}
	if in.Err() != nil {
		return wire.Account{}, in.Err()
	}
	a, err := findAccount(ctx, s.db, actor.Tenant, change.Account, postgres.Unlocked)
	if err != nil {
		return wire.Account{}, problem.Blame(err, "account")
	}
	if a.Status == wire.AccountStatusClosed {
		return wire.Account{}, problem.New(problem.InvalidState, "the account is closed")
	}
	was := a
	if a.readLowBalance(&in, actor, new(string(change.LowBalance)), &change.TopUp); in.Err() != nil {
		return wire.Account{}, in.Err()
	}
	return a.Wire(), s.checkTopUp(ctx, s.db, actor, &a, &was)
}
