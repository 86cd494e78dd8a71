package ledger

import (
	"context"
	"maps"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// byReferences completes a SELECT from accounts, so that it looks up those of the tenant $1 with the references $2.
func byReferences(selectFrom string) string {
	return `SELECT found.* FROM unnest($2::text[]) wanted (key),
		LATERAL (` + selectFrom + ` WHERE tenant = $1 AND reference = wanted.key LIMIT 1) found`
}

// AccountsByReference returns the accounts that exist among those named, without locking them.
func AccountsByReference(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, references []string,
) (map[string]*AccountState, error) {
	states := make(map[string]*AccountState, len(references))
	_, err := postgres.All(ctx, q, func(row pgx.CollectableRow) (*AccountState, error) {
		var state AccountState
		var reference string
		err := row.Scan(append(state.fields(), &reference)...)
		states[reference] = &state
		return &state, err
	}, byReferences(`SELECT `+stateColumns+`, reference FROM accounts`), tenant, references)
	return states, err
}

// Finding is what the books say to an account that is to be imported.
type Finding struct {
	// Present is whether the same account is open already.
	Present bool
	Refused error
}

// CheckImported returns a finding for each account. They must have references, and neither expire nor be topped up.
func CheckImported(
	ctx context.Context, q postgres.Querier, actor access.Actor, accounts []Unopened,
) ([]Finding, error) {
	found, err := postgres.All(ctx, q, scanAccount, byReferences(selectAccounts), actor.Tenant,
		slicex.Map(accounts, func(u Unopened) string { return u.account.Reference }))
	if err != nil {
		return nil, err
	}
	open := make(map[string]*account, len(found))
	for n := range found {
		open[found[n].Reference] = &found[n]
	}
	type planTerms struct {
		fee        id.FeePlan
		settlement id.SettlementPlan
		kind       wire.AccountType
		currency   money.Currency
	}
	verdicts := map[planTerms]error{}
	findings := make([]Finding, len(accounts))
	for n := range accounts {
		a := &accounts[n].account
		if existing := open[a.Reference]; existing != nil {
			findings[n].Refused = a.checkSameAs(existing)
			findings[n].Present = findings[n].Refused == nil
			continue
		}
		terms := planTerms{a.FeePlan, a.SettlementPlan, a.Type, a.Currency}
		verdict, known := verdicts[terms]
		if !known {
			if verdict = a.checkNewPlans(ctx, q, actor); verdict != nil && problem.From(verdict) == nil {
				return nil, verdict
			}
			verdicts[terms] = verdict
		}
		if findings[n].Refused = verdict; verdict == nil {
			findings[n].Refused = a.checkAgainstCredit()
		}
	}
	return findings, nil
}

// checkSameAs refuses an account that says something else than the open one with its reference. It may say less.
func (a *account) checkSameAs(open *account) error {
	differs := func(given, stored string) bool { return given != "" && given != stored }
	given, stored := a.Wire(), open.Wire()
	for _, field := range []struct {
		name    string
		differs bool
	}{
		{"currency", a.Currency != open.Currency},
		{"type", a.Type != open.Type},
		{"owner", a.Owner != open.Owner},
		{"withdrawable", a.Credit && !open.Credit},
		{"overdraft_limit", a.OverdraftLimit != 0 && a.OverdraftLimit != open.OverdraftLimit},
		{"name", differs(a.Name, open.Name)},
		{"description", differs(a.Description, open.Description)},
		{"gl_code", differs(a.GLCode, open.GLCode)},
		{"email", differs(given.Contact.Email, stored.Contact.Email)},
		{"phone", differs(given.Contact.Phone, stored.Contact.Phone)},
		{"fee_plan", differs(string(a.FeePlan), string(open.FeePlan))},
		{"settlement_plan", differs(string(a.SettlementPlan), string(open.SettlementPlan))},
		{"metadata", len(a.Metadata) > 0 && !maps.Equal(a.Metadata, open.Metadata)},
	} {
		if field.differs {
			return problem.New(problem.ReferenceInUse, "account %s has the reference %.80q, and another %s", open.ID,
				a.Reference, field.name).At(field.name)
		}
	}
	return nil
}

// OpenImported stores accounts that have passed [CheckImported] in tx. They are not news, so they have no events.
func OpenImported(ctx context.Context, tx pgx.Tx, accounts []Unopened) error {
	return insertAllOrStartAgain(ctx, tx, slicex.Map(accounts, func(u Unopened) account { return u.account }))
}
