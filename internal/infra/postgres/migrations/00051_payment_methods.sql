-- +goose NO TRANSACTION
-- +goose Up

CREATE TABLE IF NOT EXISTS payment_methods (
    id              text COLLATE "C" PRIMARY KEY,
    tenant          text COLLATE "C" NOT NULL REFERENCES tenants,
    owner           text NOT NULL,
    channel         text NOT NULL,
    status          text NOT NULL CHECK (status IN ('pending', 'active', 'removed')),
    token           text, -- encrypted, and erased once the channel has deleted it
    token_digest    bytea, -- by which a callback finds it
    brand           text NOT NULL DEFAULT '',
    last4           text NOT NULL DEFAULT '',
    exp_month       int NOT NULL DEFAULT 0,
    exp_year        int NOT NULL DEFAULT 0,
    payment_id      text COLLATE "C", -- that saved it, if one did
    method          text NOT NULL DEFAULT '',
    currency        text NOT NULL DEFAULT '',
    channel_options jsonb,
    return_url      text NOT NULL DEFAULT '',
    channel_ref     text NOT NULL DEFAULT '',
    next_action     jsonb,
    removed_reason  text NOT NULL DEFAULT '',
    due_at          timestamptz, -- of the next call to its channel
    calls           int NOT NULL DEFAULT 0, -- since the last news, which set the wait before the next
    description     text NOT NULL DEFAULT '',
    metadata        jsonb,
    version         int NOT NULL DEFAULT 1,
    created_at      timestamptz NOT NULL,
    updated_at      timestamptz NOT NULL,
    CONSTRAINT active_method_has_a_token CHECK (status <> 'active' OR token IS NOT NULL)
);
CREATE INDEX IF NOT EXISTS payment_methods_by_tenant ON payment_methods (tenant, id) WHERE id <> '';
CREATE INDEX IF NOT EXISTS payment_methods_by_owner ON payment_methods (tenant, owner, id) WHERE id <> '';
CREATE INDEX IF NOT EXISTS payment_methods_by_status ON payment_methods (tenant, status, id) WHERE id <> '';
CREATE INDEX IF NOT EXISTS payment_methods_by_channel ON payment_methods (tenant, channel, id) WHERE id <> '';
CREATE INDEX IF NOT EXISTS payment_methods_by_token ON payment_methods (token_digest) WHERE token_digest IS NOT NULL;
CREATE INDEX IF NOT EXISTS payment_methods_due ON payment_methods (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS payment_methods_by_metadata ON payment_methods USING gin (metadata jsonb_path_ops)
    WITH (gin_pending_list_limit = 256) WHERE metadata IS NOT NULL;
CREATE INDEX IF NOT EXISTS payment_methods_by_lag ON payment_methods (id_lag(id, created_at))
    WHERE abs(id_lag(id, created_at)) > 1;

-- No traffic queues behind a concurrent build, so it may wait for long transactions.
SET lock_timeout = '10min';
DROP INDEX CONCURRENTLY IF EXISTS orders_charging_method;
CREATE INDEX CONCURRENTLY orders_charging_method ON orders (payment_method_id)
    WHERE payment_method_id IS NOT NULL AND status = 'paying';
SET lock_timeout = '1s';
