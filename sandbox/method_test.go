package sandbox_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func methodSetup(no, scenario string) fields {
	return fields{"type": "setup", "order_no": no, "scenario": scenario}
}

func (c client) tokenOf(no string) string {
	c.tb.Helper()
	var view struct {
		Saved struct {
			Token string `json:"token"`
		} `json:"saved_method"`
	}
	require.NoError(c.tb, json.Unmarshal([]byte(c.look(no).body), &view))
	require.NotEmpty(c.tb, view.Saved.Token)
	return view.Saved.Token
}

func TestASavedMethodIsChargedUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.create(methodSetup("s1", "")).order()
	assert.Contains(t, f.get("/pay/s1").body, ">Save card</button>")
	assert.Contains(t, f.choose("s1", "pay").body, "Card saved")
	charge := func(no, scenario string) order {
		f.create(payment(no, "10.00", scenario).with("token", f.tokenOf("s1"))).order()
		return f.look(no).order()
	}

	assert.Equal(t, "succeeded", charge("p1", "").Status)
	assert.Equal(t, "stolen_card", charge("p2", "hard_decline").FailureCode)
	assert.NotEmpty(t, charge("p3", "authentication_required").PayURL)
	assert.Contains(t, f.get("/pay/p3").body, "Your bank asks")
	f.post("/orders/s1/revoke").order()
	assert.Equal(t, "method_removed", charge("p4", "succeed").FailureCode)
	assert.Equal(t, []string{"payment p1 10.00 0.06"}, f.movements(today))
}

func TestAMethodCanBeSavedWhoseChargesAreDeclined(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.create(methodSetup("s1", "charges_declined")).order()
	f.create(payment("p1", "10.00", "").with("token", f.tokenOf("s1"))).order()
	assert.Equal(t, "declined", f.look("p1").order().FailureCode)
}

func TestThePayPageSendsItsBuyerBack(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	back := f.url + "/thanks?order=1"
	for _, choice := range []string{"pay", "decline"} {
		f.create(payment(choice, "1.00", "").with("return_url", back)).order()
		assert.Equal(t, back, f.choose(choice, choice).header.Get("Location"))
	}
	f.create(payment("p1", "1.00", "").with("return_url", "javascript:alert(1)")).
		requireRefusal(http.StatusBadRequest, "invalid_request")
}
