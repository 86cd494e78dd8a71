package orders

import (
	"cmp"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	askedColumns postgres.Columns = `id text, tenant text, kind text, amount bigint, currency text, from_account text,
		to_account text, payment_id text, duplicate_of text, from_suspense boolean, shortfall_from text, escrow boolean,
		release_at timestamptz, destination text, masked_payee jsonb, method text, channel_options jsonb, context jsonb,
		execute_at timestamptz, description text, metadata jsonb, actor text, business_line text,
		payee_id text, payee_revision int, payout_run_id text, owner text, save_method boolean, checkout_id text,
		return_url text, imported jsonb, created_at timestamptz`
	stateColumns postgres.Columns = `status text, version int, shares jsonb, plan_fees jsonb, review text,
		challenge text, failure_code text, failure_detail text, cancel_asked boolean, attention jsonb,
		channel text, channel_state text,
		channel_ref text, next_action jsonb, expires_at timestamptz, updated_at timestamptz, moved bigint,
		moved_currency text, in_suspense bigint, amount_refunded bigint, amount_disputed bigint, fee bigint,
		fee_currency text, booked_at timestamptz, returned_at timestamptz, settled_at timestamptz, checks int,
		check_at timestamptz, check_until timestamptz, answer_by timestamptz, inquiries jsonb, own_run boolean,
		wake_at timestamptz, bank_reason text, returned_short bigint, authorized jsonb, sources jsonb,
		channel_part jsonb, payment_method_id text, retry_advice text`
)

var selectOrders = `SELECT ` + askedColumns.Names("") + `, ` + stateColumns.Names("") +
	`, fallbacks, coalesce(reference, '') FROM orders o`

// row is an order as its table has it, with columns for every kind's details.
type row struct {
	*Order
	route             sm.Route
	paymentDetails    sm.PaymentDetails
	refundDetails     sm.RefundDetails
	transferDetails   sm.TransferDetails
	review, challenge *sm.Review
	expiresAt, dueAt  *time.Time
}

func (r *row) askedFields() []any {
	return []any{
		&r.ID, &r.Tenant, &r.Kind, &r.Amount.Minor, &r.Amount.Currency, &r.From, &r.To,
		&r.refundDetails.Payment, &r.paymentDetails.DuplicateOf, &r.refundDetails.FromSuspense,
		&r.ShortfallFrom, &r.Escrow, &r.paymentDetails.ReleaseAt, &r.Destination, &r.MaskedPayee, &r.Method,
		&r.ChannelOptions, &r.Context, &r.transferDetails.ExecuteAt,
		&r.Description, &r.Metadata, &r.Actor, &r.BusinessLine, &r.PayeeID, &r.PayeeRevision, &r.PayoutRun,
		&r.Owner, &r.SaveMethod, &r.Checkout, &r.ReturnURL, &r.paymentDetails.Imported, &r.CreatedAt,
	}
}

func (r *row) stateFields() []any {
	return []any{
		&r.Status, &r.Version, &r.Shares, &r.PlanFees, &r.review, &r.challenge, &r.FailureCode, &r.FailureDetail,
		&r.CancelRequested, &r.Attention,
		&r.route.Channel, &r.route.Phase, &r.route.Ref, &r.route.NextAction,
		&r.expiresAt, &r.UpdatedAt,
		&r.Moved.Minor, &r.Moved.Currency, &r.InSuspense, &r.paymentDetails.Refunded, &r.paymentDetails.Disputed,
		&r.Fee, &r.FeeCurrency,
		&r.BookedAt, &r.ReturnedAt, &r.SettledAt, &r.route.Polls, &r.dueAt, &r.route.GiveUpAt, &r.route.AnswerBy,
		&r.route.Inquiries, &r.ownRun, &r.wakeAt, &r.BankReason, &r.ReturnedShort,
		&r.paymentDetails.Authorization, &r.Sources, &r.channelPart, &r.PaymentMethod, &r.Advice,
	}
}

func rowOf(o *Order) *row {
	noRoute := sm.Route{Channel: o.Channel(), Phase: sm.PhaseUnsent, GiveUpAt: o.CreatedAt, AnswerBy: o.CreatedAt}
	return &row{
		Order: o, route: *cmp.Or(o.Route, &noRoute),
		paymentDetails: wire.OrZero(o.Payment), refundDetails: wire.OrZero(o.Refund),
		transferDetails: wire.OrZero(o.Transfer),
		review:          wire.Nullable(o.Review), challenge: wire.Nullable(o.Challenge),
		expiresAt: wire.Nullable(wire.OrZero(o.Payment).ExpiresAt), dueAt: wire.Nullable(o.DueAt),
	}
}

func scanOrder(scanned pgx.CollectableRow) (*Order, error) {
	o := &Order{}
	r := row{Order: o}
	fields := slices.Concat(r.askedFields(), r.stateFields(), []any{&r.route.Fallbacks, &o.Reference})
	if err := scanned.Scan(fields...); err != nil {
		return nil, err
	}
	o.storedStatus, o.storedVersion, o.DueAt = o.Status, o.Version, wire.OrZero(r.dueAt)
	o.Review, o.Challenge = wire.OrZero(r.review), wire.OrZero(r.challenge)
	if o.Kind != sm.Transfer && r.route.Channel != BalanceChannel {
		o.Route = &r.route
	}
	switch o.Kind {
	case sm.Payment:
		o.Payment, o.AwaitsToken = &r.paymentDetails, o.SaveMethod && o.PaymentMethod == ""
		o.ChargesSavedMethod = o.ChargedMethod() != ""
		o.Payment.ExpiresAt, o.Payment.Escrowed = wire.OrZero(r.expiresAt), escrowedPayees(o.Shares)
	case sm.Refund:
		o.Refund = &r.refundDetails
	case sm.Transfer:
		o.Transfer = &r.transferDetails
	case sm.Payout:
	}
	return o, nil
}

func escrowedPayees(shares []sm.Share) (payees []id.Account) {
	for _, share := range shares {
		if share.Escrowed {
			payees = append(payees, share.Account)
		}
	}
	return payees
}
