package sandbox_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func authorization(scenario string) fields {
	return payment("p1", "10.00", scenario).with("capture", "manual")
}

func (c client) capture(no, body string) reply {
	return c.asMerchant(http.MethodPost, "/merchant/orders/"+no+"/capture", body)
}

func TestACaptureTakesAtMostWhatIsAuthorized(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.create(authorization("")).order()
	assert.Equal(t, "pending", f.capture("p1", "").order().Status)
	assert.Equal(t, "authorized", f.pay("p1").order().Status)
	f.stop()
	f.open()

	f.capture("p1", `{"amount": "10.01"}`).
		requireRefusal(http.StatusUnprocessableEntity, "capture_exceeds_authorization")
	assert.Empty(t, f.movements(today))
	assert.Equal(t, "5.00", f.capture("p1", `{"amount": "5.00"}`).order().Amount)
	assert.Equal(t, "5.00", f.capture("p1", "").order().Amount)
	assert.Equal(t, []string{"payment p1 5.00 0.03"}, f.movements(today))
}

func TestScenariosOfACapture(t *testing.T) {
	t.Parallel()
	f := setup(t)
	for _, scenario := range []string{"approval", "capture_declined", "lost_capture_response"} {
		f.create(payment(scenario, "10.00", scenario)).order()
		assert.Equal(t, "authorized", f.look(scenario).order().Status)
	}
	assert.Equal(t, "succeeded", f.capture("approval", "").order().Status)
	assert.Equal(t, "failed", f.capture("capture_declined", "").order().Status)

	assert.Error(t, f.capture("lost_capture_response", "").err)
	for range 2 {
		f.query("lost_capture_response").requireRefusal(http.StatusServiceUnavailable, "unavailable")
	}
	assert.Equal(t, "succeeded", f.query("lost_capture_response").order().Status)
	assert.NotContains(t, told(f.settle()), "lost_capture_response succeeded")
	assert.Len(t, f.movements(today), 2)
}

func TestAnAuthorizationLapsesWithNoCallback(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.create(payment("p1", "10.00", "authorization_lapses")).requireRefusal(http.StatusBadRequest, "invalid_request")
	f.create(authorization("authorization_lapses")).order()
	f.awaitStatus("p1", "closed")

	assert.Contains(t, f.capture("p1", "").body, `"lapsed":true`)
	assert.Equal(t, []string{"p1 authorized"}, told(f.settle()))
	assert.Empty(t, f.movements(today))
}

func TestALateAuthorizationCanBeVoidedForGood(t *testing.T) {
	t.Parallel()
	f := setupPaused(t)
	f.create(authorization("pay_after_close")).order()
	for _, after := range []string{"authorized", "closed"} {
		assert.Equal(t, "closed", f.close("p1").order().Status)
		f.skipDelay()
		assert.Equal(t, after, f.look("p1").order().Status)
	}
}

func TestACaptureByHandCallsBack(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.create(authorization("no_callback")).order()
	for range 2 {
		assert.Equal(t, "4.00", f.send(http.MethodPost, "/orders/p1/capture", `{"amount": "4"}`, nil).order().Amount)
	}
	f.post("/orders/p1/lapse").requireRefusal(http.StatusConflict, "invalid_state")
	assert.Equal(t, []string{"p1 succeeded"}, told(f.settle()))
}
