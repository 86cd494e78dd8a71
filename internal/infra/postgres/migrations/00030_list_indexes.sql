-- +goose NO TRANSACTION
-- +goose Up

-- id_lag is how many seconds after the time in its ID a row was made. The first ten letters of an ID's suffix are
-- that time in milliseconds, in base 32.
-- Every posting pays for this, so a letter's value is looked up by its ASCII code.
CREATE OR REPLACE FUNCTION id_letter(id text, place integer) RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN get_byte('\x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000'::bytea
        || '\x000102030405060708090000000000000000000000000000000000000000000000000000000000000000000000000000'::bytea
        || '\x000a0b0c0d0e0f101100121300141500161718191a001b1c1d1e1f0000000000'::bytea, ascii(right(id, -3 - place)) & 127);
CREATE OR REPLACE FUNCTION id_lag(id text, created_at timestamptz) RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN date_part('epoch', created_at - timestamptz 'epoch') - (
        id_letter(id, 1) * 32 ^ 9 + id_letter(id, 2) * 32 ^ 8 + id_letter(id, 3) * 32 ^ 7 + id_letter(id, 4) * 32 ^ 6
        + id_letter(id, 5) * 32 ^ 5 + id_letter(id, 6) * 32 ^ 4 + id_letter(id, 7) * 32 ^ 3 + id_letter(id, 8) * 32 ^ 2
        + id_letter(id, 9) * 32 + id_letter(id, 10)) / 1000;

-- On a partitioned table an index is only declared here, and then built on each partition.
CREATE INDEX IF NOT EXISTS events_by_type ON ONLY events (tenant, type, position) WHERE type <> 'transaction.posted';
CREATE INDEX IF NOT EXISTS audit_log_by_action ON ONLY audit_log (tenant, action, id) WHERE id <> '';
CREATE INDEX IF NOT EXISTS events_by_lag ON ONLY events (id_lag(id, created_at)) WHERE abs(id_lag(id, created_at)) > 1;
CREATE INDEX IF NOT EXISTS audit_log_by_lag ON ONLY audit_log (id_lag(id, created_at))
    WHERE abs(id_lag(id, created_at)) > 1;
CREATE INDEX IF NOT EXISTS risk_decisions_by_lag ON ONLY risk_decisions (id_lag(id, created_at))
    WHERE abs(id_lag(id, created_at)) > 1;

-- No traffic queues behind a concurrent build, so it may wait for long transactions.
SET lock_timeout = '10min';

-- These hold only the few rows that lag by more than a second, either way. With the greatest lag, a list turns a
-- period into a range of IDs that misses nothing.
DROP INDEX CONCURRENTLY IF EXISTS accounts_by_lag;
CREATE INDEX CONCURRENTLY accounts_by_lag ON accounts (id_lag(id, created_at)) WHERE abs(id_lag(id, created_at)) > 1;
DROP INDEX CONCURRENTLY IF EXISTS transactions_by_lag;
CREATE INDEX CONCURRENTLY transactions_by_lag ON transactions (id_lag(id, created_at))
    WHERE abs(id_lag(id, created_at)) > 1;
DROP INDEX CONCURRENTLY IF EXISTS holds_by_lag;
CREATE INDEX CONCURRENTLY holds_by_lag ON holds (id_lag(id, created_at)) WHERE abs(id_lag(id, created_at)) > 1;
DROP INDEX CONCURRENTLY IF EXISTS orders_by_lag;
CREATE INDEX CONCURRENTLY orders_by_lag ON orders (id_lag(id, created_at)) WHERE abs(id_lag(id, created_at)) > 1;
DROP INDEX CONCURRENTLY IF EXISTS disputes_by_lag;
CREATE INDEX CONCURRENTLY disputes_by_lag ON disputes (id_lag(id, created_at)) WHERE abs(id_lag(id, created_at)) > 1;
DROP INDEX CONCURRENTLY IF EXISTS breaks_by_lag;
CREATE INDEX CONCURRENTLY breaks_by_lag ON breaks (id_lag(id, created_at)) WHERE abs(id_lag(id, created_at)) > 1;
DROP INDEX CONCURRENTLY IF EXISTS approvals_by_lag;
CREATE INDEX CONCURRENTLY approvals_by_lag ON approvals (id_lag(id, created_at)) WHERE abs(id_lag(id, created_at)) > 1;
DROP INDEX CONCURRENTLY IF EXISTS deliveries_by_lag;
CREATE INDEX CONCURRENTLY deliveries_by_lag ON deliveries (id_lag(id, created_at))
    WHERE abs(id_lag(id, created_at)) > 1;
DROP INDEX CONCURRENTLY IF EXISTS delivery_attempts_by_lag;
CREATE INDEX CONCURRENTLY delivery_attempts_by_lag ON delivery_attempts (id_lag(id, created_at))
    WHERE abs(id_lag(id, created_at)) > 1;
DROP INDEX CONCURRENTLY IF EXISTS risk_events_by_lag;
CREATE INDEX CONCURRENTLY risk_events_by_lag ON risk_events (id_lag(id, created_at))
    WHERE abs(id_lag(id, created_at)) > 1;
DROP INDEX CONCURRENTLY IF EXISTS risk_list_entries_by_lag;
CREATE INDEX CONCURRENTLY risk_list_entries_by_lag ON risk_list_entries (id_lag(id, created_at))
    WHERE abs(id_lag(id, created_at)) > 1;

