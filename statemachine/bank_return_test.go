package statemachine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/money"
	sm "github.com/payloom/payloom/statemachine"
)

func TestWhichCreditsReturnAnOrder(t *testing.T) {
	t.Parallel()
	const usd, eur money.Currency = "USD", "EUR"
	for name, each := range map[string]struct {
		kind    sm.Kind
		credit  money.Money
		vouched bool
		returns bool
	}{
		"the whole":             {sm.Payout, usd.Of(100), false, true},
		"half":                  {sm.Payout, usd.Of(50), false, true},
		"less than half":        {sm.Payout, usd.Of(49), false, false},
		"less, but vouched for": {sm.Payout, usd.Of(1), true, true},
		"more":                  {sm.Payout, usd.Of(101), true, false},
		"another currency":      {sm.Payout, eur.Of(80), true, false},
		"a part of a refund":    {sm.Refund, usd.Of(80), true, false},
	} {
		now := time.Now()
		settled := sm.State{
			Kind: each.kind, Status: sm.Settled, Amount: usd.Of(100), Moved: usd.Of(100), BookedAt: &now,
			Route: &sm.Route{Channel: "bank", Phase: sm.PhaseSucceeded},
		}
		back := sm.Outcome{State: sm.PhaseReturned, Amount: each.credit}
		line := sm.BankConfirmed{Outcome: back, Vouched: each.vouched}
		after, effects, err := sm.Decide(settled, line, now)
		require.NoError(t, err, name)
		if !each.returns {
			assert.Empty(t, effects, name)
			continue
		}
		assert.Equal(t, sm.Returned, after.Status, name)
		assert.Contains(t, effects, sm.Book{Entry: sm.EntryReturn, Amount: each.credit}, name)
		_, again, err := sm.Decide(after, line, now)
		require.NoError(t, err, name)
		assert.Empty(t, again, name)
	}
}
