package stripe_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/payments/provider"
)

const pdf = "%PDF-1.7 a receipt"

func receipt(content string) provider.Evidence {
	return provider.Evidence{
		Kind: "receipt",
		File: &provider.EvidenceFile{Name: "r", MediaType: "application/pdf", Content: []byte(content)},
	}
}

// newResponse has a new payment disputed, and returns a response that is yet to be sent.
func (s *shop) newResponse(evidence ...provider.Evidence) provider.DisputeResponse {
	s.t.Helper()
	payment := s.paid(intent, usd.Of(10_00))
	s.stripe.Dispute(payment)
	report := s.expect(provider.Succeeded, s.Query, payment).Disputes[0]
	require.NotZero(s.t, report.EvidenceDueBy)
	return provider.DisputeResponse{ChannelRef: report.ChannelRef, Key: "key", Payment: payment, Evidence: evidence}
}

func (s *shop) respond(response provider.DisputeResponse) error {
	return s.Channel.(channels.DisputeResponder).RespondToDispute(s.t.Context(), response)
}

func TestEvidenceFromTheDashboardIsNotTakenForOurs(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	response := s.newResponse(receipt(pdf))
	s.before("/files", func() { s.stripe.ContestInDashboard(response.Payment, "theirs") })
	for range 2 {
		assert.ErrorAs(t, s.respond(response), new(*provider.ResponseRefusedError))
	}
	assert.Equal(t, []string{"theirs"}, s.stripe.Submitted(response.Payment))
	report := s.heard("charge.dispute.updated").Disputes[0]
	assert.True(t, report.EvidenceSubmitted)
	assert.Zero(t, report.EvidenceDueBy)
}

func TestRefusedFileSubmitsNothing(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	response := s.newResponse(provider.Evidence{Kind: "uncategorized_text", Text: "a=b&茶"}, receipt("no document"))
	assert.ErrorAs(t, s.respond(response), new(*provider.ResponseRefusedError))
	assert.Empty(t, s.stripe.Submitted(response.Payment))

	response.Key, response.Evidence[1] = "next", receipt(pdf)
	require.NoError(t, s.respond(response))
	assert.ElementsMatch(t, []string{"a=b&茶", pdf}, s.stripe.Submitted(response.Payment))
}

func TestUnclearAnswerToEvidenceIsNoRefusal(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	response := s.newResponse(receipt(pdf))
	for status, body := range map[int]string{
		http.StatusOK:                  `{}`,
		http.StatusBadRequest:          `{"error": {"type": "invalid_request_error", "code": "rate_limit"}}`,
		http.StatusForbidden:           `{"error": {"type": "invalid_request_error"}}`,
		http.StatusInternalServerError: `{"error": {"type": "api_error"}}`,
	} {
		for _, request := range []string{"POST /v1/files", "POST /v1/disputes", "GET"} {
			s.answer(request, status, "%s", body)
			err := s.respond(response)
			require.Error(t, err, "%s: %d", request, status)
			assert.NotErrorAs(t, err, new(*provider.ResponseRefusedError), "%s: %d", request, status)
		}
	}
}

func TestFilesGoToTheirOwnHost(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error": {"type": "api_error", "message": "From the host of files."}}`, http.StatusBadGateway)
	}))
	defer files.Close()
	response := s.newResponse(receipt(pdf))
	s.Channel = connect(t, parse(t, `{url: %q, files_url: %q, secret_key: %q, webhook_secrets: [whsec_1]}`,
		s.stripe.URL, files.URL, s.stripe.SecretKey))
	assert.ErrorContains(t, s.respond(response), "From the host of files.")
}
