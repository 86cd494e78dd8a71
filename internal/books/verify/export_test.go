package verify

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
)

// CheckAll lets a test check corruptions that it never commits.
func CheckAll(ctx context.Context, tx pgx.Tx) (Report, error) { return scope{}.check(ctx, tx, rules) }

// CheckChanges is CheckAll for what has changed since the checkpoint. Only without one does it read everything.
func CheckChanges(ctx context.Context, tx pgx.Tx, tenant id.Tenant) (Report, error) {
	report, _, err := checkChanges(ctx, tx, tenant)
	if errors.Is(err, errNoCheckpoint) {
		return CheckAll(ctx, tx)
	}
	return report, err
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
