package verify_test

// corruption is one way to spoil sound books, with the rule that must name the object and words from its detail.
type corruption struct{ rule, object, says, sql string }

const ofOrder = `(SELECT id FROM transactions WHERE type <> 'return' AND order_id = `

// debtorsPayee is a payee that nothing names yet.
const debtorsPayee = `
	INSERT INTO payees (id, tenant, account_id, status, channel, masked, changed_at, created_at, updated_at)
	VALUES ('pye_1', 'default', '{debtor}', 'removed', 'market', jsonb_build_object(), now(), now(), now());`

// adasMethod has a payment name a saved method of its owner, at another channel.
const adasMethod = `
	INSERT INTO payment_methods (id, tenant, owner, channel, status, created_at, updated_at)
	VALUES ('pmt_1', 'default', 'ada', 'elsewhere', 'removed', now(), now());
	UPDATE orders SET payment_method_id = 'pmt_1', owner = 'ada' WHERE id = '{paying payment}';`

var corruptions = []corruption{
	{"payment_method", "{paying payment}", "saved at elsewhere", adasMethod},
	{"payment_method", "{paying payment}", "does not exist", adasMethod + `DELETE FROM payment_methods`},
	{"payment_method", "{paying payment}", "another owner", adasMethod + `UPDATE payment_methods SET owner = 'bob'`},
	{
		"payment_method", "{paying payment}", "not saved by it",
		adasMethod + `UPDATE orders SET save_method = true WHERE id = '{paying payment}'`,
	},
	{"payout_payee", "{payout}", "does not exist", `UPDATE orders SET payee_id = 'pye_1' WHERE id = '{payout}'`},
	{
		"payout_payee", "{payout}", "belongs to {lender}",
		debtorsPayee + `UPDATE payees SET account_id = '{lender}';
		UPDATE orders SET payee_id = 'pye_1', payee_revision = 1 WHERE id = '{payout}'`,
	},
	{
		"payout_payee", "{payout}", "never had",
		debtorsPayee + `UPDATE orders SET payee_id = 'pye_1', payee_revision = 2 WHERE id = '{payout}'`,
	},
	{
		"account_payee", "{lender}", "not its own",
		debtorsPayee + `UPDATE accounts SET payee_id = 'pye_1' WHERE id = '{lender}'`,
	},
	{
		"transaction_balanced", "{purchase}", "sum to 1",
		`UPDATE entries SET amount = amount + 1 WHERE transaction_id = '{purchase}' AND position = 0`,
	},
	{
		"transaction_balanced", "{purchase}", "in EUR",
		`UPDATE entries SET currency = 'EUR' WHERE transaction_id = '{purchase}' AND position = 0`,
	},
	{"transaction_postings", "{purchase}", "no entries", `DELETE FROM entries WHERE transaction_id = '{purchase}'`},
	{
		"transaction_postings", "{purchase}", "posting 0 is not",
		`UPDATE entries SET position = 3 - position WHERE transaction_id = '{purchase}'`,
	},
	{
		"transaction_postings", "{purchase}", "posting 0 is not",
		`UPDATE entries SET position = 2 - position WHERE transaction_id = '{purchase}' AND amount > 0`,
	},
	{
		"transaction_postings", "{purchase}", "numbered 1 to 1",
		`DELETE FROM entries WHERE transaction_id = '{purchase}' AND position < 2`,
	},
	{"entry_transaction", "{funding}", "no transaction", `DELETE FROM transactions WHERE id = '{funding}'`},
	{
		"entry_transaction", "{funding}", "no transaction",
		`UPDATE transactions SET tenant = 'other' WHERE id = '{funding}'`,
	},
	{
		"entry_transaction", "{funding}", "another time",
		`UPDATE transactions SET created_at = '2001-01-01' WHERE id = '{funding}'`,
	},
	{
		"adjustment_approved", "{funding}", "no second person",
		`UPDATE transactions SET type = 'adjustment' WHERE id = '{funding}'`,
	},
	{"account_plans", "{bank}", "fee plan gone", `UPDATE accounts SET fee_plan_id = 'gone' WHERE id = '{bank}'`},
	{"account_plans", "{bank}", "not those of its version", `
		INSERT INTO settlement_plans (id, tenant, version, name, terms, actor)
		SELECT 'forged', tenant, 1, '', '{}', '' FROM accounts WHERE id = '{bank}';
		UPDATE accounts SET settlement_plan_id = 'forged' WHERE id = '{bank}'`},
	{"entry_account", "{funding}", "does not exist", `DELETE FROM accounts WHERE id = '{bank}'`},
	{"entry_account", "{funding}", "another tenant", `UPDATE accounts SET tenant = 'other' WHERE id = '{bank}'`},
	{"entry_account", "{funding}", "holds EUR", `UPDATE accounts SET currency = 'EUR' WHERE id = '{bank}'`},
	{
		"reversal_mirrors", "{reversal}", "not the opposite",
		`UPDATE transactions SET reverses = '{purchase}' WHERE id = '{reversal}'`,
	},
	{
		"reversal_mirrors", "{reversal}", "does not exist",
		`UPDATE transactions SET reverses = NULL WHERE id = '{reversal}'`,
	},
	{"reversal_mirrors", "{reversal}", "same order", `UPDATE transactions SET reverses = ` + ofOrder +
		`'{transfer}') WHERE id = '{reversal}'`},
	{
		"reversal_mirrors", "{purchase}", "cannot reverse",
		`UPDATE transactions SET reverses = '{funding}' WHERE id = '{purchase}'`,
	},
	{
		"event_transaction", "evt_1", "txn_gone",
		`UPDATE events SET id = 'evt_1', transaction_id = 'txn_gone' WHERE transaction_id = '{funding}'`,
	},
	{"key_object", "default/declined", "does not exist", `UPDATE idempotency_keys SET decline = NULL`},
	{"key_object", "other/funding", "{funding}", `UPDATE idempotency_keys SET tenant = 'other' WHERE key = 'funding'`},

	{
		"entry_chain", "{alice}", "entry 3 follows entry 1",
		`DELETE FROM entries WHERE account_id = '{alice}' AND sequence = 2`,
	},
	{"entry_chain", "{bank}", "entry 2 follows entry 0", `UPDATE entries SET sequence = 2 WHERE account_id = '{bank}'`},
	{
		"entry_chain", "{alice}", "older",
		`UPDATE entries SET created_at = '2001-01-01' WHERE account_id = '{alice}' AND sequence = 2`,
	},
	{
		"entry_chain", "{bank}", "starts at 1",
		`UPDATE entries SET balance_before = 1, balance_after = balance_after + 1 WHERE account_id = '{bank}'`,
	},
	{"entry_chain", "{bank}", "liability account", `UPDATE accounts SET type = 'liability' WHERE id = '{bank}'`},
	{"account_balance", "{bank}", "balance is 100001", `UPDATE accounts SET balance = balance + 1 WHERE id = '{bank}'`},
	{"account_balance", "{unused}", "end at 0", `UPDATE accounts SET balance = 1 WHERE id = '{unused}'`},
	{"account_balance", "{bank}", "sequence is 2", `UPDATE accounts SET sequence = 2 WHERE id = '{bank}'`},
	{
		"account_balance", "{bank}", "time of posting",
		`UPDATE accounts SET posted_at = '2001-01-01' WHERE id = '{bank}'`,
	},
	{"account_held", "{alice}", "sum to 500", `UPDATE accounts SET held = 0 WHERE id = '{alice}'`},
	{"account_held", "{alice}", "sum to 0", `DELETE FROM holds WHERE id = '{live hold}'`},
	{"account_floor", "{spender}", "7000 below", `UPDATE accounts SET deficit = 0 WHERE id = '{spender}'`},
	{"account_floor", "{alice}", "deficit is 1", `UPDATE accounts SET deficit = 1 WHERE id = '{alice}'`},
	{"account_floor", "{alice}", "limit is -1", `UPDATE accounts SET overdraft_limit = -1 WHERE id = '{alice}'`},
	{
		"closed_account_empty", "{bank}", "balance of 100000",
		`UPDATE accounts SET status = 'closed' WHERE id = '{bank}'`,
	},
	{"closed_account_empty", "{closed}", "1 held", `UPDATE accounts SET held = 1 WHERE id = '{closed}'`},
	{"hold_accounts", "{live hold}", "in EUR", `UPDATE holds SET currency = 'EUR' WHERE id = '{live hold}'`},
	{"hold_accounts", "{live hold}", "is closed", `UPDATE holds SET to_account = '{closed}' WHERE id = '{live hold}'`},
	{
		"hold_capture", "{captured hold}", "does not move",
		`UPDATE holds SET captured = 401 WHERE id = '{captured hold}'`,
	},
	{
		"hold_capture", "{captured hold}", "does not move",
		`UPDATE holds SET to_account = '{revenue}' WHERE id = '{captured hold}'`,
	},
	{
		"hold_capture", "{captured hold}", "does not move",
		`UPDATE holds SET transaction_id = NULL WHERE id = '{captured hold}'`,
	},
	{
		"hold_capture", "{released hold}", "captured 0",
		`UPDATE holds SET status = 'captured' WHERE id = '{released hold}'`,
	},
	{
		"hold_capture", "{captured hold}", "is released",
		`UPDATE holds SET status = 'released' WHERE id = '{captured hold}'`,
	},
	{"capture_hold", "{capture}", "0 holds", `DELETE FROM holds WHERE id = '{captured hold}'`},

	{
		"order_status", "{paid payment}", "ends at paid",
		`UPDATE orders SET status = 'settled' WHERE id = '{paid payment}'`,
	},
	{"order_status", "{transfer}", "no history", `DELETE FROM order_history WHERE order_id = '{transfer}'`},
	{"order_status", "{transfer}", "does not exist", `DELETE FROM orders WHERE id = '{transfer}'`},
	{"order_status", "{transfer}", "version 1", `UPDATE orders SET version = 1 WHERE id = '{transfer}'`},
	{
		"order_history", "{transfer}", "stood at 'created'",
		`DELETE FROM order_history WHERE order_id = '{transfer}' AND to_status = 'paying'`,
	},
	{
		"order_history", "{created transfer}", "begins as paid",
		`UPDATE order_history SET to_status = 'paid' WHERE order_id = '{created transfer}'`,
	},
	{
		"order_history", "{transfer}", "from settled to returned",
		`INSERT INTO order_history VALUES ('{transfer}', 9, 'settled', 'returned', '', NULL, now())`,
	},
	{
		"checkout_paid_once", "{settled payment}", "does not exist",
		`UPDATE orders SET checkout_id = 'chk_1' WHERE id = '{settled payment}'`,
	},
	{
		"checkout_paid_once", "{settled payment}", "not the payment that completed",
		`INSERT INTO checkouts (id, tenant, status, url, secret_hash, amount, currency, terms, return_url, actor, scopes,
			business_line, payment_id, expires_at, version, created_at, updated_at)
		VALUES ('chk_1', 'default', 'complete', '', '', 1, 'USD', '{}', '', '', '{}', '', 'pay_1', now(), 2, now(), now());
		UPDATE orders SET checkout_id = 'chk_1' WHERE id = '{settled payment}'`,
	},
	{"payout_run", "{payout}", "does not list it", `UPDATE orders SET payout_run_id = 'run_1' WHERE id = '{payout}'`},
	{
		"payment_capture", "{paying payment}", "taken off its amount",
		`UPDATE orders SET authorized = '{"manual": true, "let_go": 1}' WHERE id = '{paying payment}'`,
	},
	{
		"payment_capture", "{paying payment}", "never authorized",
		`UPDATE orders SET authorized = '{"manual": true, "capture": 1}' WHERE id = '{paying payment}'`,
	},
	{
		"payment_capture", "{paying payment}", "though only",
		`UPDATE orders SET authorized = jsonb_build_object('at', created_at, 'capture', amount + 1)
			WHERE id = '{paying payment}'`,
	},
	{
		"payment_capture", "{settled payment}", "was to capture 1,",
		`UPDATE orders SET authorized = jsonb_build_object('at', created_at, 'capture', 1)
			WHERE id = '{settled payment}'`,
	},
	{"order_due", "{paying payment}", "never wake", `UPDATE orders SET due_at = NULL WHERE id = '{paying payment}'`},
	{
		"order_shares", "{paying payment}", "sum to 1,",
		`UPDATE orders SET shares = jsonb_set(shares, '{0,minor}', '1') WHERE id = '{paying payment}'`,
	},
	{
		"order_shares", "{paying payment}", "share of 0",
		`UPDATE orders SET shares = shares || '{"minor": "x"}' WHERE id = '{paying payment}'`,
	},
	{"order_shares", "{paid payment}", "sum to 0", `UPDATE orders SET shares = 'null' WHERE id = '{paid payment}'`},
	{
		"order_holds", "{paying refund}", "not on hold",
		`UPDATE holds SET status = 'released' WHERE order_id = '{paying refund}'`,
	},
	{"order_holds", "{paying refund}", "not on hold", `UPDATE holds SET amount = 1 WHERE order_id = '{paying refund}'`},
	{
		"order_holds", "{failed refund}", "is live",
		`UPDATE holds SET status = 'held' WHERE order_id = '{failed refund}'`,
	},
	{
		"refund_limit", "{settled payment}", "sum to 10001",
		`UPDATE orders SET amount = 7901 WHERE id = '{paying refund}'`,
	},
	{
		"refund_limit", "{payment refunded twice}", "sum to 14000",
		`DELETE FROM breaks WHERE order_id = '{forced refund}'`,
	},
	{"refund_limit", "{settled payment}", "in EUR", `UPDATE orders SET currency = 'EUR' WHERE id = '{paying refund}'`},
	{
		"refund_limit", "{paying refund}", "no payment",
		`UPDATE orders SET payment_id = '{transfer}' WHERE id = '{paying refund}'`,
	},
	{
		"refund_share_limit", "{settled payment}", "share of 1000",
		`UPDATE orders SET shares = '[{"account": "{revenue}", "minor": 1400}]' WHERE id = '{paying refund}'`,
	},
	{
		"amount_refunded", "{settled payment}", "2100 went out",
		`UPDATE orders SET amount_refunded = 3300 WHERE id = '{settled payment}'`,
	},
	{
		"amount_refunded", "{paid payment}", "0 of 4000",
		`UPDATE orders SET status = 'refunded' WHERE id = '{paid payment}'`,
	},

	{
		"order_holds", "{escrowed payment}", "not on hold",
		`UPDATE holds SET status = 'released' WHERE order_id = '{escrowed payment}'`,
	},
	{
		"escrow_held", "{escrowed payment}", "has 10000 held",
		`UPDATE orders SET shares = jsonb_set(shares, '{0,held}', '10000') WHERE id = '{escrowed payment}'`,
	},
	{
		"refund_share_limit", "{escrowed payment}", "gives back 10001",
		`UPDATE disputes SET shares = jsonb_set(shares, '{0,minor}', '10001')`,
	},
	{"dispute_shares", "{dispute}", "suspense 1 of 3000", `UPDATE disputes SET in_suspense = 1`},
	{"dispute_shares", "{dispute}", "no payment", `UPDATE disputes SET payment_id = '{paid payment}'`},
	{"dispute_shares", "{dispute}", "with 0 won", `UPDATE disputes SET status = 'partly_won'`},
	{
		"outside_refund", "{paid payment}", "no break",
		`INSERT INTO outside_refunds VALUES ('c', 're', '{paid payment}', 1, false, NULL)`,
	},
	{
		"outside_refund", "{paid payment}", "has not booked",
		`INSERT INTO outside_refunds VALUES ('c', 're', '{paid payment}', 1, false, '{failed refund}')`,
	},
	{
		"dispute_response", "{dispute}", "nothing is due",
		`UPDATE disputes SET response = '{"key": "k", "type": "evidence", "status": "pending"}'`,
	},
	{
		"dispute_response", "{dispute}", "but it is open",
		`UPDATE disputes SET response = '{"key": "k", "type": "acceptance", "status": "submitted"}'`,
	},
	{"amount_disputed", "{escrowed payment}", "come to 3000", `UPDATE orders SET amount_disputed = 0`},
	{"dispute_postings", "{escrowed payment}", "ledger has 3000", `UPDATE disputes SET status = 'won'`},
	{"account_owed", "{debtor}", "sum to 1100", `UPDATE accounts SET owed = 0`},
	{"debt_postings", "{debtor}", "come to 1100", `UPDATE debts SET amount = 1`},
	{"line_order", "market/dispute/dp", "no dispute", `UPDATE disputes SET channel_ref = 'other'`},
	{"channel_conversion", "default/market/GBP", "come to 8000", `DELETE FROM accounts WHERE role = 'conversion'`},
	{
		"order_postings", "{payout}", "is on {revenue}",
		`UPDATE orders SET shares = jsonb_set(shares, '{1,fee_to}', '"{bob}"') WHERE id = '{payout}'`,
	},

	{
		"order_booked", "{paid payment}", "but not booked",
		`UPDATE orders SET booked_at = NULL WHERE id = '{paid payment}'`,
	},
	{
		"order_booked", "{paying payment}", "money has moved",
		`UPDATE orders SET moved = 1 WHERE id = '{paying payment}'`,
	},
	{
		"order_booked", "{paying payment}", "but booked",
		`UPDATE orders SET booked_at = now() WHERE id = '{paying payment}'`,
	},
	{"order_booked", "{transfer}", "but booked", `UPDATE orders SET status = 'failed' WHERE id = '{transfer}'`},
	{
		"order_booked", "{returned refund}", "time of return",
		`UPDATE orders SET returned_at = NULL WHERE id = '{returned refund}'`,
	},
	{"order_booked", "{transfer}", "moved 1 USD", `UPDATE orders SET moved = 1 WHERE id = '{transfer}'`},
	{"order_transactions", "{transfer}", "no transfer", `DELETE FROM transactions WHERE order_id = '{transfer}'`},
	{
		"order_transactions", "{returned refund}", "no return",
		`DELETE FROM transactions WHERE order_id = '{returned refund}' AND type = 'return'`,
	},
	{
		"order_transactions", "{failed transfer}", "{purchase}",
		`UPDATE transactions SET order_id = '{failed transfer}' WHERE id = '{purchase}'`,
	},
	{
		"order_transactions", "{purchase}", "payment transaction",
		`UPDATE transactions SET type = 'payment' WHERE id = '{purchase}'`,
	},
	{
		"order_postings", "{settled payment}", "debits 2000, not 1000",
		`UPDATE entries SET amount = amount * 2 WHERE transaction_id = ` + ofOrder + `'{settled payment}')`,
	},
	{
		"order_postings", "{transfer}", "is on {bob}",
		`UPDATE orders SET shares = '[{"account": "{unused}", "minor": 200}]' WHERE id = '{transfer}'`,
	},
	{
		"order_postings", "{balance refund}", "is on {alice}",
		`UPDATE orders SET to_account = '{bob}' WHERE id = '{balance refund}'`,
	},
	{
		"order_postings", "{diverted refund}", "is on {suspense}",
		`UPDATE accounts SET status = 'normal' WHERE id = '{leaver}'`,
	},
	{"order_postings", "{late payment}", "not 1", `UPDATE orders SET moved = 1 WHERE id = '{late payment}'`},
	{
		"order_postings", "{settled payment}", "lacks entry 2",
		`DELETE FROM entries WHERE position > 1 AND transaction_id = ` + ofOrder + `'{settled payment}')`,
	},
	{
		"order_postings", "{settled payment}", "none of its shares",
		`UPDATE orders SET shares = shares - 1 WHERE id = '{settled payment}'`,
	},
	{
		"payment_accepted", "{paid payment}", "no approved resolution",
		`UPDATE order_history SET from_status = 'failed' WHERE order_id = '{paid payment}' AND to_status = 'paid'`,
	},
	{
		"order_suspense", "{diverted refund}", "leave 8000",
		`UPDATE orders SET in_suspense = 0 WHERE id = '{diverted refund}'`,
	},

	{
		"order_settled", "{settled payment}", "no statement line",
		`UPDATE statement_lines SET transaction_id = NULL WHERE order_id = '{settled payment}'`,
	},
	{"stand_in", "brk_1", "does not exist", standIn},
	{
		"stand_in", "brk_1", "booked as well",
		standIn + `; UPDATE transactions SET type = 'adjustment' WHERE id = '{funding}'`,
	},
	{"order_settled", "{transfer}", "no time", `UPDATE orders SET settled_at = NULL WHERE id = '{transfer}'`},
	{
		"order_settled", "{late payment}", "has not settled",
		`UPDATE orders SET settled_at = NULL WHERE id = '{late payment}'`,
	},
	{"order_settled", "{settled payment}", "have '60'", `UPDATE orders SET fee = NULL WHERE id = '{settled payment}'`},
	{
		"line_order", "acme/payment/paid payment", "with 3900",
		`UPDATE statement_lines SET transaction_id = '{settlement}'`,
	},
	{
		"line_order", "acme/payment/late payment", "no order",
		`UPDATE statement_lines SET order_id = NULL WHERE order_id = '{late payment}'`,
	},
	{
		"line_order", "acme/return/returned refund", "no return",
		`UPDATE statement_lines SET order_id = '{paid refund}' WHERE type = 'return'`,
	},
	{"settlement_lines", "{settlement}", "lines come to", `DELETE FROM statement_lines WHERE type = 'return'`},
	{"settlement_lines", "{settlement}", "no statement line", `DELETE FROM statement_lines`},
	{
		"settlement_lines", "{funding}", "no settlement",
		`UPDATE statement_lines SET transaction_id = '{funding}' WHERE type = 'return'`,
	},
	{
		"channel_receivable", "{receivable}", "come to 29000",
		`DELETE FROM statement_lines WHERE order_id = '{settled payment}'`,
	},
	{
		"channel_receivable", "default/acme/EUR", "come to 3000",
		`DELETE FROM accounts WHERE role = 'receivable' AND currency = 'EUR'`,
	},
	{
		"channel_payable", "{payable}", "come to 21100",
		`DELETE FROM statement_lines WHERE order_id = '{settled refund}'`,
	},
	{"channel_payable", "{payable}", "come to 18900", `DELETE FROM statement_lines WHERE type = 'return'`},
	{"channel_suspense", "{suspense}", "come to 0", `UPDATE orders SET in_suspense = 0 WHERE id = '{diverted refund}'`},
	{"channel_fees", "{fees}", "come to 49", `UPDATE statement_lines SET fee = 0 WHERE order_id = '{settled payment}'`},
	{
		"channel_in_transit", "default/acme/USD", "come to -",
		`UPDATE statement_lines SET type = 'withdrawal' WHERE type = 'return'`,
	},
	{
		"line_order", "acme/return/returned refund", "as netted",
		`UPDATE statement_lines SET netted = true WHERE type = 'return'`,
	},
	{"channel_bank", "{fees}", "come to 13891", `UPDATE accounts SET role = 'bank' WHERE id = '{fees}'`},
	{
		"arrival_withdrawal", "acme/return/returned refund", "no such withdrawal",
		`UPDATE statement_lines SET withdrawal_channel = 'acme', withdrawal_ref = 'w' WHERE type = 'return'`,
	},
	{
		"remittance_payouts", "rmt_1", "its rows are 0",
		`INSERT INTO remittances VALUES ('rmt_1', 'default', 'acme', 'USD', 1, 100, '', NULL, '', now())`,
	},
	{
		"remittance_payouts", "rmt_1", "not payouts of acme",
		`INSERT INTO remittances VALUES ('rmt_1', 'default', 'acme', 'USD', 1, 100, '', NULL, '', now());
		INSERT INTO remitted_payouts VALUES ('{transfer}', 'default', 'rmt_1')`,
	},
	{
		"remittance_payouts", "rmt_1", "whether it is voided",
		`INSERT INTO remittances VALUES ('rmt_1', 'default', 'acme', 'USD', 1, 100, '', NULL, '', now());
		INSERT INTO voided_payouts SELECT 'rmt_1', id, tenant FROM orders WHERE kind = 'payout' LIMIT 1`,
	},
	{
		"bank_days", "acme/USD", "no statement reaches",
		`INSERT INTO bank_days VALUES ('acme', 'USD', '2024-03-01', 'default')`,
	},
	{
		"bank_proof", "{balance}", "no statement has that day",
		`INSERT INTO bank_proofs VALUES ('{balance}', 'default', 'acme', '2024-03-01', 0, 0)`,
	},
	{
		"entry_parts", "acme/b1", "its parts come to",
		`UPDATE statement_lines SET part_of = 'b1', channel_ref = 'b1#1'
		WHERE order_id = '{settled payment}' AND type = 'payment';
		INSERT INTO bank_entries SELECT channel, date, part_of, tenant, 1, currency FROM statement_lines
		WHERE part_of = 'b1'`,
	},
	{"statement_original", "{statement}", "has 0 of", `DELETE FROM statement_blocks`},
	{"channel_balance", "{balance}", "come to 13891", `UPDATE accounts SET balance = 0 WHERE id = '{balance}'`},
}
