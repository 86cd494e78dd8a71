// Package timeline owns the story of an order, which it reads from the tables of every package that took part.
package timeline

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
)

const maxItems = 5000

// Each source gives a sentence, with %s where its amounts go. Rank orders what happened in one step.
const selectItems = `
	SELECT type, at, status, object, sentence, amounts, currency FROM (
		SELECT 'status', created_at, 1, version, to_status, request_id, to_status || ': ' || cause, NULL::bigint[], ''
		FROM order_history WHERE order_id = $1
	UNION ALL
		SELECT 'risk', created_at, 0, 0, NULL, id, 'risk decided ' || decision || coalesce(': ' || nullif(reason, ''),
			''), NULL, ''
		FROM risk_decisions WHERE order_id = $1
	UNION ALL
		SELECT 'exchange', started_at, 2, id, NULL, NULL,
			operation || ' to the channel ' || channel || ': ' || coalesce(answer,
				'no answer recorded') || coalesce(' (' || nullif(detail, '') || ')', '')
				|| coalesce(' [' || nullif(array_to_string(notes, '; '), '') || ']', ''), NULL, ''
		FROM exchanges WHERE order_id = $1
	UNION ALL
		SELECT CASE kind WHEN 'callback' THEN 'callback' ELSE 'request' END, received_at, 0, id, NULL, request_id,
			CASE kind
				WHEN 'callback' THEN 'callback ' || event_id || ': ' || (outcome ->> 'state')
					|| coalesce(', dispute ' || (outcome #>> '{disputes, 0, status}'), '')
					|| CASE WHEN deliveries > 1 THEN ', delivered ' || deliveries || ' times' ELSE '' END
				ELSE replace(kind, '_', ' ') || CASE WHEN kind LIKE '%ed' THEN ' by '
					ELSE ' asked for by ' END || actor || coalesce(': ' || nullif(reason, ''), '')
			END || CASE WHEN applied_at IS NULL THEN ' (not applied yet)' ELSE '' END, NULL, ''
		FROM inbox WHERE order_id = $1 AND tenant = $2
	UNION ALL
		SELECT 'transaction', t.created_at, 3, 0, NULL, t.id, replace(t.type, '_', ' ') || ' transaction of %s posted',
			ARRAY[sum(e.amount)::bigint], e.currency
		FROM transactions t JOIN entries_of(t.id, t.created_at) e ON e.amount > 0
		WHERE t.order_id = $1 GROUP BY t.tenant, t.id, e.currency
	UNION ALL
		SELECT 'transaction', t.created_at, 3, 1, NULL, t.id,
			CASE t.type WHEN 'payment' THEN 'fee of %s taken from ' ELSE 'fee of %s given back for ' END || payee
				|| ', by version ' || fee.version || ' of ' || plan, ARRAY[minor], o.currency
		FROM orders o JOIN transactions t ON t.order_id = o.id AND t.type = o.kind,
			jsonb_to_recordset(o.plan_fees) AS fee (payee text, minor bigint, plan text, version int)
		WHERE o.id = $1 AND t.order_id = $1
	UNION ALL
		SELECT 'refund', created_at, 4, 0, NULL, id, 'refund of %s opened, now ' || status, ARRAY[amount], currency
		FROM orders WHERE payment_id = $1
	UNION ALL
		SELECT 'duplicate', created_at, 4, 0, NULL, id, 'duplicate opened for its attempt at ' || channel
			|| CASE WHEN booked_at IS NULL THEN '' ELSE ', which took %s as well' END,
			CASE WHEN booked_at IS NOT NULL THEN ARRAY[moved] END, moved_currency
		FROM orders WHERE duplicate_of = $1
	UNION ALL
		SELECT 'duplicate', created_at, 4, 0, NULL, duplicate_of, 'duplicate of a payment that another channel took',
			NULL, ''
		FROM orders WHERE id = $1 AND duplicate_of IS NOT NULL
	UNION ALL
		SELECT 'dispute', created_at, 4, 0, NULL, id, 'dispute of %s opened, now ' || status, ARRAY[amount], currency
		FROM disputes WHERE payment_id = $1
	UNION ALL
		SELECT 'dispute', happened.at, 4, happened.step, NULL, id, happened.what, NULL, ''
		FROM disputes, LATERAL (VALUES
			((response ->> 'created_at')::timestamptz, 1, 'dispute''s ' || (response ->> 'type') || ' given by '
				|| (response ->> 'actor') || ', now ' || (response ->> 'status')
				|| coalesce(': ' || nullif(response ->> 'failure_detail', ''), '')),
			(evidence_submitted_at, 2, 'the channel has the dispute''s evidence')
		) AS happened (at, step, what)
		WHERE payment_id = $1 AND happened.at IS NOT NULL
	UNION ALL
		SELECT 'statement_line', created_at, 0, id, NULL, transaction_id,
			replace(type, '_', ' ') || ' line of %s with a fee of %s on the statement of ' || to_char(date,
				'YYYY-MM-DD')
				|| CASE WHEN transaction_id IS NULL THEN ', not matched' ELSE ', booked' END, ARRAY[settled, fee],
					settled_currency
		FROM statement_lines WHERE order_id = $1 AND tenant = $2
	UNION ALL
		SELECT 'statement_line', created_at, 0, 0, NULL, corrected_by,
			replace(type, '_',
				' ') || ' line of %s with a fee of %s replaced by a corrected statement of ' || to_char(date,
					'YYYY-MM-DD'), ARRAY[settled, fee], settled_currency
		FROM corrected_lines WHERE order_id = $1 AND tenant = $2
	UNION ALL
		SELECT 'remittance', r.created_at, 2, 0, NULL, r.id, 'put into a file for ' || r.channel || ' by ' || r.actor,
			NULL, ''
		FROM (SELECT remittance_id, order_id FROM remitted_payouts UNION ALL SELECT remittance_id, order_id
			FROM voided_payouts) p JOIN remittances r ON r.id = remittance_id WHERE order_id = $1
	UNION ALL
		SELECT 'remittance', happened.at, 2, happened.step, NULL, remittance_id, happened.what, NULL, ''
		FROM (SELECT remittance_id, order_id FROM remitted_payouts UNION ALL SELECT remittance_id, order_id
			FROM voided_payouts) p JOIN remittance_files USING (remittance_id), LATERAL (VALUES
				(handed_over_at, 1, 'its file was handed over by ' || handed_over_by),
				(accepted_at, 2, 'the bank has taken its file'),
				(voided_at, 3, 'its file was voided by ' || voided_by)
			) AS happened (at, step, what)
		WHERE order_id = $1 AND happened.at IS NOT NULL AND happened.what IS NOT NULL
	UNION ALL
		SELECT 'remittance', created_at, 0, 0, NULL, statement_id, 'the bank reported a ' || CASE kind
			WHEN 'duplicate' THEN 'second copy' WHEN 'change' THEN 'change of the payee''s details' ELSE kind
		END || coalesce(' (' || nullif(code, '') || ')', ''), NULL, ''
		FROM bank_notices WHERE order_id = $1 AND tenant = $2
	UNION ALL
		SELECT 'break', created_at, 5, 0, NULL, id, replace(kind, '_', ' ') || ' (' || status || '): ' || detail, NULL,
			''
		FROM breaks WHERE order_id = $1 AND tenant = $2
	UNION ALL
		SELECT 'delivery', created_at, 6, 0, NULL, id,
			medium || ' ' || type || ': ' || status || CASE attempts WHEN 0 THEN '' WHEN 1 THEN ', 1 attempt'
				ELSE ', ' || attempts || ' attempts' END, NULL, ''
		FROM deliveries WHERE order_id = $1 AND tenant = $2
	) AS items (type, at, rank, serial, status, object, sentence, amounts, currency)
	ORDER BY at DESC, rank DESC, serial DESC LIMIT $3`

