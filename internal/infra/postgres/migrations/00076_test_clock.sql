-- +goose Up

-- Business time, for SQL. It is inlined, and so costs no more than now(). Only the test clock of `payloom up` ever
-- replaces it, with a version that adds how far the clock is ahead.
CREATE FUNCTION business_now() RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE RETURN now();

ALTER TABLE tenants ALTER created_at SET DEFAULT business_now();
ALTER TABLE notice_templates ALTER created_at SET DEFAULT business_now();
ALTER TABLE deliveries ALTER created_at SET DEFAULT business_now();
ALTER TABLE delivery_attempts ALTER created_at SET DEFAULT business_now();

-- An advance has the ID of its record in the audit log. `happened` lists the events up to `feed_position`.
CREATE TABLE clock_advances (
    id             text COLLATE "C" PRIMARY KEY,
    tenant         text COLLATE "C" NOT NULL REFERENCES tenants,
    status         text NOT NULL,
    moves_from     timestamptz NOT NULL,
    moves_to       timestamptz NOT NULL,
    failure_detail text NOT NULL DEFAULT '',
    happened       jsonb NOT NULL DEFAULT '[]',
    unlisted       integer NOT NULL DEFAULT 0,
    feed_position  bigint NOT NULL,
    CONSTRAINT only_forward CHECK (moves_to > moves_from)
);
CREATE UNIQUE INDEX clock_advances_one_at_a_time ON clock_advances (status) WHERE status = 'running';
