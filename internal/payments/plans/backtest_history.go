package plans

import (
	"context"
	"fmt"
	"maps"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// maxBacktestSales keeps a backtest within the time of one request.
const maxBacktestSales = 250_000

// grossShares lists the accounts in an order or a dispute, each with its share before fees.
func grossShares(alias string) string {
	return fmt.Sprintf(`(
		SELECT account, sum(minor)::bigint AS gross FROM (
			SELECT share->>'account', (share->>'minor')::bigint FROM %s AS share
			UNION ALL
			SELECT priced->>side, sign * (priced->>'minor')::bigint
			FROM %s AS priced, (VALUES ('payee', 1), ('to', -1)) AS sides (side, sign)
		) AS parts (account, minor) GROUP BY account HAVING sum(minor) > 0)`,
		`jsonb_array_elements(nullif(`+alias+`.shares, 'null'))`,
		`jsonb_array_elements(nullif(`+alias+`.plan_fees, 'null'))`)
}

// refundParts divides a seller's share c of a refund r, if its channel's part has moved without its sources' parts.
// Those stand if the channel's came back, and never moved if it went out after the refund had failed.
var refundParts = `(
	SELECT c.gross, r.returned_at WHERE r.channel_part IS NULL
	UNION ALL
	SELECT apart.* FROM (
		SELECT coalesce(sum(gross), 0)::bigint AS gross
		FROM (SELECT r.channel_part->'shares', r.channel_part->'plan_fees') AS kept (shares, plan_fees),
			LATERAL ` + grossShares("kept") + ` kept_share WHERE account = c.account
	) carried, LATERAL (
		VALUES (carried.gross, r.returned_at), (CASE r.status WHEN 'returned' THEN c.gross - carried.gross END, NULL)
	) AS apart WHERE r.channel_part IS NOT NULL)`

// selectSales leaves the sorting to PostgreSQL, so that only one seller's open sales are ever in memory.
// It takes the condition of [backtest.candidates].
var selectSales = `
	SELECT * FROM (
		SELECT a.id, coalesce(o.booked_at, o.settled_at) AS paid_at, o.id AS payment, s.gross, o.settled_at,
			o.channel, o.method, o.amount, CASE WHEN o.fee_currency = o.currency THEN o.fee ELSE 0 END,
			(SELECT priced FROM jsonb_array_elements(nullif(o.plan_fees, 'null')) AS priced
				WHERE priced->>'payee' = s.account),
			(SELECT v.terms FROM jsonb_array_elements(o.shares) AS share, settlement_plan_versions v
				WHERE share->>'account' = s.account
					AND v.id = (share->'holding'->>'plan') COLLATE "C"
					AND v.version = (share->'holding'->>'version')::int),
			(SELECT jsonb_agg(jsonb_build_object('gross', gross, 'at', at, 'returned_at', returned_at)) FROM (
				SELECT part.gross, coalesce(r.booked_at, r.settled_at), part.returned_at
				FROM orders r, LATERAL ` + grossShares("r") + ` c, LATERAL ` + refundParts + ` part
				WHERE r.payment_id = o.id AND coalesce(r.booked_at, r.settled_at) IS NOT NULL AND c.account = s.account
					AND part.gross > 0
				UNION ALL
				SELECT c.gross, d.created_at, CASE WHEN d.status = 'won' THEN d.closed_at END
				FROM disputes d, LATERAL ` + grossShares("d") + ` c
				WHERE d.payment_id = o.id AND c.account = s.account
			) AS claims (gross, at, returned_at))
		FROM orders o, LATERAL ` + grossShares("o") + ` s,
			LATERAL (SELECT * FROM accounts WHERE id = s.account COLLATE "C" LIMIT 1) a
		WHERE %s AND o.created_at >= @since AND o.created_at < @before
			AND coalesce(o.booked_at, o.settled_at) < @before AND o.in_suspense = 0 AND o.imported IS NULL
			AND o.status IN ('paid', 'settled', 'refunded')
			AND (a.type = 'wallet' OR a.id = @account OR a.fee_plan_id IS NOT NULL OR a.settlement_plan_id IS NOT NULL)
			AND @account IN ('', a.id) AND @fee_plan IN ('', a.fee_plan_id)
			AND @settlement_plan IN ('', a.settlement_plan_id)
		LIMIT @most
	) AS sales ORDER BY id, paid_at, payment`

// pastSale is a sale with what is needed to price it, and what its plans really made of it.
type pastSale struct {
	sale
	Seller          id.Account
	Channel, Method string
	Total           int64 // of the payment
	ChannelFee      int64 // on the whole payment, if that was in its currency
	Fee             *sm.PlanFee
	Settlement      *Settlement
}

func (p *pastSale) scan(rows pgx.Rows) error {
	var channelFee *int64
	err := rows.Scan(&p.Seller, &p.PaidAt, nil, &p.Gross, &p.SettledAt, &p.Channel, &p.Method, &p.Total, &channelFee,
		&p.Fee, &p.Settlement, &p.Claims)
	p.ChannelFee = max(0, wire.OrZero(channelFee))
	return err
}

func (p pastSale) actual() treatment {
	fee := wire.OrZero(p.Fee)
	return treatment{Fee: fee.Minor, Kept: fee.Kept, ChannelFee: fee.ChannelFee, Settlement: p.Settlement}
}

func (b *backtest) tested(p pastSale) treatment {
	terms := p.actual()
	if b.settlement != nil {
		terms.Settlement = b.settlement
	}
	if b.fee == nil {
		return terms
	}
	method := b.channels.methodOf(p.Channel, p.Method)
	terms.Fee, terms.Kept = b.fee.Of(b.currency.Of(p.Gross), p.Channel, method).Minor, b.fee.KeptOnRefund
	switch {
	case !b.fee.PassesChannelFee:
		terms.ChannelFee = 0
	case terms.ChannelFee == 0:
		terms.ChannelFee = b.currency.Of(p.ChannelFee).Allocate([]int64{p.Gross, max(0, p.Total-p.Gross)})[0].Minor
	}
	terms.ChannelFee = min(terms.ChannelFee, p.Gross-terms.Fee)
	return terms
}

func (b *backtest) period() listing.Filter {
	return listing.Filter{Since: b.from.Start(b.zone), Before: b.dayEnds[len(b.dayEnds)-1]}
}

// candidates returns the condition, with its values, by which an index finds the payments o that must be read.
func (b *backtest) candidates(ctx context.Context, db postgres.Querier) (string, pgx.StrictNamedArgs, error) {
	ids, err := listing.PeriodIDs(ctx, db, b.period(), "pay")
	condition := `o.tenant = @tenant AND o.kind = 'payment' AND o.currency = @currency AND o.id <> ''
		AND o.id >= @low AND o.id < @high`
	args := pgx.StrictNamedArgs{"tenant": b.tenant, "currency": b.currency, "low": ids.Low, "high": ids.High}
	if b.account != "" {
		args["party"] = b.account
		condition += ` AND o.id IN (
			SELECT order_id FROM order_parties WHERE account_id = @party AND order_id >= @low AND order_id < @high)`
	}
	return condition, args, err
}

func (b *backtest) hasMorePayments(ctx context.Context, db postgres.Querier, than int) (more bool, err error) {
	condition, args, err := b.candidates(ctx, db)
	if err != nil {
		return false, err
	}
	args["most"] = than
	err = db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM orders o WHERE `+condition+` OFFSET @most)`,
		pgx.QueryExecModeDescribeExec, args).Scan(&more)
	return more, err
}

func (b *backtest) querySales(ctx context.Context, db postgres.Querier) (pgx.Rows, error) {
	condition, args, err := b.candidates(ctx, db)
	if err != nil {
		return nil, err
	}
	maps.Copy(args, pgx.StrictNamedArgs{
		"since": b.period().Since, "before": b.period().Before, "most": maxBacktestSales + 1,
		"account": b.account.String(), "fee_plan": b.onFeePlan.String(), "settlement_plan": b.onSettlementPlan.String(),
	})
	// The best plan depends on the values, so it is not cached.
	return db.Query(ctx, fmt.Sprintf(selectSales, condition), pgx.QueryExecModeDescribeExec, args)
}

func (b *backtest) run(ctx context.Context, db postgres.Querier) (wire.PlanBacktest, error) {
	rows, err := b.querySales(ctx, db)
	if err != nil {
		return wire.PlanBacktest{}, err
	}
	defer rows.Close()
	reply := wire.PlanBacktest{Currency: b.currency, From: string(b.from), To: string(b.to)}
	actual, tested := newReplay(b.currency, b.zone, b.dayEnds), newReplay(b.currency, b.zone, b.dayEnds)
	var seller id.Account
	var gross int64
	for rows.Next() {
		var past pastSale
		if err := past.scan(rows); err != nil {
			return wire.PlanBacktest{}, err
		}
		reply.Payments, gross = reply.Payments+1, gross+past.Gross
		if reply.Payments > maxBacktestSales || gross > money.MaxTotal {
			return wire.PlanBacktest{}, problem.Invalid("from",
				"must leave at most %d payments, of at most %s in all: choose a shorter period, or fewer sellers",
				maxBacktestSales, b.currency.Of(money.MaxTotal))
		}
		if past.Seller != seller {
			actual.endSeller()
			tested.endSeller()
			seller, reply.Sellers = past.Seller, reply.Sellers+1
		}
		actual.add(past.sale, past.actual())
		tested.add(past.sale, b.tested(past))
	}
	actual.endSeller()
	tested.endSeller()
	reply.Gross, reply.Actual, reply.Tested = b.currency.Of(gross).Decimal(), actual.outcome(), tested.outcome()
	return reply, rows.Err()
}
