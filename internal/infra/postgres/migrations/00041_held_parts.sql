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

-- A build that knows no plans would take no fee, and would drop a share's terms when it stores the payment.
-- So the first account that gets a plan rules such builds out.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION require_plans() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE schema_floor SET version = 41 WHERE version < 41;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE OR REPLACE TRIGGER require_plans AFTER INSERT OR UPDATE OF fee_plan_id, settlement_plan_id ON accounts
    FOR EACH ROW WHEN (NEW.fee_plan_id IS NOT NULL OR NEW.settlement_plan_id IS NOT NULL)
    EXECUTE FUNCTION require_plans();
