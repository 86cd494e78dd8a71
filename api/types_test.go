package api_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/api/apitest"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/notify/notice"
)

// constantsOf reads the values of a string type's constants from a package's source, so that none can be forgotten.
func constantsOf(t *testing.T, folder, typeName string) (values []string) {
	files, err := filepath.Glob(filepath.Join("..", folder, "*.go"))
	require.NoError(t, err)
	for _, name := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			declared, _ := node.(*ast.ValueSpec)
			if declared == nil || len(declared.Values) != 1 {
				continue
			}
			named, _ := declared.Type.(*ast.Ident)
			if literal, _ := declared.Values[0].(*ast.BasicLit); literal != nil && named.String() == typeName {
				value, err := strconv.Unquote(literal.Value)
				require.NoError(t, err)
				values = append(values, value)
			}
		}
	}
	// The empty value is never shown.
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}

func enumOf(schema *openapi3.SchemaRef) []string {
	return slicex.Map(schema.Value.Enum, func(value any) string { text, _ := value.(string); return text })
}

// The server's other enums are generated from the file, and so cannot drift from it.
func TestEachEnumHasTheValuesOfItsGoConstants(t *testing.T) {
	t.Parallel()
	spec, err := apitest.Specification()
	require.NoError(t, err)
	problems := constantsOf(t, "internal/base/problem", "Code")
	declines := slices.DeleteFunc(slices.Clone(problems), func(c string) bool { return !problem.Code(c).IsDecline() })
	failures := slices.Sorted(slices.Values(slices.Concat(constantsOf(t, "statemachine", "FailureCode"), declines)))

	for place, values := range map[string][]string{
		"ProblemCode":      problems,
		"FailureCode":      slices.Compact(failures),
		"EventType":        events.Types(),
		"NoticeName":       slicex.Map(notice.Kinds, func(kind notice.Kind) string { return string(kind.Name) }),
		"OrderKind":        constantsOf(t, "statemachine", "Kind"),
		"OrderStatus":      constantsOf(t, "statemachine", "Status"),
		"Review":           constantsOf(t, "statemachine", "Review"),
		"AttentionReason":  constantsOf(t, "statemachine", "AttentionReason"),
		"DisputeStatus":    constantsOf(t, "statemachine", "DisputeStatus"),
		"RetryAdvice":      constantsOf(t, "statemachine", "RetryAdvice"),
		"NextAction.type":  constantsOf(t, "statemachine", "ActionType"),
		"Headline.tone":    constantsOf(t, "statemachine", "Tone"),
		"RemittanceFormat": constantsOf(t, "internal/files/payfile", "Format"),
		"StatementFormat":  constantsOf(t, "internal/files/statement", "Format"),
	} {
		name, property, isProperty := strings.Cut(place, ".")
		schema := spec.Components.Schemas[name]
		if isProperty {
			schema = schema.Value.Properties[property]
		}
		assert.ElementsMatch(t, values, enumOf(schema), place)
	}
}

func TestEachMemberOfAUnionHasTheValuesThatLeadToIt(t *testing.T) {
	t.Parallel()
	spec, err := apitest.Specification()
	require.NoError(t, err)
	for name, enum := range map[string]string{"Event": "EventType", "Order": "OrderKind"} {
		union := spec.Components.Schemas[name].Value
		var all []string
		for _, member := range union.OneOf {
			own := member.Value.AllOf[len(member.Value.AllOf)-1].Value
			for _, value := range enumOf(own.Properties[union.Discriminator.PropertyName]) {
				assert.Equal(t, member.Ref, union.Discriminator.Mapping[value].Ref, "the mapping of %s", value)
				all = append(all, value)
			}
		}
		assert.ElementsMatch(t, enumOf(spec.Components.Schemas[enum]), all, "the members of %s", name)
		assert.Len(t, union.Discriminator.Mapping, len(all), "the mapping of %s", name)
	}
}

// Generators make a property with a default required, and an object with no properties one that must be empty.
func TestNoPropertyMisleadsAGenerator(t *testing.T) {
	t.Parallel()
	spec, err := apitest.Specification()
	require.NoError(t, err)
	var check func(place string, schema *openapi3.Schema)
	check = func(place string, schema *openapi3.Schema) {
		for _, part := range schema.AllOf {
			check(place, part.Value)
		}
		for name, property := range schema.Properties {
			place, value := path.Join(place, name), property.Value
			assert.Nil(t, value.Default, "%s: give the default in the description", place)
			extra := value.AdditionalProperties
			if value.Type.Includes(openapi3.TypeObject) && len(value.Properties) == 0 {
				assert.True(t, extra.Has != nil || extra.Schema != nil, "%s needs additionalProperties", place)
			}
		}
	}
	for name, schema := range spec.Components.Schemas {
		check(name, schema.Value)
	}
}
