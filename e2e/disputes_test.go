package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
)

const receiptPDF = "%PDF-1.4 a receipt"

// openDispute returns a dispute that is won on evidence, and its payment.
func (s *system) openDispute() (wire.Dispute, wire.Order) {
	payment := s.pay(usd("10.00", s.wallet(), "dispute_open"))
	return s.awaitDispute(payment, "open"), payment
}

func TestADisputeIsContestedOrAccepted(t *testing.T) {
	t.Parallel()
	s := start(t)

	t.Run("evidence with a large file wins it", func(t *testing.T) {
		s := s.in(t)
		dispute, payment := s.openDispute()
		require.NotNil(t, dispute.EvidenceDueBy)
		path := "/v1/disputes/" + dispute.ID.String()
		s.post(path+"/evidence", `{"evidence": {"hearsay": "so they say"}}`).
			refused(http.StatusBadRequest, "invalid_request")

		given := wire.NewEvidence{
			Evidence: map[string]string{"product_description": "Tea & 茶"},
			Files: []wire.NewEvidenceFile{{
				Kind: "receipt", Name: "receipt.pdf", Content: append([]byte(receiptPDF), make([]byte, 2<<20)...),
			}},
		}
		ok[wire.Dispute](s.post(path+"/evidence", given))
		s.post(path+"/accept", nil).refused(http.StatusConflict, "invalid_state")
		assert.NotNil(t, s.awaitDispute(payment, "won").EvidenceSubmittedAt)

		kept := ok[wire.DisputeEvidence](s.get(path + "/evidence"))
		assert.Equal(t, given.Evidence, kept.Evidence)
		require.Len(t, kept.Files, 1)
		assert.True(t, bytes.Equal(given.Files[0].Content, kept.Files[0].Content))
		s.expectPostings(payment, "payment", "dispute", "dispute_won")
	})

	t.Run("an operator's acceptance waits for a second person", func(t *testing.T) {
		s := s.in(t)
		dispute, payment := s.openDispute()
		s.hire("admin").post("/v1/disputes/"+dispute.ID.String()+"/accept", nil).
			refused(http.StatusForbidden, "forbidden")
		s.signedIn(s.employ("operator")).do("/console/disputes/"+dispute.ID.String(), "accept", "reason", "Ticket 7").
			shows(http.StatusOK, "give up its 10.00 USD")
		s.hire("approver").approve(listed[wire.Approval](s.get("/v1/approvals?status=pending"))[0])
		assert.Equal(t, wire.DisputeResponseTypeAcceptance, s.awaitDispute(payment, "lost").Response.Type)
	})

	t.Run("an operator contests it in a browser", func(t *testing.T) {
		s := s.in(t)
		p := startBrowser(t).signedIn(s.client, s.employ("operator"))
		dispute, payment := s.openDispute()
		p.open("/console")
		p.sees("Disputes to answer")
		p.follow("10.00 USD")
		p.photograph("dispute-form")

		story := strings.Repeat("Signed for <b>at the door</b>. ", 150) + "The end."
		p.do(chromedp.Evaluate[chromedp.Void](
			fmt.Sprintf(`document.getElementsByName("evidence.product_description")[0].value = %q`, story)))
		p.attach("receipt.pdf", "no PDF")
		p.follow("Submit the evidence")
		p.sees("the channel takes only application/pdf")
		p.attach("receipt.pdf", receiptPDF)
		p.follow("Submit the evidence")
		s.awaitDispute(payment, "won")
		p.open("/console/disputes/" + dispute.ID.String())
		p.sees(story, "receipt.pdf")

		file := s.signedIn(s.employ("viewer")).open(fmt.Sprintf("/console/disputes/%s?file=receipt", dispute.ID))
		assert.Equal(t, receiptPDF, string(file.body))
	})
}
