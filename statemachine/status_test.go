package statemachine_test

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sm "github.com/payloom/payloom/statemachine"
)

type move struct {
	from  sm.Status
	event sm.Event
	to    sm.Status
}

var (
	statuses = []sm.Status{sm.Created, sm.Paying, sm.Paid, sm.Settled, sm.Failed, sm.Canceled, sm.Refunded, sm.Returned}
	events   = []sm.Event{
		sm.Start, sm.Confirm, sm.Settle, sm.Unsettle, sm.Fail, sm.Cancel, sm.Accept,
		sm.RefundAll, sm.UndoRefund, sm.Return,
	}

	// The moves are written out again here, so that the table cannot change by accident.
	everyKind = []move{
		{sm.Created, sm.Start, sm.Paying},
		{sm.Paying, sm.Confirm, sm.Paid},
		{sm.Paid, sm.Settle, sm.Settled},
		{sm.Created, sm.Fail, sm.Failed},
		{sm.Paying, sm.Fail, sm.Failed},
		{sm.Created, sm.Cancel, sm.Canceled},
		{sm.Paying, sm.Cancel, sm.Canceled},
	}
	legal = map[sm.Kind][]move{
		sm.Transfer: everyKind,
		sm.Payment: slices.Concat(everyKind, []move{
			{sm.Settled, sm.Unsettle, sm.Paid},
			{sm.Failed, sm.Accept, sm.Paid},
			{sm.Paid, sm.RefundAll, sm.Refunded},
			{sm.Refunded, sm.UndoRefund, sm.Paid},
			{sm.Refunded, sm.Settle, sm.Settled},
		}),
		sm.Refund: slices.Concat(everyKind, []move{
			{sm.Settled, sm.Unsettle, sm.Paid},
			{sm.Paid, sm.Return, sm.Returned},
			{sm.Settled, sm.Return, sm.Returned},
		}),
	}
)

func TestTransitionMakesTheLegalMovesAndNoOthers(t *testing.T) {
	t.Parallel()
	for kind, want := range legal {
		var made []move
		for _, from := range statuses {
			for _, event := range events {
				if to, err := sm.Transition(kind, from, event); err == nil {
					made = append(made, move{from, event, to})
				}
			}
		}
		assert.ElementsMatch(t, want, made, kind)
	}
}

func TestAllowsTheLegalPairsAndNoOthers(t *testing.T) {
	t.Parallel()
	withUnknown := append([]sm.Status{"", "lost"}, statuses...)
	for _, kind := range []sm.Kind{sm.Payment, sm.Refund, sm.Transfer, "gift"} {
		for _, from := range withUnknown {
			for _, to := range statuses {
				want := slices.ContainsFunc(legal[kind], func(m move) bool { return m.from == from && m.to == to })
				assert.Equal(t, want, sm.Allows(kind, from, to), "%s from %q to %q", kind, from, to)
			}
		}
	}
}

func TestARefusalNamesTheMove(t *testing.T) {
	t.Parallel()
	_, err := sm.Transition(sm.Payment, sm.Settled, sm.RefundAll)
	assert.EqualError(t, err, `a payment that is settled has no move "refund_all"`)
}

func TestOnlyCreatedAndPayingAreOpen(t *testing.T) {
	t.Parallel()
	open := slices.DeleteFunc(slices.Clone(statuses), func(status sm.Status) bool { return !sm.IsOpen(status) })
	assert.Equal(t, []sm.Status{sm.Created, sm.Paying}, open)
}

func TestTheManualDrawsEveryMove(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/reference/states.md")
	require.NoError(t, err)
	assert.Equal(t, sm.Markdown(), string(page))
	for _, m := range slices.Concat(legal[sm.Payment], legal[sm.Refund]) {
		assert.Contains(t, string(page), string(m.from)+" --> "+string(m.to)+": "+string(m.event))
	}
}
