package ledger

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Hold sets funds aside for a posting that may follow. It expires, unless it is an order's.
type Hold struct {
	ID id.Hold
	Posting
	Order     id.Order
	ExpiresAt *time.Time
	validate.Notes

	// Purpose is set if it keeps a part of a payee's share of a payment, which the payment frees at ReleaseAt,
	// or what a source gives to a payment.
	Purpose   wire.HoldPurpose
	ReleaseAt *time.Time

	// The ledger sets these.
	Tenant      id.Tenant
	Status      wire.HoldStatus
	Captured    int64
	Transaction id.Transaction
	CreatedAt   time.Time

	// These are written for an order's hold, and never read back.
	endedAt     *time.Time
	cutSequence *int64 // of a payout's: how many entries its account had
}

// A payment's hold with no purpose is from a release that had only escrow.
const selectHolds = `
	SELECT id, tenant, status, from_account, to_account, amount, currency, captured, transaction_id, order_id,
		expires_at, coalesce(reference, ''), description, metadata, created_at,
		coalesce(purpose, CASE WHEN starts_with(order_id, 'pay_') THEN 'escrow' ELSE '' END), release_at
	FROM holds h`

func scanHold(row pgx.CollectableRow) (h Hold, err error) {
	err = row.Scan(&h.ID, &h.Tenant, &h.Status, &h.From, &h.To, &h.Amount.Minor, &h.Amount.Currency, &h.Captured,
		&h.Transaction, &h.Order,
		&h.ExpiresAt, &h.Reference, &h.Description, &h.Metadata, &h.CreatedAt, &h.Purpose, &h.ReleaseAt)
	return h, err
}

// A hold changes once, when it ends.
func (h Hold) version() int {
	if h.Status == wire.HoldStatusHeld {
		return 1
	}
	return 2
}

// Key returns the hold's ID.
func (h Hold) Key() id.Hold { return h.ID }

// Wire returns the hold as replies and events give it.
func (h Hold) Wire() wire.Hold {
	currency := h.Amount.Currency
	return wire.Hold{
		ID: h.ID, Status: h.Status, From: h.From, To: h.To,
		Amount: h.Amount.Decimal(), AmountCaptured: currency.Of(h.Captured).Decimal(), Currency: currency,
		Transaction: h.Transaction, Order: h.Order, ExpiresAt: h.ExpiresAt, Purpose: h.Purpose, ReleaseAt: h.ReleaseAt,
		Reference: h.Reference, Description: h.Description, Metadata: h.Metadata, Version: h.version(),
		CreatedAt: h.CreatedAt,
	}
}

// GetHold returns a hold.
func (s *Service) GetHold(ctx context.Context, actor access.Actor, hold id.Hold) (wire.Hold, error) {
	found, err := s.findHold(ctx, actor.Tenant, hold)
	return found.Wire(), err
}

func (s *Service) findHold(ctx context.Context, tenant id.Tenant, hold id.Hold) (Hold, error) {
	return postgres.One(ctx, s.db, scanHold, problem.Missing("hold", hold),
		selectHolds+` WHERE id = $1 AND tenant = $2`, hold, tenant)
}

// ListHolds returns a page of holds.
func (s *Service) ListHolds(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.Hold], error) {
	query := listing.Select(selectHolds, "h", actor.Tenant, filter)
	listing.When(query, "status = ?", filter.Status)
	listing.When(query, "order_id = ?", filter.Order)
	listing.When(query, "reference = ?", filter.Reference)
	const touches = "(from_account = ? OR to_account = ?)"
	listing.When(query, touches, filter.Account)
	if err := NarrowToOwner(ctx, s.db, query, actor.Tenant, filter.Owner, touches); err != nil {
		return wire.Page[wire.Hold]{}, err
	}
	return listing.Newest(ctx, s.db, query, scanHold)
}
