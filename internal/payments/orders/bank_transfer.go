package orders

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/banklines"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	// A payer needs days to order a transfer, and the banks more to carry it.
	defaultTransferLife = 14 * 24 * time.Hour
	transferMethod      = "bank_transfer"

	expiriesAtOnce = 250
)

// allowForTransfer gives a payment with no expires_in the time that a transfer takes, if it then goes to a bank.
func (in *intake) allowForTransfer(o *Order) {
	if o.Route == nil || o.Method != transferMethod && !in.channels.IsBank(o.Tenant, o.Route.Channel) {
		return
	}
	longer := *o
	longer.Payment = new(*o.Payment)
	longer.Payment.ExpiresAt = in.now.Add(defaultTransferLife)
	// A bank that refuses it even so is to give that reason, and not the expiry.
	if refused := in.route(&longer, nil) != nil; refused || in.channels.IsBank(o.Tenant, longer.Route.Channel) {
		o.Payment = longer.Payment
	}
}

// expectStatement tells a payment to our own bank by when the statement of its last day should have come.
func (s *Service) expectStatement(o *Order) {
	if o.Payment == nil || o.Route == nil || o.Status != sm.Paying {
		return
	}
	if bank, isBank := s.channels.PayingBank(o.Tenant, o.Route.Channel); isBank {
		due := calendar.DateOf(o.Payment.ExpiresAt, bank.Zone).AddDays(s.channels.OverdueDays(o.Route.Channel))
		o.Payment.StatementDueAt = bank.Days.OnOrAfter(due).AddDays(1).Start(bank.Zone)
	}
}

// CameLate reports whether a transfer that the bank booked on that day missed the payment's last day.
func (s *Service) CameLate(o *Order, booked calendar.Date) bool {
	return o.Payment != nil && booked > s.channels.Day(o.Channel(), o.Payment.ExpiresAt)
}

// selectUnpaid finds those of some payments whose every day the bank has stated, from its first statement on.
// A credit that nobody has explained yet keeps a payment open, if it has its amount or is a batch that could hold it.
const selectUnpaid = `
	SELECT o.id FROM unnest($2::text[], $3::text[]::date[], $4::text[]::date[]) AS days (id, first, last)
	JOIN orders o ON o.id = days.id, channel_amount(o.amount, o.sources) AS asked,
		LATERAL (SELECT min(date) FROM stated_days WHERE channel = $1 AND currency = o.currency) AS stated (since)
	WHERE bank_has_stated($1, o.currency, least(last, greatest(first, since)), last)
		AND NOT EXISTS (
			SELECT FROM statement_lines l
			WHERE l.channel = $1 AND l.transaction_id IS NULL AND l.date <= last AND l.type IN ('payment', 'credit')
				AND (l.order_id = o.id OR l.date >= first AND l.currency = o.currency AND (l.amount = asked
					OR l.amount > asked AND EXISTS (
						SELECT FROM bank_entries WHERE (channel, date, ref) = ($1, l.date, l.channel_ref)
							AND transactions <> 1)))
				AND NOT EXISTS (
					SELECT FROM breaks WHERE channel = $1 AND subject = 'line/' || l.type || '/' || l.channel_ref
						AND current AND status = 'resolved'))
	ORDER BY o.id`

type expiredPayment struct {
	Order                id.Order
	CreatedAt, ExpiresAt time.Time
}

// unpaidAt leaves the days to the channel, because the database may read its zone's name another way.
func (s *Service) unpaidAt(ctx context.Context, tenant id.Tenant, bank string) ([]id.Order, error) {
	expired, err := postgres.All(ctx, s.db, pgx.RowToStructByPos[expiredPayment], `
		SELECT id, created_at, expires_at FROM orders
		WHERE tenant = $1 AND kind = 'payment' AND status = 'paying' AND channel = $2 AND expires_at <= $3`,
		tenant, bank, s.clock())
	if err != nil {
		return nil, err
	}
	if len(expired) == 0 {
		return nil, nil
	}
	return postgres.All(ctx, s.db, pgx.RowTo[id.Order], selectUnpaid, bank,
		slicex.Map(expired, func(p expiredPayment) id.Order { return p.Order }),
		slicex.Map(expired, func(p expiredPayment) string { return string(s.channels.Day(bank, p.CreatedAt)) }),
		slicex.Map(expired, func(p expiredPayment) string { return string(s.channels.Day(bank, p.ExpiresAt)) }))
}

// ExpireUnpaid cancels the payments that a bank's statements show not to have been paid in time.
func (s *Service) ExpireUnpaid(ctx context.Context, tenant id.Tenant, bank string) error {
	unpaid, err := s.unpaidAt(ctx, tenant, bank)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(unpaid, expiriesAtOnce) {
		_, err := s.step(ctx, some, aside, func(u *unitOfWork, o *Order) error {
			return u.decide(ctx, o, sm.StatedUnpaid{})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// addressRefund gives the refund of a bank transfer its payer's account, or returns a problem that says why no file
// could carry it. Other channels know the way back themselves.
func (u *unitOfWork) addressRefund(ctx context.Context, refund *Order) (destination wire.Pairs, err error) {
	payment := refund.payment
	if refund.Route == nil || !u.channels.IsBank(payment.Tenant, payment.Channel()) {
		return nil, nil
	}
	kept, err := banklines.OfPayment(ctx, u.tx, payment.ID, payment.Channel(), payment.Route.Ref)
	if err != nil {
		return nil, err
	}
	payer, err := kept.Open(u.keyring)
	if err != nil {
		return nil, err
	}
	instruction := refund.instruction()
	instruction.Destination = payer.Destination()
	if _, err := u.channels.Route(refund.Tenant, instruction); err != nil {
		return nil, err
	}
	return instruction.Destination, u.sealPayee(refund, instruction.Destination)
}

// prepareUnexpected addresses the refund of money in suspense, or says what keeps it from being opened.
func (u *unitOfWork) prepareUnexpected(
	ctx context.Context, refund *Order, e sm.RefundUnexpected,
) (hindrance string, err error) {
	destination, err := u.addressRefund(ctx, refund)
	if refused := problem.From(err); refused != nil {
		return "it " + refused.Detail, nil
	} else if err != nil {
		return "", err
	}
	if destination == nil || e.Approved {
		return "", nil
	}
	// A bank would pay a second refund, since it has another number and is in another file. No zone is a day ahead.
	var forgotten bool
	err = u.tx.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM restores, statement_lines l
			WHERE l.order_id = $1 AND began_at > $2 AND began_at > l.date - 1)`,
		refund.payment.ID, refund.payment.CreatedAt).Scan(&forgotten)
	if forgotten {
		return "a restore of the database may have forgotten its refund: refund it if the bank was given none", nil
	}
	return "", err
}

// checkRefundable returns why the channel would refuse a refund that nobody has asked it for yet.
func (u *unitOfWork) checkRefundable(ctx context.Context, refund *Order) error {
	destination, err := u.addressRefund(ctx, refund)
	if err == nil && destination == nil {
		_, err = u.channels.Route(refund.Tenant, refund.instruction())
	}
	if refused := problem.From(err); refused != nil {
		return problem.New(problem.InvalidState, "%s cannot refund the payment (%s): accept it or move it to "+
			"an account with an adjustment, and send it back from there", refund.Channel(), refused.Detail)
	}
	return err
}
