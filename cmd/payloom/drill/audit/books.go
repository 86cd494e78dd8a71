package audit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// Books is one tenant's rows at one moment.
type Books struct {
	Accounts     map[ID]Account
	Transactions map[ID]Transaction
	Holds        map[ID]Hold
	Orders       map[ID]Order
	Disputes     map[ID]Dispute
	Breaks       map[ID]Break // the open ones
	Events       map[ID]Event
	Proposals    map[ID]Proposal
	Closes       map[ID]Close
	Seals        map[ID]Seal // by date
	Remittances  map[ID]Remittance
	Runs         map[ID]Run
	Checkouts    map[ID]Checkout
	Methods      map[ID]Method
}

// Account is an account as it is stored.
type Account struct {
	ID                  ID
	Key, Type, Currency string
	Channel             string
	Role                ID
	Balance, Held, Owed int64
	Overdraft           int64
}

// Transaction is a transaction with its entries.
type Transaction struct {
	ID              ID
	Key, Type       string
	Order, Reverses ID
	Resolves        ID // a break
	Date            ID
	Entries         []Entry
}

// Entry is one account's part in a transaction. A debit is a negative credit.
type Entry struct {
	Account          ID
	Currency         string
	Sequence, Credit int64
}

// Hold is a client's hold, or an order's.
type Hold struct {
	ID                 ID
	Key, Status        string
	From, To           ID
	Amount             int64
	Order, Transaction ID
}

// Order is a payment, refund, transfer or payout.
type Order struct {
	ID                    ID
	Key                   string
	Kind                  Kind
	Status, Currency      string
	Amount, Refunded      int64
	Payment               ID
	Channel               string
	Automatic, ViaChannel bool
	// Due says that the platform means to look at the order again.
	Due bool
	// Run is the payout run that has made it, if one has.
	From, Run ID
	CreatedAt time.Time
	SettledAt *time.Time // when it first was
	// The platform makes a payment by itself for a checkout, for an account's top-up, and to void another's card.
	Checkout, TopsUp, DuplicateOf ID
}

// Dispute is a dispute as it is stored.
type Dispute struct {
	ID, Payment ID
	Status      string
	Amount      int64
	Submitted   bool // its evidence
}

// Break is something that the platform has left to a person.
type Break struct {
	ID, Order    ID
	Kind, Detail string
}

// Event is an event, and the object that it is about.
type Event struct {
	ID, Object ID
	Type       string
}

