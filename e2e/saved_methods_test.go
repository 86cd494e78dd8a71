package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
)

func (s *system) newMethod(play string) wire.NewPaymentMethod {
	return wire.NewPaymentMethod{
		Owner: "ada", Channel: s.channel, ChannelOptions: scenario(play),
		Metadata: wire.Pairs{"tag": "x", "other": "y"},
	}
}

// saveMethod returns an active method of ada's.
func (s *system) saveMethod() wire.PaymentMethod {
	method := created[wire.PaymentMethod](s.post("/v1/payment-methods", s.newMethod("succeed")))
	return s.awaitMethod(method.ID, "active")
}

func (c client) awaitMethod(method id.PaymentMethod, status wire.PaymentMethodStatus) (found wire.PaymentMethod) {
	c.t.Helper()
	eventually(c.t, method.String()+" to be "+string(status), func() (any, bool) {
		found = ok[wire.PaymentMethod](c.get("/v1/payment-methods/" + method.String()))
		return found, found.Status == status
	})
	return found
}

func TestAServiceSavesACardAndChargesItWhileTheBuyerIsAway(t *testing.T) {
	t.Parallel()
	s := start(t)
	shop := s.wallet()
	charge := func(method id.PaymentMethod, play string) wire.Order {
		request := usd("9.00", shop, play)
		request.Owner, request.PaymentMethod = "ada", method
		return s.pay(request)
	}

	method := created[wire.PaymentMethod](s.post("/v1/payment-methods", s.newMethod("manual")))
	require.NotNil(t, method.NextAction)
	s.sandbox.decide(wire.Order{OrderNo: id.OrderNo(method.ID)}, "pay")
	assert.NotEmpty(t, s.awaitMethod(method.ID, "active").Last4)

	s.await(charge(method.ID, "succeed"), "paid")
	declined := s.await(charge(method.ID, "decline"), "failed")
	assert.Equal(t, wire.RetryAdviceTryLater, declined.RetryAdvice)
	challenged := s.awaitBuyer(charge(method.ID, "authentication_required"))
	s.sandbox.decide(challenged, "pay")
	s.await(challenged, "paid")
	assert.Equal(t, wire.RetryAdviceDoNotRetry, s.await(charge(method.ID, "hard_decline"), "failed").RetryAdvice)
	s.awaitMethod(method.ID, "removed")

	first := usd("9.00", shop, "succeed")
	first.Owner, first.SaveMethod = "ada", true
	paid := s.await(s.pay(first), "paid")
	s.await(s.refund(wire.NewRefund{Payment: s.await(charge(paid.PaymentMethod, "succeed"), "paid").ID}), "paid")
	s.sandbox.decide(paid, "revoke")
	s.awaitMethod(paid.PaymentMethod, "removed")
	assert.Equal(t, "27.00", s.account(shop).Balance)

	operator, last := s.signedIn(s.employ("operator")), s.saveMethod()
	page := "/console/payment-methods/" + last.ID.String()
	operator.open(orderPage(declined)).shows(http.StatusOK, method.ID.String(), "May succeed later")
	operator.open("/console/payment-methods?owner=ada").shows(http.StatusOK, "ending in "+last.Last4)
	assert.Equal(t, page, operator.open("/console/search?q="+last.ID.String()).path())
	operator.do(page, "remove", "reason", "She has asked").shows(http.StatusOK, "She has asked")

	eventually(t, "every token to be deleted", func() (any, bool) {
		left := pgtest.Value[int](t, s.DB, `SELECT count(token) FROM payment_methods`)
		return left, left == 0
	})
	for _, table := range []string{"orders", "exchanges", "events", "audit_log", "inbox", "payment_methods"} {
		assert.Zero(t, pgtest.Value[int](t, s.DB, `SELECT count(*) FROM `+table+` t
			WHERE strpos(t::text, $1) + strpos(t::text, encode(convert_to($1, 'UTF8'), 'hex')) > 0`, "sbxtok_"), table)
	}
}
