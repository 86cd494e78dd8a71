package imports

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Balances is the kind that posts an opening balance for each row, against the source of its currency.
type Balances struct {
	actor   access.Actor
	date    calendar.Date
	sources map[money.Currency]id.Account
	// grows and shrinks are what the file's new rows do to the sources.
	grows, shrinks Totals
}

// NewBalances takes the sources by their IDs or references, and the accounting date, which is today if it is empty.
func NewBalances(
	ctx context.Context, q postgres.Querier, actor access.Actor, sources []string, date calendar.Date,
) (*Balances, error) {
	k := &Balances{
		actor: actor, date: date, sources: map[money.Currency]id.Account{}, grows: Totals{}, shrinks: Totals{},
	}
	for _, name := range sources {
		source, err := findSource(ctx, q, actor, name)
		if err != nil {
			return nil, fmt.Errorf("--from: %w", err)
		}
		if other := k.sources[source.Currency]; other != "" && other != source.ID {
			return nil, fmt.Errorf("--from: both %s and %s hold %s; give one account for each currency", other,
				source.ID, source.Currency)
		}
		k.sources[source.Currency] = source.ID
	}
	return k, nil
}

func findSource(
	ctx context.Context, q postgres.Querier, actor access.Actor, name string,
) (*ledger.AccountState, error) {
	named, err := ledger.ReadAccountStates(ctx, q, []id.Account{id.Account(name)})
	if err != nil {
		return nil, err
	}
	source := named[id.Account(name)]
	if source == nil || source.Tenant != actor.Tenant {
		referenced, err := ledger.AccountsByReference(ctx, q, actor.Tenant, []string{name})
		if err != nil {
			return nil, err
		}
		if source = referenced[name]; source == nil {
			return nil, fmt.Errorf("tenant %s has no account with the ID or the reference %.80q", actor.Tenant, name)
		}
	}
	usable := ledger.AccountStates{source.ID: source}
	if _, refused := usable.Usable(actor, source.ID, ledger.Source, source.Currency); refused != nil {
		return nil, refused
	}
	return source, nil
}

// Layout implements [Kind].
func (*Balances) Layout() Layout {
	return Layout{
		Name: "balances", Key: "reference", Required: []string{"reference", "amount", "currency"},
		Amounts: []string{"amount"},
	}
}

// Read implements [Kind].
func (*Balances) Read(record statement.Record, row *Row[ledger.OpeningBalance]) {
	row.Key = record.RequiredName("reference")
	row.Amount = record.Amount("amount", record.Currency("currency"))
	row.Content = []string{row.Amount.Decimal(), string(row.Amount.Currency)}
}

// Check implements [Kind].
func (k *Balances) Check(ctx context.Context, tx pgx.Tx, rows []*Row[ledger.OpeningBalance]) error {
	accounts, err := ledger.AccountsByReference(ctx, tx, k.actor.Tenant, keysOf(rows))
	if err != nil {
		return err
	}
	sources, err := k.readSources(ctx, tx)
	if err != nil {
		return err
	}
	for _, row := range rows {
		row.Value = ledger.OpeningBalance{
			Account: accounts[row.Key], Source: sources[k.sources[row.Amount.Currency]], Amount: row.Amount,
		}
		k.check(row)
	}
	return nil
}

func (k *Balances) readSources(ctx context.Context, q postgres.Querier) (ledger.AccountStates, error) {
	return ledger.ReadAccountStates(ctx, q, slices.Collect(maps.Values(k.sources)))
}

func (k *Balances) check(row *Row[ledger.OpeningBalance]) {
	switch account, source := row.Value.Account, row.Value.Source; {
	case account == nil:
		row.Refuse("reference", "no account has the reference %.80q; import the accounts first", row.Key)
	case account.Currency != row.Amount.Currency:
		row.Refuse("currency", "account %.80q holds %s, not %s", row.Key, account.Currency, row.Amount.Currency)
	case row.Amount.Minor == 0:
	case source == nil:
		row.Refuse("currency", "no --from account holds %s; give one for each currency", account.Currency)
	case source.ID == account.ID:
		row.Refuse("reference", "%.80q is the --from account, whose balance follows from the other rows", row.Key)
	default:
		// What adds to the source goes first, so that the order of the rows decides nothing.
		row.Last = row.Value.SourceGrowth() < 0
		refuseBalance(row, row.Value.Rehearse(k.actor))
	}
}

func refuseBalance(row *Row[ledger.OpeningBalance], refused *problem.Problem) {
	switch {
	case refused == nil:
	case refused.Code == problem.InsufficientFunds && row.Amount.Minor < 0:
		row.Refuse("amount", "%s; a balance below zero needs an overdraft_limit that covers it", refused.Detail)
	default:
		row.Refuse("amount", "%s", refused.Detail)
	}
}

// Note implements [Surveyor].
func (k *Balances) Note(row *Row[ledger.OpeningBalance]) {
	if row.Amount.Minor == 0 {
		return
	}
	growth := row.Value.SourceGrowth()
	k.grows.add(row.Amount.Currency.Of(max(growth, 0)))
	k.shrinks.add(row.Amount.Currency.Of(max(-growth, 0)))
}

// Verdict implements [Surveyor]. A file that posts nothing passes, so it can be repeated after its day has closed.
func (k *Balances) Verdict(ctx context.Context, q postgres.Querier) error {
	if k.date != "" && len(k.grows) > 0 {
		if err := ledger.CheckAccountingDate(ctx, q, k.actor.Tenant, k.date); err != nil {
			return problem.Blame(err, "--accounting-date")
		}
	}
	sources, err := k.readSources(ctx, q)
	if err != nil {
		return err
	}
	for _, currency := range k.grows.Currencies() {
		refused := sources[k.sources[currency]].RefusesAsSource(k.grows[currency], k.shrinks[currency])
		if refused != nil && refused.Code == problem.InsufficientFunds {
			return fmt.Errorf("--from: %w; take wallets' balances from an asset account, or give this one an "+
				"overdraft_limit", refused)
		} else if refused != nil {
			return fmt.Errorf("--from: %w", refused)
		}
	}
	return nil
}

// Load implements [Kind]. A balance of zero is remembered, and posts nothing.
func (k *Balances) Load(ctx context.Context, tx pgx.Tx, by id.Import, rows []*Row[ledger.OpeningBalance]) error {
	var posted []*Row[ledger.OpeningBalance]
	var changes []ledger.Change
	for _, row := range rows {
		if row.Amount.Minor != 0 {
			posted, changes = append(posted, row), append(changes, row.Value.Change(k.actor, k.date, by))
		}
	}
	results, err := ledger.Post(ctx, tx, changes)
	for n, result := range results {
		refuseBalance(posted[n], result.Refused)
		posted[n].Object = changes[n].Post.ID.String()
	}
	return err
}
