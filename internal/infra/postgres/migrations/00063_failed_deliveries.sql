-- +goose NO TRANSACTION
-- +goose Up

-- No traffic queues behind a concurrent build, so it may wait for long transactions.
SET lock_timeout = '10min';
DROP INDEX CONCURRENTLY IF EXISTS deliveries_listed_as_failed;
CREATE INDEX CONCURRENTLY deliveries_listed_as_failed ON deliveries (tenant, id)
    WHERE id <> '' AND (status = 'dead' OR last_error <> '');
SET lock_timeout = '1s';
