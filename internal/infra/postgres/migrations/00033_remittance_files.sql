-- +goose Up

-- A remittance's file, and what has become of it. One that an earlier release gathered has no row until it is used.
CREATE TABLE remittance_files (
    remittance_id  text COLLATE "C" PRIMARY KEY REFERENCES remittances,
    tenant         text COLLATE "C" NOT NULL,
    format         text NOT NULL,
    execute_on     date NOT NULL,
    handed_over_at timestamptz, -- when it was first taken
    handed_over_by text,
    accepted_at    timestamptz, -- when the bank was first known to have taken it
    voided_at      timestamptz,
    voided_by      text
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
