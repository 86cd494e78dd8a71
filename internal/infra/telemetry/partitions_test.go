package telemetry_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/telemetry"
)

func TestTheGaugeOfPartitionsCountsTheDaysUntilTheLast(t *testing.T) {
	t.Parallel()
	books := &telemetry.Books{DB: pgtest.Open(t), Log: zap.NewNop()}

	assert.Equal(t, pgtest.Value[int](t, books.DB,
		`SELECT sum(starts - current_date)::int FROM partitions WHERE ends IS NULL`),
		int(gather(t, books)["payloom_partitions_ahead_days"]))
}
