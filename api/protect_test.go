package api

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheDefaultGatesAdmitAThousandPaymentsWithTheirCallbacks(t *testing.T) {
	t.Parallel()
	operations, err := loadOperations()
	require.NoError(t, err)
	classes := map[string]class{}
	for _, op := range operations {
		classes[op.id] = op.class
	}
	gates := newGates(DefaultCapacity)

	for name, requests := range map[string]int{"createPayment": 1000, "receiveCallback": 1000, "getPayment": 256} {
		require.Contains(t, classes, name)
		for range requests {
			pass, admitted := gates[classes[name]].Enter(t.Context())
			require.True(t, admitted, name)
			require.True(t, pass.Grow(2), "%s with a body over a KiB", name)
		}
	}
}
