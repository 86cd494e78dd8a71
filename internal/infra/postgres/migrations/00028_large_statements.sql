-- +goose Up

-- The payments whose debits a statement takes back. Their lines are matched only once the whole file is stored.
-- Null if that is not known, and then every line waits.
ALTER TABLE statements ADD failed_debits text[];
