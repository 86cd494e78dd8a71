package orders_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func TestHeadlinesAreReadWithWhatHangsOnEachOrder(t *testing.T) {
	t.Parallel()
	b := ordertest.Open(t)
	paid := func() id.Order { return b.Payment(b.Wallet(), "10", provider.Succeeded) }
	plain, lost, refunding, reversed := paid(), paid(), paid(), paid()
	b.Dispute(lost, "d1", 4_00, sm.DisputeLost)
	b.Refund(refunding, "3", provider.Pending)
	b.CallBack(reversed, provider.Returned)
	unanswered, before := b.AcceptPayment(wire.NewPayment{To: b.Wallet(), Amount: "10"}), b.Now()
	b.Send(unanswered, ordertest.Lost)

	headlines, err := b.Orders.Headlines(t.Context(), ordertest.Actor,
		plain, lost, refunding, reversed, unanswered, "acc_1", "")
	require.NoError(t, err)
	flags := map[id.Order]string{}
	for order, headline := range headlines {
		flags[order] = headline.Flag
	}
	assert.Equal(t, map[id.Order]string{
		plain: "", lost: "Dispute lost", refunding: "Refund under way", reversed: "Open break", unanswered: "No answer",
	}, flags)

	answer, err := b.Orders.AnswerSince(t.Context(), ordertest.Actor, unanswered, before)
	require.NoError(t, err)
	assert.Equal(t, sm.PhaseUnknown, answer)
	answer, err = b.Orders.AnswerSince(t.Context(), ordertest.Actor, unanswered, b.Now())
	require.NoError(t, err)
	assert.Empty(t, answer)

	_, err = b.Orders.Headline(t.Context(), access.CommandLine("stranger"), plain)
	assert.True(t, problem.Is(err, problem.NotFound), err)
}
