-- +goose Up

-- The days that are over, and of which a bank has told every entry in one currency.
CREATE TABLE bank_days (
    channel  text NOT NULL,
    currency text NOT NULL,
    date     date NOT NULL,
    tenant   text COLLATE "C" NOT NULL REFERENCES tenants,
    PRIMARY KEY (channel, currency, date)
);

-- Whether the bank has told every entry of those days, so that what is not among them did not happen.
CREATE FUNCTION bank_has_stated(of_channel text, in_currency text, first date, last date) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (SELECT count(*) > last - first FROM bank_days
        WHERE channel = of_channel AND currency = in_currency AND date BETWEEN first AND last);

-- A bank's file has days of its own, whatever date it was given.
ALTER TABLE statements ADD first_day date, ADD last_day date;
ALTER TABLE reconciliations ADD first_day date, ADD last_day date;

-- What one file states of one day. A day has several if the bank sends it in parts, or exports overlap on it.
CREATE TABLE stated_days (
    channel      text NOT NULL,
    currency     text NOT NULL,
    date         date NOT NULL,
    statement_id text COLLATE "C" NOT NULL,
    tenant       text COLLATE "C" NOT NULL REFERENCES tenants,
    opening      bigint,
    closing      bigint CONSTRAINT both_balances_or_none CHECK ((opening IS NULL) = (closing IS NULL)),
    net          bigint NOT NULL, -- the sum of the file's lines of that day
    cut_start    boolean NOT NULL, -- the day may have earlier entries
    cut_end      boolean NOT NULL, -- or later ones
    pages_before boolean NOT NULL DEFAULT false, -- the cut is a page's, so more is to come
    pages_after  boolean NOT NULL DEFAULT false,
    was_over     boolean NOT NULL, -- it had ended when the file came
    PRIMARY KEY (channel, currency, date, statement_id)
);

-- The sum of the lines that a statement has dated outside its own period. The bank's balance has them on counts_on.
CREATE TABLE stray_lines (
    channel      text NOT NULL,
    currency     text NOT NULL,
    date         date NOT NULL,
    statement_id text COLLATE "C" NOT NULL,
    tenant       text COLLATE "C" NOT NULL REFERENCES tenants,
    counts_on    date NOT NULL,
    net          bigint NOT NULL
);
CREATE INDEX stray_lines_by_day ON stray_lines (channel, currency, counts_on);

-- The latest comparison of a bank account with the bank's balances.
CREATE TABLE bank_proofs (
    account_id        text COLLATE "C" PRIMARY KEY,
    tenant            text COLLATE "C" NOT NULL REFERENCES tenants,
    channel           text NOT NULL,
    confirmed_through date,
    -- The account's and the channel's at that time. It is compared again when either changes.
    sequence          bigint NOT NULL,
    open_breaks       bigint NOT NULL
);

-- An earlier upload stood for its one day. Its balances are known once it is run again. The channel's zone is not known
-- here, but the day was over if the schedule has taken the upload for its own, or by noon in UTC of the next.
INSERT INTO stated_days (channel, currency, date, statement_id, tenant, net, cut_start, cut_end, was_over)
SELECT r.channel, held.currency, r.date, r.statement_id, r.tenant, 0, false, false,
    s.created_at >= (r.date + interval '36 hours') AT TIME ZONE 'UTC' OR EXISTS (
        SELECT FROM reconciliations later
        WHERE (later.channel, later.date, later.statement_id) = (r.channel, r.date, r.statement_id) AND later.scheduled)
FROM (
    SELECT DISTINCT ON (channel, date) * FROM reconciliations WHERE has_day AND status = 'completed'
    ORDER BY channel, date, id DESC
) r
JOIN statements s ON s.id = r.statement_id AND s.files -> 0 -> 'bank' IS NOT NULL
JOIN accounts held ON (held.tenant, held.channel, held.role) = (r.tenant, r.channel, 'bank')
WHERE s.lines = 0 OR EXISTS (
    SELECT FROM statement_lines WHERE (channel, date, settled_currency) = (r.channel COLLATE "C", r.date, held.currency));

INSERT INTO bank_days (channel, currency, date, tenant) SELECT channel, currency, date, tenant FROM stated_days WHERE was_over;
