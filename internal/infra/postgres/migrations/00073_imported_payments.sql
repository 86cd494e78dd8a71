-- +goose NO TRANSACTION
-- +goose Up

-- Set on a payment from before the move to Payloom: the merchant's number for it, and what was refunded by then.
ALTER TABLE orders ADD IF NOT EXISTS imported jsonb;

-- No traffic queues behind a concurrent build, so it may wait for long transactions.
SET lock_timeout = '10min';
DROP INDEX CONCURRENTLY IF EXISTS orders_imported_by_ref;
CREATE UNIQUE INDEX CONCURRENTLY orders_imported_by_ref ON orders (channel_ref, channel) WHERE imported IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS orders_imported_by_number;
CREATE UNIQUE INDEX CONCURRENTLY orders_imported_by_number ON orders ((imported ->> 'order_no'), channel)
    WHERE imported IS NOT NULL;
SET lock_timeout = '1s';

-- An earlier build would refund such a payment under the wrong number, and beyond what is left of it. So it can write
-- nothing of the payment or of its refunds, and the first such payment keeps it from starting.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION refuse_build_without_imports() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    target text COLLATE "C";
BEGIN
    IF TG_TABLE_NAME = 'orders' THEN
        target := NEW.id;
    ELSE
        target := NEW.order_id;
    END IF;
    IF (SELECT imported FROM orders WHERE id = (SELECT coalesce(payment_id, id) FROM orders WHERE id = target))
        IS NOT NULL
    THEN
        RAISE EXCEPTION 'order % needs a newer Payloom than this process runs', target;
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE OR REPLACE TRIGGER refuse_build_without_imports AFTER INSERT OR UPDATE OF version ON orders FOR EACH ROW
    WHEN (current_setting('payloom.knows_imported_payments', true) IS DISTINCT FROM 'on')
    EXECUTE FUNCTION refuse_build_without_imports();
CREATE OR REPLACE TRIGGER refuse_build_without_imports AFTER INSERT ON exchanges FOR EACH ROW
    WHEN (current_setting('payloom.knows_imported_payments', true) IS DISTINCT FROM 'on')
    EXECUTE FUNCTION refuse_build_without_imports();

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION require_imported_payments() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE schema_floor SET version = 73 WHERE version < 73;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE OR REPLACE TRIGGER require_imported_payments AFTER INSERT ON orders FOR EACH ROW
    WHEN (NEW.imported IS NOT NULL) EXECUTE FUNCTION require_imported_payments();
