package api

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/infra/idempotency"
)

// The server reads only an outline of the file, so a construct that the outline misses must not go unnoticed.
func TestTheOutlineAgreesWithAFullReadingOfTheFile(t *testing.T) {
	t.Parallel()
	spec, err := openapi3.NewLoader().LoadFromData(OpenAPI)
	require.NoError(t, err)
	operations, err := loadOperations()
	require.NoError(t, err)
	var count int
	for _, item := range spec.Paths.Map() {
		count += len(item.Operations())
	}
	assert.Len(t, operations, count)

	for _, op := range operations {
		full := spec.Paths.Value(op.path).GetOperation(op.method)
		require.Equal(t, full.OperationID, op.id)
		scope, _ := full.Extensions["x-scope"].(string)
		assert.Equal(t, scope, string(op.scope), op.id)
		assert.Equal(t, full.Responses.Status(http.StatusCreated) != nil, op.success == http.StatusCreated, op.id)
		key := full.Parameters.GetByInAndName(openapi3.ParameterInHeader, idempotency.Header)
		assert.Equal(t, key != nil, op.takesKey, op.id)
		assert.Equal(t, key != nil && key.Required, op.needsKey, op.id)
		query := map[string][]string{}
		for _, ref := range full.Parameters {
			if parameter := ref.Value; parameter.In == openapi3.ParameterInQuery {
				query[parameter.Name] = nil
				for _, value := range parameter.Schema.Value.Enum {
					query[parameter.Name] = append(query[parameter.Name], fmt.Sprint(value))
				}
			}
		}
		assert.Equal(t, query, op.query, op.id)
	}
}
