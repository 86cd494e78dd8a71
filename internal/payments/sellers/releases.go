package sellers

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
)

// Release is what one day frees of a seller's money that is held for one purpose.
type Release struct {
	ledger.ComingRelease
	Amount money.Money
}

// ComingReleases returns what is held of a seller's payments, by the day that frees it.
func (s *Service) ComingReleases(ctx context.Context, actor access.Actor, account wire.Account) ([]Release, error) {
	coming, err := ledger.ComingReleases(ctx, s.DB, actor.Tenant, account.ID)
	return slicex.Map(coming, func(day ledger.ComingRelease) Release {
		return Release{ComingRelease: day, Amount: account.Currency.Of(day.Minor)}
	}), err
}
