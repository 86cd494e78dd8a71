package orders

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	sm "github.com/payloom/payloom/statemachine"
)

// FlagUnfit flags waiting refunds and payouts that their bank's files cannot carry, each with its cause.
func (s *Service) FlagUnfit(ctx context.Context, tx pgx.Tx, causes map[id.Order]string) error {
	if len(causes) == 0 {
		return nil
	}
	_, err := s.stepIn(ctx, tx, slices.Sorted(maps.Keys(causes)), func(u *unitOfWork, o *Order) error {
		return u.decide(ctx, o, sm.RemittanceUnfit{Cause: causes[o.ID]})
	})
	return asProblem(err)
}

// HandOver lets a ready file's orders go to the bank, and keeps them locked. It fails if any of them may not go,
// with [sm.ErrNoLongerDue] if that is for good.
func (s *Service) HandOver(ctx context.Context, tx pgx.Tx, inFile []id.Order) error {
	_, err := s.stepIn(ctx, tx, inFile, func(u *unitOfWork, o *Order) error {
		err := u.decide(ctx, o, sm.RemittanceHandedOver{})
		if refusal, refused := errors.AsType[sm.InvalidState](err); refused {
			return sm.InvalidState(fmt.Sprintf("the file has %s, and %s", o.ID, refusal))
		}
		return err
	})
	return asProblem(err)
}

// ListRemitted returns a page of the refunds and payouts that a remittance has, or had when it was voided.
func (s *Service) ListRemitted(
	ctx context.Context, actor access.Actor, remittance id.Remittance, filter listing.Filter,
) (wire.Page[wire.Order], error) {
	query := listing.Select(selectOrders, "o", actor.Tenant, filter)
	listing.Always(query, `id = ANY(ARRAY(SELECT order_id FROM remitted_payouts WHERE remittance_id = ?
		UNION ALL SELECT order_id FROM voided_payouts WHERE remittance_id = ?))`, remittance)
	listing.When(query, "status = ?", filter.Status)
	return listing.Newest(ctx, s.db, query, func(row pgx.CollectableRow) (view, error) {
		o, err := scanOrder(row)
		return view{o, s.links}, err
	})
}

// Now reads the clock by which orders age.
func (s *Service) Now() time.Time { return s.clock() }
