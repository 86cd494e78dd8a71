package orders

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// selectClaims finds what the refunds that are open or went out, and the disputes that are open or lost, take of each
// share and each fee of some payments.
const selectClaims = `
	WITH claims AS (
		SELECT payment_id, shares, plan_fees FROM orders
		WHERE payment_id = ANY($1) AND (status IN ('created', 'paying')
			OR (booked_at IS NOT NULL AND returned_at IS NULL)) IS TRUE
		UNION ALL
		SELECT payment_id, shares, plan_fees FROM disputes WHERE payment_id = ANY($1) AND status <> 'won'
	)
	SELECT payment_id, account, '', sum(minor)::bigint
	FROM claims, jsonb_to_recordset(shares) AS share (account text, minor bigint) GROUP BY 1, 2
	UNION ALL
	SELECT payment_id, payee, "to", sum(minor)::bigint
	FROM claims, jsonb_to_recordset(plan_fees) AS fee (payee text, "to" text, minor bigint) GROUP BY 1, 2, 3`

// claim is what is taken of one account's share, or of the fee on it.
type claim struct {
	Payment id.Order
	Account id.Account
	FeeTo   id.Account // set on a fee
	Minor   int64
}

var scanClaim = pgx.RowToStructByPos[claim]

func (c claim) division() sm.Division {
	if c.FeeTo != "" {
		return sm.Division{Fees: []sm.PlanFee{{Payee: c.Account, To: c.FeeTo, Minor: c.Minor}}}
	}
	return sm.Division{Shares: []sm.Share{{Account: c.Account, Minor: c.Minor}}}
}

// unclaimed returns what is left of each of a payment's shares, and of the fees that go back with them.
func unclaimed(ctx context.Context, tx pgx.Tx, payment *Order) (sm.Division, error) {
	claims, err := postgres.All(ctx, tx, scanClaim, selectClaims, []id.Order{payment.ID})
	var taken sm.Division
	for _, each := range claims {
		taken = taken.Plus(each.division())
	}
	return leftOf(payment, taken), err
}

func leftOf(payment *Order, taken sm.Division) sm.Division {
	return payment.division().Without(payment.Amount.Currency, taken)
}
