package orderseed

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/payees"
	sm "github.com/payloom/payloom/statemachine"
)

// mostPerPayment is the largest payment that a seeded seller gets, in minor units.
const mostPerPayment = 50_000

// Market describes sellers who are alike but for the amounts of their payments.
type Market struct {
	Tenant   id.Tenant
	Currency money.Currency
	// Plan is at its first version, frees a share a business day after its payment, and has no reserve.
	Plan id.SettlementPlan

	Model        id.Order // a payment to one account with no plan, which Channel has taken
	Channel      string
	PaymentsEach int
	ReleaseAt    time.Time

	Bank        string
	Destination wire.Pairs
	Keyring     secrets.Keyring
}

// Sellers stores accounts with a payee each, and with paid payments whose shares are pending.
// It returns the sum of the payments, in minor units.
func (m Market) Sellers(ctx context.Context, db *postgres.DB, count int) (total int64, err error) {
	sellers := make([]id.Account, count)
	var sales []sale
	for n := range sellers {
		sellers[n] = id.New[id.Account]()
		for range m.PaymentsEach {
			sales = append(sales, m.newSale(sellers[n]))
			total += sales[len(sales)-1].share.Minor
		}
	}
	return total, db.InTx(ctx, func(tx pgx.Tx) error {
		var batch pgx.Batch
		if err := m.queueSellers(&batch, sellers); err != nil {
			return err
		}
		m.queueSales(&batch, sales)
		if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
			return err
		}
		return m.post(ctx, tx, sales)
	})
}

type sale struct {
	order id.Order
	share sm.Share
}

func (m Market) newSale(seller id.Account) sale {
	minor := 1 + rand.Int64N(mostPerPayment)
	return sale{id.NewOrder(m.Model.Prefix()), sm.Share{
		Account: seller, Minor: minor, Held: minor, Hold: id.New[id.Hold](),
		Holding: sm.Holding{
			Plan: m.Plan, Version: 1, OnPaid: true, DelayDays: 1, Stage: sm.AllHeld, PendingUntil: m.ReleaseAt,
		},
	}}
}

func (m Market) queueSellers(batch *pgx.Batch, sellers []id.Account) error {
	saved, sealed := make([]id.Payee, len(sellers)), make([]string, len(sellers))
	for n := range sellers {
		saved[n] = id.New[id.Payee]()
		destination, err := payees.Seal(m.Keyring, saved[n].String(), m.Destination)
		if err != nil {
			return err
		}
		sealed[n] = string(*destination)
	}
	batch.Queue(`
		INSERT INTO accounts (id, payee_id, tenant, currency, settlement_plan_id, type, status, name, gl_code,
			description, version, posted_at, created_at)
		SELECT *, $3, $4, $5, 'wallet', 'normal', '', '', '', 1, now(), now() FROM unnest($1::text[], $2::text[])`,
		sellers, saved, m.Tenant, m.Currency, m.Plan)
	batch.Queue(`
		INSERT INTO payees (id, account_id, destination, tenant, channel, masked, status, last_chosen, changed_at,
			created_at, updated_at)
		SELECT *, $4, $5, $6, 'active', true, now(), now(), now() FROM unnest($1::text[], $2::text[], $3::text[])`,
		saved, sellers, sealed, m.Tenant, m.Bank, payees.Masked(m.Destination))
	return nil
}

func (m Market) queueSales(batch *pgx.Batch, sales []sale) {
	columns := postgres.Arrays(sales, func(s sale) []any { return []any{&s.order, &s.share.Account, &s.share} })
	orders := slicex.Map(sales, func(s sale) id.Order { return s.order })
	batch.Queue(`
		INSERT INTO orders SELECT copy.* FROM orders model,
			unnest($1::text[], $2::text[], $3::jsonb[]) AS given (id, seller, share),
			jsonb_populate_record(model, jsonb_build_object(
				'id', given.id, 'to_account', seller, 'amount', share -> 'minor', 'moved', share -> 'minor',
				'channel_ref', 'ch_' || given.id, 'shares', jsonb_build_array(share), 'created_at', now())) AS copy
		WHERE model.id = $4`, append(columns, m.Model)...)
	batch.Queue(`INSERT INTO order_parties (order_id, account_id) SELECT * FROM unnest($1::text[], $2::text[])`,
		columns[0], columns[1])
	batch.Queue(`
		INSERT INTO order_history (order_id, version, from_status, to_status, cause, created_at)
		SELECT copy, version, from_status, to_status, cause, now() FROM unnest($2::text[]) AS copy, order_history
			WHERE order_id = $1`, m.Model, orders)
}

func (m Market) post(ctx context.Context, tx pgx.Tx, sales []sale) error {
	accounts, err := ledger.AccountsOfChannel(ctx, tx, m.Tenant, m.Channel, m.Currency)
	if err != nil {
		return err
	}
	results, err := ledger.Post(ctx, tx, slicex.Map(sales, func(s sale) ledger.Change {
		seller, amount := s.share.Account, m.Currency.Of(s.share.Minor)
		return ledger.Change{
			Actor: access.System(m.Tenant),
			Post: &ledger.Draft{
				ID: id.New[id.Transaction](), Type: wire.TransactionTypePayment, Order: s.order,
				Postings: []ledger.Posting{{From: accounts.Receivable, To: seller, Amount: amount}},
			},
			Withhold: []ledger.Hold{{
				ID: s.share.Hold, Order: s.order, Purpose: wire.HoldPurposePending, ReleaseAt: &m.ReleaseAt,
				Posting: ledger.Posting{From: seller, To: seller, Amount: amount},
			}},
		}
	}))
	for _, result := range results {
		if result.Refused != nil {
			return result.Refused
		}
	}
	return err
}
