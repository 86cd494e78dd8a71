package secrets

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/infra/postgres"
)

// SampledRows is how many rows [Keyring.Sample] reads at each end of a table.
const SampledRows = 5000

// Sample is how the values of a column stand to a keyring.
type Sample struct {
	Unreadable bool // some value does not open
	UnderOlder bool // some value opens, but is not under the first key
}

// Sample tries one value under each key that it finds among the oldest and the newest rows of a column. A key that was
// dropped too early shows among the oldest, and a process that has another key among the newest.
func (r Keyring) Sample(ctx context.Context, q postgres.Querier, column Column) (Sample, error) {
	rows, err := postgres.All(ctx, q, pgx.RowToStructByPos[sealedRow], fmt.Sprintf(`
		SELECT DISTINCT ON (substr(sealed, 1, $2)) id, sealed FROM (
			(SELECT id, %[2]s AS sealed FROM %[1]s ORDER BY id LIMIT $1)
			UNION ALL (SELECT id, %[2]s FROM %[1]s ORDER BY id DESC LIMIT $1)
		) ends WHERE sealed IS NOT NULL`, column.Table, column.Name), SampledRows, 2*nameLength)
	var found Sample
	for _, row := range rows {
		if _, err := r.Open(row.Owner, row.Sealed); err != nil {
			found.Unreadable = true
		} else if !r.isCurrent(row.Sealed) {
			found.UnderOlder = true
		}
	}
	return found, err
}
