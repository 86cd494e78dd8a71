package client_test

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheClientAndTheShopImportNothingOfTheServer(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f",
		"{{if not .Standard}}{{.ImportPath}}{{end}}", ".", "../examples/shop").Output()
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{
		"github.com/payloom/payloom/client",
		"github.com/payloom/payloom/examples/shop",
		"github.com/standard-webhooks/standard-webhooks/libraries/go",
	}, strings.Fields(string(output)))
}

// The client repeats every call, so a new operation that changes anything must take a key.
func TestEveryOperationIsSafeToRepeat(t *testing.T) {
	spec, err := openapi3.NewLoader().LoadFromFile("../api/openapi.yaml")
	require.NoError(t, err)
	var keyless []string
	for _, path := range spec.Paths.Map() {
		for method, operation := range path.Operations() {
			if method != http.MethodGet && operation.Parameters.GetByInAndName("header", "Idempotency-Key") == nil {
				keyless = append(keyless, operation.OperationID)
			}
		}
	}
	assert.ElementsMatch(t, []string{
		"backtestRiskRule",  // It stores nothing.
		"backtestPlans",     // It stores nothing.
		"exportOrderCheck",  // It stores nothing.
		"revealDestination", // A repeat is only one more look in the audit log.
		"receiveCallback",   // The client does not have it.
	}, keyless)
}
