package console

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/payments/orders"
)

func TestAPauseClaimsNoMoreThanWasCounted(t *testing.T) {
	t.Parallel()
	for held, want := range map[orders.HeldCount]string{
		{}:                            "No order is held",
		{AtLeast: true}:               "Older orders may be held",
		{Orders: 1}:                   "1 order is held",
		{Orders: 2000, AtLeast: true}: "At least 2,000 orders are held",
	} {
		assert.Equal(t, want, pause{Held: held}.Holds())
	}
}
