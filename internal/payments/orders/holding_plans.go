package orders

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/payments/plans"
	sm "github.com/payloom/payloom/statemachine"
)

// holdingTerms is what a unit of work has read about settlement plans. One that meets none reads nothing.
type holdingTerms struct {
	plans  map[id.SettlementPlan]plans.Settlement
	delays map[id.Tenant]sm.Delay
}

// underPlans returns the shares that a change is about to credit, each under its account's settlement plan.
// It takes the lock that the change needs anyway, and so learns of the plans with no round trip of its own.
func (u *unitOfWork) underPlans(ctx context.Context, payment *Order, change ledger.Change) ([]sm.Share, error) {
	if err := u.ledger.Lock(ctx, change); err != nil {
		return nil, err
	}
	accounts := u.ledger.Accounts()
	hasPlan := func(share sm.Share) bool {
		return accounts[share.Account] != nil && accounts[share.Account].SettlementPlan != ""
	}
	if !slices.ContainsFunc(payment.Shares, hasPlan) {
		return payment.Shares, nil
	}
	delay, err := u.delayIn(ctx, payment.Tenant)
	if err != nil {
		return nil, err
	}
	shares := slices.Clone(payment.Shares)
	for n, share := range shares {
		if !hasPlan(share) {
			continue
		}
		plan, err := u.settlementPlan(ctx, accounts[share.Account].SettlementPlan)
		if err != nil {
			return nil, err
		}
		terms := sm.Holding{
			Plan: plan.ID, Version: plan.Version, OnPaid: plan.OnPaid, DelayDays: plan.DelayDays,
			Reserve: plan.ReserveRate.Of(payment.Amount.Currency.Of(share.Minor)).Minor,
		}
		if terms.Reserve > 0 {
			terms.ReserveUntil = u.now.AddDate(0, 0, plan.ReserveDays)
		}
		shares[n] = share.Under(terms).Following(payment.State, delay).Freed(u.now)
	}
	return shares, nil
}

// settlementPlan reads the plans of all the locked accounts with the first that is asked for.
func (u *unitOfWork) settlementPlan(ctx context.Context, wanted id.SettlementPlan) (plans.Settlement, error) {
	if plan, known := u.terms.plans[wanted]; known {
		return plan, nil
	}
	named := slicex.Map(slices.Collect(maps.Values(u.ledger.Accounts())),
		func(account *ledger.AccountState) id.SettlementPlan { return account.SettlementPlan })
	slices.Sort(named)
	named = slices.DeleteFunc(slices.Compact(named), func(plan id.SettlementPlan) bool { return plan == "" })
	found, err := plans.ReadSettlements(ctx, u.tx, named)
	if err != nil {
		return plans.Settlement{}, err
	}
	plan, exists := found[wanted]
	if !exists {
		return plan, fmt.Errorf("an account names settlement plan %s, which does not exist", wanted)
	}
	u.terms.plans = found
	return plan, nil
}

// delayIn counts business days in a tenant's time zone. A delay ends when its last day begins.
func (u *unitOfWork) delayIn(ctx context.Context, tenant id.Tenant) (sm.Delay, error) {
	if delay, known := u.terms.delays[tenant]; known {
		return delay, nil
	}
	own, err := ledger.CalendarOf(ctx, u.tx, tenant)
	if err != nil {
		return nil, err
	}
	today, ends := calendar.DateOf(u.now, own.Zone), map[int]time.Time{0: u.now}
	delay := func(days int) time.Time {
		if _, known := ends[days]; !known {
			ends[days] = calendar.Weekdays.Add(today, days).Start(own.Zone).UTC()
		}
		return ends[days]
	}
	if u.terms.delays == nil {
		u.terms.delays = map[id.Tenant]sm.Delay{}
	}
	u.terms.delays[tenant] = delay
	return delay, nil
}

// WaiveLine ends a locked payment's wait for its statement line, once staff have said who bears the loss.
// What settlement plans hold of it is then freed as if it had settled.
func (s *Service) WaiveLine(ctx context.Context, tx pgx.Tx, payment *Order) error {
	if !payment.hasPlans() {
		return nil
	}
	u := s.newUnitOfWork(tx)
	if err := u.decide(ctx, payment, sm.LineWaived{}); err != nil {
		return err
	}
	return u.write(ctx)
}
