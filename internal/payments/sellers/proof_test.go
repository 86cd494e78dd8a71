package sellers_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

func (s *shop) Terms(string) (reconcile.Terms, bool) {
	return reconcile.Terms{Tenant: pgtest.Tenant, Zone: time.UTC}, true
}

// book reconciles lines about one order. Each gives its type, reference, amount and fee.
func (s *shop) book(order id.Order, lines ...string) {
	text := "type,channel_ref,amount,fee,order_no,currency,time\n"
	for _, line := range lines {
		text += fmt.Sprintf("%s,%s,USD,2024-03-14T12:00:00Z\n", line, id.NumberOf(order))
	}
	ctx, service := s.T.Context(), reconcile.NewService(s.DB, s.Orders, s, wire.Links{})
	run, err := service.Accept(ctx, ordertest.Actor, nil,
		wire.NewReconciliation{Channel: ordertest.Channel, Date: "2024-03-14"})
	require.NoError(s.T, err)
	part := statement.Part{Layout: statement.Layout{Format: statement.CSV}, Content: strings.NewReader(text)}
	_, err = service.Import(ctx, run, reconcile.Download{Parts: []statement.Part{part}, AskedAt: s.Now()}, func(int) {})
	require.NoError(s.T, err)
	_, err = service.MatchChunk(ctx, reconcile.Pass{Run: run.ID, OnDoubt: reconcile.Raise})
	require.NoError(s.T, err)
}

func TestEachItemHasItsOwnLineAsProof(t *testing.T) {
	s := openShop(t)
	s.wallet = s.PricedSeller(wire.NewFeePlan{Percent: "10", ChannelFee: "payee"}).Wallet
	payment := s.sell("100")
	s.Dispute(payment, "first", 1000, "open")
	s.Dispute(payment, "second", 1000, "open")
	s.Dispute(payment, "second", 1000, "won")
	s.book(payment, "payment,sale,100.00,0.60", "dispute,second,-10.00,0", "dispute_won,second,10.00,0")

	items := s.paged(s.payOut("80.40", provider.Succeeded), 2)
	assert.Equal(t, []string{
		"payment 90.00 (100.00 less 10.00)", "dispute -9.00 (-10.00 less -1.00)", "dispute -9.00 (-10.00 less -1.00)",
		"dispute_won 9.00 (10.00 less 1.00)", "channel_fee -0.60 (0.00 less 0.60)",
	}, inWords(items))
	assert.Equal(t, []string{"sale", "", "second", "second", "sale"},
		slicex.Map(items, func(i wire.PayoutItem) string { return wire.OrZero(i.Proof).ChannelRef }))
}
