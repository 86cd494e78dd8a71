-- +goose Up

-- The shares and plan fees of what a refund's channel carried, once that has moved without its sources' parts.
ALTER TABLE orders ADD channel_part jsonb;

-- +goose StatementBegin
CREATE FUNCTION sum_of_sources(sources jsonb) RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT coalesce(sum((item ->> 'minor')::bigint), 0)::bigint
    FROM jsonb_array_elements(nullif(sources, 'null')) AS item
$$;
-- +goose StatementEnd

-- What an order's channel carries. This is inlined, so an order with no sources costs no call.
-- +goose StatementBegin
CREATE FUNCTION channel_amount(amount bigint, sources jsonb) RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN sources IS NULL THEN amount ELSE amount - sum_of_sources(sources) END
$$;
-- +goose StatementEnd

-- A return, and a refund that went out after it had failed, move only the channel's part of a fee.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION plan_fee_of(transaction text, of_type text, of_order text, payee text) RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF of_type IN ('payment', 'refund', 'return') THEN
        RETURN CASE of_type WHEN 'refund' THEN -1 ELSE 1 END * coalesce((
            SELECT (item ->> 'minor')::bigint FROM orders, jsonb_array_elements(CASE
                WHEN channel_part IS NULL OR of_type = 'refund' AND status = 'returned' THEN plan_fees
                ELSE channel_part -> 'plan_fees' END) AS item
            WHERE id = of_order COLLATE "C" AND item ->> 'payee' = payee), 0);
    ELSIF of_type LIKE 'dispute%' THEN
        RETURN coalesce((
            SELECT sum((fee_moves -> transaction ->> payee)::bigint) FROM disputes
            WHERE payment_id = of_order COLLATE "C"), 0);
    END IF;
    RETURN 0;
END $$;
-- +goose StatementEnd
