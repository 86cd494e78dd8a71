-- +goose Up

-- The reference of the bank's entry that the line is one transaction of. The entry itself then has no line.
ALTER TABLE statement_lines ADD part_of text COLLATE "C";

-- What is known of the transactions behind a bank's entry. It is stored either as one line or as its parts.
CREATE TABLE bank_entries (
    channel       text COLLATE "C" NOT NULL,
    date          date NOT NULL,
    ref           text COLLATE "C" NOT NULL,
    tenant        text COLLATE "C" NOT NULL REFERENCES tenants,
    amount        bigint NOT NULL,
    currency      text NOT NULL,
    transactions  integer NOT NULL DEFAULT 0, -- by the bank's own count, if it gives one
    file_named    text NOT NULL DEFAULT '', -- the remittance that it names, which the books may not have
    listed        boolean NOT NULL DEFAULT false, -- whether a file of the bank's has listed its transactions
    other_ref     text COLLATE "C" NOT NULL DEFAULT '', -- where a notification and a statement differ on its reference
    PRIMARY KEY (channel, date, ref)
);
