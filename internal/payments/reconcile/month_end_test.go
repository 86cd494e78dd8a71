package reconcile_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/staff/views/monthend"
)

// noChannels is a configuration from which every channel has been removed.
type noChannels struct{ monthend.Channels }

func (noChannels) Names(id.Tenant) []string { return nil }

func TestMonthEndHasARemovedChannelForAsLongAsItWasUsed(t *testing.T) {
	d := openDesk(t)
	d.reconcile(today, line{order: d.paid()})
	read := func(month string) wire.MonthEnd {
		report, err := monthend.NewReader(d.DB, noChannels{}).Get(t.Context(), ordertest.Actor, month)
		require.NoError(t, err)
		return report
	}
	assert.Empty(t, read("2024-02").Channels)

	// The ledger has the payment by the real clock, so the channel was in use until now.
	march := read("2024-03")
	require.Len(t, march.Channels, 1)
	assert.True(t, march.Channels[0].Removed)
	assert.Equal(t, wire.ChannelDayStatusPartial, march.Channels[0].Days[13].Status, "its statement is of noon")
	assert.Equal(t, wire.ChannelDayStatusMissing, march.Channels[0].Days[14].Status)
	assert.Contains(t, march.Tasks[0].Detail, "Put the channel back")
	assert.Empty(t, read(string(calendar.DateOf(time.Now(), time.UTC).AddDays(32))[:len(monthend.Layout)]).Channels)
}
