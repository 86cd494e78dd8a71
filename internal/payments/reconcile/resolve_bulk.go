package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/payments/orders"
)

// MaxBulk is how many breaks one proposal resolves at most. They share a database transaction, which keeps their
// orders locked.
const MaxBulk = 100

// bulkVerbs has the remedies that suit many breaks at once. A match does not, as each needs an order of its own.
var bulkVerbs = map[wire.Remedy]string{
	wire.RemedyAccept: "Accept", wire.RemedyWriteOff: "Write off", wire.RemedyRefund: "Refund the payments of",
	wire.RemedyDismiss: "Dismiss",
}

// SharedRemedies returns those with which one proposal can resolve all of the breaks.
func SharedRemedies(all []wire.Break) []wire.Remedy {
	if len(all) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(all[0].Remedies), func(remedy wire.Remedy) bool {
		return bulkVerbs[remedy] == "" ||
			slices.ContainsFunc(all, func(b wire.Break) bool { return !slices.Contains(b.Remedies, remedy) })
	})
}

// BulkPlan is what resolving many breaks does: in sum, and to each.
type BulkPlan struct {
	Summary string
	Items   []wire.ApprovalItem
}

// CheckBulkResolution is [Service.CheckResolution] for many breaks. It changes nothing.
func (s *Service) CheckBulkResolution(
	ctx context.Context, actor access.Actor, request wire.BulkBreakResolution,
) (plan BulkPlan, err error) {
	if err := checkBulk(request); err != nil {
		return BulkPlan{}, err
	}
	err = s.db.InTx(ctx, func(tx pgx.Tx) (err error) {
		if plan, err = s.resolveEach(ctx, tx, actor, request, ""); err != nil {
			return err
		}
		return errDryRun
	})
	if errors.Is(err, errDryRun) {
		return plan, nil
	}
	return BulkPlan{}, err
}

