package risk

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const maxBacktestPostings = 20_000

// The newest direct transactions and callers' holds, a row for each posting. A balance is the one before the
// transaction's first entry on that account, or for a hold the one after the last entry before it.
const selectPastPostings = `
	WITH movement AS (
		(SELECT id, 'transaction' AS kind, business_line, reference, description, metadata, created_at FROM transactions
		WHERE tenant = $1 AND id >= 'txn_' || $4 AND id < 'txn_' || $5 AND created_at >= $2 AND created_at < $3
			AND type = 'direct' ORDER BY id DESC LIMIT $6)
		UNION ALL
		(SELECT id, 'hold', '', reference, description, metadata, created_at FROM holds
		WHERE tenant = $1 AND id >= 'hld_' || $4 AND id < 'hld_' || $5 AND created_at >= $2 AND created_at < $3
			AND order_id IS NULL ORDER BY id DESC LIMIT $6)
		ORDER BY created_at DESC, id DESC LIMIT $6
	)
	SELECT m.id, m.kind, m.business_line, coalesce(m.reference, ''), m.description, m.metadata, m.created_at,
		p.amount, p.currency, p.source, p.source_balance, p.destination, p.destination_balance,
		(SELECT json_strip_nulls(json_build_object('device', device, 'ip', ip, 'user', "user"))
		FROM risk_movements WHERE id = m.id AND position = 0)
	FROM movement m, LATERAL (
		WITH leg AS (
			SELECT *, first_value(balance_before) OVER (PARTITION BY account_id ORDER BY position) AS balance
			FROM entries_of(m.id, m.created_at)
		)
		SELECT debit.position, debit.amount, debit.currency,
			debit.account_id, debit.balance, credit.account_id, credit.balance
		FROM leg debit JOIN leg credit ON debit.amount > 0 AND credit.position = debit.position + 1
		UNION ALL
		SELECT 0, amount, currency,
			from_account, coalesce((SELECT balance_after FROM entries WHERE account_id = from_account
				AND created_at <= m.created_at ORDER BY created_at DESC, sequence DESC LIMIT 1), 0),
			to_account, coalesce((SELECT balance_after FROM entries WHERE account_id = to_account
				AND created_at <= m.created_at ORDER BY created_at DESC, sequence DESC LIMIT 1), 0)
		FROM holds WHERE id = m.id
	) p (position, amount, currency, source, source_balance, destination, destination_balance)
	ORDER BY m.created_at DESC, m.id DESC, p.position LIMIT $7`

type pastPosting struct {
	movement string
	seen     *facts
}

func scanPastPosting(row pgx.CollectableRow) (pastPosting, error) {
	f := &facts{}
	p := pastPosting{seen: f}
	err := row.Scan(&p.movement, &f.Kind, &f.BusinessLine, &f.Reference, &f.Description, &f.Metadata, &f.Now,
		&f.AmountMinor, &f.Currency, &f.Account.ID, &f.Account.BalanceMinor,
		&f.Counterparty.ID, &f.Counterparty.BalanceMinor, &f.Context)
	return p, err
}

// pastMovements returns the period's newest transactions and holds, and whether it has more.
func (s *Service) pastMovements(ctx context.Context, tenant id.Tenant, request wire.NewBacktest, limit int,
) (past []pastSubject, more bool, err error) {
	since, before := wire.OrZero(request.Since), *cmp.Or(request.Before, &farFuture)
	postings, err := postgres.All(ctx, s.db, scanPastPosting, selectPastPostings, tenant, since, before,
		id.Floor(since.Add(-id.OrderSlack)), id.Floor(before.Add(id.OrderSlack)), limit+1, maxBacktestPostings+1)
	if err != nil {
		return nil, false, err
	}
	for _, p := range postings {
		if len(past) == 0 || past[len(past)-1].id != p.movement {
			past = append(past, pastSubject{id: p.movement})
		}
		past[len(past)-1].parts = append(past[len(past)-1].parts, p.seen)
	}
	if more = len(past) > limit || len(postings) > maxBacktestPostings; more {
		past = past[:len(past)-1] // It is over the limit, or may lack some of its postings.
	}
	return past, more, s.describeAccounts(ctx, postings)
}

// describeAccounts adds what the books keep no history of, as it is today. Nothing counts as held.
func (s *Service) describeAccounts(ctx context.Context, postings []pastPosting) error {
	var parties []*party
	var accounts []string
	for _, p := range postings {
		parties = append(parties, &p.seen.Account, &p.seen.Counterparty)
		accounts = append(accounts, p.seen.Account.ID.String(), p.seen.Counterparty.ID.String())
	}
	slices.Sort(accounts)
	var batch pgx.Batch
	profiles := ledger.QueueProfiles(&batch, slices.Compact(accounts))
	if err := s.db.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	for _, side := range parties {
		then := side.BalanceMinor
		*side = partyOf(profiles[side.ID])
		side.BalanceMinor, side.AvailableMinor = then, then
	}
	return nil
}

func (s *Service) backtestLedger(ctx context.Context, tenant id.Tenant, draft *expression, request wire.NewBacktest,
	limit int,
) (*wire.LedgerBacktest, error) {
	past, more, err := s.pastMovements(ctx, tenant, request, limit)
	if err != nil {
		return nil, err
	}
	if err := s.measurePast(ctx, tenant, draft, past); err != nil {
		return nil, err
	}
	result := &wire.LedgerBacktest{Tested: len(past), HasMore: more}
	for _, movement := range past {
		seen, failure := movement.firstHit(draft)
		if seen == nil {
			continue
		}
		match := wire.LedgerMatch{
			Object: movement.id, Amount: seen.Currency.Of(seen.AmountMinor).Decimal(),
			Currency: seen.Currency, CreatedAt: seen.Now,
		}
		if failure != nil {
			result.Errors++
			match.Error = failure.Error()
		} else {
			result.Matched++
		}
		if len(result.Matches) < maxMatchesShown {
			result.Matches = append(result.Matches, match)
		}
	}
	return result, nil
}

// firstHit returns the first posting that the expression matches or errs on, or nil.
func (p pastSubject) firstHit(draft *expression) (*facts, error) {
	for _, seen := range p.parts {
		matched, err := draft.matches(seen)
		if err != nil {
			return seen, err
		}
		if matched {
			return seen, nil
		}
	}
	return nil, nil
}
