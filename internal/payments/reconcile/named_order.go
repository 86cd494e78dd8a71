package reconcile

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// namedOrder returns the order that a match names by its ID, its number, or the reference that its caller gave it.
func namedOrder(ctx context.Context, tx pgx.Tx, broken breaks.Break, name string) (id.Order, error) {
	// Banks write a number in capitals, and break it across lines.
	ours := strings.ToLower(strings.Join(strings.Fields(name), ""))
	if order := id.OrderNo(strings.Replace(ours, "_", "", 1)).Order(); order != "" {
		return order, nil
	}
	// A reference is unique within each kind, among the orders that have not failed.
	found, err := postgres.All(ctx, tx, pgx.RowTo[string], `
		SELECT id FROM orders
		WHERE tenant = $1 AND reference = $2 AND status NOT IN ('failed', 'canceled') AND (channel = $3) IS TRUE
		ORDER BY id`, broken.Tenant, name, broken.Channel)
	switch {
	case err != nil:
		return "", err
	case len(found) == 0:
		return "", problem.New(problem.NotFound, "%q is no order's ID or number, nor the reference of an order of %s "+
			"that has not failed", name, broken.Channel).At("order")
	case len(found) > 1:
		return "", problem.Invalid("order", "is the reference of %s: give the ID of the one that you mean",
			strings.Join(found, " and "))
	}
	return id.Order(found[0]), nil
}
