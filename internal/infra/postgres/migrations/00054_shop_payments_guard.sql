-- +goose Up

-- A build from before captures, sources, saved methods, checkouts and credit would misread an order that uses one: it
-- would ask a card for what a wallet has paid, or take at once what was only to be authorized. A send is committed
-- before it leaves, so a build that can write nothing of such an order sends nothing. Later builds say that they know
-- them with a setting of their sessions, and so run none of these checks.

-- +goose StatementBegin
CREATE FUNCTION is_shop_payment(o orders) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT o.authorized IS NOT NULL OR o.sources IS NOT NULL OR o.save_method OR o.payment_method_id IS NOT NULL
        OR o.checkout_id IS NOT NULL
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION refuse_older_build() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    target text COLLATE "C";
    unreadable boolean := false;
BEGIN
    IF TG_TABLE_NAME = 'orders' THEN
        target := NEW.id;
    ELSE
        target := NEW.order_id;
    END IF;
    IF TG_TABLE_NAME = 'inbox' THEN
        unreadable := NEW.outcome ->> 'state' = 'authorized'; -- It would book that as a success.
    END IF;
    IF unreadable OR EXISTS (
        SELECT FROM orders o WHERE o.id = target AND (is_shop_payment(o)
            OR (SELECT is_shop_payment(payment) FROM orders payment WHERE payment.id = o.payment_id)
            OR (SELECT NOT withdrawable OR credit_expires_at IS NOT NULL FROM accounts WHERE id = o.from_account))
    ) THEN
        RAISE EXCEPTION 'order % needs a newer Payloom than this process runs', target;
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- Every step writes the version. A sweeper's claim does not, so one such order does not stop the rest of its batch.
CREATE TRIGGER refuse_older_build AFTER INSERT OR UPDATE OF version ON orders FOR EACH ROW
    WHEN (current_setting('payloom.knows_shop_payments', true) IS DISTINCT FROM 'on')
    EXECUTE FUNCTION refuse_older_build();
CREATE TRIGGER refuse_older_build AFTER INSERT ON exchanges FOR EACH ROW
    WHEN (current_setting('payloom.knows_shop_payments', true) IS DISTINCT FROM 'on')
    EXECUTE FUNCTION refuse_older_build();
CREATE TRIGGER refuse_older_build AFTER UPDATE OF applied_at ON inbox FOR EACH ROW
    WHEN (current_setting('payloom.knows_shop_payments', true) IS DISTINCT FROM 'on')
    EXECUTE FUNCTION refuse_older_build();

-- Such a build could never finish those orders, so the first one also keeps it from starting.
-- +goose StatementBegin
CREATE FUNCTION require_shop_payments() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE schema_floor SET version = 54 WHERE version < 54;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER require_shop_payments AFTER INSERT ON orders FOR EACH ROW
    WHEN (NEW.authorized IS NOT NULL OR NEW.sources IS NOT NULL OR NEW.save_method
        OR NEW.payment_method_id IS NOT NULL OR NEW.checkout_id IS NOT NULL)
    EXECUTE FUNCTION require_shop_payments();
