package verify

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
)

// CheckAll lets a test check corruptions that it never commits.
func CheckAll(ctx context.Context, tx pgx.Tx) (Report, error) {
	return scope{keepPlans: true}.check(ctx, tx, rules)
}

// CheckChanges is CheckAll for what has changed since the checkpoint. Only without one does it read everything.
func CheckChanges(ctx context.Context, tx pgx.Tx, tenant id.Tenant) (Report, error) {
	report, _, err := checkChanges(ctx, tx, tenant)
	if errors.Is(err, errNoCheckpoint) {
		return CheckAll(ctx, tx)
	}
	return report, err
}

// CheckChangesFor is CheckChanges for a test that expects one rule to fail. If it does, the others are spared.
func CheckChangesFor(ctx context.Context, tx pgx.Tx, tenant id.Tenant, expected string) (Report, error) {
	changes, err := sinceCheckpoint(ctx, tx, tenant)
	if errors.Is(err, errNoCheckpoint) {
		return CheckAll(ctx, tx)
	}
	if err != nil {
		return Report{}, err
	}
	first := slices.DeleteFunc(slices.Clone(rulesForChanges), func(r rule) bool { return r.name != expected })
	for _, some := range [][]rule{first, rulesForChanges} {
		if report, err := changes.check(ctx, tx, some); err != nil || len(report.Violations) > 0 {
			return report, err
		}
	}
	return changes.check(ctx, tx, []rule{strayEntries})
}

// RuleNames lets a test make sure that it breaks every rule.
func RuleNames() (names []string) {
	for _, r := range rules {
		names = append(names, r.name)
	}
	return names
}

// OwnRows and Queries let a test make sure that a tenant's check reads nobody else's rows.
var OwnRows = ownRows

func Queries() (all string) {
	for _, r := range rules {
		all += r.query + "\n"
		if r.sums != nil {
			all += r.sums.items + "\n"
		}
	}
	return all
}
