-- +goose NO TRANSACTION
-- +goose Up

-- Each table is locked in a transaction of its own, so none is held while another is waited for.
-- Every key is part of its table's primary key, which therefore still holds over all partitions.
SELECT partition_table('entries', 'created_at');
SELECT partition_table('events', 'id');
SELECT partition_table('risk_decisions', 'id');
SELECT partition_table('audit_log', 'id');
SELECT partition_table('statement_blocks', 'statement_id');
