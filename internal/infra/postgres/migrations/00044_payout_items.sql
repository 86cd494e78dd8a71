-- +goose NO TRANSACTION
-- +goose Up

-- With posted_at, this is the account's clock: no later entry or order's hold is dated before it.
ALTER TABLE accounts ADD IF NOT EXISTS stamped_at timestamptz NOT NULL DEFAULT 'epoch';

ALTER TABLE holds
    ADD IF NOT EXISTS ended_at timestamptz, -- of an order's hold, by its account's clock
    ADD IF NOT EXISTS cut_sequence bigint; -- of a payout's hold: how many entries its account had

-- The previous release ends holds without saying when.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION date_ended_hold() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE accounts SET stamped_at = greatest(stamped_at, posted_at, NEW.created_at + '1 microsecond', clock_timestamp())
    WHERE id = NEW.from_account RETURNING stamped_at INTO NEW.ended_at;
    RETURN NEW;
END $$;
-- +goose StatementEnd
CREATE OR REPLACE TRIGGER date_ended BEFORE UPDATE OF status ON holds FOR EACH ROW
    WHEN (OLD.status = 'held' AND NEW.status <> 'held' AND NEW.order_id IS NOT NULL AND NEW.ended_at IS NULL)
    EXECUTE FUNCTION date_ended_hold();

-- Earlier payouts are cut at the time of their holds. Nothing else writes to a hold that has ended.
UPDATE holds h SET ended_at = greatest(h.created_at + '1 microsecond', coalesce(
    (SELECT created_at FROM transactions WHERE (tenant, id) = (h.tenant, h.transaction_id)),
    (SELECT least(updated_at, now()) FROM orders WHERE id = h.order_id)))
WHERE order_id LIKE 'out%' AND status <> 'held' AND ended_at IS NULL;

SET lock_timeout = '10min';
DROP INDEX CONCURRENTLY IF EXISTS holds_by_end;
CREATE INDEX CONCURRENTLY holds_by_end ON holds (from_account, coalesce(ended_at, 'infinity'))
    WHERE order_id IS NOT NULL AND (status = 'held' OR ended_at IS NOT NULL);
DROP INDEX CONCURRENTLY IF EXISTS holds_of_payouts;
CREATE INDEX CONCURRENTLY holds_of_payouts ON holds (from_account, created_at, order_id) WHERE order_id LIKE 'out%';
DROP INDEX CONCURRENTLY IF EXISTS holds_of_failed_payouts;
CREATE INDEX CONCURRENTLY holds_of_failed_payouts ON holds (from_account, ended_at)
    WHERE order_id LIKE 'out%' AND status = 'released';
DROP INDEX CONCURRENTLY IF EXISTS holds_of_reserves;
CREATE INDEX CONCURRENTLY holds_of_reserves ON holds (from_account, created_at) WHERE purpose = 'reserve';
SET lock_timeout = '1s';
