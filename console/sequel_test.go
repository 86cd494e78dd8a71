package console

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders"
	sm "github.com/payloom/payloom/statemachine"
)

func TestAProposalIsGreenOnlyIfItsWorkEndedWell(t *testing.T) {
	completed := wire.PayoutRun{Status: wire.PayoutRunStatusCompleted}
	refused := wire.Dispute{Response: &wire.DisputeResponse{Status: wire.DisputeResponseStatusFailed}}
	for _, c := range []struct {
		sequel *sequel
		badges []badge
	}{
		{orderSequel(sm.Refund, sm.Headline{Status: sm.Failed, Tone: sm.Bad}), []badge{{"Refund failed", sm.Bad}}},
		{
			orderSequel(sm.Refund, sm.Headline{Status: sm.Paying, Tone: sm.Waiting}),
			[]badge{{"Executed", sm.Waiting}, {"Refund paying", sm.Waiting}},
		},
		{payoutRunSequel(completed, orders.RunTally{Paid: 3}), []badge{{"Executed", sm.Good}, {"3 paid", sm.Good}}},
		{payoutRunSequel(completed, orders.RunTally{Paid: 3, Unpaid: 1}), []badge{{"1 not paid", sm.Bad}}},
		{payoutRunSequel(completed, orders.RunTally{Open: 3, Stuck: 2}), []badge{{"2 stuck", sm.Bad}}},
		{
			reconciliationSequel(wire.Reconciliation{Status: wire.ReconciliationStatusFailed}),
			[]badge{{"Run failed", sm.Bad}},
		},
		{refundsSequel([]sm.Headline{{Status: sm.Paid}, {Status: sm.Failed}}), []badge{{"1 not refunded", sm.Bad}}},
		{refundsSequel([]sm.Headline{{Status: sm.Paying, Tone: sm.Bad}}), []badge{{"1 stuck", sm.Bad}}},
		{refundsSequel([]sm.Headline{{Status: sm.Settled}}), []badge{{"Executed", sm.Good}, {"1 refunded", sm.Good}}},
		{acceptanceSequel(refused), []badge{{"Refused by the channel", sm.Bad}}},
	} {
		assert.Equal(t, c.badges, followed{wire.Approval{Status: wire.ApprovalStatusExecuted}, c.sequel}.Badges())
	}
}

func TestANoticeIsGreenOnlyIfWhatWasAskedHasHappened(t *testing.T) {
	o := wire.Order{Kind: sm.Payment, Channel: "acme"}
	paid, open := sm.Headline{Status: sm.Paid, Tone: sm.Good}, sm.Headline{Status: sm.Paying, Tone: sm.Waiting}
	for _, c := range []struct {
		done         outcome
		shade, words string
	}{
		{retryNotice(o, paid, sm.PhaseSucceeded), "good", "acme has answered. It is paid."},
		{retryNotice(o, paid, sm.PhaseUnknown), "bad", "acme did not answer"},
		{retryNotice(o, open, sm.PhaseUnsent), "bad", "acme did not answer"},
		{retryNotice(o, open, sm.PhasePending), "wait", "It is paying."},
		{retryNotice(o, paid, ""), "wait", "No word has come"},
		{cancelNotice(o, open), "wait", "not canceled yet"},
		{cancelNotice(o, paid), "bad", "was not canceled: it is paid"},
		{cancelNotice(o, sm.Headline{Status: sm.Canceled, Tone: sm.Neutral}), "good", "is canceled"},
		{reviewNotice(o, sm.Headline{Tone: sm.Bad, Text: "It failed."}, true), "bad", "It failed."},
	} {
		assert.Equal(t, c.shade, shade(c.done.tone), c.done.notice)
		assert.Contains(t, c.done.notice, c.words)
	}
}
