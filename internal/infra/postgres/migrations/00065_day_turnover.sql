-- +goose Up

-- What each closed day moved, by the codes that accounts had at the last seal. `accounts` is how many more of them
-- had a balance or a debt after the day than before it. A trial balance adds these rows up, and reads no account.
CREATE TABLE day_turnover (
    tenant   text COLLATE "C" NOT NULL,
    date     date NOT NULL,
    currency text COLLATE "C" NOT NULL,
    gl_code  text COLLATE "C" NOT NULL,
    type     text COLLATE "C" NOT NULL,
    debits   numeric NOT NULL,
    credits  numeric NOT NULL,
    accounts bigint NOT NULL,
    PRIMARY KEY (tenant, date, currency, gl_code, type)
);

-- Only a close writes these figures, and it says so.
CREATE TRIGGER rewritten AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON day_turnover FOR EACH STATEMENT
    WHEN (current_setting('payloom.closing', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION forget_checkpoints();
ALTER TABLE day_turnover ENABLE ALWAYS TRIGGER rewritten;

-- Whether the seal that wrote the row brought day_turnover up to date. An earlier release's does not.
ALTER TABLE day_positions ADD has_turnover boolean NOT NULL DEFAULT false;
