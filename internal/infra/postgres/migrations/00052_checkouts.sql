-- +goose Up

CREATE TABLE checkouts (
    id            text COLLATE "C" PRIMARY KEY,
    tenant        text COLLATE "C" NOT NULL REFERENCES tenants,
    status        text NOT NULL CHECK (status IN ('open', 'complete', 'expired')),
    url           text NOT NULL,
    secret_hash   bytea NOT NULL UNIQUE, -- of the last part of the URL
    amount        bigint NOT NULL CONSTRAINT amount_positive CHECK (amount > 0),
    currency      text NOT NULL,
    terms         jsonb NOT NULL, -- what each attempt is asked for with
    return_url    text NOT NULL,
    reference     text,
    metadata      jsonb,
    actor         text NOT NULL,
    scopes        text[] NOT NULL,
    business_line text NOT NULL,
    attempts      jsonb NOT NULL DEFAULT '[]', -- oldest first; so orders need no index for them
    payment_id    text COLLATE "C",
    expires_at    timestamptz NOT NULL,
    due_at        timestamptz, -- when it is next looked at for its expiry
    version       int NOT NULL,
    created_at    timestamptz NOT NULL,
    updated_at    timestamptz NOT NULL,
    CONSTRAINT complete_checkout_has_a_payment CHECK ((status = 'complete') = (payment_id IS NOT NULL)),
    CONSTRAINT open_checkout_is_due CHECK ((status = 'open') = (due_at IS NOT NULL))
);
CREATE UNIQUE INDEX checkouts_by_reference
    ON checkouts (tenant, reference, (CASE WHEN status = 'open' THEN '' ELSE id END)) WHERE reference IS NOT NULL;
CREATE INDEX checkouts_due ON checkouts (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX checkouts_by_tenant ON checkouts (tenant, id) WHERE id <> '';
CREATE INDEX checkouts_by_status ON checkouts (tenant, status, id) WHERE id <> '';
CREATE INDEX checkouts_by_metadata ON checkouts USING gin (metadata jsonb_path_ops)
    WITH (gin_pending_list_limit = 256) WHERE metadata IS NOT NULL;
CREATE INDEX checkouts_by_lag ON checkouts (id_lag(id, created_at)) WHERE abs(id_lag(id, created_at)) > 1;

-- A complete checkout never changes. If one does, the next close verifies its payment again.
-- +goose StatementBegin
CREATE FUNCTION note_checkout() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO unverified_changes (tenant, kind, keys) VALUES (OLD.tenant, 'order', ARRAY[OLD.payment_id]);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER note_changed AFTER UPDATE OR DELETE ON checkouts FOR EACH ROW
    WHEN (OLD.payment_id IS NOT NULL) EXECUTE FUNCTION note_checkout();
ALTER TABLE checkouts ENABLE ALWAYS TRIGGER note_changed;
