package orders_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
)

const crowd = 120

func codesOf(errs []error) map[problem.Code]int {
	codes := map[problem.Code]int{}
	for _, err := range errs {
		code := wire.OrZero(problem.From(err)).Code
		if code == "" && err != nil {
			code = problem.Code(err.Error())
		}
		codes[code]++
	}
	return codes
}

func TestOrdersThatShareACommitAreEachJudgedAsIfAlone(t *testing.T) {
	s := openShop(t)
	got := make([]id.Order, crowd)

	errs := race(crowd, func(n int) error {
		// Each request is sent twice, each reference is wanted by two requests, and every tenth names no account.
		request := wire.NewPayment{To: s.wallet, Amount: "1", Currency: "USD", Reference: strconv.Itoa(n / 4)}
		if n/4%10 == 0 {
			request.To = id.New[id.Account]()
		}
		once, err := idempotency.NewRequest(idempotency.Key{Tenant: pgtest.Tenant, Name: strconv.Itoa(n / 2)}, "pay",
			[]byte("{}"))
		if err != nil {
			return err
		}
		ticket, err := s.Orders.AcceptPayment(t.Context(), actor, once, request)
		got[n] = ticket.Order
		return err
	})

	assert.Equal(t, map[problem.Code]int{"": 54, problem.ReferenceInUse: 54, problem.NotFound: 12}, codesOf(errs))
	for n := 0; n < crowd; n += 2 {
		assert.Equal(t, got[n], got[n+1], "a repeat gets the first answer")
	}
	assert.Len(t, ordertest.Column[id.Order](s.Books, `SELECT id FROM orders`), 27)
	assert.Less(t, s.commitsOf("orders"), 27)
}

func TestRefundsThatShareACommitNeverExceedTheirPayments(t *testing.T) {
	s := openShop(t)
	payments := several(2, func() id.Order { return s.payment(provider.Succeeded) })

	errs := race(crowd, func(n int) error {
		_, err := s.Orders.AcceptRefund(t.Context(), actor, nil, wire.NewRefund{Payment: payments[n%2], Amount: "0.25"})
		return err
	})

	assert.Equal(t, map[problem.Code]int{"": 80, problem.RefundExceedsPayment: 40}, codesOf(errs))
	assert.Less(t, s.commitsOf("orders"), 80)
}

func TestCallbacksThatShareACommitAreEachKeptOnce(t *testing.T) {
	s := openShop(t)
	payments := several(crowd/4, s.newPayment)
	s.Share(ordertest.OffersPage, payments...)

	errs := race(crowd, func(n int) error {
		payment := payments[n/4]
		ticket, err := s.Orders.StoreCallback(t.Context(), pgtest.Tenant, ordertest.Channel, provider.Callback{
			EventID: strconv.Itoa(n / 2), OrderNo: id.NumberOf(payment),
			Outcome: provider.Outcome{State: provider.Succeeded, Amount: usd(1000)},
		}, []byte("{}"))
		if err == nil && (ticket == nil || ticket.Order != payment) {
			return fmt.Errorf("%s is not woken", payment)
		}
		return err
	})

	require.Equal(t, map[problem.Code]int{"": crowd}, codesOf(errs))
	assert.Equal(t, []int{2}, ordertest.Column[int](s.Books, `SELECT DISTINCT deliveries FROM inbox`))
	assert.Less(t, s.commitsOf("inbox"), crowd/2)
	s.Share(s.noCall, payments...)
	s.assertWallet("300.00", "0.00")
}
