-- +goose NO TRANSACTION
-- +goose Up

-- What fee plans took of a payment's shares, or what a refund or a dispute gives back of that. Shares are net of it.
ALTER TABLE orders ADD IF NOT EXISTS plan_fees jsonb;

ALTER TABLE disputes
    ADD IF NOT EXISTS plan_fees jsonb,
    ADD IF NOT EXISTS fee_moves jsonb; -- the fees in each of its transactions, by the transaction's ID and the payee

-- A payment has a channel_fee transaction for its statement line, and another for each correction of that.
SET lock_timeout = '10min';
DROP INDEX CONCURRENTLY IF EXISTS transactions_by_step;
CREATE UNIQUE INDEX CONCURRENTLY transactions_by_step
    ON transactions (order_id, type, (CASE WHEN type LIKE 'dispute%' OR type = 'channel_fee' THEN id ELSE '' END))
    WHERE order_id IS NOT NULL;
SET lock_timeout = '1s';

-- The two change places in one transaction, so that a repeat of this migration never drops the only one.
-- +goose StatementBegin
DO $$
BEGIN
    DROP INDEX transactions_once_a_step;
    ALTER INDEX transactions_by_step RENAME TO transactions_once_a_step;
END $$;
-- +goose StatementEnd

-- The fee inside what one of an order's transactions credits to a payee, so that the gross is the net plus the fee.
-- It is negative where the transaction debits the payee.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION plan_fee_of(transaction text, of_type text, of_order text, payee text) RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF of_type IN ('payment', 'refund', 'return') THEN
        RETURN CASE of_type WHEN 'refund' THEN -1 ELSE 1 END * coalesce((
            SELECT (item ->> 'minor')::bigint FROM orders, jsonb_array_elements(plan_fees) AS item
            WHERE id = of_order COLLATE "C" AND item ->> 'payee' = payee), 0);
    ELSIF of_type LIKE 'dispute%' THEN
        RETURN coalesce((
            SELECT sum((fee_moves -> transaction ->> payee)::bigint) FROM disputes
            WHERE payment_id = of_order COLLATE "C"), 0);
    END IF;
    RETURN 0;
END $$;
-- +goose StatementEnd
