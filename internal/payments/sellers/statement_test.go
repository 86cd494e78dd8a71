package sellers_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
)

func (s *shop) statement(filter listing.Filter) wire.SellerStatement {
	s.T.Helper()
	statement, err := s.sellers.Statement(s.T.Context(), ordertest.Actor, s.wallet, filter)
	require.NoError(s.T, err)
	return statement
}

func TestAStatementFramesItsPeriod(t *testing.T) {
	s := openShop(t)
	s.sell("5")
	since := postgres.Now()
	s.Refund(s.sell("100"), "10", provider.Succeeded)
	s.sell("20")
	s.payOut("50", provider.Succeeded)
	before := postgres.Now()
	s.sell("7")

	first := s.statement(listing.Filter{Since: since, Before: before, Limit: 3})
	assert.Equal(t, []string{"5.00", "65.00"}, []string{first.Opening.Balance, first.Closing.Balance})
	assert.Equal(t, []string{"payment 100.00", "refund -10.00", "payment 20.00"}, inWords(first.Items))
	assert.Equal(t, &wire.ItemTotal{Count: 4, Gross: "60.00", Fee: "0.00", Net: "60.00"}, first.Total)
	assert.Contains(t, first.Totals,
		wire.ItemTotal{Type: wire.ItemTypePayment, Count: 2, Gross: "120.00", Fee: "0.00", Net: "120.00"})

	rest := s.statement(listing.Filter{Since: since, Before: before, Cursor: *first.NextCursor})
	assert.Equal(t, []string{"payout -50.00"}, inWords(rest.Items))
	assert.False(t, rest.HasMore)
}

func TestAStatementsFileKeepsTextAsTextAndLeavesOutWhatCameLater(t *testing.T) {
	s := openShop(t)
	s.Sent(s.AcceptPayment(wire.NewPayment{To: s.wallet, Amount: "12.5", Description: "=1+1"}), provider.Succeeded)
	statement, err := s.sellers.OpenStatement(t.Context(), ordertest.Actor, s.wallet, time.Time{},
		time.Now().Add(time.Hour))
	require.NoError(t, err)
	s.sell("99")

	var file strings.Builder
	require.NoError(t, tabular.Write(&file, tabular.CSV, statement.Tables(t.Context(), time.UTC)...))
	assert.Contains(t, file.String(), ",payment,12.50,0.00,12.50,USD,")
	assert.Contains(t, file.String(), ",'=1+1,")
	assert.Contains(t, file.String(), "total,1,12.50,0.00,12.50,USD")
	assert.NotContains(t, file.String(), "99.00")
}
