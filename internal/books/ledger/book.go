package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/telemetry"
)

// book is the locked part of the ledger, in memory, while changes are decided on it.
type book struct {
	now        time.Time
	named      []string // the accounts that were asked for, sorted; their lenders are locked too
	accounts   AccountStates
	holds      map[id.Hold]Hold
	calendars  map[id.Tenant]Calendar
	taken      map[claim]bool
	debts      []*debt                 // oldest first
	screenings map[id.Tenant]Screening // of the tenants that have a guard

	changed      map[id.Account]*AccountState
	transactions []*Transaction
	placed       []Hold
	ended        []Hold
	events       []events.Event

	watched   []AccountState // those with a low balance, as they stood before the change that is being posted
	crossings []crossing
	toTopUp   []id.Account
	refilled  []id.Account // that expire, and have been given money
}

// claim is something that only one object of a tenant may have.
type claim struct {
	tenant id.Tenant
	kind   claimKind
	value  string
}

type claimKind uint8

const (
	transactionReference claimKind = iota
	holdReference
	reversalOf
)

var takenQueries = [...]string{
	transactionReference: `SELECT FROM transactions WHERE tenant = c.tenant AND reference = c.value
		AND type = 'direct'`,
	holdReference: `SELECT FROM holds WHERE tenant = c.tenant AND reference = c.value
		AND status IN ('held', 'captured')`,
	reversalOf: `SELECT FROM transactions WHERE reverses = c.value`,
}

func (c *Change) claims() (claims []claim) {
	add := func(kind claimKind, value string) {
		if value != "" {
			claims = append(claims, claim{c.Actor.Tenant, kind, value})
		}
	}
	if draft := c.Post; draft != nil {
		add(reversalOf, draft.Reverses.String())
		if draft.Type == wire.TransactionTypeDirect {
			add(transactionReference, draft.Reference)
		}
	}
	for _, hold := range c.Place {
		add(holdReference, hold.Reference)
	}
	return claims
}

// An account's lenders are locked with it, because a credit to it repays them.
const lockAccounts = `
	SELECT ` + stateColumns + ` FROM accounts
	WHERE id = ANY($1::text[] || ARRAY(SELECT lender_id FROM debts WHERE account_id = ANY($1))) ORDER BY id
		FOR NO KEY UPDATE`

// lockBook locks holds, then accounts, each sorted, and reads what else the changes depend on, in one round trip.
func lockBook(ctx context.Context, tx pgx.Tx, changes []Change, also Expected) (*book, error) {
	accounts, holds := slicex.Map(also.Accounts, id.Account.String), slices.Clone(also.Holds)
	var tenants []id.Tenant
	var claims [len(takenQueries)][]claim
	for i := range changes {
		change := &changes[i]
		accounts = change.appendAccounts(accounts)
		for _, ending := range change.End {
			holds = append(holds, ending.Hold)
		}
		for _, c := range change.claims() {
			claims[c.kind] = append(claims[c.kind], c)
		}
		if !slices.Contains(tenants, change.Actor.Tenant) {
			tenants = append(tenants, change.Actor.Tenant)
		}
	}
	slices.Sort(accounts)
	accounts = slices.Compact(accounts)

	screenings, err := beginScreenings(ctx, tx, changes)
	if err != nil {
		return nil, err
	}
	b := &book{
		named:    accounts,
		accounts: make(AccountStates, len(accounts)), changed: make(map[id.Account]*AccountState, len(accounts)),
		holds: map[id.Hold]Hold{}, calendars: map[id.Tenant]Calendar{}, taken: map[claim]bool{}, screenings: screenings,
	}
	var batch pgx.Batch
	// Two statements, so that the calendars are read after the lock is held.
	batch.Queue(`SELECT pg_advisory_xact_lock_shared(`+postingLock+`) FROM unnest($1::text[]) AS tenant`, tenants)
	postgres.Each(batch.Queue(selectCalendars+` WHERE name = ANY($1)`, tenants), scanCalendar, func(c Calendar) {
		b.calendars[c.Tenant] = c
	})
	if len(holds) > 0 {
		postgres.Each(batch.Queue(selectHolds+` WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE`, holds), scanHold,
			func(hold Hold) { b.holds[hold.ID] = hold })
	}
	postgres.Each(batch.Queue(lockAccounts, accounts), scanAccountState, func(s *AccountState) { b.accounts[s.ID] = s })
	for _, screening := range screenings {
		screening.QueueReads(&batch)
	}
	for kind, wanted := range claims {
		b.queueTaken(&batch, takenQueries[kind], wanted)
	}
	asked := time.Now()
	err = tx.SendBatch(ctx, &batch).Close()
	if telemetry.WaitedForLocks(asked); err != nil {
		return nil, err
	}
	b.now = postgres.Now()
	return b, b.loadDebts(ctx, tx, slices.Clone(accounts))
}

// queueTaken finds which claims are taken. Two transactions on different accounts can still both
// find one free; then a unique index fails the second, which starts again and finds it taken.
func (b *book) queueTaken(batch *pgx.Batch, lookup string, wanted []claim) {
	if len(wanted) == 0 {
		return
	}
	query := batch.Queue(`
		SELECT n FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS c (tenant, value, n)
		CROSS JOIN LATERAL (`+lookup+` LIMIT 1) taken`,
		slicex.Map(wanted, func(c claim) string { return string(c.tenant) }),
		slicex.Map(wanted, func(c claim) string { return c.value }))
	postgres.Each(query, pgx.RowTo[int], func(n int) { b.taken[wanted[n-1]] = true })
}
