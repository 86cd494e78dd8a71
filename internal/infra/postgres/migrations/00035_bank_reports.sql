-- +goose NO TRANSACTION
-- +goose Up

ALTER TABLE orders
    ADD IF NOT EXISTS bank_reason text NOT NULL DEFAULT '', -- the code of a bank's rejection or return
    ADD IF NOT EXISTS returned_short bigint NOT NULL DEFAULT 0; -- what banks kept of a payout that came back

-- What a bank's reports have said of an order. The bank's own words may name people, and stay in the encrypted original.
CREATE TABLE IF NOT EXISTS bank_notices (
    order_id     text COLLATE "C" NOT NULL,
    kind         text NOT NULL,
    code         text NOT NULL,
    tenant       text COLLATE "C" NOT NULL REFERENCES tenants,
    channel      text COLLATE "C" NOT NULL,
    statement_id text COLLATE "C" NOT NULL, -- the first report that had it
    reported_on  date NOT NULL, -- by the report itself
    date         date NOT NULL, -- of that report's run
    created_at   timestamptz NOT NULL,
    PRIMARY KEY (order_id, kind, code)
);
CREATE INDEX IF NOT EXISTS bank_notices_by_day ON bank_notices (channel, date);

-- The credits that a bank's statement calls returns, by their lines' references.
CREATE TABLE IF NOT EXISTS bank_returns (
    channel     text COLLATE "C" NOT NULL,
    channel_ref text COLLATE "C" NOT NULL,
    tenant      text COLLATE "C" NOT NULL REFERENCES tenants,
    code        text NOT NULL,
    PRIMARY KEY (channel, channel_ref)
);

-- A NACHA return quotes a trace number, which repeats with payfile.TracePeriod, and the end of its order's number.
SET lock_timeout = '10min';
DROP INDEX CONCURRENTLY IF EXISTS remitted_payouts_by_trace;
CREATE INDEX CONCURRENTLY remitted_payouts_by_trace ON remitted_payouts ((sequence % 9999990))
    WHERE sequence IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS remitted_payouts_by_identification;
CREATE INDEX CONCURRENTLY remitted_payouts_by_identification ON remitted_payouts (right(order_id, 15));
SET lock_timeout = '1s';
