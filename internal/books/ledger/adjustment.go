package ledger

import (
	"context"
	"fmt"
	"maps"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
)

// CheckAdjustment returns an adjustment's postings, or what would refuse it whatever the balances.
func (s *Service) CheckAdjustment(
	ctx context.Context, actor access.Actor, request wire.NewTransaction,
) ([]Posting, error) {
	change, err := Adjustment(actor, request)
	if err != nil {
		return nil, err
	}
	if change.Post.dateIsChosen {
		if err := CheckAccountingDate(ctx, s.db, actor.Tenant, change.Post.AccountingDate); err != nil {
			return nil, err
		}
	}
	var named []id.Account
	for _, posting := range change.Post.Postings {
		named = append(named, posting.From, posting.To)
	}
	accounts, err := ReadAccountStates(ctx, s.db, named)
	if err != nil {
		return nil, err
	}
	for n, account := range named {
		if _, refused := accounts.Usable(change.Actor, account, Source,
			change.Post.Postings[n/2].Amount.Currency); refused != nil {
			return nil, refused.At(fmt.Sprintf("postings[%d].%s", n/2, [...]string{"from", "to"}[n%2]))
		}
	}
	return change.Post.Postings, nil
}

// Adjust posts a correction that two operators have agreed on.
func (s *Service) Adjust(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewTransaction,
) (wire.Transaction, error) {
	change, err := Adjustment(actor, request)
	if err != nil {
		return wire.Transaction{}, err
	}
	return s.awaitTransaction(ctx, actor, s.committer.submit(ctx, once, change.Post.ID.String(), change))
}

// Adjustment returns the change for an approved correction. It may name a channel's own accounts, and no risk rule
// stops it.
func Adjustment(actor access.Actor, request wire.NewTransaction) (Change, error) {
	if actor.Approval == "" {
		return Change{}, problem.New(problem.Forbidden, "an adjustment needs an approval")
	}
	draft, err := readNewTransaction(request)
	if err != nil {
		return Change{}, err
	}
	draft.Type, draft.Metadata = wire.TransactionTypeAdjustment, wire.Pairs{}
	maps.Copy(draft.Metadata, request.Metadata)
	draft.Metadata["approval"] = actor.Approval.String()
	return Change{Actor: access.System(actor.Tenant).For(actor.Name), Post: draft}, nil
}
