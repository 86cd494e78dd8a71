package orders_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
)

func TestADatabaseThatHasJustStartedIsNoPause(t *testing.T) {
	t.Parallel()
	b := ordertest.Open(t)
	pgtest.Exec(t, b.DB, `CREATE OR REPLACE VIEW restore_status AS SELECT true AS unchecked, false AS in_progress`)

	_, err := orders.PayoutsPaused(t.Context(), b.DB, pgtest.Tenant, ordertest.Channel)
	assert.True(t, problem.Is(err, problem.Unavailable), "a refusal would be remembered under the key: %v", err)
}
