package bank_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
)

// BenchmarkFileDebit times the run whose one line confirms and books a file of b.N payouts, up to 10,000.
func BenchmarkFileDebit(b *testing.B) {
	d := deskOn(ordertest.OpenUnverified(b))
	d.SetClock(d.day(1).Start(time.UTC))
	for range b.N {
		d.payout(wire.NewPayout{From: d.Funded("30")})
	}
	file := d.remit()
	_, err := d.remittances.File(b.Context(), ordertest.Actor, file.ID)
	require.NoError(b, err)
	debit := entry{ref: "b1", out: file.Total, text: payfile.MessageID(file.ID)}
	run := d.accept(ordertest.Channel, 2, d.bankFile(2, debit))
	b.ResetTimer()
	run, err = d.finish(run)
	b.StopTimer()
	require.NoError(b, err)
	require.Equal(b, 1, run.Matched)
}
