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
