-- +goose NO TRANSACTION
-- +goose Up

-- The prefix keeps these apart from the columns of orders and holds, in queries that join them.
ALTER TABLE accounts
    ADD IF NOT EXISTS withdrawable boolean NOT NULL DEFAULT true,
    ADD IF NOT EXISTS credit_expires_at timestamptz,
    ADD IF NOT EXISTS credit_expires_to text COLLATE "C",
    ADD IF NOT EXISTS low_balance bigint,
    ADD IF NOT EXISTS top_up jsonb;

-- The accounts whose money has yet to go back to its issuer. The account's lock guards the row.
CREATE TABLE IF NOT EXISTS expiring_credit (
    id       text COLLATE "C" PRIMARY KEY,
    due_at   timestamptz NOT NULL,
    announce boolean NOT NULL -- until account.expired has been sent
);
CREATE INDEX IF NOT EXISTS expiring_credit_due ON expiring_credit (due_at);

-- Where each account's automatic top-up stands. Whoever opens a top-up has this row locked.
CREATE TABLE IF NOT EXISTS top_ups (
    id         text COLLATE "C" PRIMARY KEY, -- the account's
    tenant     text COLLATE "C" NOT NULL,
    revision   integer NOT NULL DEFAULT 1, -- rises whenever the rule is given again
    due_at     timestamptz,
    payment_id text COLLATE "C", -- the latest
    watching   boolean NOT NULL DEFAULT false, -- until that payment's end has been seen
    failures   integer NOT NULL DEFAULT 0, -- in a row
    not_before timestamptz, -- after a failure
    stopped    text NOT NULL DEFAULT '', -- why nothing is charged until the rule is given again
    skipped    text NOT NULL DEFAULT '' -- what the last account.top_up_skipped said, while that holds
);
CREATE INDEX IF NOT EXISTS top_ups_due ON top_ups (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE IF NOT EXISTS top_up_payments (
    account_id text COLLATE "C" NOT NULL,
    opened_at  timestamptz NOT NULL,
    payment_id text COLLATE "C" NOT NULL,
    revision   integer NOT NULL,
    PRIMARY KEY (account_id, opened_at, payment_id)
);

-- No traffic queues behind a concurrent build, so it may wait for long transactions.
SET lock_timeout = '10min';
DROP INDEX CONCURRENTLY IF EXISTS accounts_by_issuer;
CREATE INDEX CONCURRENTLY accounts_by_issuer ON accounts (credit_expires_to)
    WHERE credit_expires_to IS NOT NULL AND status <> 'closed';
SET lock_timeout = '1s';

-- Old entries were verified against an account's terms of credit, which Payloom never changes.
CREATE OR REPLACE TRIGGER rewritten AFTER UPDATE OF id, tenant, type, currency, channel, role, withdrawable,
    credit_expires_at, credit_expires_to OR DELETE ON accounts
    FOR EACH STATEMENT EXECUTE FUNCTION forget_checkpoints();
ALTER TABLE accounts ENABLE ALWAYS TRIGGER rewritten;

-- A build that knows no credit would pay it out, spend it after its expiry, and miss a low balance.
-- So the first account with such terms rules those builds out.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION require_credit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE schema_floor SET version = 49 WHERE version < 49;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE OR REPLACE TRIGGER require_credit AFTER INSERT OR UPDATE OF low_balance ON accounts FOR EACH ROW
    WHEN (NOT NEW.withdrawable OR NEW.credit_expires_at IS NOT NULL OR NEW.low_balance IS NOT NULL)
    EXECUTE FUNCTION require_credit();
