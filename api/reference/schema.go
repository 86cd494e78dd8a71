package reference

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// field is a row of a table: a property or a parameter.
type field struct {
	Name, In    string
	Required    bool
	Schema      *openapi3.SchemaRef
	Description string
}

// fieldsOf lists an object's properties, the required ones first.
func fieldsOf(described *openapi3.Schema) (fields []field) {
	schema := merged(described)
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(schema.Properties)), func(name string) bool {
		return slices.Contains(schema.Required, name)
	})
	for n, name := range slices.Concat(schema.Required, optional) {
		row := field{Name: name, Required: n < len(schema.Required), Schema: schema.Properties[name]}
		if row.Schema.Ref == "" {
			row.Description = row.Schema.Value.Description
		}
		fields = append(fields, row)
	}
	return fields
}

// merged returns the properties of an object that may be made of parts. A later part narrows an earlier one.
func merged(schema *openapi3.Schema) *openapi3.Schema {
	whole := &openapi3.Schema{Required: slices.Clone(schema.Required), Properties: openapi3.Schemas{}}
	maps.Copy(whole.Properties, schema.Properties)
	for _, ref := range schema.AllOf {
		part := merged(ref.Value)
		maps.Copy(whole.Properties, part.Properties)
		for _, name := range part.Required {
			if !slices.Contains(whole.Required, name) {
				whole.Required = append(whole.Required, name)
			}
		}
	}
	return whole
}

func parametersOf(parameters openapi3.Parameters) (fields []field) {
	for _, ref := range parameters {
		if p := ref.Value; p.In != openapi3.ParameterInPath {
			fields = append(fields,
				field{Name: p.Name, In: p.In, Required: p.Required, Schema: p.Schema, Description: p.Description})
		}
	}
	return fields
}

// typeName reads "list of " + "Posting". If it is Named, the schema has a section to link to.
// A union has Choices in place of a name.
type typeName struct {
	Prefix, Name string
	Named        bool
	Choices      []typeName
}

func typeOf(ref *openapi3.SchemaRef) (name typeName) {
	within := func(prefix string, inner *openapi3.SchemaRef) typeName {
		name := typeOf(inner)
		name.Prefix = prefix + name.Prefix
		return name
	}
	switch schema := ref.Value; {
	case ref.Ref != "":
		return typeName{Name: path.Base(ref.Ref), Named: true}
	case len(schema.AllOf) == 1:
		name = typeOf(schema.AllOf[0])
	case len(schema.AllOf) == 2 && path.Base(schema.AllOf[0].Ref) == "Page":
		name = within("page of ", schema.AllOf[1].Value.Properties["data"].Value.Items)
	case schema.Items != nil:
		name = within("list of ", schema.Items)
	case schema.AdditionalProperties.Schema != nil:
		name = within("map of ", schema.AdditionalProperties.Schema)
	case len(schema.OneOf) > 0:
		for _, choice := range schema.OneOf {
			name.Choices = append(name.Choices, typeOf(choice))
		}
	case len(schema.AllOf) > 1:
		name.Name = openapi3.TypeObject
	default:
		types := strings.Join(schema.Type.Slice(), " or ")
		name.Name = strings.Replace(types, openapi3.TypeString, cmp.Or(schema.Format, openapi3.TypeString), 1)
	}
	return name
}

// rulesOf puts a schema's values, limits and default into sentences.
func rulesOf(schema *openapi3.Schema) string {
	var rules, values []string
	add := func(format string, value ...any) { rules = append(rules, fmt.Sprintf(format, value...)) }
	for _, value := range schema.Enum {
		values = append(values, fmt.Sprintf("`%v`", value))
	}
	if len(values) > 0 {
		add("One of %s.", strings.Join(values, ", "))
	}
	if schema.Min != nil && schema.Max != nil {
		add("From %.0f to %.0f.", *schema.Min, *schema.Max)
	} else if schema.Min != nil {
		add("At least %.0f.", *schema.Min)
	}
	if schema.MaxLength != nil {
		add("At most %d characters.", *schema.MaxLength)
	}
	if schema.MaxItems != nil {
		add("At most %d items.", *schema.MaxItems)
	}
	if schema.Pattern != "" {
		add("Matches `%s`.", schema.Pattern)
	}
	if schema.Default != nil {
		add("By default `%v`.", schema.Default)
	}
	if schema.Example != nil {
		add("For example `%v`.", schema.Example)
	}
	return strings.Join(rules, " ")
}