// ResolveBulk is [Service.Resolve] for many breaks. It does exactly what was agreed to each of them, or nothing at all.
func (s *Service) ResolveBulk(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.BulkBreakResolution,
	agreed []wire.ApprovalItem, reason string,
) error {
	if actor.Approval == "" {
		return access.ErrAlone
	}
	if err := checkBulk(request); err != nil {
		return err
	}
	_, err := idempotency.Do(ctx, s.db, once, request.Breaks[0].ID, func(tx pgx.Tx) error {
		plan, err := s.resolveEach(ctx, tx, actor, request, reason)
		if err != nil {
			return err
		}
		for _, item := range plan.Items {
			if !slices.Contains(agreed, item) {
				return problem.New(problem.InvalidState, "no break is resolved, because the facts of one have "+
					"changed: propose them again. It would now be: %s", item.Summary)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, seen := range request.Breaks {
		if err := s.proveChanged(ctx, seen.ID); err != nil {
			// The breaks are resolved. As a problem, this would make their proposal read as failed.
			return fmt.Errorf("prove the bank's balance after %s: %s", seen.ID, err.Error())
		}
	}
	return nil
}

func checkBulk(request wire.BulkBreakResolution) error {
	if len(request.Breaks) == 0 || len(request.Breaks) > MaxBulk {
		return problem.Invalid("breaks", "must list from 1 to %d breaks", MaxBulk)
	}
	var in validate.Checker
	if bulkVerbs[request.Remedy] == "" {
		in.Fail("remedy", "must be accept, write_off, refund or dismiss: a match is proposed for one break at a time")
	}
	listed := map[id.Break]bool{}
	for _, seen := range request.Breaks {
		if in.ID("breaks", seen.ID); listed[seen.ID] {
			in.Fail("breaks", "has %.64s twice", seen.ID)
		} else if seen.Version < 1 {
			in.Fail("breaks", "must give the version at which you read %.64s", seen.ID)
		}
		listed[seen.ID] = true
	}
	return in.Err()
}

// resolveEach takes the breaks in turn through [Service.resolve], so each meets the books as those before it left them.
func (s *Service) resolveEach(
	ctx context.Context, tx pgx.Tx, actor access.Actor, request wire.BulkBreakResolution, reason string,
) (BulkPlan, error) {
	chosen, err := s.lockChosen(ctx, tx, actor, request.Breaks)
	if err != nil {
		return BulkPlan{}, err
	}
	plan := BulkPlan{Summary: describeBulk(request, chosen)}
	inBulk := *s
	inBulk.bulk = &bulkPostings{namesAccount: request.Account != ""}
	for _, seen := range request.Breaks {
		if err := checkUnchanged(ctx, tx, actor.Tenant, seen, "is changed by resolving those before it"); err != nil {
			return BulkPlan{}, err
		}
		inBulk.bulk.resolving = seen.ID
		summary, err := inBulk.resolve(ctx, tx, actor,
			wire.BreakResolution{Break: seen.ID, Remedy: request.Remedy, Account: request.Account}, reason)
		if err != nil {
			return BulkPlan{}, becauseOf(seen.ID, err)
		}
		plan.Items = append(plan.Items, wire.ApprovalItem{Object: seen.ID.String(), Summary: summary})
	}
	return plan, inBulk.bulk.post(ctx, tx)
}

// lockChosen returns the breaks, if they are as they were seen. It locks their channels and then their orders before
// anything is posted, as everybody else does: whoever holds one of those may be waiting for the same accounts.
func (s *Service) lockChosen(
	ctx context.Context, tx pgx.Tx, actor access.Actor, listed []wire.SeenBreak,
) (chosen []wire.Break, err error) {
	_, err = tx.Exec(ctx, `
		SELECT pg_advisory_xact_lock(`+channelLock+`)
		FROM (SELECT DISTINCT channel FROM breaks WHERE id = ANY($1) AND tenant = $2 ORDER BY 1) channels`,
		slicex.Map(listed, func(seen wire.SeenBreak) id.Break { return seen.ID }), actor.Tenant)
	if err != nil {
		return nil, err
	}
	var ofOrders []id.Order
	for _, seen := range listed {
		if err := checkUnchanged(ctx, tx, actor.Tenant, seen, "has changed since it was chosen"); err != nil {
			return nil, err
		}
		found, err := breaks.NewService(s.db.Within(tx)).Get(ctx, actor, seen.ID)
		if err != nil {
			return nil, err
		}
		if chosen = append(chosen, found); found.Order != "" {
			ofOrders = append(ofOrders, found.Order)
		}
	}
	_, err = orders.Lock(ctx, tx, ofOrders)
	return chosen, err
}

// checkUnchanged lets a new assignee pass, as the proposal for a single break does.
func checkUnchanged(ctx context.Context, tx pgx.Tx, tenant id.Tenant, seen wire.SeenBreak, how string) error {
	now, err := breaks.VersionsOf(ctx, tx, tenant, seen.ID)
	switch {
	case err != nil:
		return problem.Blame(err, "breaks")
	case seen.Version > now.Current:
		return problem.Invalid("breaks", "%s has no version %d yet", seen.ID, seen.Version)
	case seen.Version < now.Facts:
		return problem.New(problem.InvalidState, "no break is resolved, because %s %s: look at it again, or leave "+
			"it out", seen.ID, how)
	}
	return nil
}

func describeBulk(request wire.BulkBreakResolution, chosen []wire.Break) string {
	causes := slicex.Map(chosen, func(b wire.Break) string {
		if b.Channel == "" {
			return string(b.Kind)
		}
		return string(b.Kind) + " at " + b.Channel
	})
	slices.Sort(causes)
	noun := "breaks"
	if len(chosen) == 1 {
		noun = "break"
	}
	summary := fmt.Sprintf("%s %d %s (%s)", bulkVerbs[request.Remedy], len(chosen), noun,
		strings.Join(slices.Compact(causes), ", "))
	if request.Account != "" {
		summary += " for " + request.Account.String()
	}
	differences := slicex.Map(breaks.Sum(chosen), func(t breaks.Total) string {
		return t.Difference + " " + string(t.Currency)
	})
	if len(differences) > 0 {
		summary += ", with differences of " + strings.Join(differences, " and ") + " in all"
	}
	return summary
}