// ReadBooks reads one snapshot of a tenant's books.
func ReadBooks(ctx context.Context, conn *pgx.Conn, tenant string) (b Books, err error) {
	err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly},
		func(tx pgx.Tx) error {
			own := snapshot{tx, tenant}
			return errors.Join(
				read(ctx, own, &b.Accounts, func(a Account) ID { return a.ID }, `
				SELECT id, description, type, currency, coalesce(channel, ''), coalesce(role, ''), balance, held, owed,
					overdraft_limit
				FROM accounts WHERE tenant = $1`),
				// A full join, so that entries with no transaction and transactions with no entries both show.
				read(ctx, own, &b.Transactions, func(t Transaction) ID { return t.ID }, `
				SELECT id, coalesce(description, ''), coalesce(type, ''), coalesce(order_id, ''),
					coalesce(reverses, ''), CASE WHEN type = 'adjustment' AND reference ^@ 'brk_' THEN reference
						ELSE '' END,
					coalesce(accounting_date::text, ''), coalesce(legs, '[]')
				FROM (SELECT * FROM transactions WHERE tenant = $1) headed FULL JOIN (
					SELECT transaction_id AS id,
						json_agg(json_build_object('Account', account_id, 'Currency', currency, 'Sequence', sequence,
							'Credit', -amount)) AS legs
					FROM entries WHERE tenant = $1 GROUP BY transaction_id
				) posted USING (id)`),
				read(ctx, own, &b.Holds, func(h Hold) ID { return h.ID }, `
				SELECT id, description, status, from_account, to_account, amount, coalesce(order_id, ''),
					coalesce(transaction_id, '') FROM holds WHERE tenant = $1`),
				read(ctx, own, &b.Orders, func(o Order) ID { return o.ID }, `
				SELECT id, description, kind, status, currency, amount, amount_refunded, coalesce(payment_id, ''),
					channel, from_suspense, channel NOT IN ('', 'balance'), due_at IS NOT NULL,
					coalesce(from_account, ''), coalesce(payout_run_id, ''), created_at,
					(SELECT min(h.created_at) FROM order_history h WHERE h.order_id = o.id AND to_status = 'settled'),
					coalesce(checkout_id, ''),
					coalesce((SELECT account_id FROM top_up_payments WHERE payment_id = o.id), ''),
					coalesce(duplicate_of, '')
				FROM orders o WHERE tenant = $1`),
				read(ctx, own, &b.Disputes, func(d Dispute) ID { return d.ID }, `
				SELECT id, payment_id, status, amount, evidence_submitted_at IS NOT NULL
				FROM disputes WHERE tenant = $1`),
				read(ctx, own, &b.Checkouts, func(c Checkout) ID { return c.ID }, `
				SELECT id, terms ->> 'description', status, coalesce(payment_id, '') FROM checkouts WHERE tenant = $1`),
				read(ctx, own, &b.Methods, func(m Method) ID { return m.ID },
					`SELECT id, description FROM payment_methods WHERE tenant = $1`),
				read(ctx, own, &b.Breaks, func(b Break) ID { return b.ID }, `
				SELECT id, coalesce(order_id, ''), kind, detail FROM breaks WHERE tenant = $1 AND status = 'open'`),
				read(ctx, own, &b.Events, func(e Event) ID { return e.ID }, `
				SELECT id, coalesce(transaction_id, data ->> 'id', ''), type FROM events WHERE tenant = $1`),
				read(ctx, own, &b.Proposals, func(p Proposal) ID { return p.ID }, `
				SELECT id, reason, status, proposer, coalesce(decider, ''), result FROM approvals WHERE tenant = $1`),
				read(ctx, own, &b.Closes, func(c Close) ID { return c.ID }, `
				SELECT id, description, status, date::text, concat_ws(': ', failure_detail, violations[1])
				FROM closes WHERE tenant = $1`),
				read(ctx, own, &b.Seals, func(s Seal) ID { return s.Date }, `
				SELECT date::text, (date - 1)::text, transactions, hash, coalesce(previous_hash, '')
				FROM closed_days WHERE tenant = $1`),
				read(ctx, own, &b.Runs, func(r Run) ID { return r.ID },
					`SELECT id, description, status FROM payout_runs WHERE tenant = $1`),
				read(ctx, own, &b.Remittances, func(r Remittance) ID { return r.ID },
					`SELECT id, description FROM remittances WHERE tenant = $1`))
		})
	if err != nil {
		return Books{}, fmt.Errorf("read the books: %w", err)
	}
	return b, nil
}

type snapshot struct {
	tx     pgx.Tx
	tenant string
}

func read[Row any](ctx context.Context, from snapshot, into *map[ID]Row, id func(Row) ID, query string) error {
	rows, _ := from.tx.Query(ctx, query, from.tenant)
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Row])
	*into = make(map[ID]Row, len(all))
	for _, row := range all {
		(*into)[id(row)] = row
	}
	return err
}

func (o Order) open() bool { return o.Status == "created" || o.Status == "paying" }

func (o Order) refused() bool { return o.Status == "failed" || o.Status == "canceled" }

// happened says that the order's money moved, even if it came back.
func (o Order) happened() bool { return !o.open() && !o.refused() }

// stands says that the order's money moved and has not been returned.
func (o Order) stands() bool { return o.happened() && o.Status != "returned" }
