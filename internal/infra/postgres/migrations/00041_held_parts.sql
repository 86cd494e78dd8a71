-- +goose NO TRANSACTION
-- +goose Up

-- No traffic queues behind a concurrent build, so it may wait for long transactions.
SET lock_timeout = '10min';

-- An account's parts that fall due together are neighbours, so that a slice of them writes few accounts.
DROP INDEX CONCURRENTLY IF EXISTS holds_to_release;
CREATE INDEX CONCURRENTLY holds_to_release ON holds (tenant, release_at, from_account, id)
    WHERE status = 'held' AND purpose IN ('pending', 'reserve') AND release_at IS NOT NULL;

DROP INDEX CONCURRENTLY IF EXISTS holds_of_shares;
CREATE INDEX CONCURRENTLY holds_of_shares ON holds (from_account) WHERE status = 'held' AND purpose IS NOT NULL;

SET lock_timeout = '1s';
