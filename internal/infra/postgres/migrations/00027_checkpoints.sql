-- +goose NO TRANSACTION
-- +goose Up

-- Where a tenant's books were last found sound. Without one, its next close verifies everything.
CREATE TABLE IF NOT EXISTS checkpoints (
    tenant         text COLLATE "C" PRIMARY KEY REFERENCES tenants,
    through        date NOT NULL, -- every transaction up to this day was seen
    event_position bigint NOT NULL, -- and every event up to this one
    keys_before    timestamptz NOT NULL, -- and every idempotency key that was claimed earlier
    written_before xid NOT NULL -- and every account as an earlier database transaction left it
);

-- What each order, day of statement lines or transaction added to a rule's sums at the checkpoint, and those sums.
-- With them, a close works out a sum over all history from what changed.
CREATE TABLE IF NOT EXISTS checkpoint_items (
    tenant text COLLATE "C" NOT NULL,
    source text COLLATE "C" NOT NULL,
    rule   text COLLATE "C" NOT NULL,
    object text COLLATE "C" NOT NULL,
    part   text COLLATE "C" NOT NULL,
    amount numeric NOT NULL,
    items  bigint NOT NULL
);
CREATE INDEX IF NOT EXISTS checkpoint_items_by_source ON checkpoint_items (source, tenant);
CREATE TABLE IF NOT EXISTS checkpoint_sums (
    tenant text COLLATE "C" NOT NULL,
    rule   text COLLATE "C" NOT NULL,
    object text COLLATE "C" NOT NULL,
    part   text COLLATE "C" NOT NULL,
    amount numeric NOT NULL,
    items  bigint NOT NULL,
    PRIMARY KEY (tenant, rule, object, part)
);

-- What has been written since the checkpoint. A close deletes the rows that it has verified.
CREATE TABLE IF NOT EXISTS unverified_changes (
    noted_at timestamptz NOT NULL DEFAULT now(),
    tenant   text COLLATE "C" NOT NULL,
    kind     text COLLATE "C" NOT NULL,
    keys     text[] COLLATE "C" NOT NULL
);
ALTER TABLE unverified_changes ALTER keys SET STORAGE EXTERNAL;
CREATE INDEX IF NOT EXISTS unverified_changes_by_tenant ON unverified_changes (tenant, noted_at);

-- Triggers leave no writer a way to forget, be it an earlier release or a person. They run once a statement, and
-- write one row for all that it changed. Each query gives the tenant, kind and key of what must be verified again.
-- +goose StatementBegin
DO $$
DECLARE
    watched record;
    moment  record;
