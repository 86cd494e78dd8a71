package channeltest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	evidenceText = "Delivered & signed for, 已签收"
	evidenceFile = "%PDF-1.4\n% a receipt\n%%EOF\n"
)

// responder skips the clause for an adapter through which no dispute is answered.
func (f *fixture) responder() (channels.DisputeResponder, Arbiter) {
	responder, responds := f.Channel.(channels.DisputeResponder)
	if !responds {
		f.t.Skip("the adapter does not respond to disputes")
	}
	require.Implements(f.t, (*Arbiter)(nil), f.Provider)
	return responder, f.Provider.(Arbiter)
}

func (f *fixture) disputeOf(payment channels.Order) provider.DisputeReport {
	f.t.Helper()
	disputes := f.verdict(payment).Disputes
	require.Len(f.t, disputes, 1)
	return disputes[0]
}

// newAcceptance opens a dispute, and returns the response that would accept it.
func (f *fixture) newAcceptance() provider.DisputeResponse {
	f.t.Helper()
	_, arbiter := f.responder()
	payment := f.paidPayment()
	arbiter.Dispute(payment)
	opened := f.disputeOf(payment)
	require.True(f.t, opened.EvidenceDueBy.After(time.Now()), "time to give evidence")
	require.False(f.t, opened.EvidenceSubmitted)
	dispute := id.New[id.Dispute]()
	return provider.DisputeResponse{
		Dispute: dispute, ChannelRef: opened.ChannelRef, Key: dispute.String() + "-1", CreatedAt: time.Now(),
		Payment: payment,
	}
}

// newContest is newAcceptance with the channel's first kind of text, and its first kind of file.
func (f *fixture) newContest() provider.DisputeResponse {
	f.t.Helper()
	responder, _ := f.responder()
	rules, response := responder.EvidenceRules(), f.newAcceptance()
	text := slices.IndexFunc(rules.Kinds, func(kind provider.EvidenceKind) bool { return !kind.IsFile })
	file := slices.IndexFunc(rules.Kinds, func(kind provider.EvidenceKind) bool { return kind.IsFile })
	require.True(f.t, text >= 0 && file >= 0, "a kind of text and a kind of file")
	require.Contains(f.t, rules.FileTypes, "application/pdf")
	response.Evidence = []provider.Evidence{
		{Kind: rules.Kinds[text].Name, Text: evidenceText},
		{Kind: rules.Kinds[file].Name, File: &provider.EvidenceFile{
			Name: "receipt.pdf", MediaType: "application/pdf", Content: []byte(evidenceFile),
		}},
	}
	return response
}

func evidenceIsSubmittedOnce(f *fixture) {
	responder, arbiter := f.responder()
	response := f.newContest()
	f.loseAnswer(func(ctx context.Context) error { return responder.RespondToDispute(ctx, response) })
	for range 2 {
		require.NoError(f.t, responder.RespondToDispute(f.t.Context(), response))
	}
	submitted := strings.Join(arbiter.Submitted(response.Payment), "\n")
	assert.Equal(f.t, 1, strings.Count(submitted, evidenceText), submitted)
	assert.Equal(f.t, 1, strings.Count(submitted, evidenceFile), submitted)

	contested := f.disputeOf(response.Payment)
	assert.Equal(f.t, sm.DisputeOpen, contested.Status)
	assert.True(f.t, contested.EvidenceSubmitted)

	arbiter.Decide(response.Payment, sm.DisputeWon)
	assert.Equal(f.t, sm.DisputeWon, f.disputeOf(response.Payment).Status)
}

func acceptedDisputeIsLost(f *fixture) {
	responder, _ := f.responder()
	response := f.newAcceptance()
	f.loseAnswer(func(ctx context.Context) error { return responder.RespondToDispute(ctx, response) })
	for range 2 {
		require.NoError(f.t, responder.RespondToDispute(f.t.Context(), response))
	}
	assert.Equal(f.t, sm.DisputeLost, f.disputeOf(response.Payment).Status)
	f.assertMovements(price, -price)
}

func decidedDisputeRefusesAResponse(f *fixture) {
	responder, arbiter := f.responder()
	contest, acceptance := f.newContest(), f.newAcceptance()
	arbiter.Decide(contest.Payment, sm.DisputeLost)
	arbiter.Decide(acceptance.Payment, sm.DisputeWon)
	for _, response := range []provider.DisputeResponse{contest, acceptance} {
		var refused *provider.ResponseRefusedError
		require.ErrorAs(f.t, responder.RespondToDispute(f.t.Context(), response), &refused)
		assert.NotEmpty(f.t, refused.Reason)
	}
	assert.Equal(f.t, sm.DisputeWon, f.disputeOf(acceptance.Payment).Status)
}

func nonsenseAboutAResponseIsUnknown(f *fixture) {
	responder, _ := f.responder()
	response := f.newContest()
	for name, answer := range nonsense() {
		f.Provider.Intercept(answer)
		err := responder.RespondToDispute(f.t.Context(), response)
		_, refused := errors.AsType[*provider.ResponseRefusedError](err)
		assert.Error(f.t, err, name)
		assert.False(f.t, refused, "took %s for a refusal", name)
	}
}
