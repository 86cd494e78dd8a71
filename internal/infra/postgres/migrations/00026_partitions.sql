-- +goose NO TRANSACTION
-- +goose Up

-- Each table is locked in a transaction of its own, so none is held while another is waited for.
-- Every key is part of its table's primary key, which therefore still holds over all partitions.
SELECT partition_table('entries', 'created_at');
SELECT partition_table('events', 'id');
SELECT partition_table('risk_decisions', 'id');
SELECT partition_table('audit_log', 'id');
SELECT partition_table('statement_blocks', 'statement_id');

-- A transaction's entries have its time, which says what partition they are in. Written as a subquery, this lookup
-- would be planned and opened for every partition. The function keeps one plan, and opens one partition.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION entries_of(transaction text, posted_at timestamptz) RETURNS SETOF entries
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 2 SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY SELECT * FROM entries WHERE transaction_id = transaction COLLATE "C" AND created_at = posted_at;
END $$;
-- +goose StatementEnd
