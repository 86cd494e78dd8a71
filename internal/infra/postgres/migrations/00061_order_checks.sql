-- Order checks are kept with their findings, a proposal may have many items, and breaks are listed by their day.
--
-- +goose NO TRANSACTION
-- +goose Up

CREATE TABLE IF NOT EXISTS order_checks (
    id            text COLLATE "C" PRIMARY KEY,
    tenant        text NOT NULL,
    first_day     date NOT NULL,
    last_day      date NOT NULL,
    business_line text NOT NULL,
    file_name     text NOT NULL,
    orders        integer NOT NULL,
    matched       integer NOT NULL,
    total         integer NOT NULL, -- of findings
    kept          integer NOT NULL, -- of those, in order_findings
    unreferenced  integer NOT NULL,
    actor         text NOT NULL,
    created_at    timestamptz NOT NULL
);
CREATE INDEX IF NOT EXISTS order_checks_by_tenant ON order_checks (tenant, id);

CREATE TABLE IF NOT EXISTS order_findings (
    check_id text COLLATE "C" NOT NULL REFERENCES order_checks ON DELETE CASCADE,
    position integer NOT NULL, -- from 1
    kind     text NOT NULL,
    finding  jsonb NOT NULL,
    PRIMARY KEY (check_id, position)
);
CREATE INDEX IF NOT EXISTS order_findings_by_kind ON order_findings (check_id, kind, position);

ALTER TABLE approvals ADD IF NOT EXISTS items jsonb; -- what it does to each object, if it is about many

-- No traffic queues behind a concurrent build, so it may wait for long transactions.
SET lock_timeout = '10min';
DROP INDEX CONCURRENTLY IF EXISTS breaks_listed_by_date;
CREATE INDEX CONCURRENTLY breaks_listed_by_date ON breaks (tenant, date, id) WHERE id <> '';
SET lock_timeout = '1s';
