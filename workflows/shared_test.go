package workflows_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/payments/orders"
	sm "github.com/payloom/payloom/statemachine"
	"github.com/payloom/payloom/workflows"
)

// share runs a shared workflow in which each order needs that many steps, and returns who took part in each.
func share(t *testing.T, slice workflows.Slice, needs map[id.Order]int) (taken []string, left []orders.Standing) {
	run := scripted(t)
	for _, name := range []string{"AdvanceOrders", "CallChannels"} {
		run.RegisterActivityWithOptions(func(_ context.Context, ids []id.Order) ([]orders.Standing, error) {
			taken = append(taken, name)
			return slicex.Map(ids, func(order id.Order) orders.Standing {
				taken[len(taken)-1] += " " + order.String()
				if needs[order]--; needs[order] > 0 {
					return orders.Standing{Order: order, Status: sm.Paying, Due: sm.SendToChannel}
				}
				return orders.Standing{Order: order, Status: sm.Paid}
			}), nil
		}, activity.RegisterOptions{Name: name})
	}
	run.ExecuteWorkflow(workflows.SharedOrders, slice)
	require.NoError(t, run.GetWorkflowResult(&left))
	return taken, left
}

func TestASharedRunGoesOnOnlyWithTheOrdersThatAreDueAndNotForEver(t *testing.T) {
	t.Parallel()
	taken, left := share(t, workflows.Slice{Orders: []id.Order{"a", "b", "c"}}, map[id.Order]int{"b": 2, "c": 99})

	assert.Equal(t, []string{"AdvanceOrders a b c", "CallChannels b c", "CallChannels c", "CallChannels c"}, taken)
	assert.Equal(t, []orders.Standing{
		{Order: "a", Status: sm.Paid},
		{Order: "b", Status: sm.Paid},
		{Order: "c", Status: sm.Paying, Due: sm.SendToChannel},
	}, left)
}

func TestNewOrdersGoToTheirChannelInOneStep(t *testing.T) {
	t.Parallel()
	taken, _ := share(t, workflows.Slice{Orders: []id.Order{"a", "b"}, AtChannel: true}, map[id.Order]int{})

	assert.Equal(t, []string{"CallChannels a b"}, taken)
}
