-- +goose Up

-- The other party and the text of a bank's line. They are personal data, so they are encrypted.
CREATE TABLE bank_line_details (
    id          text COLLATE "C" PRIMARY KEY, -- the line's as text, to which the encryption binds them
    line_id     bigint NOT NULL UNIQUE REFERENCES statement_lines ON DELETE CASCADE,
    has_account boolean NOT NULL,
    details     text NOT NULL
);
