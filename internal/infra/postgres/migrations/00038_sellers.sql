-- +goose NO TRANSACTION
-- +goose Up

ALTER TABLE accounts
    ADD IF NOT EXISTS fee_plan_id text COLLATE "C",
    ADD IF NOT EXISTS settlement_plan_id text COLLATE "C",
    ADD IF NOT EXISTS payee_id text COLLATE "C", -- where payout runs pay it
    ADD IF NOT EXISTS pending bigint NOT NULL DEFAULT 0, -- both are parts of held
    ADD IF NOT EXISTS reserved bigint NOT NULL DEFAULT 0;

ALTER TABLE holds
    ADD IF NOT EXISTS purpose text, -- why it keeps a part of a payee's share of a payment
    ADD IF NOT EXISTS release_at timestamptz;

ALTER TABLE orders
    ADD IF NOT EXISTS payee_id text COLLATE "C",
    ADD IF NOT EXISTS payout_run_id text COLLATE "C";
