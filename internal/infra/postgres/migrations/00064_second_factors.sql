-- +goose Up

-- What an operator proves themselves with after their password. Changes take the lock on the operator's row.
CREATE TABLE second_factors (
    id            text COLLATE "C" PRIMARY KEY,
    operator      text COLLATE "C" NOT NULL REFERENCES operators,
    kind          text NOT NULL,
    name          text NOT NULL,
    sealed_secret text,  -- of an authenticator app
    credential    jsonb, -- of a passkey: its ID, public key and counter
    spent_until   timestamptz NOT NULL, -- no code or challenge from this time or before is taken again
    wrong_codes   integer NOT NULL,     -- in a row
    resting_until timestamptz NOT NULL, -- no code is checked before this time
    created_at    timestamptz NOT NULL,
    CONSTRAINT second_factors_are_whole CHECK (
        (kind = 'authenticator_app') = (sealed_secret IS NOT NULL) AND (kind = 'passkey') = (credential IS NOT NULL))
);
CREATE INDEX second_factors_by_operator ON second_factors (operator, id);
CREATE UNIQUE INDEX second_factors_one_app ON second_factors (operator) WHERE kind = 'authenticator_app';
