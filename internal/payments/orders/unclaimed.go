package orders

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// selectClaims finds what the refunds that are open or went out, and the disputes that are open or lost, take of each
// share, each fee and each source of some payments. A refund with sources may stand in part: without its channel's
// part if that came back, and with that alone if it went out after the refund had failed.
const selectClaims = `
	WITH refunds AS (
		SELECT payment_id, status, shares, plan_fees, sources, channel_part,
			status IN ('created', 'paying') OR booked_at IS NOT NULL AND returned_at IS NULL AS stands
		FROM orders WHERE payment_id = ANY($1)
	), claims (payment_id, sign, shares, plan_fees) AS (
		SELECT payment_id, 1, shares, plan_fees FROM refunds
		WHERE CASE WHEN channel_part IS NULL THEN stands ELSE status = 'returned' END
		UNION ALL
		SELECT payment_id, CASE WHEN stands THEN 1 ELSE -1 END, channel_part -> 'shares', channel_part -> 'plan_fees'
		FROM refunds WHERE channel_part IS NOT NULL AND (stands OR status = 'returned')
		UNION ALL
		SELECT payment_id, 1, shares, plan_fees FROM disputes WHERE payment_id = ANY($1) AND status <> 'won'
	)
	SELECT payment_id, account, '', false, sum(sign * minor)::bigint
	FROM claims, jsonb_to_recordset(shares) AS share (account text, minor bigint) GROUP BY 1, 2
	UNION ALL
	SELECT payment_id, payee, "to", false, sum(sign * minor)::bigint
	FROM claims, jsonb_to_recordset(plan_fees) AS fee (payee text, "to" text, minor bigint) GROUP BY 1, 2, 3
	UNION ALL
	SELECT payment_id, account, '', true, sum(minor)::bigint
	FROM refunds, jsonb_to_recordset(sources) AS source (account text, minor bigint)
	WHERE status NOT IN ('failed', 'canceled') GROUP BY 1, 2`

// claim is what is taken of one account's share or of the fee on it, or what goes back to one source.
type claim struct {
	Payment  id.Order
	Account  id.Account
	FeeTo    id.Account // set on a fee
	OfSource bool
	Minor    int64
}

var scanClaim = pgx.RowToStructByPos[claim]

// claims is the sum of a payment's.
type claims struct {
	sm.Division
	sources []sm.Share
}

func (c claims) plus(taken sm.Division, toSources []sm.Share) claims {
	return claims{c.Plus(taken), sm.Add(c.sources, toSources)}
}

func (c claims) with(one claim) claims {
	share := []sm.Share{{Account: one.Account, Minor: one.Minor}}
	switch {
	case one.OfSource:
		return c.plus(sm.Division{}, share)
	case one.FeeTo != "":
		return c.plus(sm.Division{Fees: []sm.PlanFee{{Payee: one.Account, To: one.FeeTo, Minor: one.Minor}}}, nil)
	}
	return c.plus(sm.Division{Shares: share}, nil)
}

// unclaimed returns what a payment's channel can still take of each of its shares, and of the fees that go back with
// them.
func unclaimed(ctx context.Context, tx pgx.Tx, payment *Order) (sm.Division, error) {
	found, err := postgres.All(ctx, tx, scanClaim, selectClaims, []id.Order{payment.ID})
	var taken claims
	for _, each := range found {
		taken = taken.with(each)
	}
	return leftOf(payment, taken).AtChannel(payment.Amount.Currency), err
}

func leftOf(payment *Order, taken claims) sm.Unclaimed {
	if payment.IsImported() {
		taken = taken.plus(sm.Division{Shares: payment.RefundedBeforeImport()}, nil)
	}
	left := sm.Unclaimed{Division: payment.division().Without(payment.Amount.Currency, taken.Division)}
	if payment.Credited() { // Or else its sources were freed.
		left.Sources = sm.Subtract(payment.SourceShares(), taken.sources)
	}
	return left
}
