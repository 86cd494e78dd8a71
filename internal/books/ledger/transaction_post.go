package ledger

import (
	"cmp"
	"context"
	"fmt"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
)

// MaxPostings is how many postings a caller may put in one transaction.
const MaxPostings = 100

// It does not compile if a transaction could have more entries than their IDs can tell apart.
const _ uint = uint(id.MaxEntries - 2*MaxPostings)

// PostTransaction applies a caller's postings, all or none.
func (s *Service) PostTransaction(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewTransaction,
) (wire.Transaction, error) {
	draft, err := readNewTransaction(request)
	if err := cmp.Or(actor.Need(wire.ScopeWrite), err); err != nil {
		return wire.Transaction{}, err
	}
	return s.awaitTransaction(ctx, actor,
		s.committer.submit(ctx, once, draft.ID.String(), s.guarded(Change{Actor: actor, Post: draft}, request.Context)))
}

func readNewTransaction(request wire.NewTransaction) (*Draft, error) {
	if count := len(request.Postings); count == 0 || count > MaxPostings {
		return nil, problem.Invalid("postings", "must have from 1 to %d postings", MaxPostings)
	}
	draft := &Draft{
		ID: id.New[id.Transaction](), Type: wire.TransactionTypeDirect,
		Postings: make([]Posting, len(request.Postings)),
	}
	for n, posting := range request.Postings {
		var in validate.Checker
		draft.Postings[n] = ReadPosting(&in, posting)
		if bad := problem.From(in.Err()); bad != nil {
			return nil, bad.At(fmt.Sprintf("postings[%d].%s", n, bad.Field))
		}
	}
	var in validate.Checker
	draft.Notes = in.Notes(request.Reference, request.Description, request.Metadata)
	in.Pairs("context", request.Context)
	if draft.dateIsChosen = request.AccountingDate != ""; draft.dateIsChosen {
		draft.AccountingDate = in.Date("accounting_date", request.AccountingDate)
	}
	return draft, in.Err()
}

// ReadPosting checks the four fields that say who pays whom how much.
func ReadPosting(in *validate.Checker, posting wire.NewPosting) Posting {
	in.ID("from", posting.From)
	in.ID("to", posting.To)
	if posting.From == posting.To {
		in.Fail("to", "must be another account than from")
	}
	return Posting{
		From: posting.From, To: posting.To,
		Amount: in.Amount("amount", posting.Amount, in.Currency("currency", posting.Currency)),
	}
}

// ReverseTransaction undoes a transaction with an opposite one, which needs the funds like any other.
func (s *Service) ReverseTransaction(
	ctx context.Context, actor access.Actor, once *idempotency.Request, transaction id.Transaction,
	request wire.Reversal,
) (wire.Transaction, error) {
	var in validate.Checker
	notes := in.Notes("", request.Description, request.Metadata)
	if err := cmp.Or(actor.Need(wire.ScopeWrite), in.Err()); err != nil {
		return wire.Transaction{}, err
	}
	// A transaction never changes, so it can be read before anything is locked.
	original, err := s.findTransaction(ctx, actor.Tenant, transaction)
	if err != nil {
		return wire.Transaction{}, err
	}
	if err := checkReversible(original.Type); err != nil {
		return wire.Transaction{}, idempotency.Decline(ctx, s.db, once, err)
	}
	notes.Reference = original.Reference
	draft := &Draft{
		ID: id.New[id.Transaction](), Type: wire.TransactionTypeReversal, Reverses: original.ID,
		Postings: original.undoing(), Notes: notes,
	}
	return s.awaitTransaction(ctx, actor,
		s.committer.submit(ctx, once, draft.ID.String(), Change{Actor: actor, Post: draft}))
}

func checkReversible(original wire.TransactionType) error {
	if original == wire.TransactionTypeDirect || original == wire.TransactionTypeCapture ||
		original == wire.TransactionTypeOpeningBalance {
		return nil
	}
	return problem.New(problem.InvalidState,
		"a %s transaction cannot be reversed: only direct ones, captures and opening balances can, and a payment is "+
			"refunded", original)
}

func reversedAlready(transaction string) *problem.Problem {
	return problem.New(problem.InvalidState, "transaction %s is reversed already", transaction)
}

func (s *Service) awaitTransaction(ctx context.Context, actor access.Actor, submitted *job) (wire.Transaction, error) {
	result, earlier, err := submitted.await(ctx)
	switch {
	case err != nil:
		return wire.Transaction{}, err
	case earlier != "":
		return s.GetTransaction(ctx, actor, id.Transaction(earlier))
	}
	return result.Transaction.Wire(), nil
}