-- A row without metadata costs these nothing. A search reads all of the pending list, so that is kept short.
DROP INDEX CONCURRENTLY IF EXISTS accounts_by_metadata;
CREATE INDEX CONCURRENTLY accounts_by_metadata ON accounts USING gin (metadata jsonb_path_ops)
    WITH (gin_pending_list_limit = 256) WHERE metadata IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS transactions_by_metadata;
CREATE INDEX CONCURRENTLY transactions_by_metadata ON transactions USING gin (metadata jsonb_path_ops)
    WITH (gin_pending_list_limit = 256) WHERE metadata IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS holds_by_metadata;
CREATE INDEX CONCURRENTLY holds_by_metadata ON holds USING gin (metadata jsonb_path_ops)
    WITH (gin_pending_list_limit = 256) WHERE metadata IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS orders_by_metadata;
CREATE INDEX CONCURRENTLY orders_by_metadata ON orders USING gin (metadata jsonb_path_ops)
    WITH (gin_pending_list_limit = 256) WHERE metadata IS NOT NULL;

-- Every row has id <> '', and only lists say so. That keeps these indexes from the other statements, whose plans are
-- cached: while a table is small, any index that begins with the tenant looks as good as the right one.
-- The values that a deduction writes are left out, so that it adds to none of them.
DROP INDEX CONCURRENTLY IF EXISTS transactions_listed_by_type;
CREATE INDEX CONCURRENTLY transactions_listed_by_type ON transactions (tenant, type, id)
    WHERE id <> '' AND type <> 'direct';
DROP INDEX CONCURRENTLY IF EXISTS deliveries_listed_by_type;
CREATE INDEX CONCURRENTLY deliveries_listed_by_type ON deliveries (tenant, type, id)
    WHERE id <> '' AND type <> 'transaction.posted';
DROP INDEX CONCURRENTLY IF EXISTS accounts_listed_by_status;
CREATE INDEX CONCURRENTLY accounts_listed_by_status ON accounts (tenant, status, id)
    WHERE id <> '' AND status <> 'normal';
DROP INDEX CONCURRENTLY IF EXISTS accounts_listed_by_type;
CREATE INDEX CONCURRENTLY accounts_listed_by_type ON accounts (tenant, type, id) WHERE id <> '';
DROP INDEX CONCURRENTLY IF EXISTS accounts_listed_by_currency;
CREATE INDEX CONCURRENTLY accounts_listed_by_currency ON accounts (tenant, currency, id) WHERE id <> '';
DROP INDEX CONCURRENTLY IF EXISTS holds_listed_by_status;
CREATE INDEX CONCURRENTLY holds_listed_by_status ON holds (tenant, status, id) WHERE id <> '';
DROP INDEX CONCURRENTLY IF EXISTS orders_listed_by_channel;
CREATE INDEX CONCURRENTLY orders_listed_by_channel ON orders (tenant, kind, channel, id)
    WHERE id <> '' AND channel <> '';
DROP INDEX CONCURRENTLY IF EXISTS orders_listed_by_currency;
CREATE INDEX CONCURRENTLY orders_listed_by_currency ON orders (tenant, kind, currency, id) WHERE id <> '';
DROP INDEX CONCURRENTLY IF EXISTS disputes_listed_by_status;
CREATE INDEX CONCURRENTLY disputes_listed_by_status ON disputes (tenant, status, id) WHERE id <> '';
DROP INDEX CONCURRENTLY IF EXISTS disputes_listed_by_channel;
CREATE INDEX CONCURRENTLY disputes_listed_by_channel ON disputes (tenant, channel, id) WHERE id <> '';
DROP INDEX CONCURRENTLY IF EXISTS disputes_listed_by_currency;
CREATE INDEX CONCURRENTLY disputes_listed_by_currency ON disputes (tenant, currency, id) WHERE id <> '';
DROP INDEX CONCURRENTLY IF EXISTS breaks_listed_by_status;
CREATE INDEX CONCURRENTLY breaks_listed_by_status ON breaks (tenant, status, id) WHERE id <> '' AND status <> 'open';
DROP INDEX CONCURRENTLY IF EXISTS breaks_listed_by_kind;
CREATE INDEX CONCURRENTLY breaks_listed_by_kind ON breaks (tenant, kind, id) WHERE id <> '';
DROP INDEX CONCURRENTLY IF EXISTS breaks_listed_by_channel;
CREATE INDEX CONCURRENTLY breaks_listed_by_channel ON breaks (tenant, channel, id) WHERE id <> '';
DROP INDEX CONCURRENTLY IF EXISTS approvals_listed_by_kind;
CREATE INDEX CONCURRENTLY approvals_listed_by_kind ON approvals (tenant, kind, id) WHERE id <> '';
DROP INDEX CONCURRENTLY IF EXISTS risk_events_listed_by_type;
CREATE INDEX CONCURRENTLY risk_events_listed_by_type ON risk_events (tenant, type, id) WHERE id <> '' AND facts IS NULL;
DROP INDEX CONCURRENTLY IF EXISTS risk_list_entries_listed_by_list;
CREATE INDEX CONCURRENTLY risk_list_entries_listed_by_list ON risk_list_entries (tenant, list, id)
    WHERE id <> '' AND removed_at IS NULL;

SET lock_timeout = '1s';
