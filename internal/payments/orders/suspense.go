package orders

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	sm "github.com/payloom/payloom/statemachine"
)

// Remedied is what a remedy has done with a payment's money in suspense.
type Remedied struct {
	Summary     string // the same for the same facts, so it names nothing new
	Transaction id.Transaction
	Refund      id.Order
}

// remediesFor returns what staff can do about an order's break, besides dismissing it.
func remediesFor(o *Order, reason sm.BreakReason) (remedies []wire.Remedy) {
	if reason == sm.ShortReturn {
		return []wire.Remedy{wire.RemedyAccept, wire.RemedyWriteOff}
	}
	accept, refund := o.ofPayment().HasRemedies(reason)
	if accept {
		remedies = append(remedies, wire.RemedyAccept)
	}
	if refund {
		remedies = append(remedies, wire.RemedyRefund)
	}
	return remedies
}

// Remedy accepts or refunds what a payment has in suspense. The order is that payment, or one of its refunds.
func (s *Service) Remedy(
	ctx context.Context, tx pgx.Tx, actor access.Actor, order id.Order, request wire.BreakResolution,
) (done Remedied, err error) {
	if err := checkNoRestoreSince(ctx, tx, actor.Approval); err != nil {
		return done, err
	}
	const selectPayment = `SELECT coalesce(payment_id, id) FROM orders WHERE id = $1`
	if err := tx.QueryRow(ctx, selectPayment, order).Scan(&order); err != nil {
		return done, err
	}
	_, err = s.stepIn(ctx, tx, []id.Order{order}, func(u *unitOfWork, payment *Order) error {
		left, err := u.leftInSuspense(ctx, payment)
		if err != nil {
			return err
		}
		u.request = actor.Request
		if request.Remedy == wire.RemedyAccept {
			done, err = u.acceptTaken(ctx, payment, left, request.Break)
		} else {
			done, err = u.refundTaken(ctx, payment, left, request.Break)
		}
		return err
	})
	return done, asProblem(err)
}

// checkNoRestoreSince refuses a proposal that may have been carried out in the time that a restore forgot.
func checkNoRestoreSince(ctx context.Context, tx pgx.Tx, approval id.Approval) error {
	var restored bool
	err := tx.QueryRow(ctx,
		`SELECT EXISTS (SELECT FROM restores r JOIN approvals a ON r.began_at > a.created_at WHERE a.id = $1)`,
		approval).Scan(&restored)
	if restored {
		return problem.New(problem.InvalidState, "this was proposed before a restore of the database, and the "+
			"payment may have been refunded since: if the channel has no such refund, propose it again")
	}
	return err
}

// leftInSuspense returns what no refund or dispute has claimed of a payment, counting those that wait in its inbox.
func (u *unitOfWork) leftInSuspense(ctx context.Context, payment *Order) (money.Money, error) {
	if err := u.applyInbox(ctx, payment); err != nil {
		return money.Money{}, err
	}
	if err := u.write(ctx); err != nil {
		return money.Money{}, err
	}
	left, err := u.refundable(ctx, *payment)
	return payment.Moved.Currency.Of(left.Total()), err
}

func (u *unitOfWork) acceptTaken(
	ctx context.Context, payment *Order, left money.Money, cause id.Break,
) (done Remedied, err error) {
	if err := u.checkNoRival(ctx, payment); err != nil {
		return done, err
	}
	asked := payment.Amount
	err = u.decide(ctx, payment, sm.AcceptanceApproved{Unclaimed: left.Minor, Cause: "accepted in " + cause.String()})
	if err != nil {
		return done, err
	}
	u.wake(payment) // Its last run shows it as failed.
	credited := slicex.Map(payment.Shares, func(share sm.Share) string {
		text := fmt.Sprintf("%s with %s", share.Account, left.Currency.Of(share.Minor))
		if share.Escrowed {
			text += " in escrow"
		}
		return text
	})
	done.Summary = fmt.Sprintf("Accept %s in place of %s, so that %s is paid. From suspense, credit %s",
		left, asked, payment.ID, strings.Join(credited, ", "))
	done.Transaction, err = u.transactionOf(ctx, payment, wire.TransactionTypePayment)
	return done, err
}

