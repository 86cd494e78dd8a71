-- +goose NO TRANSACTION
-- +goose Up

SET lock_timeout = '10min';
DROP INDEX CONCURRENTLY IF EXISTS orders_awaiting_capture;
CREATE INDEX CONCURRENTLY orders_awaiting_capture ON orders (tenant, kind, id)
    WHERE id <> '' AND status = 'paying' AND authorized ->> 'capture_before' IS NOT NULL
        AND authorized ->> 'capture' IS NULL AND NOT cancel_asked;
SET lock_timeout = '1s';
