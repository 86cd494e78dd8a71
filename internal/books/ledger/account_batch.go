package ledger

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// AccountItem is one request of a batch of accounts, and what became of it.
// An item that has an error already is left as it is.
type AccountItem struct {
	Once    *idempotency.Request
	Request wire.NewAccount

	Account wire.Account
	Err     error
}

// pendingItem is an item that is well formed, with the outcome of the latest attempt to commit it.
type pendingItem struct {
	*AccountItem
	opened  account
	earlier *idempotency.Answer
	refused *problem.Problem
}

// OpenAccounts opens independent accounts in order, in one commit, and fills in each item's result.
// The batch's own key only binds it to these items. What each of them got is remembered under its key.
func (s *Service) OpenAccounts(
	ctx context.Context, actor access.Actor, once *idempotency.Request, items []AccountItem,
) error {
	if actor.IsOperator() {
		return problem.New(problem.Forbidden,
			"a batch is for an application's key: operators open one account at a time")
	}
	if err := actor.Need(wire.ScopeWrite); err != nil {
		return err
	}
	if err := s.bindBatch(ctx, once); err != nil {
		return err
	}
	var pending []*pendingItem
	var repeats []*AccountItem
	keys := map[idempotency.Key]bool{}
	for i := range items {
		item := &items[i]
		var given Unopened
		if item.Err == nil {
			given, item.Err = ReadUnopened(actor, item.Request)
		}
		switch {
		case item.Err != nil:
		case keys[item.Once.Key]:
			repeats = append(repeats, item)
		default:
			keys[item.Once.Key] = true
			pending = append(pending, &pendingItem{AccountItem: item, opened: given.account})
		}
	}
	if err := s.db.InTx(ctx, func(tx pgx.Tx) error { return s.openItems(ctx, tx, actor, pending) }); err != nil {
		return err
	}
	if err := s.answerItems(ctx, pending); err != nil {
		return err
	}
	for _, item := range repeats {
		item.Account, item.Err = s.OpenAccount(ctx, actor, item.Once, item.Request)
	}
	return nil
}

func (s *Service) openItems(ctx context.Context, tx pgx.Tx, actor access.Actor, items []*pendingItem) error {
	earlier, err := idempotency.Take(ctx, tx, slicex.Map(items, func(item *pendingItem) idempotency.Claim {
		return idempotency.Claim{Request: item.Once, Object: item.opened.ID.String()}
	}))
	if err != nil {
		return err
	}
	taken, err := AccountsByReference(ctx, tx, actor.Tenant,
		slicex.Map(items, func(item *pendingItem) string { return item.opened.Reference }))
	if err != nil {
		return err
	}
	var opened []account
	var refusals []idempotency.Refusal
	for _, item := range items {
		item.earlier, item.refused = nil, nil
		if answer, repeated := earlier[item.Once.Key]; repeated {
			item.earlier = &answer
			continue
		}
		if reference := item.opened.Reference; reference != "" && taken[reference] != nil {
			err = ReferenceInUse("account", reference)
		} else {
			err = s.checkTerms(ctx, tx, actor, item.opened)
		}
		if item.refused = problem.From(err); item.refused != nil {
			refusals = append(refusals, idempotency.Refusal{Key: item.Once.Key, Problem: item.refused})
			continue
		} else if err != nil {
			return err
		}
		if err := item.opened.auditOpening(ctx, tx, actor); err != nil {
			return err
		}
		taken[item.opened.Reference], opened = &item.opened.AccountState, append(opened, item.opened)
	}
	if err := insertAllOrStartAgain(ctx, tx, opened); err != nil {
		return err
	}
	if err := announceAccounts(ctx, tx, opened); err != nil {
		return err
	}
	return idempotency.Refuse(ctx, tx, refusals)
}

// insertAllOrStartAgain stores accounts whose references were found free. If one has been taken since, the next attempt
// sees it.
func insertAllOrStartAgain(ctx context.Context, tx pgx.Tx, accounts []account) error {
	inserted, err := insertAccounts(ctx, tx, accounts)
	if err == nil && !inserted {
		return postgres.ErrStartAgain
	}
	return err
}

// answerItems gives each item its account as it stands now, or its problem.
func (s *Service) answerItems(ctx context.Context, items []*pendingItem) error {
	waiting := map[id.Account][]*AccountItem{}
	var wanted []id.Account
	for _, item := range items {
		object := item.opened.ID.String()
		switch {
		case item.refused != nil:
			item.Err = item.refused
		case item.earlier != nil:
			object, item.Err = item.Once.Replay(*item.earlier)
		}
		if answer := id.Account(object); item.Err == nil {
			waiting[answer], wanted = append(waiting[answer], item.AccountItem), append(wanted, answer)
		}
	}
	found, err := readAccounts(ctx, s.db, wanted)
	for _, a := range found {
		for _, item := range waiting[a.ID] {
			item.Account = a.Wire()
		}
	}
	return err
}
