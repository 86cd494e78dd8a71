package reconcile_test

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func TestOnlyALineThatPlainlyMatchesIsBookedAsItIsStored(t *testing.T) {
	d := openDesk(t)
	plain, twice, short := d.paid(), d.paid(), d.paid()
	run := d.accept(today)
	require.NoError(t, d.download(run, csv(line{order: plain}, line{order: twice}, line{order: twice, ref: "again"},
		line{order: short, amount: "99.00"})))

	assert.Equal(t, []id.Order{plain},
		ordertest.Column[id.Order](d.Books, `SELECT order_id FROM statement_lines WHERE transaction_id IS NOT NULL`))
	assert.Equal(t, sm.Settled, d.Get(plain).Status)
	d.verify()
	run, err := d.conclude(run)
	require.NoError(t, err)
	assert.Equal(t, counts{lines: 4, matched: 2, breaks: 2}, counts{run.Lines, run.Matched, run.Breaks})
}

func TestADebitThatFailsFarDownTheFileIsNotTakenForItsPayment(t *testing.T) {
	d := openDesk(t)
	d.service = d.service.WithSmallChunks()
	payment := d.paid()
	lines := []line{{order: payment, ref: "debit"}}
	for range 12 {
		lines = append(lines, line{order: d.paid()})
	}
	lines = append(lines, line{order: payment, ref: "card"},
		line{order: payment, ref: "debit", kind: statement.PaymentFailure, amount: "-100.00", fee: "0"})

	assert.Equal(t, counts{lines: 15, matched: 15}, d.reconcile(today, lines...))
}

func TestADuplicateAtABankIsBookedByItsLine(t *testing.T) {
	d := openDesk(t)
	payment := d.failedOver(provider.Pending)
	_, err := d.Orders.StoreCallback(t.Context(), pgtest.Tenant, ordertest.Channel, provider.Callback{
		EventID: rand.Text(), OrderNo: id.NumberOf(payment),
		Outcome: provider.Outcome{State: provider.Succeeded, Amount: ordertest.USD(100_00)},
	}, nil)
	require.NoError(t, err)
	d.Refresh(payment)
	duplicate := d.duplicateOf(payment)
	require.Nil(t, d.Get(duplicate).PaidAt)

	run, err := d.service.Accept(t.Context(), ordertest.Actor, nil,
		wire.NewReconciliation{Channel: fallback, Date: string(today)})
	require.NoError(t, err)
	d.terms.Layout.Bank = &statement.Bank{}
	require.NoError(t, d.download(run, csv(line{order: payment})))
	run, err = d.conclude(run)
	require.NoError(t, err)

	assert.Equal(t, counts{lines: 1, matched: 1}, counts{run.Lines, run.Matched, run.Breaks})
	assert.Len(t, d.RefundsOf(duplicate), 1)
}
