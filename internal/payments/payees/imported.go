package payees

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Past is a destination that an account was paid at before the merchant moved to Payloom.
type Past struct {
	wire.NewPayee
	// ForRuns makes it the payee of its account's payout runs. Only an account that never had one takes it, since any
	// later choice is a change that delays those runs.
	ForRuns bool
}

// PastVerdict says what an import makes of one payee. With no refusal, it is new unless it is present.
type PastVerdict struct {
	Payee   id.Payee
	Present bool
	Refusal *problem.Problem

	draft *Payee
}

// CheckPast holds payees to the rules of [Service.Create], and stores nothing.
func (s *Service) CheckPast(
	ctx context.Context, q postgres.Querier, actor access.Actor, past []Past,
) ([]PastVerdict, error) {
	if err := mayChange(actor); err != nil {
		return nil, err
	}
	named := slicex.Map(past, func(p Past) id.Account { return p.Account })
	accounts, err := ledger.ReadAccountStates(ctx, q, named)
	if err != nil {
		return nil, err
	}
	stored, err := postgres.All(ctx, q, scan, selectPayees+` WHERE account_id = ANY($1)`,
		slicex.Map(named, id.Account.String))
	if err != nil {
		return nil, err
	}
	ofAccount := map[id.Account][]*Payee{}
	for _, p := range stored {
		ofAccount[p.Account] = append(ofAccount[p.Account], p)
	}
	chosen, err := lastChosen(ctx, q, named)
	if err != nil {
		return nil, err
	}
	verdicts, asked := make([]PastVerdict, len(past)), map[id.Account]bool{}
	for n, p := range past {
		if p.ForRuns && asked[p.Account] { // One row may name the account by its reference, and another by its ID.
			verdicts[n].Refusal = problem.Invalid("for_payout_runs", "is also true in an earlier row of account %s",
				p.Account)
			continue
		}
		asked[p.Account] = asked[p.Account] || p.ForRuns
		verdicts[n], err = s.judgePast(actor, p, accounts, ofAccount[p.Account], chosen[p.Account])
		if verdicts[n].Refusal = problem.From(err); err != nil && verdicts[n].Refusal == nil {
			return nil, err
		}
	}
	return verdicts, nil
}

func (s *Service) judgePast(
	actor access.Actor, past Past, accounts ledger.AccountStates, others []*Payee, chosen id.Payee,
) (PastVerdict, error) {
	if err := checkNew(past.NewPayee); err != nil {
		return PastVerdict{}, err
	}
	p, err := s.draftFor(accounts, actor, id.New[id.Payee](), past.NewPayee)
	if err != nil {
		return PastVerdict{}, err
	}
	verdict := PastVerdict{Payee: p.ID, draft: p}
	for _, other := range others {
		same, err := s.leadsTo(other, past)
		if err != nil {
			return PastVerdict{}, err
		}
		if same && (!verdict.Present || other.ID == chosen) {
			verdict = PastVerdict{Payee: other.ID, Present: true}
		}
	}
	if past.ForRuns && chosen != verdict.Payee && (chosen != "" || verdict.Present) {
		return PastVerdict{}, problem.Invalid("for_payout_runs", "account %s already has the payee %s: "+
			"choose among its payees through the API or the console", past.Account, cmp.Or(chosen, verdict.Payee))
	}
	return verdict, nil
}

func (s *Service) leadsTo(p *Payee, past Past) (bool, error) {
	destination, err := p.Destination(s.keyring)
	return p.Channel == past.Channel && maps.Equal(destination, past.Destination), err
}

func lastChosen(ctx context.Context, q postgres.Querier, accounts []id.Account) (map[id.Account]id.Payee, error) {
	type choice struct {
		Account id.Account
		Payee   id.Payee
	}
	all, err := postgres.All(ctx, q, pgx.RowToStructByPos[choice],
		`SELECT account_id, id FROM payees WHERE account_id = ANY($1) AND last_chosen`,
		slicex.Map(accounts, id.Account.String))
	chosen := make(map[id.Account]id.Payee, len(all))
	for _, each := range all {
		chosen[each.Account] = each.Payee
	}
	return chosen, err
}

// ImportPast stores those of the payees that are new and sound. It sends no events.
func (s *Service) ImportPast(ctx context.Context, tx pgx.Tx, actor access.Actor, past []Past) ([]PastVerdict, error) {
	verdicts, err := s.CheckPast(ctx, tx, actor, past)
	if err != nil {
		return nil, err
	}
	var batch pgx.Batch
	forRuns := map[id.Account]id.Payee{}
	for n, verdict := range verdicts {
		if p := verdict.draft; p != nil {
			p.Version, p.UpdatedAt = 1, p.CreatedAt
			if batch.Queue(insertPayee, postgres.Values(p.fields())...); past[n].ForRuns {
				forRuns[p.Account] = p.ID
			}
		}
	}
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return nil, err
	}
	return verdicts, chooseFirst(ctx, tx, actor, forRuns)
}

// chooseFirst looks for an earlier choice again once the accounts are locked.
func chooseFirst(ctx context.Context, tx pgx.Tx, actor access.Actor, payees map[id.Account]id.Payee) error {
	if len(payees) == 0 {
		return nil
	}
	if err := ledger.GiveFirstPayees(ctx, tx, actor, payees); err != nil {
		return err
	}
	earlier, err := lastChosen(ctx, tx, slices.Collect(maps.Keys(payees)))
	if err != nil {
		return err
	}
	if len(earlier) > 0 {
		return problem.New(problem.InvalidState, "an account has just been given another payee")
	}
	_, err = tx.Exec(ctx, `UPDATE payees SET last_chosen = true WHERE id = ANY($1)`,
		slicex.Map(slices.Collect(maps.Values(payees)), id.Payee.String))
	return err
}

// CheckRepeat refuses a row that gives other details than those with which its payee was imported.
// Once that has been changed or removed, its first details are gone, and the row is passed over.
func (s *Service) CheckRepeat(imported *Payee, past Past) error {
	if imported == nil || imported.Revision > 1 || imported.Status == wire.PayeeStatusRemoved {
		return nil
	}
	same, err := s.leadsTo(imported, past)
	if err == nil && !same {
		return problem.Invalid("account", "has the payee %s, which was imported with another destination: "+
			"change that through the API or the console", imported.ID)
	}
	return err
}