// checkNoRival refuses to accept a payment while another order may stand for its money. Its failure freed its
// reference, and a refund that operators have failed may still go out.
func (u *unitOfWork) checkNoRival(ctx context.Context, payment *Order) error {
	var successor, refund id.Order
	err := u.tx.QueryRow(ctx, `SELECT
		(SELECT min(id) FROM orders WHERE tenant = $1 AND reference = $2 AND kind = 'payment' AND id <> $3
			AND status NOT IN ('failed', 'canceled')),
		(SELECT min(id) FROM orders WHERE payment_id = $3 AND failure_code = $4 AND booked_at IS NULL)`,
		payment.Tenant, payment.Reference, payment.ID, sm.FailedByOperator).Scan(&successor, &refund)
	switch {
	case err != nil:
		return err
	case successor != "":
		return problem.New(problem.InvalidState, "%s has taken its reference: refund the payment instead", successor)
	case refund != "":
		return problem.New(problem.InvalidState, "%s had no verdict, and may still go out: refund the payment again, "+
			"or dismiss the break and move the money with an adjustment", refund)
	}
	return nil
}

// creditFromSuspense is not forced, since the money can still be refunded if the ledger refuses it.
func (u *unitOfWork) creditFromSuspense(ctx context.Context, payment *Order) error {
	suspense, err := u.suspenseWith(ctx, payment, payment.Moved)
	if err != nil {
		return err
	}
	if err := u.reprice(ctx, payment, sm.ProRata(payment.Moved, payment.division().Gross())); err != nil {
		return err
	}
	change := payment.change(wire.TransactionTypePayment, into(payment.Shares, suspense, payment.Moved.Currency))
	_, err = u.post(ctx, payment, change, credits(payment.Shares))
	if refused := problem.From(err); refused != nil {
		return problem.New(refused.Code, "%s: refund the payment instead", refused.Detail)
	}
	if err != nil {
		return err
	}
	payment.InSuspense -= payment.Moved.Minor
	u.batch.Queue(`UPDATE orders SET amount = $2 WHERE id = $1`, payment.ID, payment.Amount.Minor)
	return u.passEarlierCharge(ctx, payment)
}

func (u *unitOfWork) refundTaken(
	ctx context.Context, payment *Order, left money.Money, cause id.Break,
) (done Remedied, err error) {
	err = u.decide(ctx, payment, sm.RefundApproved{Unclaimed: left.Minor, Cause: "approved in " + cause.String()})
	if err != nil {
		return done, err
	}
	if _, err := u.suspenseWith(ctx, payment, left); err != nil {
		return done, err
	}
	refund := u.refundOpened
	if err := u.checkRefundable(ctx, refund); err != nil {
		return done, err
	}
	summary := fmt.Sprintf("Refund %s of %s from suspense, through %s", left, payment.ID, payment.Channel())
	return Remedied{Summary: summary, Refund: refund.ID}, nil
}

// suspenseWith returns the suspense account of a payment's channel, provided that it still has the amount.
// An adjustment names no order, so only the balance can show that one has moved this money.
func (u *unitOfWork) suspenseWith(ctx context.Context, payment *Order, amount money.Money) (id.Account, error) {
	accounts, err := u.channelAccounts(ctx, payment, amount.Currency)
	if err != nil {
		return "", err
	}
	if err := u.ledger.Write(ctx); err != nil {
		return "", err
	}
	states, err := ledger.ReadAccountStates(ctx, u.tx, []id.Account{accounts.Suspense})
	if err != nil {
		return "", err
	}
	if suspense := states[accounts.Suspense]; suspense.Balance-suspense.Held < amount.Minor {
		return "", problem.New(problem.InvalidState, "suspense has only %s of the %s: dismiss the break if an "+
			"adjustment has moved this money, or else make suspense good first",
			amount.Currency.Of(suspense.Balance-suspense.Held), amount)
	}
	return accounts.Suspense, nil
}
