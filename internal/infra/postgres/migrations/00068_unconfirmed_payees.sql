-- +goose Up

-- The payees that a backup had as active, until somebody says that it has not forgotten a change of theirs.
CREATE TABLE unconfirmed_payees (payee_id text COLLATE "C" PRIMARY KEY REFERENCES payees);
