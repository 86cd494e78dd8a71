-- +goose Up

-- A remittance's file, and what has become of it. One that an earlier release gathered has no row until it is used.
CREATE TABLE remittance_files (
    remittance_id  text COLLATE "C" PRIMARY KEY REFERENCES remittances,
    tenant         text COLLATE "C" NOT NULL,
    version        integer NOT NULL DEFAULT 1,
    format         text NOT NULL,
    execute_on     date NOT NULL,
    downloads      integer NOT NULL DEFAULT 0,
    handed_over_at timestamptz, -- when it was first taken
    handed_over_by text,
    last_taken_at  timestamptz, -- any copy may be the one that reaches the bank
    accepted_at    timestamptz, -- when the bank was first known to have taken it
    voided_at      timestamptz,
    voided_by      text,
    void_reason    text
);
CREATE INDEX remittance_files_ready ON remittance_files (tenant) WHERE handed_over_at IS NULL AND voided_at IS NULL;

-- A file's bytes, compressed and encrypted. A voided file has none.
CREATE TABLE remittance_contents (
    id      text COLLATE "C" PRIMARY KEY REFERENCES remittances,
    tenant  text COLLATE "C" NOT NULL,
    content text NOT NULL
);

-- A transfer's place among all of its channel's, which is the end of a NACHA trace number.
ALTER TABLE remitted_payouts ADD sequence bigint;

-- The payouts that a voided file had. Their rows have left remitted_payouts, so that each may go into another file.
CREATE TABLE voided_payouts (
    remittance_id text COLLATE "C" NOT NULL REFERENCES remittances,
    order_id      text COLLATE "C" NOT NULL REFERENCES orders,
    tenant        text COLLATE "C" NOT NULL,
    sequence      bigint,
    PRIMARY KEY (remittance_id, order_id)
);
CREATE INDEX voided_payouts_by_order ON voided_payouts (order_id);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON voided_payouts
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER rewritten AFTER UPDATE OR DELETE OR TRUNCATE ON voided_payouts
    FOR EACH STATEMENT EXECUTE FUNCTION forget_checkpoints();
CREATE TRIGGER note_inserted AFTER INSERT ON voided_payouts REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_remitted_payouts();
ALTER TABLE voided_payouts ENABLE ALWAYS TRIGGER rewritten, ENABLE ALWAYS TRIGGER note_inserted;

CREATE TRIGGER note_updated AFTER UPDATE ON remittance_files REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_remitted_payouts();
CREATE TRIGGER note_deleted AFTER DELETE ON remittance_files REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_remitted_payouts();
ALTER TABLE remittance_files ENABLE ALWAYS TRIGGER note_updated, ENABLE ALWAYS TRIGGER note_deleted;

-- A payout leaves its file in one way only: the file is voided.
-- +goose StatementBegin
CREATE FUNCTION refuse_unless_voided() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM changed LEFT JOIN remittance_files USING (remittance_id) WHERE voided_at IS NULL) THEN
        RAISE EXCEPTION '% is append-only, but for the rows of a voided file', TG_TABLE_NAME
            USING ERRCODE = 'integrity_constraint_violation';
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR TRUNCATE ON remitted_payouts
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER only_voided AFTER DELETE ON remitted_payouts REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_unless_voided();
CREATE OR REPLACE TRIGGER rewritten AFTER UPDATE OR TRUNCATE ON remitted_payouts
    FOR EACH STATEMENT EXECUTE FUNCTION forget_checkpoints();
CREATE TRIGGER note_deleted AFTER DELETE ON remitted_payouts REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_remitted_payouts();
ALTER TABLE remitted_payouts ENABLE ALWAYS TRIGGER rewritten, ENABLE ALWAYS TRIGGER note_deleted;
