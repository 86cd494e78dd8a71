// Package limits owns the two ways of saying "not now": rate limits, and bounds on work in flight.
// A [Limiter] holds them for the whole installation, and a [Gate] protects one process.
package limits

import (
	"maps"
	"slices"

	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
)

const maxRate = 1_000_000

// CheckLimits checks rates, and that each route is one of routes.
func CheckLimits(in *validate.Checker, limits wire.Limits, routes []string) {
	check := func(field string, rate wire.Rate) {
		if rate < 0 || rate > maxRate {
			in.Fail("limits."+field, "must be from 0 (no limit) to %d a second", maxRate)
		}
	}
	check("per_key", limits.PerKey)
	check("per_account", limits.PerAccount)
	for _, route := range slices.Sorted(maps.Keys(limits.PerRoute)) {
		if !slices.Contains(routes, route) {
			in.Fail("limits.per_route",
				"%.64q is not the operationId of a route that can be limited, such as postTransaction", route)
		}
		check("per_route."+route, limits.PerRoute[route])
	}
}

// Tighter returns the lower of two rates, of which zero is no limit.
func Tighter(a, b wire.Rate) wire.Rate {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
