package sellers

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// payout is what a payout's items are worked out from.
type payout struct {
	seller
	cut
	amount, fee int64
	windows     []window // none until it has put its hold
}

func (s *Service) findPayout(ctx context.Context, actor access.Actor, order id.Order) (payout, error) {
	var held *time.Time
	p, err := postgres.One(ctx, s.DB, func(row pgx.CollectableRow) (p payout, err error) {
		err = row.Scan(&p.account, &p.currency, &p.amount, &p.fee, &held)
		return p, err
	}, problem.Missing("payout", order), `
		SELECT from_account, currency, amount, coalesce((shares -> 1 ->> 'minor')::bigint, 0),
			(SELECT max(created_at) FROM holds WHERE order_id = o.id)
		FROM orders o WHERE id = $1 AND (tenant = $2 AND kind = 'payout') IS TRUE`, order, actor.Tenant)
	if err != nil {
		return payout{}, err
	}
	if p.db = s.DB; held == nil {
		return p, nil
	}
	p.cut = cut{payout: order, at: *held}
	p.windows, err = p.windowsOf(ctx, p.cut)
	return p, err
}

// PayoutItems returns a page of what a payout was for.
func (s *Service) PayoutItems(
	ctx context.Context, actor access.Actor, order id.Order, filter listing.Filter,
) (wire.Page[wire.PayoutItem], error) {
	from, err := readPosition(filter.Cursor, order.String())
	if err != nil {
		return wire.Page[wire.PayoutItem]{}, err
	}
	p, err := s.findPayout(ctx, actor, order)
	if err != nil {
		return wire.Page[wire.PayoutItem]{}, err
	}
	limit := cmp.Or(filter.Limit, listing.DefaultLimit)
	return from.page(p.items(ctx, from, limit), limit, p.currency)
}

// items yields all that follows a position. The last item is what the others leave over the payout's amount.
func (p payout) items(ctx context.Context, from position, size int) items {
	return func(yield func(item, error) bool) {
		if len(p.windows) == 0 {
			return
		}
		sum := from.sum
		for each, err := range from.resume(p.uncarried(ctx, from, size)) {
			if !yield(each, err) || err != nil {
				return
			}
			sum += each.net
		}
		if sum != p.amount {
			yield(item{kind: wire.ItemTypeCarriedForward, net: p.amount - sum, at: p.at}, nil)
		}
	}
}

// uncarried yields what was brought forward, the items of the windows, and the payout's own fee.
func (p payout) uncarried(ctx context.Context, from position, size int) items {
	return func(yield func(item, error) bool) {
		if from.isStart() {
			brought, err := p.broughtInto(ctx, p.windows)
			if err != nil {
				yield(item{}, err)
				return
			}
			first := item{kind: wire.ItemTypeBroughtForward, net: brought, at: p.windows[0].from.at, due: epoch}
			if first.at.Equal(epoch) {
				first.at = p.at
			}
			if brought != 0 && !yield(first, nil) {
				return
			}
		}
		var stretches []stretch
		for _, w := range p.windows {
			stretches = append(stretches, from.restOf(stretch{after: w.from.at, through: w.to.at}))
		}
		for each, err := range p.walk(ctx, stretches, size, p.dueWithin) {
			if !yield(each, err) {
				return
			}
		}
		if p.fee > 0 {
			yield(item{
				kind: wire.ItemTypePayoutFee, order: p.payout, fee: p.fee, net: -p.fee, at: p.at, due: p.at.Add(tick),
			}, nil)
		}
	}
}

// dueWithin returns the items whose money became free in a stretch, in that order.
func (s seller) dueWithin(ctx context.Context, part stretch) ([]item, error) {
	posted, err := s.postedWithin(ctx, part)
	if err != nil {
		return nil, err
	}
	payments, err := s.changedWithin(ctx, part)
	if err != nil {
		return nil, err
	}
	for _, each := range posted {
		if each.payment != "" {
			payments = append(payments, each.payment)
		}
	}
	slices.Sort(payments)
	histories, err := s.histories(ctx, s.db, slices.Compact(payments))
	if err != nil {
		return nil, err
	}
	var freed []id.Order
	for payment, h := range histories {
		if part.has(h.freeAt(part.after)) {
			freed = append(freed, payment)
		}
	}
	earlier, err := s.postedFor(ctx, s.db, freed, part.after)
	if err != nil {
		return nil, err
	}
	due := slices.DeleteFunc(schedule(append(earlier, posted...), histories, part.through), func(each item) bool {
		return each.paysOut || !part.has(each.due)
	})
	slices.SortFunc(due, inOrder)
	return due, nil
}

// schedule gives transactions the moments at which they were free, and adds the reserves' moves up to a moment.
func schedule(posted []item, histories map[id.Order]history, through time.Time) []item {
	for n, each := range posted {
		posted[n].due = histories[each.payment].freeAt(each.at)
	}
	for _, h := range histories {
		posted = append(posted, h.reserveMoves(through)...)
	}
	return posted
}

// inOrder puts a reserve's move, which has no entry, after the transactions of its moment.
func inOrder(a, b item) int {
	return cmp.Or(a.due.Compare(b.due), a.at.Compare(b.at),
		cmp.Compare(cmp.Or(a.sequence, math.MaxInt64), cmp.Or(b.sequence, math.MaxInt64)),
		cmp.Compare(a.order, b.order))
}
