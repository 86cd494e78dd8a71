package remittance

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Forgotten is a file that the books do not have, and that a restore may have taken out of them.
type Forgotten struct {
	ID       id.Remittance
	Tenant   id.Tenant
	Channel  string
	Currency money.Currency
}

// Transfer is a refund or payout with its amount in minor units.
type Transfer struct {
	Order id.Order
	Minor int64
}

// WasMadeInAGap reports whether the file's ID dates it to a time that a restore has forgotten.
func (f Forgotten) WasMadeInAGap(ctx context.Context, q postgres.Querier) (bool, error) {
	type gap struct{ From, To time.Time }
	gaps, err := postgres.All(ctx, q, pgx.RowToStructByPos[gap], `SELECT backup_at, began_at FROM restores`)
	_, made, _ := strings.Cut(f.ID.String(), "_")
	for _, g := range gaps {
		if id.Floor(g.From) <= made && made < id.Floor(g.To.Add(time.Millisecond)) {
			return true, err
		}
	}
	return false, err
}

// Transfers returns those of the file that the books still have. A file takes the oldest orders that wait, so they are
// the ones that were made before it and are still in no file.
func (f Forgotten) Transfers(ctx context.Context, q postgres.Querier) ([]Transfer, error) {
	return postgres.All(ctx, q, pgx.RowToStructByPos[Transfer],
		`SELECT o.id, channel_amount(amount, sources)`+waiting+` AND `+byAge+` < right($4, 26)
		ORDER BY `+byAge+` LIMIT $5`,
		f.Tenant, f.Channel, f.Currency, f.ID, MaxPayouts)
}
