package risk

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/payees"
	sm "github.com/payloom/payloom/statemachine"
)

// orderScreening is an [orders.Screening]: one tenant's orders in one step.
type orderScreening struct {
	*policy
	tenant   id.Tenant
	now      time.Time
	profiles ledger.Profiles
	facts    map[id.Order]*facts
	measures []measure // of the rules that some order cannot pass or fail without history
	history  history
	// An order that is screened again is in the history already, so it needs a viewpoint that leaves it out.
	viewpoints []viewpoint

	events    []pastEvent
	written   int // of those
	decisions []madeDecision
}

// Begin implements [orders.Gate], with the rules as they stand in the database.
func (s *Service) Begin(ctx context.Context, tx pgx.Tx, all []*orders.Order, now time.Time) (orders.Screening, error) {
	sc := &orderScreening{
		tenant: all[0].Tenant, now: now, facts: make(map[id.Order]*facts, len(all)), history: history{},
	}
	var revision int64
	var accounts []string
	var named []id.Payee
	for _, o := range all {
		accounts = append(accounts, slicex.Map(o.Parties(), id.Account.String)...)
		if o.PayeeID != "" {
			named = append(named, o.PayeeID)
		}
	}
	var reads, histories pgx.Batch
	postgres.Each(reads.Queue(`SELECT revision FROM risk_revisions WHERE tenant = $1`, sc.tenant), pgx.RowTo[int64],
		func(found int64) { revision = found })
	sc.profiles = ledger.QueueProfiles(&reads, accounts)
	paid := payees.Queue(&reads, named)
	if err := tx.SendBatch(ctx, &reads).Close(); err != nil {
		return nil, err
	}
	var err error
	if sc.policy, err = s.policyAt(ctx, tx, sc.tenant, revision); err != nil {
		return nil, err
	}
	for _, o := range all {
		sc.facts[o.ID] = factsOf(o, sc.profiles, now)
		sc.facts[o.ID].Payee = payeeFactsOf(paid[o.PayeeID])
		sc.ask(o)
	}
	if len(sc.history) == 0 {
		return sc, nil
	}
	queueLocks(&histories, sc.tenant, slices.Collect(maps.Keys(sc.history)))
	sc.history.queueReads(&histories, sc.tenant)
	return sc, tx.SendBatch(ctx, &histories).Close()
}

func screenedBefore(o *orders.Order) bool { return o.Review != "" || o.Challenge != "" }

func (sc *orderScreening) viewpointOf(o *orders.Order) viewpoint {
	from := viewpoint{now: sc.now, until: farFuture}
	if screenedBefore(o) {
		from.own = o.ID.String()
	}
	return from
}

// ask notes the history of only those rules that cannot be decided without it, whatever the balances turn out to be.
func (sc *orderScreening) ask(o *orders.Order) {
	seen, from := sc.facts[o.ID], sc.viewpointOf(o)
	needed := sc.measuresFor(seen)
	sc.history.ask(needed, seen, from)
	sc.measures = appendNew(sc.measures, needed...)
	if len(needed) > 0 {
		sc.viewpoints = appendNew(sc.viewpoints, from)
	}
}

func (sc *orderScreening) measuresFor(seen *facts) (needed []measure) {
	for _, r := range sc.rules {
		if r.broken != nil || len(r.measures) == 0 {
			continue
		}
		sc.lookUp(r.expression, seen)
		if _, undecided := r.matches(seen.withoutBalances()); undecided != nil {
			needed = appendNew(needed, r.measures...)
		}
	}
	return needed
}

func appendNew[T comparable](list []T, more ...T) []T {
	for _, each := range more {
		if !slices.Contains(list, each) {
			list = append(list, each)
		}
	}
	return list
}

// Screen implements [orders.Screening].
func (sc *orderScreening) Screen(o *orders.Order, accounts ledger.AccountStates) orders.Decision {
	seen := sc.facts[o.ID]
	for _, party := range []*party{&seen.Account, &seen.Counterparty} {
		if locked := accounts[party.ID]; locked != nil {
			party.setBalances(locked)
		}
	}
	if !screenedBefore(o) {
		forBacktests := *seen
		forBacktests.Listed = nil
		sc.events = append(sc.events, pastEvent{id: o.ID.String(), facts: seen, forBacktests: &forBacktests})
	}
	if needed := sc.measuresFor(seen); len(needed) > 0 {
		sc.history.measure(needed, seen, []*facts{seen}, sc.viewpointOf(o))
	}
	d := &decision{tenant: sc.tenant, order: o.ID, revision: sc.revision, seen: seen}
	d.checkBlockList(sc.policy,
		slicex.Map(o.Parties(), func(account id.Account) *ledger.Profile { return sc.profiles[account] })...)
	for _, r := range sc.rules {
		matched, err := d.try(sc.policy, r)
		d.note(r, matched, err)
	}
	verdict := d.verdict(o.Passed)
	if len(sc.rules) > 0 || len(d.hits) > 0 {
		sc.decisions = append(sc.decisions, madeDecision{d, verdict})
	}
	return verdict
}

// Count implements [orders.Screening].
func (sc *orderScreening) Count(o *orders.Order) {
	if len(sc.events) == 0 || sc.events[len(sc.events)-1].id != o.ID.String() {
		return // It was not screened, or is in the history already.
	}
	for _, from := range sc.viewpoints {
		sc.history.add(sc.measures, []*facts{sc.facts[o.ID]}, o.Status == sm.Failed || o.Status == sm.Canceled, from)
	}
}

// QueueWrites implements [orders.Screening].
func (sc *orderScreening) QueueWrites(batch *pgx.Batch) {
	queueEvents(batch, sc.tenant, sc.events[sc.written:]...)
	for _, made := range sc.decisions {
		made.queue(batch, made.outcome)
	}
	sc.written, sc.decisions = len(sc.events), nil
}

// mainSource returns the first that has the buyer's own money, so that a limit on a wallet holds with credit before it.
func mainSource(sources []sm.Source, accounts ledger.Profiles) id.Account {
	first := slices.IndexFunc(sources, func(source sm.Source) bool {
		return accounts[source.Account] != nil && !accounts[source.Account].Credit
	})
	return sources[max(first, 0)].Account
}

// factsOf takes as the account the one that money leaves, or for money from outside the one that it enters.
func factsOf(o *orders.Order, accounts ledger.Profiles, now time.Time) *facts {
	account, counterparty := o.From, o.To
	switch {
	case o.Kind == sm.Refund:
		account = slices.MaxFunc(o.Shares, func(a, b sm.Share) int { return cmp.Compare(a.Minor, b.Minor) }).Account
	case len(o.Sources) > 0:
		account = mainSource(o.Sources, accounts)
	case account == "":
		account, counterparty = o.To, ""
	}
	return &facts{
		Kind: string(o.Kind), AmountMinor: o.Amount.Minor, Currency: o.Amount.Currency, Channel: o.Channel(),
		Method: o.Method, Owner: o.Owner, SavedMethod: o.ChargedMethod().String(),
		BusinessLine: o.BusinessLine, Reference: o.Reference, Description: o.Description, Metadata: o.Metadata,
		Context: o.Context,
		Account: partyOf(accounts[account]), Counterparty: partyOf(accounts[counterparty]), Now: now,
	}
}
