-- +goose NO TRANSACTION
-- +goose Up

-- When a worker next looks at a settlement plan's schedule.
CREATE TABLE IF NOT EXISTS payout_schedules (
    id     text COLLATE "C" PRIMARY KEY, -- the plan's
    tenant text COLLATE "C" NOT NULL,
    since  timestamptz NOT NULL, -- the schedule's times up to here have had their run, or are from before it was set
    due_at timestamptz NOT NULL
);
CREATE INDEX IF NOT EXISTS payout_schedules_due ON payout_schedules (due_at);

-- A schedule counts from when its times were last changed, whoever changes them.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION follow_payout_schedule() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.terms -> 'payout' IS NULL THEN
        DELETE FROM payout_schedules WHERE id = NEW.id;
    ELSIF (NEW.terms -> 'payout') - 'minimum' IS DISTINCT FROM (OLD.terms -> 'payout') - 'minimum' THEN
        INSERT INTO payout_schedules VALUES (NEW.id, NEW.tenant, NEW.updated_at, NEW.updated_at)
        ON CONFLICT (id) DO UPDATE SET since = excluded.since, due_at = excluded.due_at;
    END IF;
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE OR REPLACE TRIGGER follow_payout_schedule AFTER INSERT OR UPDATE ON settlement_plans
    FOR EACH ROW EXECUTE FUNCTION follow_payout_schedule();

CREATE TABLE IF NOT EXISTS payout_runs (
    id             text COLLATE "C" PRIMARY KEY,
    tenant         text COLLATE "C" NOT NULL REFERENCES tenants,
    plan_id        text COLLATE "C" NOT NULL,
    plan_version   integer NOT NULL,
    scheduled      boolean NOT NULL,
    status         text NOT NULL,
    last_account   text COLLATE "C" NOT NULL DEFAULT '', -- it has been through the plan's sellers up to this one
    tally          jsonb NOT NULL DEFAULT '{}',
    failure_detail text NOT NULL DEFAULT '',
    actor          text NOT NULL,
    description    text NOT NULL,
    metadata       jsonb,
    created_at     timestamptz NOT NULL,
    finished_at    timestamptz,
    due_at         timestamptz
);
CREATE INDEX IF NOT EXISTS payout_runs_by_tenant ON payout_runs (tenant, id);
CREATE INDEX IF NOT EXISTS payout_runs_due ON payout_runs (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS payout_runs_by_lag ON payout_runs (id_lag(id, created_at))
    WHERE abs(id_lag(id, created_at)) > 1;
CREATE INDEX IF NOT EXISTS payout_runs_listed_by_plan ON payout_runs (tenant, plan_id, id) WHERE id <> '';
CREATE INDEX IF NOT EXISTS payout_runs_listed_by_status ON payout_runs (tenant, status, id) WHERE id <> '';
CREATE INDEX IF NOT EXISTS payout_runs_by_metadata ON payout_runs USING gin (metadata jsonb_path_ops)
    WHERE metadata IS NOT NULL;

-- What a run did for each seller. Its key is what keeps a run from paying one twice.
CREATE TABLE IF NOT EXISTS payout_run_sellers (
    run_id     text COLLATE "C" NOT NULL,
    account_id text COLLATE "C" NOT NULL,
    tenant     text COLLATE "C" NOT NULL,
    amount     bigint NOT NULL,
    currency   text NOT NULL,
    payee_id   text COLLATE "C",
    payout_id  text COLLATE "C",
    skipped    text NOT NULL CONSTRAINT paid_or_skipped CHECK ((skipped = '') = (payout_id IS NOT NULL)),
    detail     text NOT NULL,
    PRIMARY KEY (run_id, account_id)
);
CREATE INDEX IF NOT EXISTS payout_run_sellers_skipped ON payout_run_sellers (run_id, skipped, account_id)
    WHERE skipped <> '';

-- A tenant's runs lock this row for each slice of sellers, so that no two of them count on the same money.
CREATE TABLE IF NOT EXISTS payout_turns (
    tenant text COLLATE "C" PRIMARY KEY,
    turn   bigint NOT NULL
);

CREATE INDEX CONCURRENTLY IF NOT EXISTS orders_by_payout_run ON orders (payout_run_id, id)
    WHERE payout_run_id IS NOT NULL;
-- A query that words its condition like this cannot stray onto an index by status, and read every such payout.
CREATE INDEX CONCURRENTLY IF NOT EXISTS payouts_without_holds ON orders (from_account)
    WHERE (kind = 'payout' AND status = 'created') IS TRUE;
CREATE INDEX CONCURRENTLY IF NOT EXISTS orders_listed_by_payee ON orders (payee_id, id)
    WHERE id <> '' AND payee_id IS NOT NULL;
