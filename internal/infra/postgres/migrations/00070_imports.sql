-- +goose Up

-- An import is recorded by the commit that loads its first rows.
CREATE TABLE imports (
    id          text COLLATE "C" PRIMARY KEY,
    tenant      text COLLATE "C" NOT NULL REFERENCES tenants,
    kind        text COLLATE "C" NOT NULL,
    status      text NOT NULL,
    file_name   text NOT NULL,
    sha256      text NOT NULL,
    rows        bigint NOT NULL,
    loaded      bigint NOT NULL,
    totals      jsonb NOT NULL,
    created_at  timestamptz NOT NULL,
    finished_at timestamptz,
    CONSTRAINT imports_finish CHECK ((status = 'unfinished') = (finished_at IS NULL))
);
CREATE INDEX imports_by_tenant ON imports (tenant, id);

-- Each row that was ever loaded, under its natural key. It commits with the object that it made.
CREATE TABLE imported_rows (
    tenant    text COLLATE "C" NOT NULL,
    kind      text COLLATE "C" NOT NULL,
    key       text COLLATE "C" NOT NULL,
    digest    bytea NOT NULL,
    import_id text COLLATE "C" NOT NULL,
    object_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant, kind, key)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON imported_rows
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE INDEX imported_rows_by_import ON imported_rows (import_id);

-- The next close verifies each import that has changed, with its rows.
-- +goose StatementBegin
CREATE FUNCTION note_import() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO unverified_changes (tenant, kind, keys) VALUES (NEW.tenant, 'import', ARRAY[NEW.id]);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER note_changed AFTER INSERT OR UPDATE ON imports FOR EACH ROW EXECUTE FUNCTION note_import();
CREATE TRIGGER rewritten AFTER DELETE OR TRUNCATE ON imports
    FOR EACH STATEMENT EXECUTE FUNCTION forget_checkpoints();
CREATE TRIGGER rewritten AFTER UPDATE OR DELETE OR TRUNCATE ON imported_rows
    FOR EACH STATEMENT EXECUTE FUNCTION forget_checkpoints();
ALTER TABLE imports ENABLE ALWAYS TRIGGER note_changed, ENABLE ALWAYS TRIGGER rewritten;
ALTER TABLE imported_rows ENABLE ALWAYS TRIGGER rewritten;
