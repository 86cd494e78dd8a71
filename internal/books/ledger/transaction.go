package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Transaction is a set of entries that sum to zero in each currency.
type Transaction struct {
	ID           id.Transaction
	Tenant       id.Tenant
	Type         wire.TransactionType
	Order        id.Order
	Reverses     id.Transaction
	ReversedBy   id.Transaction
	Actor        access.Name
	BusinessLine string
	validate.Notes
	AccountingDate calendar.Date
	CreatedAt      time.Time
	Entries        []Entry // each posting's debit, then its credit
}

const selectTransactions = `
	SELECT id, tenant, type, order_id, reverses, (SELECT id FROM transactions WHERE reverses = t.id), actor,
		business_line,
		coalesce(reference, ''), description, metadata, accounting_date, created_at,
		ARRAY(
			SELECT json_build_object('Account', account_id, 'Sequence', sequence, 'BalanceBefore', balance_before,
				'BalanceAfter', balance_after, 'Debit', json_build_object('minor', amount, 'currency', currency))
			FROM entries_of(t.id, t.created_at) ORDER BY position
		)
	FROM transactions t`

func scanTransaction(row pgx.CollectableRow) (*Transaction, error) {
	var t Transaction
	return &t, row.Scan(&t.ID, &t.Tenant, &t.Type, &t.Order, &t.Reverses, &t.ReversedBy, &t.Actor, &t.BusinessLine,
		&t.Reference, &t.Description, &t.Metadata, &t.AccountingDate, &t.CreatedAt, &t.Entries)
}

// Postings returns the pairs of entries.
func (t *Transaction) Postings() []Posting {
	postings := make([]Posting, len(t.Entries)/2)
	for n := range postings {
		debit, credit := t.Entries[2*n], t.Entries[2*n+1]
		postings[n] = Posting{From: debit.Account, To: credit.Account, Amount: debit.Debit}
	}
	return postings
}

// NetCredit returns what the transaction credits to an account, less what it debits, in minor units.
func (t *Transaction) NetCredit(account id.Account) (net int64) {
	for _, entry := range t.Entries {
		if entry.Account == account {
			net -= entry.Debit.Minor
		}
	}
	return net
}

// Key returns the transaction's ID.
func (t *Transaction) Key() id.Transaction { return t.ID }

// EntryCount implements [listing.Bulky].
func (t *Transaction) EntryCount() int { return len(t.Entries) }

// Wire returns the transaction as replies and events give it.
func (t *Transaction) Wire() wire.Transaction {
	reply := wire.Transaction{
		ID: t.ID, Type: t.Type, Order: t.Order, Reverses: t.Reverses, ReversedBy: t.ReversedBy,
		Actor: string(t.Actor), ActorType: t.Actor.Type(), BusinessLine: t.BusinessLine,
		Reference: t.Reference, Description: t.Description, Metadata: t.Metadata,
		AccountingDate: string(t.AccountingDate), CreatedAt: t.CreatedAt,
		Entries: make([]wire.Entry, len(t.Entries)),
		Postings: slicex.Map(t.Postings(), func(p Posting) wire.Posting {
			return wire.Posting{From: p.From, To: p.To, Amount: p.Amount.Decimal(), Currency: p.Amount.Currency}
		}),
	}
	for position, entry := range t.Entries {
		reply.Entries[position] = line{Entry: entry, transaction: t, position: position}.Wire()
	}
	return reply
}

// GetTransaction returns a transaction with its entries.
func (s *Service) GetTransaction(
	ctx context.Context, actor access.Actor, transaction id.Transaction,
) (wire.Transaction, error) {
	found, err := s.findTransaction(ctx, actor.Tenant, transaction)
	if err != nil {
		return wire.Transaction{}, err
	}
	return found.Wire(), nil
}

func (s *Service) findTransaction(
	ctx context.Context, tenant id.Tenant, transaction id.Transaction,
) (*Transaction, error) {
	return postgres.One(ctx, s.db, scanTransaction, problem.Missing("transaction", transaction),
		selectTransactions+` WHERE tenant = $1 AND id = $2`, tenant, transaction)
}

// Undoing returns the postings that take a transaction back, last first.
func Undoing(ctx context.Context, tx pgx.Tx, transaction id.Transaction) ([]Posting, error) {
	found, err := postgres.One(ctx, tx, scanTransaction, problem.Missing("transaction", transaction),
		selectTransactions+` WHERE id = $1`, transaction)
	if err != nil {
		return nil, err
	}
	return found.undoing(), nil
}

func (t *Transaction) undoing() (postings []Posting) {
	for _, posting := range slices.Backward(t.Postings()) {
		postings = append(postings, Posting{From: posting.To, To: posting.From, Amount: posting.Amount})
	}
	return postings
}

// AsPosted implements [events.TransactionReader].
func AsPosted(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, ids []id.Transaction,
) (map[id.Transaction]wire.Transaction, error) {
	found, err := postgres.All(ctx, q, scanTransaction, postgres.ByTenantAndIDs(selectTransactions), tenant, ids)
	posted := make(map[id.Transaction]wire.Transaction, len(found))
	for _, t := range found {
		t.ReversedBy = ""
		posted[t.ID] = t.Wire()
	}
	return posted, err
}

// ListTransactions returns a page of transactions.
func (s *Service) ListTransactions(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.Transaction], error) {
	const touches = "id IN (SELECT transaction_id FROM entries WHERE account_id = ?)"
	return s.listTransactions(ctx, actor.Tenant, filter, touches, listing.Place{})
}

// listTransactions takes the condition that a transaction touches an account, and the place at which to stop.
func (s *Service) listTransactions(
	ctx context.Context, tenant id.Tenant, filter listing.Filter, touches string, end listing.Place,
) (wire.Page[wire.Transaction], error) {
	query := listing.Select(selectTransactions, "t", tenant, filter)
	listing.Through(query, end)
	listing.When(query, "type = ?", filter.Type)
	listing.When(query, "order_id = ?", filter.Order)
	listing.When(query, "reference = ?", filter.Reference)
	listing.When(query, touches, filter.Account)
	if err := NarrowToOwner(ctx, s.db, query, tenant, filter.Owner, touches); err != nil {
		return wire.Page[wire.Transaction]{}, err
	}
	return listing.Newest(ctx, s.db, query, scanTransaction)
}
