package apitest

import (
	"maps"

	"github.com/getkin/kin-openapi/openapi3"
)

// separateKinds has each kind of order refuse the fields that only other kinds declare. The server shows all kinds
// through one struct, so nothing else would notice a field that a client's type lacks.
func separateKinds(order *openapi3.Schema) {
	all := openapi3.Schemas{}
	for _, kind := range order.OneOf {
		maps.Copy(all, propertiesOf(kind.Value))
	}
	for _, kind := range order.OneOf {
		own := propertiesOf(kind.Value)
		kind.Value.Properties = openapi3.Schemas{}
		for name := range all {
			if own[name] == nil {
				kind.Value.Properties[name] = openapi3.NewSchemaRef("", &openapi3.Schema{Always: new(false)})
			}
		}
	}
}

func propertiesOf(kind *openapi3.Schema) openapi3.Schemas {
	properties := openapi3.Schemas{}
	for _, part := range kind.AllOf {
		maps.Copy(properties, part.Value.Properties)
	}
	return properties
}
