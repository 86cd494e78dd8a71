package orders

import (
	"context"

	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// trackDuplicate keeps what a second channel does with a payment on an order of its own. That order is canceled from
// the start, so anything that the channel takes is refunded, and reconciled, like any other late payment.
func (u *unitOfWork) trackDuplicate(ctx context.Context, payment *Order, e sm.TrackDuplicate) error {
	if err := u.write(ctx); err != nil {
		return err
	}
	duplicate, err := postgres.One(ctx, u.tx, scanOrder, nil,
		selectOrders+` WHERE duplicate_of = $1 AND channel = $2`+string(postgres.ForUpdate), payment.ID,
		e.Route.Channel)
	if err != nil {
		return err
	}
	if duplicate = u.theOne(duplicate); duplicate == nil {
		if duplicate, err = u.openDuplicate(ctx, payment, e); err != nil {
			return err
		}
	}
	if e.Outcome == nil {
		return nil
	}
	if err := u.decide(ctx, duplicate, sm.CalledBack{Channel: e.Route.Channel, Outcome: *e.Outcome}); err != nil {
		return err
	}
	return u.coverWaitingClaims(ctx, duplicate)
}

// openDuplicate leaves out the reference and the metadata, so that no shop takes its events for the payment's.
func (u *unitOfWork) openDuplicate(ctx context.Context, payment *Order, e sm.TrackDuplicate) (*Order, error) {
	duplicate := new(newOrder(payment.system(), sm.Payment))
	duplicate.Amount, duplicate.Route = e.Amount, &e.Route
	duplicate.Payment = &sm.PaymentDetails{ExpiresAt: payment.Payment.ExpiresAt, DuplicateOf: payment.ID}
	if a := payment.Authorization(); a.Manual || !a.At.IsZero() {
		duplicate.Payment.Authorization = &sm.Authorization{Manual: a.Manual}
		if e.Outcome == nil { // It takes over the channel that the payment has just left, with its authorization.
			duplicate.Payment.Authorization.At = a.At
		}
	}
	duplicate.To, duplicate.Shares = payment.To, []sm.Share{{Account: payment.To, Minor: e.Amount.Minor}}
	duplicate.Method, duplicate.ChannelOptions = payment.Method, payment.ChannelOptions
	// A duplicate has its token deleted, and a payment that has left all to its sources keeps that very token.
	ownToken := payment.SaveMethod && (payment.Route != nil || payment.AwaitsToken)
	duplicate.Owner, duplicate.SaveMethod, duplicate.AwaitsToken = payment.Owner, ownToken, ownToken
	duplicate.Description = payment.Description
	if err := u.open(ctx, duplicate, payment.ID.String()+" was also sent to "+e.Route.Channel, 0); err != nil {
		return nil, err
	}
	return duplicate, u.decide(ctx, duplicate, sm.Superseded{CloseAt: e.CloseAt})
}

// refundUnexpected opens the refund of a payment that came too late, twice, or with another amount.
func (u *unitOfWork) refundUnexpected(ctx context.Context, payment *Order, e sm.RefundUnexpected) error {
	accounts, err := u.channelAccounts(ctx, payment, payment.Moved.Currency)
	if err != nil {
		return err
	}
	refund := newRefundOf(payment)
	refund.Amount, refund.Shares = e.Amount, []sm.Share{{Account: accounts.Suspense, Minor: e.Amount.Minor}}
	u.refundOpened = refund
	hindrance, err := u.prepareUnexpected(ctx, refund, e)
	if err != nil {
		return err
	}
	if hindrance != "" {
		return u.decide(ctx, payment, sm.RefundRefused{Amount: e.Amount, Why: hindrance})
	}
	return u.open(ctx, refund, e.Cause, 0)
}

// newRefundOf returns a refund that nobody has asked us for.
func newRefundOf(payment *Order) *Order {
	refund := new(newOrder(payment.system(), sm.Refund))
	refund.Refund = &sm.RefundDetails{Payment: payment.ID, FromSuspense: !payment.Credited()}
	refund.Route, refund.payment = routeTo(payment.Channel()), payment
	return refund
}
