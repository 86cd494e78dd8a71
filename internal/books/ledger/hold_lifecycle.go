package ledger

import (
	"cmp"
	"context"
	"time"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	defaultHoldLife = 7 * 24 * time.Hour
	maxHoldLife     = 365 * 24 * time.Hour
)

// PlaceHold sets funds aside.
func (s *Service) PlaceHold(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewHold,
) (wire.Hold, error) {
	var in validate.Checker
	hold := Hold{
		ID: id.New[id.Hold](),
		Posting: ReadPosting(&in,
			wire.NewPosting{From: request.From, To: request.To, Amount: request.Amount, Currency: request.Currency}),
		ExpiresAt: new(postgres.Now().Add(in.Seconds("expires_in", request.ExpiresIn, defaultHoldLife, maxHoldLife))),
		Notes:     in.Notes(request.Reference, request.Description, request.Metadata),
	}
	change := s.guarded(Change{Actor: actor, Place: []Hold{hold}}, in.Pairs("context", request.Context))
	if err := cmp.Or(actor.Need(wire.ScopeWrite), in.Err()); err != nil {
		return wire.Hold{}, err
	}
	return s.commitHold(ctx, once, hold.ID, change)
}

// CaptureHold moves all or part of a hold's funds, and frees the rest.
func (s *Service) CaptureHold(
	ctx context.Context, actor access.Actor, once *idempotency.Request, holdID id.Hold, request wire.Capture,
) (wire.Hold, error) {
	// A hold's accounts and amount never change, so they can be read before anything is locked.
	hold, err := s.findHold(ctx, actor.Tenant, holdID)
	if err := cmp.Or(actor.Need(wire.ScopeWrite), err); err != nil {
		return wire.Hold{}, err
	}
	posting := hold.Posting
	if posting.Amount, err = hold.readCapture(request); err != nil {
		return wire.Hold{}, idempotency.Decline(ctx, s.db, once, err)
	}
	return s.endHold(ctx, once, hold, s.guarded(Change{
		Actor: actor,
		End:   []Ending{{Hold: hold.ID, From: hold.From, As: wire.HoldStatusCaptured, Captured: posting.Amount.Minor}},
		Post: &Draft{
			ID: id.New[id.Transaction](), Type: wire.TransactionTypeCapture, Postings: []Posting{posting},
			Notes: hold.Notes,
		},
	}, nil))
}

func (h Hold) readCapture(request wire.Capture) (money.Money, error) {
	var in validate.Checker
	amount := h.Amount
	if request.Amount != "" {
		amount = in.Amount("amount", request.Amount, amount.Currency)
	}
	return amount, cmp.Or(in.Err(), validate.SameCurrency(request.Currency, h.Amount.Currency))
}

func (h Hold) refusesEnding(actor access.Actor, ending Ending, now time.Time) *problem.Problem {
	switch {
	case h.Order != "" && !actor.IsSystem():
		return problem.New(problem.InvalidState, "the hold belongs to order %s, and only that order ends it", h.Order)
	case h.Status != wire.HoldStatusHeld:
		return problem.New(problem.InvalidState, "the hold is %s already", h.Status)
	case ending.As != wire.HoldStatusExpired && !ending.Extended && h.ExpiresAt != nil && !now.Before(*h.ExpiresAt):
		return problem.New(problem.InvalidState, "the hold has expired")
	case ending.Captured > h.Amount.Minor:
		return problem.New(problem.CaptureExceedsHold, "the hold is for %s only", h.Amount).At("amount")
	}
	return nil
}

// ReleaseHold frees all of a hold's funds.
func (s *Service) ReleaseHold(
	ctx context.Context, actor access.Actor, once *idempotency.Request, holdID id.Hold, _ wire.Release,
) (wire.Hold, error) {
	hold, err := s.findHold(ctx, actor.Tenant, holdID)
	if err := cmp.Or(actor.Need(wire.ScopeWrite), err); err != nil {
		return wire.Hold{}, err
	}
	return s.endHold(ctx, once, hold,
		Change{Actor: actor, End: []Ending{{Hold: hold.ID, From: hold.From, As: wire.HoldStatusReleased}}})
}

func (s *Service) endHold(
	ctx context.Context, once *idempotency.Request, hold Hold, change Change,
) (_ wire.Hold, err error) {
	if hold.ExpiresAt != nil && !postgres.Now().Before(*hold.ExpiresAt) {
		if change.End[0].Extended, err = postgres.MayHaveForgotten(ctx, s.db); err != nil {
			return wire.Hold{}, err
		}
	}
	return s.commitHold(ctx, once, hold.ID, change)
}

func (s *Service) commitHold(
	ctx context.Context, once *idempotency.Request, hold id.Hold, change Change,
) (wire.Hold, error) {
	result, earlier, err := s.committer.submit(ctx, once, hold.String(), change).await(ctx)
	switch {
	case err != nil:
		return wire.Hold{}, err
	case earlier != "":
		return s.GetHold(ctx, change.Actor, id.Hold(earlier))
	}
	return result.Holds[0].Wire(), nil
}