type item struct {
	Type     wire.TimelineItemType
	At       time.Time
	Status   *wire.OrderStatus
	Object   *string
	Sentence string
	Amounts  []int64
	Currency money.Currency
}

func (i item) wire() wire.TimelineItem {
	reply := wire.TimelineItem{
		Type: i.Type, At: i.At, Status: wire.OrZero(i.Status), Object: wire.OrZero(i.Object), Summary: i.Sentence,
	}
	for _, minor := range i.Amounts {
		reply.Summary = strings.Replace(reply.Summary, "%s", i.Currency.Of(minor).String(), 1)
	}
	return reply
}

// Reader reads timelines.
type Reader struct {
	db     *postgres.DB
	orders *orders.Service
}

// NewReader returns a reader on db.
func NewReader(db *postgres.DB, orders *orders.Service) *Reader {
	return &Reader{db: db, orders: orders}
}

// Of returns everything that happened to an order, oldest first, and where that leaves its money.
func (r *Reader) Of(
	ctx context.Context, actor access.Actor, kind wire.OrderKind, order id.Order,
) (wire.Timeline, error) {
	_, err := postgres.One(ctx, r.db, pgx.RowTo[id.Order], problem.Missing(string(kind), order),
		`SELECT id FROM orders WHERE id = $1 AND tenant = $2 AND kind = $3`, order, actor.Tenant, kind)
	if err != nil {
		return wire.Timeline{}, err
	}
	items, err := postgres.All(ctx, r.db, pgx.RowToStructByPos[item], selectItems, order, actor.Tenant, maxItems+1)
	if err != nil {
		return wire.Timeline{}, fmt.Errorf("read the timeline: %w", err)
	}
	timeline := wire.Timeline{
		HasMore: len(items) > maxItems, Data: slicex.Map(items[:min(len(items), maxItems)], item.wire),
	}
	slices.Reverse(timeline.Data)
	timeline.Headline, err = r.orders.Headline(ctx, actor, order)
	return timeline, err
}
