package orders

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// outsideRefund is a refund that was made at the channel and not through us. It becomes an order like any other,
// but one that is never screened or sent: its money has left already, so the payees are debited by force.
type outsideRefund struct {
	ChannelRef string
	Minor      int64
	Returned   bool
	Refund     id.Order // none while other claims leave too little of the payment
}

const outsideRefundColumns = `channel_ref, amount, returned, refund_id`

var scanOutsideRefund = pgx.RowToStructByPos[outsideRefund]

func unbookedRefund(channelRef string) sm.BreakReason {
	return sm.BreakReason{Name: "outside_refund/" + channelRef, Kind: sm.AmountsDiffer}
}

// applyOutsideRefund stores a channel's report of such a refund. The report may be stale, so a return is final.
func (u *unitOfWork) applyOutsideRefund(ctx context.Context, payment *Order, report sm.RefundReport) error {
	if report.Amount.Currency != payment.Moved.Currency {
		u.raise(payment, sm.RaiseBreak{
			Reason: unbookedRefund(report.ChannelRef), Expected: sm.Figure{Amount: payment.Moved},
			Actual: sm.Figure{Amount: report.Amount},
			Detail: fmt.Sprintf("refund %s is in another currency than its payment, and is not booked",
				report.ChannelRef),
		})
		return nil
	}
	// Only what is new, or newly returned, comes back.
	return u.bookOutsideRefunds(ctx, payment, `
		INSERT INTO outside_refunds AS known (channel, channel_ref, payment_id, amount, returned)
		VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (channel, channel_ref) DO UPDATE SET returned = true
			WHERE known.payment_id = $3 AND $5 AND NOT known.returned
		RETURNING `+outsideRefundColumns,
		payment.Channel(), report.ChannelRef, payment.ID, report.Amount.Minor, report.Returned)
}

// coverOutsideRefunds books those that have waited for the payment's money.
func (u *unitOfWork) coverOutsideRefunds(ctx context.Context, payment *Order) error {
	return u.bookOutsideRefunds(ctx, payment, `
		SELECT `+outsideRefundColumns+` FROM outside_refunds WHERE payment_id = $1 AND refund_id IS NULL
		ORDER BY returned DESC, channel_ref`, payment.ID)
}

func (u *unitOfWork) bookOutsideRefunds(ctx context.Context, payment *Order, query string, args ...any) error {
	if err := u.write(ctx); err != nil {
		return err
	}
	found, err := postgres.All(ctx, u.tx, scanOutsideRefund, query, args...)
	if err != nil {
		return err
	}
	for _, outside := range found {
		refund, err := u.orderFor(ctx, payment, outside)
		if err != nil {
			return err
		}
		if refund == nil {
			continue
		}
		refund.payment = payment
		if err := u.decide(ctx, refund, sm.RefundedAtChannel{Returned: outside.Returned}); err != nil {
			return err
		}
		if err := u.write(ctx); err != nil {
			return err
		}
	}
	return nil
}

// orderFor returns the refund's locked order, which it opens if need be. While other refunds or disputes claim
// the same money there is none, so that the payees never pay twice.
func (u *unitOfWork) orderFor(ctx context.Context, payment *Order, outside outsideRefund) (*Order, error) {
	if outside.Refund != "" {
		refund, err := find(ctx, u.tx, payment.Tenant, sm.Refund, outside.Refund, postgres.ForUpdate)
		return u.theOne(refund), err
	}
	left, err := u.refundable(ctx, *payment)
	if err != nil {
		return nil, err
	}
	amount, reason := payment.Moved.Currency.Of(outside.Minor), unbookedRefund(outside.ChannelRef)
	if amount.Minor > left.Total() {
		u.raise(payment, sm.RaiseBreak{
			Reason: reason, Expected: sm.Figure{Amount: amount.Currency.Of(left.Total())},
			Actual: sm.Figure{Amount: amount},
			Detail: "refund " + outside.ChannelRef + " was made at the channel, " +
				"and is booked once another refund or a dispute lets go of its money",
		})
		return nil, nil
	}
	refund := newRefundOf(payment)
	refund.Route.Ref, refund.Amount = outside.ChannelRef, amount
	refund.divide(left.ProRata(amount))
	if err := u.open(ctx, refund, "made at "+payment.Channel()+", outside Payloom", 0); err != nil {
		return nil, err
	}
	u.batch.Queue(`UPDATE outside_refunds SET refund_id = $3 WHERE channel = $1 AND channel_ref = $2`,
		payment.Channel(), outside.ChannelRef, refund.ID)
	if err := u.write(ctx); err != nil {
		return nil, err
	}
	return refund, u.resolve(ctx, payment, reason)
}

// refundable returns who has what is left of a payment: its payees, or suspense if they were never credited.
func (u *unitOfWork) refundable(ctx context.Context, payment Order) (sm.Division, error) {
	if !payment.Credited() {
		accounts, err := u.channelAccounts(ctx, &payment, payment.Moved.Currency)
		if err != nil {
			return sm.Division{}, err
		}
		payment.Amount, payment.PlanFees = payment.Moved, nil
		payment.Shares = []sm.Share{
			{Account: accounts.Suspense, Minor: max(0, payment.Moved.Minor-payment.Payment.Disputed)},
		}
	}
	return unclaimed(ctx, u.tx, &payment)
}
