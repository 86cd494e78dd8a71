package orders

import (
	"context"
	"slices"

	"github.com/payloom/payloom/internal/base/id"
	sm "github.com/payloom/payloom/statemachine"
)

// applyClaims books what others have taken of a payment at its channel.
func (u *unitOfWork) applyClaims(ctx context.Context, payment *Order, e sm.ApplyClaims) error {
	for _, report := range e.OutsideRefunds {
		if err := u.applyOutsideRefund(ctx, payment, report); err != nil {
			return err
		}
	}
	for _, report := range e.Disputes {
		if err := u.applyDispute(ctx, payment, report, e.Current); err != nil {
			return err
		}
	}
	return nil
}

func (u *unitOfWork) applyDispute(ctx context.Context, payment *Order, report sm.DisputeReport, current bool) error {
	known, err := u.disputesOf(ctx, payment)
	if err != nil {
		return err
	}
	dispute := &Dispute{Tenant: payment.Tenant, Payment: payment.ID, Channel: payment.Channel(), CreatedAt: u.now}
	dispute.ID = id.New[id.Dispute]()
	if n := slices.IndexFunc(known, func(d *Dispute) bool { return d.ChannelRef == report.ChannelRef }); n >= 0 {
		dispute = known[n]
	}
	u.disputes[dispute.ID] = dispute
	left, err := unclaimed(ctx, u.tx, payment)
	if err != nil {
		return err
	}
	settled, err := settledAs(ctx, u.tx, payment)
	if err != nil {
		return err
	}
	reported := sm.DisputeReported{
		Report: report, Dispute: dispute.Dispute, Unclaimed: left, SettledAs: settled, Current: current,
	}
	if dispute.Converted.Minor > 0 {
		err := u.tx.QueryRow(ctx,
			`SELECT EXISTS (SELECT FROM breaks WHERE order_id = $1 AND (subject = $2 AND status <> 'open') IS TRUE)`,
			payment.ID, breakSubject(payment, dispute.NoRateBreak())).Scan(&reported.Adjusted)
		if err != nil {
			return err
		}
	}
	return u.decide(ctx, payment, reported)
}

// disputesOf returns the payment's disputes, with what this step has done to them so far.
func (u *unitOfWork) disputesOf(ctx context.Context, payment *Order) ([]*Dispute, error) {
	if err := u.write(ctx); err != nil {
		return nil, err
	}
	return DisputesOf(ctx, u.tx, payment.ID)
}

// coverWaitingClaims follows a refund or a dispute that has let go of the payment's money.
// Outside refunds come first, as they are not on the books at all until they are covered.
func (u *unitOfWork) coverWaitingClaims(ctx context.Context, payment *Order) error {
	if !u.claimsLifted[payment] {
		return nil
	}
	defer delete(u.claimsLifted, payment)
	if err := u.coverOutsideRefunds(ctx, payment); err != nil {
		return err
	}
	if payment.Payment.Disputed == 0 {
		return nil
	}
	disputes, err := u.disputesOf(ctx, payment)
	if err != nil {
		return err
	}
	for _, dispute := range slices.DeleteFunc(disputes, func(d *Dispute) bool { return !d.Uncovered() }) {
		if err := u.write(ctx); err != nil {
			return err
		}
		left, err := unclaimed(ctx, u.tx, payment)
		if err != nil {
			return err
		}
		u.disputes[dispute.ID] = dispute
		if err := u.decide(ctx, payment, sm.ClaimsLifted{Dispute: dispute.Dispute, Unclaimed: left}); err != nil {
			return err
		}
	}
	return nil
}