BEGIN
    FOR watched IN SELECT * FROM (VALUES
        ('orders', '{inserted,updated,deleted}', 'SELECT tenant, ''order'', id FROM changed'),
        ('accounts', '{inserted}', 'SELECT tenant, ''account'', id FROM changed'),
        ('holds', '{inserted,updated}', 'SELECT tenant, named.* FROM changed,
            LATERAL (VALUES (''hold'', id), (''order'', order_id)) named'),
        ('debts', '{inserted,updated,deleted}', 'SELECT (SELECT tenant FROM accounts WHERE id = account_id),
            ''account'', account_id FROM changed'),
        ('disputes', '{inserted,replaced,updated,deleted}', 'SELECT tenant, ''order'', payment_id FROM changed'),
        ('outside_refunds', '{inserted,updated,deleted}', 'SELECT (SELECT tenant FROM orders WHERE id = changed.payment_id),
            ''order'', payment_id FROM changed'),
        ('breaks', '{inserted,replaced,updated,deleted}', 'SELECT tenant, ''order'', order_id FROM changed'),
        ('stand_ins', '{inserted,updated,deleted}', 'SELECT tenant, named.* FROM changed,
            LATERAL (VALUES (''stand_in'', break_id), (''order'', order_id)) named'),
        ('statements', '{inserted}', 'SELECT tenant, ''statement'', id FROM changed'),
        ('statement_lines', '{inserted,replaced,updated,deleted}', '
            SELECT tenant, ''order'', order_id FROM changed WHERE transaction_id IS NOT NULL UNION ALL
            SELECT tenant, ''lines'', to_char(date, ''YYYY-MM-DD/'') || channel
            FROM (SELECT DISTINCT tenant, date, channel FROM changed WHERE transaction_id IS NOT NULL) days'),
        ('corrected_lines', '{inserted}', 'SELECT tenant, ''order'', order_id FROM changed UNION ALL
            SELECT DISTINCT tenant, ''lines'', to_char(date, ''YYYY-MM-DD/'') || channel FROM changed'),
        ('remittances', '{inserted}', 'SELECT tenant, ''remittance'', id FROM changed'),
        ('remitted_payouts', '{inserted}', 'SELECT DISTINCT tenant, ''remittance'', remittance_id FROM changed')
    ) AS tables (name, moments, query) LOOP
        EXECUTE format('CREATE OR REPLACE FUNCTION %I() RETURNS trigger LANGUAGE plpgsql AS %L',
            'note_' || watched.name, format('BEGIN
                INSERT INTO unverified_changes (tenant, kind, keys)
                SELECT tenant, kind, array_agg(key) FROM (%s) AS noted (tenant, kind, key)
                WHERE tenant IS NOT NULL AND key IS NOT NULL GROUP BY 1, 2;
                RETURN NULL;
            END', watched.query));
        FOR moment IN SELECT * FROM (VALUES
            ('inserted', 'INSERT', 'NEW'), ('replaced', 'UPDATE', 'OLD'), ('updated', 'UPDATE', 'NEW'),
            ('deleted', 'DELETE', 'OLD')
        ) AS moments (name, operation, side) WHERE name = ANY (watched.moments::text[]) LOOP
            EXECUTE format('CREATE OR REPLACE TRIGGER %1$I AFTER %2$s ON %3$I REFERENCING %4$s TABLE AS changed
                FOR EACH STATEMENT EXECUTE FUNCTION %5$I(); ALTER TABLE %3$I ENABLE ALWAYS TRIGGER %1$I',
                'note_' || moment.name, moment.operation, watched.name, moment.side, 'note_' || watched.name);
        END LOOP;
        COMMIT; -- Holding one table's lock while waiting for the next could deadlock with traffic.
    END LOOP;
END $$;
-- +goose StatementEnd

-- The gl_codes that accounts have given up since the last seal, which counted them under the earliest.
CREATE TABLE IF NOT EXISTS former_gl_codes (
    tenant     text COLLATE "C" NOT NULL,
    id         bigint GENERATED ALWAYS AS IDENTITY,
    account_id text COLLATE "C" NOT NULL,
    gl_code    text NOT NULL,
    PRIMARY KEY (tenant, id)
);

-- A posting needs no note, since its entries name its accounts.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION note_account() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO unverified_changes (tenant, kind, keys) VALUES (OLD.tenant, 'account', ARRAY[OLD.id]);
    IF NEW.gl_code <> OLD.gl_code THEN
        INSERT INTO former_gl_codes (tenant, account_id, gl_code) VALUES (OLD.tenant, OLD.id, OLD.gl_code);
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE OR REPLACE TRIGGER note_updated AFTER UPDATE ON accounts FOR EACH ROW
    WHEN (NEW.sequence <= OLD.sequence OR NEW.posted_at = OLD.posted_at) EXECUTE FUNCTION note_account();
ALTER TABLE accounts ENABLE ALWAYS TRIGGER note_updated;

-- Whoever gets past append_only has changed what was verified, so the next close verifies everything.
-- A close that is under way puts its checkpoint back, but leaves the note.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION forget_checkpoints() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM checkpoints;
    INSERT INTO unverified_changes (tenant, kind, keys) SELECT name, 'everything', '{}' FROM tenants;
    RETURN NULL;
END $$;
-- +goose StatementEnd
-- +goose StatementBegin
DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY '{transactions,entries,order_history,closed_days,account_totals,statements,corrected_lines,
        remittances,remitted_payouts}'::text[]
    LOOP
        EXECUTE format('CREATE OR REPLACE TRIGGER rewritten AFTER UPDATE OR DELETE OR TRUNCATE ON %1$I
            FOR EACH STATEMENT EXECUTE FUNCTION forget_checkpoints();
            ALTER TABLE %1$I ENABLE ALWAYS TRIGGER rewritten', name);
        COMMIT;
    END LOOP;
END $$;
-- +goose StatementEnd

-- So has whoever changes accounts or holds in a way that Payloom never does, since old entries rest on them.
CREATE OR REPLACE TRIGGER rewritten AFTER UPDATE OF id, tenant, type, currency, channel, role OR DELETE ON accounts
    FOR EACH STATEMENT EXECUTE FUNCTION forget_checkpoints();
CREATE OR REPLACE TRIGGER reopened AFTER UPDATE OF status ON accounts FOR EACH ROW
    WHEN (OLD.status = 'closed' AND NEW.status <> 'closed') EXECUTE FUNCTION forget_checkpoints();
ALTER TABLE accounts ENABLE ALWAYS TRIGGER rewritten, ENABLE ALWAYS TRIGGER reopened;
CREATE OR REPLACE TRIGGER rewritten AFTER DELETE ON holds FOR EACH STATEMENT EXECUTE FUNCTION forget_checkpoints();
ALTER TABLE holds ENABLE ALWAYS TRIGGER rewritten;
CREATE OR REPLACE TRIGGER rewritten AFTER DELETE ON approvals FOR EACH STATEMENT EXECUTE FUNCTION forget_checkpoints();
CREATE OR REPLACE TRIGGER reopened AFTER UPDATE OF status ON approvals FOR EACH ROW
    WHEN (OLD.status = 'executed' AND NEW.status <> 'executed') EXECUTE FUNCTION forget_checkpoints();
ALTER TABLE approvals ENABLE ALWAYS TRIGGER rewritten, ENABLE ALWAYS TRIGGER reopened;

-- The figures of a tenant's last sealed day, from which the next day's are worked out. An account in debt has a row
-- of its own. The others share one for each group, where `accounts` counts those that end the day with a balance.
CREATE TABLE IF NOT EXISTS day_positions (
    tenant     text COLLATE "C" NOT NULL,
    date       date NOT NULL,
    account_id text COLLATE "C",
    currency   text NOT NULL,
    gl_code    text NOT NULL,
    type       text NOT NULL,
    channel    text NOT NULL,
    role       text NOT NULL,
    opening    numeric NOT NULL,
    debits     numeric NOT NULL,
    credits    numeric NOT NULL,
    owed       numeric NOT NULL,
    accounts   bigint NOT NULL
);
CREATE INDEX IF NOT EXISTS day_positions_by_tenant ON day_positions (tenant, date);

-- Only a close writes these figures, and it says so.
CREATE OR REPLACE TRIGGER rewritten AFTER INSERT OR UPDATE OR DELETE ON day_positions FOR EACH STATEMENT
    WHEN (current_setting('payloom.closing', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION forget_checkpoints();
ALTER TABLE day_positions ENABLE ALWAYS TRIGGER rewritten;
CREATE OR REPLACE TRIGGER added AFTER INSERT ON account_totals FOR EACH STATEMENT
    WHEN (current_setting('payloom.closing', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION forget_checkpoints();
ALTER TABLE account_totals ENABLE ALWAYS TRIGGER added;

-- The latest recheck of each closed day.
CREATE TABLE IF NOT EXISTS seal_checks (
    tenant     text COLLATE "C" NOT NULL,
    date       date NOT NULL,
    checked_at timestamptz NOT NULL,
    sound      boolean NOT NULL,
    PRIMARY KEY (tenant, date)
);
CREATE INDEX IF NOT EXISTS seal_checks_by_time ON seal_checks (tenant, checked_at);
CREATE INDEX IF NOT EXISTS seal_checks_failed ON seal_checks (tenant) WHERE NOT sound;

-- A standby that shows a token has replayed all that this very database had committed before it.
CREATE TABLE IF NOT EXISTS standby_tokens (
    token      uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    created_at timestamptz NOT NULL DEFAULT now()
);

-- The default is set apart, so that the table is not rewritten.
ALTER TABLE idempotency_keys ADD IF NOT EXISTS claimed_at timestamptz;
ALTER TABLE idempotency_keys ALTER claimed_at SET DEFAULT clock_timestamp();

-- No traffic queues behind a concurrent build, so it may wait for long transactions.
SET lock_timeout = '10min';
DROP INDEX CONCURRENTLY IF EXISTS idempotency_keys_by_time;
CREATE INDEX CONCURRENTLY idempotency_keys_by_time ON idempotency_keys USING brin (claimed_at) WITH (autosummarize = on);
DROP INDEX CONCURRENTLY IF EXISTS corrected_lines_by_day;
CREATE INDEX CONCURRENTLY corrected_lines_by_day ON corrected_lines (channel, date);
SET lock_timeout = '1s';
