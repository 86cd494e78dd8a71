package sandbox_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func (c client) contest(key string) reply {
	return c.asMerchant(http.MethodPost, "/merchant/orders/p1/dispute/response",
		`{"key": "`+key+`", "evidence": [{"kind": "uncategorized_text", "text": "It arrived"}]}`)
}

func TestAnOpenDisputeIsWonOnItsOneSubmission(t *testing.T) {
	t.Parallel()
	f := setupPaused(t)
	f.create(payment("p1", "10.00", "dispute_open")).order()
	f.skipDelay()
	f.skipDelay()
	assert.Equal(t, "open", f.contest("first").order().Dispute.Status)
	f.contest("second").requireRefusal(http.StatusConflict, "invalid_state")
	f.skipDelay()
	assert.Equal(t, "won", f.contest("first").order().Dispute.Status)
	assert.Contains(t, f.get("/orders/p1/dispute/evidence").body, "It arrived")
}

func TestLateEvidenceIsRefused(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.create(payment("p1", "10.00", "succeed")).order()
	f.dispute("p1", `{"evidence_due_by": "2020-01-01T00:00:00Z"}`).order()
	f.contest("first").requireRefusal(http.StatusConflict, "invalid_state")
}
