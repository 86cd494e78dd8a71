package main

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// annotator writes schemas as Python's type annotations.
type annotator struct {
	// named spells the type of a schema that has a name in the OpenAPI file.
	named func(name string) (string, error)
	// anonymous spells the type of an object that has none.
	anonymous func(object *openapi3.Schema) (string, error)
}

func (a annotator) annotate(ref *openapi3.SchemaRef) (string, error) {
	schema := ref.Value
	switch {
	case ref.Ref != "":
		return a.named(path.Base(ref.Ref))
	case len(schema.AllOf) == 1 && len(schema.Properties) == 0:
		return a.annotate(schema.AllOf[0])
	case isRecord(schema):
		return a.anonymous(schema)
	}
	var choices []string
	for _, choice := range slices.Concat(schema.OneOf, schema.AnyOf) {
		annotation, err := a.annotate(choice)
		if err != nil {
			return "", err
		}
		choices = append(choices, annotation)
	}
	for _, kind := range schema.Type.Slice() {
		annotation, err := a.annotateAs(kind, schema)
		if err != nil {
			return "", err
		}
		choices = append(choices, annotation)
	}
	if len(choices) == 0 {
		return "", errors.New("the schema has no type")
	}
	return strings.Join(choices, " | "), nil
}

var scalars = map[string]string{
	openapi3.TypeString: "str", openapi3.TypeInteger: "int", openapi3.TypeNumber: "float",
	openapi3.TypeBoolean: "bool", openapi3.TypeNull: "None",
}

func (a annotator) annotateAs(kind string, schema *openapi3.Schema) (string, error) {
	switch {
	case kind == openapi3.TypeString && len(schema.Enum) > 0:
		return "Literal[" + strings.Join(literals(schema), ", ") + "]", nil
	case kind == openapi3.TypeArray:
		item, err := a.annotate(schema.Items)
		return "list[" + item + "]", err
	case kind == openapi3.TypeObject && schema.AdditionalProperties.Schema != nil:
		value, err := a.annotate(schema.AdditionalProperties.Schema)
		return "dict[str, " + value + "]", err
	case kind == openapi3.TypeObject:
		return "dict[str, object]", nil
	case scalars[kind] != "":
		return scalars[kind], nil
	}
	return "", fmt.Errorf("the type %q has no Python type", kind)
}

// literals returns the texts of an enum, in quotes.
func literals(schema *openapi3.Schema) (quoted []string) {
	for _, value := range schema.Enum {
		if text, ok := value.(string); ok {
			quoted = append(quoted, strconv.Quote(text))
		}
	}
	return quoted
}

// isRecord tells an object with fixed fields, even with none, from a map.
func isRecord(schema *openapi3.Schema) bool {
	open := schema.AdditionalProperties.Has
	return len(schema.Properties) > 0 || len(schema.AllOf) > 1 || (open != nil && !*open)
}

// fieldsOf flattens allOf, because a TypedDict cannot narrow a field that it inherits. The later part wins.
func fieldsOf(schema *openapi3.Schema) (fields openapi3.Schemas, required []string) {
	fields = openapi3.Schemas{}
	for _, part := range schema.AllOf {
		inherited, needed := fieldsOf(part.Value)
		maps.Copy(fields, inherited)
		required = append(required, needed...)
	}
	maps.Copy(fields, schema.Properties)
	return fields, append(required, schema.Required...)
}
