-- +goose NO TRANSACTION
-- +goose Up

-- A plan's row is its current version. Its versions' table has every version, the current one too.
CREATE TABLE IF NOT EXISTS fee_plans (
    id          text COLLATE "C" PRIMARY KEY,
    tenant      text NOT NULL,
    version     int NOT NULL,
    name        text NOT NULL,
    terms       jsonb NOT NULL,
    description text NOT NULL DEFAULT '',
    metadata    jsonb,
    actor       text NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now(),
    updated_at  timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE IF NOT EXISTS fee_plan_versions (LIKE fee_plans INCLUDING DEFAULTS, PRIMARY KEY (id, version));
CREATE TABLE IF NOT EXISTS settlement_plan_versions (LIKE fee_plans INCLUDING DEFAULTS, PRIMARY KEY (id, version));
CREATE TABLE IF NOT EXISTS settlement_plans (LIKE fee_plans INCLUDING DEFAULTS, PRIMARY KEY (id));

CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON fee_plan_versions
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON settlement_plan_versions
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

CREATE INDEX IF NOT EXISTS fee_plans_by_tenant ON fee_plans (tenant, id);
CREATE INDEX IF NOT EXISTS settlement_plans_by_tenant ON settlement_plans (tenant, id);

CREATE INDEX CONCURRENTLY IF NOT EXISTS accounts_by_fee_plan ON accounts (fee_plan_id, id)
    WHERE fee_plan_id IS NOT NULL;
CREATE INDEX CONCURRENTLY IF NOT EXISTS accounts_by_settlement_plan ON accounts (settlement_plan_id, id)
    WHERE settlement_plan_id IS NOT NULL;
