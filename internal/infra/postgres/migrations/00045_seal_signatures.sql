-- +goose Up

-- The key that signs the installation's seals. A rotation overwrites it, so that no old private key is kept.
CREATE TABLE seal_key (
    only_row    boolean PRIMARY KEY DEFAULT true CONSTRAINT one_key CHECK (only_row),
    id          text COLLATE "C" NOT NULL, -- SHA-256 of the public key
    public_key  bytea NOT NULL,
    private_key text NOT NULL, -- encrypted
    created_at  timestamptz NOT NULL
);

-- Each closed day has a signature of the present key, and keeps those of earlier ones.
CREATE TABLE seal_signatures (
    tenant    text COLLATE "C" NOT NULL,
    date      date NOT NULL,
    key_id    text COLLATE "C" NOT NULL,
    signature bytea NOT NULL,
    PRIMARY KEY (tenant, date, key_id)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON seal_signatures
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER rewritten AFTER UPDATE OR DELETE OR TRUNCATE ON seal_signatures
    FOR EACH STATEMENT EXECUTE FUNCTION forget_checkpoints();
ALTER TABLE seal_signatures ENABLE ALWAYS TRIGGER rewritten;
