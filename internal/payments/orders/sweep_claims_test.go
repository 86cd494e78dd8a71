package orders_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
)

func TestARowThatCannotBeWrittenStopsNoSweep(t *testing.T) {
	t.Parallel()
	b := ordertest.Open(t)
	request := wire.NewPayment{To: b.Wallet(), Amount: "1.00"}
	poisoned, sound := b.AcceptPayment(request), b.AcceptPayment(request)
	_, err := b.DB.Exec(t.Context(), fmt.Sprintf(`
		CREATE FUNCTION refuse_poisoned() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'poisoned'; END $$;
		CREATE TRIGGER poison BEFORE UPDATE ON orders FOR EACH ROW WHEN (NEW.id = '%s')
			EXECUTE FUNCTION refuse_poisoned()`, poisoned))
	require.NoError(t, err)
	b.Elapse(time.Minute)

	for _, want := range []map[id.Order]bool{{poisoned: true, sound: false}, {poisoned: true}} {
		tickets, err := b.Orders.ClaimDue(t.Context(), 10)
		require.NoError(t, err)
		unwritable := map[id.Order]bool{}
		for _, ticket := range tickets {
			unwritable[ticket.Order] = ticket.Unwritable
		}
		assert.Equal(t, want, unwritable)
	}
}
