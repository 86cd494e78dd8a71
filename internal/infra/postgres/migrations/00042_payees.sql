-- +goose Up

CREATE TABLE payees (
    id             text COLLATE "C" PRIMARY KEY,
    tenant         text COLLATE "C" NOT NULL REFERENCES tenants,
    account_id     text COLLATE "C" NOT NULL REFERENCES accounts,
    status         text NOT NULL CHECK (status IN ('active', 'blocked', 'removed')),
    channel        text NOT NULL,
    destination    text, -- encrypted
    masked         jsonb NOT NULL,
    revision       int NOT NULL DEFAULT 1, -- of the channel and the destination
    given_under    text NOT NULL DEFAULT '', -- the idempotency key of the last request that gave a destination
    blocked_by     text COLLATE "C",
    blocked_reason text NOT NULL DEFAULT '',
    changed_at     timestamptz NOT NULL,
    payable_from   timestamptz,
    last_chosen    boolean NOT NULL DEFAULT false, -- it is its account's payee, or was the last to be
    description    text NOT NULL DEFAULT '',
    metadata       jsonb,
    version        int NOT NULL DEFAULT 1,
    created_at     timestamptz NOT NULL,
    updated_at     timestamptz NOT NULL,
    CONSTRAINT removed_payee_has_no_destination CHECK ((status = 'removed') = (destination IS NULL))
);
CREATE INDEX payees_by_tenant ON payees (tenant, id) WHERE id <> '';
CREATE INDEX payees_by_account ON payees (account_id, id);
CREATE INDEX payees_by_status ON payees (tenant, status, id) WHERE id <> '';
CREATE INDEX payees_by_channel ON payees (tenant, channel, id) WHERE id <> '';
CREATE INDEX payees_by_metadata ON payees USING gin (metadata jsonb_path_ops)
    WITH (gin_pending_list_limit = 256) WHERE metadata IS NOT NULL;
CREATE INDEX payees_by_lag ON payees (id_lag(id, created_at)) WHERE abs(id_lag(id, created_at)) > 1;

-- Which of its payee's destinations a payout has copied.
ALTER TABLE orders ADD payee_revision int;

-- The payload in full, while a proposal is open, if the one that is shown is masked.
ALTER TABLE approvals ADD sealed_payload text;
