-- +goose Up

-- What each process has lately used of the limits that all share. A process writes its few rows over and over.
-- A report is worthless after seconds, so the table is unlogged: it costs no fsync and no replication.
CREATE UNLOGGED TABLE limit_reports (
    scope       text        NOT NULL,
    process     text        NOT NULL,
    position    integer     NOT NULL,
    sequence    bigint      NOT NULL,
    reported_at timestamptz NOT NULL,
    report      json        NOT NULL,
    PRIMARY KEY (scope, process, position)
);
