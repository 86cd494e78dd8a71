-- +goose Up

-- Whether commits waited for a standby at the last mark. Only then can a failover be known to have lost nothing.
ALTER TABLE database_identity ADD synchronous boolean NOT NULL DEFAULT false;
