-- +goose NO TRANSACTION
-- +goose Up

ALTER TABLE disputes
    ADD IF NOT EXISTS evidence_due_by       timestamptz,
    ADD IF NOT EXISTS evidence_submitted_at timestamptz,
    ADD IF NOT EXISTS reminded_of           timestamptz, -- the deadline that dispute.evidence_due was sent for
    ADD IF NOT EXISTS response              jsonb;       -- how the latest row in dispute_responses stands

DROP INDEX CONCURRENTLY IF EXISTS disputes_awaiting_evidence;
CREATE INDEX CONCURRENTLY disputes_awaiting_evidence ON disputes (evidence_due_by)
    WHERE status = 'open' AND evidence_due_by IS NOT NULL AND evidence_submitted_at IS NULL;

-- What is to be sent to a dispute's channel, or has been. An acceptance has no evidence.
CREATE TABLE IF NOT EXISTS dispute_responses (
    id         text COLLATE "C" PRIMARY KEY,
    tenant     text COLLATE "C" NOT NULL REFERENCES tenants,
    dispute_id text COLLATE "C" NOT NULL REFERENCES disputes,
    payment_id text COLLATE "C" NOT NULL,
    file_key   text,
    evidence   bytea,
    tag        bytea,
    due_at     timestamptz,
    CONSTRAINT evidence_whole CHECK (num_nulls(file_key, evidence, tag) IN (0, 3))
);
ALTER TABLE dispute_responses ALTER evidence SET STORAGE EXTERNAL; -- Ciphertext does not compress.
CREATE INDEX IF NOT EXISTS dispute_responses_due ON dispute_responses (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS dispute_responses_by_tenant ON dispute_responses (tenant, id);

CREATE OR REPLACE TRIGGER note_updated AFTER UPDATE ON dispute_responses REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_disputes();
CREATE OR REPLACE TRIGGER note_deleted AFTER DELETE ON dispute_responses REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_disputes();
ALTER TABLE dispute_responses ENABLE ALWAYS TRIGGER note_updated, ENABLE ALWAYS TRIGGER note_deleted;
