-- +goose Up

ALTER TABLE orders
    ADD owner             text NOT NULL DEFAULT '',
    ADD save_method       boolean NOT NULL DEFAULT false,
    ADD payment_method_id text COLLATE "C",
    ADD retry_advice      text NOT NULL DEFAULT '',
    ADD checkout_id       text COLLATE "C",
    ADD return_url        text NOT NULL DEFAULT '',
    ADD authorized        jsonb, -- a payment's authorization and capture
    ADD sources           jsonb; -- the accounts that pay, or are refunded, beside the channel
