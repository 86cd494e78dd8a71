package bank_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
)

func TestAnOverdueBreakClosesWithTheResolutionThatBooksItsMoney(t *testing.T) {
	for name, c := range map[string]struct {
		arrives   entry
		remedy    wire.Remedy
		inTransit bool
	}{
		"less a fee":               {entry{ref: "b1", in: "485.00", text: "Card Co"}, wire.RemedyWriteOff, false},
		"without a channel's word": {entry{ref: "b1", in: "500.00", text: "transfer"}, wire.RemedyAccept, true},
	} {
		t.Run(name, func(t *testing.T) {
			d := openDesk(t)
			d.withdraw("cards", 1, "w1 -500.00")
			d.run(ordertest.Channel, 7, "")
			d.atBank(9, c.arrives)
			require.Len(t, d.OpenBreaks(), 2)

			request := wire.BreakResolution{
				Remedy: c.remedy, Break: pgtest.Value[id.Break](t, d.DB, `SELECT max(id) FROM breaks`),
			}
			if c.inTransit {
				request.Account = pgtest.Value[id.Account](t, d.DB, `SELECT id FROM accounts WHERE role = 'in_transit'`)
			}
			summary, err := d.reconcile.CheckResolution(t.Context(), ordertest.Actor, request)
			require.NoError(t, err)
			require.NoError(t, d.reconcile.Resolve(t.Context(), d.Approved(), nil, request, summary, "as agreed"))
			assert.Empty(t, d.OpenBreaks())
			assert.Empty(t, d.inTransit())

			d.run(ordertest.Channel, 10, "")
			assert.Empty(t, d.OpenBreaks())
			assert.NotContains(t, d.accounts(), "cards in_transit 50000")
		})
	}
}
