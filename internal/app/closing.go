package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/payloom/payloom/internal/books/dayclose"
	"github.com/payloom/payloom/internal/infra/config"
)

// Closing returns the service that closes days, with the platform's seal key.
func (p *Platform) Closing() *dayclose.Service { return p.api.Closing }

func (p *Platform) dailyCloses(
	ctx context.Context, configured []config.DayClose,
) (dailies []dayclose.Daily, err error) {
	for _, each := range configured {
		tenant := each.Tenant
		daily, err := dayclose.NewDaily(tenant, each.At)
		if err := cmp.Or(err, p.Keys.CheckTenant(ctx, tenant)); err != nil {
			return nil, fmt.Errorf("day_close of %q: %w", tenant, err)
		}
		if slices.ContainsFunc(dailies, func(other dayclose.Daily) bool { return other.Tenant == tenant }) {
			return nil, fmt.Errorf("day_close names %q twice", tenant)
		}
		dailies = append(dailies, daily)
	}
	return dailies, nil
}
