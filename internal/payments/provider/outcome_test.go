package provider_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

var ten = money.Money{Minor: 1000, Currency: "USD"}

func disputed(reports ...provider.DisputeReport) provider.Outcome {
	return provider.Outcome{State: provider.Succeeded, Amount: ten, Disputes: reports}
}

func refunded(reports ...provider.RefundReport) provider.Outcome {
	return provider.Outcome{State: provider.Succeeded, Amount: ten, OutsideRefunds: reports}
}

func partlyWon(minor int64) provider.DisputeReport {
	return provider.DisputeReport{ChannelRef: "d1", Status: sm.DisputePartlyWon, Amount: ten, PartWon: minor}
}

func times[T any](n int, item T) []T { return slices.Repeat([]T{item}, n) }

func TestSoundOutcomesPassUnchanged(t *testing.T) {
	t.Parallel()
	for _, out := range []provider.Outcome{
		{State: provider.Absent},
		{State: provider.Pending, NextAction: &sm.NextAction{Type: sm.ActionRedirect, URL: "https://pay.example"}},
		{State: provider.Failed, Reason: "declined"},
		{State: provider.Closed},
		{State: provider.Returned, Amount: ten.Currency.Of(money.MaxAmount), ChannelRef: "t1"},
		disputed(partlyWon(1), partlyWon(999)),
		disputed(times(20, partlyWon(1))...),
		refunded(times(500, provider.RefundReport{ChannelRef: "r1", Amount: ten})...),
	} {
		checked, err := provider.Check(out)
		require.NoError(t, err)
		assert.Equal(t, out, checked)
	}
}

func TestAnOutcomeThatCannotBeActedOnIsRefused(t *testing.T) {
	t.Parallel()
	took := func(minor int64, currency money.Currency) provider.Outcome {
		return provider.Outcome{State: provider.Succeeded, Amount: currency.Of(minor)}
	}
	asks := func(next sm.NextAction) provider.Outcome {
		return provider.Outcome{State: provider.Pending, NextAction: &next}
	}
	for cause, outcomes := range map[string][]provider.Outcome{
		"which is no state": {{}, {State: "paid"}, {State: provider.Unsent}, {State: provider.Unknown}},
		"no amount that can be booked": {
			took(0, "USD"), took(-1, "USD"), took(money.MaxAmount+1, "USD"), took(1, "ZZZ"),
			{State: provider.Returned},
			disputed(provider.DisputeReport{ChannelRef: "d1", Status: sm.DisputeOpen}),
			refunded(provider.RefundReport{ChannelRef: "r1"}),
		},
		"what the channel gives the buyer": {
			asks(sm.NextAction{URL: strings.Repeat("x", 16<<10+1)}),
			asks(sm.NextAction{Params: map[string]string{"a\x00": "b"}}),
			asks(sm.NextAction{Params: map[string]string{"a": "b\x00"}}),
		},
		"no reference or no status": {
			disputed(provider.DisputeReport{Status: sm.DisputeOpen, Amount: ten}),
			disputed(provider.DisputeReport{ChannelRef: "d1", Status: "warning", Amount: ten}),
		},
		"which is no advice": {{State: provider.Failed, Advice: "maybe"}},
		"out of range": {
			{State: provider.Authorized, Amount: ten, CaptureBefore: time.Unix(1<<40, 0)},
			disputed(provider.DisputeReport{
				ChannelRef: "d1", Status: sm.DisputeOpen, Amount: ten, EvidenceDueBy: time.Unix(0, 0),
			}),
		},
		"no token that can be kept": {
			{State: provider.Succeeded, Amount: ten, Saved: &provider.SavedMethod{}},
			{State: provider.Succeeded, Amount: ten, Saved: &provider.SavedMethod{Token: strings.Repeat("x", 1001)}},
		},
		"with no part of it":         {disputed(partlyWon(0)), disputed(partlyWon(1000))},
		"a refund with no reference": {refunded(provider.RefundReport{Amount: ten})},
		"more than 20 disputes":      {disputed(times(21, partlyWon(1))...)},
		"more than 500 refunds":      {refunded(times(501, provider.RefundReport{ChannelRef: "r1", Amount: ten})...)},
	} {
		for n, out := range outcomes {
			_, err := provider.Check(out)
			assert.ErrorContains(t, err, cause, "case %d", n)
		}
	}
}

func TestAChannelsTextIsMadeFitToStore(t *testing.T) {
	t.Parallel()
	const unfit, fit = "a\x00b\xff", "a\uFFFDb\uFFFD"
	out := disputed(provider.DisputeReport{ChannelRef: unfit, Reason: unfit, Status: sm.DisputeOpen, Amount: ten})
	out.OutsideRefunds = []provider.RefundReport{{ChannelRef: unfit, Amount: ten}}
	out.ChannelRef, out.Reason, out.Amount.Currency = unfit, strings.Repeat("x", validate.MaxDescription+1), "usd"
	checked, err := provider.Check(out)
	require.NoError(t, err)
	clipped := []string{
		checked.ChannelRef, checked.Disputes[0].ChannelRef, checked.Disputes[0].Reason,
		checked.OutsideRefunds[0].ChannelRef,
	}
	assert.Equal(t, times(4, fit), clipped)
	assert.Len(t, checked.Reason, validate.MaxDescription)
	assert.Equal(t, ten, checked.Amount)
}

func TestASavedMethodIsMadeFitToStore(t *testing.T) {
	t.Parallel()
	given := provider.SavedMethod{Token: "t", Brand: "a\x00", Last4: "4000000000001234", ExpMonth: 13, ExpYear: 2030}
	checked, err := provider.CheckMethod(provider.MethodOutcome{State: provider.Succeeded, Saved: &given})
	require.NoError(t, err)
	assert.Equal(t, &provider.SavedMethod{Token: "t", Brand: "a\uFFFD", Last4: "1234"}, checked.Saved)

	for _, unfit := range []provider.State{provider.Succeeded, provider.Authorized, ""} {
		_, err := provider.CheckMethod(provider.MethodOutcome{State: unfit})
		assert.Error(t, err, unfit)
	}
}
