-- +goose NO TRANSACTION
-- +goose Up

ALTER TABLE orders
    ADD IF NOT EXISTS own_run boolean NOT NULL DEFAULT false, -- a workflow under the order's own ID waits on it
    ADD IF NOT EXISTS wake_at timestamptz, -- when that workflow is woken or started, to show what others have done
    ADD IF NOT EXISTS poll_at timestamptz; -- from when its channel may be asked whether the buyer has paid

SET lock_timeout = '10min';
DROP INDEX CONCURRENTLY IF EXISTS orders_to_wake;
CREATE INDEX CONCURRENTLY orders_to_wake ON orders (wake_at) WHERE wake_at IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS orders_to_poll;
CREATE INDEX CONCURRENTLY orders_to_poll ON orders (id, poll_at) WHERE poll_at IS NOT NULL;
SET lock_timeout = '1s';
